//! Creates the session of a test, and provides its drivers, sandbox and processes.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use url::Url;

use super::job::Job;
use super::loaded_script::LoadedScript;
use super::remote_machine::RemoteMachineSlot;
use super::run::{Run, Services};
use crate::cache::CacheTransaction;
use crate::commands::{SandboxRelease, Session, SessionConfig, TestEnvironment};
use crate::config::{DisplayMode, Options, Project, WebServer};
use crate::daemon::{SandboxSession, format_persistence_notice};
use crate::deadline::Deadline;
use crate::driver::Driver;
use crate::driver::browser::Browser;
use crate::driver::desktop::{DesktopDriver, connect_local_display};
use crate::error::{Error, Result};
use crate::event::Emitter;
use crate::files::DATA_DIRECTORY;
use crate::ocr::Tesseract;
use crate::process::{ExecRequest, Output, run_to_completion};
use crate::sandbox::LocalDesktop;

/// Environment variables with credentials for remote machines. Their values are secrets.
const MACHINE_CREDENTIALS: [&str; 4] =
    ["E2B_API_KEY", "TD_VNC_PASSWORD", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/// The resources of one attempt of one test.
struct AttemptEnvironment {
    run: Arc<Run>,
    project: Arc<Project>,
    /// `None` while a script's tests are listed, and in the REPL.
    job: Option<Job>,
    remote_machine: RemoteMachineSlot,
    /// The browser of `connect`. All contexts share it, because a grid may have no second slot.
    remote_browser: Option<Browser>,
    local_desktop: Option<LocalDesktop>,
    persistent_sandbox: SandboxSession,
    /// The server that the test has used.
    web_server: Option<WebServer>,
}

pub fn create_session(
    run: &Arc<Run>,
    script: &LoadedScript,
    job: Option<&Job>,
    emitter: Emitter,
) -> Session {
    let emitter = match &run.settings.pause_slot {
        Some(slot) => slot.wrap_emitter(emitter),
        None => emitter,
    };
    let (project, runtime) = (&script.project, &run.services.runtime);
    let script_directory = script.path.parent().unwrap_or(Path::new("/"));
    let owned_job = job.cloned();
    let environment = AttemptEnvironment {
        run: run.clone(),
        project: project.clone(),
        job: job.cloned(),
        remote_machine: RemoteMachineSlot::new(project, script_directory.into(), runtime),
        remote_browser: None,
        local_desktop: None,
        web_server: None,
        persistent_sandbox: SandboxSession::new(
            &run.sandbox_pool,
            project,
            job.map(|job| job.test.name.clone()),
            Box::new(move |mode| owned_job.as_ref()?.get_session_key(mode)),
        ),
    };
    let config = SessionConfig {
        options: script.options.clone(),
        emitter,
        deadline: Deadline::new(script.options.run.test_timeout, run.cancel.clone()),
        runtime: runtime.clone(),
        script_directory: script_directory.into(),
        confinement: run.settings.extensions.confinement.clone(),
        data_directory: project.root.join(DATA_DIRECTORY),
        test_slug: job.map(|job| job.slug.clone()).unwrap_or_default(),
        project_name: script.project_name.clone(),
    };
    let mut session = Session::new(config, Box::new(environment));
    session.models = run.models.with_api_keys(&project.environment, runtime, &run.secrets);
    for name in MACHINE_CREDENTIALS {
        project.environment.get(name).inspect(|value| run.secrets.add_key(name, value));
    }
    session.updates_baselines = run.settings.updates_baselines;
    session.cache = begin_cache_transaction(run, script);
    session
}

fn begin_cache_transaction(run: &Run, script: &LoadedScript) -> CacheTransaction {
    let is_truthy = |value: &str| !["", "0", "false"].contains(&&*value.trim().to_lowercase());
    let variable = script.project.environment.get("TD_NO_CACHE");
    match run.settings.is_cache_disabled || variable.is_some_and(is_truthy) {
        true => CacheTransaction::disabled(),
        false => CacheTransaction::new(run.services.record_script_digest(script)),
    }
}

impl AttemptEnvironment {
    /// Opens a page in the browser context `name`, or in the default one. Only the default one is
    /// in a persistent sandbox, or in a remote browser's existing context.
    fn start_context(
        &mut self,
        name: Option<&str>,
        options: &Options,
        emitter: &Emitter,
        deadline: &Deadline,
    ) -> Result<Box<dyn Driver>> {
        let uses_remote_machine = self.remote_machine.is_requested(options)?;
        if let Some(create_driver) = &self.run.settings.driver_factory {
            return create_driver(options, emitter);
        }
        let (run, browser_options) = (&self.run, &options.browser);
        let session_key =
            self.job.as_ref().and_then(|job| job.get_session_key(browser_options.browser_session));
        let session_key = session_key.map(|key| format!("{} {key}", run.id));
        let context_key = session_key.as_ref().map(|key| format!("{key} {name:?}"));
        let (session_key, context_key) = (session_key.as_deref(), context_key.as_deref());
        let page = match browser_options.remote.get_endpoint()? {
            Some(endpoint) => {
                let open_page = |browser: &Browser| match name {
                    Some(_) => browser.new_page(browser_options, context_key, deadline),
                    None => browser.new_remote_page(browser_options, context_key, deadline),
                };
                endpoint.register_credentials(&run.secrets);
                let page = match self.remote_browser.as_ref().filter(|browser| browser.is_alive()) {
                    Some(browser) => open_page(browser)?,
                    None => run.remote_browsers.open_page(
                        endpoint,
                        browser_options,
                        session_key,
                        deadline,
                        open_page,
                    )?,
                };
                self.remote_browser = Some(page.get_browser());
                page
            }
            None if options.sandbox.may_outlive_run() && !uses_remote_machine && name.is_none() => {
                self.persistent_sandbox.open_page(options, deadline)?
            }
            None => {
                let (browsers, environment) = (&run.services.browsers, &self.project.environment);
                let page =
                    browsers.open_page(browser_options, environment, context_key, deadline)?;
                if context_key.is_none() && !page.is_likely_to_be_reused() {
                    browsers.preallocate_page(run.pending_test_count.load(Ordering::Relaxed));
                }
                page
            }
        };
        Ok(page.into_driver(emitter.clone()))
    }

    /// Starts a new desktop for each test, which is fast and isolates it from the previous test.
    /// A test that reconnects resumes the desktop of its persistent sandbox instead.
    fn start_local_desktop(
        &mut self,
        options: &Options,
        deadline: &Deadline,
    ) -> Result<DesktopDriver> {
        let environment = &self.project.environment;
        let desktop = match self.persistent_sandbox.resume_desktop(options, deadline)? {
            Some(desktop) => desktop,
            None => LocalDesktop::start(options, environment, deadline)?,
        };
        let display =
            connect_local_display(desktop.environment(), &self.run.services.runtime, deadline)?;
        let mut driver = DesktopDriver::new(
            display,
            Tesseract::find(environment, &options.desktop.ocr_languages),
        );
        if options.desktop.display == DisplayMode::Host {
            driver.ignore_open_windows()?;
        }
        self.local_desktop = Some(desktop);
        Ok(driver)
    }
}

impl TestEnvironment for AttemptEnvironment {
    fn start_browser(
        &mut self,
        options: &Options,
        emitter: &Emitter,
        deadline: &Deadline,
    ) -> Result<Box<dyn Driver>> {
        self.start_context(None, options, emitter, deadline)
    }

    fn start_named_context(
        &mut self,
        name: &str,
        options: &Options,
        emitter: &Emitter,
        deadline: &Deadline,
    ) -> Result<Box<dyn Driver>> {
        self.start_context(Some(name), options, emitter, deadline)
    }

    fn start_desktop(
        &mut self,
        options: &Options,
        _: &Emitter,
        deadline: &Deadline,
    ) -> Result<Box<dyn Driver>> {
        // Starts the web server, since a desktop application may send requests to it.
        self.get_base_url(options, deadline)?;
        Ok(Box::new(match self.remote_machine.connect_desktop(options, deadline)? {
            Some(driver) => driver,
            None => self.start_local_desktop(options, deadline)?,
        }))
    }

    fn wrap_desktop_command(&mut self, mut command: Command) -> Result<Command> {
        if let Some(machine) = self.remote_machine.get_machine() {
            return machine.wrap_desktop_command(&command);
        }
        self.local_desktop.iter().for_each(|desktop| desktop.configure_command(&mut command));
        Ok(command)
    }

    fn is_reconnected(&self) -> bool {
        self.remote_machine.is_reconnected() || self.persistent_sandbox.has_resumed_desktop()
    }

    fn starts_on_desktop(&mut self, options: &Options, deadline: &Deadline) -> Result<bool> {
        Ok(self.remote_machine.is_requested(options)?
            || self.persistent_sandbox.was_desktop_active(options, deadline)?)
    }

    fn release_sandbox(
        &mut self,
        release: SandboxRelease,
        options: &Options,
        emitter: &Emitter,
        deadline: &Deadline,
    ) -> Result<()> {
        if let Some(machine) = self.remote_machine.get_machine() {
            let persists_for_debugging = release.has_failed
                && options.sandbox.debug_on_failure
                && self.run.sandbox_pool.reserve_debug_slot(emitter);
            let failed_job = self.job.as_ref().filter(|_| persists_for_debugging);
            if let Some(ttl) = machine.release(failed_job.map(|job| &*job.test.name))? {
                emitter.emit_notice(format_persistence_notice(&machine.name, ttl));
            }
            return Ok(());
        }
        let desktop = self.local_desktop.take();
        self.persistent_sandbox.release_sandbox(release, desktop, options, emitter, deadline)
    }

    fn find_ocr_engine(&self, options: &Options) -> Option<Tesseract> {
        Tesseract::find(&self.project.environment, &options.desktop.ocr_languages).ok()
    }

    fn get_base_url(&mut self, options: &Options, deadline: &Deadline) -> Result<Option<Url>> {
        let Services { web_servers, runtime, .. } = &*self.run.services;
        let server_url = web_servers.ensure_started(
            &options.run.web_server,
            &self.project,
            &self.run.settings.extensions.confinement,
            runtime,
            deadline,
        )?;
        self.web_server = server_url.is_some().then(|| options.run.web_server.clone());
        Ok(options.run.base_url.clone().or(server_url))
    }

    fn find_web_server_exit(&mut self, timeout: Duration) -> Option<Error> {
        self.run.services.web_servers.find_exit_error(self.web_server.as_ref()?, timeout)
    }

    fn exec(
        &mut self,
        exec: &ExecRequest,
        options: &Options,
        deadline: &Deadline,
    ) -> Result<Output> {
        // Starts the web server, since the command may send requests to it.
        self.get_base_url(options, deadline)?;
        if let Some(machine) = self.remote_machine.acquire_machine(options, deadline)? {
            return machine.exec(exec, deadline);
        }
        if self.local_desktop.is_none() {
            self.local_desktop = self.persistent_sandbox.resume_desktop(options, deadline)?;
        }
        let mut command = exec.build_local_command()?;
        match &self.local_desktop {
            Some(desktop) => desktop.configure_command(&mut command),
            None => {
                _ = command
                    .envs(self.project.environment.iter())
                    .envs(options.browser.iter_environment())
                    .envs(&exec.env)
            }
        }
        run_to_completion(&mut command, exec.timeout, deadline)
    }
}
