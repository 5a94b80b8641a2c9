//! An interactive test that evaluates one entry at a time.

use std::path::PathBuf;
use std::sync::Arc;

use crate::commands::{CallContext, Session};
use crate::config::Project;
use crate::deadline::{Cancel, Deadline};
use crate::event::{Diagnostic, Emitter, StepEvent};
use crate::runner::api::Runner;
use crate::runner::environment::create_session;
use crate::runner::load::{LoadPurpose, load_origins};
use crate::runner::pause::{EventSink, PausedTest};
use crate::runner::run::Run;
use crate::runner::threads::{join_thread, spawn_script_thread};
use crate::script::{EntryOutcome, ReplSession, ScriptOrigin};

/// The file name of the entries in diagnostics, and the name of their artifact directories.
pub const SESSION_NAME: &str = "repl";

/// It must stay on a script thread. Dropping it runs the deferred calls, and releases the sandbox
/// as after a passed test.
pub struct InteractiveSession {
    repl: ReplSession,
    project: Arc<Project>,
}

/// Runs `input_loop` with a new session, on a script thread.
pub fn run_repl<T: Send>(
    runner: &Runner,
    on_step: impl Fn(StepEvent) + Send + Sync + 'static,
    input_loop: impl FnOnce(&mut InteractiveSession) -> T + Send,
) -> Result<T, Box<Diagnostic>> {
    let run = runner.create_run();
    let task = || Ok(input_loop(&mut InteractiveSession::start(&run, Arc::new(on_step))?));
    std::thread::scope(|scope| join_thread(spawn_script_thread(scope, task)?))
}

impl InteractiveSession {
    /// Loads the project. The browser starts with the first step, unless the session reconnects.
    pub(super) fn start(run: &Arc<Run>, sink: EventSink) -> Result<Self, Box<Diagnostic>> {
        let origin = create_origin(run.settings.directory.clone());
        let script = load_origins(run, std::slice::from_ref(&origin), LoadPurpose::Run)?.remove(0);
        let emitter = Emitter::new(run.create_test_secrets(), move |event| sink(event));
        let mut session = create_session(run, &script, None, emitter);
        if script.options.sandbox.is_reconnecting() {
            let context = session.create_context(Default::default());
            session.drivers.get_driver(&context)?;
        }
        Ok(Self::new(run, script.project.clone(), origin, session))
    }

    /// Continues a failed test, with its pages and options.
    pub(super) fn resume(run: &Run, test: PausedTest, sink: EventSink) -> Self {
        let PausedTest { mut session, job } = test;
        let secrets = session.secrets().clone();
        session.config_mut().emitter = Emitter::new(secrets, move |event| sink(event));
        session.config_mut().script_directory.clone_from(&run.settings.directory);
        let origin = create_origin(run.settings.directory.clone());
        Self::new(run, job.script.project.clone(), origin, session)
    }

    fn new(run: &Run, project: Arc<Project>, origin: ScriptOrigin, mut session: Session) -> Self {
        session.config_mut().test_slug = SESSION_NAME.into();
        let repl = ReplSession::new(&run.settings.extensions, project.clone(), origin, session);
        Self { repl, project }
    }

    /// `test_timeout` applies to each entry separately, and `cancel` interrupts only this `entry`.
    pub fn evaluate_entry(&mut self, entry: &str, cancel: Cancel) -> EntryOutcome {
        self.begin_call(cancel);
        self.repl.evaluate_entry(entry)
    }

    /// Returns the name and description of each completion candidate.
    pub fn list_completions(&self, is_after_dot: bool) -> Vec<(String, String)> {
        self.repl.list_completions(is_after_dot)
    }

    pub(super) fn project(&self) -> &Arc<Project> {
        &self.project
    }

    pub(super) fn session_mut(&mut self) -> &mut Session {
        self.repl.session_mut()
    }

    /// Restarts `test_timeout`, and returns the arguments of a command that `cancel` interrupts.
    pub(super) fn begin_call(&mut self, cancel: Cancel) -> (&mut Session, CallContext) {
        let session = self.repl.session_mut();
        let config = session.config_mut();
        config.deadline = Deadline::new(config.options.run.test_timeout, cancel);
        let context = session.create_context(Default::default());
        (session, context)
    }
}

impl Drop for InteractiveSession {
    fn drop(&mut self) {
        // A panic in an entry has already dropped the session.
        if !std::thread::panicking() {
            self.begin_call(Cancel::new());
            self.repl.run_deferred_calls();
            self.begin_call(Cancel::new()).0.release_sandbox(false);
        }
    }
}

fn create_origin(directory: PathBuf) -> ScriptOrigin {
    ScriptOrigin { path: directory.join(SESSION_NAME), text: Some(String::new()) }
}
