//! Detects that the agent's steps no longer change the page, or repeat in a cycle.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::pattern;
use super::text_snapshot::{Line, TextSnapshot};
use crate::model::Part;
use crate::tree::{State, Tree};

/// The number of repetitions that counts as a loop.
const LOOP_THRESHOLD: usize = 3;

pub struct LoopDetector {
    initial_state_hash: u64,
    steps: Vec<StepRecord>,
}

/// The actions of one step, and the page state after them.
#[derive(PartialEq)]
struct StepRecord {
    actions: Vec<String>,
    /// Whether a UI action was attempted. After a refused action, a different one may still work.
    has_ui_action: bool,
    state_hash: u64,
}

/// Hashes the URL, the content and the scroll position, ignoring timestamps. `screenshot` is
/// included only if `tree` has a node with unreadable content, such as a canvas.
pub fn hash_page_state(url: &str, tree: &Tree, screenshot: Option<&Part>) -> u64 {
    let mut hasher = DefaultHasher::new();
    url.hash(&mut hasher);
    for Line { item, nodes } in TextSnapshot::new(tree).lines() {
        let node = &tree[nodes.start];
        let is_focused_field = node.state.contains(State::FOCUSED | State::EDITABLE);
        (pattern::mask_timestamps(&item.text), &item.value, &item.state).hash(&mut hasher);
        (node.rect.y as i64, is_focused_field).hash(&mut hasher);
    }
    if let Some(Part::Png(bytes)) = screenshot
        && tree.nodes().iter().any(|node| node.state.contains(State::OPAQUE))
    {
        bytes.hash(&mut hasher);
    }
    hasher.finish()
}

impl LoopDetector {
    pub fn new(initial_state_hash: u64) -> Self {
        Self { initial_state_hash, steps: Vec::new() }
    }

    pub fn record_step(&mut self, actions: Vec<String>, has_ui_action: bool, state_hash: u64) {
        self.steps.push(StepRecord { actions, has_ui_action, state_hash });
    }

    /// Counts the consecutive most recent steps that did not change the state.
    pub fn count_stagnant_steps(&self) -> u32 {
        let hashes = self.steps.iter().rev().map(|step| step.state_hash);
        let hashes = hashes.chain([self.initial_state_hash]);
        let pairs = hashes.clone().zip(hashes.skip(1));
        pairs.take_while(|(current, previous)| current == previous).count() as u32
    }

    /// Whether [`LOOP_THRESHOLD`] consecutive steps ended in the same state, or the same step
    /// reached the same state that many times. Revisiting a state is not enough: a task may return
    /// to a list after each item.
    pub fn is_looping(&self) -> bool {
        let Some(last) = self.steps.last() else { return false };
        let consecutive =
            self.steps.iter().rev().take_while(|step| step.state_hash == last.state_hash);
        consecutive.filter(|step| step.has_ui_action).count() >= LOOP_THRESHOLD
            || self.steps.iter().filter(|step| *step == last).count() >= LOOP_THRESHOLD
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_loop_index(steps: &[(&str, u64)]) -> Option<usize> {
        let mut detector = LoopDetector::new(0);
        steps.iter().position(|(action, state_hash)| {
            detector.record_step(vec![action.to_string()], true, *state_hash);
            detector.is_looping()
        })
    }

    #[test]
    fn unchanged_state_and_cycles_are_loops_but_revisiting_a_state_is_not() {
        assert_eq!(find_loop_index(&[("a", 0), ("b", 0), ("c", 0), ("d", 0)]), Some(2));
        assert_eq!(find_loop_index(&[("on", 1), ("off", 0)].repeat(4)), Some(4));
        let revisits = [("a", 1), ("back", 0), ("b", 2), ("home", 0), ("c", 3), ("up", 0)];
        assert_eq!(find_loop_index(&revisits), None);
    }
}
