//! Text patterns in which `{*}` matches a value that differs on every run: a timestamp or a
//! generated id.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::cache::timestamps;
use crate::phrase::fold_text;

pub const WILDCARD: &str = "{*}";

/// Maximum length of the text that one [`WILDCARD`] matches.
const MAX_WILDCARD_BYTES: usize = 48;

const CURRENCY_CODES: &str =
    "AUD BRL CAD CHF CNY DKK EUR GBP HKD INR JPY KRW MXN NOK NZD PLN SEK SGD USD ZAR";

static ID_REGEX: LazyLock<Regex> = LazyLock::new(|| {
    let formats = r"#\d+\b|\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\b[A-Z]{1,5}-?\d{4,}\b";
    Regex::new(&format!("(?-u){formats}")).expect("the pattern is valid")
});

static PRICE_REGEX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[$€£¥][0-9][0-9,.]*|[0-9][0-9,]*\.[0-9]{2}").expect("the pattern is valid")
});

/// Whether `text` matches `pattern`, ignoring case and whitespace differences.
pub fn matches(pattern: &str, text: &str) -> bool {
    pattern == text || matches_folded(&fold_text(pattern), &fold_text(text))
}

fn matches_folded(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once(WILDCARD) else { return pattern == text };
    let Some(rest) = text.strip_prefix(head) else { return false };
    let matches_next_literal = |suffix: &str| match tail.split_once(WILDCARD) {
        Some((literal, _)) => suffix.starts_with(literal),
        None => suffix == tail,
    };
    let mut splits =
        (1..=rest.len().min(MAX_WILDCARD_BYTES)).filter_map(|length| rest.split_at_checked(length));
    splits.any(|(value, suffix)| {
        matches_next_literal(suffix) && is_volatile(value) && matches_folded(tail, suffix)
    })
}

/// Whether a wildcard may match `value`: a single token with a digit, or a timestamp.
fn is_volatile(value: &str) -> bool {
    let is_single_token = !value.contains([' ', '/', '?', '&']);
    let is_error_value =
        ["nan", "undefined", "null", "invalid"].iter().any(|word| value.contains(word));
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    (is_single_token && !is_error_value && has_digit) || mask_timestamps(value) == WILDCARD
}

pub fn mask_timestamps(text: &str) -> String {
    timestamps::mask_timestamps(text).replace(timestamps::PLACEHOLDER, WILDCARD)
}

pub fn mask_prices(text: &str) -> String {
    PRICE_REGEX.replace_all(text, WILDCARD).into_owned()
}

/// Replaces each id with a wildcard, except amounts of money and ids for which `is_known` is true.
pub fn mask_new_ids(text: &str, is_known: impl Fn(&str) -> bool) -> String {
    let is_money = |id: &str| CURRENCY_CODES.split(' ').any(|code| id.starts_with(code));
    let replace_id = |id: &Captures| {
        if is_known(&id[0]) || is_money(&id[0]) { &id[0] } else { WILDCARD }.to_owned()
    };
    ID_REGEX.replace_all(text, replace_id).into_owned()
}

pub fn has_letters(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcard_matches_only_timestamps_and_ids() {
        let pattern = mask_new_ids(&mask_timestamps("Order #17 saved at 9:05 PM"), |_| false);
        assert_eq!(pattern, "Order {*} saved at {*}");
        assert!(matches(&pattern, "order #204 saved at 11:59 AM"));
        for text in [
            "Order undefined saved at 9:05",
            "Order #17 not saved at 9:05",
            "Order #1",
            "Order #17 saved at NaN:0",
        ] {
            assert!(!matches(&pattern, text), "{text}");
        }
        assert!(!matches(&pattern, "Order #17 saved at 9:05 but lost"));
    }

    #[test]
    fn pattern_with_many_wildcards_rejects_a_different_suffix() {
        let times: Vec<_> =
            (0..48).map(|index| format!("{}:{}0", index / 2, index % 2 * 3)).collect();
        let build_line = |suffix: &str| format!("slots {} {suffix}", times.join(" "));
        assert!(matches(&mask_timestamps(&build_line("free")), &build_line("free")));
        assert!(!matches(&mask_timestamps(&build_line("free")), &build_line("full")));
    }

    #[test]
    fn counts_amounts_and_known_ids_are_not_masked() {
        let text = "#17: 2 items, $1400, USD1400";
        assert_eq!(mask_new_ids(text, |id| id == "#17"), text);
    }
}
