//! Digests of the part of a tree that a query covers. An entry stores these instead of page text,
//! so every hashed input is part of the stored format.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use url::Url;

use super::hasher::StableHasher;
use super::{timestamps, urls};
use crate::geometry::Rect;
use crate::secret::Secrets;
use crate::tree::{ComputedStyle, Role, State, Tree};

pub struct TreeFingerprint {
    pub tree: Arc<Tree>,
    pub within: Option<usize>,
    pub ignore: Vec<usize>,
    phrase: String,
    secrets: Secrets,
    page_url: Option<Url>,
    /// The nodes in `within` and not in `ignore`. An entry refers to a node by its position here.
    included_nodes: Vec<usize>,
    digests: Digests,
    timestamp_nodes: Vec<TimestampNode>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Digests {
    /// Structure, roles, text, values and states, with timestamps masked.
    #[serde(rename = "words")]
    pub content: String,
    pub order: String,
    #[serde(rename = "look")]
    pub style: String,
    /// The title and, if the phrase mentions it, the URL.
    #[serde(rename = "heading")]
    pub metadata: String,
    /// The pixels of the canvases and images that a screenshot does not cover. Empty if there are none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub offscreen_pixels: String,
}

/// An included node whose text contains a time or a date.
pub(super) struct TimestampNode {
    pub index: usize,
    /// The digest of its unmasked content.
    pub digest: String,
}

impl TreeFingerprint {
    /// `tree` should be a snapshot with computed styles.
    pub fn new(
        tree: Arc<Tree>,
        within: Option<usize>,
        ignore: &[usize],
        phrase: &str,
        secrets: &Secrets,
    ) -> Self {
        let is_ignored =
            |index: &usize| ignore.iter().any(|&root| tree.subtree(root).contains(index));
        let mut fingerprint = Self {
            included_nodes: tree
                .get_node_range(within)
                .filter(|index| !is_ignored(index))
                .collect(),
            page_url: Url::parse(&tree.url).ok(),
            tree,
            within,
            ignore: ignore.to_vec(),
            phrase: phrase.into(),
            secrets: secrets.clone(),
            digests: Digests::default(),
            timestamp_nodes: Vec::new(),
        };
        (fingerprint.digests, fingerprint.timestamp_nodes) = fingerprint.compute_digests();
        fingerprint
    }

    fn compute_digests(&self) -> (Digests, Vec<TimestampNode>) {
        let (mut content, mut style) = (StableHasher::default(), StableHasher::default());
        let mut timestamp_nodes = Vec::new();
        for &index in &self.included_nodes {
            let parent = self.tree[index].parent.and_then(|parent| self.find_position(parent));
            content.write_number(parent.unwrap_or(0));
            if self.hash_content(&mut content, index, false) {
                let mut unmasked = StableHasher::default();
                self.hash_content(&mut unmasked, index, true);
                timestamp_nodes.push(TimestampNode { index, digest: unmasked.finish() });
            }
            self.hash_style(&mut style, index);
        }
        let digests = Digests {
            content: content.finish(),
            order: self.compute_order_digest(&self.included_nodes),
            style: style.finish(),
            metadata: self.compute_metadata_digest(),
            offscreen_pixels: self.compute_offscreen_digest(),
        };
        (digests, timestamp_nodes)
    }

    fn compute_offscreen_digest(&self) -> String {
        let mut hasher = None;
        for digest in self.iter_offscreen_digests() {
            hasher.get_or_insert_with(StableHasher::default).write_bytes(digest);
        }
        hasher.map(|hasher| hasher.finish()).unwrap_or_default()
    }

    /// Whether a canvas, an image or a video that a screenshot does not cover has unknown pixels.
    pub(super) fn has_unreadable_offscreen_pixels(&self) -> bool {
        self.iter_offscreen_digests().any(|digest| digest == ComputedStyle::UNREADABLE_PIXELS)
    }

    /// Returns the pixel digests of the included nodes that are not entirely in the viewport.
    fn iter_offscreen_digests(&self) -> impl Iterator<Item = &str> {
        let viewport = Rect::from(self.tree.viewport).inflate(1.0);
        let is_offscreen = move |index: usize| {
            let node = &self.tree[index];
            let is_clipped_by = |bounds: Rect| bounds.union(node.rect).area() > bounds.area() + 1.0;
            let containers = self.tree.ancestors(index).map(|ancestor| &self.tree[ancestor]);
            let mut scroll_containers = containers.filter(|container| {
                container.state.contains(State::SCROLLABLE) || container.role == Role::Frame
            });
            is_clipped_by(viewport)
                || scroll_containers.any(|container| is_clipped_by(container.rect.inflate(1.0)))
        };
        self.included_nodes.iter().filter_map(move |&index| {
            let digest = self.tree[index].look.as_ref()?.pixel_digest.as_str();
            (!digest.is_empty() && is_offscreen(index)).then_some(digest)
        })
    }

    /// Whether the digests are equal. Timestamps are compared only if the phrase mentions time.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        self.digests == other.digests
            && (self.iter_timestamp_digests().eq(other.iter_timestamp_digests())
                || !timestamps::mentions_time(&self.phrase))
    }

    pub(super) fn phrase(&self) -> &str {
        &self.phrase
    }

    pub(super) fn included_nodes(&self) -> &[usize] {
        &self.included_nodes
    }

    pub(super) fn digests(&self) -> &Digests {
        &self.digests
    }

    pub(super) fn timestamp_nodes(&self) -> &[TimestampNode] {
        &self.timestamp_nodes
    }

    pub(super) fn iter_timestamp_digests(&self) -> impl Iterator<Item = &String> {
        self.timestamp_nodes.iter().map(|node| &node.digest)
    }

    /// Returns the position of the node at `index` among the included nodes.
    pub(super) fn find_position(&self, index: usize) -> Option<usize> {
        self.included_nodes.binary_search(&index).ok()
    }

    pub(super) fn find_nodes_by_role(&self, role: Role) -> impl Iterator<Item = usize> {
        self.included_nodes.iter().copied().filter(move |&index| self.tree[index].role == role)
    }

    /// Whether the tree has computed styles. Trees from OCR and AT-SPI do not.
    pub(super) fn has_styles(&self) -> bool {
        self.included_nodes.iter().any(|&index| self.tree[index].look.is_some())
    }

    /// Hashes the role, state and text of the node at `index`. Returns whether a timestamp was masked.
    pub(super) fn hash_content(
        &self,
        hasher: &mut StableHasher,
        index: usize,
        keep_timestamps: bool,
    ) -> bool {
        let node = &self.tree[index];
        hasher.write_bytes(node.role.as_str());
        // Version 1 entries were hashed without these flags.
        let state = node.state - State::HAS_POPUP - State::UNSELECTED;
        hasher.write_number(state.bits() as usize);
        hasher.write_bytes([node.level, node.value.is_some().into()]);
        // The name of a row or a cell includes the text of its ignored descendants.
        let has_ignored_descendant =
            self.ignore.iter().any(|ignored| self.tree.subtree(index).contains(ignored));
        let name = if has_ignored_descendant { "" } else { &node.name };
        let value = node.value.as_deref().unwrap_or_default();
        let texts = [name, &node.text, value, &node.placeholder, &node.tooltip];
        let mut has_masked_timestamp = false;
        for text in texts.into_iter().chain(node.options.iter().map(String::as_str)) {
            let text = self.redact_secrets(text);
            let input = match keep_timestamps {
                true => Cow::Borrowed(&*text),
                false => timestamps::mask_timestamps(&text),
            };
            has_masked_timestamp |= matches!(input, Cow::Owned(_));
            hasher.write_bytes(&*input);
        }
        has_masked_timestamp
    }

    /// Hashes the colors and images of the node at `index`.
    pub(super) fn hash_style(&self, hasher: &mut StableHasher, index: usize) {
        let (node, page_url) = (&self.tree[index], self.page_url.as_ref());
        let Some(style) = &node.look else { return hasher.write_number(0) };
        for color in [style.color, style.background, style.border] {
            hasher.write_bytes(color.as_ref().map_or(&[][..], |color| color));
        }
        hasher.write_bytes(&*self.redact_secrets(&urls::make_css_portable(&style.paint, page_url)));
        if node.role != Role::Link {
            hasher.write_bytes(&*self.redact_secrets(&urls::make_portable(&node.url, page_url)));
        }
        // A leaf without text conveys its meaning by size (a progress bar) or by class (an icon).
        if self.tree.subtree(index).len() == 1 && node.text.is_empty() {
            hasher.write_number(node.rect.width.round() as usize);
            hasher.write_number(node.rect.height.round() as usize);
            if node.name.is_empty() && node.has_visual_content() {
                // Generated identifiers contain digits, and change with every build.
                (node.hints.split(' '))
                    .filter(|identifier| !identifier.contains(char::is_numeric))
                    .for_each(|identifier| hasher.write_bytes(identifier));
            }
        }
    }

    /// Hashes the visual order of `nodes`: top to bottom, and siblings left to right.
    pub(super) fn compute_order_digest(&self, nodes: &[usize]) -> String {
        let get_top_left = |position: &usize| {
            let rect = self.tree[nodes[*position]].rect;
            (rect.y.round() as i64, rect.x.round() as i64)
        };
        // Fixed and sticky subtrees move relative to the page on scroll, so each is ordered separately.
        let mut layers = BTreeMap::<Option<usize>, Vec<usize>>::new();
        let mut layer_root: Option<usize> = None;
        for (position, &index) in nodes.iter().enumerate() {
            layer_root = layer_root
                .filter(|&root| self.tree.subtree(root).contains(&index))
                .or(self.tree[index].state.contains(State::PINNED).then_some(index));
            layers.entry(layer_root).or_default().push(position);
        }
        let mut hasher = StableHasher::default();
        for mut layer in layers.into_values() {
            layer.sort_by_cached_key(get_top_left);
            layer.iter().for_each(|&position| hasher.write_number(position));
            layer.sort_by_cached_key(|position| {
                (self.tree[nodes[*position]].parent, get_top_left(position).1)
            });
            layer.iter().for_each(|&position| hasher.write_number(position));
        }
        hasher.finish()
    }

    fn compute_metadata_digest(&self) -> String {
        let mut hasher = StableHasher::default();
        if self.within.is_none() {
            hasher.write_bytes(&*self.redact_secrets(&self.tree.title));
        }
        if urls::mentions_url(&self.phrase) {
            let url = urls::make_portable(&self.tree.url, self.page_url.as_ref());
            hasher.write_bytes(&*self.redact_secrets(&url));
        }
        hasher.finish()
    }

    /// Replaces secrets with placeholders. The NUL prefix distinguishes the result from page text that
    /// contains the same placeholder literally.
    fn redact_secrets<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match !text.is_empty() && self.secrets.is_present_in(text) {
            true => format!("\0{}", self.secrets.insert_placeholders(text)).into(),
            false => text.into(),
        }
    }
}
