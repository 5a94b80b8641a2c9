//! Options that configure the browser. They must be set before a test's first command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::device::Device;
use super::emulation::EmulationOptions;
use super::macros::{choices, options};
use super::network::NetworkOptions;
use super::remote::RemoteOptions;
use super::setting::{ScalarSetting, Text};
use crate::geometry::Size;

options! {
    pub struct BrowserOptions {
        ..remote: RemoteOptions,
        ..network: NetworkOptions,
        ..emulation: EmulationOptions,
        /// The browser that runs the test. `--browser` sets it. Environment variable: `TD_BROWSER_NAME`.
        browser: BrowserName = BrowserName::Chromium,
        /// The viewport size in CSS pixels, or the screen size of a desktop.
        resolution: Size = Size { width: 1366, height: 768 },
        /// The device scale factor: device pixels per CSS pixel.
        scale: ScaleFactor = ScaleFactor(1.0),
        /// The browser's locale, such as `"de-DE"`. It sets the language and the number and date formats.
        locale: Option<String> = None,
        /// The browser's time zone, such as `"Europe/Berlin"`.
        timezone: Option<String> = None,
        /// The value that the `prefers-color-scheme` media query matches.
        color_scheme: Option<ColorScheme> = None,
        /// Whether the browser runs without a window. Defaults to `true`; `--headed` sets `false`.
        headless: Option<bool> = None,
        /// The executable of `browser`. By default, `PATH` and the standard install locations
        /// are searched, preferring Chromium's headless shell. Environment variable: `TD_BROWSER`.
        browser_path: Option<PathBuf> = None,
        /// Additional command-line arguments for the browser.
        browser_args: Vec<String> = Vec::new(),
        /// Additional environment variables for the browser, desktop applications and `exec`.
        environment: BTreeMap<String, Text> = BTreeMap::new(),
        /// `"new"` isolates each test. Tests with `"shared:suite"` share cookies and storage within
        /// their file, and tests with `"shared:global"` share them across the whole run.
        browser_session: BrowserSession = BrowserSession::New,
        /// The name of a storage state saved with `save_state`. The test starts with its cookies and storage.
        state: Option<String> = None,
    }
}

impl BrowserOptions {
    /// Sets `resolution` and `scale` for a layer whose `device` is `value`, before the layer's own
    /// keys are applied. Unsetting a device restores their defaults.
    pub(super) fn apply_device_defaults(&mut self, value: &Value) {
        if let Some(device) = Device::parse(value, Path::new("")) {
            (self.resolution, self.scale) = (device.viewport, ScaleFactor(device.scale));
        } else if self.emulation.device.is_some() {
            let Self { resolution, scale, .. } = Self::default();
            (self.resolution, self.scale) = (resolution, scale);
        }
    }

    pub fn iter_environment(&self) -> impl Iterator<Item = (String, String)> {
        self.environment.iter().map(|(name, value)| (name.clone(), value.0.clone()))
    }
}

choices! {
    pub enum BrowserName {
        Chromium = "chromium",
        Firefox = "firefox",
    }
}

choices! {
    pub enum ColorScheme {
        Light = "light",
        Dark = "dark",
    }
}

choices! {
    pub enum BrowserSession {
        New = "new",
        SharedSuite = "shared:suite",
        SharedGlobal = "shared:global",
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScaleFactor(pub f64);

impl ScalarSetting for ScaleFactor {
    fn describe_type() -> String {
        "a number from 0.5 to 4".into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        value.as_f64().filter(|scale| (0.5..=4.0).contains(scale)).map(Self)
    }

    fn format_value(&self) -> String {
        self.0.to_string()
    }
}
