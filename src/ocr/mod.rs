//! Text recognition for canvases and for windows that have no accessibility tree.

mod layout;
mod preprocess;
mod tesseract;
mod word;

use std::ops::Range;

use image::RgbImage;
use image::imageops::crop_imm;
pub use tesseract::Tesseract;
use word::Word;

use crate::deadline::Deadline;
use crate::error::Result;
use crate::geometry::{Point, Rect};
use crate::tree::{Node, NodeId};

/// Extra pixel rows recognized above and below a change, so that a text line at its edge is complete.
const CONTEXT_ROWS: u32 = 24;

/// Changes fewer rows apart are recognized together, because each recognition starts Tesseract.
const MAX_MERGE_GAP: u32 = 200;

/// The recognized text of one screen region, updated incrementally.
#[derive(Default)]
pub struct OcrCache {
    image: RgbImage,
    words: Vec<Word>,
}

impl OcrCache {
    /// Recognizes the rows in which `image` differs from the previous image.
    pub fn update(&mut self, image: RgbImage, ocr: &Tesseract, deadline: &Deadline) -> Result<()> {
        if image.dimensions() != self.image.dimensions() {
            *self = Self::default();
        }
        for rows in self.find_stale_rows(&image) {
            let top = rows.start.saturating_sub(CONTEXT_ROWS);
            let bottom = (rows.end + CONTEXT_ROWS).min(image.height());
            let band = crop_imm(&image, 0, top, image.width(), bottom - top).to_image();
            let offset = Point { x: 0.0, y: top.into() };
            let recognized = ocr.recognize_words(&band, deadline)?.into_iter();
            let recognized =
                recognized.map(|word| Word { rect: word.rect.translate(offset), ..word });
            self.words.retain(|word| !word.overlaps_rows(&rows));
            let new_words: Vec<_> = recognized
                .filter(|word| word.overlaps_rows(&rows))
                .filter(|word| {
                    !self.words.iter().any(|existing| existing.rect.contains(word.rect.center()))
                })
                .collect();
            self.words.extend(new_words);
        }
        self.image = image;
        Ok(())
    }

    /// Returns the text as nodes of `owner`, whose screen position is `bounds`. `Node::parent` is an
    /// index into the result. Text that `occluded_regions` may have clipped is marked uncertain.
    pub fn build_nodes(&self, owner: NodeId, bounds: Rect, occluded_regions: &[Rect]) -> Vec<Node> {
        layout::build_nodes(&self.words, &self.image, owner, bounds, occluded_regions)
    }

    fn find_stale_rows(&self, image: &RgbImage) -> Vec<Range<u32>> {
        let stride = (image.width() as usize * 3).max(1);
        let mut old_rows = self.image.chunks_exact(stride);
        let mut bands: Vec<Range<u32>> = Vec::new();
        for (y, row) in (0..).zip(image.chunks_exact(stride)) {
            match bands.last_mut() {
                _ if old_rows.next() == Some(row) => {}
                Some(band) if y < band.end + MAX_MERGE_GAP => band.end = y + 1,
                _ => bands.push(y..y + 1),
            }
        }
        // A word that changed in part is recognized again over its full height.
        let extend_to_words = |rows: Range<u32>| {
            let overlapping = self.words.iter().filter(|word| word.overlaps_rows(&rows));
            overlapping.fold(rows.clone(), |rows, Word { rect, .. }| {
                rows.start.min(rect.y as u32)..rows.end.max(rect.bottom().ceil() as u32)
            })
        };
        bands.into_iter().map(extend_to_words).collect()
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn only_changed_rows_and_the_words_in_them_are_stale() {
        let create_word =
            |y| Word { text: "a".into(), rect: Rect::new(0.0, y, 9.0, 20.0), confidence: 95.0 };
        let mut image = RgbImage::new(10, 600);
        let cache =
            OcrCache { image: image.clone(), words: vec![create_word(10.0), create_word(100.0)] };
        assert_eq!(cache.find_stale_rows(&image), []);

        image.put_pixel(3, 15, Rgb([255; 3]));
        image.put_pixel(3, 500, Rgb([255; 3]));
        assert_eq!(cache.find_stale_rows(&image), [10..30, 500..501]);
    }
}
