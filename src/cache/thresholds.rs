//! The limits on pixel differences between an entry and the current screenshot.

const DEFAULT_MAX_DIFF_RATIO: f64 = 0.05;
const DEFAULT_MIN_SIMILARITY: f64 = 0.8;

/// The `thresholds` option. `None` selects the default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Thresholds {
    pub screen: Option<f64>,
    pub element: Option<f64>,
}

impl Thresholds {
    /// Returns the largest allowed fraction of differing pixels in the screenshot.
    pub(super) fn get_max_diff_ratio(self) -> f64 {
        self.screen.unwrap_or(DEFAULT_MAX_DIFF_RATIO)
    }

    /// Returns the lowest allowed correlation between the stored and the current element.
    pub(super) fn get_min_similarity(self) -> f64 {
        self.element.unwrap_or(DEFAULT_MIN_SIMILARITY)
    }
}
