//! Hit testing: finds the point at which to click a node, or the action that must come first.

use super::backend::{Window, WindowId};
use super::snapshot::{DesktopSnapshot, is_floating};
use crate::driver::Aim;
use crate::geometry::{Point, Rect};
use crate::tree::{Role, State, Tree};

/// The points to test, as fractions of a node's width and height.
const TEST_POINTS: [(f64, f64); 5] =
    [(0.5, 0.5), (0.5, 0.85), (0.5, 0.15), (0.15, 0.5), (0.85, 0.5)];

pub(super) enum ReachAction {
    Done(Aim),
    Raise(WindowId),
    /// Holds the pointer position and wheel delta to use if the application cannot scroll on request.
    Scroll(Option<(Point, Point)>),
}

/// With `offset`, only the point at that distance from the node's top left corner is tested.
pub(super) fn find_reach_action(
    snapshot: &DesktopSnapshot,
    index: usize,
    offset: Option<Point>,
) -> ReachAction {
    let (tree, node) = (&*snapshot.tree, &snapshot.tree[index]);
    let Some(window) = snapshot.find_owner_window(index) else {
        return ReachAction::Done(Aim::Gone);
    };
    if node.state.contains(State::INERT) {
        let modal = tree.nodes().iter().rfind(|candidate| {
            candidate.state.contains(State::MODAL) && !candidate.state.contains(State::INERT)
        });
        return ReachAction::Done(Aim::Covered(modal.map(|modal| modal.id)));
    }
    if node.state.contains(State::DISABLED) {
        return ReachAction::Done(Aim::Disabled);
    }
    if let Some(menu) = find_blocking_menu(snapshot, index, window) {
        return ReachAction::Done(Aim::Covered(Some(tree[menu].id)));
    }
    let is_in_popup = is_floating(tree.nodes(), index);
    // An option can be wider than the pop-up that displays it.
    let popups = snapshot.windows.iter().filter(|window| is_in_popup && !window.is_top_level());
    let overlaps = popups.filter_map(|popup| popup.rect.intersection(node.rect));
    let bounds =
        overlaps.max_by(|left, right| left.area().total_cmp(&right.area())).unwrap_or(node.rect);
    let visible_bounds = get_scroll_containers(tree, index)
        .filter(|_| !is_in_popup)
        .map(|container| tree[container].rect)
        .chain([tree.viewport.into()])
        .try_fold(bounds, Rect::intersection)
        .filter(|_| !node.state.contains(State::SCROLLED_AWAY));
    let Some(visible_bounds) = visible_bounds else {
        return ReachAction::Scroll(compute_wheel_input(tree, index));
    };

    let get_point = |(x_fraction, y_fraction): (f64, f64)| Point {
        x: visible_bounds.x + visible_bounds.width * x_fraction,
        y: visible_bounds.y + visible_bounds.height * y_fraction,
    };
    let test_point = |point: Point| match snapshot.find_window_at(point) {
        Some(topmost) if topmost.id == window.id => match find_overlay(tree, index, point) {
            Some(overlay) => ReachAction::Done(Aim::Covered(Some(tree[overlay].id))),
            None => ReachAction::Done(Aim::At(point)),
        },
        Some(topmost) if !topmost.is_top_level() => match snapshot.find_window_index(topmost) {
            None if is_in_popup => ReachAction::Done(Aim::At(point)),
            popup => ReachAction::Done(Aim::Covered(popup.map(|popup| tree[popup].id))),
        },
        Some(topmost)
            if !window.active && window.frame.contains(point) && topmost.is_top_level() =>
        {
            ReachAction::Raise(window.id)
        }
        Some(topmost) => ReachAction::Done(Aim::Covered(
            snapshot.find_window_index(topmost).map(|topmost| tree[topmost].id),
        )),
        None => ReachAction::Done(Aim::OutOfReach),
    };
    match offset.map(|offset| node.rect.get_point_at(offset)) {
        Some(point) if visible_bounds.contains(point) => return test_point(point),
        Some(_) => return ReachAction::Done(Aim::OutOfReach),
        None => {}
    }
    let hit = TEST_POINTS
        .into_iter()
        .map(get_point)
        .map(test_point)
        .find(|action| matches!(action, ReachAction::Done(Aim::At(_))));
    hit.unwrap_or_else(|| test_point(get_point(TEST_POINTS[0])))
}

/// Returns an open menu, which would consume a click anywhere else by closing.
fn find_blocking_menu(snapshot: &DesktopSnapshot, index: usize, window: &Window) -> Option<usize> {
    let tree = &snapshot.tree;
    let is_menu_container = |candidate: usize| {
        matches!(tree[candidate].role, Role::MenuBar | Role::Menu | Role::Combobox)
    };
    if !window.is_top_level() || tree.ancestors(index).any(is_menu_container) {
        return None;
    }
    (0..tree.nodes().len()).find(|&candidate| {
        let find_popup = || snapshot.find_window_at(tree[candidate].rect.center());
        matches!(tree[candidate].role, Role::Menu | Role::Listbox)
            && find_popup().is_some_and(|popup| !popup.is_top_level())
            && (tree[candidate].parent.is_none() || is_floating(tree.nodes(), candidate))
    })
}

/// Returns the node of the same window that covers `point`: a popover or a table header.
fn find_overlay(tree: &Tree, index: usize, point: Point) -> Option<usize> {
    let root = tree.ancestors(index).last().unwrap_or(index);
    let is_in_popup = is_floating(tree.nodes(), index);
    tree.subtree(root).find(|&candidate| {
        let is_overlay = match tree[candidate].role {
            Role::Dialog | Role::AlertDialog | Role::Menu => !is_in_popup,
            Role::ColumnHeader => !is_in_popup && tree[index].role != Role::Table,
            _ => false,
        };
        let is_related =
            tree.subtree(candidate).contains(&index) || tree.subtree(index).contains(&candidate);
        is_overlay && !is_related && tree[candidate].rect.contains(point)
    })
}

/// Returns the scrollable ancestors of the node at `index`, innermost first.
fn get_scroll_containers(tree: &Tree, index: usize) -> impl Iterator<Item = usize> {
    tree.ancestors(index).filter(|&ancestor| tree[ancestor].state.contains(State::SCROLLABLE))
}

/// Returns the pointer position and wheel delta that scroll toward the node at `index`. The position
/// is on a scroll bar: over the content, the wheel could change a spin button or a slider.
fn compute_wheel_input(tree: &Tree, index: usize) -> Option<(Point, Point)> {
    let target = tree[index].rect;
    let container = get_scroll_containers(tree, index)
        .find(|&container| !tree[container].rect.contains(target.center()))?;
    let (viewport, center) = (tree[container].rect, target.center());
    let is_vertical = !(viewport.y..viewport.bottom()).contains(&center.y);
    let scroll_bar = tree.subtree(container).find(|&candidate| {
        let is_vertical_bar = tree[candidate].rect.height > tree[candidate].rect.width;
        tree[candidate].role == Role::ScrollBar
            && is_vertical_bar == is_vertical
            && get_scroll_containers(tree, candidate).next() == Some(container)
    })?;
    // The distance per notch differs between toolkits, so scroll part of the way and check again.
    let delta = match is_vertical {
        true => Point { x: 0.0, y: (center.y - viewport.center().y) * 0.6 },
        false => Point { x: (center.x - viewport.center().x) * 0.6, y: 0.0 },
    };
    Some((tree[scroll_bar].rect.center(), delta))
}
