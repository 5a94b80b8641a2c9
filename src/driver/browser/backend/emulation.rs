//! The emulation commands that a backend implements. The rules of [`interface`](super::interface) apply.

use super::pending::Pending;
use crate::config::Geolocation;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::geometry::Size;

/// Each setting applies to all of one test's tabs and frames, including those that open later.
pub trait EmulationBackend: Send + Sync {
    fn set_viewport(&self, size: Size) -> Vec<Pending<()>>;

    fn set_geolocation(&self, position: Geolocation) -> Vec<Pending<()>>;

    /// Replaces the scripts that run, in order, in the main world of each new document.
    fn set_init_scripts(&self, sources: Vec<String>, deadline: &Deadline) -> Result<()>;

    /// Sets the pinch zoom of a mobile viewport to its minimum.
    fn zoom_out(&self, tab_id: &str) -> Pending<()>;
}
