//! The row or card that a node belongs to.
//!
//! Stored recordings and cache entries identify a target by the text of its row, so a change to
//! these rules must keep them resolving.

use crate::tree::{Role, Tree};

/// Whether the role of `node` declares it a table row or a list item.
pub fn is_explicit_row(tree: &Tree, node: usize) -> bool {
    matches!(tree[node].role, Role::Row | Role::ListItem)
}

/// Whether the role of `node` declares it a row, an article, or a table of rows.
pub fn is_row_or_table(tree: &Tree, node: usize) -> bool {
    is_explicit_row(tree, node)
        || matches!(tree[node].role, Role::Article | Role::Table | Role::Grid)
}

/// Returns the nearest ancestor of `node` that is an explicit row.
pub fn find_explicit_row(tree: &Tree, node: usize) -> Option<usize> {
    tree.ancestors(node).find(|&ancestor| is_explicit_row(tree, ancestor))
}

/// Returns the nearest ancestor of `node` that is a row by role or one of several similar siblings,
/// and whose text differs from that of `node`.
pub fn find_row(tree: &Tree, node: usize) -> Option<usize> {
    let node_text = tree.get_text(node);
    tree.ancestors(node)
        .filter(|&ancestor| match tree[ancestor].role {
            Role::Row | Role::ListItem | Role::Article => true,
            Role::Cell | Role::GridCell => false,
            _ => has_similar_sibling(tree, ancestor, node),
        })
        .find(|&row| !tree.has_characters(row, &node_text) || tree.get_text(row) != node_text)
}

/// Returns `node` if it is itself a repeated item, and otherwise [`find_row`].
pub fn find_row_or_self(tree: &Tree, node: usize) -> Option<usize> {
    let is_item = is_explicit_row(tree, node)
        || matches!(tree[node].role, Role::Article | Role::Option | Role::TreeItem);
    if is_item { Some(node) } else { find_row(tree, node) }
}

/// Returns [`find_row`] if that row has [adjacent text](get_adjacent_texts) that can identify it.
pub fn find_identifying_row(tree: &Tree, node: usize) -> Option<usize> {
    find_row(tree, node).filter(|&row| !get_adjacent_texts(tree, row, node).is_empty())
}

/// Returns [`find_identifying_row`], or else the nearest ancestor with adjacent text, if it has at
/// most `max_text_count` texts.
pub fn find_card(tree: &Tree, node: usize, max_text_count: usize) -> Option<usize> {
    find_identifying_row(tree, node).or_else(|| {
        let (card, text_count) = tree
            .ancestors(node)
            .map(|ancestor| (ancestor, get_adjacent_texts(tree, ancestor, node).len()))
            .find(|(_, text_count)| *text_count > 0)?;
        (text_count <= max_text_count).then_some(card)
    })
}

/// Returns the texts in `container` with their node indices, excluding the text of `node` and of
/// controls other than links.
pub fn get_adjacent_texts(tree: &Tree, container: usize, node: usize) -> Vec<(usize, &str)> {
    let (mut texts, mut index) = (Vec::new(), container);
    while index < tree.subtree(container).end {
        let is_control = tree[index].role.is_control() && tree[index].role != Role::Link;
        if index == node || (is_control && !tree.subtree(index).contains(&node)) {
            index = tree.subtree(index).end;
            continue;
        }
        texts.extend(Some((index, tree[index].text.trim())).filter(|(_, text)| !text.is_empty()));
        index += 1;
    }
    texts
}

/// Whether a sibling of `ancestor` has the same tag and contains a duplicate of `node`.
fn has_similar_sibling(tree: &Tree, ancestor: usize, node: usize) -> bool {
    let Some(parent) = tree[ancestor].parent else { return false };
    let is_duplicate = |candidate: usize| {
        let (candidate, node) = (&tree[candidate], &tree[node]);
        candidate.role == node.role && candidate.tag == node.tag && candidate.name == node.name
    };
    tree.children(parent)
        .filter(|&sibling| sibling != ancestor && tree[sibling].tag == tree[ancestor].tag)
        .any(|sibling| tree.subtree(sibling).any(is_duplicate))
}
