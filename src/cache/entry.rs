//! The stored format of a cache entry: a response, and the data that validates it for a later page.

use base64::prelude::*;
use image::RgbImage;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::dependencies::LocationDependencies;
use super::fingerprint::{Digests, TreeFingerprint};
use super::key::{CacheKey, QueryKind};
use super::response::QueryResponse;
use super::screenshot::QueryScreenshot;
use super::timestamps;
use crate::error::Result;
use crate::geometry::Rect;
use crate::secret::Mask;
use crate::tree::{Role, State};
use crate::vision;

/// Without a tree, a card is assumed to extend this many pixels from its button.
const CARD_MARGIN: f64 = 200.0;

/// Without a tree, a row or column is assumed to extend this many pixels from its button.
const LINE_MARGIN: f64 = 16.0;

/// The typical correlation of two buttons that differ only in their label.
const MIN_CANDIDATE_CORRELATION: f64 = 0.6;

const MAX_SUMMARY_CHARS: usize = 200;

/// All rectangles are in the pixel coordinates of the entry's screenshot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CacheEntry {
    pub kind: QueryKind,
    pub phrase: String,
    pub created: Timestamp,
    /// Its `nodes` are positions among the fingerprint's included nodes, not tree indices.
    #[serde(rename = "answer")]
    pub response: QueryResponse,
    /// Set if the response is exactly one located element or region.
    #[serde(rename = "place")]
    pub(super) location: Option<CachedLocation>,
    #[serde(rename = "outline")]
    pub(super) digests: Digests,
    #[serde(rename = "clocks")]
    pub(super) timestamps: Vec<CachedTimestamp>,
    #[serde(rename = "veiled")]
    pub(super) masked_regions: Vec<Rect>,
    /// A Base64 PNG. `None` if the queried element was outside the viewport.
    #[serde(rename = "picture")]
    pub screenshot: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct CachedLocation {
    pub rect: Rect,
    /// The located node, or the node that contains the located region.
    pub node: Option<NodeReference>,
    /// The regions in which no pixel may differ.
    #[serde(rename = "guards")]
    pub exact_match_regions: Vec<Rect>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct NodeReference {
    pub role: Role,
    /// The 0-based index of the node among those with `role`.
    pub ordinal: usize,
    #[serde(rename = "surroundings")]
    pub dependency_digest: String,
}

/// A node whose text contains a time or a date.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct CachedTimestamp {
    /// The digest of the node's unmasked content.
    #[serde(rename = "text")]
    pub digest: String,
    pub rect: Option<Rect>,
    /// Whether the response cites the node.
    #[serde(rename = "cited")]
    pub is_evidence: bool,
    /// Whether it differed between two passing runs with the same response.
    #[serde(rename = "varies")]
    pub is_volatile: bool,
}

impl CacheEntry {
    pub(super) fn new(
        key: &CacheKey,
        response: &QueryResponse,
        fingerprint: &TreeFingerprint,
        screenshot: &QueryScreenshot,
    ) -> Result<Self> {
        let contains =
            |outer: usize, inner: usize| fingerprint.tree.subtree(outer).contains(&inner);
        let timestamp_nodes = fingerprint.timestamp_nodes().iter();
        let timestamps = timestamp_nodes.zip(screenshot.timestamp_regions()).map(|(node, rect)| {
            // A node without a region only repeats a timestamp in its name, so citing one of its
            // descendants does not cite it.
            let is_evidence = response.nodes.iter().any(|&cited| {
                contains(cited, node.index) || (rect.is_some() && contains(node.index, cited))
            });
            let digest = node.digest.clone();
            CachedTimestamp { digest, rect: *rect, is_evidence, is_volatile: false }
        });
        let positions = response.nodes.iter().filter_map(|&node| fingerprint.find_position(node));
        let mut entry = Self {
            kind: key.kind,
            phrase: key.phrase.clone(),
            created: Timestamp::now(),
            response: QueryResponse {
                nodes: positions.collect(),
                region: response.region.map(|region| screenshot.transform().to_pixels(region)),
                ..response.clone()
            },
            location: match (key.kind, &response.nodes[..], response.region) {
                (QueryKind::Find, [], Some(region)) => {
                    Some(CachedLocation::from_region(region, fingerprint, screenshot))
                }
                (QueryKind::Find, [node], None) => {
                    Some(CachedLocation::from_node(*node, fingerprint, screenshot))
                }
                _ => None,
            },
            digests: fingerprint.digests().clone(),
            timestamps: timestamps.collect(),
            masked_regions: screenshot.masked_regions().to_vec(),
            screenshot: None,
        };
        entry.set_screenshot(screenshot.image())?;
        Ok(entry)
    }

    /// Returns a short description of the response.
    pub fn summarize_response(&self) -> String {
        match (self.kind, &self.response.value, self.response.nodes.len()) {
            (_, value, _) if !value.is_null() => {
                crate::tree::truncate_text(&value.to_string(), MAX_SUMMARY_CHARS)
            }
            _ if self.response.region.is_some() => "a region".into(),
            (QueryKind::Extract, ..) | (_, _, 0) => "not found".into(),
            (_, _, 1) => "1 element".into(),
            (_, _, count) => format!("{count} elements"),
        }
    }

    /// Returns the bounds of the located element or region, in screenshot pixels.
    pub fn get_target_bounds(&self) -> Option<Rect> {
        self.location.as_ref().map(|location| location.rect)
    }

    /// Returns an empty image if the entry has no screenshot, and `None` if decoding fails.
    pub fn decode_screenshot(&self) -> Option<RgbImage> {
        let Some(encoded) = &self.screenshot else { return Some(RgbImage::default()) };
        vision::decode_image(&BASE64_STANDARD.decode(encoded).ok()?).ok()
    }

    fn set_screenshot(&mut self, image: &RgbImage) -> Result<()> {
        let png = (!image.is_empty()).then(|| vision::encode_png(image)).transpose()?;
        self.screenshot = png.map(|png| BASE64_STANDARD.encode(png));
        Ok(())
    }

    /// Masks those of `regions` that are not masked yet.
    pub(super) fn mask_regions(&mut self, regions: impl Iterator<Item = Rect>) -> Result<()> {
        let mask: Mask = regions.filter(|region| !self.masked_regions.contains(region)).collect();
        if !mask.regions().is_empty()
            && let Some(mut image) = self.decode_screenshot()
        {
            mask.apply(&mut image, 1.0);
            self.masked_regions.extend(mask.regions());
            self.set_screenshot(&image)?;
        }
        Ok(())
    }

    /// If `previous` has the same response and digests, marks as volatile each timestamp that
    /// differs from it and that neither response cites.
    pub(super) fn mark_volatile_timestamps(&mut self, previous: &Self) {
        let is_same_response = self.response.value == previous.response.value
            && (self.kind != QueryKind::FindAll || self.response.nodes == previous.response.nodes);
        let both_have_evidence =
            !self.response.nodes.is_empty() && !previous.response.nodes.is_empty();
        if is_same_response
            && both_have_evidence
            && self.digests == previous.digests
            && !timestamps::mentions_time(&self.phrase)
        {
            for (current, previous) in self.timestamps.iter_mut().zip(&previous.timestamps) {
                current.is_volatile |= !current.is_evidence
                    && !previous.is_evidence
                    && (previous.is_volatile || current.digest != previous.digest);
            }
        }
    }
}

impl CachedLocation {
    fn from_node(
        target: usize,
        fingerprint: &TreeFingerprint,
        screenshot: &QueryScreenshot,
    ) -> Self {
        let tree = &fingerprint.tree;
        let dependencies = LocationDependencies::new(fingerprint, target);
        let get_bounds = |index: usize| screenshot.transform().to_pixels(tree[index].rect);
        let is_in_canvas =
            tree.ancestors(target).any(|ancestor| tree[ancestor].state.contains(State::OPAQUE));
        let mut regions: Vec<_> = dependencies.find_unreadable_nodes().map(get_bounds).collect();
        if is_in_canvas || !fingerprint.has_styles() {
            regions.extend(dependencies.nodes().iter().copied().map(get_bounds));
            let candidates = dependencies.candidates().iter().copied().map(get_bounds);
            regions.extend(candidates.flat_map(|rect| estimate_context_regions(rect, screenshot)));
        }
        regions
            .retain(|region| region.intersection(vision::get_bounds(screenshot.image())).is_some());
        let reference = NodeReference {
            role: tree[target].role,
            ordinal: dependencies.candidates().partition_point(|&candidate| candidate < target),
            dependency_digest: dependencies.compute_digest(),
        };
        Self { rect: get_bounds(target), node: Some(reference), exact_match_regions: regions }
    }

    fn from_region(
        region: Rect,
        fingerprint: &TreeFingerprint,
        screenshot: &QueryScreenshot,
    ) -> Self {
        let (tree, image) = (&fingerprint.tree, screenshot.image());
        let rect = screenshot.transform().to_pixels(region);
        let container = (fingerprint.included_nodes().iter().copied().rev())
            .filter(|&index| tree[index].look.is_some())
            .filter(|&index| tree[index].rect.contains(region.center()))
            .min_by_key(|&index| tree[index].rect.area() as u64);
        let mut location = match container {
            Some(container) => Self::from_node(container, fingerprint, screenshot),
            None => Self { rect, node: None, exact_match_regions: Vec::new() },
        };
        // A container is compared in full. Without one, the candidates are the template matches.
        let template = vision::crop_image(image, rect).filter(|_| container.is_none());
        let matches = template.iter().flat_map(|template| {
            vision::match_template(image, template, MIN_CANDIDATE_CORRELATION)
        });
        let candidates = matches.map(|found| found.rect).chain([rect]);
        let regions = candidates.flat_map(|rect| estimate_context_regions(rect, screenshot));
        location.exact_match_regions.extend(regions.chain([location.rect]));
        Self { rect, ..location }
    }
}

/// Estimates the card, the row and the column of `rect`, for a target that has no tree structure.
fn estimate_context_regions(rect: Rect, screenshot: &QueryScreenshot) -> [Rect; 3] {
    let (image_bounds, line) = (vision::get_bounds(screenshot.image()), rect.inflate(LINE_MARGIN));
    [
        rect.inflate(CARD_MARGIN),
        Rect { x: 0.0, width: image_bounds.width, ..line },
        Rect { y: 0.0, height: image_bounds.height, ..line },
    ]
}
