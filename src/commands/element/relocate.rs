//! Re-resolves a node in a later tree. A framework may have replaced the node, or reused it for
//! another row.

use std::collections::HashSet;
use std::sync::Arc;

use crate::tree::structure::{find_explicit_row, find_row, find_row_or_self, is_dialog};
use crate::tree::{Role, State, Tree};

/// Returns a control's name and the first text of its dialog, letters only, because a count in
/// either may change.
pub fn get_action_signature(tree: &Tree, index: usize) -> [String; 2] {
    let dialog = tree.ancestors(index).find(|&ancestor| is_dialog(tree, ancestor));
    let dialog_text = dialog.and_then(|dialog| get_row_key(tree, dialog).pop());
    let name = match &tree[index] {
        node if node.role.is_control() => node.name.as_str(),
        node if node.state.contains(State::CLICKABLE) => node.text.as_str(),
        _ => "",
    };
    [name, dialog_text.unwrap_or_default()]
        .map(|text| text.replace(|character: char| !character.is_alphabetic(), ""))
}

/// Returns the index in `new` of the node at `index` in `old`.
pub fn relocate(old: &Arc<Tree>, index: usize, new: &Arc<Tree>) -> Option<usize> {
    if Arc::ptr_eq(old, new) {
        return Some(index);
    }
    let identity = old.get_identity(index);
    let same_node = new.find_index(old[index].id);
    if let Some(node) = same_node.filter(|&node| new.get_identity(node) == identity) {
        return (!have_row_values_shifted(old, index, new, node)).then_some(node);
    }
    // The identity must be unique in both trees: a duplicate that already existed is another element.
    if let ([only], [_]) =
        (&new.find_by_identity(&identity)[..], &old.find_by_identity(&identity)[..])
    {
        return Some(*only);
    }
    same_node.filter(|&node| was_edited_in_place(old, index, new, node))
}

/// Whether the new match of `locator` represents the same item as its old match. A locator such as
/// "first Delete button" does not identify a row, and may now match in another one.
pub fn is_same_item(
    locator: &str,
    old: &Tree,
    old_index: usize,
    new: &Tree,
    new_index: usize,
) -> bool {
    let find_item =
        |tree, index| find_row_or_self(tree, index).or_else(|| find_explicit_row(tree, index));
    let (old_row, new_row) = match (find_item(old, old_index), find_item(new, new_index)) {
        (Some(old_row), Some(new_row)) => (old_row, new_row),
        (old_row, _) => return old_row.is_none(),
    };
    let split_words = |text: &str| -> HashSet<String> {
        let words = text.split(|character: char| !character.is_alphanumeric());
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let get_row_words =
        |tree, row| split_words(&get_row_texts(tree, row, None).collect::<Vec<_>>().join(" "));
    let own_words =
        if old_row == old_index { HashSet::new() } else { split_words(&old.get_label(old_index)) };
    let locator_words = &(&split_words(locator) & &get_row_words(old, old_row)) - &own_words;
    let names_row =
        !locator_words.is_empty() && locator_words.is_subset(&get_row_words(new, new_row));
    // A key that sibling rows share, such as a status, does not identify the row.
    let key = get_row_key(old, old_row);
    let siblings = old[old_row].parent.into_iter().flat_map(|parent| old.children(parent));
    let is_key_unique = siblings.filter(|&row| get_row_key(old, row) == key).count() <= 1;
    names_row || is_key_unique && key == get_row_key(new, new_row)
}

/// An identity excludes the values of the row's fields. If they changed in sibling rows too, the
/// values have moved between rows.
fn have_row_values_shifted(old: &Tree, old_index: usize, new: &Tree, new_index: usize) -> bool {
    let find_any_row =
        |tree, index| find_row(tree, index).or_else(|| find_explicit_row(tree, index));
    let Some((old_row, new_row)) = find_any_row(old, old_index).zip(find_any_row(new, new_index))
    else {
        return false;
    };
    get_row_key(old, old_row) != get_row_key(new, new_row)
        && get_sibling_texts(old, old_row) != get_sibling_texts(new, new_row)
}

/// Returns a row's texts up to the first one with letters, such as its number and its name.
fn get_row_key(tree: &Tree, row: usize) -> Vec<&str> {
    let is_in_button = |node: usize| {
        tree.self_and_ancestors(node).any(|ancestor| tree[ancestor].role == Role::Button)
    };
    let nodes = tree.subtree(row).filter(|&node| !is_in_button(node));
    let mut key = Vec::new();
    for text in nodes.filter_map(|node| get_node_text(tree, node)) {
        key.push(text);
        if text.contains(char::is_alphabetic) {
            break;
        }
    }
    key
}

fn get_node_text(tree: &Tree, index: usize) -> Option<&str> {
    Some(tree[index].value.as_ref().unwrap_or(&tree[index].text).trim())
        .filter(|text| !text.is_empty())
}

/// Whether the node represents the same item, although its name or its row's text changed.
fn was_edited_in_place(old: &Tree, old_index: usize, new: &Tree, new_index: usize) -> bool {
    let Some(old_row) = find_row_or_self(old, old_index) else { return true };
    let Some(new_row) =
        new.find_index(old[old_row].id).filter(|&row| new.subtree(row).contains(&new_index))
    else {
        return false;
    };
    let other_texts: Vec<_> = get_row_texts(old, old_row, Some(old_index)).collect();
    let sibling_texts = get_sibling_texts(old, old_row);
    // A row number, or a status that sibling rows share, does not identify the row.
    let is_distinctive = |text: &&str| {
        text.contains(char::is_alphabetic)
            && !sibling_texts.iter().flatten().any(|sibling_text| sibling_text == text)
    };
    let are_other_texts_equal = other_texts.iter().any(is_distinctive)
        && other_texts.iter().copied().eq(get_row_texts(new, new_row, Some(new_index)));
    are_other_texts_equal
        || (get_row_key(old, old_row) == get_row_key(new, new_row)
            && sibling_texts == get_sibling_texts(new, new_row))
}

fn get_row_texts(tree: &Tree, row: usize, excluded: Option<usize>) -> impl Iterator<Item = &str> {
    let excluded = excluded.map(|index| tree.subtree(index)).unwrap_or_default();
    let nodes = tree.subtree(row).filter(move |index| !excluded.contains(index));
    nodes.filter_map(|index| get_node_text(tree, index))
}

/// Node reuse shifts the texts of the sibling rows; an in-place edit leaves them unchanged.
fn get_sibling_texts(tree: &Tree, row: usize) -> Vec<Vec<&str>> {
    let siblings = tree[row].parent.into_iter().flat_map(|parent| tree.children(parent));
    siblings
        .filter(|&sibling| sibling != row)
        .map(|sibling| get_row_texts(tree, sibling, None).collect())
        .collect()
}
