//! `select`, for a native select or for a custom list that a control opens.

use std::collections::HashSet;
use std::sync::Arc;

use super::actionability::{Action, ActionResult, RequiredState};
use super::effects::{FieldInput, has_same_content, wait_for_effect};
use super::virtual_list::ListScanner;
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::element::{Element, ResolvedElement};
use crate::commands::session::Session;
use crate::commands::waiting::{Poll, SnapshotSource, retry_until};
use crate::deadline::get_instant_after;
use crate::driver::Wait;
use crate::error::Result;
use crate::phrase::fold_text;
use crate::tree::{Role, State, Tree};

const MAX_LISTED_OPTIONS: usize = 12;

/// Selects the options whose visible text is in `labels`.
pub fn select(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    labels: &[String],
) -> Result<()> {
    session.run_step(context, Command::Select, element.description(), |session| {
        element.require_resolved()?;
        let tree = session.read_tree(context, Wait::Ready)?;
        let index = element.find_index(&tree)?;
        session.steps.report_elements(context, &[element.require_resolved()?]);
        let is_native =
            |&node: &usize| tree[node].is_native_select() || !tree[node].options.is_empty();
        match tree.subtree(index).filter(is_native).collect::<Vec<_>>()[..] {
            [native] if native == index => select_native(session, context, element, labels),
            [native] => {
                let resolved = ResolvedElement::from_node(&tree, native);
                select_native(
                    session,
                    context,
                    &Element::new(element.description(), resolved),
                    labels,
                )
            }
            _ => {
                labels.iter().try_for_each(|label| select_custom(session, context, element, label))
            }
        }
    })
}

fn build_action(element: &Element) -> Action<'_> {
    Action::new("select in", element, RequiredState::Enabled)
}

fn select_native(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    labels: &[String],
) -> Result<()> {
    let action = build_action(element);
    action.run(session, context, |session, target| {
        let (tree, index) = target.node.as_ref().expect("a native select is a node");
        let select = &tree[*index];
        if labels.len() != 1 && !select.state.contains(State::MULTIPLE) {
            return Err(action.build_error("it takes exactly one option"));
        }
        let mut indices = Vec::new();
        for label in labels {
            match find_option(action, &select.options, label)? {
                Some(index) => indices.push(index),
                None => {
                    return Ok(ActionResult::Retry(format_missing_option(label, &select.options)));
                }
            }
        }
        let result =
            session.drivers.get_driver(context)?.choose(select.id, &indices, context.limits());
        let input = FieldInput { tree, index: *index, text: &labels.join(", ") };
        input.confirm_effect(session, context, action, result)
    })
}

fn select_custom(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    label: &str,
) -> Result<()> {
    let action = build_action(element);
    let click = |session: &mut Session, element: &Element| {
        build_action(element)
            .run(session, context, |session, target| target.send_click(session, context))
    };
    let mut snapshot = session.poll_snapshot(context, Wait::Ready)?;
    let initial_tree = snapshot.tree.clone();
    let index = element.find_index(&initial_tree)?;
    let contains_options = initial_tree.subtree(index).any(|node| is_option(&initial_tree, node));
    let is_closed = !contains_options && !initial_tree[index].state.contains(State::EXPANDED);
    if is_closed {
        click(session, element)?;
        snapshot = session.poll_snapshot(context, Wait::Ready)?;
    }
    let mut scanner = ListScanner::default();
    retry_until(
        session,
        context,
        snapshot,
        get_instant_after(context.find_timeout()),
        |session, attempt| {
            let tree = &attempt.snapshot.tree;
            let root = contains_options.then(|| element.find_index(tree)).transpose()?;
            let options = list_options(tree, root, is_closed.then_some(&*initial_tree));
            let labels: Vec<_> = options.iter().map(|&option| tree.get_label(option)).collect();
            let Some(option) = find_option(action, &labels, label)?.map(|index| options[index])
            else {
                let scroll = options.last().and_then(|&last| scanner.get_next_input(tree, last));
                if let Some(input) = scroll.filter(|_| !attempt.is_timed_out) {
                    session.drivers.send_input(context, &input)?;
                    return Ok(Poll::Retry(Wait::Ready));
                }
                return attempt.retry_or_else(|| {
                    Err(action.build_timeout_error(context, &format_missing_option(label, &labels)))
                });
            };
            let was_selected = is_selected(tree, option);
            if !(contains_options && was_selected) {
                click(session, &Element::new(label, ResolvedElement::from_node(tree, option)))?;
            }
            let choice =
                Choice { control: element, initial_tree: &initial_tree, open_tree: tree, option };
            if !was_selected {
                let has_effect = |tree: &Arc<Tree>| choice.has_effect(tree);
                wait_for_effect(session, context, action, tree[option].id, has_effect)?;
            }
            Ok(Poll::Ready(()))
        },
    )
}

/// A click on an option of a custom list.
struct Choice<'a> {
    control: &'a Element,
    /// The tree before the list was opened.
    initial_tree: &'a Arc<Tree>,
    /// The tree before the click, which `option` indexes.
    open_tree: &'a Arc<Tree>,
    option: usize,
}

impl Choice<'_> {
    /// Whether `tree` shows the choice. For a menu, any change other than the list having closed counts.
    fn has_effect(&self, tree: &Arc<Tree>) -> bool {
        let Ok(control) = self.control.relocate_node(tree) else { return true };
        let option = &self.open_tree[self.option];
        let has_page_changed =
            || ![self.initial_tree, self.open_tree].iter().any(|old| has_same_content(old, tree));
        match tree.find_index(option.id) {
            // A list without ARIA states marks its choice with a class.
            Some(index) if tree.subtree(control).contains(&index) => {
                tree[index].hints != option.hints || has_page_changed()
            }
            _ => {
                let texts = list_displayed_texts(tree, control);
                texts.contains(&fold_text(&self.open_tree.get_label(self.option)))
                    || tree.find_index(option.id).is_some_and(|index| is_selected(tree, index))
                    || (!self.is_previous_choice(&texts) && has_page_changed())
            }
        }
    }

    /// Whether `texts` are what the control displayed before, and one of them is an option's label.
    /// The control of a menu displays none of its options.
    fn is_previous_choice(&self, texts: &[String]) -> bool {
        let (initial_tree, open_tree) = (self.initial_tree, self.open_tree);
        let mut siblings =
            open_tree[self.option].parent.into_iter().flat_map(|list| open_tree.children(list));
        self.control
            .find_index(initial_tree)
            .is_ok_and(|control| list_displayed_texts(initial_tree, control) == texts)
            && siblings.any(|option| texts.contains(&fold_text(&open_tree.get_label(option))))
    }
}

/// Returns the folded texts and values in `control`.
fn list_displayed_texts(tree: &Tree, control: usize) -> Vec<String> {
    let texts =
        tree.subtree(control).flat_map(|node| [Some(&tree[node].text), tree[node].value.as_ref()]);
    texts.flatten().map(|text| fold_text(text)).filter(|text| !text.is_empty()).collect()
}

fn is_selected(tree: &Tree, option: usize) -> bool {
    tree[option].state.intersects(State::SELECTED | State::CHECKED)
}

fn is_option(tree: &Tree, index: usize) -> bool {
    use Role::*;
    matches!(
        tree[index].role,
        Option | MenuItem | MenuItemCheckbox | MenuItemRadio | Radio | Tab | TreeItem
    )
}

/// Returns the options under `root` that are not in `closed_tree`, the tree before the list was
/// opened. If the opened list has no roles, returns its text nodes.
fn list_options(tree: &Tree, root: Option<usize>, closed_tree: Option<&Tree>) -> Vec<usize> {
    let previous_ids: HashSet<_> =
        closed_tree.iter().flat_map(|tree| tree.nodes()).map(|node| node.id).collect();
    let get_new_nodes =
        || tree.get_node_range(root).filter(|&index| !previous_ids.contains(&tree[index].id));
    // Only its role distinguishes an already open list from the page's tabs and radio buttons.
    let is_list = |index: usize| matches!(tree[index].role, Role::Listbox | Role::Menu);
    let is_in_list = |index: usize| {
        root.is_some() || closed_tree.is_some() || tree.ancestors(index).any(is_list)
    };
    let options: Vec<_> =
        get_new_nodes().filter(|&index| is_option(tree, index) && is_in_list(index)).collect();
    if options.is_empty() && closed_tree.is_some() {
        return get_new_nodes().filter(|&index| !tree[index].text.trim().is_empty()).collect();
    }
    options
}

/// Returns the index of `expected` in `labels`, ignoring case and spacing unless an exact match
/// exists. Fails if several labels match.
fn find_option(action: Action, labels: &[String], expected: &str) -> Result<Option<usize>> {
    let normalized = fold_text(expected);
    let (exact, inexact): (Vec<_>, Vec<_>) = (0..labels.len())
        .filter(|&index| fold_text(&labels[index]) == normalized)
        .partition(|&index| labels[index] == expected);
    let matches = if exact.is_empty() { inexact } else { exact };
    match matches[..] {
        [] | [_] => Ok(matches.first().copied()),
        _ => Err(action.build_error(&format!("{} options match \"{expected}\"", matches.len()))),
    }
}

fn format_missing_option(expected: &str, labels: &[String]) -> String {
    let listed: Vec<_> =
        labels.iter().take(MAX_LISTED_OPTIONS).map(|label| format!("\"{label}\"")).collect();
    match labels.len() {
        0 => format!("it has no options, expected \"{expected}\""),
        count if count > listed.len() => format!(
            "it has no option \"{expected}\" among {} and {} more",
            listed.join(", "),
            count - listed.len()
        ),
        _ => format!("it has no option \"{expected}\", only {}", listed.join(", ")),
    }
}
