//! The screenshot that a report shows for each step.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::frame::get_offset_ms;
use super::screenshot::MaskableScreenshot;
use crate::event::{Attempt, Screenshot};

/// Above this total size, only failures get a screenshot.
const MAX_BYTES: usize = 128 << 20;
/// Bounds the cost of a soft assertion that fails in a loop.
const MAX_FAILURE_COUNT: usize = 50;

/// How a step affects the screen, which decides when its screenshot is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    /// It acts on the current screen, which is captured before it.
    Input,
    /// It leaves the screen unchanged, so it may share the previous step's screenshot.
    Read,
    /// Any other step, such as a navigation. The screen is captured after it.
    Other,
}

#[derive(Clone)]
pub struct CapturedStep {
    pub screenshot: Arc<MaskableScreenshot>,
    /// Whether it was taken at the start of the step, rather than at its end.
    pub is_before: bool,
}

#[derive(Default)]
pub struct StepScreenshots {
    by_index: BTreeMap<usize, CapturedStep>,
    byte_count: usize,
    failure_count: usize,
    /// The indices of the failed steps that have ended since a step last began or passed.
    failed_indices: Vec<usize>,
}

impl CapturedStep {
    pub fn to_screenshot(&self, attempt: &Attempt, path: PathBuf) -> Screenshot {
        let offset_ms = get_offset_ms(attempt, self.screenshot.timestamp);
        Screenshot { offset_ms, path, is_before: self.is_before }
    }
}

impl StepScreenshots {
    pub fn has_capacity(&self) -> bool {
        self.byte_count < MAX_BYTES
    }

    pub fn insert(&mut self, index: usize, captured: CapturedStep) {
        let mut neighbors = self.by_index.values().rev().take(1);
        if !neighbors.any(|other| Arc::ptr_eq(&other.screenshot, &captured.screenshot)) {
            self.byte_count += captured.screenshot.byte_count();
        }
        self.by_index.insert(index, captured);
    }

    pub fn add_failed_step(&mut self, index: usize) {
        self.failed_indices.push(index);
    }

    pub fn clear_failed_steps(&mut self) {
        self.failed_indices.clear();
    }

    /// Takes the indices of the steps that have just failed and need a screenshot.
    pub fn take_failed_steps(&mut self) -> Vec<usize> {
        self.failure_count += 1;
        let mut indices = std::mem::take(&mut self.failed_indices);
        indices.retain(|index| {
            self.failure_count <= MAX_FAILURE_COUNT && !self.by_index.contains_key(index)
        });
        indices
    }

    pub fn into_map(self) -> BTreeMap<usize, CapturedStep> {
        self.by_index
    }
}
