//! The browser that `TD_BROWSER_NAME` and `TD_BROWSER` select for the tests.

use tdscript::Options;
use tdscript::internals::config::BrowserName;

pub fn is_firefox() -> bool {
    std::env::var("TD_BROWSER_NAME").is_ok_and(|name| name == "firefox")
}

/// The default options, for a test that starts the browser itself.
pub fn build_browser_options() -> Options {
    let mut options = Options::default();
    options.browser.browser =
        if is_firefox() { BrowserName::Firefox } else { BrowserName::Chromium };
    options.browser.browser_path = std::env::var_os("TD_BROWSER").map(Into::into);
    options
}
