//! An option whose value is an array of maps.

use std::path::Path;

use serde_json::Value;

use super::error::ConfigError;
use super::setting::{OptionDoc, Setting};

const EXPECTED_TYPE: &str = "an array of maps";

/// An array of option groups. A later layer replaces the whole array.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GroupList<T>(pub Vec<T>);

/// One map in a [`GroupList`].
pub trait ListItem: Setting + Default {
    /// Validates the combination of keys. The returned text follows "Option `name`" in the message.
    fn find_error(&self) -> Option<String>;
}

impl<T: ListItem> Setting for GroupList<T> {
    fn assign(&mut self, value: &Value, base_directory: &Path) -> Result<(), ConfigError> {
        let parse_item = |value| {
            let mut item = T::default();
            item.assign(value, base_directory)?;
            item.find_error().map_or(Ok(item), |reason| Err(ConfigError::new(reason)))
        };
        self.0 = match value {
            Value::Null => Vec::new(),
            Value::Array(items) => items.iter().map(parse_item).collect::<Result<_, _>>()?,
            _ => return Err(ConfigError::from_invalid_value(EXPECTED_TYPE, value)),
        };
        Ok(())
    }

    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc> {
        let mut docs = T::default().describe(&format!("{key}[]"), doc);
        let (expected_type, default) = (EXPECTED_TYPE.into(), "[]".into());
        docs[0] = OptionDoc { key: key.into(), expected_type, default, doc: doc.into() };
        docs
    }
}
