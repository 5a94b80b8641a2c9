//! The reference image of a screen region. A region has no node to track, so an action on it
//! compares pixels.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use image::RgbImage;

use crate::geometry::Rect;
use crate::vision;

/// The margin gives a single-color region an edge to correlate.
const MARGIN_PIXELS: f64 = 2.0;

/// Low enough to accept the hover tint of a button.
const MIN_CORRELATION: f64 = 0.9;

/// The pixels of a region at the time it was found.
pub struct RegionTemplate {
    /// In screenshot pixels.
    bounds: Rect,
    pixels: RgbImage,
    /// The number of the last step that found the region or acted on it.
    verified_step: AtomicU64,
}

impl RegionTemplate {
    /// Returns `None` if `bounds`, in screenshot pixels, is outside `screenshot`.
    pub fn crop_from(screenshot: &RgbImage, bounds: Rect, step_number: u64) -> Option<Arc<Self>> {
        let bounds = bounds.inflate(MARGIN_PIXELS);
        let pixels = vision::crop_image(screenshot, bounds)?;
        Some(Arc::new(Self { bounds, pixels, verified_step: step_number.into() }))
    }

    /// Whether a step before `step_number` may have scrolled or covered the region.
    pub fn needs_verification(&self, step_number: u64) -> bool {
        step_number > self.verified_step.load(Ordering::Relaxed) + 1
    }

    pub fn mark_verified(&self, step_number: u64) {
        self.verified_step.store(step_number, Ordering::Relaxed);
    }

    /// Whether `screenshot` shows the template at its original position.
    pub fn matches(&self, screenshot: &RgbImage) -> bool {
        vision::crop_image(screenshot, self.bounds).is_some_and(|current| {
            current == self.pixels
                || vision::compute_correlation(&current, &self.pixels) >= MIN_CORRELATION
        })
    }
}
