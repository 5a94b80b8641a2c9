//! Parts of a page's layout: dialogs, sidebars, bars and navigation.

use super::index::{Support, TreeIndex};
use super::sections::is_dialog;
use crate::tree::{Role, State};

pub const PAGINATION_WORDS: &str = "pagination pager paginator paginate paging-panel laypage";

fn is_container_named(index: &TreeIndex, node: usize, words: &str) -> bool {
    index.get_subtree(node).len() > 1
        && !index[node].role.is_control()
        && !matches!(&*index[node].tag, "html" | "body")
        && index.has_identifier(node, words)
}

pub fn classify_dialog(index: &TreeIndex, node: usize) -> Option<Support> {
    let state = index[node].state;
    let is_styled = is_container_named(index, node, "modal dialog popup");
    let is_inferred = || {
        is_styled && index.count_lines(node) > 1
            || state.contains(State::BOXED) && is_on_backdrop(index, node)
    };
    let is_floating = || {
        state.contains(State::PINNED)
            && !index.get_text(node).is_empty()
            && index.get_bounds(node).height > 80.0
            && classify_sidebar(index, node).is_none()
            && classify_header(index, node).is_none()
    };
    Support::from_conditions(is_dialog(index.tree(), node), is_inferred).or_else(|| {
        (is_styled && !index.get_text(node).is_empty()
            || index[node].role == Role::Window && state.intersects(State::OPAQUE | State::MODAL)
            || is_floating())
        .then_some(Support::Guessed)
    })
}

/// Whether `node` is a centered box over an empty layer that covers the page's text.
fn is_on_backdrop(index: &TreeIndex, node: usize) -> bool {
    let is_backdrop = |backdrop: usize| {
        let end = index.get_end(node);
        index[backdrop].state.contains(State::PINNED | State::BOXED)
            && index.get_bounds(backdrop).area() > index.get_viewport().area() * 0.95
            && index.get_runs(backdrop..node).is_empty()
            && index.get_runs(end..index.get_end(backdrop).max(end)).is_empty()
            && !index.get_runs(0..backdrop).is_empty()
    };
    (node.saturating_sub(3)..node).any(is_backdrop) && index.count_lines(node) > 1 && {
        let (bounds, viewport) = (index.get_bounds(node), index.get_viewport());
        (bounds.center().x - viewport.center().x).abs() < 24.0
            && bounds.width < viewport.width * 0.8
    }
}

/// Whether `node` is a narrow column beside the main content.
pub fn classify_sidebar(index: &TreeIndex, node: usize) -> Option<Support> {
    if index.get_subtree(node).len() < 3 || index.count_runs(node) < 2 {
        return None;
    }
    let (bounds, viewport) = (index.get_bounds(node), index.get_viewport());
    if bounds.width > viewport.width * 0.35 {
        return None;
    }
    let is_at_edge = bounds.x < 8.0 || bounds.right() > viewport.width - 24.0;
    let is_declared = is_at_edge && bounds.height > viewport.height * 0.6
        || index[node].role == Role::Complementary
        || is_container_named(index, node, "sidebar sidenav sider aside drawer");
    let is_beside_content = |sibling: usize| {
        let content = index.get_bounds(sibling);
        content.width > (bounds.width * 1.9).max(viewport.width * 0.4)
            && (content.y - bounds.y).abs() < 60.0
            && content.height > 150.0
            && (content.x >= bounds.right() - 4.0 || content.right() <= bounds.x + 4.0)
    };
    Support::from_conditions(is_declared, || {
        let siblings = [index.get_previous_sibling(node), index.get_next_sibling(node)];
        bounds.height > 100.0
            && index[node].role != Role::Cell
            && siblings.into_iter().flatten().any(is_beside_content)
    })
}

pub fn classify_navigation(index: &TreeIndex, node: usize) -> Option<Support> {
    let is_declared = matches!(index[node].role, Role::Navigation | Role::MenuBar);
    Support::from_conditions(is_declared, || {
        index.get_subtree(node).len() > 2
            && is_container_named(index, node, "nav navbar menu navigation sidebar")
    })
}

/// Whether `node` is the bar at the top of the page.
pub fn classify_header(index: &TreeIndex, node: usize) -> Option<Support> {
    Support::from_conditions(index[node].role == Role::Banner, || {
        index.get_subtree(node).len() > 2 && {
            let (bounds, page) = (index.get_bounds(node), index.get_bounds(0));
            let is_at_top = bounds.y - page.y < 8.0
                || index[node].state.contains(State::PINNED) && bounds.y < 8.0;
            is_at_top
                && bounds.height < 160.0
                && bounds.width > index.get_viewport().width * 0.6
                && (index[node].state.contains(State::BOXED)
                    || classify_navigation(index, node).is_some()
                    || index.has_identifier(node, "header topbar appbar masthead"))
        }
    })
}

pub fn classify_footer(index: &TreeIndex, node: usize) -> Option<Support> {
    let is_declared = index[node].role == Role::ContentInfo;
    Support::from_conditions(is_declared, || is_container_named(index, node, "footer"))
}

/// Whether `node` is a thin bar along the bottom edge of the viewport.
pub fn classify_status_bar(index: &TreeIndex, node: usize) -> Option<Support> {
    Support::from_conditions(is_container_named(index, node, "statusbar status-bar"), || {
        index.get_subtree(node).len() > 2 && {
            let (bounds, viewport) = (index.get_bounds(node), index.get_viewport());
            bounds.height < 40.0
                && bounds.width > viewport.width * 0.9
                && (viewport.bottom() - bounds.bottom()).abs() < 4.0
        }
    })
}

pub fn classify_toolbar(index: &TreeIndex, node: usize) -> Option<Support> {
    let is_declared = index[node].role == Role::Toolbar;
    Support::from_conditions(is_declared, || is_container_named(index, node, "toolbar"))
}

/// Whether the accessible name or an identifier of the container `node` has one of `words`.
pub fn classify_by_name(index: &TreeIndex, node: usize, words: &str) -> Option<Support> {
    let facts = &index[node];
    let is_declared = !facts.name.is_empty()
        && !facts.role.is_control()
        && index.get_subtree(node).len() > 1
        && words.split(' ').any(|word| facts.name.to_lowercase().contains(word));
    Support::from_conditions(is_declared, || is_container_named(index, node, words))
}

/// Whether `node` is a control outside the open modal dialog `modal`, or is inert.
pub fn is_behind_dialog(index: &TreeIndex, node: usize, modal: Option<usize>) -> bool {
    index[node].state.intersects(State::INERT | State::COVERED)
        || modal.is_some_and(|modal| node < modal && !index.contains(node, modal))
}
