//! Why a phrase is unresolved, and which of its words are the cause.

use super::evaluate::{Context, find_name_hits, select};
use super::grammar::{Head, NounPhrase, Selector, find_judgment_word};

#[derive(Debug, Clone, PartialEq)]
pub struct UnresolvedReason {
    /// The words that the resolver could not account for.
    pub words: String,
    /// A sentence on why, and how to rephrase.
    pub explanation: String,
}

impl UnresolvedReason {
    pub fn new(words: impl Into<String>, explanation: impl Into<String>) -> Self {
        Self { words: words.into(), explanation: explanation.into() }
    }
}

/// Returns why no page can resolve `text`, if so. `is_parsed` is whether the grammar covers it.
pub fn find_parse_error(text: &str, is_parsed: bool, usage: &str) -> Option<UnresolvedReason> {
    if text.trim().is_empty() {
        return Some(UnresolvedReason::new(text, "The phrase is empty."));
    }
    let judgment = find_judgment_word(text).map(|word| {
        let explanation = "That calls for judgment. Use labels and text that are on the screen, \
            and put the word in quotes if it is one of them.";
        UnresolvedReason::new(word, explanation)
    });
    judgment.or_else(|| {
        (!is_parsed).then(|| UnresolvedReason::new(text, format!("No rule parses it. {usage}")))
    })
}

/// Returns the words of `phrase` that match nothing, in its interpretation with the fewest such
/// words. If each part matches something but not together, that is all of `phrase`.
pub fn find_unmatched_words(context: &Context, phrase: &NounPhrase) -> Option<String> {
    if select(context, phrase).resolve().has_definite() {
        return None;
    }
    let selectors = phrase.selectors.iter().filter(|selector| !selector.is_compound);
    let candidates = selectors.map(|selector| find_unmatched_parts(context, selector).join(", "));
    let words = candidates.min_by_key(String::len).filter(|words| !words.is_empty());
    Some(words.unwrap_or_else(|| phrase.text.clone()))
}

fn find_unmatched_parts(context: &Context, selector: &Selector) -> Vec<String> {
    let head = &selector.noun.head;
    let unmatched_name = head
        .get_name()
        .filter(|name| !find_name_hits(context, name).iter().any(|hit| hit.quality.is_supported()));
    let noun = if let Head::Entity(noun, _) = head { Some(noun) } else { None };
    let names = unmatched_name.into_iter().chain(noun).map(|name| name.raw.clone());
    let anchors = selector.relations.iter().flat_map(|relation| relation.get_anchors());
    names.chain(anchors.filter_map(|anchor| find_unmatched_words(context, anchor))).collect()
}
