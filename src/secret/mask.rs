//! Masks the regions of a screenshot in which a secret is legible.

use image::RgbImage;

use super::redactor::Secrets;
use crate::geometry::Rect;
use crate::tree::{State, Tree};
use crate::vision;

/// Stored baselines and cache entries contain this color.
pub const MASK_COLOR: [u8; 3] = [64; 3];

/// Regions to mask, in the coordinates of a tree.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mask {
    regions: Vec<Rect>,
}

impl Mask {
    pub fn regions(&self) -> &[Rect] {
        &self.regions
    }

    /// Fills the regions with [`MASK_COLOR`]. `scale_factor` is the number of pixels per tree unit.
    pub fn apply(&self, image: &mut RgbImage, scale_factor: f64) {
        for region in &self.regions {
            vision::fill_rect(image, region.scale(scale_factor), MASK_COLOR);
        }
    }
}

impl FromIterator<Rect> for Mask {
    fn from_iter<I: IntoIterator<Item = Rect>>(regions: I) -> Self {
        Self { regions: regions.into_iter().collect() }
    }
}

/// Returns the innermost nodes that show a whole secret, in reverse document order.
pub fn find_secret_nodes(tree: &Tree, secrets: &Secrets) -> Vec<usize> {
    if secrets.is_empty() {
        return Vec::new();
    }
    let mut contains_secret = vec![false; tree.nodes().len()];
    let mut secret_nodes = Vec::new();
    for index in tree.get_node_range(None).rev() {
        let node = &tree[index];
        let mut texts = [&node.text, &node.placeholder].into_iter().chain(&node.value);
        let is_in_name = tree.subtree(index).len() == 1 && secrets.is_present_in(&node.name);
        let is_split_across_children = || {
            !contains_secret[index]
                && tree.children(index).any(|child| tree[child].state.contains(State::INLINE))
                && secrets.is_present_in(&tree.get_text(index))
        };
        if texts.any(|text| secrets.is_present_in(text)) || is_in_name || is_split_across_children()
        {
            contains_secret[index] = true;
            secret_nodes.push(index);
        }
        if let Some(parent) = node.parent {
            contains_secret[parent] |= contains_secret[index];
        }
    }
    secret_nodes
}
