//! Reads canvas text by OCR, after the tree alone has produced no match.

use std::collections::HashMap;
use std::sync::Arc;

use super::drivers::Drivers;
use crate::commands::context::CallContext;
use crate::error::Result;
use crate::geometry::{Point, Rect};
use crate::ocr::{OcrCache, Tesseract};
use crate::tree::{Node, NodeId, Role, State, Tree};
use crate::vision::{crop_image, fill_rect};

/// A smaller canvas is an icon or a sparkline.
const MIN_CANVAS_SIZE: f64 = 32.0;

#[derive(Default)]
pub struct CanvasReader {
    /// `Some` while OCR is enabled.
    ocr_engine: Option<Tesseract>,
    /// Whether OCR stays enabled after the step, because the script holds an element that only OCR
    /// can re-resolve.
    is_persistent: bool,
    transcripts: HashMap<NodeId, OcrCache>,
    /// Maps each OCR node to its canvas.
    canvas_ids: HashMap<NodeId, NodeId>,
}

impl CanvasReader {
    /// Returns the driver's id for a node: for an OCR node, the id of its canvas.
    pub fn get_driver_id(&self, id: NodeId) -> NodeId {
        self.canvas_ids.get(&id).copied().unwrap_or(id)
    }

    /// Keeps OCR enabled for later steps if any of `nodes` is an OCR node.
    pub fn persist_for_nodes(&mut self, tree: &Tree, nodes: &[usize]) {
        self.is_persistent |=
            nodes.iter().any(|&node| self.canvas_ids.contains_key(&tree[node].id));
    }

    /// Keeps OCR enabled for later steps if it is enabled now.
    pub fn persist_if_enabled(&mut self) {
        self.is_persistent |= self.ocr_engine.is_some();
    }

    /// Enables OCR if `tree` has an unread canvas. Returns whether this call enabled it.
    pub fn enable_ocr(
        &mut self,
        drivers: &mut Drivers,
        context: &CallContext,
        tree: &Tree,
    ) -> Result<bool> {
        let canvases = find_canvases(tree);
        if self.ocr_engine.is_some() || canvases.is_empty() {
            return Ok(false);
        }
        self.ocr_engine = drivers.environment().find_ocr_engine(context.options());
        if self.ocr_engine.is_some() && !canvases.iter().any(|&canvas| tree.is_in_viewport(canvas))
        {
            drivers.get_driver(context)?.aim(tree[canvases[0]].id, context.limits())?;
        }
        Ok(self.ocr_engine.is_some())
    }

    /// OCR costs a screenshot per snapshot, so the next step starts with it disabled.
    pub(super) fn end_step(&mut self) {
        self.ocr_engine.take_if(|_| !self.is_persistent);
    }

    /// Returns `tree` with the text of each canvas as that canvas's children, if OCR is enabled.
    pub(super) fn insert_text(
        &mut self,
        drivers: &mut Drivers,
        context: &CallContext,
        tree: &Arc<Tree>,
    ) -> Result<Arc<Tree>> {
        let Some(ocr_engine) = &self.ocr_engine else { return Ok(tree.clone()) };
        let canvases = find_canvases(tree);
        self.transcripts.retain(|id, _| canvases.iter().any(|&canvas| tree[canvas].id == *id));
        if canvases.is_empty() {
            return Ok(tree.clone());
        }
        let mut screenshot = drivers.get_driver(context)?.screenshot(context.limits())?;
        let (viewport, scale) = (Rect::from(tree.viewport), tree.get_scale_factor(&screenshot));
        let mut text_nodes = HashMap::new();
        for canvas in canvases {
            let Node { id, rect: bounds, .. } = tree[canvas];
            let Some(visible) = bounds.intersection(viewport) else { continue };
            // Page text that overlaps the canvas is in the tree already.
            let mut excluded: Vec<_> = tree
                .nodes()
                .iter()
                .filter(|node| !node.text.is_empty() || node.value.is_some())
                .map(|node| node.rect)
                .filter(|text| text.union(bounds) != *text && text.intersection(visible).is_some())
                .collect();
            excluded
                .iter()
                .for_each(|text| fill_rect(&mut screenshot, text.scale(scale), [128; 3]));
            excluded.extend(get_offscreen_parts(bounds, visible));
            let Some(image) = crop_image(&screenshot, visible.scale(scale)) else { continue };
            let transcript = self.transcripts.entry(id).or_default();
            transcript.update(image, ocr_engine, context.deadline())?;
            let nodes = transcript.build_nodes(id, visible, &excluded);
            self.canvas_ids.extend(nodes.iter().map(|node| (node.id, id)));
            text_nodes.insert(canvas, nodes);
        }
        insert_children(tree, text_nodes).map(Arc::new)
    }
}

/// Excludes a window without an accessibility tree, which its driver has read already.
fn find_canvases(tree: &Tree) -> Vec<usize> {
    let is_unread_canvas = |&index: &usize| {
        let node = &tree[index];
        node.state.contains(State::OPAQUE)
            && (node.role == Role::Canvas
                || node.parent.is_some() && tree.subtree(index).len() == 1)
            && !node.is_video()
            && node.rect.width.max(node.rect.height) >= MIN_CANVAS_SIZE
    };
    tree.get_node_range(None).filter(is_unread_canvas).collect()
}

/// Returns the parts of `bounds` that are adjacent to its `visible` part.
fn get_offscreen_parts(bounds: Rect, visible: Rect) -> impl Iterator<Item = Rect> {
    let Rect { width, height, .. } = visible;
    let offsets = [(-width, 0.0), (width, 0.0), (0.0, -height), (0.0, height)];
    offsets
        .into_iter()
        .filter_map(move |(x, y)| visible.translate(Point { x, y }).intersection(bounds))
}

/// `children` maps an index in `tree` to the nodes to insert under it. Their `parent` fields are
/// indices into that list.
fn insert_children(tree: &Tree, mut children: HashMap<usize, Vec<Node>>) -> Result<Tree> {
    let (mut nodes, mut new_indices) = (Vec::new(), Vec::new());
    for (index, node) in tree.nodes().iter().enumerate() {
        let new_index = nodes.len();
        nodes.push(Node { parent: node.parent.map(|parent| new_indices[parent]), ..node.clone() });
        new_indices.push(new_index);
        nodes.extend(children.remove(&index).into_iter().flatten().map(|child| Node {
            parent: Some(child.parent.map_or(new_index, |parent| new_index + 1 + parent)),
            ..child
        }));
    }
    tree.with_nodes(nodes)
}
