//! Scrolls through a virtual list, which renders only the options that are in view.

use crate::driver::Input;
use crate::geometry::{Point, Rect};
use crate::tree::Tree;

/// The maximum number of elements between an option's text and the list's scroll container.
const MAX_CONTAINER_DEPTH: usize = 6;

/// The fraction of the container's height to scroll by, so that consecutive views overlap.
const SCROLL_FRACTION: f64 = 0.8;

/// Scrolls to the top of a list, and then down to its end.
#[derive(Default)]
pub struct ListScanner {
    has_reached_top: bool,
}

impl ListScanner {
    /// Returns the input that shows the next part of the list around `option`, or `None` if the
    /// list is not virtual or its end is in view.
    pub fn get_next_input(&mut self, tree: &Tree, option: usize) -> Option<[Input; 2]> {
        let (container, content) = find_scroll_bounds(tree, option)?;
        self.has_reached_top |= content.y > container.y - 1.0;
        let distance = match self.has_reached_top {
            false => content.y - container.y,
            true => (content.bottom() - container.bottom()).min(container.height * SCROLL_FRACTION),
        };
        let pointer = container.intersection(tree.viewport.into())?.center();
        (!self.has_reached_top || distance >= 1.0)
            .then_some([Input::Move(pointer), Input::Wheel(Point { x: 0.0, y: distance })])
    }
}

/// Returns the bounds of the scroll container of `option`, and of the taller child that reserves
/// space for all options.
fn find_scroll_bounds(tree: &Tree, option: usize) -> Option<(Rect, Rect)> {
    let ancestors = tree.ancestors(option).take(MAX_CONTAINER_DEPTH);
    ancestors
        .filter(|&container| tree[container].rect.height < f64::from(tree.viewport.height))
        .find_map(|container| {
            let bounds = tree[container].rect;
            let mut children = tree.children(container).map(|child| tree[child].rect);
            let overflows = |child: &Rect| child.height > bounds.height + tree[option].rect.height;
            Some((bounds, children.find(overflows)?))
        })
}
