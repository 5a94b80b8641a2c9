//! The rules for what an assertion says about its subject.

use std::cmp::Ordering;

use super::ast::{
    Comparison, CountRange, ElementState, ExpectedValue, Head, Ordinal, Predicate, StateFilter,
};
use super::name::Name;
use super::noun_phrases::PhraseParser;
use super::terminals::{parse_count, parse_operator, parse_ordinal, parse_state, parse_types};
use super::tokens::{Span, Tokens};
use super::vocabulary::*;
use crate::phrase::words::has_digit;

/// `predicate = simple ["and" predicate]`
pub fn parse_predicate(parser: &PhraseParser, span: &Span) -> Option<Predicate> {
    let tokens = parser.tokens;
    for (first, second) in tokens.split(span, "and|but").into_iter().take(2) {
        let Some(left) = parse_simple(parser, &first) else { continue };
        let right = match &left {
            // "is visible and enabled"
            Predicate::State(..) if tokens.is_one_of(first.start, "is are") => {
                parse_state_complement(tokens, &second)
            }
            // "contains 'a' and 'b'"
            Predicate::Value(comparison @ (Comparison::Shows | Comparison::Contains), value)
                if value.text.is_quoted && tokens.is_quoted(&second) =>
            {
                parse_value(tokens, *comparison, second.clone())
            }
            _ => None,
        };
        if let Some(right) = right.or_else(|| parse_predicate(parser, &second)) {
            return Some(Predicate::And(left.into(), right.into()));
        }
    }
    parse_simple(parser, span)
}

/// `simple = ("is" | "is not") complement | ["does not"] verb_phrase`
fn parse_simple(parser: &PhraseParser, span: &Span) -> Option<Predicate> {
    let tokens = parser.tokens;
    let span = &tokens.trim_prefix(span, ADVERBS);
    let (is_negated, mut alternatives) = if let Some(rest) = tokens.strip_prefix(span, BE_NOT) {
        (true, parse_complements(parser, &rest))
    } else if let Some(rest) = tokens.strip_prefix(span, BE) {
        (false, parse_complements(parser, &tokens.trim_prefix(&rest, "both|all")))
    } else if let Some(rest) = tokens.strip_prefix(span, DO_NOT) {
        (true, parse_verb_phrases(parser, &rest))
    } else {
        (false, parse_verb_phrases(parser, &tokens.trim_prefix(span, "should")))
    };
    let predicate = match alternatives.len() {
        0 | 1 => alternatives.pop()?,
        _ => Predicate::Alternatives(alternatives),
    };
    Some(if is_negated { predicate.negate() } else { predicate })
}

fn parse_state_complement(tokens: &Tokens, span: &Span) -> Option<Predicate> {
    let words = tokens.trim_prefix(span, "the");
    let (filter, rest) = parse_state(tokens, &words)?;
    let has_noun =
        words != *span && rest.len() <= 2 && !parse_types(tokens, rest.clone()).is_empty();
    let is_complete = rest.is_empty() || has_noun || tokens.equals(&rest, "one|by default|anymore");
    let predicate = match (filter.state, filter.expected) {
        (ElementState::Visible, true) => Predicate::VISIBLE,
        (ElementState::Visible, false) => Predicate::VISIBLE.negate(),
        _ => Predicate::State(filter, Some(tokens.to_name(words.start..rest.start))),
    };
    is_complete.then_some(predicate)
}

/// `complement = state | "selected in" phrase | "sorted by" name | ["shown"] relation | value`
fn parse_complements(parser: &PhraseParser, span: &Span) -> Vec<Predicate> {
    let tokens = parser.tokens;
    let span = &tokens.trim_prefix(span, ADVERBS);
    let exact = parse_state_complement(tokens, span)
        .or_else(|| parse_sort_order(tokens, span))
        .or_else(|| parse_numeric_range(tokens, span))
        .or_else(|| parse_rank(parser, span));
    if exact.is_some() || span.is_empty() {
        return exact.into_iter().collect();
    }
    let mut alternatives = Vec::new();
    let mut location = span.clone();
    if let Some((StateFilter { state, expected: true }, rest)) =
        parse_state(tokens, &tokens.trim_prefix(span, "the"))
    {
        let container = tokens.parse_after(
            &tokens.trim_prefix(&rest, "page|tab|item|option|one|link"),
            "in|from|for|under|as",
        );
        match (state, container) {
            (ElementState::Visible, _) => location = rest,
            (ElementState::Selected | ElementState::Checked, Some(container)) => {
                alternatives.push(Predicate::SelectedIn(parser.parse_phrase(container)));
            }
            _ => {}
        }
    }
    let implied = parse_implied_attribute(tokens, span);
    if implied.is_none() {
        alternatives.extend(parser.parse_relation(location).into_iter().map(Predicate::Located));
    }
    alternatives.extend(implied);
    let value = tokens.trim_prefix(span, VALUE_PREFIXES);
    let is_title = value.len() > 1
        && tokens.is_lowercase(value.start)
        && !tokens.is_lowercase(value.start + 1);
    let value = if is_title { tokens.trim_prefix(&value, ARTICLES) } else { value };
    // One word after "set to" can only be a value.
    let is_assigned = value.len() == 1
        && tokens.parse_after(span, "set to|equal to|filled with|filled in with").is_some();
    alternatives.extend(parse_expected_value(tokens, value).map(|expected| {
        Predicate::Value(
            Comparison::Equals,
            ExpectedValue { is_literal: expected.is_literal || is_assigned, ..expected },
        )
    }));
    alternatives
}

/// `rank = ["listed"] ordinal | "the" ordinal phrase`
fn parse_rank(parser: &PhraseParser, span: &Span) -> Option<Predicate> {
    let tokens = parser.tokens;
    let words = tokens.trim_prefix(span, "the|listed|shown");
    let (ordinal, rest) =
        parse_ordinal(tokens, &words).filter(|_| !tokens.is_capitalized(words.start))?;
    if tokens.equals(&rest, "one|in the list|in the table") || rest.is_empty() {
        return (!matches!(ordinal, Ordinal::Furthest(_))).then_some(Predicate::Ranked(ordinal));
    }
    tokens
        .is_one_of(span.start, "the")
        .then(|| Predicate::Identical(parser.parse_phrase(span.clone())))
}

/// `sort_order = "sorted" ["by" name] [direction]`
fn parse_sort_order(tokens: &Tokens, span: &Span) -> Option<Predicate> {
    let mut rest = tokens.strip_prefix(span, SORTED)?;
    let mut direction = None;
    if let Some((parsed, after)) = tokens.parse_entry(&rest, SORT_DIRECTIONS) {
        (direction, rest) = (Some(parsed), after);
    }
    if rest.is_empty() {
        return Some(Predicate::SortedBy(None, direction));
    }
    let mut column = tokens.trim_prefix(&tokens.parse_after(&rest, "by|on")?, "the");
    let suffix = (column.start + 1..column.end)
        .find_map(|start| Some((start, tokens.look_up(&(start..column.end), SORT_DIRECTIONS)?)));
    if let Some((start, parsed)) = suffix {
        (direction, column.end) = (Some(parsed), start);
    }
    Some(Predicate::SortedBy(
        Some(tokens.to_name(tokens.trim_suffix(&column, "column"))),
        direction,
    ))
}

/// `numeric_range = ("more than" | "at most" | ...) number | "between" number "and" number`
fn parse_numeric_range(tokens: &Tokens, span: &Span) -> Option<Predicate> {
    let parse_limit = |comparison, limit: Span| {
        let source = tokens.get_source(limit.clone());
        let is_number =
            has_digit(source) && !source.starts_with(|c: char| c.is_alphabetic() || c == '#');
        parse_value(tokens, comparison, limit.clone()).filter(|_| {
            is_number && !tokens.has_quote(&limit) && !tokens.is_one_of(limit.start + 1, MONTHS)
        })
    };
    if let Some((comparison, limit)) = tokens.parse_entry(span, INEQUALITIES) {
        return parse_limit(comparison, limit);
    }
    let (min, max) = tokens.split(&tokens.parse_after(span, "between")?, "and").pop()?;
    let min = parse_limit(Comparison::NotOrdered(Ordering::Less), min)?;
    let max = parse_limit(Comparison::NotOrdered(Ordering::Greater), max)?;
    Some(Predicate::And(min.into(), max.into()))
}

/// `verb_phrase = "appears" | "sits" relation | "says" value | "has" possession`
fn parse_verb_phrases(parser: &PhraseParser, span: &Span) -> Vec<Predicate> {
    let tokens = parser.tokens;
    if tokens.equals(span, APPEAR) {
        return vec![Predicate::VISIBLE];
    } else if tokens.equals(span, DISAPPEAR) {
        return vec![Predicate::VISIBLE.negate()];
    } else if tokens.equals(span, "has focus|has the focus|have focus|have the focus") {
        return vec![Predicate::State(StateFilter::require(ElementState::Focused), None)];
    }
    let mut alternatives = Vec::new();
    if let Some(rest) = tokens.parse_after(span, LIE) {
        alternatives.extend(parser.parse_relation(rest).into_iter().map(Predicate::Located));
    }
    if parse_operator(tokens, span).is_none() {
        alternatives.extend(parse_implied_attribute(tokens, span));
    }
    let verb = tokens.parse_entry(span, VALUE_VERBS);
    let object = tokens.parse_after(span, HAVE).map(|rest| tokens.trim_suffix(&rest, "in it"));
    let object = object.filter(|object| {
        !object.is_empty() && verb.as_ref().is_none_or(|(_, value)| value.start == object.start)
    });
    let is_structured = object.as_ref().is_some_and(|object| has_structure(parser, object));
    match (verb, object) {
        (None, Some(object)) if tokens.is_quoted(&object) => {
            alternatives.extend(parse_value(tokens, Comparison::Contains, object));
        }
        (None, Some(object)) => alternatives.extend(parse_possessions(parser, &object)),
        (Some((comparison, value)), Some(object)) if is_structured => {
            alternatives.extend(parse_possessions(parser, &object));
            let text = tokens.to_name(value);
            alternatives
                .push(Predicate::Value(comparison, ExpectedValue { text, is_literal: false }));
        }
        (Some((comparison, value)), _) => {
            alternatives.extend(parse_value(tokens, comparison, value))
        }
        (None, None) => {}
    }
    alternatives
}

/// Whether the object of "shows" or "contains" refers to elements and is not only text.
fn has_structure(parser: &PhraseParser, object: &Span) -> bool {
    let tokens = parser.tokens;
    let has_determiner = tokens.is_lowercase(object.start)
        && tokens.parse_after(object, "a|an|the|no|any").is_some();
    let has_type = || {
        let phrase = parser.parse_phrase(object.clone());
        tokens.is_lowercase(object.end - 1)
            && phrase
                .get_plain_heads()
                .any(|head| matches!(head, Head::Type(_) | Head::NamedType(..)))
    };
    has_determiner || parse_counted_noun(tokens, object).is_some() || has_type()
}

/// Parses "3 rows", but not "3 of 5" or "5 GB".
fn parse_counted_noun(tokens: &Tokens, span: &Span) -> Option<(CountRange, Span)> {
    parse_count(tokens, span).filter(|(_, noun)| {
        let has_number = noun.clone().any(|position| has_digit(tokens.get_word(position)));
        let is_unit = noun.len() == 1 && tokens.get_word(noun.start).len() < 4;
        tokens.is_lowercase(noun.end - 1)
            && !has_number
            && (!is_unit || !parse_types(tokens, noun.clone()).is_empty())
    })
}

/// `implied = ("works in" | "from" | ...) value | number "years old"`
fn parse_implied_attribute(tokens: &Tokens, span: &Span) -> Option<Predicate> {
    let age = tokens.strip_suffix(span, "years old").filter(|years| years.len() == 1);
    let (names, value) =
        age.map(|years| ("age", years)).or_else(|| tokens.parse_entry(span, IMPLIED_ATTRIBUTES))?;
    let value = tokens.trim_suffix(&tokens.trim_prefix(&value, ARTICLES), names);
    let value = parse_expected_value(tokens, value)?;
    Some(Predicate::Attribute(Name::from_alternatives(names), value))
}

fn parse_value(tokens: &Tokens, comparison: Comparison, span: Span) -> Option<Predicate> {
    Some(Predicate::Value(comparison, parse_expected_value(tokens, span)?))
}

fn parse_expected_value(tokens: &Tokens, span: Span) -> Option<ExpectedValue> {
    const CONNECTIVES: &str = "or nor but than when if because unless while instead rather";
    let mut text = tokens.to_name(span.clone());
    // "says the trial ends" matches "Your trial ends".
    if let Some(rest) = tokens
        .parse_after(&span, "the|that|that the")
        .filter(|rest| rest.len() > 1 && text.is_lowercase())
    {
        text.synonyms.push(tokens.to_name(rest).words);
    }
    let has_connective = span.clone().any(|position| tokens.is_one_of(position, CONNECTIVES));
    let is_literal = text.is_quoted
        || !tokens.has_quote(&span)
            && !has_connective
            && (text.is_proper() || text.words == "free");
    (!span.is_empty()).then_some(ExpectedValue { text, is_literal })
}

/// `possession = ["no" | count] phrase | attribute | value "selected"`
fn parse_possessions(parser: &PhraseParser, span: &Span) -> Vec<Predicate> {
    let tokens = parser.tokens;
    if let Some(rest) = tokens.parse_after(span, "no") {
        return vec![Predicate::Has(None, parser.parse_phrase(rest)).negate()];
    }
    if let Some((range, noun)) = parse_count(tokens, span).filter(|(_, noun)| {
        !tokens.equals(noun, "selected|chosen") && !tokens.is_one_of(span.start, "a")
            || tokens.is_one_of(span.start + 1, "single")
    }) {
        return vec![Predicate::Has(Some(range), parser.parse_phrase(noun))];
    }
    let object = tokens.parse_after(span, "any").unwrap_or_else(|| span.clone());
    let mut alternatives = vec![Predicate::Has(None, parser.parse_phrase(object))];
    alternatives.extend(parse_attributes(tokens, &tokens.trim_prefix(span, ARTICLES)));
    let choice = tokens.strip_suffix(span, "selected|chosen");
    alternatives.extend(choice.and_then(|value| parse_value(tokens, Comparison::Equals, value)));
    alternatives
}

/// `attribute = name "of" value | name value | value name`
fn parse_attributes(tokens: &Tokens, span: &Span) -> Vec<Predicate> {
    let mut pairs = tokens.split(span, "of|set to");
    if pairs.is_empty() && span.len() > 1 {
        let (first, last) = (span.start, span.end - 1);
        let splits = [(first..first + 1, first + 1..span.end), (last..span.end, first..last)];
        pairs.extend(splits.into_iter().filter(|(name, value)| {
            tokens.is_lowercase(name.start)
                && parse_types(tokens, name.clone())
                    .iter()
                    .all(|(element_type, _)| !element_type.is_control())
                && tokens.to_name(value.clone()).is_proper()
        }));
    }
    let build = |(name, value)| {
        Some(Predicate::Attribute(tokens.to_name(name), parse_expected_value(tokens, value)?))
    };
    pairs.into_iter().filter_map(build).collect()
}
