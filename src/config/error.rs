//! The error for an invalid option key or value.

use serde_json::Value;

use crate::error::Error;

/// Keys from other tools, each with the option that replaces it.
const REPLACED_KEYS: [(&str, &str); 4] = [
    ("cache_threshold", "cache.thresholds"),
    ("redraw_threshold", "redraw.thresholds"),
    ("viewport_width", "resolution"),
    ("viewport_height", "resolution"),
];

/// A help line lists the valid keys only if there are at most this many.
const MAX_LISTED_KEYS: usize = 16;

/// An invalid option key or value.
#[derive(Debug, Clone, PartialEq)]
pub struct ConfigError {
    /// The nested keys of the option, outermost first. Callers use it to underline the source.
    pub path: Vec<String>,
    /// Whether the key itself is invalid, regardless of its value.
    pub is_unknown_key: bool,
    /// The text that follows "Option `name`" in the message.
    reason: String,
    help: Option<String>,
}

impl ConfigError {
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self { path: Vec::new(), is_unknown_key: false, reason: reason.into(), help: None }
    }

    pub fn from_invalid_value(expected_type: &str, actual: &Value) -> Self {
        Self::new(format!("must be {expected_type}, not {actual}"))
    }

    pub(super) fn from_unknown_key(key: &str, valid_keys: &[&str]) -> Self {
        let key = to_snake_case(key);
        let replacement = REPLACED_KEYS.iter().find(|(old, _)| *old == key).map(|(_, new)| *new);
        let nearest = crate::text::find_similar_name(&key, valid_keys.iter().copied());
        let help = match replacement.or(nearest) {
            Some(suggestion) => format!("Write `{suggestion}` instead."),
            None if valid_keys.len() <= MAX_LISTED_KEYS => {
                format!("Valid options: {}.", valid_keys.join(", "))
            }
            None => "grammar-docs/options.md lists every option.".into(),
        };
        let reason = if replacement.is_some() { "is not supported" } else { "is unknown" };
        Self { is_unknown_key: true, ..Self::new(reason) }.with_help(help)
    }

    /// Prepends `key` to `path`.
    #[must_use]
    pub(super) fn with_parent_key(mut self, key: &str) -> Self {
        self.path.insert(0, key.to_owned());
        self
    }

    #[must_use]
    pub(super) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<ConfigError> for Error {
    fn from(ConfigError { path, reason, help, .. }: ConfigError) -> Self {
        let error = Self::script(format!("Option `{}` {reason}.", path.join(".")));
        match help {
            Some(help) => error.with_help(help),
            None => error,
        }
    }
}

fn to_snake_case(key: &str) -> String {
    key.chars().fold(String::new(), |mut result, character| {
        if character.is_uppercase() && !result.is_empty() {
            result.push('_');
        }
        result.extend(if character == '-' { '_' } else { character }.to_lowercase());
        result
    })
}
