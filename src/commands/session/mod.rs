//! The state of one running test. [`Session`] owns its components, and coordinates them for the
//! two operations that involve several: running a step, and taking a snapshot.

mod action_targets;
mod auth_redirect;
mod browser_contexts;
mod canvas;
mod deferred_failures;
mod drivers;
mod environment;
mod handler_calls;
mod matched_element;
mod pending_push;
mod step_log;
pub(super) mod storage_state;

use std::sync::Arc;
use std::time::Instant;

use action_targets::ActionTargets;
pub use auth_redirect::matches_provider_pattern;
use auth_redirect::{AuthRedirectDetector, RedirectCheck};
use browser_contexts::BrowserContexts;
pub use browser_contexts::DEFAULT_CONTEXT;
use canvas::CanvasReader;
use deferred_failures::DeferredFailures;
use drivers::Drivers;
pub use environment::{SandboxRelease, TestEnvironment};
use handler_calls::HandlerEnvironment;
pub use handler_calls::{HandlerCall, HandlerCalls};
pub(super) use step_log::ActionRecord;
use step_log::StepLog;

use super::command::Command;
use super::context::{CallContext, SessionConfig};
use super::waiting::{Snapshot, SnapshotSource};
use crate::artifacts::{RawArtifacts, StepInfo};
use crate::cache::CacheTransaction;
use crate::config::{BrowserOptions, Options};
use crate::driver::{Detail, Page, Wait};
use crate::error::Result;
use crate::event::Location;
use crate::model::{ModelClient, ModelRegistry};
use crate::secret::{Secrets, register_misread_secrets};
use crate::tree::Tree;

/// One running test.
pub struct Session {
    /// The models of the run. The default has no API key and no custom model.
    pub models: ModelRegistry,
    /// Written by [`commit_cache`](Self::commit_cache).
    pub cache: CacheTransaction,
    /// Whether `assert_screenshot` writes baselines, as with `--update`.
    pub updates_baselines: bool,
    pub steps: StepLog,
    pub auth_redirects: AuthRedirectDetector,
    pub deferred_failures: DeferredFailures,
    pub handler_calls: HandlerCalls,
    pub(super) action_targets: ActionTargets,
    pub(super) canvases: CanvasReader,
    /// Declared before `drivers`, which owns the environment of their browsers.
    pub contexts: BrowserContexts,
    pub drivers: Drivers,
    config: Arc<SessionConfig>,
}

impl Session {
    pub fn new(config: SessionConfig, environment: Box<dyn TestEnvironment>) -> Self {
        Self {
            models: ModelRegistry::default(),
            cache: CacheTransaction::default(),
            updates_baselines: false,
            steps: StepLog::default(),
            auth_redirects: AuthRedirectDetector::default(),
            deferred_failures: DeferredFailures::default(),
            handler_calls: HandlerCalls::default(),
            action_targets: ActionTargets::default(),
            canvases: CanvasReader::default(),
            contexts: BrowserContexts::default(),
            drivers: Drivers::new(environment),
            config: Arc::new(config),
        }
    }

    pub fn config(&self) -> &SessionConfig {
        &self.config
    }

    /// A change applies to the contexts that are created afterwards.
    pub fn config_mut(&mut self) -> &mut SessionConfig {
        Arc::make_mut(&mut self.config)
    }

    pub fn options(&self) -> &Options {
        &self.config.options
    }

    pub fn secrets(&self) -> &Secrets {
        self.config.emitter.secrets()
    }

    /// Creates the context of a call at `location` in the script.
    pub fn create_context(&self, location: Location) -> CallContext {
        CallContext::new(self.config.clone(), location)
    }

    /// Creates a client for the model `name`, or for the `model` option. Returns `None` if no model
    /// is configured or the run is offline.
    pub fn create_model_client(
        &self,
        context: &CallContext,
        name: Option<&str>,
    ) -> Result<Option<ModelClient>> {
        let options = context.options();
        let client = self.models.create_client(
            name,
            &options.model,
            context.emitter(),
            context.deadline(),
        )?;
        Ok(client.map(|client| client.with_agent_run_id(options.agent.agent_run_id.clone())))
    }

    /// Writes the test's model responses to the cache. Call it only after the test has passed.
    pub fn commit_cache(&mut self) {
        let secrets = self.config.emitter.secrets();
        if let Err(error) = self.cache.commit(secrets) {
            self.config.emitter.emit_notice(format!("The cache was not updated. {error}"));
        }
    }

    /// Stops the recorder. Returns `None` if there are no artifacts to write.
    pub fn finish_recording(&mut self, has_failed: bool) -> Option<RawArtifacts> {
        let context = self.create_context(Location::default());
        self.drivers.finish_recording(&context, has_failed)
    }

    /// Returns the sandbox to the environment, if the options allow it to persist. This drops the
    /// drivers, so call it last.
    pub fn release_sandbox(&mut self, has_failed: bool) {
        let context = self.create_context(Location::default());
        // Only the default context belongs to the sandbox.
        if let Some(options) = self.contexts.find_options(DEFAULT_CONTEXT).cloned()
            && context.options().sandbox.may_outlive_run()
            && !self.drivers.is_on_desktop()
        {
            self.switch_context(&context, DEFAULT_CONTEXT, options, None);
        }
        self.contexts.close_parked();
        self.drivers.release_sandbox(&context, has_failed);
    }

    /// Passes `body` a session that has this one's pages and options, but its own steps and
    /// failures, and no artifacts. `body` must return that session.
    pub(super) fn lend_pages<T>(&mut self, body: impl FnOnce(Self) -> (Self, T)) -> T {
        let swap_test_state = |left: &mut Self, right: &mut Self| {
            std::mem::swap(&mut left.steps, &mut right.steps);
            std::mem::swap(&mut left.deferred_failures, &mut right.deferred_failures);
            std::mem::swap(&mut left.handler_calls, &mut right.handler_calls);
            std::mem::swap(&mut left.action_targets, &mut right.action_targets);
            std::mem::swap(&mut left.drivers.recorder, &mut right.drivers.recorder);
        };
        let placeholder = Self::new(self.config().clone(), Box::<HandlerEnvironment>::default());
        let mut lent = std::mem::replace(self, placeholder);
        swap_test_state(self, &mut lent);
        let (mut returned, value) = body(lent);
        swap_test_state(self, &mut returned);
        returned.config_mut().emitter = self.config.emitter.clone();
        *self = returned;
        value
    }

    /// Parks the current browser context, and continues in the context `name`, which has `options`.
    /// `tree` is the page that is left. The desktop must not be active.
    pub(super) fn switch_context(
        &mut self,
        context: &CallContext,
        name: &str,
        options: BrowserOptions,
        tree: Option<Arc<Tree>>,
    ) {
        let config = Arc::make_mut(&mut self.config);
        let parked = self.contexts.select_context(name);
        parked.options = std::mem::replace(&mut config.options.browser, options);
        std::mem::swap(&mut self.auth_redirects, &mut parked.auth_redirects);
        std::mem::swap(&mut self.action_targets, &mut parked.action_targets);
        std::mem::swap(&mut self.canvases, &mut parked.canvases);
        let name = Some(name).filter(|name| *name != DEFAULT_CONTEXT);
        self.drivers.swap_browser(&mut parked.browser, name);
        let now = Instant::now();
        if let Some((tree, time)) =
            std::mem::replace(&mut parked.last_page, tree.map(|tree| (tree, now)))
            && self.steps.find_action(now).is_some_and(|action| action.start_time > time)
        {
            self.drivers.expect_push(context, tree);
        }
        self.drivers.with_recorder(context, |recorder, recorder_context| {
            recorder.switch_context(recorder_context, name)
        });
    }

    /// Returns the page of each browser context that is open.
    pub(super) fn iter_pages(&mut self) -> impl Iterator<Item = &mut dyn Page> {
        self.drivers.find_started_page().into_iter().chain(self.contexts.iter_pages())
    }

    /// Opens a step. Steps that begin before the matching [`end_step`](Self::end_step) are nested
    /// in it.
    pub fn begin_step(&mut self, context: &CallContext, command: Command, description: &str) {
        self.drivers.with_recorder(context, |recorder, recorder_context| {
            let step = StepInfo {
                index: context.emitter().count_steps(),
                kind: command.get_step_kind(),
                action: command.as_str(),
                description: description.into(),
                line: context.location().line,
            };
            recorder.begin_step(recorder_context, step)
        });
        self.steps.begin_step(context, command, description);
    }

    /// Closes the innermost step. `error` is its error message, if it failed.
    pub fn end_step(&mut self, context: &CallContext, error: Option<String>) {
        let has_failed = error.is_some();
        let Some(step) = self.steps.end_step(context, error) else { return };
        if !has_failed {
            self.auth_redirects.record_step(&step);
        }
        self.drivers.with_recorder(context, |recorder, recorder_context| {
            recorder.end_step(recorder_context, step.index, has_failed)
        });
        self.canvases.end_step();
    }

    /// Runs `body` as one reported step.
    pub(super) fn run_step<T>(
        &mut self,
        context: &CallContext,
        command: Command,
        description: &str,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.begin_step(context, command, description);
        let result = context.deadline().check().and_then(|()| body(self));
        self.end_step(context, result.as_ref().err().map(|error| error.message().to_owned()));
        result
    }

    /// Performs `wait` and reads the element tree, with canvas text while OCR is enabled. Fails on
    /// an unexpected redirect to an identity provider.
    pub fn take_snapshot(
        &mut self,
        context: &CallContext,
        wait: Wait,
        detail: Detail,
    ) -> Result<Snapshot> {
        loop {
            let snapshot = self.drivers.take_snapshot(context, wait, detail)?;
            let step = self.steps.get_current_step();
            let check =
                self.auth_redirects.check_snapshot(&mut self.drivers, context, step, &snapshot)?;
            if check == RedirectCheck::Usable {
                let tree = self.canvases.insert_text(&mut self.drivers, context, &snapshot.tree)?;
                register_misread_secrets(&tree, context.secrets());
                return Ok(snapshot.with_tree(tree));
            }
        }
    }

    /// Returns the tree of a snapshot without styles.
    pub(super) fn read_tree(&mut self, context: &CallContext, wait: Wait) -> Result<Arc<Tree>> {
        Ok(self.poll_snapshot(context, wait)?.tree)
    }

    /// Waits for the previous action, and records the snapshot that the next one starts from.
    pub(super) fn begin_action(&mut self, context: &CallContext) -> Result<Snapshot> {
        let snapshot = self.poll_snapshot(context, Wait::Ready)?;
        self.record_action_start(&snapshot.tree);
        Ok(snapshot)
    }

    /// Records `tree` as the result of the previous action, and the start of the next one.
    pub(super) fn record_action_start(&mut self, tree: &Arc<Tree>) {
        self.action_targets.bind_names(self.steps.step_count(), tree);
        self.steps.mark_action_ready();
        self.drivers.set_tree_before_action(tree.clone());
    }

    /// Waits for the previous action, without starting a driver if none is active.
    pub(super) fn wait_for_previous_action(&mut self, context: &CallContext) -> Result<()> {
        if self.drivers.has_active_driver() {
            let result = self.read_tree(context, Wait::Ready).map(|tree| {
                self.action_targets.bind_names(self.steps.step_count(), &tree);
            });
            self.deferred_failures.defer_driver_failure(context, result)?;
        }
        Ok(())
    }
}

impl SnapshotSource for Session {
    fn poll_snapshot(&mut self, context: &CallContext, wait: Wait) -> Result<Snapshot> {
        self.take_snapshot(context, wait, Detail::Plain)
    }
}
