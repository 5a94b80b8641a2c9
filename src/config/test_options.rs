//! All options of a test, and the rules that span several groups.

use std::path::Path;

use serde_json::{Map, Value};

use super::agent::AgentOptions;
use super::artifacts::ArtifactOptions;
use super::browser::{BrowserName, BrowserOptions};
use super::desktop::DesktopOptions;
use super::error::ConfigError;
use super::group::OptionGroup;
use super::machine::MachineOptions;
use super::macros::options;
use super::model::{CacheOptions, ModelOptions};
use super::run::RunOptions;
use super::sandbox::SandboxOptions;
use super::wait::WaitOptions;

options! {
    /// All options of a test. The keys of every group are flattened into the top level.
    pub struct Options {
        ..run: RunOptions,
        ..browser: BrowserOptions,
        ..desktop: DesktopOptions,
        ..sandbox: SandboxOptions,
        ..machine: MachineOptions,
        ..wait: WaitOptions,
        ..model: ModelOptions,
        ..cache: CacheOptions,
        ..artifacts: ArtifactOptions,
        ..agent: AgentOptions,
    }
}

impl Options {
    /// Merges one layer of options. Its relative paths resolve against `base_directory`.
    pub(crate) fn apply_layer(
        &mut self,
        map: &Map<String, Value>,
        base_directory: &Path,
    ) -> Result<(), ConfigError> {
        // `web_server.command` and `web_server.dir` are exclusive: setting one clears the other.
        let sets_server_key =
            |key| map.get("web_server").is_some_and(|server| server.get(key).is_some());
        let server = &mut self.run.web_server;
        if sets_server_key("command") {
            (server.dir, server.cwd) = (None, Some(base_directory.into()));
        } else if sets_server_key("dir") {
            (server.command, server.url) = (None, None);
        }
        if let Some(device) = map.get("device") {
            self.browser.apply_device_defaults(device);
        }
        self.apply(map, base_directory)
    }

    /// The platform in cache keys and in the names of baselines, such as `linux` or `linux-firefox`.
    pub(crate) fn format_platform(&self) -> String {
        let os = self.machine.get_os_name();
        match self.browser.browser {
            BrowserName::Chromium => os.into(),
            browser => format!("{os}-{}", browser.as_str()),
        }
    }

    /// Rejects options that would have no effect on a browser set with `connect`.
    pub(super) fn validate_connect(&self) -> Result<(), ConfigError> {
        let (browser, sandbox) = (&self.browser, &self.sandbox);
        let lifecycle_options = [
            ("headless", browser.headless.is_some()),
            ("keep_alive", sandbox.keep_alive.is_some_and(|ttl| !ttl.is_zero())),
            ("new_sandbox", !sandbox.new_sandbox),
            ("reconnect", sandbox.reconnect),
            ("sandbox_id", sandbox.sandbox_id.is_some()),
            ("debug_on_failure", sandbox.debug_on_failure),
        ];
        let conflict = lifecycle_options
            .iter()
            .find(|(_, is_set)| *is_set && browser.remote.connect.is_some());
        conflict.map_or(Ok(()), |(key, _)| {
            Err(ConfigError::new("cannot be used with `connect`")
                .with_help("tdscript does not start or stop a browser that it connects to.")
                .with_parent_key(key))
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::error::Error;

    fn apply_map(options: &mut Options, map: Value) -> Result<(), Error> {
        Ok(options.apply(map.as_object().unwrap(), Path::new("/project"))?)
    }

    #[track_caller]
    fn assert_rejected(map: Value, message: &str, help: Option<&str>) {
        let error = apply_map(&mut Options::default(), map).unwrap_err();
        assert_eq!((error.message(), error.help()), (message, help));
    }

    #[test]
    fn later_layer_changes_only_its_own_keys() {
        let mut options = Options::default();
        apply_map(&mut options, json!({ "redraw": { "thresholds": { "network": true } } }))
            .unwrap();
        apply_map(&mut options, json!({ "redraw": false })).unwrap();
        assert!(options.wait.redraw.thresholds.network);
        assert!(!options.wait.redraw.enabled);
    }

    #[test]
    fn unknown_key_error_suggests_a_valid_key() {
        let message = "Option `baseUrl` is unknown.";
        assert_rejected(json!({ "baseUrl": "" }), message, Some("Write `base_url` instead."));
        assert_rejected(
            json!({ "redrawThreshold": 0.1 }),
            "Option `redrawThreshold` is not supported.",
            Some("Write `redraw.thresholds` instead."),
        );
    }

    #[test]
    fn invalid_value_error_includes_the_full_key_path() {
        assert_rejected(
            json!({ "app_profile": { "settle": { "max_wait": "5s" } } }),
            r#"Option `app_profile.settle.max_wait` must be a duration in milliseconds, not "5s"."#,
            None,
        );
    }
}
