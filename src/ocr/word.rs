//! A word that Tesseract recognized.

use std::ops::Range;

use crate::geometry::Rect;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Word {
    pub text: String,
    pub rect: Rect,
    /// From 0 to 100.
    pub confidence: f64,
}

impl Word {
    pub fn overlaps_rows(&self, rows: &Range<u32>) -> bool {
        self.rect.y < rows.end.into() && self.rect.bottom() > rows.start.into()
    }
}
