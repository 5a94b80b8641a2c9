//! Collections of repeated items, and their titles.

use std::collections::BTreeMap;
use std::ops::Range;

use super::index::{Support, TreeIndex, is_same_line};
use super::items::{find_collection, find_item, has_parts, is_item};
use super::panels::{classify_card, is_single_line};
use super::regions::{classify_footer, classify_header, classify_navigation, classify_sidebar};
use crate::tree::{Role, State};

pub struct Collection {
    /// The table, or the parent of `items`.
    pub node: usize,
    pub items: Vec<usize>,
    /// Whether the items are records, and not navigation, form fields or label-value pairs.
    pub is_content: bool,
    /// Whether a title or an accessible name applies directly to it.
    pub is_titled: bool,
}

pub fn find_collections(index: &TreeIndex, nodes: Range<usize>) -> Vec<Collection> {
    let mut items_by_collection: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for item in nodes.filter(|&node| is_item(index, node)) {
        items_by_collection.entry(find_collection(index, item)).or_default().push(item);
    }
    let build = |(node, items): (usize, Vec<usize>)| {
        let preceding = index.get_runs(0..node).last().map(|run| run.node);
        let is_titled = !index[node].name.is_empty()
            || preceding.is_some_and(|run| {
                find_collection_titles(index, node)
                    .into_iter()
                    .any(|title| index.contains(title, run))
            });
        Collection { node, is_content: is_content(index, node, &items), is_titled, items }
    };
    items_by_collection.into_iter().map(build).collect()
}

fn is_content(index: &TreeIndex, collection: usize, items: &[usize]) -> bool {
    let is_page_frame = |outer: usize| {
        classify_navigation(index, outer).is_some()
            || classify_header(index, outer).is_some()
            || classify_footer(index, outer) == Some(Support::Declared)
            || classify_sidebar(index, outer).is_some() && index.get_bounds(outer).width < 240.0
            || matches!(index[outer].role, Role::Toolbar | Role::TabList | Role::Menu)
            || outer == collection && index[outer].role == Role::Form
    };
    let is_record = |&item: &usize| {
        let subtree = index.get_subtree(item);
        let is_short = index.count_lines(item) <= 2;
        let has_text_field =
            index.get_fields(subtree.clone()).iter().any(|&node| !index[node].role.is_checkable());
        let has_control = subtree.clone().any(|inner| index[inner].role.is_control());
        let has_number = || {
            index
                .get_runs(subtree.clone())
                .iter()
                .any(|run| !index.get_text(run.node).contains(char::is_alphabetic))
        };
        let is_layout = subtree.len() > 150 || index.get_bounds(item).height > 500.0;
        index[item].role == Role::Row
            || has_parts(index, item)
                && index[item].role != Role::Form
                && !is_layout
                && !(is_short && (has_text_field || !has_control && has_number()))
    };
    let sample = &items[..items.len().min(8)];
    (items.len() > 1 || index[items[0]].role != Role::Group)
        && sample.iter().filter(|item| is_record(item)).count() * 2 > sample.len()
        && !index.walk_up(collection).any(is_page_frame)
}

/// Returns the caption of `collection`, or else the short line before it and the heading of the
/// section that it is in.
pub fn find_collection_titles(index: &TreeIndex, collection: usize) -> Vec<usize> {
    let is_title = |&child: &usize| matches!(index[child].role, Role::Caption | Role::Heading);
    if let Some(caption) = index.tree().children(collection).take(2).find(is_title) {
        return vec![caption];
    }
    let runs = index.get_runs(0..collection).iter().rev().map(|run| run.node);
    let line = runs.take(4).find(|&run| index.find_control(run).is_none()).filter(|&run| {
        let is_in_item =
            find_item(index, run).is_some_and(|item| !index.contains(item, collection));
        !is_in_item && !index.get_text(run).contains(|c: char| c.is_ascii_digit())
    });
    let heading = index.get_headings(0..collection).last().copied().filter(|&heading| {
        let mut wrappers =
            index.walk_up(heading).skip(1).take_while(|&outer| !index.contains(outer, collection));
        wrappers.all(|wrapper| is_single_line(index, wrapper) || index.count_lines(wrapper) <= 3)
    });
    line.into_iter().chain(heading).collect()
}

/// Whether `node` is a column of a board: one of several titled, side-by-side containers of cards.
pub fn is_board_column(index: &TreeIndex, node: usize) -> bool {
    let has_cards = |column: usize| {
        let is_card =
            |inner| classify_card(index, inner).is_some_and(|support| support != Support::Guessed);
        index
            .get_subtree(column)
            .skip(1)
            .any(|inner| is_card(inner) && index.count_lines(inner) < index.count_lines(column))
    };
    let is_tall = |column: usize| index.count_lines(column) > 1 && !is_single_line(index, column);
    let Some(parent) = index.get_parent(node).filter(|_| is_tall(node)) else { return false };
    let bounds = index.get_bounds(node);
    let is_peer = |sibling: usize| {
        let other = index.get_bounds(sibling);
        index[sibling].tag == index[node].tag
            && index[sibling].state.contains(State::BOXED)
                == index[node].state.contains(State::BOXED)
            && is_same_line(bounds, other)
            && (bounds.width - other.width).abs() < 8.0
    };
    let mut siblings = index.tree().children(parent).take(12);
    siblings.all(is_peer)
        && index.tree().children(parent).take(12).filter(|&node| has_cards(node)).count() > 1
}
