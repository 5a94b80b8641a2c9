//! Options for desktop applications and OCR.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::macros::{choices, options};
use super::setting::{Fraction, ScalarSetting, Text};

options! {
    pub struct DesktopOptions {
        /// `"private"` gives each test its own virtual display, D-Bus session and home directory.
        /// `"host"` uses the X11 display in `DISPLAY`, with your pointer, keyboard and home directory.
        display: DisplayMode = DisplayMode::Private,
        /// The languages for OCR, as Tesseract language codes such as `["eng", "deu"]`.
        ocr_languages: Vec<String> = vec!["eng".into()],
    }
}

choices! {
    pub enum DisplayMode {
        Private = "private",
        Host = "host",
    }
}

options! {
    /// Options of `launch`.
    pub struct AppLaunchOptions {
        /// Timeout for the application to open a window.
        timeout: Duration = Duration::from_secs(30),
        /// Additional command-line arguments, each passed verbatim.
        args: Vec<Text> = Vec::new(),
        /// Additional environment variables.
        env: BTreeMap<String, Text> = BTreeMap::new(),
        /// The working directory. A relative path starts at the script's directory, which is the default.
        cwd: Option<PathBuf> = None,
    }
}

/// The fraction of changed screen pixels that counts as activity. `None` if the option is `false`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScreenThreshold(pub Option<Fraction>);

impl ScalarSetting for ScreenThreshold {
    fn describe_type() -> String {
        format!("{}, or false", Fraction::describe_type())
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        match value {
            Value::Bool(false) => Some(Self(None)),
            _ => Fraction::parse(value, base_directory).map(Some).map(Self),
        }
    }

    fn format_value(&self) -> String {
        self.0.map_or_else(|| "false".into(), |fraction| fraction.format_value())
    }
}
