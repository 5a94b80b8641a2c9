//! The element of `element.assert`, which a page may replace or remove.

use std::sync::Arc;

use crate::commands::context::CallContext;
use crate::commands::element::{Element, ElementTarget};
use crate::commands::session::Session;
use crate::error::Result;
use crate::phrase::{AssertionResult, LocateResult, Locator};
use crate::tree::Tree;

/// The state of an element that has no node in a tree.
#[derive(Clone)]
pub enum MissingSubject {
    /// No node can be the element. The text describes what it was.
    Removed(String),
    /// A node may be the element or its replacement. The text describes that node.
    Uncertain(String),
}

impl MissingSubject {
    /// `expects_absence` is whether the claim is only that the element is not visible. Every other
    /// claim about a missing element is false, and so is its negation.
    pub fn evaluate(self, expects_absence: bool) -> AssertionResult {
        match self {
            Self::Removed(_) if expects_absence => {
                AssertionResult::True { depends_on_absence: true }
            }
            Self::Removed(actual) | Self::Uncertain(actual) => AssertionResult::False { actual },
        }
    }
}

/// Binds `element` to its node in `tree`, and returns `None` if it has one. An element from `css`
/// follows its selector if it has lost its identity.
pub fn locate_subject(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    tree: &Arc<Tree>,
) -> Result<Option<MissingSubject>> {
    if element.find_index(tree).is_ok() {
        return Ok(None);
    }
    let mut candidates = find_selector_matches(session, context, element, tree)?;
    if let [index] = candidates[..]
        && element.adopt_match(tree, index)
    {
        return Ok(None);
    }
    let locator = element.description();
    let history = match element.require_resolved().map(|resolved| resolved.target) {
        Ok(ElementTarget::Node { tree: old_tree, index }) => {
            candidates.extend(tree.find_by_identity(&old_tree.get_identity(index)));
            // A node that existed beside the element is another element.
            candidates.retain(|&candidate| old_tree.find_index(tree[candidate].id).is_none());
            candidates.extend(tree.find_index(old_tree[index].id));
            format!("\"{locator}\" was {}", old_tree.format_node(index))
        }
        Ok(ElementTarget::Region(_)) => return element.find_index(tree).map(|_| None),
        Err(_) => {
            let history = format!("\"{locator}\" was not found");
            if element.selector_scope().is_none() {
                match Locator::parse(locator).locate(tree, None) {
                    LocateResult::Absent => {}
                    LocateResult::Matches(matches) => candidates = matches,
                    LocateResult::Unmatched(reason) | LocateResult::Unparsable(reason) => {
                        let actual = format!("{history}. {}", reason.explanation);
                        return Ok(Some(MissingSubject::Uncertain(actual)));
                    }
                }
            }
            history
        }
    };
    Ok(Some(match candidates.first() {
        Some(&index) => MissingSubject::Uncertain(format!(
            "{history}. The page now has {}, which may or may not be that element.",
            tree.format_node(index)
        )),
        None => MissingSubject::Removed(format!("{history}, and is no longer visible.")),
    }))
}

/// Returns nothing unless `element` is from `css`.
fn find_selector_matches(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    tree: &Arc<Tree>,
) -> Result<Vec<usize>> {
    let Some(scope) = element.selector_scope() else { return Ok(Vec::new()) };
    if let Some(within) = &scope.within
        && let Some(MissingSubject::Removed(_)) = locate_subject(session, context, within, tree)?
    {
        return Ok(Vec::new());
    }
    let root = scope.find_root(tree)?;
    let ids =
        session.drivers.get_page(context)?.select_css(element.description(), context.limits())?;
    let indices = ids.into_iter().filter_map(|id| tree.find_index(id));
    Ok(indices
        .filter(|&index| Some(index) != root && tree.get_node_range(root).contains(&index))
        .collect())
}
