//! The features that Firefox lacks. `docs/firefox.md` lists them.

use crate::config::{BrowserName, BrowserOptions};
use crate::error::{Error, Result};

pub const DEVICES: &str = "option `device`";
pub const TOUCH_INPUT: &str = "option `touch`";
pub const REMOTE_BROWSERS: &str = "option `connect`";
pub const PERSISTENT_SANDBOXES: &str = "a persistent sandbox";

pub fn build_unsupported_error(feature: &str) -> Error {
    Error::script(format!("In Firefox, {feature} is not supported.")).with_help(
        "Run this test with `browser: \"chromium\"`; docs/firefox.md lists the differences.",
    )
}

/// Fails if `options` select Firefox.
pub fn reject_in_firefox(options: &BrowserOptions, feature: &str) -> Result<()> {
    match options.browser {
        BrowserName::Firefox => Err(build_unsupported_error(feature)),
        BrowserName::Chromium => Ok(()),
    }
}

/// Fails if `options` select Firefox and a feature that it lacks.
pub fn check_browser_options(options: &BrowserOptions) -> Result<()> {
    let features = [
        (options.remote.connect.is_some(), REMOTE_BROWSERS),
        (options.emulation.device.is_some(), DEVICES),
        (options.emulation.has_touch(), TOUCH_INPUT),
        (options.network.network_throttling.is_some(), "option `network_throttling`"),
    ];
    let feature = features.into_iter().find_map(|(is_used, feature)| is_used.then_some(feature));
    feature.map_or(Ok(()), |feature| reject_in_firefox(options, feature))
}
