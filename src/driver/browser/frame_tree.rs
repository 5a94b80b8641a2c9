//! A mirror of each document's nodes, updated by deltas, and the merge of all frames into one tree.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;

use super::backend::{ObjectHandle, Pending};
use super::execution_context::ExecutionContext;
use crate::error::Result;
use crate::geometry::{Point, Rect, Size};
use crate::tree::{ComputedStyle, Facts, Node, Role, State, Tree};

/// The changes since the previous walk, from `injected/utility/delta.js`.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Delta {
    too_large: bool,
    walk_id: u32,
    order: Splice,
    facts: Vec<(u32, Facts)>,
    /// Groups of a node id, a [`RelativeBox`] and the node's child count.
    geometries: Vec<i64>,
    styles: Option<Vec<ComputedStyle>>,
    viewport: Viewport,
}

/// Keeps the start and the end of the list of nodes, and replaces the rest with the nodes `ids`.
#[derive(Deserialize, Default)]
struct Splice {
    prefix_length: usize,
    suffix_length: usize,
    ids: Vec<u32>,
}

/// The offset from the parent's box and the size, in layout units.
type RelativeBox = [i64; 4];

const UNITS_PER_PIXEL: f64 = 64.0;

#[derive(Clone, Default)]
struct MirrorNode {
    /// The injected script's id.
    id: u32,
    child_count: usize,
    relative_box: RelativeBox,
    facts: Arc<Facts>,
}

#[derive(Deserialize, Default, PartialEq)]
struct Viewport {
    scroll: Point,
    size: Size,
    url: String,
    title: String,
}

pub struct FrameTree {
    pub context: ExecutionContext,
    /// The sequence number of the last walk that was applied.
    walk_id: u32,
    /// `None` for a tab's main frame, or until the owner is resolved.
    pub owner: Option<FrameOwner>,
    /// A handle to the document, which the deep scan consumes.
    pub document: Option<Pending<Option<ObjectHandle>>>,
    /// In document order.
    nodes: Vec<MirrorNode>,
    indices_by_id: HashMap<u32, usize>,
    styles: Option<Vec<ComputedStyle>>,
    viewport: Viewport,
}

/// The element that embeds a frame.
#[derive(Clone, Copy, Deserialize)]
pub struct FrameOwner {
    #[serde(skip)]
    pub context_serial: u32,
    pub id: u32,
    /// The offset of the frame's viewport in the element's bounds.
    inset: Point,
}

impl FrameTree {
    pub fn new(context: ExecutionContext, document: Pending<Option<ObjectHandle>>) -> Self {
        let (nodes, indices_by_id, viewport) = Default::default();
        Self {
            context,
            walk_id: 0,
            owner: None,
            document: Some(document),
            nodes,
            indices_by_id,
            styles: None,
            viewport,
        }
    }

    pub fn walk_id(&self) -> u32 {
        self.walk_id
    }

    /// Returns whether anything changed.
    pub fn apply_delta(&mut self, delta: Delta) -> Result<bool> {
        if delta.too_large {
            return Err(Tree::build_size_error());
        }
        let Splice { prefix_length, suffix_length, ids } = delta.order;
        let removed = prefix_length..self.nodes.len() - suffix_length;
        let is_same_order = removed.is_empty() && ids.is_empty();
        let is_unchanged = is_same_order
            && delta.facts.is_empty()
            && delta.geometries.is_empty()
            && (&delta.styles, &delta.viewport) == (&self.styles, &self.viewport);
        if !is_same_order {
            self.replace_nodes(removed, &ids);
        }
        for (id, facts) in delta.facts {
            self.nodes[self.indices_by_id[&id]].facts = Arc::new(facts);
        }
        for &[id, relative_box @ .., child_count] in delta.geometries.as_chunks::<6>().0 {
            let node = &mut self.nodes[self.indices_by_id[&(id as u32)]];
            (node.relative_box, node.child_count) = (relative_box, child_count as usize);
        }
        (self.walk_id, self.styles, self.viewport) = (delta.walk_id, delta.styles, delta.viewport);
        Ok(!is_unchanged)
    }

    fn replace_nodes(&mut self, removed: Range<usize>, ids: &[u32]) {
        let new_node = MirrorNode::default();
        let build_node = |&id: &u32| {
            let previous = self.indices_by_id.get(&id).map(|&index| &self.nodes[index]);
            MirrorNode { id, ..previous.unwrap_or(&new_node).clone() }
        };
        let inserted: Vec<_> = ids.iter().map(build_node).collect();
        self.nodes.splice(removed, inserted);
        self.indices_by_id =
            self.nodes.iter().enumerate().map(|(index, node)| (node.id, index)).collect();
    }

    /// Yields each node with its parent's index and its bounds in document coordinates.
    fn iter_nodes(&self) -> impl Iterator<Item = (&MirrorNode, Option<usize>, Rect)> {
        // A node's index and origin, once for each of its children that is yet to come.
        let mut pending_parents: Vec<(usize, [i64; 2])> = Vec::new();
        self.nodes.iter().enumerate().map(move |(index, node)| {
            let (parent, parent_origin) = pending_parents.pop().unzip();
            let [parent_x, parent_y] = parent_origin.unwrap_or_default();
            let [x, y, width, height] = node.relative_box;
            let (x, y) = (parent_x + x, parent_y + y);
            pending_parents.extend(std::iter::repeat_n((index, [x, y]), node.child_count));
            let [x, y, width, height] = [x, y, width, height]
                .map(|units| (units as f64 / UNITS_PER_PIXEL * 10.0).round() / 10.0);
            (node, parent, Rect { x, y, width, height })
        })
    }

    /// The tree of this document, with each of `frames` inserted under its owner element.
    pub fn merge_frames(&self, frames: &[&Self]) -> Result<Tree> {
        let mut nodes = Vec::with_capacity(self.nodes.len());
        self.append_nodes(frames, None, Point::default(), &mut nodes);
        let mut tree = Tree::new(nodes, self.viewport.size)?;
        (tree.url, tree.title) = (self.viewport.url.clone(), self.viewport.title.clone());
        Ok(tree)
    }

    /// `origin` is the position of this frame's viewport in the tab's viewport.
    fn append_nodes(
        &self,
        frames: &[&Self],
        owner_index: Option<usize>,
        origin: Point,
        nodes: &mut Vec<Node>,
    ) {
        let offset =
            Point { x: origin.x - self.viewport.scroll.x, y: origin.y - self.viewport.scroll.y };
        let viewport_bounds = Rect::from(self.viewport.size).translate(origin);
        let mut merged_indices = Vec::with_capacity(self.nodes.len());
        for (local_index, (mirror, parent, bounds)) in self.iter_nodes().enumerate() {
            let mut node = Node {
                id: self.context.to_node_id(mirror.id),
                parent: parent.map(|parent| merged_indices[parent]).or(owner_index),
                rect: bounds.translate(offset),
                facts: mirror.facts.clone(),
            };
            if let Some(styles) = &self.styles {
                Arc::make_mut(&mut node.facts).look = styles.get(local_index).cloned();
            }
            if owner_index.is_some() && node.rect.intersection(viewport_bounds).is_none() {
                Arc::make_mut(&mut node.facts).state |= State::SCROLLED_AWAY;
            }
            if owner_index.is_some_and(|owner| nodes[owner].state.contains(State::COVERED)) {
                Arc::make_mut(&mut node.facts).state |= State::COVERED;
            }
            let can_embed_frame =
                node.role == Role::Frame || ["iframe", "object", "embed"].contains(&&*node.tag);
            let match_owner = |&frame: &&'_ Self| {
                let owner = frame.owner?;
                ((owner.context_serial, owner.id) == (self.context.serial, mirror.id))
                    .then_some(owner.inset)
            };
            let child_frame = can_embed_frame
                .then(|| frames.iter().find_map(|frame| Some((frame, match_owner(frame)?))))
                .flatten();
            if can_embed_frame {
                Arc::make_mut(&mut node.facts).state.set(State::OPAQUE, child_frame.is_none());
            }
            let (merged_index, rect) = (nodes.len(), node.rect);
            merged_indices.push(merged_index);
            nodes.push(node);
            if let Some((frame, inset)) = child_frame {
                let origin = Point { x: rect.x + inset.x, y: rect.y + inset.y };
                frame.append_nodes(frames, Some(merged_index), origin, nodes);
            }
        }
    }
}
