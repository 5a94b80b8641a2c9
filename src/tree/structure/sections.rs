//! The section or dialog that a node belongs to.

use crate::tree::{Role, Tree};

/// Whether the role of `node` declares it a dialog.
pub fn is_dialog(tree: &Tree, node: usize) -> bool {
    matches!(tree[node].role, Role::Dialog | Role::AlertDialog)
}

/// Returns the name or heading of the nearest titled dialog, form, region or group around `node`.
pub fn find_section_title(tree: &Tree, node: usize) -> Option<String> {
    let is_section = |&ancestor: &usize| {
        is_dialog(tree, ancestor)
            || matches!(tree[ancestor].role, Role::Form | Role::Region | Role::Group)
            || matches!(tree[ancestor].tag.as_str(), "section" | "form")
    };
    tree.ancestors(node).filter(is_section).find_map(|section| match &tree[section].name {
        name if name.is_empty() => {
            let heading = tree.children(section).find(|&child| tree[child].role == Role::Heading);
            heading.map(|heading| tree.get_text(heading))
        }
        name => Some(name.clone()),
    })
}
