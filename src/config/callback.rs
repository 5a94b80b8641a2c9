//! An option value that refers to a script function.

use std::path::Path;

use serde_json::{Value, json};

use super::setting::ScalarSetting;

const CLOSURE_KEY: &str = "$function";

#[derive(Debug, Clone, PartialEq)]
pub enum Callback {
    /// The name of a `fn` in the script.
    Named(String),
    /// The index of a closure. Options contain only JSON data, so the script context stores the closure.
    Closure(usize),
}

impl Callback {
    /// Returns the JSON value that represents the closure at `index` in an options map.
    pub fn encode_closure(index: usize) -> Value {
        json!({ CLOSURE_KEY: index })
    }
}

impl ScalarSetting for Callback {
    fn describe_type() -> String {
        "a closure or a function name".into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        match value.as_str() {
            Some(name) => Some(Self::Named(name.into())),
            None => value[CLOSURE_KEY].as_u64()?.try_into().ok().map(Self::Closure),
        }
    }

    fn format_value(&self) -> String {
        match self {
            Self::Named(name) => format!("{name:?}"),
            Self::Closure(_) => "|| { ... }".into(),
        }
    }
}
