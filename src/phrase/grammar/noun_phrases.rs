//! The rules for a noun with its relations.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::ast::{Head, NameSource, Noun, NounPhrase, Relation, RelationOperator, Selector, Side};
use super::element_type::ElementType;
use super::nouns::parse_nouns;
use super::synonyms::{ATTRIBUTE_NOUNS, COMMAND_VERBS};
use super::terminals::{parse_operator, parse_ordinal, parse_types};
use super::tokens::{Span, Tokens};
use super::vocabulary::{ARTICLES, POSITIONS, WHERE};
use crate::phrase::words::is_listed;

/// A longer span is only a name, which bounds the number of interpretations.
pub const MAX_TOKEN_COUNT: usize = 32;
/// So is a span with more relation operators, each of which multiplies the interpretations.
const MAX_OPERATOR_COUNT: usize = 8;
const MAX_RELATION_COUNT: usize = 3;
const MAX_SELECTOR_COUNT: usize = 200;

pub fn parse_locator(text: &str) -> Arc<NounPhrase> {
    let tokens = Tokens::new(text);
    PhraseParser::new(&tokens).parse_phrase(tokens.get_span())
}

/// Parses each span of `tokens` at most once.
pub struct PhraseParser<'a> {
    pub tokens: &'a Tokens,
    phrases: RefCell<HashMap<Span, Arc<NounPhrase>>>,
    nouns: RefCell<HashMap<Span, Vec<Noun>>>,
}

impl<'a> PhraseParser<'a> {
    pub fn new(tokens: &'a Tokens) -> Self {
        Self { tokens, phrases: RefCell::default(), nouns: RefCell::default() }
    }

    /// `phrase = noun relation* | phrase "'s" noun | compound`
    pub fn parse_phrase(&self, span: Span) -> Arc<NounPhrase> {
        if let Some(phrase) = self.phrases.borrow().get(&span) {
            return phrase.clone();
        }
        let is_operator =
            |&start: &usize| parse_operator(self.tokens, &(start..span.end)).is_some();
        if span.len() > MAX_TOKEN_COUNT
            || span.clone().filter(is_operator).count() > MAX_OPERATOR_COUNT
        {
            return self.parse_name(span);
        }
        let mut selectors = Vec::new();

        for end in (span.start + 1..=span.end).rev() {
            for relations in self.parse_relations(end..span.end, MAX_RELATION_COUNT) {
                if selectors.len() < MAX_SELECTOR_COUNT {
                    selectors.extend(self.build_selectors(span.start..end, &relations));
                    selectors.extend(self.parse_compounds(&(span.start..end), &relations));
                }
            }
        }
        selectors.extend(self.parse_possessives(&span));
        let text = self.tokens.get_source(span.clone()).to_owned();
        let phrase = Arc::new(NounPhrase { text, selectors });
        self.phrases.borrow_mut().insert(span, phrase.clone());
        phrase
    }

    /// Returns the phrase whose only interpretation is `span` as a name.
    pub fn parse_name(&self, span: Span) -> Arc<NounPhrase> {
        let noun = Noun::new(Head::Name(self.tokens.to_name(span.clone())));
        let selectors = vec![Selector { noun, relations: Vec::new(), is_compound: false }];
        Arc::new(NounPhrase { text: self.tokens.get_source(span).to_owned(), selectors })
    }

    fn build_selectors(&self, span: Span, relations: &[Relation]) -> Vec<Selector> {
        let mut memo = self.nouns.borrow_mut();
        let nouns = memo.entry(span.clone()).or_insert_with(|| parse_nouns(self.tokens, span));
        let build = |noun: &Noun| Selector {
            noun: noun.clone(),
            relations: relations.to_vec(),
            is_compound: false,
        };
        nouns.iter().map(build).collect()
    }

    /// "Bob's salary" is "salary of Bob". A trailing "Bob's" stands for Bob.
    fn parse_possessives(&self, span: &Span) -> Vec<Selector> {
        let mut selectors = Vec::new();
        for (owner, noun) in self.tokens.split(span, "'s") {
            let relation = Relation::To(RelationOperator::Of, self.parse_phrase(owner));
            selectors.extend(self.build_selectors(noun, &[relation]));
        }
        let owner = self.tokens.strip_suffix(span, "'s").filter(|owner| !owner.is_empty());
        selectors.extend(owner.into_iter().flat_map(|owner| self.build_selectors(owner, &[])));
        selectors
    }

    /// `compound = phrase noun`: "dialog title", "Inbox badge", "Billing City field".
    fn parse_compounds(&self, span: &Span, relations: &[Relation]) -> Vec<Selector> {
        let tokens = self.tokens;
        let span = tokens.trim_prefix(span, ARTICLES);
        let mut selectors = Vec::new();
        if span.len() > 8 {
            return selectors;
        }
        for split in span.start + 1..span.end {
            let (owner, noun) = (span.start..split, split..span.end);
            for selector in self.build_selectors(noun, relations) {
                let Some(relation) = self.infer_relation(&owner, &selector.noun) else { continue };
                // "The order total" is also the total in the section "Order summary".
                let is_attribute =
                    matches!(selector.noun.head, Head::Name(_)) && tokens.is_lowercase(owner.start);
                let qualifier =
                    is_attribute.then(|| Relation::Qualifier(tokens.to_name(owner.clone())));
                for relation in qualifier.into_iter().chain([relation]) {
                    let relations = [&[relation], &selector.relations[..]].concat();
                    selectors.push(Selector {
                        noun: selector.noun.clone(),
                        relations,
                        is_compound: true,
                    });
                }
            }
        }
        selectors.extend(self.parse_group_suffix(&span, relations));
        selectors
    }

    /// Returns the relation that the words of `owner` imply before `noun`.
    fn infer_relation(&self, owner: &Span, noun: &Noun) -> Option<Relation> {
        use ElementType::*;
        let tokens = self.tokens;
        let last = owner.end - 1;
        let get_types =
            || (owner.start..owner.end).flat_map(|span| parse_types(tokens, span..owner.end));
        let is_container = || {
            get_types().any(|(element_type, _)| {
                element_type.is_region() && element_type != Menu || element_type.is_item()
            })
        };
        let is_ordinal = parse_ordinal(tokens, owner).is_some_and(|(_, rest)| rest.is_empty());
        if is_ordinal || noun.ordinal.is_some() || tokens.is_one_of(last, "'s") {
            return None;
        }
        let relate = |operator| Some(Relation::To(operator, self.parse_phrase(owner.clone())));
        match &noun.head {
            Head::Type(Amount | Badge | ProgressBar) => relate(RelationOperator::Of),
            Head::Type(Heading | Header) if owner.len() > 1 && tokens.is_lowercase(last) => {
                relate(RelationOperator::In)
            }
            // In "Card number field", "Card" is a label and not a container.
            Head::Type(element_type)
                if element_type.is_control() && owner.len() == 1 && tokens.is_capitalized(last) =>
            {
                None
            }
            Head::Type(_) | Head::NamedType(..) if is_container() => relate(RelationOperator::In),
            Head::Name(name) if name.is_lowercase() && is_attribute(&name.words) => {
                relate(RelationOperator::Of)
            }
            Head::NamedType(element_type, ..)
                if element_type.is_field() && !tokens.is_one_of(owner.start, COMMAND_VERBS) =>
            {
                Some(Relation::Qualifier(tokens.to_name(owner.clone())))
            }
            Head::Name(_)
            | Head::Type(_)
            | Head::NamedType(..)
            | Head::Entity(..)
            | Head::Subject => None,
        }
    }

    /// "Express delivery option" is the option "Express" in the group "Delivery".
    fn parse_group_suffix(&self, span: &Span, relations: &[Relation]) -> Vec<Selector> {
        let tokens = self.tokens;
        let rest = tokens.trim_suffix(span, "option|radio|radio button|checkbox");
        if rest.len() < 2 || !tokens.is_lowercase(rest.end - 1) || tokens.is_lowercase(rest.start) {
            return Vec::new();
        }
        let (name, group) = (rest.start..rest.end - 1, rest.end - 1..rest.end);
        if !parse_types(tokens, group.clone()).is_empty() {
            return Vec::new();
        }
        let is_checkbox = tokens.is_one_of(rest.end, "checkbox") && rest != *span;
        let element_type = if is_checkbox { ElementType::Checkbox } else { ElementType::Radio };
        let head = Head::NamedType(element_type, tokens.to_name(name), NameSource::Any);
        let relations = [&[Relation::Qualifier(tokens.to_name(group))], relations].concat();
        vec![Selector { noun: Noun::new(head), relations, is_compound: true }]
    }

    /// Returns each interpretation of the whole `span` as at most `max_count` relations.
    fn parse_relations(&self, span: Span, max_count: usize) -> Vec<Vec<Relation>> {
        if span.is_empty() {
            return vec![Vec::new()];
        }
        let mut sequences = Vec::new();
        let starts_relation = parse_operator(self.tokens, &span).is_some()
            || self.tokens.strip_prefix(&span, WHERE).is_some()
            || self.tokens.is_one_of(span.start, "between");
        if max_count == 0 || !starts_relation {
            return sequences;
        }
        for end in (span.start + 2..=span.end).rev() {
            for rest in self.parse_relations(end..span.end, max_count - 1) {
                for first in self.parse_relation(span.start..end) {
                    sequences.push([vec![first], rest.clone()].concat());
                }
            }
            if sequences.len() > MAX_SELECTOR_COUNT {
                break;
            }
        }
        sequences
    }

    /// `relation = operator phrase | "between" phrase "and" phrase | position | condition`
    pub fn parse_relation(&self, span: Span) -> Vec<Relation> {
        let tokens = self.tokens;
        let mut relations = Vec::new();
        let position = self.parse_position(&span);
        let operator = parse_operator(tokens, &span).filter(|(_, anchor)| !anchor.is_empty());
        if let Some((operator, anchor)) = operator.filter(|(_, anchor)| {
            position.is_none() || !tokens.is_lowercase(tokens.trim_prefix(anchor, "the").start)
        }) {
            if operator == RelationOperator::With {
                relations.extend(self.parse_attribute_value(&anchor));
            }
            relations.push(Relation::To(operator, self.parse_phrase(anchor)));
        }
        let anchors = tokens.parse_after(&span, "between").map(|span| tokens.split(&span, "and"));
        for (first, second) in anchors.into_iter().flatten() {
            relations.push(Relation::Between(self.parse_phrase(first), self.parse_phrase(second)));
        }
        let condition =
            tokens.parse_after(&span, WHERE).and_then(|span| tokens.split(&span, "is").pop());
        relations.extend(condition.map(|(attribute, value)| {
            Relation::Where(tokens.to_name(attribute), tokens.to_name(value))
        }));
        relations.extend(position);
        relations
    }

    /// "with status Paid", "with a price of $5".
    fn parse_attribute_value(&self, span: &Span) -> Option<Relation> {
        let span = self.tokens.trim_prefix(span, ARTICLES);
        let value = self.tokens.trim_prefix(&(span.start + 1..span.end), "of");
        (!value.is_empty() && is_attribute(self.tokens.get_word(span.start))).then(|| {
            let attribute = self.tokens.to_name(span.start..span.start + 1);
            Relation::Where(attribute, self.tokens.to_name(value))
        })
    }

    /// `position = ("at" | "in" | "on") ["the"] side ["corner"] ["of" phrase | region]`
    fn parse_position(&self, span: &Span) -> Option<Relation> {
        let tokens = self.tokens;
        let rest = tokens.trim_prefix(&tokens.strip_prefix(span, "at|in|on|near")?, "the");
        let (sides, rest): (&[Side], _) = tokens.parse_entry(&rest, POSITIONS)?;
        let rest = tokens.trim_prefix(&rest, "corner|side|hand side|hand corner|edge");
        if rest.is_empty() || tokens.equals(&rest, "of the page|of the screen") {
            return Some(Relation::At(sides, None));
        }
        Some(Relation::At(sides, Some(self.parse_phrase(tokens.parse_after(&rest, "of")?))))
    }
}

fn is_attribute(word: &str) -> bool {
    is_listed(word, ATTRIBUTE_NOUNS)
}
