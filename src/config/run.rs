//! Options for the app under test, timeouts and test scheduling.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use super::macros::options;

options! {
    pub struct RunOptions {
        /// The base for relative URLs. Defaults to the URL of `web_server`.
        base_url: Option<Url> = None,
        /// Starts the app before the tests: `{ command, url }` runs a command, and `{ dir }` serves a directory.
        web_server: WebServer = WebServer::default(),
        /// Patterns for the app errors that a test expects. Each matches a URL, as in `mock`, or a part of
        /// an exception's message. `*` matches any text.
        ignore_app_errors: Vec<String> = Vec::new(),
        /// Timeout for one test, including model requests.
        test_timeout: Duration = Duration::from_secs(600),
        /// Timeout for `find` to locate an element, and for an action to wait until the element is actionable.
        find_timeout: Duration = Duration::from_secs(10),
        /// Timeout for `assert` to wait until its assertion is true.
        assert_timeout: Duration = Duration::from_secs(5),
        /// Maximum number of retries of a failed test. A test that passes on a retry is reported as flaky.
        retries: u32 = 0,
        /// Number of tests that run in parallel. Defaults to the number of CPU cores. A script cannot set it.
        workers: Option<NonZeroU32> = None,
        /// Whether the tests of the file or group depend on each other. They then run in order, in one
        /// shard, and those after a failure are skipped. Each still has its own browser session.
        serial: bool = false,
        /// Scripts that run once, before the tests. If one fails, the tests that depend on it do not run.
        setup: Vec<PathBuf> = Vec::new(),
        /// Scripts that run once, after the tests, even if a test or a `setup` script has failed.
        teardown: Vec<PathBuf> = Vec::new(),
        /// Whether steps are logged as they run. Failures and `print` output are always shown.
        logging: bool = true,
    }
}

options! {
    pub struct WebServer {
        /// A shell command that starts the app. It runs in `sh`, or in `cmd.exe` on Windows.
        command: Option<String> = None,
        /// The URL that responds once the app has started.
        url: Option<Url> = None,
        /// A directory to serve as static files, on a free loopback port.
        dir: Option<PathBuf> = None,
        /// The working directory of `command`. Defaults to the directory of the file that sets `command`.
        cwd: Option<PathBuf> = None,
        /// Timeout for the app to respond at `url`.
        timeout: Duration = Duration::from_secs(60),
        /// Whether to reuse a server that already responds at `url`. With `false` that is an error,
        /// because the server may run an outdated build.
        reuse: bool = false,
    }
}
