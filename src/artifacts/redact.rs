//! Applies the redactor to recorded logs, HTTP bodies and DOM snapshots.

use std::borrow::Cow;

use serde_json::Value;

use crate::event::{LogEntry, LogMessage};
use crate::secret::{REDACTED, Secrets};

/// Redacts the page's messages in `log` again, for secrets that were registered after them.
pub fn redact_log(log: &mut [LogEntry], secrets: &Secrets) {
    for entry in log {
        if let LogMessage::Console { text, .. } | LogMessage::RequestFailed { url: text, .. } =
            &mut entry.message
        {
            *text = secrets.redact(text);
        }
    }
}

/// Redacts a text body. A binary body cannot be edited, so it is dropped if it contains a secret.
pub fn redact_body(body: Vec<u8>, secrets: &Secrets) -> Vec<u8> {
    match String::from_utf8_lossy(&body) {
        Cow::Borrowed(text) => secrets.redact(text).into(),
        Cow::Owned(text) if secrets.is_present_in(&text) => Vec::new(),
        Cow::Owned(_) => body,
    }
}

/// Redacts a node of a DOM snapshot, and returns its remaining text.
pub fn redact_dom_node(node: &mut Value, secrets: &Secrets) -> String {
    if secrets.is_empty() {
        return String::new();
    }
    match node {
        Value::String(text) => {
            *text = secrets.redact(text);
            text.clone()
        }
        Value::Array(element) if element.len() >= 2 => {
            let attributes = element[1].as_object().into_iter().flatten().map(|(name, value)| {
                (secrets.redact(name), secrets.redact(value.as_str().unwrap_or_default()))
            });
            element[1] = attributes.collect();
            let text: String =
                element[2..].iter_mut().map(|child| redact_dom_node(child, secrets)).collect();
            // Markup may split a secret, for example when a search highlights part of it.
            if secrets.is_present_in(&text) {
                element.splice(2.., [REDACTED.into()]);
                return REDACTED.into();
            }
            text
        }
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secret_split_by_markup_is_redacted_and_siblings_are_unchanged() {
        const SECRET: &str = "t0p/s&cr<ét'?";
        let secrets = Secrets::default();
        secrets.add("KEY", SECRET);
        let (start, end) = SECRET.split_at(3);
        let split = json!(["P", { "title": SECRET }, ["MARK", {}, start], end]);
        let mut body = json!(["BODY", {}, ["H1", {}, "Keys"], split]);
        redact_dom_node(&mut body, &secrets);
        assert_eq!(
            body,
            json!(["BODY", {}, ["H1", {}, "Keys"], ["P", { "title": REDACTED }, REDACTED]])
        );
    }
}
