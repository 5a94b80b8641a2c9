//! The drivers and processes that a session gets from its runner.

use std::process::Command;
use std::time::Duration;

use url::Url;

use crate::config::Options;
use crate::deadline::Deadline;
use crate::driver::Driver;
use crate::error::{Error, Result};
use crate::event::Emitter;
use crate::ocr::Tesseract;
use crate::process::{Child, ExecRequest, Output, run_to_completion};

/// The state that a finished test returns to its environment.
pub struct SandboxRelease {
    /// Whether the test failed and will not be retried.
    pub has_failed: bool,
    /// `None` if the test started no driver.
    pub is_on_desktop: Option<bool>,
    /// The processes that the test launched or left in the background. Dropping one kills it.
    pub processes: Vec<Child>,
}

/// Each method is called on first use, with the options in effect at that time.
pub trait TestEnvironment: Send {
    /// Opens a browser page for this test.
    fn start_browser(
        &mut self,
        options: &Options,
        emitter: &Emitter,
        deadline: &Deadline,
    ) -> Result<Box<dyn Driver>>;

    /// Opens a page in the browser context `name`, which is isolated from the test's other contexts.
    fn start_named_context(
        &mut self,
        _name: &str,
        options: &Options,
        emitter: &Emitter,
        deadline: &Deadline,
    ) -> Result<Box<dyn Driver>> {
        self.start_browser(options, emitter, deadline)
    }

    /// Starts a desktop for this test. Afterwards, [`exec`](Self::exec) runs on that desktop.
    fn start_desktop(
        &mut self,
        _options: &Options,
        _emitter: &Emitter,
        _deadline: &Deadline,
    ) -> Result<Box<dyn Driver>> {
        Err(Error::infrastructure("This test environment has no desktop."))
    }

    /// Returns a local command that runs `command` on the desktop, and exits when it does.
    fn wrap_desktop_command(&mut self, command: Command) -> Result<Command> {
        Ok(command)
    }

    /// Whether the desktop persisted from an earlier run.
    fn is_reconnected(&self) -> bool {
        false
    }

    /// Whether the first step uses the desktop, as in a sandbox whose desktop was last active.
    fn starts_on_desktop(&mut self, _options: &Options, _deadline: &Deadline) -> Result<bool> {
        Ok(false)
    }

    /// Called at the end of a test whose options allow its sandbox to persist.
    fn release_sandbox(
        &mut self,
        _release: SandboxRelease,
        _options: &Options,
        _emitter: &Emitter,
        _deadline: &Deadline,
    ) -> Result<()> {
        Ok(())
    }

    /// Returns the OCR engine for canvases. With `None`, canvas text is not read.
    fn find_ocr_engine(&self, _options: &Options) -> Option<Tesseract> {
        None
    }

    /// Waits for the `web_server`, and returns the base of relative URLs.
    fn get_base_url(&mut self, options: &Options, _deadline: &Deadline) -> Result<Option<Url>> {
        Ok(options.run.base_url.clone())
    }

    /// Returns the error for a `web_server` that this test used, if it exits within `timeout`.
    fn find_web_server_exit(&mut self, _timeout: Duration) -> Option<Error> {
        None
    }

    /// Runs a command on the machine where the test runs.
    fn exec(
        &mut self,
        exec: &ExecRequest,
        _options: &Options,
        deadline: &Deadline,
    ) -> Result<Output> {
        run_to_completion(&mut exec.build_local_command()?, exec.timeout, deadline)
    }
}
