//! [`Runner`], the library's entry point.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::check::{Checked, check_scripts};
use super::dispatch::dispatch_jobs;
use super::job::Job;
use super::load::{LoadPurpose, load_origins, load_paths};
use super::loaded_script::LoadedScript;
use super::plan::{Plan, list_jobs};
use super::run::{Run, Services};
use super::selection::Selection;
use super::settings::Settings;
use crate::config::{Options, Override};
use crate::deadline::Cancel;
use crate::driver::Driver;
use crate::error::Result;
use crate::event::{Diagnostic, Emitter, Event, Reporter, RunResult, TestId};
use crate::model::Model;
use crate::script::{Capability, PauseHandler, ScriptOrigin};
use crate::secret::Secrets;

/// Runs scripts. It prints nothing, and its browsers and web servers live until it is dropped, so
/// later runs reuse them.
///
/// A run blocks the calling thread and executes tests on its own threads, so it may be called from
/// any context. In async code, wrap it in `spawn_blocking`.
pub struct Runner {
    settings: Settings,
    selection: Selection,
    reporters: Vec<Box<dyn Reporter>>,
    services: Arc<Services>,
    cancel: Cancel,
}

pub(crate) struct ListedTest {
    pub test: TestId,
    /// Empty unless its file failed to load.
    pub load_errors: Vec<Diagnostic>,
    /// Whether it has a hook or a scenario that could disturb the tests of a concurrent run.
    pub has_shared_fixture: bool,
}

impl Runner {
    /// Relative paths resolve against `directory`. `env` and `secret` read `variables`, usually
    /// `std::env::vars()`, and their `PATH` is searched for the browser.
    pub fn new(
        directory: impl AsRef<Path>,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        let directory = directory.as_ref();
        let settings = Settings {
            directory: dunce::canonicalize(directory).unwrap_or_else(|_| directory.into()),
            environment: variables.into_iter().collect(),
            ..Settings::default()
        };
        let (selection, services, cancel) = Default::default();
        Self { settings, selection, reporters: Vec::new(), services, cancel }
    }

    /// Sets an option with the precedence of a flag, overriding `tdscript.toml` and the script.
    /// `key` may be a dotted path.
    #[must_use]
    pub fn option(self, key: &str, value: impl Into<Value>) -> Self {
        let layer = Override::new(key, value.into(), &self.settings.directory);
        self.with_override(layer)
    }

    #[must_use]
    pub(crate) fn with_override(mut self, layer: Override) -> Self {
        self.settings.overrides.push(layer);
        self
    }

    /// Sets which tests run, and how many times.
    #[must_use]
    pub fn select(mut self, selection: Selection) -> Self {
        self.selection = selection;
        self
    }

    /// Runs only the `[projects.NAME]` tables that calls of this method name. By default all run.
    #[must_use]
    pub fn project(mut self, name: &str) -> Self {
        self.settings.project_names.push(name.into());
        self
    }

    /// Registers a script function that takes `parameters` JSON values and returns one. An error
    /// from `body` is thrown in the script, which may catch it.
    #[must_use]
    pub fn function(
        mut self,
        name: &str,
        parameters: usize,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        self.settings.extensions.add_function(name, parameters, Arc::new(body));
        self
    }

    /// Makes it an error for a script to use `capability`.
    #[must_use]
    pub fn deny(mut self, capability: Capability) -> Self {
        self.settings.extensions.deny(capability);
        self
    }

    /// Replaces the browser driver. `make` is called once for each test that needs a driver.
    #[must_use]
    pub fn driver(
        mut self,
        make: impl Fn(&Options, &Emitter) -> Result<Box<dyn Driver>> + Send + Sync + 'static,
    ) -> Self {
        self.settings.driver_factory = Some(Arc::new(make));
        self
    }

    /// Registers `model` under `name`. It is used unless the options select another model.
    #[must_use]
    pub fn model(mut self, name: &str, model: impl Model + 'static) -> Self {
        self.settings.models.set_custom_model(name, Arc::new(model));
        self
    }

    /// Disables model calls, regardless of the options. The cache is still read.
    #[must_use]
    pub fn offline(mut self, offline: bool) -> Self {
        self.settings.models.set_offline(offline);
        self
    }

    /// Disables cache reads and writes, regardless of the options.
    #[must_use]
    pub fn without_cache(mut self, without_cache: bool) -> Self {
        self.settings.is_cache_disabled = without_cache;
        self
    }

    /// Makes `assert_screenshot` write its baselines.
    #[must_use]
    pub fn update_baselines(mut self, update: bool) -> Self {
        self.settings.updates_baselines = update;
        self
    }

    /// Sets the `tdscript` executable that runs the daemon of a persistent sandbox. By default,
    /// `PATH` is searched for it.
    #[must_use]
    pub fn keeper(mut self, program: impl Into<PathBuf>) -> Self {
        self.settings.daemon_executable = Some(program.into());
        self
    }

    /// Adds a reporter. Reporters receive each event in the order in which they were added.
    #[must_use]
    pub fn reporter(mut self, reporter: impl Reporter + 'static) -> Self {
        self.settings.needs_step_screenshots |= reporter.needs_step_screenshots();
        self.reporters.push(Box::new(reporter));
        self
    }

    /// Calls `listener` with every event.
    #[must_use]
    pub fn on_event(self, listener: impl FnMut(&Event) + Send + 'static) -> Self {
        struct Listener<F>(F);
        impl<F: FnMut(&Event) + Send> Reporter for Listener<F> {
            fn report(&mut self, event: &Event) -> Result<()> {
                (self.0)(event);
                Ok(())
            }
        }
        self.reporter(Listener(listener))
    }

    /// Calls `listener` with the [`Secrets`] of each run and of each test, before that one starts.
    #[must_use]
    pub(crate) fn on_secrets(
        mut self,
        listener: impl Fn(&Secrets) + Send + Sync + 'static,
    ) -> Self {
        self.settings.secrets_listener = Some(Arc::new(listener));
        self
    }

    /// Makes `pause` call `handler`.
    #[must_use]
    pub(crate) fn on_pause(mut self, handler: PauseHandler) -> Self {
        self.settings.extensions.pause_handler = Some(handler);
        self
    }

    /// Cancelling `cancel`, from any thread, interrupts the current run and every later one.
    #[must_use]
    pub fn cancel_with(mut self, cancel: Cancel) -> Self {
        self.cancel = cancel;
        self
    }

    /// Runs the tests in the files and directories `paths`. A failed test, or a script that fails
    /// to load, is in the result. `Err` means a missing path, an invalid option or a failed reporter.
    pub fn run(&mut self, paths: &[impl AsRef<Path>]) -> Result<RunResult, Box<Diagnostic>> {
        let run = self.create_run();
        let scripts = load_paths(&run, paths, LoadPurpose::Run)?;
        self.execute_scripts(&run, &scripts)
    }

    /// Runs `text` as the script file `name`, such as `smoke.rhai`.
    pub fn run_text(&mut self, name: &str, text: &str) -> Result<RunResult, Box<Diagnostic>> {
        let run = self.create_run();
        let text = Some(crate::files::normalize_line_endings(text.trim_start_matches('\u{feff}')));
        let origin = ScriptOrigin { path: self.settings.directory.join(name), text };
        let scripts = load_origins(&run, &[origin], LoadPurpose::Run)?;
        self.execute_scripts(&run, &scripts)
    }

    /// Returns the tests that [`run`](Self::run) would run, excluding `setup` and `teardown`
    /// scenarios. A file that fails to load counts as one test.
    pub fn list(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<TestId>, Box<Diagnostic>> {
        Ok(self.list_tests(paths)?.into_iter().map(|listed| listed.test).collect())
    }

    /// [`list`](Self::list), with the details of each test.
    pub(crate) fn list_tests(
        &self,
        paths: &[impl AsRef<Path>],
    ) -> Result<Vec<ListedTest>, Box<Diagnostic>> {
        let run = self.create_run();
        let scripts = load_paths(&run, paths, LoadPurpose::Check)?;
        let to_listed_test = |job: Job| ListedTest {
            load_errors: job.script.test_list.as_ref().err().cloned().unwrap_or_default(),
            has_shared_fixture: !job.list_fixture_groups().is_empty()
                || job.get_teardown_paths().next().is_some()
                || job.test.project.is_some() && job.get_setup_paths().next().is_some(),
            test: job.test,
        };
        Ok(list_jobs(&run, &scripts, &self.selection).into_iter().map(to_listed_test).collect())
    }

    /// Checks the scripts in the files and directories `paths` without running a test.
    pub fn check(&self, paths: &[impl AsRef<Path>]) -> Result<Checked, Box<Diagnostic>> {
        check_scripts(&self.create_run(), paths)
    }

    /// Returns a runner that selects only `tests`, has no reporters, and shares this runner's
    /// settings, browsers and web servers.
    pub(crate) fn clone_for_tests(&self, tests: &[TestId]) -> Self {
        let only =
            Some(tests.iter().map(|test| (test.file.clone(), test.qualified_name())).collect());
        self.fork(|_| {}).select(Selection { only, ..Selection::default() })
    }

    /// Returns a runner that has no reporters, and shares this runner's browsers and web servers.
    /// `configure` modifies its copy of the settings.
    pub(super) fn fork(&self, configure: impl FnOnce(&mut Settings)) -> Self {
        let (mut settings, services) = (self.settings.clone(), self.services.clone());
        configure(&mut settings);
        let (selection, cancel) = (Selection::default(), self.cancel.clone());
        Self { settings, selection, reporters: Vec::new(), services, cancel }
    }

    pub(super) fn directory(&self) -> &Path {
        &self.settings.directory
    }

    pub(super) fn selection(&self) -> &Selection {
        &self.selection
    }

    pub(super) fn services(&self) -> &Services {
        &self.services
    }

    pub(super) fn cancel_token(&self) -> &Cancel {
        &self.cancel
    }

    pub(super) fn create_run(&self) -> Arc<Run> {
        self.create_run_with(self.cancel.clone())
    }

    pub(super) fn create_run_with(&self, cancel: Cancel) -> Arc<Run> {
        Arc::new(Run::new(self.settings.clone(), self.services.clone(), cancel))
    }

    pub(super) fn execute_plan(&mut self, run: &Arc<Run>, plan: Plan) -> Result<RunResult> {
        dispatch_jobs(run, plan, &mut self.reporters)
    }

    fn execute_scripts(
        &mut self,
        run: &Arc<Run>,
        scripts: &[Arc<LoadedScript>],
    ) -> Result<RunResult, Box<Diagnostic>> {
        let plan = Plan::new(run, scripts, &self.selection)?;
        Ok(self.execute_plan(run, plan)?)
    }
}
