//! The text that a screenshot shows, and the search for secrets in it.

use std::sync::Arc;

use serde::Deserialize;

use super::mask::{Mask, find_secret_nodes};
use super::ocr::find_misread_secrets;
use super::redactor::Secrets;
use crate::geometry::Rect;
use crate::tree::{State, Tree};

/// Glyphs and their antialiasing can extend this far outside a box.
const MASK_MARGIN: f64 = 2.0;

/// A text and the boxes in which it is painted, in the coordinates of a tree.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct PaintedText {
    pub text: String,
    pub boxes: Vec<Rect>,
    /// The boxes may show any text.
    pub is_unreadable: bool,
    /// The text may have been painted outside its boxes.
    pub is_moving: bool,
}

/// Everything that is needed to mask one screenshot, also for a secret that is registered later.
pub struct ScreenText {
    /// The snapshots next to the screenshot. There is at least one.
    pub trees: Vec<Arc<Tree>>,
    /// The painted text in document order, for each state of each frame during the screenshot.
    /// `None` if a state may have been missed.
    pub samples: Option<Vec<Vec<PaintedText>>>,
}

/// The regions of a screenshot that must not be output.
#[derive(Default)]
pub struct SecretRegions {
    /// They show a secret.
    pub confirmed: Vec<Rect>,
    /// Their text is unknown.
    pub unreadable: Vec<Rect>,
}

impl SecretRegions {
    pub fn to_mask(&self) -> Mask {
        self.confirmed.iter().chain(&self.unreadable).copied().collect()
    }
}

impl ScreenText {
    /// Returns `None` if a secret may be legible at an unknown position.
    pub fn find_secret_regions(&self, secrets: &Secrets) -> Option<SecretRegions> {
        let mut regions = SecretRegions::default();
        if secrets.is_empty() {
            return Some(regions);
        }
        // The app is not given API keys, so they alone do not justify masking what is unknown.
        let masks_unknown = secrets.has_app_secret();
        if masks_unknown && self.samples.is_none() {
            return None;
        }
        for tree in &self.trees {
            let nodes = find_secret_nodes(tree, secrets).into_iter();
            regions.confirmed.extend(nodes.map(|node| tree[node].rect));
            let misread = find_misread_secrets(tree, secrets).into_iter();
            regions.confirmed.extend(misread.map(|misread| misread.row));
        }
        for sample in self.samples.iter().flatten() {
            for text in find_secret_texts(sample, secrets) {
                if text.is_moving {
                    return None;
                }
                regions.confirmed.extend(&text.boxes);
            }
            let unreadable = sample.iter().filter(|text| masks_unknown && text.is_unreadable);
            regions.unreadable.extend(unreadable.flat_map(|text| &text.boxes));
        }
        for list in [&mut regions.confirmed, &mut regions.unreadable] {
            *list = list.iter().fold(Vec::new(), |mut distinct, region| {
                let region = region.inflate(MASK_MARGIN);
                distinct.extend((!distinct.contains(&region)).then_some(region));
                distinct
            });
        }
        Some(regions)
    }

    /// Approximate memory use.
    pub fn byte_count(&self) -> usize {
        let texts = self.samples.iter().flatten().flatten();
        texts.map(|text| size_of_val(text) + text.text.len()).sum::<usize>()
            + self.trees.iter().map(|tree| size_of_val(tree.nodes())).sum::<usize>()
    }
}

/// Returns the bounds of the nodes of `tree` that have content for which it lists no text.
pub fn find_opaque_regions(tree: &Tree) -> impl Iterator<Item = Rect> {
    let is_opaque =
        |&node: &usize| tree[node].state.contains(State::OPAQUE) && tree.subtree(node).len() == 1;
    tree.get_node_range(None).filter(is_opaque).map(|node| tree[node].rect)
}

/// Returns the texts that contain a secret or a part of one. Markup may split a secret anywhere, or
/// replace its spaces, so the texts are joined both with and without a separator.
fn find_secret_texts<'a>(sample: &'a [PaintedText], secrets: &Secrets) -> Vec<&'a PaintedText> {
    let mut secret_texts = Vec::new();
    for separator in ["", " "] {
        let (mut joined, mut ranges) = (String::new(), Vec::new());
        for PaintedText { text, .. } in sample {
            let start = joined.len();
            for character in text.chars().filter(|character| !is_invisible(*character)) {
                match character.is_whitespace() {
                    true if joined.ends_with(' ') => {}
                    true => joined.push(' '),
                    false => joined.push(character),
                }
            }
            ranges.push(start..joined.len());
            if !joined.ends_with(' ') {
                joined += separator;
            }
        }
        for secret in secrets.find_ranges(&joined) {
            let first = ranges.partition_point(|range| range.end <= secret.start);
            let overlapping = ranges[first..].iter().zip(&sample[first..]);
            let overlapping = overlapping.take_while(|(range, _)| range.start < secret.end);
            secret_texts
                .extend(overlapping.filter(|(range, _)| !range.is_empty()).map(|(_, text)| text));
        }
    }
    secret_texts
}

/// A page inserts a soft hyphen or a zero-width space to let a long word wrap.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{AD}' | '\u{200B}')
}
