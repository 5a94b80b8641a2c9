//! The rules for assertions: clauses, subjects and quantifiers.

use super::ast::{CountRange, Predicate, Quantifier, Statement};
use super::noun_phrases::{MAX_TOKEN_COUNT, PhraseParser};
use super::nouns::starts_with_all_label;
use super::predicates::parse_predicate;
use super::terminals::{parse_count, parse_operator};
use super::tokens::{Span, Tokens};
use super::vocabulary::*;
use crate::phrase::words::{starts_with_digit, to_singular};

/// `assertion = clause ["and" assertion] | subject`
pub fn parse_assertion(text: &str) -> Vec<Statement> {
    let tokens = Tokens::new(text);
    let (parser, span) = (PhraseParser::new(&tokens), tokens.get_span());
    if span.is_empty() {
        return Vec::new();
    }
    let phrase = parser.parse_phrase(span.clone());
    // Without a verb, "all tests passed" can only be text on the page.
    let is_quantified = tokens.is_one_of(span.start, "all every each both");
    let phrase = if is_quantified { parser.parse_name(span.clone()) } else { phrase };
    let mut statements = vec![Statement::Mention(phrase)];
    if span.len() > MAX_TOKEN_COUNT {
        return statements;
    }
    statements.extend(parse_conjunction(&parser, &span));
    if statements.len() == 1 {
        statements.extend(parse_counted(&parser, &span, &Predicate::VISIBLE));
        if tokens.is_one_of(span.start, "no") {
            statements.push(parse_quantified(&parser, &span, Predicate::VISIBLE));
        }
    }
    statements
}

fn parse_conjunction(parser: &PhraseParser, span: &Span) -> Vec<Statement> {
    for (first, second) in parser.tokens.split(span, "and|but") {
        let left = parse_clause(parser, &first);
        if left.is_empty() {
            continue;
        }
        let right = parse_conjunction(parser, &second);
        if right.is_empty() {
            break;
        }
        return vec![Statement::And(left, right)];
    }
    parse_clause(parser, span)
}

/// `clause = "there is" subject | subject "appears" frequency | subject predicate`
fn parse_clause(parser: &PhraseParser, span: &Span) -> Vec<Statement> {
    let tokens = parser.tokens;
    let trimmed = tokens.trim_suffix(span, ON_THE_PAGE);
    if let Some(subject) = tokens.parse_after(&trimmed, THERE_IS_NOT) {
        let statement = parse_counted(parser, &subject, &Predicate::VISIBLE)
            .unwrap_or_else(|| parse_quantified(parser, &subject, Predicate::VISIBLE));
        return vec![Statement::Not(statement.into())];
    }
    if let Some(rest) = tokens.parse_after(&trimmed, THERE_IS) {
        let rest = tokens.trim_prefix(&rest, ADVERBS);
        let subject = tokens.trim_suffix(&rest, "shown|visible|listed|displayed");
        let is_existence = tokens.is_one_of(span.start, "there") && subject.end == span.end;
        let predicate =
            if is_existence { Predicate::build_existence() } else { Predicate::VISIBLE };
        return parse_subjects(parser, &tokens.trim_suffix(&subject, "in total"), &predicate);
    }
    if let Some(statement) = parse_frequency(parser, &trimmed) {
        return vec![statement];
    }
    let mut statements = Vec::new();
    for split in span.start + 1..span.end {
        let predicate = (split + 1 < trimmed.end || tokens.is_one_of(split, "appears exists"))
            .then(|| parse_predicate(parser, &(split..trimmed.end)))
            .flatten()
            .or_else(|| parse_predicate(parser, &(split..span.end)));
        // The "shows" of "no longer shows" does not start a predicate of its own.
        let follows_auxiliary = tokens.is_one_of(split - 1, "not longer should doesn't don't");
        if let Some(predicate) = predicate.filter(|_| !follows_auxiliary) {
            statements.extend(parse_subjects(parser, &(span.start..split), &predicate));
        }
    }
    statements
}

/// `frequency = "once" | "twice" | count "times"`
fn parse_frequency(parser: &PhraseParser, span: &Span) -> Option<Statement> {
    let tokens = parser.tokens;
    let verbs = "appears|occurs|is shown|is listed|is displayed|is visible";
    let (subject, frequency) = tokens.split(span, verbs).pop()?;
    let range = match tokens.trim_prefix(&frequency, "only|exactly|just") {
        rest if tokens.equals(&rest, "once") => CountRange::exactly(1),
        rest if tokens.equals(&rest, "twice") => CountRange::exactly(2),
        rest if tokens.equals(&rest, "more than once") => CountRange { min: 2, max: usize::MAX },
        _ => parse_count(tokens, &frequency).filter(|(_, rest)| tokens.equals(rest, "times"))?.0,
    };
    Some(Statement::Count(range, parser.parse_phrase(subject), Predicate::VISIBLE))
}

/// `subject = page_property | [quantifier | count] phrase | phrase "and" subject`
fn parse_subjects(parser: &PhraseParser, span: &Span, predicate: &Predicate) -> Vec<Statement> {
    let tokens = parser.tokens;
    if span.is_empty() {
        return Vec::new();
    }
    let mut statements: Vec<Statement> =
        parse_page_property(tokens, span, predicate).into_iter().collect();
    statements.push(parse_quantified(parser, span, predicate.clone()));
    if tokens.is_one_of(span.start, "no") || tokens.get_source(span.clone()).starts_with("All ") {
        let label = parser.parse_phrase(span.clone());
        statements.push(Statement::Quantified(Quantifier::Label, label, predicate.clone()));
    }
    statements.extend(parse_counted(parser, span, predicate));
    let (members, predicate) = match tokens.parse_after(span, "neither") {
        Some(rest) => (tokens.split(&rest, "nor"), predicate.clone().negate()),
        None => (tokens.split(&tokens.trim_prefix(span, "both"), "and"), predicate.clone()),
    };
    if let Some((first, rest)) = members.first() {
        let left = parse_quantified(parser, first, predicate.clone());
        statements.push(Statement::And(vec![left], parse_subjects(parser, rest, &predicate)));
    }
    statements
}

fn parse_page_property(tokens: &Tokens, span: &Span, predicate: &Predicate) -> Option<Statement> {
    let property = tokens.look_up(&tokens.trim_prefix(span, "the"), PAGE_PROPERTIES)?;
    let parse_inner = |inner| parse_page_property(tokens, span, inner);
    match predicate {
        Predicate::Not(inner) => Some(Statement::Not(parse_inner(inner)?.into())),
        Predicate::And(left, right) => {
            Some(Statement::And(vec![parse_inner(left)?], vec![parse_inner(right)?]))
        }
        Predicate::Alternatives(alternatives) => alternatives.iter().find_map(parse_inner),
        Predicate::Value(comparison, value) => {
            Some(Statement::PageProperty(property, *comparison, value.text.clone()))
        }
        Predicate::State(..)
        | Predicate::SelectedIn(_)
        | Predicate::Has(..)
        | Predicate::Attribute(..)
        | Predicate::Located(_)
        | Predicate::Identical(_)
        | Predicate::Ranked(_)
        | Predicate::SortedBy(..) => None,
    }
}

/// `quantifier = "the" | "a" | "every" | "both" | "no" | ...`
fn parse_quantified(parser: &PhraseParser, span: &Span, predicate: Predicate) -> Statement {
    let tokens = parser.tokens;
    let parse_after = |words| tokens.parse_after(span, words);
    let build = |quantifier, subject| {
        Statement::Quantified(quantifier, parser.parse_phrase(subject), predicate)
    };
    let all = parse_after("all|all the|all of the|every|each|each of the")
        .filter(|_| !starts_with_all_label(tokens, span));
    if let Some(subject) = parse_after("no|none of the|none of|not a|not any") {
        Statement::Not(build(Quantifier::Any, subject).into())
    } else if let Some(subject) = parse_after("not all|not all the|not every") {
        Statement::Not(build(Quantifier::Every, subject).into())
    } else if let Some(subject) = parse_after("a|an|some|any|one of the|at least one") {
        build(Quantifier::Any, subject)
    } else if let Some(subject) = parse_after("both|both the|both of the") {
        build(Quantifier::AllOf(2), subject)
    } else if let Some(subject) = all {
        match parse_count(tokens, &subject) {
            Some((range, subject)) => build(Quantifier::AllOf(range.min), subject),
            None => build(Quantifier::Every, subject),
        }
    } else {
        build(Quantifier::The, span.clone())
    }
}

fn parse_counted(parser: &PhraseParser, span: &Span, predicate: &Predicate) -> Option<Statement> {
    let tokens = parser.tokens;
    let (range, subject) = parse_count(tokens, span)?;
    if tokens.strip_prefix(span, "one of the|at least one").is_some()
        || starts_with_numbered_name(tokens, span)
    {
        return None;
    }
    let subject = tokens.parse_after(&subject, "of the").unwrap_or(subject);
    Some(Statement::Count(range, parser.parse_phrase(subject), predicate.clone()))
}

/// Whether the number at the start of `span` is part of a name, as in "4 June" and "1 Mill Lane". A
/// count is followed by a plural or a common noun: "3 Users", "1 Delete button".
fn starts_with_numbered_name(tokens: &Tokens, span: &Span) -> bool {
    let name_end = span.clone().find(|&position| tokens.is_lowercase(position)).unwrap_or(span.end);
    let is_singular = |word: &str| to_singular(word) == word;
    span.len() > 1
        && starts_with_digit(tokens.get_word(span.start))
        && tokens.is_capitalized(span.start + 1)
        && !tokens.has_quote(&(span.start..name_end))
        && is_singular(tokens.get_word(name_end - 1))
        && (name_end == span.end || parse_operator(tokens, &(name_end..span.end)).is_some())
}
