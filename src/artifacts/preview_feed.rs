//! The screens of a running attempt, for the live page.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::frame::Frame;
use super::step_screenshots::CapturedStep;
use crate::event::Attempt;
use crate::secret::Secrets;

/// The recorder writes unmasked images, and a reader gets only masked ones.
pub struct PreviewFeed {
    has_viewer: Box<dyn Fn() -> bool + Send + Sync>,
    images: Mutex<FeedImages>,
}

#[derive(Default)]
struct FeedImages {
    latest_frame: Option<Frame>,
    /// By step index.
    steps: BTreeMap<usize, CapturedStep>,
    update_count: usize,
}

impl PreviewFeed {
    pub fn new(has_viewer: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { has_viewer: Box::new(has_viewer), images: Mutex::default() }
    }

    /// Increases whenever an image is added.
    pub fn count_updates(&self) -> usize {
        self.images.lock().update_count
    }

    pub fn get_latest_timestamp(&self) -> Option<Timestamp> {
        self.images.lock().latest_frame.as_ref().map(Frame::timestamp)
    }

    /// Returns `None` if there is no frame, or if it cannot be masked.
    pub fn encode_latest_frame(&self, secrets: &Secrets) -> Option<Arc<[u8]>> {
        let frame = self.images.lock().latest_frame.clone()?;
        frame.encode_masked(secrets)
    }

    /// Returns `None` if the step has no screenshot, or if it cannot be masked.
    pub fn encode_step_screenshot(&self, index: usize, secrets: &Secrets) -> Option<Arc<[u8]>> {
        let screenshot = self.images.lock().steps.get(&index)?.screenshot.clone();
        screenshot.encode_masked(secrets)
    }

    /// Sets the `screenshot` of each step that has one. `format_path` receives the step's index.
    pub fn attach_screenshots(&self, attempt: &mut Attempt, format_path: impl Fn(usize) -> String) {
        for (&index, captured) in &self.images.lock().steps {
            let screenshot = captured.to_screenshot(attempt, format_path(index).into());
            if let Some(step) = attempt.steps.get_mut(index) {
                step.screenshot = Some(screenshot);
            }
        }
    }

    pub(super) fn has_viewer(&self) -> bool {
        (self.has_viewer)()
    }

    pub(super) fn set_latest_frame(&self, frame: Frame) {
        let mut images = self.images.lock();
        images.latest_frame = Some(frame);
        images.update_count += 1;
    }

    pub(super) fn add_step(&self, index: usize, captured: CapturedStep) {
        let mut images = self.images.lock();
        images.steps.insert(index, captured);
        images.update_count += 1;
    }
}
