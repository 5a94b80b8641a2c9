//! Pixel-by-pixel comparison of two images.

use std::collections::BTreeMap;

use image::{GrayImage, Luma, Rgb, RgbImage};
use imageproc::region_labelling::{Connectivity, connected_components};

use super::transform::get_pixel_ranges;
use crate::geometry::Rect;

/// The maximum channel difference that is ignored. Antialiased edges round differently in a partial repaint.
const TOLERANCE: u8 = 3;

/// Changes in adjacent tiles of this size form one region.
const TILE_SIZE: u32 = 8;

/// Two images of the same size.
#[derive(Clone, Copy)]
pub struct ImageComparison<'a> {
    before: &'a RgbImage,
    after: &'a RgbImage,
    ignored: &'a [Rect],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Difference {
    pub pixel_count: u64,
    /// The fraction of all pixels that changed, from 0 to 1.
    pub ratio: f64,
}

impl<'a> ImageComparison<'a> {
    /// Returns `None` if the sizes differ or the images are empty.
    pub fn new(before: &'a RgbImage, after: &'a RgbImage) -> Option<Self> {
        let comparable = before.dimensions() == after.dimensions() && !before.is_empty();
        comparable.then_some(Self { before, after, ignored: &[] })
    }

    #[must_use]
    pub fn ignoring(self, ignored: &'a [Rect]) -> Self {
        Self { ignored, ..self }
    }

    pub fn measure_difference(&self) -> Difference {
        let mut pixels = 0;
        self.for_each_changed_row(|_, flags| {
            // The sum of a chunk's flags fits in a byte, and summing bytes vectorizes well.
            let parts = flags.chunks(512).map(|part| part.iter().sum::<u8>());
            pixels += parts.map(u64::from).sum::<u64>();
        });
        Difference { pixel_count: pixels, ratio: pixels as f64 / (self.after.len() / 3) as f64 }
    }

    /// Returns the bounding boxes of the groups of changed pixels, from top to bottom.
    pub fn find_changed_regions(&self) -> Vec<Rect> {
        let mut tile_bounds = BTreeMap::<(u32, u32), Rect>::new();
        self.for_each_changed_pixel(|x, y| {
            let pixel = Rect::new(x.into(), y.into(), 1.0, 1.0);
            let changed = tile_bounds.entry((x / TILE_SIZE, y / TILE_SIZE)).or_insert(pixel);
            *changed = changed.union(pixel);
        });
        // Pad by one tile in each dimension: imageproc cannot label a 1x1 image.
        let (width, height) =
            (self.after.width() / TILE_SIZE + 2, self.after.height() / TILE_SIZE + 2);
        let tiles = GrayImage::from_fn(width, height, |x, y| {
            Luma([tile_bounds.contains_key(&(x, y)).into()])
        });
        let labels = connected_components(&tiles, Connectivity::Eight, Luma([0]));
        let mut regions = BTreeMap::<u32, Rect>::new();
        for (tile, changed) in tile_bounds {
            let region = regions.entry(labels[tile][0]).or_insert(changed);
            *region = region.union(changed);
        }
        regions.into_values().collect()
    }

    /// Renders `after`, faded, with each changed pixel in red.
    pub fn render_diff(&self) -> RgbImage {
        let mut diff = self.after.clone();
        diff.iter_mut().for_each(|channel| *channel = 192 + *channel / 4);
        self.for_each_changed_pixel(|x, y| diff.put_pixel(x, y, Rgb([230, 0, 0])));
        diff
    }

    fn for_each_changed_pixel(&self, mut visit: impl FnMut(u32, u32)) {
        self.for_each_changed_row(|y, flags| {
            let pixels = (0..).zip(flags.iter().step_by(3));
            pixels.filter(|(_, flag)| **flag != 0).for_each(|(x, _)| visit(x, y));
        });
    }

    /// `visit` receives one byte per channel of the row: 1 in the first channel of each changed
    /// pixel, otherwise 0. Working on bytes instead of pixels lets the compiler vectorize every loop.
    fn for_each_changed_row(&self, mut visit: impl FnMut(u32, &[u8])) {
        let stride = self.after.width() as usize * 3;
        let ignored: Vec<_> = self
            .ignored
            .iter()
            .filter_map(|region| get_pixel_ranges(self.after, *region))
            .collect();
        let first_channels = [1, 0, 0].repeat(stride / 3);
        let (mut deltas, mut flags) = (vec![0; stride + 2], vec![0; stride]);
        let rows = self.before.chunks_exact(stride).zip(self.after.chunks_exact(stride));
        for (y, (before, after)) in (0..).zip(rows).filter(|(_, (before, after))| before != after) {
            for (deltas, (before, after)) in deltas.iter_mut().zip(before.iter().zip(after)) {
                *deltas = before.abs_diff(*after);
            }
            let channels = deltas.iter().zip(&deltas[1..]).zip(&deltas[2..]).zip(&first_channels);
            for (flag, (((red, green), blue), first)) in flags.iter_mut().zip(channels) {
                *flag = u8::from((*red).max(*green).max(*blue) > TOLERANCE) & first;
            }
            for (columns, _) in ignored.iter().filter(|(_, rows)| rows.contains(&y)) {
                flags[columns.start as usize * 3..columns.end as usize * 3].fill(0);
            }
            visit(y, &flags);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::vision::samples::{compose_screen, create_blank_image, create_button_image};

    #[test]
    fn groups_changes_into_regions_and_skips_ignored_regions() {
        let (before, button) = (create_blank_image(200, 120), create_button_image(1));
        let after = compose_screen(&[(&button, 3, 5), (&button, 150, 90)]);
        let boxes = [Rect::new(3.0, 5.0, 40.0, 20.0), Rect::new(150.0, 90.0, 40.0, 20.0)];
        let comparison = ImageComparison::new(&before, &after).unwrap();
        assert_eq!(comparison.find_changed_regions(), boxes);
        assert_eq!(comparison.ignoring(&boxes[..1]).find_changed_regions(), boxes[1..]);
        assert_eq!(comparison.ignoring(&boxes).measure_difference().pixel_count, 0);
    }

    #[test]
    fn fully_different_images_have_a_ratio_of_one() {
        let (before, after) = (create_blank_image(700, 2), RgbImage::new(700, 2));
        assert_eq!(ImageComparison::new(&before, &after).unwrap().measure_difference().ratio, 1.0);
        assert!(ImageComparison::new(&before, &create_blank_image(2, 700)).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn pixel_count_matches_a_scalar_loop(bytes in prop::collection::vec(0..6u8, 7 * 5 * 3)) {
            let after = RgbImage::from_raw(7, 5, bytes).unwrap();
            let expected = after.pixels().filter(|pixel| pixel.0.iter().any(|channel| *channel > TOLERANCE));
            let actual = ImageComparison::new(&RgbImage::new(7, 5), &after).unwrap().measure_difference();
            prop_assert_eq!(actual.pixel_count, expected.count() as u64);
        }
    }
}
