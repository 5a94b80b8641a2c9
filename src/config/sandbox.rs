//! Options for persistent sandboxes, which outlive a run and can be reconnected to.

use std::time::Duration;

use super::macros::options;

/// The default `keep_alive` of a cloud sandbox, or of a sandbox that is configured for reuse.
const DEFAULT_REUSE_TTL: Duration = Duration::from_secs(60);
/// The minimum `keep_alive` after a failure with `debug_on_failure`.
const MIN_DEBUG_TTL: Duration = Duration::from_secs(600);

options! {
    pub struct SandboxOptions {
        /// How long the sandbox (the test's browser or desktop) keeps running after the run. Defaults to
        /// 0, or to 60000 for a cloud sandbox and with `reconnect`, `sandbox_id` or `new_sandbox: false`.
        keep_alive: Option<Duration> = None,
        /// With `false`, the test starts with a clean state in an idle running sandbox, if there is one.
        new_sandbox: bool = true,
        /// Whether to continue in the sandbox named in `.tdscript/last-sandbox`, with its state
        /// preserved. Provisioning is skipped.
        reconnect: bool = false,
        /// Like `reconnect`, but for the sandbox with this ID.
        sandbox_id: Option<String> = None,
        /// Whether to keep a failed test's sandbox running for ten minutes and print its ID.
        debug_on_failure: bool = false,
    }
}

impl SandboxOptions {
    pub fn is_reconnecting(&self) -> bool {
        self.reconnect || self.sandbox_id.is_some()
    }

    /// Whether the sandbox may come from an earlier run, or outlive this one.
    pub fn may_outlive_run(&self) -> bool {
        self.is_for_reuse() || !self.get_ttl(true, false).is_zero()
    }

    /// Returns how long the sandbox keeps running after the run releases it.
    pub fn get_ttl(&self, has_failed: bool, is_cloud: bool) -> Duration {
        let default_ttl =
            if is_cloud || self.is_for_reuse() { DEFAULT_REUSE_TTL } else { Duration::ZERO };
        let ttl = self.keep_alive.unwrap_or(default_ttl);
        if has_failed && self.debug_on_failure { ttl.max(MIN_DEBUG_TTL) } else { ttl }
    }

    fn is_for_reuse(&self) -> bool {
        self.is_reconnecting() || !self.new_sandbox
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::config::group::OptionGroup;

    /// Returns the TTL in seconds after a pass, after a failure, and after a pass in a cloud sandbox.
    fn get_ttl_seconds(map: Value) -> [u64; 3] {
        let mut options = SandboxOptions::default();
        options.apply(map.as_object().unwrap(), "".as_ref()).unwrap();
        [(false, false), (true, false), (false, true)]
            .map(|(has_failed, is_cloud)| options.get_ttl(has_failed, is_cloud).as_secs())
    }

    #[test]
    fn ttl_depends_on_options_outcome_and_location() {
        assert_eq!(get_ttl_seconds(json!({})), [0, 0, 60]);
        assert_eq!(get_ttl_seconds(json!({ "new_sandbox": false })), [60, 60, 60]);
        assert_eq!(get_ttl_seconds(json!({ "sandbox_id": "a", "keep_alive": 0 })), [0, 0, 0]);
        assert_eq!(
            get_ttl_seconds(json!({ "debug_on_failure": true, "keep_alive": 5000 })),
            [5, 600, 5]
        );
    }
}
