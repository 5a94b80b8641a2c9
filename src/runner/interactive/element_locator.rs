//! Builds the expression that finds the element that a user operated. Each locator is checked to
//! resolve to exactly that element, in the tree from before the input.

use std::sync::Arc;

use super::literals::quote_text;
use crate::driver::{HoverDependency, UserTarget};
use crate::geometry::Point;
use crate::phrase::{Describer, LocateResult, Locator};
use crate::tree::structure::index::TreeIndex;
use crate::tree::{Node, Role, Tree};

/// The elements whose tag alone is a stable selector.
const LANDMARK_TAGS: [&str; 4] = ["html", "body", "main", "canvas"];

#[derive(Clone)]
pub struct ElementLocator {
    /// A call of `find` or `css`.
    pub expression: String,
    /// The argument of `find`.
    pub phrase: Option<String>,
    /// The index of the node that it resolves to.
    pub index: usize,
}

/// The error describes the element that has no locator.
pub type LocatorResult = Result<ElementLocator, String>;

/// Prefers a name, a row or a section, then an `id` or a `name` attribute, and last an ordinal.
pub fn build_locator(tree: &Tree, index: usize) -> LocatorResult {
    find_best_locator(&Describer::new(tree), &[index]).ok_or_else(|| format_element(tree, index))
}

/// Returns the control that a click on the node at `index` operates, or else that node.
pub fn find_clicked_node(tree_index: &TreeIndex, index: usize) -> usize {
    use Role::*;
    let is_control = |&node: &usize| tree_index.is_pressable(node) || tree_index.is_field(node);
    // A click in the center of a list or a card could operate another part of it.
    let is_atomic = |&node: &usize| {
        tree_index.count_lines(node) <= 1
            || tree_index[node].role.is_checkable()
            || matches!(tree_index[node].role, Button | Link | MenuItem | Option | Tab | Textbox)
    };
    tree_index.walk_up(index).find(is_control).filter(is_atomic).unwrap_or(index)
}

/// Returns the locator for a pointer action on `target`, and the position in that element if its
/// center is not equivalent.
pub fn locate_pointer_target(target: &UserTarget) -> (LocatorResult, Option<Point>) {
    let (tree, describer) = (&*target.tree, Describer::new(&target.tree));
    let tree_index = describer.index();
    let node = find_clicked_node(tree_index, target.index);
    let is_control = tree_index.is_pressable(node) || tree_index.is_field(node);
    let is_background =
        !is_control && tree_index.count_lines(node) != 1 && tree.subtree(node).len() > 1
            || node == 0;
    let locator = match is_background {
        true => tree_index.walk_up(node).find_map(|outer| find_stable_locator(&describer, outer)),
        false => find_best_locator(&describer, &list_equivalent_nodes(tree_index, node)),
    };
    let needs_position = is_background || matches!(tree[node].role, Role::Canvas | Role::Slider);
    let position =
        locator.as_ref().zip(target.point).filter(|_| needs_position).map(|(locator, point)| {
            let bounds = tree[locator.index].rect;
            Point {
                x: (point.x - bounds.x).floor().max(0.0),
                y: (point.y - bounds.y).floor().max(0.0),
            }
        });
    (locator.ok_or_else(|| format_element(tree, node)), position)
}

/// Returns the locator of an element that reveals `hover`, for the page on which it is still hidden.
pub fn locate_hover_trigger(tree: &Tree, hover: &HoverDependency) -> LocatorResult {
    let locate = || {
        let hidden_tree = remove_subtree(tree, hover.revealed_index)?;
        let describer = Describer::new(&hidden_tree);
        let triggers = hover
            .trigger_indices
            .iter()
            .filter_map(|&index| hidden_tree.find_index(tree[index].id));
        let nodes: Vec<_> = triggers
            .map(|trigger| find_clicked_node(describer.index(), trigger))
            .flat_map(|trigger| list_equivalent_nodes(describer.index(), trigger))
            .collect();
        let locator = find_best_locator(&describer, &nodes)?;
        Some(ElementLocator { index: tree.find_index(hidden_tree[locator.index].id)?, ..locator })
    };
    locate().ok_or_else(|| {
        format!("the element that reveals {}", format_element(tree, hover.revealed_index))
    })
}

/// Returns a copy of `tree` without the node at `index` and its descendants.
pub fn remove_subtree(tree: &Tree, index: usize) -> Option<Tree> {
    let removed = tree.subtree(index);
    let shift_index = |parent| if parent >= removed.end { parent - removed.len() } else { parent };
    let kept_nodes = tree.nodes()[..removed.start].iter().chain(&tree.nodes()[removed.end..]);
    let nodes = kept_nodes.map(|node| Node {
        id: node.id,
        parent: node.parent.map(shift_index),
        rect: node.rect,
        facts: Arc::clone(&node.facts),
    });
    tree.with_nodes(nodes.collect()).ok().filter(|tree| !tree.nodes().is_empty())
}

/// Returns `node`, and the descendant that has all its text, whose events bubble to it.
fn list_equivalent_nodes(tree_index: &TreeIndex, node: usize) -> Vec<usize> {
    let text_node = match tree_index.get_runs(tree_index.get_subtree(node)) {
        [run] if tree_index.find_control(run.node).is_none_or(|control| control <= node) => {
            Some(run.node)
        }
        _ => None,
    };
    [node].into_iter().chain(text_node.filter(|&inner| inner != node)).collect()
}

fn find_best_locator(describer: &Describer, nodes: &[usize]) -> Option<ElementLocator> {
    let mut ordinal_locator = None;
    for &node in nodes {
        match find_phrase_locator(describer, node) {
            Some(locator) if !is_ordinal(&locator) => return Some(locator),
            locator => ordinal_locator = ordinal_locator.or(locator),
        }
    }
    let tree = describer.index().tree();
    nodes.iter().find_map(|&node| find_css_locator(tree, node)).or(ordinal_locator)
}

/// Returns a locator for a container that does not depend on its text or its order.
fn find_stable_locator(describer: &Describer, node: usize) -> Option<ElementLocator> {
    let tree = describer.index().tree();
    let is_named =
        !tree[node].name.is_empty() || matches!(tree[node].role, Role::Row | Role::ListItem);
    let by_phrase = is_named.then(|| find_phrase_locator(describer, node)).flatten();
    by_phrase.filter(|locator| !is_ordinal(locator)).or_else(|| find_css_locator(tree, node))
}

fn find_phrase_locator(describer: &Describer, index: usize) -> Option<ElementLocator> {
    let phrase = describer.describe_node(index)?;
    let result = Locator::parse(&phrase).locate(describer.index().tree(), None);
    (result == LocateResult::Matches(vec![index])).then(|| ElementLocator {
        expression: format!("find({})", quote_text(&phrase)),
        phrase: Some(phrase),
        index,
    })
}

/// `css` matches only the nodes of the tree, so uniqueness in `tree` is sufficient.
fn find_css_locator(tree: &Tree, index: usize) -> Option<ElementLocator> {
    let node = &tree[index];
    let (id, name, tag) = (&node.identifiers.id, &node.identifiers.name, &node.tag);
    let is_unique = |is_match: &dyn Fn(&Node) -> bool| {
        tree.nodes().iter().filter(|other| is_match(other)).count() == 1
    };
    // An identifier with a digit is probably generated.
    let is_stable = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphabetic() || c == '-' || c == '_')
    };
    let selector = if is_stable(id) && is_unique(&|other| other.identifiers.id == *id) {
        format!("#{id}")
    } else if is_stable(name)
        && is_unique(&|other| other.tag == *tag && other.identifiers.name == *name)
    {
        format!("{tag}[name={name}]")
    } else if LANDMARK_TAGS.contains(&tag.as_str()) && is_unique(&|other| other.tag == *tag) {
        tag.clone()
    } else {
        return None;
    };
    Some(ElementLocator {
        expression: format!("css({})", quote_text(&selector)),
        phrase: None,
        index,
    })
}

fn is_ordinal(locator: &ElementLocator) -> bool {
    locator
        .phrase
        .as_ref()
        .is_some_and(|phrase| phrase.starts_with(|first: char| first.is_ascii_digit()))
}

fn format_element(tree: &Tree, index: usize) -> String {
    match tree.get_label(index).is_empty() {
        true => tree[index].format_markup(),
        false => tree.format_node(index),
    }
}
