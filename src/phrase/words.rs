//! Word segmentation. Phrases and pages go through the same rules, and are then compared as strings
//! of folded words separated by single spaces.

use std::borrow::Cow;
use std::ops::Range;

use crate::tree::structure::folding::{is_word_character, normalize_text, push_lowercase};

pub const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺'];

/// Returns the folded words of `text`, without punctuation.
pub fn to_words(text: &str) -> String {
    let text = normalize_text(text);
    let mut words = String::with_capacity(text.len() + 1);
    let mut has_pending_sign = false;
    for span in find_word_spans(&text) {
        match &text[span] {
            // The sign of -$5 belongs to the number.
            "-" => {
                has_pending_sign = true;
                continue;
            }
            "&" => words.push_str("and"),
            word => {
                if starts_with_digit(word) && std::mem::take(&mut has_pending_sign) {
                    words.push('-');
                }
                push_lowercase(&mut words, word);
            }
        }
        words.push(' ');
    }
    words.pop();
    words
}

/// Returns the byte range of each word of normalized `text`. A symbol or an ideograph is a word.
pub fn find_word_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let start = offset;
            let first = text[start..].chars().next()?;
            offset += first.len_utf8();
            if is_word_character(first) || (first == '.' && starts_number(text, start)) {
                offset = offset.max(find_word_end(text, start));
            } else if is_punctuation(first) && !(first == '-' && starts_number(text, start)) {
                continue;
            }
            return Some(start..offset);
        }
    })
}

/// Whether the `-` or `.` at `offset` is the sign or the decimal point of a number.
pub fn starts_number(text: &str, offset: usize) -> bool {
    let (before, after) = (&text[..offset], &text[offset + 1..]);
    if !text[offset..].starts_with('-') {
        return starts_with_digit(after)
            && !before.ends_with(|c: char| c.is_alphanumeric() || c == '.');
    }
    // "- $5" is negative at the start of a value, and a separator in "Plan - $5".
    let starts_value =
        before.trim_end_matches([' ', '\t']).ends_with([':', '\n', '(', '=']) || before.is_empty();
    let after = if starts_value { after.trim_start() } else { after.trim_start_matches('\t') };
    starts_with_digit(after.trim_start_matches(CURRENCIES))
        && !before.ends_with(|c: char| c.is_alphanumeric() || c == '.')
}

fn find_word_end(text: &str, start: usize) -> usize {
    let mut characters = text[start..].char_indices().peekable();
    let (mut end, mut previous) = (start, ' ');
    while let Some((offset, current)) = characters.next() {
        let next = characters.peek().map_or(' ', |&(_, next)| next);
        let continues_word = match current {
            '\'' | '.' | '@' | '_' => is_word_character(next),
            ',' | ':' | '/' | '-' => previous.is_ascii_digit() && next.is_ascii_digit(),
            '#' => previous.is_alphabetic() && !is_word_character(next),
            _ => is_word_character(current),
        };
        if !continues_word {
            break;
        }
        (end, previous) = (start + offset + current.len_utf8(), current);
    }
    end - get_unit(&text[start..end]).len()
}

/// Returns the letters of "40KB", which are a word of their own. Those of "2nd" are not.
fn get_unit(word: &str) -> &str {
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || ".,:".contains(c));
    let is_ordinal = || ["st", "nd", "rd", "th"].iter().any(|end| unit.eq_ignore_ascii_case(end));
    let is_unit = starts_with_digit(word) && unit.chars().all(char::is_alphabetic) && !is_ordinal();
    if is_unit { unit } else { "" }
}

fn is_punctuation(character: char) -> bool {
    match character {
        '$' | '%' | '+' | '<' | '>' | '=' | '&' => false,
        '\u{2000}'..='\u{206f}' | '\u{3000}'..='\u{303f}' | '¡' | '¿' | '«' | '»' | '·' => {
            true
        }
        _ => character.is_ascii() || character.is_whitespace() || character.is_control(),
    }
}

/// Returns the offsets at which `needle` occurs in `words` as whole words.
pub fn find_words<'a>(words: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_boundary = |offset: usize| words.as_bytes().get(offset).is_none_or(|&byte| byte == b' ');
    let mut next = 0;
    std::iter::from_fn(move || {
        let step = needle.chars().next()?.len_utf8();
        loop {
            let offset = next + words[next..].find(needle)?;
            next = offset + step;
            if is_boundary(offset.wrapping_sub(1)) && is_boundary(offset + needle.len()) {
                return Some(offset);
            }
        }
    })
}

pub fn contains_words(words: &str, needle: &str) -> bool {
    words.len() >= needle.len() && find_words(words, needle).next().is_some()
}

pub fn starts_with_words(words: &str, prefix: &str) -> bool {
    !prefix.is_empty()
        && words.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// Whether `word` is one of the space-separated words of `list`.
pub fn is_listed(word: &str, list: &str) -> bool {
    !word.contains(' ') && contains_words(list, word)
}

/// Whether `words` is one of the `|`-separated `alternatives`.
pub fn is_alternative(words: &str, alternatives: &str) -> bool {
    alternatives.contains(words) && alternatives.split('|').any(|listed| listed == words)
}

/// Whether `text` contains the non-empty `needle`, ignoring ASCII case.
pub fn contains_ignoring_case(text: &str, needle: &str) -> bool {
    let mut windows = text.as_bytes().windows(needle.len().max(1));
    windows.any(|window| window.eq_ignore_ascii_case(needle.as_bytes()))
}

pub fn count_words(words: &str) -> usize {
    words.split_whitespace().count()
}

/// Returns `words` without those for which `is_dropped` is true.
pub fn drop_words(words: &str, is_dropped: impl Fn(&str) -> bool) -> String {
    words.split(' ').filter(|word| !is_dropped(word)).collect::<Vec<_>>().join(" ")
}

/// Parses a word such as "-1,200.50". A word with leading zeros is a code, not a number.
pub fn parse_number(word: &str) -> Option<f64> {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let whole = digits.split('.').next()?;
    let is_grouped = whole.split(',').skip(1).all(|group| group.len() == 3);
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    let is_code = whole.len() > 1 && whole.starts_with('0') || digits.len() > 15;
    let is_english = is_grouped && !digits[whole.len()..].contains(',');
    (is_plain && is_english && !is_code).then(|| word.replace(',', "").parse().ok())?
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Returns `words` with its last word in the singular.
pub fn to_singular(words: &str) -> Cow<'_, str> {
    if let Some(stem) = words.strip_suffix("people") {
        return format!("{stem}person").into();
    }
    if let Some(stem) = words.strip_suffix("ies").filter(|stem| !stem.ends_with("mov")) {
        return format!("{stem}y").into();
    }
    if ["xes", "ches", "shes", "sses"].iter().any(|suffix| words.ends_with(suffix)) {
        return words[..words.len() - 2].into();
    }
    let is_plural = |stem: &&str| stem.ends_with("menu") || !stem.ends_with(['s', 'u']);
    words.strip_suffix('s').filter(is_plural).unwrap_or(words).into()
}

/// Splits identifiers into words: "navBar fa-trash_o" gives "nav bar fa trash o".
pub fn split_identifiers(identifiers: &str) -> String {
    let mut words = String::with_capacity(identifiers.len());
    let mut previous = ' ';
    for current in identifiers.chars() {
        let starts_word =
            !previous.is_alphanumeric() || (previous.is_lowercase() && current.is_uppercase());
        if current.is_alphanumeric() {
            if starts_word && !words.is_empty() {
                words.push(' ');
            }
            words.push(current.to_ascii_lowercase());
        }
        previous = current;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_text_into_words() {
        for (text, expected) in [
            ("  Forgot   Password? ", "forgot password"),
            ("Don’t save", "don't save"),
            ("-$1,200.50 (12%)", "$ -1,200.50 12 %"),
            ("Balance: - $5.00", "balance $ -5.00"),
            ("Plan - $5", "plan $ 5"),
            ("ORD-12 on 2025-09-04, 2nd of 40KB", "ord 12 on 2025-09-04 2nd of 40 kb"),
            ("Mail jon.doe@x.com.", "mail jon.doe@x.com"),
            ("Cafe\u{301} & STRAẞE", "café and strasse"),
            ("保存する", "保 存 す る"),
            ("C# .5", "c# .5"),
        ] {
            assert_eq!(to_words(text), expected);
        }
    }

    #[test]
    fn number_matches_whole() {
        for text in ["12 items", "-2 items", "1.2 items", "2.5 items", "1,002 items"] {
            assert!(!contains_words(&to_words(text), "2 items"), "{text}");
        }
        assert!(contains_words(&to_words("Cart (2 items)"), "2 items"));
    }
}
