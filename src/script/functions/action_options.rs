//! The options that every action on an element takes.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::config::{ConfigError, OptionDoc, OptionGroup, Setting, options};

options! {
    pub struct ActionOptions {
        /// Replaces `find_timeout` as the time for the element to become actionable.
        timeout: Option<Duration> = None,
    }
}

/// [`ActionOptions`], and the options `T` of one action.
#[derive(Default)]
pub struct Timed<T> {
    pub common: ActionOptions,
    pub specific: T,
}

impl<T: OptionGroup> OptionGroup for Timed<T> {
    fn list_keys(&self) -> Vec<&'static str> {
        [self.common.list_keys(), self.specific.list_keys()].concat()
    }

    fn assign_key(
        &mut self,
        key: &str,
        value: &Value,
        base_directory: &Path,
    ) -> Option<Result<(), ConfigError>> {
        let result = self.common.assign_key(key, value, base_directory);
        result.or_else(|| self.specific.assign_key(key, value, base_directory))
    }

    fn list_docs(&self) -> Vec<OptionDoc> {
        [self.common.list_docs(), self.specific.list_docs()].concat()
    }
}

impl<T: OptionGroup + Setting> Setting for Timed<T> {
    fn assign(&mut self, value: &Value, base_directory: &Path) -> Result<(), ConfigError> {
        let map =
            value.as_object().ok_or_else(|| ConfigError::from_invalid_value("a map", value))?;
        self.apply(map, base_directory)
    }

    fn describe(&self, _: &str, _: &str) -> Vec<OptionDoc> {
        self.list_docs()
    }

    fn list_paths(&self) -> Vec<&Path> {
        self.specific.list_paths()
    }
}
