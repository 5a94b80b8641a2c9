//! The REPL of a test that has called `pause`.

use std::time::Duration;

use super::session::SESSION_NAME;
use super::toolbar::Toolbar;
use crate::commands::{self, Session};
use crate::deadline::Deadline;
use crate::driver::ToolbarState;
use crate::error::Result;
use crate::event::{Emitter, StepEvent};
use crate::script::{EntryOutcome, PauseRequest, ReplSession, ScriptOrigin};

pub struct PausedSession {
    repl: ReplSession,
}

impl PausedSession {
    /// `on_step` receives the events of the entries, which are not part of the test's report.
    pub fn new(request: PauseRequest, on_step: impl Fn(StepEvent) + Send + Sync + 'static) -> Self {
        let PauseRequest { mut session, project, extensions, .. } = request;
        session.config_mut().emitter = Emitter::new(session.secrets().clone(), on_step);
        let path = session.config().script_directory.join(SESSION_NAME);
        let origin = ScriptOrigin { path, text: Some(String::new()) };
        Self { repl: ReplSession::new(&extensions, project, origin, session) }
    }

    /// Returns `None` on a desktop.
    pub fn open_toolbar(&mut self) -> Result<Option<Toolbar>> {
        let status = "Pick a locator, or enter steps in the terminal.".into();
        let state = ToolbarState { status, ..ToolbarState::default() };
        let session = self.repl.session_mut();
        let context = session.create_context(Default::default());
        let observer = commands::observe_user(session, &context, state.clone())?;
        Ok(observer.map(|observer| Toolbar::new(observer, state, session.secrets().clone())))
    }

    /// `test_timeout` applies to each entry separately.
    pub fn evaluate_entry(&mut self, entry: &str) -> EntryOutcome {
        let config = self.repl.session_mut().config_mut();
        let cancel = config.deadline.cancel().clone();
        config.deadline = Deadline::new(config.options.run.test_timeout, cancel.clone());
        let outcome = self.repl.evaluate_entry(entry);
        self.repl.session_mut().config_mut().deadline = Deadline::new(Duration::MAX, cancel);
        outcome
    }

    pub fn list_completions(&self, is_after_dot: bool) -> Vec<(String, String)> {
        self.repl.list_completions(is_after_dot)
    }

    /// Runs the calls that the entries have deferred.
    pub fn into_session(mut self) -> Session {
        self.repl.run_deferred_calls();
        self.repl.into_session()
    }
}
