//! Ranks elements by relevance, for a page that has more of them than fit in a request.

use std::collections::HashMap;
use std::hash::Hash;

use crate::tree::Tree;

/// A word match boosts its largest ancestor with at most this many nodes: its row or card.
const MAX_BOOSTED_SUBTREE_NODES: usize = 40;

/// This many elements at each end of the page are boosted, because "the last row" matches no word.
const BOOSTED_END_COUNT: usize = 25;

/// A node that gets a line in the element list.
pub struct LabeledNode {
    pub node: usize,
    /// With placeholders for secrets.
    pub label: String,
}

/// Sorts `items` by descending score. The score favors elements that share rare words with `query`,
/// their neighbors, elements in the viewport, elements of a unique type (a paraphrase shares no word),
/// and both ends of the page.
pub fn rank_by_relevance<'a>(
    tree: &Tree,
    items: &'a [LabeledNode],
    query: &str,
) -> Vec<&'a LabeledNode> {
    let match_scores = compute_word_scores(tree, items, query);
    let mut boosts = vec![0.0f64; tree.nodes().len()];
    for (item, score) in items.iter().zip(&match_scores).filter(|(_, score)| **score > 0.0) {
        let small_ancestors = tree
            .ancestors(item.node)
            .take_while(|&ancestor| tree.subtree(ancestor).len() <= MAX_BOOSTED_SUBTREE_NODES);
        for boost in &mut boosts[tree.subtree(small_ancestors.last().unwrap_or(item.node))] {
            *boost = boost.max(*score);
        }
    }
    let get_signature = |item: &LabeledNode| {
        let node = &tree[item.node];
        (node.role, &node.tag, &node.hints, node.parent.map(|parent| &tree[parent].tag))
    };
    let signature_counts = count_occurrences(items.iter().map(get_signature));
    let label_counts = count_occurrences(items.iter().map(|item| &item.label));
    let mut scored: Vec<_> = (items.iter().zip(match_scores).enumerate())
        .map(|(index, (item, match_score))| {
            let is_control = tree[item.node].role.is_control();
            let score = match_score
                + boosts[item.node]
                + f64::from(tree.is_in_viewport(item.node)) * 4.0
                + f64::from(index < BOOSTED_END_COUNT || index + BOOSTED_END_COUNT >= items.len())
                    * 3.0
                + 3.0 / (signature_counts[&get_signature(item)] as f64).sqrt()
                + f64::from(is_control) * 2.0 / label_counts[&item.label] as f64;
            (score, item)
        })
        .collect();
    scored.sort_by(|left, right| right.0.total_cmp(&left.0));
    scored.into_iter().map(|(_, item)| item).collect()
}

/// For each item, sums the inverse document frequency of the words of `query` that it contains.
fn compute_word_scores(tree: &Tree, items: &[LabeledNode], query: &str) -> Vec<f64> {
    let query = query.to_lowercase();
    let texts: Vec<_> = (items.iter().map(|item| (item, &tree[item.node])))
        .map(|(item, node)| {
            let value = node.value.as_deref().unwrap_or_default();
            [&item.label, value, &node.placeholder, &node.tooltip, &node.hints]
                .join(" ")
                .to_lowercase()
        })
        .collect();
    let mut scores = vec![0.0; items.len()];
    for query_word in tokenize(&query) {
        let matching_indices: Vec<_> = (0..items.len())
            .filter(|&index| tokenize(&texts[index]).any(|word| word == query_word))
            .collect();
        let inverse_frequency = (items.len() as f64 / matching_indices.len() as f64).ln();
        matching_indices.into_iter().for_each(|index| scores[index] += inverse_frequency);
    }
    scores
}

/// Splits `text` into words without a plural `s`. Each ideograph is a word, because no spaces
/// separate them.
fn tokenize(text: &str) -> impl Iterator<Item = &str> {
    let is_ideograph = |character: char| ('\u{2e80}'..='\u{9fff}').contains(&character);
    let tokens =
        text.split(move |character: char| !character.is_alphanumeric() || is_ideograph(character));
    let stems = tokens.map(|word| word.strip_suffix('s').unwrap_or(word));
    stems.filter(|word| !word.is_empty()).chain(text.matches(is_ideograph))
}

fn count_occurrences<T: Hash + Eq>(values: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts
}
