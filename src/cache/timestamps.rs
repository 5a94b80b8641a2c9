//! Detects times and dates in text. They are the only content that the cache can mark as volatile.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::text;

static TIMESTAMP_REGEX: LazyLock<Regex> = LazyLock::new(|| {
    const MONTH: &str = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?\
        |aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    const DAY: &str = r"(?:[0-2]?\d|3[01])";
    const YEAR: &str = r"(?:19|20)\d\d";
    const WEEKDAY: &str = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?";
    const TIME_OF_DAY: &str = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?";
    let formats = [
        format!(r"{YEAR}-[01]\d-[0-3]\d(?:t{TIME_OF_DAY}z?)?"),
        format!(r"{TIME_OF_DAY}(?:(?u:[ \x{{a0}}\x{{202f}}])?[ap]m)?"),
        format!(r"{DAY}[./]{DAY}[./]{YEAR}|{YEAR}/{DAY}/{DAY}"),
        format!(r"{WEEKDAY}{DAY}(?:st|nd|rd|th|\.)? {MONTH},? {YEAR}"),
        format!(r"{WEEKDAY}{MONTH}\.? {DAY}(?:st|nd|rd|th)?,? {YEAR}"),
        r"\d+ (?:second|sec|minute|min|hour|day)s? ago".into(),
    ];
    Regex::new(&format!(r"(?i-u)\b(?:{})\b", formats.join("|"))).expect("the pattern is valid")
});

const TIME_WORDS: &str = "time timer timestamp clock countdown date dated day today tomorrow \
    yesterday tonight hour minute seconds week weekday weekend month year morning afternoon evening \
    night noon midnight pm ago until early earlier earliest late later latest newer newest older \
    oldest recent recently fresh stale upcoming past future soon soonest due overdue deadline expire \
    expired expiry duration elapsed remaining age sorted chronological chronologically monday \
    tuesday wednesday thursday friday saturday sunday january february march april june july august \
    september october november december";

/// The replacement for a masked timestamp. It is an input of stored digests.
pub const PLACEHOLDER: &str = "\u{231a}";

/// Replaces each time and date in `text` with [`PLACEHOLDER`]. Borrows `text` if it has none.
pub fn mask_timestamps(text: &str) -> Cow<'_, str> {
    let may_match = text.len() >= 4 && text.bytes().any(|byte| byte.is_ascii_digit());
    if may_match { TIMESTAMP_REGEX.replace_all(text, PLACEHOLDER) } else { Cow::Borrowed(text) }
}

pub fn has_timestamp(text: &str) -> bool {
    matches!(mask_timestamps(text), Cow::Owned(_))
}

/// Whether `phrase` may depend on a time. [`TIME_WORDS`] is English only, so the result is true for
/// any phrase with non-ASCII letters.
pub fn mentions_time(phrase: &str) -> bool {
    let phrase = phrase.to_lowercase();
    let is_time_word = |word: &str| {
        let is_year = word.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
        let is_match = |time_word| word == time_word || word.strip_suffix('s') == Some(time_word);
        is_year || TIME_WORDS.split(' ').any(is_match)
    };
    has_timestamp(&phrase)
        || phrase.chars().any(|character| character.is_alphabetic() && !character.is_ascii())
        || text::split_words(&phrase).any(|word| is_time_word(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_dates_are_fully_masked() {
        for text in [
            "9:05",
            "23:59:07.123",
            "4:07:33\u{202f}PM",
            "2031-01-02",
            "2031-01-02T16:07:33.120Z",
            "1/2/2031",
            "02.01.2031",
            "Thursday, January 2nd, 2031",
            "Thu Jan 02 2031",
            "2 Jan 2031",
            "5 minutes ago",
        ] {
            assert_eq!(mask_timestamps(&format!("({text})")), "(\u{231a})", "{text}");
        }
    }

    #[test]
    fn other_numbers_are_not_timestamps() {
        for text in [
            "5 in stock",
            "$12.50",
            "3/10",
            "16:9",
            "v1.2.3",
            "10.0.0.12",
            "25:61",
            "NaN:NaN",
            "you may 2",
        ] {
            assert!(!has_timestamp(text), "{text}");
        }
    }

    #[test]
    fn time_related_phrases_are_detected() {
        assert!(
            ["it opens at 9:00", "the newest order", "Dates are shown", "日付"]
                .into_iter()
                .all(mentions_time)
        );
        assert!(!mentions_time("the cart has 2 items"));
    }
}
