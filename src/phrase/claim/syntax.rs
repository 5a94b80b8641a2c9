//! Parses the clauses that test a regular expression, a class, an attribute or a CSS property.
//!
//! ```text
//! claim    = clause {"and" clause}
//! clause   = target verb value | subject ("has" | "has no") (property [value] | "class" value)
//! target   = subject | "its" property | subject "'s" property | "the" property "of" subject
//! property = kind name | name kind | "text" | "value"
//! kind     = "attribute" | "CSS property" | "CSS"
//! ```

use std::sync::LazyLock;

use regex::Regex;

use super::clause::Clause;
use super::literals::{MaskedClaim, PLACEHOLDER};
use super::property::{Property, PropertyClause, Subject, ValueTest};
use crate::error::{Error, Result};
use crate::phrase::assertion::Assertion;
use crate::phrase::locator::Locator;

/// A claim without any of these has no property clause.
const KEYWORDS: [&str; 5] = ["match", "attribute", "class", "CSS", "css"];
const VERBS: [&str; 11] = [
    "is", "are", "isn't", "has", "does", "doesn't", "matches", "equals", "says", "shows",
    "contains",
];
/// A subject that starts with one of these is not one element.
const QUANTIFIERS: [&str; 13] = [
    "a", "an", "all", "any", "both", "each", "every", "neither", "no", "none", "not", "some",
    "there",
];

struct Patterns {
    comparison: Regex,
    possession: Regex,
    class: Regex,
    target: Regex,
    property: Regex,
    /// Finds the words of a property clause in one that did not parse.
    malformed: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let compile =
        |pattern: String| Regex::new(&format!("^(?:{pattern})$")).expect("the pattern is valid");
    let kind = "(?:attribute|(?:CSS|css)(?: property)?)";
    let name = format!("(?:{PLACEHOLDER}|[a-zA-Z0-9_:-]*[a-zA-Z0-9_])");
    let property = format!("{kind} {name}|{name} {kind}");
    let has = "(?<subject>.+?) (?:(?<negation>has no|(?:does not|doesn't|should not) have|no longer has)|has|should have)(?: the| an?)?";
    let value = format!("(?<value>{PLACEHOLDER}|[^ \x01]+)");
    let operator =
        " ?[=:] ?| (?:set to|equal to|of|with(?: the)? value|containing|matching|that matches) | ";
    let verb = "(?<negation>is not|isn't|(?:does not|doesn't|should not) (?:match|equal|contain)|no longer matches)|should match|matches|is|equals|contains";
    let part = format!("{property}|text|value");
    let malformed = concat!(
        ".* ha(?:s|ve) (?:no |the |an? )?(?:attribute|(?:CSS|css) (?:class|property))(?: .*)?",
        "|[Ii]t(?:s|.* ha(?:s|ve))(?: .*)? (?:class|attribute|CSS|css)(?: .*)?",
    );
    Patterns {
        malformed: compile(malformed.into()),
        comparison: compile(format!("(?<target>.+?) (?<operator>{verb}) {value}")),
        possession: compile(format!(
            "{has} (?<property>{property})(?:(?<operator>{operator}){value})?"
        )),
        class: compile(format!("{has} (?<css>(?:CSS|css) )?class {value}")),
        target: compile(format!(
            "its (?<own>{part})|the (?<leading>{part}) of (?<owner>.+)|(?<possessor>.+)'s (?<trailing>{part})"
        )),
        property: compile(format!(
            "(?<prefix>{kind}) (?<after>{name})|(?<before>{name}) (?<suffix>{kind})"
        )),
    }
});

/// Returns `None` if no clause of `text` tests a property.
pub fn parse_clauses(text: &str) -> Result<Option<Vec<Clause>>> {
    if !KEYWORDS.iter().any(|keyword| text.contains(keyword)) {
        return Ok(None);
    }
    let claim = MaskedClaim::new(text);
    let parse = |part: String| -> Result<Clause> {
        Ok(match parse_property_clause(&claim, &part).transpose()? {
            Some(clause) => Clause::Property(clause),
            // The phrase grammar would look for these words on the page, and prove them absent.
            None if PATTERNS.malformed.is_match(&part) => {
                let message = format!("Cannot parse the claim \"{}\".", claim.unmask(&part));
                return Err(Error::script(message).with_help(
                    "Name one element and one property, as in \"it has the class 'open'\", \"its \
                     href attribute is '/'\" or \"its CSS color is 'red'\".",
                ));
            }
            None => Clause::Phrase(Assertion::parse(&claim.unmask(&part))),
        })
    };
    let clauses: Vec<_> =
        split_clauses(&claim.text).into_iter().map(parse).collect::<Result<_>>()?;
    Ok(clauses.iter().any(|clause| clause.as_property().is_some()).then_some(clauses))
}

/// Splits `text` at each "and" that joins two clauses. A clause that starts with its verb gets the
/// subject of the previous one.
fn split_clauses(text: &str) -> Vec<String> {
    let find_verb = |part: &str| part.split(' ').position(|word| VERBS.contains(&word));
    let mut clauses: Vec<String> = Vec::new();
    for part in text.split(" and ") {
        let previous = clauses.last_mut().map(|clause| (find_verb(clause), clause));
        match (previous, find_verb(part)) {
            // "Terms and Conditions", "visible and enabled"
            (Some((None, clause)), _) | (Some((_, clause)), None) => {
                *clause += &format!(" and {part}")
            }
            (Some((Some(verb_position), clause)), Some(0)) => {
                let words = clause.split(' ').take(verb_position).chain([part]);
                let next_clause = words.collect::<Vec<_>>().join(" ");
                clauses.push(next_clause);
            }
            _ => clauses.push(part.into()),
        }
    }
    clauses
}

fn parse_property_clause(claim: &MaskedClaim, text: &str) -> Option<Result<PropertyClause>> {
    let Patterns { comparison, possession, class, .. } = &*PATTERNS;
    let (captures, subject, property, mut requires_property) =
        if let Some(captures) = class.captures(text) {
            let subject = captures.name("subject")?.as_str();
            // "The ticket has class 'Economy'" is about the page's content.
            if captures.name("css").is_none() && !subject.eq_ignore_ascii_case("it") {
                return None;
            }
            (captures, subject, Property::Class, false)
        } else if let Some(captures) = possession.captures(text) {
            let (subject, property) =
                (captures.name("subject")?.as_str(), parse_property(claim, &captures["property"])?);
            (captures, subject, property, false)
        } else {
            let captures = comparison.captures(text)?;
            let (subject, property) = parse_target(claim, captures.name("target")?.as_str())?;
            (captures, subject, property, true)
        };
    let subject_text = claim.unmask(subject);
    let subject = parse_subject(&subject_text, &property)?;
    let operator = captures.name("operator").map_or("", |operator| operator.as_str());
    let mut is_negated = captures.name("negation").is_some();
    let is_attribute_state =
        operator.starts_with("is") && matches!(property, Property::Attribute(_));
    let test = match captures.name("value").map(|value| value.as_str()) {
        None => ValueTest::Exists,
        Some(value) if operator.contains("match") => match claim.read_regex(value)? {
            Ok(regex) => ValueTest::Matches(regex),
            Err(error) => return Some(Err(error)),
        },
        // The phrase grammar compares text.
        Some(_) if property == Property::Text => return None,
        Some(word @ ("present" | "set" | "absent" | "missing")) if is_attribute_state => {
            is_negated ^= matches!(word, "absent" | "missing");
            requires_property = false;
            ValueTest::Exists
        }
        Some("empty") if is_attribute_state => ValueTest::Equals(String::new()),
        Some(value) if property == Property::Class => ValueTest::HasWords(claim.read_text(value)),
        Some(value) if operator.contains("contain") => ValueTest::Contains(claim.read_text(value)),
        Some(value) => ValueTest::Equals(claim.read_text(value)),
    };
    Some(Ok(PropertyClause {
        subject_text,
        subject,
        property,
        test,
        is_negated,
        requires_property,
    }))
}

/// Returns the subject and the property of the words before a verb.
fn parse_target<'a>(claim: &MaskedClaim, target: &'a str) -> Option<(&'a str, Property)> {
    let Some(captures) = PATTERNS.target.captures(target) else {
        return Some((target, Property::Text));
    };
    let find_group = |names: &[&str]| {
        names.iter().find_map(|name| captures.name(name)).map(|group| group.as_str())
    };
    let property = match find_group(&["own", "leading", "trailing"])? {
        "text" | "value" => Property::Text,
        words => parse_property(claim, words)?,
    };
    Some((find_group(&["owner", "possessor"]).unwrap_or("it"), property))
}

fn parse_property(claim: &MaskedClaim, words: &str) -> Option<Property> {
    let captures = PATTERNS.property.captures(words)?;
    let kind = captures.name("prefix").or(captures.name("suffix"))?.as_str();
    let name = claim.read_text(captures.name("after").or(captures.name("before"))?.as_str());
    Some(if kind == "attribute" { Property::Attribute(name) } else { Property::Style(name) })
}

fn parse_subject(text: &str, property: &Property) -> Option<Subject> {
    let lowercase = text.to_lowercase();
    let first_word = lowercase.split(' ').next().unwrap_or_default();
    Some(match lowercase.strip_prefix("the ").unwrap_or(&lowercase) {
        "it" => Subject::It,
        "url" | "page url" | "current url" if *property == Property::Text => Subject::Url,
        "page title" | "document title" | "window title" if *property == Property::Text => {
            Subject::Title
        }
        _ if QUANTIFIERS.contains(&first_word) || first_word.parse::<usize>().is_ok() => {
            return None;
        }
        _ => Subject::Element(Locator::parse(text)),
    })
}
