//! The state of the running test that a recorder may access.

use std::time::Duration;

use crate::config::Options;
use crate::deadline::Deadline;
use crate::driver::{Driver, Limits};
use crate::secret::Secrets;

/// Timeout for one artifact screenshot, independent of `test_timeout`.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct RecorderContext<'a> {
    /// `None` until a command starts a browser or desktop.
    pub driver: Option<&'a mut dyn Driver>,
    pub options: &'a Options,
    pub secrets: &'a Secrets,
    pub deadline: &'a Deadline,
}

impl RecorderContext<'_> {
    /// Returns a deadline of its own, so that a test that timed out still gets its screenshot.
    pub(super) fn create_deadline(&self) -> Deadline {
        Deadline::new(SCREENSHOT_TIMEOUT, self.deadline.cancel().clone())
    }

    /// Calls `operation` with the driver, or returns `None` if none has started.
    pub(super) fn with_driver<T>(
        &mut self,
        operation: impl FnOnce(&mut dyn Driver, Limits) -> T,
    ) -> Option<T> {
        let limits = Limits { deadline: &self.create_deadline(), wait: &self.options.wait };
        Some(operation(self.driver.as_deref_mut()?, limits))
    }
}
