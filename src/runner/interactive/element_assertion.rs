//! Builds an assertion about the element that a user picked. It is checked to be true on the page,
//! and not true on a copy of the page without that element.

use super::element_locator::{build_locator, find_clicked_node, remove_subtree};
use super::literals::quote_text;
use crate::phrase::{Assertion, AssertionResult, AssertionScope, fold_text};
use crate::tree::structure::index::TreeIndex;
use crate::tree::{State, Tree};

/// An inline element stands for its whole line up to this length.
const MAX_LINE_CHARS: usize = 80;

/// The predicate for each state, in the order of preference.
const STATE_PREDICATES: [(State, &str); 5] = [
    (State::DISABLED, "is disabled"),
    (State::CHECKED, "is checked"),
    (State::SELECTED, "is selected"),
    (State::EXPANDED, "is open"),
    (State::COLLAPSED, "is closed"),
];

/// Returns a statement that asserts that the node at `index` or its text is visible. The error is
/// the reason why there is none.
pub fn build_text_assertion(tree: &Tree, index: usize) -> Result<String, String> {
    let tree_index = TreeIndex::new(tree, &[]);
    let node = find_text_block(&tree_index, find_clicked_node(&tree_index, index));
    let is_line = tree_index.count_lines(node) == 1;
    let text = quote_phrase_text(&tree.get_text(node)).filter(|_| is_line);
    let locator = build_locator(tree, node);
    let phrase = locator.as_ref().ok().and_then(|locator| locator.phrase.as_ref());
    let by_text = text.iter().map(|text| format!("{text} is visible"));
    let by_locator = phrase.map(|phrase| format!("the {phrase} is visible"));
    let occurrence_count = tree_index.get_text(0).matches(tree_index.get_text(node)).count();
    let by_count = text.iter().map(|text| format!("{text} appears {occurrence_count} times"));
    let claims = by_text.chain(by_locator).chain(by_count);
    match find_sound_claim(tree, node, claims) {
        Some(claim) => Ok(format_assertion(&claim)),
        None => match locator {
            Ok(locator) if locator.phrase.is_none() => {
                Ok(format!("{}.assert(\"it is visible\");", locator.expression))
            }
            _ => Err(format!("No assertion depends on {} alone.", tree.format_node(node))),
        },
    }
}

/// Returns a statement that asserts the value or the state of the control at `index`.
pub fn build_state_assertion(tree: &Tree, index: usize) -> Result<String, String> {
    let tree_index = TreeIndex::new(tree, &[]);
    let node = find_clicked_node(&tree_index, index);
    let facts = &tree[node];
    if facts.state.contains(State::PASSWORD) {
        return Err("The value of a password field cannot be asserted.".into());
    }
    if !facts.role.is_control() && facts.value.is_none() {
        return Err(format!("{} has no value or state. Use Assert text.", tree.format_node(node)));
    }
    let locator = build_locator(tree, node)
        .map_err(|element| format!("There is no locator for {element}."))?;
    let states = STATE_PREDICATES.iter().filter(|(state, _)| facts.state.contains(*state));
    let predicate = match (facts.value.as_deref(), states.map(|(_, predicate)| *predicate).next()) {
        (Some(""), _) => Some("is empty".into()),
        (Some(value), _) => quote_phrase_text(value).map(|value| format!("is {value}")),
        (None, Some(predicate)) => Some(predicate.into()),
        (None, None) if facts.role.is_checkable() => Some("is not checked".into()),
        (None, None) => Some("is enabled".to_owned()),
    };
    let statement = predicate.and_then(|predicate| {
        let claim = locator.phrase.iter().map(|phrase| format!("the {phrase} {predicate}"));
        let element_claim = format!("it {predicate}");
        let scope =
            AssertionScope { within: Some(node), subject: Some(node), ..Default::default() };
        find_sound_claim(tree, node, claim).map(|claim| format_assertion(&claim)).or_else(|| {
            is_true(tree, &element_claim, scope)
                .then(|| format!("{}.assert({});", locator.expression, quote_text(&element_claim)))
        })
    });
    let compare_value = |value: &String| {
        format!("assert_eq({}.value(), {});", locator.expression, quote_text(value))
    };
    statement
        .or_else(|| facts.value.as_ref().map(compare_value))
        .ok_or_else(|| format!("The page does not expose the state of {}.", tree.format_node(node)))
}

/// Returns the statement for the user's own `claim`, if it is true on `tree` without a model.
pub fn check_written_assertion(tree: &Tree, claim: &str) -> Result<String, String> {
    match Assertion::parse(claim).evaluate(tree, AssertionScope::default()) {
        AssertionResult::True { .. } => Ok(format_assertion(claim)),
        AssertionResult::False { actual } => {
            Err(format!("Not added, because it is false. {actual}"))
        }
        AssertionResult::Undetermined(reason) | AssertionResult::Unparsable(reason) => {
            Err(format!("Not added, because it is unresolved. {}", reason.explanation))
        }
    }
}

/// Returns the outermost node that has only the line of text of the inline node `node`.
fn find_text_block(tree_index: &TreeIndex, mut node: usize) -> usize {
    while tree_index[node].state.contains(State::INLINE)
        && !tree_index[node].role.is_control()
        && tree_index.count_lines(node) == 1
        && let Some(parent) = tree_index.get_parent(node)
        && tree_index.count_lines(parent) == 1
        && tree_index.get_text(parent).chars().count() <= MAX_LINE_CHARS
        && !tree_index.get_subtree(parent).any(|inner| tree_index[inner].role.is_control())
    {
        node = parent;
    }
    node
}

fn find_sound_claim(
    tree: &Tree,
    node: usize,
    mut claims: impl Iterator<Item = String>,
) -> Option<String> {
    let (broken_tree, scope) = (remove_subtree(tree, node)?, AssertionScope::default());
    claims.find(|claim| is_true(tree, claim, scope) && !is_true(&broken_tree, claim, scope))
}

fn is_true(tree: &Tree, claim: &str, scope: AssertionScope) -> bool {
    matches!(Assertion::parse(claim).evaluate(tree, scope), AssertionResult::True { .. })
}

/// Returns `None` if `text` is empty, has several lines, or contains every kind of quote mark.
fn quote_phrase_text(text: &str) -> Option<String> {
    let folded_text = fold_text(text);
    let mark = ['\'', '"', '`'].into_iter().find(|&mark| !folded_text.contains(mark))?;
    (!folded_text.is_empty() && !text.contains('\n')).then(|| format!("{mark}{text}{mark}"))
}

fn format_assertion(claim: &str) -> String {
    format!("assert({});", quote_text(claim))
}
