//! One test's clipboard. Each document has a copy in `injected/utility/clipboard.js`.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::execution_context::ExecutionContext;

const PLAIN_TEXT: &str = "text/plain";

#[derive(Default)]
pub struct Clipboard {
    /// In the injected script's format. `None` until the first write.
    content: Option<String>,
    /// The serials of the execution contexts that have `content`.
    updated_serials: HashSet<u32>,
}

impl Clipboard {
    pub fn set_content(&mut self, content: String) {
        *self = Self { content: Some(content), updated_serials: HashSet::new() };
    }

    pub fn set_text(&mut self, text: &str) {
        self.set_content(json!({ PLAIN_TEXT: text }).to_string());
    }

    pub fn get_text(&self) -> String {
        let content = self.content.as_deref().and_then(|json| json.parse::<Value>().ok());
        content.and_then(|content| content[PLAIN_TEXT].as_str().map(Into::into)).unwrap_or_default()
    }

    /// Returns the content if `context` does not have it yet, and records that it has.
    pub fn take_update(&mut self, context: &ExecutionContext) -> Option<String> {
        let content = self.content.as_ref()?;
        self.updated_serials.insert(context.serial).then(|| content.clone())
    }
}
