//! The parts of a page's environment that a test changes while it runs.

use std::time::Duration;

use serde_json::Value;

use super::limits::Limits;
use crate::error::Result;
use crate::geometry::Size;

/// Each setting applies to every tab and frame of the test, including those that open later.
pub trait Emulation {
    fn set_viewport(&mut self, size: Size, limits: Limits) -> Result<()>;

    /// The size of the last [`set_viewport`](Self::set_viewport).
    fn get_viewport_override(&self) -> Option<Size>;

    /// Also grants the permission to read the position. `accuracy` is in meters.
    fn set_geolocation(
        &mut self,
        latitude: f64,
        longitude: f64,
        accuracy: f64,
        limits: Limits,
    ) -> Result<()>;

    /// Runs `source` in each later document, before its own scripts. A function is called with
    /// `argument`.
    fn add_init_script(&mut self, source: &str, argument: &Value, limits: Limits) -> Result<()>;

    /// `time` is in ECMAScript's date-time format. Without an offset, it is in the page's time zone.
    fn set_clock(&mut self, time: &str, limits: Limits) -> Result<()>;

    /// Fires the timers that fall due within `duration`: each at most once if `fires_once` is set.
    fn advance_clock(&mut self, duration: Duration, fires_once: bool, limits: Limits)
    -> Result<()>;

    /// The plain text on the test's clipboard.
    fn read_clipboard(&self) -> String;

    fn write_clipboard(&mut self, text: &str, limits: Limits) -> Result<()>;
}
