//! The timeouts of a driver call.

use crate::config::WaitOptions;
use crate::deadline::Deadline;

/// The test's deadline and the wait options, which every driver call receives.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub deadline: &'a Deadline,
    pub wait: &'a WaitOptions,
}
