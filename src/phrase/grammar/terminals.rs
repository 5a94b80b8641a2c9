//! The rules that consume a few words and do not recurse. Each returns its value and the rest.

use super::ast::{CountRange, ElementState, Ordinal, RelationOperator, Side, StateFilter};
use super::element_type::ElementType;
use super::tokens::{Span, Tokens};
use super::vocabulary::*;
use crate::phrase::words::{is_alternative, parse_number, to_singular};

/// Returns the types that the whole `span` can denote, and whether it is plural.
pub fn parse_types(tokens: &Tokens, span: Span) -> Vec<(ElementType, bool)> {
    if span.is_empty() || span.len() > 2 || tokens.has_quote(&span) {
        return Vec::new();
    }
    let words = span.map(|position| tokens.get_word(position)).collect::<Vec<_>>().join(" ");
    let singular = if words == "canvas" { words.as_str().into() } else { to_singular(&words) };
    let entries = ELEMENT_TYPES.iter().filter(|(_, terms)| is_alternative(&singular, terms));
    let types = entries.map(|&(element_type, _)| (element_type, singular != words));
    types.filter(|&entry| entry != (ElementType::Page, true)).collect()
}

/// `ordinal = "first" | "2nd" | "last" | "leftmost" | ...`
pub fn parse_ordinal(tokens: &Tokens, span: &Span) -> Option<(Ordinal, Span)> {
    tokens.parse_entry(span, ORDINALS).or_else(|| {
        let word = tokens.get_word(span.start);
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix));
        let numeric = digits.and_then(|digits| digits.parse::<usize>().ok()?.checked_sub(1));
        let position = ORDINAL_WORDS.split(' ').position(|ordinal| ordinal == word).or(numeric)?;
        Some((Ordinal::FromStart(position), span.start + 1..span.end))
    })
}

/// `state = color | "checked" | "disabled" | ...`
pub fn parse_state(tokens: &Tokens, span: &Span) -> Option<(StateFilter, Span)> {
    tokens.parse_entry(span, STATES).or_else(|| {
        let (color, rest) = tokens.parse_entry(span, COLORS)?;
        Some((StateFilter { state: ElementState::Colored(color), expected: true }, rest))
    })
}

/// `operator = ["directly"] ("in" | "for" | "below" | ...)`
pub fn parse_operator(tokens: &Tokens, span: &Span) -> Option<(RelationOperator, Span)> {
    use RelationOperator::{Adjacent, Toward, Under};
    tokens.parse_entry(span, OPERATORS).or_else(|| {
        match tokens.parse_entry(&tokens.strip_prefix(span, DIRECTLY)?, OPERATORS)? {
            (Toward(side), rest) => Some((Adjacent(side), rest)),
            (Under, rest) => Some((Adjacent(Side::Bottom), rest)),
            unchanged => Some(unchanged),
        }
    })
}

/// `count = ["exactly" | "at least" | "more than" | ...] number`. The rest is not empty.
pub fn parse_count(tokens: &Tokens, span: &Span) -> Option<(CountRange, Span)> {
    type ToRange = fn(usize) -> Option<CountRange>;
    const LIMITS: &[(ToRange, &str)] = &[
        (|min| Some(CountRange { min, max: usize::MAX }), "at least"),
        (|max| Some(CountRange { min: 0, max }), "at most|no more than"),
        (
            |count| Some(CountRange { min: count.checked_add(1)?, max: usize::MAX }),
            "more than|over",
        ),
        (|count| Some(CountRange { min: 0, max: count.checked_sub(1)? }), "fewer than|less than"),
        (|count| Some(CountRange::exactly(count)), "exactly|only|just|a total of"),
    ];
    if let Some(rest) = tokens.parse_after(span, "a single") {
        return Some((CountRange::exactly(1), rest));
    }
    let exactly: ToRange = |count| Some(CountRange::exactly(count));
    let (to_range, rest) = tokens.parse_entry(span, LIMITS).unwrap_or((exactly, span.clone()));
    let word = tokens.get_word(rest.start);
    let digits =
        parse_number(word).filter(|_| !word.contains(['.', '-'])).map(|count| count as usize);
    let count = digits.or_else(|| NUMBER_WORDS.split(' ').position(|number| number == word))?;
    (rest.len() > 1).then_some((to_range(count)?, rest.start + 1..rest.end))
}
