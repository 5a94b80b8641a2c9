//! A worker runs one test at a time, and retries a failed test up to `retries` times.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender};

use jiff::Timestamp;

use super::artifacts::{create_recorder, save_artifacts};
use super::environment::create_session;
use super::event_log::AttemptLog;
use super::job::{FixtureOutput, Job};
use super::loaded_script::LoadedScript;
use super::run::Run;
use crate::agent::RecordingStore;
use crate::cache::CacheTransaction;
use crate::commands::Session;
use crate::error::{Error, FailureClass};
use crate::event::{Attempt, Diagnostic, Event, Hook, Status, TestResult};
use crate::process::Child;
use crate::report::History;
use crate::script::{
    ExecutionInput, Interpreter, PendingCleanup, Program, SharedFixture, TestOutcome,
};
use crate::secret::Secrets;

/// Runs each job of `queue`. The dispatcher waits for every result, so a panic must produce one too.
pub fn run_worker(run: &Arc<Run>, events: &SyncSender<Event>, queue: Receiver<Job>) {
    let mut idle_worker = None;
    for job in queue {
        let result = catch_unwind(AssertUnwindSafe(|| {
            let mut worker = idle_worker.take().unwrap_or_else(|| Worker::new(run, events.clone()));
            let result = worker.run_job(&job);
            idle_worker = Some(worker);
            result
        }));
        let result = result.unwrap_or_else(|_| {
            let attempts = vec![create_failed_attempt(vec![create_panic_diagnostic()])];
            TestResult {
                test: job.test.clone(),
                status: Status::Failed,
                skip_reason: None,
                attempts,
            }
        });
        // The channel is closed only if a reporter panicked.
        let _ = events.send(Event::TestFinished { index: job.index, result });
    }
}

struct Worker<'a> {
    run: &'a Arc<Run>,
    events: SyncSender<Event>,
    interpreter: Interpreter,
    /// The last compiled script, cached because consecutive tests are often in the same file.
    program: Option<(Arc<LoadedScript>, Rc<Program>)>,
    /// What this worker's `before_all` jobs have left for their `after_all` jobs, by fixture index.
    cleanups: HashMap<usize, (PendingCleanup, Vec<Child>)>,
}

struct AttemptOutcome {
    attempt: Attempt,
    skip_reason: Option<String>,
    /// The value at the end of the attempt, since the test may set the option.
    retries: u32,
    analytics: bool,
}

impl<'a> Worker<'a> {
    fn new(run: &'a Arc<Run>, events: SyncSender<Event>) -> Self {
        let interpreter = Interpreter::new(&run.settings.extensions);
        Self { run, events, interpreter, program: None, cleanups: HashMap::new() }
    }

    fn run_job(&mut self, job: &Job) -> TestResult {
        let mut attempts = Vec::new();
        let (mut transaction, secrets) = (None, self.run.create_test_secrets());
        let (skip_reason, analytics) = loop {
            let AttemptOutcome { attempt, skip_reason, retries, analytics } =
                self.run_attempt(job, attempts.len() as u32 + 1, &mut transaction, &secrets);
            // A script error is deterministic, and cleanup may have partly taken effect.
            let is_retryable = job.test.hook != Some(Hook::AfterAll)
                && attempt
                    .failures
                    .first()
                    .is_some_and(|failure| failure.class != FailureClass::Script);
            if !is_retryable || attempts.len() as u32 >= retries || self.run.cancel.is_cancelled() {
                attempts.push(attempt);
                break (skip_reason, analytics);
            }
            self.send_event(Event::Retrying { index: job.index, attempt: attempt.clone() });
            attempts.push(attempt);
        };
        let has_failed = |attempt: &Attempt| !attempt.failures.is_empty();
        let status = match (attempts.last().is_some_and(has_failed), &skip_reason, attempts.len()) {
            (true, ..) => Status::Failed,
            (false, None, 1) => Status::Passed,
            (false, Some(_), 1) => Status::Skipped,
            (false, None, _) => Status::Flaky,
            // A skipped retry does not override the earlier failure.
            (false, Some(_), _) => {
                attempts.pop();
                Status::Failed
            }
        };
        let skip_reason = skip_reason.filter(|_| status == Status::Skipped);
        let result = TestResult { test: job.test.clone(), status, skip_reason, attempts };
        tracing::debug!(
            index = job.index,
            ?status,
            attempts = result.attempts.len(),
            "test finished"
        );
        if analytics && job.test.hook.is_none() && !self.run.cancel.is_cancelled() {
            // A read-only directory must not change the run's result.
            if let Err(error) = History::new(&job.script.project.root).append_result(&result) {
                tracing::debug!(%error, "cannot append to the history");
            }
        }
        result
    }

    /// `transaction` passes the cache state of one attempt to the next. `attempt_number` is 1-based.
    fn run_attempt(
        &mut self,
        job: &Job,
        attempt_number: u32,
        transaction: &mut Option<CacheTransaction>,
        secrets: &Secrets,
    ) -> AttemptOutcome {
        let script = &job.script;
        if let Err(errors) = &script.test_list {
            let failures = errors.iter().map(|error| error.clone().into_redacted(secrets));
            let attempt = create_failed_attempt(failures.collect());
            return AttemptOutcome { attempt, skip_reason: None, retries: 0, analytics: false };
        }
        let (index, test) = (job.index, job.test.clone());
        let _span = tracing::debug_span!("test", index, attempt = attempt_number).entered();
        tracing::debug!(title = test.title(), "test started");
        self.send_event(Event::TestStarted { index, test, attempt: attempt_number });
        let log = AttemptLog::start(index, self.events.clone(), secrets);
        let mut session = create_session(self.run, script, Some(job), log.create_emitter());
        if let Some(failed_transaction) = transaction.take() {
            session.cache = failed_transaction.into_retry();
        }
        let recorder = create_recorder(self.run, job, attempt_number, &log, self.events.clone());
        session.drivers.set_recorder(recorder);
        let (mut raw_artifacts, mut analytics, mut expected_failure) = (None, false, None);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let outcome = self.execute_job(job, session);
            let TestOutcome { mut session, mut replays, failures, skip_reason, .. } = outcome;
            expected_failure = outcome.expected_failure;
            raw_artifacts = session.finish_recording(!failures.is_empty());
            analytics = session.options().artifacts.analytics;
            if failures.is_empty() && skip_reason.is_none() && expected_failure.is_none() {
                replays.commit(&session.config().emitter);
                session.commit_cache();
            }
            *transaction = Some(std::mem::take(&mut session.cache));
            let is_last_attempt = attempt_number > session.options().run.retries;
            let is_final_failure = failures
                .first()
                .is_some_and(|failure| is_last_attempt || failure.class == FailureClass::Script);
            let retries = session.options().run.retries;
            match self.run.settings.pause_slot.as_ref().filter(|_| is_final_failure) {
                Some(slot) => slot.offer_session(session, job),
                None => session.release_sandbox(is_final_failure),
            }
            (failures, skip_reason, retries)
        }));
        let (failures, skip_reason, retries) = outcome.unwrap_or_else(|_| {
            self.interpreter = Interpreter::new(&self.run.settings.extensions);
            self.program = None;
            (vec![create_panic_diagnostic()], None, 0)
        });
        let mut attempt = log.finish(failures);
        attempt.expected_failure = expected_failure.map(|reason| secrets.redact(&reason));
        let save =
            || save_artifacts(self.run, job, attempt_number, raw_artifacts, secrets, &mut attempt);
        if catch_unwind(AssertUnwindSafe(save)).is_err() {
            // The panic may have preceded the log's redaction.
            attempt.log.clear();
            attempt.failures.push(create_panic_diagnostic());
        }
        AttemptOutcome { attempt, skip_reason, retries, analytics }
    }

    fn execute_job(&mut self, job: &Job, session: Session) -> TestOutcome {
        let outputs = job.fixtures.iter().filter_map(|fixture| fixture.output.get());
        let variables: Vec<_> = outputs.map(|output| output.variables.clone()).collect();
        let input = ExecutionInput {
            program: &self.get_program(job),
            project: &job.script.project,
            session,
            replays: RecordingStore::new(
                &job.script.path,
                &job.get_unredacted_id().qualified_name(),
            ),
            group_names: job.get_group_names(),
            variables: &variables,
        };
        match job.test.hook.zip(job.fixtures.last()) {
            None => self.interpreter.run_test(input, &job.unredacted_name),
            Some((Hook::BeforeAll, fixture)) => {
                let (mut outcome, shared_fixture) = self.interpreter.run_before_all(input);
                if let Some(SharedFixture { variables, cleanup }) = shared_fixture {
                    let processes = outcome.session.drivers.take_background_processes();
                    let needs_cleanup = cleanup.has_deferred_calls() || !processes.is_empty();
                    self.cleanups.insert(fixture.index, (cleanup, processes));
                    let output = FixtureOutput { variables: variables.into(), needs_cleanup };
                    fixture.output.get_or_init(|| output);
                }
                outcome
            }
            Some((Hook::AfterAll, fixture)) => {
                // The processes end when the hooks have run.
                let (cleanup, _processes) = self.cleanups.remove(&fixture.index).unzip();
                self.interpreter.run_after_all(input, cleanup)
            }
        }
    }

    /// A hook gets a program of its own, because it changes the state of the top-level code.
    fn get_program(&mut self, job: &Job) -> Rc<Program> {
        let compile = || Rc::new(self.interpreter.recompile_program(&job.script.sources));
        if job.test.hook.is_some() {
            return compile();
        }
        let cached = self.program.take().filter(|(script, _)| Arc::ptr_eq(script, &job.script));
        self.program.insert(cached.unwrap_or_else(|| (job.script.clone(), compile()))).1.clone()
    }

    fn send_event(&self, event: Event) {
        // The channel is closed only if a reporter panicked.
        let _ = self.events.send(event);
    }
}

fn create_failed_attempt(failures: Vec<Diagnostic>) -> Attempt {
    Attempt { started: Timestamp::now(), failures, ..Attempt::default() }
}

fn create_panic_diagnostic() -> Diagnostic {
    Error::infrastructure("The test was aborted by a panic in Rust code.").into()
}
