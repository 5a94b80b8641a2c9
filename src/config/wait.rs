//! Options for auto-waiting after an action.

use std::time::Duration;

use super::callback::Callback;
use super::desktop::ScreenThreshold;
use super::macros::options;
use super::setting::Fraction;

options! {
    pub struct WaitOptions {
        /// Auto-waiting: whether to wait after an action until the page has settled, which means that the
        /// activity that the action caused has finished.
        redraw: Redraw = Redraw::default(),
        /// App-specific settings for readiness, loading indicators and authentication.
        app_profile: AppProfile = AppProfile::default(),
    }
}

options! {
    pub struct Redraw or enabled {
        /// With `false`, an action waits only for navigation.
        enabled: bool = true,
        /// Additional signals that count as activity.
        thresholds: RedrawThresholds = RedrawThresholds::default(),
    }
}

options! {
    pub struct RedrawThresholds {
        /// On a desktop, the maximum fraction of the screen that may still be changing when a wait
        /// ends. `false` disables waiting for the screen.
        screen: ScreenThreshold = ScreenThreshold(Some(Fraction(0.05))),
        /// Whether to also wait for requests that the action did not cause, for up to `network_idle_cap`.
        network: bool = false,
    }
}

options! {
    pub struct AppProfile {
        /// A CSS selector that matches when the app is ready. Every step waits for it.
        readiness_beacon: Option<String> = None,
        /// CSS selectors of loading indicators, in addition to `[aria-busy=true]`. The page is not
        /// settled while an indicator that appeared after the last action is visible.
        busy_markers: Vec<String> = Vec::new(),
        /// URL patterns, as for `mock`, of requests and sockets that no step waits for, such as a long
        /// poll that an action starts.
        background_requests: Vec<String> = Vec::new(),
        /// Time limits for auto-waiting.
        settle: Settle = Settle::default(),
        /// Query parameters that change on every visit. `ai()` ignores them when it compares URLs.
        volatile_params: Vec<String> = ["state", "code", "nonce"].map(Into::into).into(),
        /// How to handle an unexpected redirect to an identity provider, such as after a session expires.
        auth: Auth = Auth::default(),
    }
}

options! {
    pub struct Auth {
        /// Case-insensitive substrings of identity provider URLs. `[]` disables redirect detection.
        identity_provider_patterns: Vec<String> =
            ["auth0.com", "login.microsoftonline.com"].map(Into::into).into(),
        /// Maximum number of redirects that a test recovers from. The next one fails it with `AuthDetour`.
        max_detours: u32 = 2,
        /// A function that signs in again, starting on the provider's page. By default, the saved
        /// `state` is restored.
        recover: Option<Callback> = None,
    }
}

options! {
    pub struct Settle {
        /// Timeout for one wait. Reaching it is reported in the log.
        max_wait: Duration = Duration::from_secs(5),
        /// A result that needs an idle page, such as a negative assertion, waits for the timers that
        /// are due within this time of their action.
        horizon: Duration = Duration::from_secs(2),
        /// Minimum delay between an action and the next snapshot of the page.
        min_wait: Duration = Duration::ZERO,
        /// Timeout for waiting on requests that the action did not cause.
        network_idle_cap: Duration = Duration::from_secs(2),
    }
}
