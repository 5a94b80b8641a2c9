//! The nodes that a cached location depends on: the target, the other candidates (elements with its
//! role), and the row or card of each. For example, the result for "the cheapest plan" can change
//! whenever the price of any plan does.

use std::collections::HashMap;
use std::ops::Range;

use super::fingerprint::TreeFingerprint;
use super::hasher::StableHasher;
use super::timestamps;
use crate::text;
use crate::tree::{Role, State, Tree, structure};

/// A card extends to its parent only if the parent has at most this many nodes.
const MAX_EXTENDED_CARD_NODES: usize = 20;

const STOP_WORDS: [&str; 12] =
    ["the", "for", "and", "with", "that", "this", "which", "from", "you", "your", "our", "button"];

pub struct LocationDependencies<'a> {
    fingerprint: &'a TreeFingerprint,
    target: usize,
    /// The nodes with the target's role, including the target.
    candidates: Vec<usize>,
    /// The candidates and their rows or cards, in document order.
    nodes: Vec<usize>,
    /// For each node, the outermost repeated row or card that contains it.
    repeated_items: Vec<Option<usize>>,
}

/// A summary of a node and its descendants.
#[derive(Clone, Copy, Default)]
struct SubtreeSummary {
    candidate_count: usize,
    /// Whether it has visible content outside the candidates.
    has_other_content: bool,
    /// Whether it is the nearest container with content that describes a candidate.
    is_card: bool,
}

impl<'a> LocationDependencies<'a> {
    pub fn new(fingerprint: &'a TreeFingerprint, target: usize) -> Self {
        let (tree, role) = (&*fingerprint.tree, fingerprint.tree[target].role);
        let scope = tree.get_node_range(fingerprint.within);
        let summaries = summarize_subtrees(tree, scope.clone(), role);
        let keywords = extract_keywords(fingerprint.phrase());
        let mut repeated_items = vec![None; scope.end];
        let mut is_dependency = vec![false; scope.end];
        for index in scope.clone() {
            let node = &tree[index];
            if structure::is_row_or_table(tree, index) && summaries[index].candidate_count > 0 {
                repeated_items[index].get_or_insert(index);
            }
            is_dependency[index] |= repeated_items[index].is_some()
                || summaries[index].is_card
                || (node.role == role && !is_page_root(tree, index))
                || text::split_words(&node.text).any(|word| keywords.contains(&word));
            let children: Vec<_> = tree.children(index).collect();
            let get_signature = |child: usize| (&tree[child].tag, summaries[child].candidate_count);
            let mut signature_counts = HashMap::<_, usize>::new();
            for &child in &children {
                *signature_counts.entry(get_signature(child)).or_default() += 1;
            }
            for &child in &children {
                let is_repeated = summaries[child].candidate_count > 0
                    && signature_counts[&get_signature(child)] > 1;
                repeated_items[child] = repeated_items[index].or(is_repeated.then_some(child));
                is_dependency[child] = is_dependency[index];
            }
            if !is_dependency[index] {
                for position in find_related_siblings(tree, &children, &summaries) {
                    is_dependency[children[position]] = true;
                }
            }
        }
        let candidates: Vec<_> = fingerprint.find_nodes_by_role(role).collect();
        // Duplicates without adjacent content are distinguished by distant content, such as a
        // separate column of names.
        let label = tree.get_label(target);
        let is_duplicate = |&node: &usize| node != target && tree.get_label(node) == label;
        let is_isolated =
            repeated_items[target].is_some_and(|item| !summaries[item].has_other_content);
        let depends_on_all = is_isolated && candidates.iter().any(is_duplicate);
        let nodes = scope.filter(|&index| depends_on_all || is_dependency[index]).collect();
        Self { fingerprint, target, candidates, nodes, repeated_items }
    }

    pub fn candidates(&self) -> &[usize] {
        &self.candidates
    }

    pub fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    /// Hashes the content, style and order of the dependencies. Timestamps outside the target's own
    /// list are masked, unless the phrase mentions time.
    pub fn compute_digest(&self) -> String {
        let (fingerprint, tree, target) = (self.fingerprint, &*self.fingerprint.tree, self.target);
        let target_row =
            self.repeated_items[target].filter(|&row| tree.get_text(row) != tree.get_text(target));
        let target_list = target_row.map(|row| match tree[row].role {
            Role::Table | Role::Grid => row,
            _ => tree[row].parent.unwrap_or(row),
        });
        let mentions_time = timestamps::mentions_time(fingerprint.phrase());
        let mut hasher = StableHasher::default();
        for &index in &self.nodes {
            let is_in_target_list = self.repeated_items[index].is_some()
                && target_list.is_some_and(|list| tree.subtree(list).contains(&index));
            let keep_timestamps =
                mentions_time || is_in_target_list || tree.subtree(target).contains(&index);
            fingerprint.hash_content(&mut hasher, index, keep_timestamps);
            fingerprint.hash_style(&mut hasher, index);
            hasher.write_number(tree.subtree(index).len());
        }
        hasher.write_bytes(fingerprint.compute_order_digest(&self.nodes));
        // "The leftmost", "the largest" and "the first in view" compare non-sibling candidates.
        let mut ranking: Vec<_> =
            self.candidates.iter().map(|&candidate| &tree[candidate].rect).enumerate().collect();
        ranking.sort_by_key(|(_, rect)| rect.x.round() as i64);
        ranking.iter().for_each(|(ordinal, _)| hasher.write_number(*ordinal));
        ranking.sort_by_key(|(_, rect)| rect.area().round() as i64);
        ranking.iter().for_each(|(ordinal, _)| hasher.write_number(*ordinal));
        let visibility =
            self.candidates.iter().map(|&candidate| u8::from(tree.is_in_viewport(candidate)));
        hasher.write_bytes(visibility.collect::<Vec<u8>>());
        hasher.finish()
    }

    /// Returns the dependencies whose content is not in the tree, such as canvases.
    pub fn find_unreadable_nodes(&self) -> impl Iterator<Item = usize> {
        let tree = &self.fingerprint.tree;
        self.nodes.iter().copied().filter(|&index| tree[index].state.contains(State::OPAQUE))
    }
}

fn summarize_subtrees(tree: &Tree, scope: Range<usize>, role: Role) -> Vec<SubtreeSummary> {
    let mut summaries = vec![SubtreeSummary::default(); scope.end];
    for index in scope.rev() {
        let node = &tree[index];
        let iter_children = || tree.children(index).map(|child| summaries[child]);
        let is_candidate = node.role == role;
        let candidate_count = usize::from(is_candidate)
            + iter_children().map(|child| child.candidate_count).sum::<usize>();
        let has_content = !node.text.trim().is_empty()
            || (tree.subtree(index).len() == 1 && node.has_visual_content());
        let has_other_content =
            !is_candidate && (has_content || iter_children().any(|child| child.has_other_content));
        let is_small = tree.subtree(index).len() <= MAX_EXTENDED_CARD_NODES;
        let extends_to_parent = |child: SubtreeSummary| {
            child.has_only_candidates()
                || (child.is_card && child.candidate_count == candidate_count && is_small)
        };
        let is_card = has_other_content
            && !is_page_root(tree, index)
            && iter_children().any(extends_to_parent);
        summaries[index] = SubtreeSummary { candidate_count, has_other_content, is_card };
    }
    summaries
}

impl SubtreeSummary {
    fn has_only_candidates(self) -> bool {
        self.candidate_count > 0 && !self.has_other_content
    }
}

/// Whether the node at `index` spans the whole page, and so cannot be a card.
fn is_page_root(tree: &Tree, index: usize) -> bool {
    let node = &tree[index];
    matches!(node.role, Role::Document | Role::Main | Role::Window)
        || matches!(&*node.tag, "html" | "body")
}

/// For candidates without a container, returns the positions in `siblings` that act as their cards:
/// those between the candidates, as many before and after them as the largest gap, and those on the
/// same line as the first or last candidate.
fn find_related_siblings(
    tree: &Tree,
    siblings: &[usize],
    summaries: &[SubtreeSummary],
) -> Vec<usize> {
    let is_candidate = |position: &usize| summaries[siblings[*position]].has_only_candidates();
    let positions: Vec<_> = (0..siblings.len()).filter(is_candidate).collect();
    let (Some(&first), Some(&last)) = (positions.first(), positions.last()) else {
        return Vec::new();
    };
    let max_gap = positions.windows(2).map(|pair| pair[1] - pair[0] - 1).max().unwrap_or(0);
    let range = first.saturating_sub(max_gap)..=last + max_gap;
    let is_on_same_line = |position: usize, candidate_position: usize| {
        let (rect, line) = (tree[siblings[position]].rect, tree[siblings[candidate_position]].rect);
        rect.y < line.bottom() && line.y < rect.bottom()
    };
    let is_related = |&position: &usize| {
        range.contains(&position)
            || is_on_same_line(position, first)
            || is_on_same_line(position, last)
    };
    (0..siblings.len()).filter(is_related).collect()
}

/// Returns the significant words of `phrase`. Any node that contains one is a dependency.
fn extract_keywords(phrase: &str) -> Vec<String> {
    text::split_words(phrase)
        .filter(|word| word.len() >= 3 && !STOP_WORDS.contains(&&**word))
        .collect()
}
