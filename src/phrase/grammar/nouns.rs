//! The rules for a noun with its modifiers.

use super::ast::{Head, NameSource, Noun, Ordinal, RelationOperator, StateFilter};
use super::element_type::ElementType;
use super::name::Name;
use super::synonyms::ENTITY_NOUNS;
use super::terminals::{parse_count, parse_operator, parse_ordinal, parse_state, parse_types};
use super::tokens::{Span, Tokens};
use super::vocabulary::*;
use crate::phrase::words::{is_listed, to_singular};

/// `noun = [article] [ordinal] state* head`
pub fn parse_nouns(tokens: &Tokens, span: Span) -> Vec<Noun> {
    if tokens.equals(&span, "it") {
        return vec![Noun::new(Head::Subject)];
    }
    let mut nouns = Vec::new();
    let mut rest = tokens.trim_prefix(&span, "the|a|an|all|all the|every|each");
    if starts_with_all_label(tokens, &span) {
        rest = span;
    } else if rest != span && tokens.is_capitalized(span.start) {
        nouns = parse_heads(tokens, &span);
        nouns.iter_mut().for_each(|noun| noun.is_literal = false);
    } else if rest != span {
        nouns.push(Noun::new(Head::Name(tokens.to_name(span))));
    }
    let (mut ordinal, mut states) = (None, Vec::new());
    while !rest.is_empty() {
        let first_new = nouns.len();
        // "The last comment" is not the last control labeled Comment.
        let is_entity = ordinal.is_some()
            && rest.len() == 1
            && tokens.is_lowercase(rest.start)
            && is_entity_noun(tokens.get_word(rest.start));
        let heads = parse_heads(tokens, &rest).into_iter();
        nouns.extend(heads.filter(|noun| !is_entity || !matches!(noun.head, Head::Name(_))).map(
            |noun| Noun { ordinal: ordinal.or(noun.ordinal), states: states.clone(), ..noun },
        ));
        let next_ordinal = parse_ordinal(tokens, &rest).filter(|_| ordinal.is_none());
        if let Some((parsed, after)) = next_ordinal.filter(|_| !is_ordinal_label(tokens, &rest)) {
            (ordinal, rest) = (Some(parsed), after);
        } else if let Some((state, after)) = parse_adjective(tokens, &rest) {
            states.push(state);
            rest = after;
        } else {
            break;
        }
        // A page with no button named "red" may have a red button.
        nouns[first_new..].iter_mut().for_each(|noun| noun.is_literal = false);
    }
    nouns
}

/// Whether "all" is a label, as in "All link", and not a quantifier, as in "all links".
pub fn starts_with_all_label(tokens: &Tokens, span: &Span) -> bool {
    span.len() > 1
        && tokens.is_one_of(span.start, "all")
        && (span.start + 1..span.end).any(|start| {
            (start == span.start + 1
                || start == span.start + 2 && tokens.is_capitalized(span.start))
                && parse_types(tokens, start..span.end).iter().any(|(_, is_plural)| !is_plural)
        })
}

/// Whether a capitalized ordinal is a label, as in "Last button".
fn is_ordinal_label(tokens: &Tokens, span: &Span) -> bool {
    tokens.is_capitalized(span.start) && tokens.equals(&(span.start + 1..span.end), "button|link")
}

/// Parses a state before a noun. A capitalized word, "open" and "on" are part of a name.
fn parse_adjective(tokens: &Tokens, span: &Span) -> Option<(StateFilter, Span)> {
    let is_name =
        tokens.is_capitalized(span.start) || tokens.is_one_of(span.start, "open on off there");
    parse_state(tokens, span).filter(|_| !is_name)
}

/// `head = name | [name] type | type [source] name | type number | entity`
fn parse_heads(tokens: &Tokens, span: &Span) -> Vec<Noun> {
    let name = Head::Name(tokens.to_name(span.clone()));
    let mut nouns = Vec::new();
    if !is_only_type(tokens, span) {
        nouns.push(Noun { is_literal: tokens.is_quoted(span), ..Noun::new(name) });
    }
    nouns.extend(parse_entities(tokens, span));
    // What "the user" has is what the page shows.
    if tokens.equals(span, "user|she|he") && tokens.is_one_of(span.end, "has") {
        nouns.push(Noun::new(Head::Type(ElementType::Page)));
    }
    // "Next month arrow" is an icon that is named by its action.
    if span.len() > 2 && tokens.is_one_of(span.end - 1, "arrow chevron") {
        let name = tokens.to_name(span.start..span.end - 1);
        let head = Head::NamedType(ElementType::Icon, name, NameSource::Any);
        nouns.push(Noun { is_literal: false, ..Noun::new(head) });
    }
    for split in span.clone() {
        let (before, after) = (span.start..split, split..span.end);
        if !before.is_empty() && tokens.equals(&after, FIELD_SUFFIXES) {
            let name = tokens.to_name(before.clone());
            nouns.push(Noun::new(Head::NamedType(ElementType::Field, name, NameSource::Any)));
        }
        // In "Company number field", "number" is part of the label.
        let is_label_suffix =
            !before.is_empty() && after.len() > 1 && tokens.is_one_of(split, "number");
        let types = parse_types(tokens, after.clone()).into_iter().filter(|_| !is_label_suffix);
        for (element_type, is_plural) in types {
            if before.is_empty() && is_proper_noun(tokens, span, is_plural)
                || is_count(tokens, before.clone(), element_type, is_plural)
            {
                continue;
            }
            let head = match before.is_empty() {
                true => Head::Type(element_type),
                false => {
                    Head::NamedType(element_type, tokens.to_name(before.clone()), NameSource::Any)
                }
            };
            let is_literal = is_literal(tokens, before.clone());
            nouns.push(Noun { is_plural, is_literal, ..Noun::new(head) });
        }
        for (element_type, is_plural) in parse_types(tokens, before) {
            let noun = parse_trailing_name(tokens, element_type, after.clone());
            nouns.extend(noun.map(|noun| Noun { is_plural, ..noun }));
        }
    }
    nouns
}

/// Whether `span` can only be a type: "the dialog" is never a link labeled "Dialog".
fn is_only_type(tokens: &Tokens, span: &Span) -> bool {
    use ElementType::*;
    let is_structural = |&(element_type, _): &(ElementType, bool)| {
        element_type.is_region() && !matches!(element_type, Menu | Calendar | Section)
            || matches!(element_type, Button | Cell | Chart | Checkbox | Column | Field | Link)
            || matches!(element_type, Alert | Error | Row | Tab | Warning)
    };
    tokens.is_lowercase(span.start)
        && parse_types(tokens, span.clone()).iter().any(|entry| is_structural(entry) && !entry.1)
}

/// Whether a capitalized type word is a name, as in "Groups" and "for Card".
fn is_proper_noun(tokens: &Tokens, span: &Span, is_plural: bool) -> bool {
    let is_anchor = span.start > 0 && tokens.is_one_of(span.start - 1, "for to beside");
    span.len() == 1 && tokens.is_capitalized(span.start) && (is_plural || is_anchor)
}

/// Whether `span` is a count, as in "3 cards" and "1 row", and not a label, as in "1 button".
fn is_count(tokens: &Tokens, span: Span, element_type: ElementType, is_plural: bool) -> bool {
    let count =
        parse_count(tokens, &(span.start..span.end + 1)).filter(|(_, rest)| rest.len() == 1);
    count.is_some_and(|(range, _)| is_plural || !element_type.is_control() && range.contains(1))
}

fn is_entity_noun(word: &str) -> bool {
    ENTITY_NOUNS.iter().any(|group| is_listed(&to_singular(word), group))
}

/// `entity = noun | noun [source] name | name noun`, where `noun` is one lower-case word.
fn parse_entities(tokens: &Tokens, span: &Span) -> Vec<Noun> {
    let (first, last) = (span.start, span.end - 1);
    let is_known = |position: usize| is_entity_noun(tokens.get_word(position));
    let is_noun = |position: usize| {
        let is_type = !parse_types(tokens, position..position + 1).is_empty();
        tokens.is_lowercase(position)
            && tokens.get_word(position).len() > 2
            && (is_known(position) || !is_type || tokens.is_one_of(position, "cell cells"))
    };
    let build_noun = |position: usize, name: Option<Span>| {
        let word = tokens.get_word(position);
        let name = name.map(|name| tokens.to_name(name));
        Noun {
            is_plural: to_singular(word) != word,
            is_literal: name.as_ref().is_some_and(Name::is_proper),
            ..Noun::new(Head::Entity(Name::new(&to_singular(word), false), name))
        }
    };
    if span.len() == 1 {
        return is_noun(first).then(|| build_noun(first, None)).into_iter().collect();
    }
    let is_name = |name: &Span| {
        (1..=6).contains(&name.len())
            && (tokens.is_quoted(name) || !tokens.has_quote(name))
            && !has_structure(tokens, name.clone())
    };
    let is_proper = |name: &Span| tokens.to_name(name.clone()).is_proper();
    let is_plural = to_singular(tokens.get_word(last)) != tokens.get_word(last);
    let mut nouns = Vec::new();
    let named = tokens.parse_after(&(first + 1..span.end), "named|called|titled");
    let name = named.clone().unwrap_or(first + 1..span.end);
    if is_noun(first)
        && is_name(&name)
        && (named.is_some()
            || is_proper(&name)
            || is_known(first)
                && name.len() == 1
                && !tokens.get_word(last).ends_with("ed")
                && to_singular(tokens.get_word(first)) == tokens.get_word(first))
    {
        nouns.push(build_noun(first, Some(name)));
    }
    let name = first..last;
    if is_noun(last)
        && is_name(&name)
        && (is_proper(&name) || is_known(last))
        && !is_count(tokens, name.clone(), ElementType::Item, is_plural)
    {
        nouns.push(build_noun(last, Some(name)));
    }
    nouns
}

/// Parses the name or number after a type: "button labeled Save", "row 3", "page 4 link".
fn parse_trailing_name(tokens: &Tokens, element_type: ElementType, span: Span) -> Option<Noun> {
    use ElementType::{Column, Day, Icon, Image, Page, PageLink, Row};
    let build_noun = |element_type, name: Span, source, is_literal| {
        let head = Head::NamedType(element_type, tokens.to_name(name.clone()), source);
        (!name.is_empty()).then_some(Noun { is_literal, ..Noun::new(head) })
    };
    if let Some((source, name)) = tokens.parse_entry(&span, NAME_SOURCES) {
        return build_noun(element_type, name, source, true);
    }
    let purpose = match element_type {
        Image | Icon => tokens.parse_after(&span, "of|of a|of an"),
        _ => tokens.parse_after(&span, "to").filter(|_| element_type.is_control()),
    };
    if let Some(name) = purpose {
        return build_noun(element_type, name, NameSource::Any, false);
    }
    let number = span.start..span.start + 1;
    match (element_type, tokens.get_word(span.start).parse::<usize>()) {
        (Page, Ok(_)) if tokens.trim_suffix(&span, "button|link") == number => {
            build_noun(PageLink, number, NameSource::Any, true)
        }
        (Day, Ok(_)) if span == number => build_noun(Day, number, NameSource::Any, false),
        (Row | Column, Ok(position)) if span == number => Some(Noun {
            ordinal: Some(Ordinal::FromStart(position.checked_sub(1)?)),
            ..Noun::new(Head::Type(element_type))
        }),
        _ => {
            let is_quoted = tokens.is_quoted(&span);
            let is_name = is_quoted || tokens.is_capitalized(span.start);
            build_noun(element_type, span, NameSource::Any, is_quoted).filter(|_| is_name)
        }
    }
}

/// Whether the words before a type can only be a label.
fn is_literal(tokens: &Tokens, span: Span) -> bool {
    let is_count = parse_count(tokens, &(span.start..span.end + 1)).is_some();
    let may_describe = !span.is_empty()
        && tokens.is_lowercase(span.start)
        && !tokens.is_one_of(span.start, LABEL_PREFIXES);
    tokens.is_quoted(&span) || !has_structure(tokens, span) && !is_count && !may_describe
}

/// Whether `span` has a relation, a quotation or a clause of its own.
fn has_structure(tokens: &Tokens, span: Span) -> bool {
    use RelationOperator::{In, Of, With};
    const FUNCTION_WORDS: &str =
        "'s that which whose where other another any some such or the is are has have";
    !tokens.is_quoted(&span)
        && span.clone().any(|position| {
            let follows_type =
                position > span.start && !parse_types(tokens, position - 1..position).is_empty();
            let starts_relation = match parse_operator(tokens, &(position..span.end)) {
                Some((In | Of | With, rest)) => {
                    follows_type || tokens.strip_prefix(&rest, ARTICLES).is_some()
                }
                operator => operator.is_some() && span.len() > 1,
            };
            starts_relation
                || tokens.is_one_of(position, JUDGMENT_WORDS)
                || tokens.is_one_of(position, FUNCTION_WORDS) && !tokens.is_capitalized(span.start)
                || tokens.is_quoted(&(position..position + 1))
        })
}
