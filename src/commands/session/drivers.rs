//! The browser and desktop drivers of a test, which start on first use.

use std::collections::HashSet;
use std::sync::Arc;

use url::Url;

use super::environment::{SandboxRelease, TestEnvironment};
use super::pending_push::PendingPush;
use super::storage_state;
use crate::artifacts::{ArtifactRecorder, RawArtifacts, RecorderContext};
use crate::commands::context::CallContext;
use crate::commands::waiting::{Snapshot, SnapshotSource};
use crate::config::{NetworkOptions, NetworkPolicy};
use crate::driver::{DesktopControl, Detail, Driver, Input, Network, Observation, Page, Wait};
use crate::error::{Error, Result};
use crate::process::{Child, ExecRequest, Output};
use crate::tree::{NodeId, Tree};

pub struct Drivers {
    /// Whether a browser logs its requests from its start, for `wait_for_request` and `get_requests`.
    pub logs_requests: bool,
    /// Records the active driver. `None` if the test has no artifacts.
    pub(super) recorder: Option<Box<ArtifactRecorder>>,
    active: Option<Box<dyn Driver>>,
    /// The browser while the desktop is active, or the reverse.
    inactive: Option<Box<dyn Driver>>,
    /// The active driver's tree immediately before the previous action.
    tree_before_action: Option<Arc<Tree>>,
    /// The messages of the `alert` dialogs that opened since the previous action began.
    alerts: Vec<String>,
    /// The root nodes of the documents on which a locator or a positive assertion has succeeded.
    verified_root_ids: HashSet<NodeId>,
    pending_push: Option<PendingPush>,
    /// The name of the current browser context, unless it is the default one.
    context_name: Option<String>,
    /// The processes that `exec` left running. They end with the test.
    background_processes: Vec<Child>,
    /// Declared last, so that the sandbox is dropped after the drivers and processes in it.
    environment: Box<dyn TestEnvironment>,
}

/// The driver of a browser context that is not current, with its part of the state of [`Drivers`].
#[derive(Default)]
pub(super) struct ParkedBrowser {
    driver: Option<Box<dyn Driver>>,
    tree_before_action: Option<Arc<Tree>>,
    alerts: Vec<String>,
    verified_root_ids: HashSet<NodeId>,
    pending_push: Option<PendingPush>,
}

impl ParkedBrowser {
    pub fn find_page(&mut self) -> Option<&mut dyn Page> {
        self.driver.as_mut()?.page()
    }
}

impl Drivers {
    pub(super) fn new(environment: Box<dyn TestEnvironment>) -> Self {
        Self {
            logs_requests: false,
            recorder: None,
            active: None,
            inactive: None,
            tree_before_action: None,
            alerts: Vec::new(),
            verified_root_ids: HashSet::new(),
            pending_push: None,
            context_name: None,
            background_processes: Vec::new(),
            environment,
        }
    }

    /// Returns the active driver. If there is none, starts the environment's default.
    pub fn get_driver(&mut self, context: &CallContext) -> Result<&mut dyn Driver> {
        if self.active.is_none() {
            if self.inactive.is_none()
                && self.environment.starts_on_desktop(context.options(), context.deadline())?
            {
                self.start_inactive_desktop(context)?;
                self.swap_active_driver();
            } else {
                self.start_browser(context)?;
            }
        }
        Ok(self.active.as_deref_mut().expect("a driver was started above"))
    }

    /// Whether the desktop persisted from an earlier run.
    pub fn is_reconnected(&self) -> bool {
        self.environment.is_reconnected()
    }

    /// Waits for the `web_server`, and returns the base of relative URLs.
    pub fn get_base_url(&mut self, context: &CallContext) -> Result<Option<Url>> {
        self.environment.get_base_url(context.options(), context.deadline())
    }

    /// Loads the storage state that the `state` option names, if it is set.
    pub fn restore_storage_state(&mut self, context: &CallContext) -> Result<()> {
        let options = context.options();
        match &options.browser.state {
            Some(name) if !options.sandbox.is_reconnecting() || self.context_name.is_some() => {
                let state = storage_state::read_state(context, name)?;
                self.get_page(context)?.import_state(&state, context.limits())
            }
            _ => Ok(()),
        }
    }

    /// Takes the processes that `exec` left running, so that they outlive this session.
    pub fn take_background_processes(&mut self) -> Vec<Child> {
        std::mem::take(&mut self.background_processes)
    }

    pub fn set_recorder(&mut self, recorder: Box<ArtifactRecorder>) {
        self.recorder = Some(recorder);
    }

    pub(super) fn finish_recording(
        &mut self,
        context: &CallContext,
        has_failed: bool,
    ) -> Option<RawArtifacts> {
        let recorder = self.recorder.take()?;
        recorder.finish(&mut build_recorder_context(&mut self.active, context), has_failed)
    }

    pub(super) fn release_sandbox(&mut self, context: &CallContext, has_failed: bool) {
        let (options, emitter, deadline) =
            (context.options(), context.emitter(), context.deadline());
        if !options.sandbox.may_outlive_run() {
            return;
        }
        let is_on_desktop = self.active.is_some().then(|| self.is_on_desktop());
        let mut processes = std::mem::take(&mut self.background_processes);
        for mut driver in [self.active.take(), self.inactive.take()].into_iter().flatten() {
            if let Some(desktop) = driver.desktop() {
                processes.extend(desktop.take_processes());
            }
        }
        let has_failed = has_failed && !deadline.cancel().is_cancelled();
        let release = SandboxRelease { has_failed, is_on_desktop, processes };
        if let Err(error) = self.environment.release_sandbox(release, options, emitter, deadline) {
            emitter.emit_notice(format!("The sandbox was not kept. {error}"));
        }
    }

    /// Returns the active browser page. If no driver is active, starts the browser.
    pub(in crate::commands) fn get_page(&mut self, context: &CallContext) -> Result<&mut dyn Page> {
        if self.active.is_none() {
            self.start_browser(context)?;
        }
        let page = self.get_driver(context)?.page();
        page.ok_or_else(|| Error::script("This command works only in a browser."))
    }

    pub(in crate::commands) fn get_network(
        &mut self,
        context: &CallContext,
    ) -> Result<Box<dyn Network + '_>> {
        let network = self.get_page(context)?.network();
        network.ok_or_else(|| Error::script("This driver does not control the page's network."))
    }

    /// Returns the network options with their scope, and registers their credentials as secrets.
    pub(in crate::commands) fn build_network_policy(
        &mut self,
        context: &CallContext,
    ) -> Result<NetworkPolicy> {
        let options = &context.options().browser.network;
        options.register_secrets(context.secrets());
        Ok(NetworkPolicy::new(options, self.get_base_url(context)?)?)
    }

    /// Applies the network options to the browser page, if one has been started.
    pub(in crate::commands) fn apply_network_policy(
        &mut self,
        context: &CallContext,
    ) -> Result<()> {
        let policy = self.build_network_policy(context)?;
        let network = self.find_started_page().and_then(|page| page.network());
        network.map_or(Ok(()), |mut network| network.set_policy(policy, context.limits()))
    }

    /// Returns the browser page, active or not, if one has been started.
    pub(in crate::commands) fn find_started_page(&mut self) -> Option<&mut dyn Page> {
        self.active.iter_mut().chain(&mut self.inactive).find_map(|driver| driver.page())
    }

    /// Fails if the active driver is not a desktop.
    pub(in crate::commands) fn get_desktop(
        &mut self,
        context: &CallContext,
    ) -> Result<&mut dyn DesktopControl> {
        let desktop = self.get_driver(context)?.desktop();
        desktop.ok_or_else(|| Error::script("This command works only on a desktop."))
    }

    pub(in crate::commands) fn environment(&mut self) -> &mut dyn TestEnvironment {
        &mut *self.environment
    }

    pub fn has_active_driver(&self) -> bool {
        self.active.is_some()
    }

    /// Whether a browser or a desktop has been started.
    pub(in crate::commands) fn has_started(&self) -> bool {
        self.active.is_some() || self.inactive.is_some()
    }

    pub(in crate::commands) fn is_on_desktop(&mut self) -> bool {
        self.active.as_mut().is_some_and(|driver| driver.desktop().is_some())
    }

    /// Starts a desktop as the inactive driver, unless the inactive driver is one already.
    pub(in crate::commands) fn start_inactive_desktop(
        &mut self,
        context: &CallContext,
    ) -> Result<()> {
        if self.inactive.as_mut().is_none_or(|driver| driver.desktop().is_none()) {
            let (options, deadline) = (context.options(), context.deadline());
            self.inactive =
                Some(self.environment.start_desktop(options, context.emitter(), deadline)?);
        }
        Ok(())
    }

    pub(in crate::commands) fn swap_active_driver(&mut self) {
        std::mem::swap(&mut self.active, &mut self.inactive);
        self.tree_before_action = None;
        self.alerts.clear();
    }

    /// Exchanges the active browser with `parked`, that of the context `context_name`.
    pub(super) fn swap_browser(&mut self, parked: &mut ParkedBrowser, context_name: Option<&str>) {
        std::mem::swap(&mut self.active, &mut parked.driver);
        std::mem::swap(&mut self.tree_before_action, &mut parked.tree_before_action);
        std::mem::swap(&mut self.alerts, &mut parked.alerts);
        std::mem::swap(&mut self.verified_root_ids, &mut parked.verified_root_ids);
        std::mem::swap(&mut self.pending_push, &mut parked.pending_push);
        self.context_name = context_name.map(Into::into);
    }

    /// Treats another context's action as the previous action of this one, whose page was `tree`.
    pub(super) fn expect_push(&mut self, context: &CallContext, tree: Arc<Tree>) {
        let horizon = context.options().wait.app_profile.settle.horizon;
        self.pending_push = Some(PendingPush::new(&tree, horizon));
        self.tree_before_action = Some(tree);
    }

    pub(in crate::commands) fn tree_before_action(&self) -> Option<&Tree> {
        self.tree_before_action.as_deref()
    }

    pub(in crate::commands) fn set_tree_before_action(&mut self, tree: Arc<Tree>) {
        self.tree_before_action = Some(tree);
        self.alerts.clear();
    }

    /// The messages of the `alert` dialogs that opened since the previous action began.
    pub fn alerts(&self) -> &[String] {
        &self.alerts
    }

    /// Records that the previous action has made a positive assertion true.
    pub fn confirm_action(&mut self) {
        self.pending_push = None;
        if let Some(driver) = &mut self.active {
            driver.confirm_action();
        }
    }

    /// Records that a locator or a positive assertion has succeeded on the document of `tree`.
    pub(in crate::commands) fn mark_document_verified(&mut self, tree: &Tree) {
        self.verified_root_ids.extend(tree.nodes().first().map(|root| root.id));
    }

    pub(in crate::commands) fn is_document_verified(&self, tree: &Tree) -> bool {
        tree.nodes().first().is_some_and(|root| self.verified_root_ids.contains(&root.id))
    }

    /// Sends `input` with no target element.
    pub(in crate::commands) fn send_input(
        &mut self,
        context: &CallContext,
        input: &[Input],
    ) -> Result<()> {
        self.get_driver(context)?.input(input, None, context.limits()).map(drop)
    }

    /// Runs a command, and keeps its background processes alive until the test ends.
    pub(in crate::commands) fn exec(
        &mut self,
        context: &CallContext,
        exec: &ExecRequest,
    ) -> Result<Output> {
        let run_command = |environment: &mut dyn TestEnvironment| {
            environment.exec(exec, context.options(), context.deadline())
        };
        // A desktop detects the command's effects as changes since its last snapshot.
        let mut output = match self.is_on_desktop() {
            true => run_command(&mut *self.environment),
            false => self.record_during(context, run_command),
        }?;
        self.background_processes.extend(output.group.take());
        Ok(output)
    }

    /// Performs `wait` and reads the tree. Emits a notice if the wait reached `max_wait`.
    pub(super) fn take_snapshot(
        &mut self,
        context: &CallContext,
        wait: Wait,
        detail: Detail,
    ) -> Result<Snapshot> {
        let wait = self
            .with_recorder(context, |recorder, recorder_context| {
                recorder.prepare_snapshot(recorder_context, wait)
            })
            .unwrap_or(Ok(wait))?;
        let observation = self.get_driver(context)?.observe(wait, detail, context.limits())?;
        if let Some(condition) = &observation.gave_up_on {
            let max_wait = context.options().wait.app_profile.settle.max_wait.as_millis();
            context
                .emitter()
                .emit_notice(format!("Stopped waiting for {condition} after {max_wait} ms."));
        }
        self.build_snapshot(context, observation, wait)
    }

    fn build_snapshot(
        &mut self,
        context: &CallContext,
        observation: Observation,
        wait: Wait,
    ) -> Result<Snapshot> {
        let mut status = self.get_driver(context)?.take_page_status();
        if let (None, Some(push)) = (&status.pending_work, &self.pending_push) {
            status.pending_work = push.to_pending_work(&observation.tree);
        }
        self.alerts.append(&mut status.alerts);
        status.alerts.clone_from(&self.alerts);
        Ok(Snapshot::new(observation, status, wait))
    }

    /// Runs `operation`, which blocks without a driver, and keeps recording the screen meanwhile.
    pub(in crate::commands) fn record_during<T>(
        &mut self,
        context: &CallContext,
        operation: impl FnOnce(&mut dyn TestEnvironment) -> T,
    ) -> T {
        let environment = &mut *self.environment;
        let Some(recorder) = &mut self.recorder else { return operation(environment) };
        let mut recorder_context = build_recorder_context(&mut self.active, context);
        recorder.record_during(&mut recorder_context, || operation(environment))
    }

    /// Returns `None` if the test has no recorder.
    pub(in crate::commands) fn with_recorder<T>(
        &mut self,
        context: &CallContext,
        callback: impl FnOnce(&mut ArtifactRecorder, &mut RecorderContext) -> T,
    ) -> Option<T> {
        let recorder = self.recorder.as_mut()?;
        Some(callback(recorder, &mut build_recorder_context(&mut self.active, context)))
    }

    fn start_browser(&mut self, context: &CallContext) -> Result<()> {
        let (options, deadline) = (context.options(), context.deadline());
        self.active = Some(match &self.context_name {
            None => self.environment.start_browser(options, context.emitter(), deadline)?,
            Some(name) => {
                let emitter = context.emitter().for_context(name);
                self.environment.start_named_context(name, options, &emitter, deadline)?
            }
        });
        self.with_recorder(context, ArtifactRecorder::reconfigure);
        self.restore_storage_state(context)?;
        self.configure_network(context)
    }

    /// Prepares the network of a new page. A test that uses no network feature sends no command.
    fn configure_network(&mut self, context: &CallContext) -> Result<()> {
        if context.options().browser.network != NetworkOptions::default() {
            self.apply_network_policy(context)?;
        }
        let logs_requests = self.logs_requests;
        let network = self.get_driver(context)?.page().and_then(|page| page.network());
        let Some(mut network) = network else { return Ok(()) };
        network.set_confinement(context.config().confinement.clone());
        if logs_requests { network.start_request_log(context.limits()) } else { Ok(()) }
    }
}

/// Polls the active driver directly: no recording, auth redirect detection or OCR.
impl SnapshotSource for Drivers {
    fn poll_snapshot(&mut self, context: &CallContext, wait: Wait) -> Result<Snapshot> {
        let observation =
            self.get_driver(context)?.observe(wait, Detail::Plain, context.limits())?;
        self.build_snapshot(context, observation, wait)
    }
}

fn build_recorder_context<'a>(
    driver: &'a mut Option<Box<dyn Driver>>,
    context: &'a CallContext,
) -> RecorderContext<'a> {
    RecorderContext {
        driver: driver.as_deref_mut().map(|driver| driver as _),
        options: context.options(),
        secrets: context.secrets(),
        deadline: context.deadline(),
    }
}
