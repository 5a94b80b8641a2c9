//! Options for test artifacts: video, screenshots, traces, the live preview and run history.

use std::path::Path;

use serde_json::Value;

use super::macros::{choices, options};
use super::setting::ScalarSetting;

options! {
    pub struct ArtifactOptions {
        /// Video recording. `"auto"` records at a low frame rate and keeps the video only if the test
        /// fails. `true` records at the full frame rate and always keeps it. `false` records none.
        dashcam: DashcamMode = DashcamMode::Auto,
        /// Whether to save a screenshot before and after each step, in `.tdscript/screenshots/<test>/`.
        auto_screenshots: bool = false,
        /// Whether to capture the screen of each step in a run with `--html` or an open live page. It adds
        /// a screenshot to each action. A step that fails the test always gets one.
        step_screenshots: bool = true,
        /// When to save a trace, a zip file for Playwright's trace viewer.
        trace: TraceMode = TraceMode::Off,
        /// Serves a live page that shows each test's state, steps and screen. `"browser"` opens it, and is
        /// the default in an interactive `watch`; `"ide"` shows it in a panel of VS Code. Environment variable:
        /// `TD_PREVIEW`.
        preview: PreviewMode = PreviewMode::None,
        /// Whether to keep a local history of results for `tdscript stats`. No data leaves the machine.
        analytics: bool = true,
    }
}

choices! {
    pub enum TraceMode {
        Off = "off",
        RetainOnFailure = "retain-on-failure",
        On = "on",
    }
}

choices! {
    pub enum PreviewMode {
        None = "none",
        Browser = "browser",
        Ide = "ide",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DashcamMode {
    Off,
    Auto,
    On,
}

impl ScalarSetting for DashcamMode {
    fn describe_type() -> String {
        r#"true, false or "auto""#.into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        match value {
            Value::Bool(true) => Some(Self::On),
            Value::Bool(false) => Some(Self::Off),
            _ => (value == "auto").then_some(Self::Auto),
        }
    }

    fn format_value(&self) -> String {
        match self {
            Self::Off => "false",
            Self::Auto => r#""auto""#,
            Self::On => "true",
        }
        .into()
    }
}
