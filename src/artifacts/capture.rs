//! The one procedure by which every output takes a screenshot that can be masked.

use std::sync::Arc;

use image::RgbImage;

use crate::driver::{Detail, Driver, Limits, Wait};
use crate::error::Result;
use crate::secret::{PaintedText, ScreenText, Secrets, find_opaque_regions};
use crate::vision::ImageComparison;

const MAX_CAPTURE_ATTEMPTS: usize = 3;

/// A screenshot that is not masked yet, and the text that it shows.
pub struct Capture {
    pub image: RgbImage,
    pub text: ScreenText,
}

impl Capture {
    pub fn take(driver: &mut dyn Driver, wait: Wait, limits: Limits) -> Result<Self> {
        let before = driver.observe(wait, Detail::Plain, limits)?;
        if let Some(instrumentation) = driver.instrumentation() {
            let (image, samples) = instrumentation.take_screenshot_with_text(limits.deadline)?;
            return Ok(Self { image, text: ScreenText { trees: vec![before.tree], samples } });
        }
        let image = driver.screenshot(limits)?;
        let after = driver.observe(Wait::Nothing, Detail::Plain, limits)?;
        let mut boxes: Vec<_> = find_opaque_regions(&after.tree).collect();
        // The tree of a busy application may be out of date.
        let mut is_complete = !after.request_pending;
        if !before.settled || !Arc::ptr_eq(&before.tree, &after.tree) {
            // The second tree describes only the pixels that were unchanged while it was read.
            let (later_image, scale) =
                (driver.screenshot(limits)?, after.tree.get_scale_factor(&image));
            let comparison = ImageComparison::new(&image, &later_image);
            is_complete &= comparison.is_some();
            let changed = comparison.into_iter().flat_map(|images| images.find_changed_regions());
            boxes.extend(changed.map(|region| region.scale(1.0 / scale)));
        }
        let unreadable = PaintedText { boxes, is_unreadable: true, ..PaintedText::default() };
        let samples = is_complete.then(|| vec![vec![unreadable]]);
        Ok(Self { image, text: ScreenText { trees: vec![before.tree, after.tree], samples } })
    }

    /// Captures again after the page has settled, while the position of a secret is unknown, up to
    /// [`MAX_CAPTURE_ATTEMPTS`] times.
    pub fn take_with_retry(
        driver: &mut dyn Driver,
        limits: Limits,
        secrets: &Secrets,
    ) -> Result<Self> {
        let mut capture = Self::take(driver, Wait::Nothing, limits)?;
        for _ in 1..MAX_CAPTURE_ATTEMPTS {
            if capture.text.find_secret_regions(secrets).is_some() {
                break;
            }
            capture = Self::take(driver, Wait::Settled, limits)?;
        }
        Ok(capture)
    }
}
