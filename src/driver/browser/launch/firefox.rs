//! The command line and the profile of Firefox.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::options::LaunchOptions;

const PREFERENCES: &str = include_str!("firefox.prefs");

/// Laying out and painting the tab strip is a part of each test's cost.
const HIDDEN_TOOLBARS: &str = "#navigator-toolbox, #statuspanel { display: none !important }";

/// Writes the preferences to `profile`, and adds the arguments and variables to `command`.
pub fn prepare_launch(
    command: &mut Command,
    options: &LaunchOptions,
    profile: &Path,
) -> std::io::Result<()> {
    // A download that no test waits for starts here, before it is canceled.
    let download_directory = ("browser.download.dir", json!(profile.to_string_lossy()));
    let preferences = options.preferences.iter().map(|(name, value)| (name.as_str(), json!(value)));
    let lines = preferences
        .chain([download_directory])
        .map(|(name, value)| format!("user_pref({name:?}, {value});\n"));
    std::fs::write(profile.join("user.js"), format!("{PREFERENCES}{}", String::from_iter(lines)))?;
    if options.headless {
        std::fs::create_dir(profile.join("chrome"))?;
        std::fs::write(profile.join("chrome").join("userChrome.css"), HIDDEN_TOOLBARS)?;
    }
    command.args(["--no-remote", "--remote-debugging-port=0", "--profile"]).arg(profile);
    command.args(options.headless.then_some("--headless"));
    // Otherwise the launcher process on Windows exits as soon as it has started the browser.
    command.args(cfg!(windows).then_some("--wait-for-browser"));
    command.args(&options.arguments).arg("about:blank");
    // Without the first, a release build ignores `services.settings.server`.
    command.env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1").env("MOZ_CRASHREPORTER_DISABLE", "1");
    Ok(())
}

/// Returns the WebSocket address that Firefox has written to `stderr`, once its line is complete.
pub fn parse_endpoint(stderr: &str) -> Option<&str> {
    Some(stderr.split_once("WebDriver BiDi listening on ")?.1.split_once('\n')?.0.trim())
}
