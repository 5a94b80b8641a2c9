//! Compares a displayed value with an expected one. `None` where the comparison is not certain.

use std::cmp::Ordering;

use super::evidence::label_match::contains_unnegated;
use super::text_search::find_occurrences;
use crate::phrase::grammar::synonyms::NEGATIONS;
use crate::phrase::grammar::{Comparison, Name};
use crate::phrase::words::{
    CURRENCIES, contains_words, drop_words, has_digit, is_listed, parse_number, starts_with_words,
    to_singular, to_words,
};
use crate::tree::structure::text_buffer::SCRIPT_SEPARATOR;

/// `actual` is folded.
pub fn compare_text(actual: &str, comparison: Comparison, expected: &Name) -> Option<bool> {
    let words = to_words(actual);
    let has_qualified_number = has_digit(actual)
        && has_digit(&expected.words)
        && (is_qualified_number(actual) || is_qualified_number(&expected.folded));
    match comparison {
        // "$19<sup>99</sup>" is not $1999, and may not be $19.99.
        _ if actual.contains(SCRIPT_SEPARATOR)
            && has_digit(&expected.words)
            && !matches!(comparison, Comparison::Shows | Comparison::Contains) =>
        {
            None
        }
        Comparison::Equals if has_qualified_number => {
            (remove_spaces(actual) == remove_spaces(&expected.folded)).then_some(true)
        }
        Comparison::Ordered(_) | Comparison::NotOrdered(_) if has_qualified_number => None,
        Comparison::Equals => is_equal(actual, &words, expected),
        Comparison::Shows | Comparison::Contains => contains(actual, &words, expected),
        Comparison::StartsWith => {
            let first = find_occurrences(actual, &expected.folded).next();
            Some(first.is_some_and(|occurrence| occurrence.offset == 0))
                .filter(|&is_prefix| is_prefix || !starts_with_words(&words, &expected.words))
        }
        Comparison::EndsWith => {
            let is_suffix = remove_spaces(actual).ends_with(&remove_spaces(&expected.folded))
                && find_occurrences(actual, &expected.folded).next().is_some();
            Some(is_suffix).filter(|&is_suffix| is_suffix || !words.ends_with(&expected.words))
        }
        Comparison::Ordered(ordering) => {
            Some(compare_quantities(&words, &expected.words)? == ordering)
        }
        Comparison::NotOrdered(ordering) => {
            Some(compare_quantities(&words, &expected.words)? != ordering)
        }
    }
}

/// Whether the digits of `text` are not its value: a bound ("<5", "99+"), an approximation ("~5"),
/// or an amount in parentheses, which is negative in accounting.
pub fn is_qualified_number(text: &str) -> bool {
    let text = text.trim();
    let is_digit = |c: char| c.is_ascii_digit();
    let is_bound = text.strip_prefix(['<', '>', '≤', '≥', '~', '≈']).is_some_and(|rest| {
        rest.trim_start_matches(['=', ' ']).trim_start_matches(CURRENCIES).starts_with(is_digit)
    });
    let is_capped = text.match_indices('+').any(|(offset, _)| {
        text[..offset].ends_with(is_digit) && !text[offset + 1..].starts_with(is_digit)
    });
    let is_accounting = text.trim_start_matches(CURRENCIES).trim_start().starts_with('(')
        && text.ends_with(')')
        && (text.contains(CURRENCIES) || text.contains(['.', ',']));
    is_bound || is_capped || is_accounting
}

fn remove_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

fn is_equal(actual: &str, words: &str, expected: &Name) -> Option<bool> {
    let is_same_words = expected.get_variants().any(|variant| variant == words);
    if is_same_words && !words.is_empty() && !expected.is_quoted
        || remove_spaces(actual) == remove_spaces(&expected.folded)
            && (is_same_words || !has_digit(actual))
    {
        return Some(true);
    }
    if let Some(ordering) = compare_quantities(words, &expected.words) {
        return Some(ordering == Ordering::Equal);
    }
    if expected.words == "free" {
        return parse_quantity(words).map(|quantity| quantity.value == 0.0);
    }
    if expected.is_quoted {
        // A difference in punctuation alone does not refute it.
        return (!is_same_words || words.is_empty()).then_some(false);
    }
    let is_own_line =
        actual.contains('\n') && actual.split('\n').any(|line| to_words(line) == expected.words);
    if is_own_line && contains_unnegated(words, &expected.words) {
        return Some(true);
    }
    // "Pro" is not "Pro trial", but "Berlin" may be "Europe/Berlin".
    let has_notation = !actual.chars().all(|c| c.is_alphabetic() || c == ' ');
    let overlaps = has_notation && contains_words(words, &expected.words)
        || starts_with_words(&expected.words, words);
    let may_be_reformatted = has_digit(words)
        && has_digit(&expected.words)
        && get_shape(words) != get_shape(&expected.words);
    (!overlaps && !may_be_reformatted).then_some(false)
}

/// Returns `words` with each run of digits as `9`, and each word of letters as `a`.
pub fn get_shape(words: &str) -> String {
    let classify = |c: char| {
        if c.is_numeric() {
            '9'
        } else if c.is_alphabetic() {
            'a'
        } else {
            c
        }
    };
    let mut shape: Vec<char> = words.chars().filter(|&c| c != ',').map(classify).collect();
    shape.dedup();
    shape.into_iter().collect()
}

fn contains(actual: &str, words: &str, expected: &Name) -> Option<bool> {
    let occurrences: Vec<_> = find_occurrences(actual, &expected.folded).collect();
    let is_equal_number = || compare_quantities(words, &expected.words) == Some(Ordering::Equal);
    if occurrences.iter().any(|occurrence| occurrence.is_definite)
        || !expected.is_quoted
            && occurrences.iter().all(|occurrence| !occurrence.has_script)
            && (contains_unnegated(words, &expected.words) || is_equal_number())
    {
        return Some(true);
    }
    (occurrences.is_empty() && (expected.is_quoted || !contains_words(words, &expected.words)))
        .then_some(false)
}

/// One number with its unit.
pub struct Quantity {
    pub value: f64,
    currency: Option<char>,
    /// The other words, in the singular.
    unit: String,
}

/// Parses `words` that are one number and at most three other words.
pub fn parse_quantity(words: &str) -> Option<Quantity> {
    let mut numbers = words.split(' ').filter(|word| has_digit(word));
    let value = parse_number(numbers.next()?).filter(|_| numbers.next().is_none())?;
    let unit =
        drop_words(words, |word| has_digit(word) || word.starts_with(CURRENCIES) || word == "+");
    let first_word = words.split(' ').find(|word| word.contains(char::is_alphanumeric))?;
    let is_plain = unit.split(' ').count() <= 3
        && has_digit(first_word)
        && !unit.split(' ').any(|word| {
            is_listed(word, NEGATIONS) || is_listed(word, "k m b bn million billion thousand")
        });
    let currency = words.chars().find(|c| CURRENCIES.contains(c));
    is_plain.then(|| Quantity { value, currency, unit: to_singular(&unit).into_owned() })
}

fn compare_quantities(actual: &str, expected: &str) -> Option<Ordering> {
    let (actual, expected) = (parse_quantity(actual)?, parse_quantity(expected)?);
    let is_same_currency =
        actual.currency.zip(expected.currency).is_none_or(|(left, right)| left == right);
    let is_same_unit = expected.unit.is_empty()
        || starts_with_words(&actual.unit, &expected.unit)
        || actual.unit.is_empty() && (expected.unit == "%" || is_listed(&expected.unit, "item"));
    (is_same_currency && is_same_unit).then(|| actual.value.total_cmp(&expected.value))
}
