//! Extracts the JSON object from a completion. Surrounding text is ignored; invalid JSON is never
//! repaired.

use serde_json::Value;

use super::interface::{Completion, error};
use crate::error::Result;

const MAX_RESPONSE_BYTES: usize = 4 << 20;

pub fn check_size(completion: Completion) -> Result<Completion> {
    match completion.text.len() {
        ..=MAX_RESPONSE_BYTES => Ok(completion),
        size => {
            let message =
                format!("The model's response is {size} bytes, above the limit of 4 MiB.");
            Err(error(None, message))
        }
    }
}

/// The error is a clause about the response, which the retry prompt quotes to the model.
pub fn parse_completion(completion: &Completion) -> Result<Value, String> {
    parse_json_object(&completion.text).map_err(|reason| match &completion.stopped_early {
        Some(stop_reason) => format!("{reason} (it stopped with `{stop_reason}`)"),
        None => reason,
    })
}

fn parse_json_object(text: &str) -> Result<Value, String> {
    let text = match text.trim_start().strip_prefix("<think>") {
        Some(thinking) => thinking.split_once("</think>").map_or("", |(_, rest)| rest),
        None => text,
    };
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    let json = &text[text.find('{').ok_or("it contains no JSON object")?..];
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<Value>();
    match values.next() {
        Some(Ok(_)) if json[values.byte_offset()..].contains('{') => {
            Err("it contains more than one JSON object".into())
        }
        Some(Ok(value)) => Ok(value),
        Some(Err(cause)) if !cause.is_eof() => Err(format!("its JSON is malformed: {cause}")),
        _ => Err("it is truncated".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surrounding_text_is_ignored() {
        for text in [
            "{\"holds\": false}",
            "```json\n{\"holds\": false}\n```",
            "Here you are: {\"holds\": false}. Anything else?",
            "<think>{\"holds\": true}? No.</think>\n{\"holds\": false}",
        ] {
            assert_eq!(
                parse_json_object(text),
                Ok(serde_json::json!({ "holds": false })),
                "{text}"
            );
        }
    }

    #[test]
    fn incomplete_or_ambiguous_json_is_rejected() {
        for (text, expected) in [
            (" \n", "it is empty"),
            ("<think>{\"holds\": true}", "it is empty"),
            ("I can't help with that.", "it contains no JSON object"),
            ("{\"holds\": true, \"reasoning\": \"on second thought", "it is truncated"),
            (
                "{\"holds\": true} or rather {\"holds\": false}",
                "it contains more than one JSON object",
            ),
        ] {
            assert_eq!(parse_json_object(text), Err(expected.into()));
        }
    }
}
