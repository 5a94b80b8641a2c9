//! One test's use of a persistent sandbox: the state that it resumes, and the state that it saves.

use std::sync::Arc;
use std::time::Duration;

use super::pool::{LeasedSandbox, SandboxPool};
use crate::commands::SandboxRelease;
use crate::config::{BrowserSession, Options, Project};
use crate::deadline::Deadline;
use crate::driver::browser::{
    AttachMode, BlankPage, Browser, LaunchOptions, PERSISTENT_SANDBOXES, TabTracker,
    reject_in_firefox,
};
use crate::error::Result;
use crate::event::Emitter;
use crate::report::format_duration;
use crate::sandbox::LocalDesktop;

/// Returns the key of the test's shared browser session for a value of `browser_session`.
type SessionKeyFn = Box<dyn Fn(BrowserSession) -> Option<String> + Send>;

pub struct SandboxSession {
    pool: Arc<SandboxPool>,
    project: Arc<Project>,
    test_name: Option<String>,
    get_session_key: SessionKeyFn,
    /// Acquired lazily.
    sandbox: Option<LeasedSandbox>,
    tab_tracker: Option<TabTracker>,
    /// The remaining TTL of the sandbox when the test reconnected to it.
    previous_ttl: Duration,
    has_resumed_desktop: bool,
}

impl SandboxSession {
    pub fn new(
        pool: &Arc<SandboxPool>,
        project: &Arc<Project>,
        test_name: Option<String>,
        get_session_key: SessionKeyFn,
    ) -> Self {
        Self {
            pool: pool.clone(),
            project: project.clone(),
            test_name,
            get_session_key,
            sandbox: None,
            tab_tracker: None,
            previous_ttl: Duration::ZERO,
            has_resumed_desktop: false,
        }
    }

    pub fn open_page(&mut self, options: &Options, deadline: &Deadline) -> Result<BlankPage> {
        reject_in_firefox(&options.browser, PERSISTENT_SANDBOXES)?;
        let session_key = (self.get_session_key)(options.browser.browser_session);
        let project = self.project.clone();
        let sandbox = self.ensure_leased(options, deadline)?;
        let state = &sandbox.lease.state;
        let attach_mode = match &state.tabs {
            Some(tabs) if options.sandbox.is_reconnecting() => AttachMode::Resume(tabs),
            Some(tabs) if session_key.is_some() && sandbox.session_key == session_key => {
                AttachMode::NewTab { tabs, leave_open: state.failed_test.is_some() }
            }
            _ => AttachMode::Clean,
        };
        let launch_options = match attach_mode {
            AttachMode::Resume(_) => None,
            _ => Some(build_launch_options(options, &project)?),
        };
        let stream = sandbox.lease.connect_browser(launch_options)?;
        let (page, tab_tracker) =
            Browser::attach_persistent_page(stream, attach_mode, &options.browser, deadline)?;
        sandbox.session_key = session_key;
        // The daemon receives the tabs now, in case this run is killed.
        if sandbox.lease.state.failed_test.is_none() {
            sandbox.lease.state.tabs = Some(tab_tracker.get_open_tabs());
            sandbox.lease.sync_state()?;
        }
        self.tab_tracker = Some(tab_tracker);
        Ok(page)
    }

    /// Returns the desktop of the sandbox that the test reconnects to, if it has one.
    pub fn resume_desktop(
        &mut self,
        options: &Options,
        deadline: &Deadline,
    ) -> Result<Option<LocalDesktop>> {
        if !options.sandbox.is_reconnecting() {
            return Ok(None);
        }
        let variables =
            self.ensure_leased(options, deadline)?.lease.state.desktop_environment.clone();
        self.has_resumed_desktop = variables.is_some();
        Ok(variables
            .map(|variables| LocalDesktop::from_environment(variables.into_iter().collect())))
    }

    pub fn has_resumed_desktop(&self) -> bool {
        self.has_resumed_desktop
    }

    /// Returns whether the test reconnects to a sandbox whose last active driver was the desktop.
    pub fn was_desktop_active(&mut self, options: &Options, deadline: &Deadline) -> Result<bool> {
        Ok(options.sandbox.is_reconnecting()
            && self.ensure_leased(options, deadline)?.lease.state.is_desktop_active)
    }

    /// Transfers the test's tabs, `desktop` and processes to the daemon if the sandbox persists,
    /// and returns the sandbox to the pool.
    pub fn release_sandbox(
        &mut self,
        release: SandboxRelease,
        desktop: Option<LocalDesktop>,
        options: &Options,
        emitter: &Emitter,
        deadline: &Deadline,
    ) -> Result<()> {
        if self.sandbox.is_none() && desktop.is_none() && release.processes.is_empty() {
            return Ok(());
        }
        let reconnects = options.sandbox.is_reconnecting();
        let persists_for_debugging = release.has_failed
            && options.sandbox.debug_on_failure
            && self.pool.reserve_debug_slot(emitter);
        let ttl = options.sandbox.get_ttl(persists_for_debugging, false);
        if self.sandbox.is_none() && ttl.is_zero() && !reconnects {
            return Ok(());
        }
        self.ensure_leased(options, deadline)?;
        let mut sandbox = self.sandbox.take().expect("ensure_leased sets it");
        let tabs = self.tab_tracker.take().map(|tracker| tracker.get_open_tabs());
        let lease = &mut sandbox.lease;
        // Later tests of a shared session use new tabs, and preserve a failed test's state.
        if reconnects || lease.state.failed_test.is_none() {
            let state = &mut lease.state;
            state.ttl = ttl.max(self.previous_ttl);
            state.is_desktop_active = release.is_on_desktop.unwrap_or(state.is_desktop_active);
            let retains_tabs = reconnects || sandbox.session_key.is_some();
            state.tabs = tabs.or(state.tabs.take().filter(|_| retains_tabs));
            if persists_for_debugging {
                state.failed_test.clone_from(&self.test_name);
            }
            if let Some(variables) = desktop.as_ref().map(|desktop| desktop.environment().iter()) {
                state.desktop_environment =
                    Some(variables.map(|(name, value)| (name.clone(), value.clone())).collect());
            }
            let services = desktop.map(LocalDesktop::into_services).unwrap_or_default();
            for process in release.processes.into_iter().chain(services) {
                lease.adopt_process(process)?;
            }
            lease.sync_state()?;
        }
        self.pool.mark_as_last(&sandbox)?;
        if persists_for_debugging || !(sandbox.is_announced || ttl.is_zero()) {
            sandbox.is_announced = true;
            emitter
                .emit_notice(format_persistence_notice(&sandbox.lease.id, sandbox.lease.state.ttl));
        }
        self.pool.return_sandbox(sandbox);
        Ok(())
    }

    fn ensure_leased(
        &mut self,
        options: &Options,
        deadline: &Deadline,
    ) -> Result<&mut LeasedSandbox> {
        if self.sandbox.is_none() {
            let session_key = (self.get_session_key)(options.browser.browser_session);
            let options = &options.sandbox;
            let mut sandbox = self.pool.acquire_sandbox(
                options,
                session_key.as_deref(),
                &self.project,
                deadline,
            )?;
            let lease = &mut sandbox.lease;
            if options.is_reconnecting() && options.keep_alive.is_none() {
                self.previous_ttl = lease.state.ttl;
            }
            if options.is_reconnecting() || lease.state.failed_test.is_none() {
                lease.state.ttl = options.get_ttl(false, false).max(self.previous_ttl);
                if !options.is_reconnecting() {
                    lease.stop_processes()?;
                }
                lease.sync_state()?;
            }
            self.pool.mark_as_last(&sandbox)?;
            self.sandbox = Some(sandbox);
        }
        Ok(self.sandbox.as_mut().expect("it is set above"))
    }
}

/// Sets the window size to `resolution`: viewport emulation ends with the run, and a page may lose
/// its state when it is resized.
fn build_launch_options(options: &Options, project: &Project) -> Result<LaunchOptions> {
    let mut launch_options = LaunchOptions::new(&options.browser, &project.environment)?;
    let size = options.browser.resolution;
    launch_options.arguments.insert(0, format!("--window-size={},{}", size.width, size.height));
    Ok(launch_options)
}

pub fn format_persistence_notice(id: &str, ttl: Duration) -> String {
    let ttl = format_duration(ttl.as_secs_f64() * 1000.0);
    format!("Sandbox {id} persists for {ttl} after the run: `tdscript repl {id}` connects to it.")
}
