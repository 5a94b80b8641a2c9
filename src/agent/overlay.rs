//! Detects actions that only dismiss a banner or a dialog. A replay may skip them.

use super::action::{ExecutedAction, has_visible_effect};
use super::target::get_element_name;
use super::text_snapshot::TextSnapshot;
use crate::phrase::fold_text;
use crate::tree::{State, Tree, structure};

const DISMISS_LABELS: [&str; 14] = [
    "close",
    "dismiss",
    "×",
    "x",
    "✕",
    "no thanks",
    "no, thanks",
    "got it",
    "not now",
    "maybe later",
    "accept cookies",
    "accept all cookies",
    "accept all",
    "reject all",
];

/// Substrings of an overlay's class or id.
const OVERLAY_IDENTIFIERS: [&str; 6] = ["banner", "consent", "cookie", "overlay", "popup", "promo"];

/// Whether the only effect of `executed` was to remove an overlay that `previous` did not open.
pub fn is_overlay_dismissal(executed: &ExecutedAction, previous: Option<&ExecutedAction>) -> bool {
    let ExecutedAction { action, before, after, node: Some(node), .. } = executed else {
        return false;
    };
    let is_removed = |&index: &usize| after.find_index(before[index].id).is_none();
    let removed_ancestors: Vec<_> = before.ancestors(*node).take_while(is_removed).collect();
    let Some(&overlay) = removed_ancestors.last().filter(|_| action.command == "click") else {
        return false;
    };
    let is_overlay = |&index: &usize| {
        let identifiers = before[index].hints.to_lowercase();
        structure::is_dialog(before, index)
            || before[index].state.contains(State::PINNED)
            || OVERLAY_IDENTIFIERS.iter().any(|identifier| identifiers.contains(identifier))
    };
    let was_opened_by_agent = previous.is_some_and(|previous| {
        has_visible_effect(&previous.action.command, &previous.action.text)
            && previous.before.url == before.url
            && previous.before.find_index(before[*node].id).is_none()
    });
    let is_row = |&index: &usize| structure::is_explicit_row(before, index);
    let (text_before, text_after) = (TextSnapshot::new(before), TextSnapshot::new(after));
    let is_in_overlay =
        |line: usize| before.subtree(overlay).contains(&text_before.lines()[line].nodes.start);
    (removed_ancestors.iter().any(is_overlay)
        || (has_dismiss_label(before, *node) && !removed_ancestors.iter().any(is_row)))
        && !was_opened_by_agent
        && before.url == after.url
        && text_after.difference(&text_before).is_empty()
        && text_before.difference(&text_after).into_iter().all(is_in_overlay)
}

pub fn has_dismiss_label(tree: &Tree, node: usize) -> bool {
    let name = fold_text(&get_element_name(tree, node));
    DISMISS_LABELS.contains(&&*name) || name.starts_with("dismiss ") || name.starts_with("close ")
}
