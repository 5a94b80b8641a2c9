//! Options that emulate a device, a user's preferences and a position.

use std::path::Path;

use serde_json::Value;

use super::device::Device;
use super::macros::{choices, options};
use super::setting::ScalarSetting;

options! {
    pub struct EmulationOptions {
        /// A phone or a tablet to emulate: its `resolution`, `scale`, `user_agent`, touch screen and
        /// mobile viewport. Those options override it if they are set with it or later.
        device: Option<Device> = None,
        /// Whether the browser has a touch screen. By default, only a `device` has one.
        touch: Option<bool> = None,
        /// The `User-Agent` header, and `navigator.userAgent`.
        user_agent: Option<String> = None,
        /// Whether the `prefers-reduced-motion` media query matches `reduce`.
        reduced_motion: Option<ReducedMotion> = None,
        /// The permissions that every origin is granted.
        permissions: Vec<Permission> = Vec::new(),
        /// The position that the page reads. It grants the `"geolocation"` permission.
        geolocation: Option<Geolocation> = None,
    }
}

impl EmulationOptions {
    pub fn has_touch(&self) -> bool {
        self.touch.unwrap_or(self.device.is_some())
    }

    /// Includes the permission that `geolocation` implies.
    pub fn iter_permissions(&self) -> impl Iterator<Item = Permission> {
        self.permissions.iter().copied().chain(self.geolocation.map(|_| Permission::Geolocation))
    }
}

choices! {
    /// By its name in the Permissions API.
    pub enum Permission {
        Accelerometer = "accelerometer",
        BackgroundSync = "background-sync",
        Camera = "camera",
        ClipboardRead = "clipboard-read",
        ClipboardWrite = "clipboard-write",
        Geolocation = "geolocation",
        Gyroscope = "gyroscope",
        IdleDetection = "idle-detection",
        LocalFonts = "local-fonts",
        LocalNetworkAccess = "local-network-access",
        Magnetometer = "magnetometer",
        Microphone = "microphone",
        Midi = "midi",
        Notifications = "notifications",
        PaymentHandler = "payment-handler",
        PersistentStorage = "persistent-storage",
        ScreenWakeLock = "screen-wake-lock",
        StorageAccess = "storage-access",
        WindowManagement = "window-management",
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReducedMotion(bool);

impl ReducedMotion {
    /// The value of the media feature.
    pub fn as_str(self) -> &'static str {
        if self.0 { "reduce" } else { "no-preference" }
    }
}

impl ScalarSetting for ReducedMotion {
    fn describe_type() -> String {
        r#"true, false, "reduce" or "no-preference""#.into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        [Self(true), Self(false)]
            .into_iter()
            .find(|choice| *value == choice.0 || *value == choice.as_str())
    }

    fn format_value(&self) -> String {
        self.0.to_string()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Geolocation {
    pub latitude: f64,
    pub longitude: f64,
    /// In meters.
    #[serde(default)]
    pub accuracy: f64,
}

impl ScalarSetting for Geolocation {
    fn describe_type() -> String {
        "a map with `latitude` (-90 to 90), `longitude` (-180 to 180) and an optional `accuracy` in meters".into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        let position: Self = serde_json::from_value(value.as_object()?.clone().into()).ok()?;
        let Self { latitude, longitude, accuracy } = position;
        (latitude.abs() <= 90.0 && longitude.abs() <= 180.0 && accuracy >= 0.0).then_some(position)
    }

    fn format_value(&self) -> String {
        let Self { latitude, longitude, accuracy } = self;
        format!("#{{latitude: {latitude}, longitude: {longitude}, accuracy: {accuracy}}}")
    }
}
