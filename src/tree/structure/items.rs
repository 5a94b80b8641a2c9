//! Repeated items: table rows, list items, and similar siblings that have no role.

use super::index::{Support, TreeIndex, is_same_line};
use super::tables::{find_table, is_data_row};
use crate::tree::{Role, State};

/// How many descendants contribute to a node's shape.
const MAX_SHAPE_NODES: usize = 48;

/// Whether `node` is one entry of a list, a table or a grid of cards.
pub fn classify_item(index: &TreeIndex, node: usize) -> Option<Support> {
    index.item_supports.get_or_compute(node, || match index[node].role {
        Role::Row => is_data_row(index, node).then_some(Support::Declared),
        Role::ListItem | Role::Article | Role::Option | Role::TreeItem => Some(Support::Declared),
        _ => {
            (is_repeated(index, node) && !is_part_of_item(index, node)).then_some(Support::Inferred)
        }
    })
}

pub fn is_item(index: &TreeIndex, node: usize) -> bool {
    classify_item(index, node).is_some()
}

/// Whether the list item `node` may be only one line of a record: its whole list is repeated.
pub fn may_be_record_part(index: &TreeIndex, node: usize) -> bool {
    let is_repeated_list = |list: usize| {
        let mut wrappers = index.walk_wrappers(list).take(3);
        wrappers.any(|wrapper| find_similar_siblings(index, wrapper).next().is_some())
    };
    index[node].role == Role::ListItem && index.get_parent(node).is_some_and(is_repeated_list)
}

/// Returns the innermost item around `node` that [has parts](has_parts), or else the innermost one.
pub fn find_item(index: &TreeIndex, node: usize) -> Option<usize> {
    let mut items = index.walk_up(node).filter(|&ancestor| is_item(index, ancestor));
    let innermost = items.next()?;
    if has_parts(index, innermost) {
        return Some(innermost);
    }
    // The entries of a submenu are items of their own, but a row's list of actions is not.
    let is_row = |&outer: &usize| {
        index[outer].role == Role::Row
            || index.get_bounds(outer).height < index.get_bounds(innermost).height + 80.0
                && is_same_line(index.get_bounds(outer), index.get_bounds(innermost))
                && !is_stacked(index, innermost)
    };
    items.find(|&outer| has_parts(index, outer)).filter(is_row).or(Some(innermost))
}

/// Whether `node` has a text and something else: another line of text or a control.
pub fn has_parts(index: &TreeIndex, node: usize) -> bool {
    let text_length = index.get_text(node).len();
    let is_separate_control = |inner: usize| {
        (index[inner].role.is_control() || index[inner].state.contains(State::CLICKABLE))
            && index.get_text(inner).len() < text_length
    };
    match index.count_lines(node) {
        0 => false,
        1 => index.get_subtree(node).skip(1).take(MAX_SHAPE_NODES).any(is_separate_control),
        _ => true,
    }
}

/// Returns the node that identifies the collection of `item`: its table, or its parent past the
/// wrappers that contain only `item`.
pub fn find_collection(index: &TreeIndex, item: usize) -> usize {
    let table = (index[item].role == Role::Row).then(|| find_table(index, item)).flatten();
    table.or(index.get_parent(item)).unwrap_or(item)
}

/// Returns up to two siblings on each side of `node` that have the same structure.
pub fn find_similar_siblings(index: &TreeIndex, node: usize) -> impl Iterator<Item = usize> {
    let previous = std::iter::successors(Some(node), |&last| index.get_previous_sibling(last));
    let next = std::iter::successors(Some(node), |&last| index.get_next_sibling(last));
    let siblings = next.skip(1).take(2).chain(previous.skip(1).take(2));
    siblings.filter(move |&sibling| is_similar(index, node, sibling))
}

fn is_repeated(index: &TreeIndex, node: usize) -> bool {
    use Role::*;
    (matches!(index[node].role, Generic | Group | Link | Paragraph | Form | Region | Figure)
        || index[node].role == Button && index.count_lines(node) > 2)
        && index.repetitions.get_or_compute(node, || {
            index.get_subtree(node).len() > 2
                && has_parts(index, node)
                && (find_similar_siblings(index, node).next().is_some()
                    || index.has_identifier(node, "item") && index.count_lines(node) < 12)
        })
}

/// Whether a repeated `node` is a column of a row or lies in a table cell.
fn is_part_of_item(index: &TreeIndex, node: usize) -> bool {
    let bounds = index.get_bounds(node);
    let is_column = !index[node].state.contains(State::BOXED) && !is_stacked(index, node);
    index.walk_up(node).skip(1).take(8).any(|outer| match index[outer].role {
        Role::Row => index.get_bounds(outer).height < 200.0,
        role => {
            is_column
                && index.get_bounds(outer).height < bounds.height.min(120.0) + 60.0
                && (role == Role::ListItem || is_repeated(index, outer))
        }
    })
}

/// Whether `node` has a similar sibling above or below it.
fn is_stacked(index: &TreeIndex, node: usize) -> bool {
    let bounds = index.get_bounds(node);
    find_similar_siblings(index, node)
        .any(|sibling| !is_same_line(bounds, index.get_bounds(sibling)))
}

fn is_similar(index: &TreeIndex, left: usize, right: usize) -> bool {
    let get_first_class = |node: usize| {
        let first_class = index[node].hints.bytes().take_while(|&byte| byte != b' ');
        first_class.filter(|byte| !byte.is_ascii_digit())
    };
    if index[left].tag != index[right].tag || index[left].role != index[right].role {
        return false;
    }
    let shares_class = || {
        let mut classes = index[left].hints.split_ascii_whitespace();
        classes.any(|class| index[right].hints.split_ascii_whitespace().any(|other| other == class))
    };
    let is_same_class = get_first_class(left).eq(get_first_class(right));
    if !is_same_class && !shares_class() {
        return false;
    }
    let [left_shape, right_shape] =
        [left, right].map(|node| index.shapes.get_or_compute(node, || compute_shape(index, node)));
    let shared = (left_shape & right_shape).count_ones();
    let total = (left_shape | right_shape).count_ones();
    let is_named_class = is_same_class && !index[left].hints.is_empty();
    shared * 10 >= total * if is_named_class { 4 } else { 7 }
}

/// Returns a Bloom filter of the tag and parent tag of each descendant.
fn compute_shape(index: &TreeIndex, node: usize) -> u128 {
    let hash_node = |inner: usize| {
        let parent_tag = index.get_parent(inner).map_or("", |parent| &index[parent].tag);
        let bytes = index[inner].tag.bytes().chain(*b"<").chain(parent_tag.bytes());
        bytes.fold(7_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % 127
    };
    let descendants = index.get_subtree(node).skip(1).take(MAX_SHAPE_NODES);
    descendants.fold(0, |shape, inner| shape | 1 << hash_node(inner))
}
