//! The screenshot of the part of a page that a query covers.

use std::sync::Arc;

use image::RgbImage;

use super::fingerprint::TreeFingerprint;
use super::thresholds::Thresholds;
use super::timestamps;
use crate::geometry::{Point, Rect};
use crate::secret::ScreenText;
use crate::tree::State;
use crate::vision::{self, ImageComparison};

/// Glyphs and their antialiasing can extend this many pixels outside an element's bounds.
const PADDING: f64 = 2.0;

pub struct QueryScreenshot {
    /// Empty if the queried element is outside the viewport.
    image: RgbImage,
    transform: PixelTransform,
    /// Excluded from comparisons.
    masked_regions: Vec<Rect>,
    /// The region of each of the fingerprint's timestamp nodes, if it can be ignored.
    timestamp_regions: Vec<Option<Rect>>,
    /// Locates the secrets that the test registers later.
    pub text: Option<Arc<ScreenText>>,
}

/// Converts between tree coordinates and the pixels of a cropped screenshot.
#[derive(Clone, Copy)]
pub(super) struct PixelTransform {
    /// The viewport's top-left corner, in screenshot pixels.
    offset: Point,
    /// Pixels per tree unit.
    scale_factor: f64,
}

impl QueryScreenshot {
    /// `frame` covers the whole viewport. `masked_regions` are in tree coordinates.
    pub fn new(fingerprint: &TreeFingerprint, frame: &RgbImage, masked_regions: &[Rect]) -> Self {
        let tree = &fingerprint.tree;
        let scale_factor = tree.get_scale_factor(frame);
        let crop_bounds = match fingerprint.within {
            Some(node) => round_to_pixels(tree[node].rect.scale(scale_factor)),
            None => vision::get_bounds(frame),
        };
        let offset = Point { x: -crop_bounds.x.max(0.0), y: -crop_bounds.y.max(0.0) };
        let transform = PixelTransform { offset, scale_factor };
        // Ignoring a timestamp that overlaps a canvas would also ignore that part of the canvas.
        let canvases: Vec<_> = (fingerprint.included_nodes().iter().map(|&index| &tree[index]))
            .filter(|node| node.state.contains(State::OPAQUE) && node.look.is_some())
            .map(|node| node.rect)
            .collect();
        let timestamp_regions = fingerprint.timestamp_nodes().iter().map(|timestamp| {
            let node = &tree[timestamp.index];
            let renders_timestamp =
                tree.subtree(timestamp.index).len() == 1 || timestamps::has_timestamp(&node.text);
            let is_on_canvas = canvases.iter().any(|rect| rect.intersection(node.rect).is_some());
            (renders_timestamp && !is_on_canvas).then(|| transform.to_padded_pixels(node.rect))
        });
        let masked_regions = masked_regions.iter().map(|&rect| transform.to_padded_pixels(rect));
        Self {
            image: vision::crop_image(frame, crop_bounds).unwrap_or_default(),
            transform,
            masked_regions: masked_regions.collect(),
            timestamp_regions: timestamp_regions.collect(),
            text: None,
        }
    }

    pub(super) fn image(&self) -> &RgbImage {
        &self.image
    }

    pub(super) fn transform(&self) -> PixelTransform {
        self.transform
    }

    pub(super) fn masked_regions(&self) -> &[Rect] {
        &self.masked_regions
    }

    pub(super) fn timestamp_regions(&self) -> &[Option<Rect>] {
        &self.timestamp_regions
    }

    /// Whether all pixels are equal, except in timestamps and masked regions.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        let ignored: Vec<_> =
            self.iter_ignored_regions().chain(other.iter_ignored_regions()).collect();
        match ImageComparison::new(&self.image, &other.image) {
            Some(comparison) => comparison.ignoring(&ignored).measure_difference().pixel_count == 0,
            None => self.image == other.image,
        }
    }

    /// Whether `region`, in tree coordinates, is within the default `element` threshold in `current`.
    pub fn is_region_unchanged(&self, region: Rect, current: &Self) -> bool {
        self.compute_similarity(region, &current.image, current.transform.to_pixels(region))
            >= Thresholds::default().get_min_similarity()
    }

    /// Returns the correlation of `region` (in tree coordinates) with `other_bounds` (in pixels) of
    /// `other_image`. Returns 1 if both are outside their images.
    pub(super) fn compute_similarity(
        &self,
        region: Rect,
        other_image: &RgbImage,
        other_bounds: Rect,
    ) -> f64 {
        let Rect { x, y, .. } = self.transform.to_pixels(region);
        let bounds = Rect { x, y, ..other_bounds };
        // The padding gives a uniform rectangle an edge to correlate.
        match (
            vision::crop_image(other_image, other_bounds.inflate(PADDING)),
            vision::crop_image(&self.image, bounds.inflate(PADDING)),
        ) {
            (Some(other_crop), Some(crop)) => vision::compute_correlation(&other_crop, &crop),
            (None, None) => 1.0,
            _ => 0.0,
        }
    }

    fn iter_ignored_regions(&self) -> impl Iterator<Item = Rect> {
        self.timestamp_regions.iter().flatten().chain(&self.masked_regions).copied()
    }
}

impl PixelTransform {
    pub fn to_pixels(self, rect: Rect) -> Rect {
        round_to_pixels(rect.scale(self.scale_factor)).translate(self.offset)
    }

    pub fn to_padded_pixels(self, rect: Rect) -> Rect {
        self.to_pixels(rect).inflate(PADDING)
    }

    pub fn to_tree(self, rect: Rect) -> Rect {
        rect.translate(Point { x: -self.offset.x, y: -self.offset.y })
            .scale(1.0 / self.scale_factor)
    }
}

fn round_to_pixels(rect: Rect) -> Rect {
    Rect::new(
        rect.x.round(),
        rect.y.round(),
        rect.width.round().max(1.0),
        rect.height.round().max(1.0),
    )
}
