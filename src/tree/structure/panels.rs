//! Panels and cards, and the part of a page that a title applies to.

use std::ops::Range;

use super::index::{Support, TreeIndex, is_same_line};
use super::items::{find_item, find_similar_siblings, has_parts, may_be_record_part};
use crate::tree::{Role, State};

/// How many ancestors of a header are searched for the element that it is the header of.
const MAX_HEADER_DEPTH: usize = 8;
const MAX_HEADER_LINE_COUNT: usize = 4;

/// A contiguous range of nodes.
#[derive(Debug, Clone)]
pub struct Section {
    /// The container, or the title if no element contains exactly `nodes`.
    pub node: usize,
    pub nodes: Range<usize>,
    /// Whether the markup determines where it ends.
    pub is_bounded: bool,
}

impl Section {
    pub fn from_container(index: &TreeIndex, node: usize) -> Self {
        Self { node, nodes: index.get_subtree(node), is_bounded: !may_be_record_part(index, node) }
    }
}

/// Whether `node` is a box with content of its own: a card, a panel or a fieldset.
pub fn is_panel(index: &TreeIndex, node: usize) -> bool {
    use Role::*;
    if index.get_subtree(node).len() <= 2 {
        return false;
    }
    match index[node].role {
        Article | Dialog | AlertDialog | Region | TabPanel | RadioGroup | Group | Figure => true,
        Generic | Form | ListItem | Link | Complementary => {
            index.has_identifier(node, "card panel section tile") || is_drawn_box(index, node)
        }
        _ => false,
    }
}

/// Whether `node` has a border or background and is smaller than the page.
fn is_drawn_box(index: &TreeIndex, node: usize) -> bool {
    let state = index[node].state;
    state.contains(State::BOXED) && !state.contains(State::INLINE) && {
        let (bounds, viewport) = (index.get_bounds(node), index.get_viewport());
        bounds.width < viewport.width * 0.75 || bounds.height < viewport.height
    }
}

/// Whether `node` is the header, body or footer of a box: it has no margin on either side.
fn is_box_segment(index: &TreeIndex, node: usize) -> bool {
    let bounds = index.get_bounds(node);
    let outer_box = index.walk_up(node).skip(1).take(3).find(|&outer| is_drawn_box(index, outer));
    outer_box.is_some_and(|outer| index.get_bounds(outer).width - bounds.width < 6.0)
}

pub fn classify_card(index: &TreeIndex, node: usize) -> Option<Support> {
    let is_container = index.get_subtree(node).len() > 1 && !index.get_text(node).is_empty();
    if is_container && index.has_identifier(node, "card tile") {
        return Some(Support::Declared);
    }
    let is_box = |node: usize| {
        matches!(index[node].role, Role::Generic | Role::Group | Role::Region | Role::Article)
            || matches!(index[node].role, Role::ListItem | Role::Link | Role::Form | Role::Button)
    } && is_drawn_box(index, node)
        && has_parts(index, node);
    if !is_container || !is_box(node) {
        return (index[node].role == Role::Article).then_some(Support::Inferred);
    }
    let is_card = |node: usize| is_box(node) && !is_box_segment(index, node);
    let is_multiline = |node: usize| !is_single_line(index, node) || index.count_lines(node) > 1;
    let has_cards = |outer: usize| {
        index
            .get_subtree(outer)
            .skip(1)
            .any(|inner| is_card(inner) && !is_single_line(index, inner))
    };
    // An empty column of a board is not a card.
    if find_similar_siblings(index, node).filter(|&sibling| has_cards(sibling)).count() > 1 {
        return None;
    }
    let is_certain = is_card(node)
        && is_multiline(node)
        && !has_cards(node)
        && !find_similar_siblings(index, node).any(has_cards);
    Some(if is_certain { Support::Inferred } else { Support::Guessed })
}

/// Returns the innermost panel around the text `node`, past a bar that contains only a title.
pub fn find_panel(index: &TreeIndex, node: usize) -> Option<usize> {
    let height = index.get_bounds(node).height;
    index.walk_up(node).find(|&outer| {
        let is_bar = || {
            let is_header_segment = || {
                is_box_segment(index, outer) && find_similar_siblings(index, outer).next().is_none()
            };
            is_single_line(index, outer)
                && (index.get_bounds(outer).height < height + 40.0 || is_header_segment())
                || index.has_identifier(outer, "header heading head title body content footer")
        };
        is_panel(index, outer) && (index.has_identifier(outer, "card panel") || !is_bar())
    })
}

/// Whether the first and the last text of `node` are side by side.
pub fn is_single_line(index: &TreeIndex, node: usize) -> bool {
    match index.get_runs(index.get_subtree(node)) {
        [first, .., last] => {
            is_same_line(index.get_bounds(first.node), index.get_bounds(last.node))
        }
        _ => true,
    }
}

/// Returns the heading, caption or element with a title's class that `node` is or belongs to.
pub fn find_title(index: &TreeIndex, node: usize) -> Option<usize> {
    let ancestors = || index.walk_up(node).take(4);
    ancestors().find(|&outer| matches!(index[outer].role, Role::Heading | Role::Caption)).or_else(
        || {
            ancestors().find(|&outer| {
                index.count_lines(outer) == 1
                    && index.has_identifier(outer, "title heading header legend summary")
            })
        },
    )
}

/// Whether no text precedes `node` in `container`, other than a symbol or an avatar's initials.
pub fn is_leading_text(index: &TreeIndex, container: usize, node: usize) -> bool {
    let preceding = index.text().get_text(container..node);
    preceding.len() < 12 && preceding.chars().filter(|c| c.is_alphabetic()).count() <= 2
}

/// Returns the nodes from the text `node` to the next title of its rank in the same container.
pub fn find_section(index: &TreeIndex, node: usize) -> Option<Section> {
    let title = find_title(index, node);
    let start = title.or(index.walk_wrappers(node).take(3).last()).unwrap_or(node);
    let title_bottom = index.get_bounds(start).bottom();
    let has_content_below = |&outer: &usize| {
        (index.get_end(start)..index.get_end(outer)).any(|later| {
            is_content(index, later) && index.get_bounds(later).y >= title_bottom - 2.0
        })
    };
    let is_last_container = |&outer: &usize| {
        has_content_below(&outer) || is_panel(index, outer) && !is_single_line(index, outer)
    };
    let container = index.walk_up(start).skip(1).find(is_last_container)?;
    let container =
        title.and_then(|title| find_titled_record(index, title, container)).unwrap_or(container);
    let next_title = find_next_title(index, start, index.get_end(container));
    let is_leading = is_leading_text(index, container, start);
    Some(match next_title {
        None if is_leading => Section {
            is_bounded: (is_panel(index, container)
                || title.is_some_and(|title| !may_be_header(index, title, container)))
                && !may_be_record_part(index, container),
            ..Section::from_container(index, container)
        },
        _ => Section {
            node: start,
            nodes: start..next_title.unwrap_or(index.get_end(container)),
            is_bounded: index[start].role == Role::Heading,
        },
    })
}

/// Returns the card or item around `container` that starts with `title` and has no other title of
/// its rank. A title in the header or the body of a card applies to all of the card.
fn find_titled_record(index: &TreeIndex, title: usize, container: usize) -> Option<usize> {
    let is_record = |node: usize| {
        index.has_identifier(node, "card")
            || matches!(index[node].role, Role::ListItem | Role::Article | Role::Row)
    };
    let has_only_title = |&outer: &usize| {
        is_leading_text(index, outer, title)
            && find_next_title(index, title, index.get_end(outer)).is_none()
    };
    let ancestors = index.walk_up(container).take(MAX_HEADER_DEPTH);
    ancestors.take_while(has_only_title).find(|&outer| is_record(outer))
}

/// Whether `container` may be only the header of the section of `title`: it has at most a subtitle
/// and a description, and is followed by content that has no title of its own.
fn may_be_header(index: &TreeIndex, title: usize, container: usize) -> bool {
    let end = index.get_end(container);
    let has_untitled_content = |outer: usize| {
        let next_title = find_next_title(index, title, index.get_end(outer));
        (end..next_title.unwrap_or(index.get_end(outer))).any(|later| is_content(index, later))
    };
    let ancestors = index.walk_up(container).skip(1).take(MAX_HEADER_DEPTH);
    index.count_lines(container) <= MAX_HEADER_LINE_COUNT
        && find_similar_siblings(index, container).next().is_none()
        && ancestors
            .take_while(|&outer| is_leading_text(index, outer, title))
            .any(has_untitled_content)
}

/// Returns the section that the text `node` is the title of, or the item that it names.
pub fn find_titled_section(index: &TreeIndex, node: usize) -> Option<(Section, Support)> {
    let (title, item) = (find_title(index, node), find_item(index, node));
    let item = item.filter(|&item| has_parts(index, item));
    let to_section = |container| Section::from_container(index, container);
    if title.is_some() {
        let section = find_section(index, node);
        let outer_item = item.filter(|&item| {
            section.as_ref().is_none_or(|section| !index.contains(item, section.nodes.end - 1))
        });
        return Some((outer_item.map(to_section).or(section)?, Support::Declared));
    }
    let panel = find_panel(index, node).filter(|&panel| is_leading_text(index, panel, node));
    if let Some(container) = panel.into_iter().chain(item).max() {
        return Some((to_section(container), Support::Inferred));
    }
    let section = find_section(index, node).filter(|_| index.find_control(node).is_none())?;
    let is_delimited =
        section.node != node && !index.contains(section.node, node) || section.nodes.len() < 200;
    Some((section, if is_delimited { Support::Inferred } else { Support::Guessed }))
}

/// Returns the first title before `end` that ranks as high as `title`.
fn find_next_title(index: &TreeIndex, title: usize, end: usize) -> Option<usize> {
    let facts = &index[title];
    let mut headings = index.get_headings(index.get_end(title)..end).iter().copied();
    match facts.role {
        Role::Heading => return headings.find(|&heading| index[heading].level <= facts.level),
        Role::Caption => return None,
        Role::Label => {}
        _ if facts.hints.is_empty() => return headings.next(),
        _ => {}
    }
    // Text that is only styled as a title extends to the next sibling with the same markup.
    let siblings = std::iter::successors(Some(title), |&last| index.get_next_sibling(last));
    let has_same_markup = |&sibling: &usize| {
        index[sibling].tag == facts.tag
            && index[sibling].hints == facts.hints
            && index.count_lines(sibling) == 1
    };
    let is_leading =
        index.get_parent(title).is_some_and(|parent| is_leading_text(index, parent, title));
    siblings.skip(1).find(has_same_markup).or(headings.next().filter(|_| !is_leading))
}

fn is_content(index: &TreeIndex, node: usize) -> bool {
    let facts = &index[node];
    !facts.text.trim().is_empty()
        || facts.role.is_control()
        || matches!(facts.role, Role::Image | Role::Canvas | Role::ProgressBar | Role::Meter)
}

/// Returns the title of `container`: its first heading, or else its first line of text.
pub fn find_container_title(index: &TreeIndex, container: usize) -> Option<usize> {
    let mut lines = index.get_lines(index.get_subtree(container)).take(3).filter(|line| {
        index.text().get_text(line.clone()).chars().filter(|c| c.is_alphanumeric()).count() > 1
    });
    let first_line = index.find_common_ancestor(&lines.next()?);
    let heading = index.get_headings(index.get_subtree(container)).first().copied();
    let heading = heading.filter(|&heading| index.get_lines(container..heading).nth(1).is_none());
    let is_label = index.walk_up(first_line).take(3).any(|outer| index[outer].role == Role::Label);
    let is_title =
        index.find_control(first_line).is_none() && index.count_lines(container) > 1 && !is_label;
    heading.or((is_title && index[first_line].role != Role::Paragraph).then_some(first_line))
}
