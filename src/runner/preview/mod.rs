//! The `preview` option: a live page on loopback with the state, steps and screen of every test.

mod messages;
mod running_attempt;
mod server;
mod state;
mod test_table;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use self::messages::summarize_result;
use self::running_attempt::RunningAttempt;
use self::server::{UPDATE_INTERVAL, start_server};
pub use self::state::RerunRequest;
use self::state::{PreviewState, RunState};
use self::test_table::TestState;
use super::event_log::AttemptLog;
use super::job::Job;
use crate::artifacts::PreviewFeed;
use crate::config::PreviewMode;
use crate::error::Result;
use crate::event::{Diagnostic, Event, TestResult};
use crate::runtime::Runtime;

/// For this long after the server starts, a page is assumed to be loading.
const PAGE_LOAD_TIMEOUT: Duration = Duration::from_secs(3);

/// It tracks the tests even before its server starts, because a script may set `preview` at any time.
#[derive(Default)]
pub struct Preview {
    state: Arc<PreviewState>,
    /// `None` if the server failed to start.
    start_instant: Arc<OnceLock<Option<Instant>>>,
}

impl Preview {
    /// Starts the server. Only the first call does so and returns the event that announces it.
    pub fn start_server(&self, runtime: &Runtime, mode: PreviewMode) -> Result<Option<Event>> {
        let mut result = Ok(None);
        self.start_instant.get_or_init(|| {
            let opens = mode == PreviewMode::Browser;
            result = start_server(self.state.clone(), runtime)
                .map(|url| Some(Event::PreviewStarted { url, opens }));
            result.is_ok().then(Instant::now)
        });
        result
    }

    pub fn is_serving(&self) -> bool {
        self.start_instant.get().is_some_and(Option::is_some)
    }

    /// Enables the page's run buttons, and retains results from one run to the next.
    pub fn set_rerun_handler(&self, handler: impl Fn(RerunRequest) + Send + Sync + 'static) {
        self.state.rerun_handler.get_or_init(|| Box::new(handler));
    }

    /// Lists every test of `suite`, and removes those that no longer exist.
    pub fn set_suite(&self, suite: &[Job]) {
        self.state.tests.lock().set_suite(suite);
    }

    /// Shows the error that kept a run from starting, in place of the earlier results.
    pub fn show_error(&self, error: &Diagnostic) {
        self.state.tests.lock().reset_states();
        *self.state.run.lock() =
            RunState { started: Timestamp::now(), is_running: false, notices: vec![error.clone()] };
    }

    /// Withdraws the page's requests for single tests.
    pub fn clear_requests(&self) {
        self.state.tests.lock().clear_requests();
    }

    pub fn begin_run(&self, tests: &[&Job], scenarios: &[&Job], notices: &[Diagnostic]) {
        *self.state.run.lock() =
            RunState { started: Timestamp::now(), is_running: true, notices: notices.into() };
        let mut table = self.state.tests.lock();
        if !self.is_watching() {
            table.clear();
        }
        table.queue_jobs(tests, scenarios);
    }

    /// Returns the feed for the attempt's recorder.
    pub fn begin_attempt(&self, job: &Job, log: &AttemptLog) -> Arc<PreviewFeed> {
        let (state, start_instant) = (Arc::downgrade(&self.state), self.start_instant.clone());
        let feed = Arc::new(PreviewFeed::new(move || {
            let is_loading = |start: Instant| start.elapsed() < PAGE_LOAD_TIMEOUT;
            state.upgrade().is_some_and(|state| state.has_open_page())
                || start_instant.get().is_some_and(|start| start.is_some_and(is_loading))
        }));
        let sources = job.script.sources.clone();
        let running = RunningAttempt { log: log.clone(), feed: feed.clone(), sources };
        self.state.tests.lock().set_state(job, TestState::Running(running.into()));
        feed
    }

    /// `result` is `None` if the run was interrupted, which says nothing about the test.
    pub fn finish_test(&self, job: &Job, result: Option<&TestResult>) {
        let copy_result = if self.is_serving() { TestResult::clone } else { summarize_result };
        let state = result.map(|result| TestState::Finished(copy_result(result).into()));
        self.state.tests.lock().set_state(job, state.unwrap_or_default());
    }

    pub fn finish_run(&self) {
        self.state.run.lock().is_running = false;
        if !self.is_watching() && self.state.has_open_page() {
            // The process is about to exit, so the page needs time to fetch the final state.
            std::thread::sleep(UPDATE_INTERVAL * 6);
        }
    }

    fn is_watching(&self) -> bool {
        self.state.rerun_handler.get().is_some()
    }
}
