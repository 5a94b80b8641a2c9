//! The value types of options.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::error::ConfigError;
use crate::geometry::Size;

/// One row of the option reference.
#[derive(Debug, Clone)]
pub struct OptionDoc {
    /// A dotted path for a nested option.
    pub key: String,
    pub expected_type: String,
    pub default: String,
    pub doc: String,
}

/// An option value: a [`ScalarSetting`] or a nested group.
pub trait Setting {
    /// Updates `self` from `value`. Relative paths resolve against `base_directory`.
    fn assign(&mut self, value: &Value, base_directory: &Path) -> Result<(), ConfigError>;

    /// Returns the reference rows for the option `key`, with `self` as the default.
    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc>;

    /// Returns the file paths in the value, recursively.
    fn list_paths(&self) -> Vec<&Path> {
        Vec::new()
    }
}

/// A value that a later layer replaces instead of merging.
pub trait ScalarSetting: Sized {
    /// Describes the accepted values. The text follows "must be" in error messages.
    fn describe_type() -> String;

    /// Returns `None` for an invalid `value`. Relative paths resolve against `base_directory`.
    fn parse(value: &Value, base_directory: &Path) -> Option<Self>;

    /// Formats the value in script syntax.
    fn format_value(&self) -> String;

    /// Returns the file paths in the value.
    fn get_paths(&self) -> Vec<&Path> {
        Vec::new()
    }
}

impl<T: ScalarSetting> Setting for T {
    fn assign(&mut self, value: &Value, base_directory: &Path) -> Result<(), ConfigError> {
        *self = T::parse(value, base_directory)
            .ok_or_else(|| ConfigError::from_invalid_value(&T::describe_type(), value))?;
        Ok(())
    }

    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc> {
        let (expected_type, default) = (T::describe_type(), self.format_value());
        vec![OptionDoc { key: key.into(), expected_type, default, doc: doc.into() }]
    }

    fn list_paths(&self) -> Vec<&Path> {
        self.get_paths()
    }
}

/// A number from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Fraction(pub f64);

macro_rules! scalar_setting {
    ($type:ty, $expected_type:literal, |$value:ident, $base_directory:pat_param| $parse:expr, |$this:ident| $format:expr) => {
        impl ScalarSetting for $type {
            fn describe_type() -> String {
                $expected_type.into()
            }

            fn parse($value: &Value, $base_directory: &Path) -> Option<Self> {
                $parse
            }

            fn format_value(&self) -> String {
                let $this = self;
                $format.to_string()
            }
        }
    };
}

scalar_setting!(bool, "true or false", |value, _| value.as_bool(), |flag| flag);
scalar_setting!(f64, "a number", |value, _| value.as_f64(), |number| number);
scalar_setting!(
    u32,
    "a non-negative integer",
    |value, _| value.as_u64()?.try_into().ok(),
    |number| number
);
scalar_setting!(u64, "a non-negative integer", |value, _| value.as_u64(), |number| number);
scalar_setting!(Value, "any value", |value, _| Some(value.clone()), |value| value);
scalar_setting!(String, "a string", |value, _| value.as_str().map(Into::into), |text| format!(
    "{text:?}"
));
scalar_setting!(
    NonZeroU32,
    "a positive integer",
    |value, base_directory| NonZeroU32::new(u32::parse(value, base_directory)?),
    |number| number
);
scalar_setting!(
    NonZeroU16,
    "a port number from 1 to 65535",
    |value, _| NonZeroU16::new(value.as_u64()?.try_into().ok()?),
    |port| port
);
scalar_setting!(
    Fraction,
    "a number from 0 to 1",
    |value, _| value.as_f64().filter(|number| (0.0..=1.0).contains(number)).map(Fraction),
    |fraction| fraction.0
);
scalar_setting!(
    Duration,
    "a duration in milliseconds",
    |value, _| value.as_u64().map(Duration::from_millis),
    |duration| duration.as_millis()
);
scalar_setting!(
    Url,
    "an absolute URL, such as \"http://localhost:3000\"",
    |value, _| Url::parse(value.as_str()?).ok().filter(|url| !url.cannot_be_a_base()),
    |url| format!("{:?}", url.as_str())
);
scalar_setting!(
    Size,
    "a size such as \"1366x768\", at most 8192 per side",
    |value, _| {
        let (width, height) = value.as_str()?.split_once(['x', 'X', '×'])?;
        let parse_side = |text: &str| {
            text.trim().parse().ok().filter(|length| (1..=Size::MAX_SIDE).contains(length))
        };
        Some(Size { width: parse_side(width)?, height: parse_side(height)? })
    },
    |size| format!("\"{}x{}\"", size.width, size.height)
);

impl ScalarSetting for PathBuf {
    fn describe_type() -> String {
        "a path".into()
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        value.as_str().filter(|path| !path.is_empty()).map(|path| base_directory.join(path))
    }

    fn format_value(&self) -> String {
        format!("{self:?}")
    }

    fn get_paths(&self) -> Vec<&Path> {
        vec![self]
    }
}

/// `()` in a script, which is JSON `null`, unsets the option.
impl<T: ScalarSetting> ScalarSetting for Option<T> {
    fn describe_type() -> String {
        T::describe_type()
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::parse(value, base_directory).map(Some) }
    }

    fn format_value(&self) -> String {
        self.as_ref().map(T::format_value).unwrap_or_default()
    }

    fn get_paths(&self) -> Vec<&Path> {
        self.iter().flat_map(T::get_paths).collect()
    }
}

/// A single value is accepted as an array of one element.
impl<T: ScalarSetting> ScalarSetting for Vec<T> {
    fn describe_type() -> String {
        format!("an array, each element {}", T::describe_type())
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| T::parse(item, base_directory)).collect()
    }

    fn format_value(&self) -> String {
        format!("[{}]", self.iter().map(T::format_value).collect::<Vec<_>>().join(", "))
    }

    fn get_paths(&self) -> Vec<&Path> {
        self.iter().flat_map(T::get_paths).collect()
    }
}

impl<T: ScalarSetting> ScalarSetting for BTreeMap<String, T> {
    fn describe_type() -> String {
        format!("a map, each value {}", T::describe_type())
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        let entries = value.as_object()?.iter();
        entries.map(|(key, value)| Some((key.clone(), T::parse(value, base_directory)?))).collect()
    }

    fn format_value(&self) -> String {
        let entries = self.iter().map(|(key, value)| format!("{key}: {}", value.format_value()));
        format!("#{{{}}}", entries.collect::<Vec<_>>().join(", "))
    }
}

/// A string, or a number or boolean converted to a string.
#[derive(Debug, Clone, PartialEq)]
pub struct Text(pub String);

scalar_setting!(
    Text,
    "a string or a number",
    |value, _| match value {
        Value::String(text) => Some(Text(text.clone())),
        Value::Number(_) | Value::Bool(_) => Some(Text(value.to_string())),
        _ => None,
    },
    |text| format!("{:?}", text.0)
);
