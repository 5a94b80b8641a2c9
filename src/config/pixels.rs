//! Options of the commands that compare pixels.

use std::time::Duration;

use super::macros::options;
use super::setting::Fraction;

options! {
    /// Options of `find_image`.
    pub struct FindImageOptions {
        /// Overrides `find_timeout`.
        timeout: Option<Duration> = None,
        /// The minimum correlation between the image and a screen region, which allows colors and
        /// details to differ. By default, the region must look the same as the image.
        confidence: Option<Fraction> = None,
    }
}

options! {
    /// Options of `assert_screenshot`.
    pub struct AssertScreenshotOptions {
        /// Overrides `assert_timeout`.
        timeout: Option<Duration> = None,
        /// The maximum fraction of pixels that may differ from the baseline.
        threshold: Fraction = Fraction(0.0),
        /// Makes this a soft assertion: after a failure the test continues, and fails at its end.
        soft: bool = false,
    }
}
