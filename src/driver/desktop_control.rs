//! Operations that only a desktop driver supports.

use std::process::Command;
use std::time::Duration;

use super::limits::Limits;
use crate::error::Result;
use crate::process::Child;

/// Launches desktop applications and switches between them.
pub trait DesktopControl {
    /// Spawns `command` and waits up to `timeout` for a new window. Errors refer to the application
    /// as `name`.
    fn launch(
        &mut self,
        name: &str,
        command: &mut Command,
        timeout: Duration,
        limits: Limits,
    ) -> Result<()>;

    /// Activates the topmost window whose application name or title matches `name`, waiting up to
    /// `timeout` for one to exist.
    fn focus_application(&mut self, name: &str, timeout: Duration, limits: Limits) -> Result<()>;

    /// Transfers ownership of the launched processes to the caller, so that they outlive the driver.
    fn take_processes(&mut self) -> Vec<Child>;
}
