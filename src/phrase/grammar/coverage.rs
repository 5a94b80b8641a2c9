//! Whether the grammar accounts for a phrase's words, which is known without a page.

use super::ast::{Head, NounPhrase, Statement};
use super::name::Name;
use super::tokens::Tokens;
use super::vocabulary::{CLAUSE_WORDS, COLORS, JUDGMENT_WORDS};
use crate::phrase::words::{count_words, is_listed};

/// Returns the first unquoted word of `text` that no rule can evaluate.
pub fn find_judgment_word(text: &str) -> Option<String> {
    let tokens = Tokens::new(text);
    let is_judgment = |&position: &usize| {
        tokens.is_one_of(position, JUDGMENT_WORDS)
            && (position == 0 || !tokens.is_capitalized(position))
    };
    let position = tokens.get_span().find(is_judgment)?;
    Some(tokens.get_source(position..position + 1).to_owned())
}

pub fn mentions_color(text: &str) -> bool {
    let tokens = Tokens::new(text);
    tokens.get_span().any(|position| tokens.look_up(&(position..position + 1), COLORS).is_some())
}

/// Whether `phrase` has an interpretation in which every name can be a label.
pub fn is_parsed_phrase(phrase: &NounPhrase) -> bool {
    phrase.selectors.iter().any(|selector| {
        let mut anchors = selector.relations.iter().flat_map(|relation| relation.get_anchors());
        selector.noun.head.get_name().is_none_or(is_label)
            && !selector.is_compound
            && anchors.all(|anchor| is_parsed_phrase(anchor))
    })
}

/// Whether `name` can be a label, and is not a lower-case clause such as "thing that pays".
fn is_label(name: &Name) -> bool {
    !name.is_lowercase() || !name.words.split(' ').any(|word| is_listed(word, CLAUSE_WORDS))
}

pub fn is_parsed_statement(statement: &Statement) -> bool {
    match statement {
        Statement::Mention(phrase) => is_parsed_phrase(phrase) && !is_sentence(phrase),
        Statement::And(left, right) => {
            left.iter().any(is_parsed_statement) && right.iter().any(is_parsed_statement)
        }
        Statement::Not(inner) => is_parsed_statement(inner),
        Statement::PageProperty(..) => true,
        Statement::Quantified(_, subject, _) | Statement::Count(_, subject, _) => {
            is_parsed_phrase(subject)
        }
    }
}

/// Whether `phrase` is a lower-case sentence with an unknown verb: "the purchase went through".
fn is_sentence(phrase: &NounPhrase) -> bool {
    let is_only_names = phrase.selectors.iter().all(|selector| {
        selector.is_compound || matches!(selector.noun.head, Head::Name(_) | Head::Entity(..))
    });
    is_only_names
        && ["the ", "it ", "this "].iter().any(|subject| phrase.text.starts_with(subject))
        && count_words(&phrase.text) > 3
        && phrase.text.chars().all(|c| c.is_lowercase() || c == ' ')
}
