//! Text utilities that several layers share.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Splits `text` into runs of letters and digits, in lower case.
pub fn split_words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Returns the entry of `known` that `name` is most likely a misspelling of.
pub fn find_similar_name<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(name, known), known));
    let (score, nearest) = scored.max_by(|left, right| left.0.total_cmp(&right.0))?;
    (score > 0.82).then_some(nearest)
}

/// Converts each integer of `json` that exceeds `i64` to a string, since a float would round it.
pub fn quote_large_integers(json: &str) -> Cow<'_, str> {
    const MIN_DIGIT_COUNT: usize = 19;
    static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("the pattern is valid")
    });
    let mut digit_runs = json.as_bytes().split(|byte| !byte.is_ascii_digit());
    if digit_runs.all(|digits| digits.len() < MIN_DIGIT_COUNT) {
        return json.into();
    }
    STRING_OR_NUMBER.replace_all(json, |captures: &Captures| {
        let token = &captures[0];
        let is_integer = token.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        match is_integer && token.parse::<i64>().is_err() {
            true => format!("\"{token}\""),
            false => token.into(),
        }
    })
}

/// Returns the first `max_chars` characters of `text`, and `…` if it has more. Redact `text` first,
/// since a part of a secret is not recognized.
pub fn truncate_chars(text: &str, max_chars: usize) -> String {
    let end = text.char_indices().nth(max_chars);
    end.map_or_else(|| text.to_owned(), |(offset, _)| format!("{}…", &text[..offset]))
}
