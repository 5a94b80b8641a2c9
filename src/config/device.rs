//! The phones and tablets that the `device` option names.

use std::path::Path;

use serde_json::Value;

use super::setting::ScalarSetting;
use crate::geometry::Size;

/// The major version in an Android device's user agent and client hints.
pub const CHROME_VERSION: &str = "156";

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Device {
    name: &'static str,
    /// The area that the device's browser leaves for the page, in portrait orientation.
    pub viewport: Size,
    pub scale: f64,
    pub platform: DevicePlatform,
    pub is_phone: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DevicePlatform {
    Android { version: &'static str, model: &'static str },
    Ios,
}

const fn android(model: &'static str) -> DevicePlatform {
    DevicePlatform::Android { version: "14", model }
}

const DEVICES: [Device; 8] = [
    Device::phone("Pixel 7", 412, 839, 2.625, android("Pixel 7")),
    Device::phone("Galaxy S24", 360, 780, 3.0, android("SM-S921U")),
    Device::phone("iPhone SE", 375, 667, 2.0, DevicePlatform::Ios),
    Device::phone("iPhone 15", 393, 659, 3.0, DevicePlatform::Ios),
    Device::phone("iPhone 15 Pro Max", 430, 739, 3.0, DevicePlatform::Ios),
    Device::tablet("Galaxy Tab S9", 640, 1024, 2.5, android("SM-X710")),
    Device::tablet("iPad Mini", 768, 1024, 2.0, DevicePlatform::Ios),
    Device::tablet("iPad Pro 11", 834, 1194, 2.0, DevicePlatform::Ios),
];

impl Device {
    const fn phone(
        name: &'static str,
        width: u32,
        height: u32,
        scale: f64,
        platform: DevicePlatform,
    ) -> Self {
        Self { name, viewport: Size { width, height }, scale, platform, is_phone: true }
    }

    const fn tablet(
        name: &'static str,
        width: u32,
        height: u32,
        scale: f64,
        platform: DevicePlatform,
    ) -> Self {
        Self { is_phone: false, ..Self::phone(name, width, height, scale, platform) }
    }

    pub fn format_user_agent(&self) -> String {
        match self.platform {
            DevicePlatform::Android { version, model } => {
                let mobile = if self.is_phone { "Mobile " } else { "" };
                format!(
                    "Mozilla/5.0 (Linux; Android {version}; {model}) AppleWebKit/537.36 (KHTML, \
                     like Gecko) Chrome/{CHROME_VERSION}.0.0.0 {mobile}Safari/537.36"
                )
            }
            DevicePlatform::Ios => {
                let system = if self.is_phone { "iPhone; CPU iPhone OS" } else { "iPad; CPU OS" };
                format!(
                    "Mozilla/5.0 ({system} 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like \
                     Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
                )
            }
        }
    }
}

impl ScalarSetting for Device {
    fn describe_type() -> String {
        format!("one of {}", DEVICES.map(|device| device.format_value()).join(", "))
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        let name = value.as_str()?;
        DEVICES.into_iter().find(|device| device.name.eq_ignore_ascii_case(name))
    }

    fn format_value(&self) -> String {
        format!("{:?}", self.name)
    }
}
