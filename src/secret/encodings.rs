//! The encodings of a secret that a placeholder can restore exactly.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

/// The characters that JavaScript's `encodeURIComponent` escapes.
const URI_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

/// The characters that a browser escapes in a query string that it was given unescaped.
const QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'\'').add(b'<').add(b'>');

/// Minimum length of one line of a multi-line secret that is redacted by itself.
const MIN_LINE_BYTES: usize = 8;
const MAX_TRUNCATED_FORMS: usize = 64;

/// Returns each encoding of `value` as (placeholder suffix, text), the plain text first. Recordings
/// and cache entries store the suffixes.
pub fn list_encodings(value: &str) -> Vec<(String, String)> {
    let strip_quotes = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    // A page collapses white space when it renders text.
    let rendered = value.split_whitespace().collect::<Vec<_>>().join(" ");
    let complete_forms = [
        ("", value.to_owned()),
        ("|url", utf8_percent_encode(value, URI_COMPONENT).to_string()),
        ("|form", url::form_urlencoded::byte_serialize(value.as_bytes()).collect()),
        ("|query", utf8_percent_encode(value, QUERY).to_string()),
        ("|json", strip_quotes(serde_json::Value::from(value).to_string())),
        ("|debug", strip_quotes(format!("{value:?}"))),
        ("|shown", rendered.clone()),
        ("|lower", rendered.to_lowercase()),
    ];
    // Messages truncate long text at a space, and a diff splits it into lines.
    let truncated_forms = rendered
        .match_indices(' ')
        .map(|(offset, _)| (format!("|cut{offset}"), format!("{}…", &rendered[..offset])));
    let lines = (value.lines().map(str::trim).enumerate())
        .filter(|(_, line)| line.len() >= MIN_LINE_BYTES)
        .map(|(index, line)| (format!("|line{index}"), line.to_owned()));
    complete_forms
        .into_iter()
        .map(|(suffix, text)| (suffix.to_owned(), text))
        .chain(truncated_forms.take(MAX_TRUNCATED_FORMS))
        .chain(lines)
        .collect()
}
