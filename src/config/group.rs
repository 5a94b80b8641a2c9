//! A set of named options that is updated from a map.

use std::path::Path;

use serde_json::{Map, Value};

use super::error::ConfigError;
use super::setting::OptionDoc;

/// A struct declared with `options!`.
pub trait OptionGroup {
    fn list_keys(&self) -> Vec<&'static str>;

    /// Sets the option `key` to `value`. Returns `None` if `key` is not in this group.
    fn assign_key(
        &mut self,
        key: &str,
        value: &Value,
        base_directory: &Path,
    ) -> Option<Result<(), ConfigError>>;

    /// Returns the reference rows, with the current values as the defaults.
    fn list_docs(&self) -> Vec<OptionDoc>;

    /// Merges `map` into the current values, recursively. Relative paths resolve against
    /// `base_directory`.
    fn apply(
        &mut self,
        map: &Map<String, Value>,
        base_directory: &Path,
    ) -> Result<(), ConfigError> {
        for (key, value) in map {
            self.assign_key(key, value, base_directory)
                .unwrap_or_else(|| Err(ConfigError::from_unknown_key(key, &self.list_keys())))
                .map_err(|error| error.with_parent_key(key))?;
        }
        Ok(())
    }
}
