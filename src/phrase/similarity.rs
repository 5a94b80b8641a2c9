//! The elements that are most similar to a phrase, for messages. Similarity never picks a target.

use super::evaluate::{Context, select};
use super::grammar::NounPhrase;
use super::words::to_words;
use crate::tree::Role;

const MIN_SIMILARITY: f64 = 0.3;
const MAX_LABEL_LENGTH: usize = 120;

/// Returns up to `count` nodes, best first: the possible candidates of `phrase`, then those with
/// a similar label.
pub fn find_near_nodes(context: &Context, phrase: &NounPhrase, count: usize) -> Vec<usize> {
    let heads = phrase
        .selectors
        .iter()
        .filter(|selector| !selector.is_compound)
        .map(|selector| &selector.noun.head);
    let mut names: Vec<&str> =
        heads.filter_map(|head| Some(head.get_name()?.words.as_str())).collect();
    names.retain(|name| name.len() <= MAX_LABEL_LENGTH);
    names.sort_unstable();
    names.dedup();
    let candidates = select(context, phrase);
    let is_control_expected = phrase.get_types().any(|element_type| element_type.is_control());
    let score = |node: usize| {
        let facts = &context[node];
        let is_control = facts.role.is_control() || context.is_pressable(node);
        let mut labels = [&facts.name, &facts.text, &facts.placeholder, &facts.tooltip].into_iter();
        let label = labels.find(|label| !label.trim().is_empty()).map_or("", String::as_str);
        let is_in_control = !is_control && context.find_control(node).is_some();
        if label.len() > MAX_LABEL_LENGTH || facts.role == Role::Label || is_in_control {
            return None;
        }
        let candidate_bonus = match candidates.get(node).map(|candidate| candidate.quality) {
            Some(quality) if quality.is_supported() => 2.0,
            Some(quality) if !quality.is_remote() && (is_control || !label.is_empty()) => 1.0,
            Some(_) if is_control => MIN_SIMILARITY,
            _ if label.is_empty() => return None,
            _ => 0.0,
        };
        let label = to_words(label);
        let similarity =
            names.iter().map(|name| strsim::sorensen_dice(name, &label)).fold(0.0, f64::max);
        let control_bonus = if is_control && (is_control_expected || similarity > 0.0) {
            MIN_SIMILARITY
        } else {
            0.0
        };
        let score = similarity + candidate_bonus + control_bonus;
        (score >= MIN_SIMILARITY).then_some((score, node))
    };
    let mut scored: Vec<(f64, usize)> = context.walk_scope().filter_map(score).collect();
    scored.sort_by(|left, right| right.0.total_cmp(&left.0));
    scored.into_iter().take(count).map(|(_, node)| node).collect()
}
