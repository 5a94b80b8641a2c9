//! Per-call options: the map in a command's last argument. Options that hold elements or functions
//! (`within`, `ignore`, `actions`) are not JSON, and are passed to the command separately.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::macros::options;
use super::model::FallbackOptions;
use super::setting::{Fraction, Text};

options! {
    /// Options of `find`, `find_all` and `extract`.
    pub struct FindOptions {
        ..fallback: FallbackOptions,
        /// Overrides `find_timeout`. `0` waits for the page to settle, then checks once.
        timeout: Option<Duration> = None,
        /// Overrides `verify`.
        verify: Option<bool> = None,
        /// The minimum confidence that a model must report for its result to be accepted.
        confidence: Option<Fraction> = None,
        /// Whether to query the model again with an enlarged screenshot of the region that it found.
        zoom: bool = false,
        /// For `extract`: the type of the result, as a JSON schema or its shorthand form.
        schema: Option<Value> = None,
    }
}

options! {
    /// Options of `css`.
    pub struct CssOptions {
        /// Overrides `find_timeout`. `0` waits for the page to settle, then checks once.
        timeout: Option<Duration> = None,
    }
}

options! {
    /// Options of `holds`.
    pub struct HoldsOptions {
        ..fallback: FallbackOptions,
        /// Maximum time to wait for the assertion to become true. For `assert`, it overrides `assert_timeout`.
        timeout: Option<Duration> = None,
    }
}

options! {
    /// Options of `assert`.
    pub struct AssertOptions {
        ..assertion: HoldsOptions,
        /// Makes this a soft assertion: after a failure the test continues, and fails at its end.
        soft: bool = false,
    }
}

options! {
    /// Options of `scroll`.
    pub struct ScrollOptions {
        /// The scroll distance in pixels.
        amount: u32 = 300,
        /// The scroll distance as a multiple of the visible area's size. Overrides `amount`.
        pages: Option<f64> = None,
    }
}

options! {
    /// Options of `exec`.
    pub struct ExecOptions {
        /// Timeout for the command.
        timeout: Duration = Duration::from_secs(300),
        /// Additional environment variables.
        env: BTreeMap<String, Text> = BTreeMap::new(),
        /// The working directory, relative to the calling file. Defaults to the test file's directory.
        cwd: Option<PathBuf> = None,
        /// Whether to omit the command's output from the log.
        silent: bool = false,
        /// Positional parameters, available as `$1`, `$2` and so on. The shell never parses their values.
        args: Vec<Text> = Vec::new(),
    }
}
