//! The element tree of the whole screen: each window with its accessibility tree, or else its OCR text.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::{DisplayBackend, Window, WindowId, WindowKind, WindowNodes};
use crate::deadline::Deadline;
use crate::error::Result;
use crate::geometry::Point;
use crate::ocr::{OcrCache, Tesseract};
use crate::tree::{Facts, Node, NodeId, Role, State, Tree};
use crate::vision::fill_rect;

/// A window's accessibility tree appears shortly after the window and disappears shortly before it.
const MAX_TREE_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct DesktopSnapshot {
    pub tree: Arc<Tree>,
    /// All windows from back to front, including those that `tree` omits.
    pub windows: Vec<Window>,
}

/// Combines the windows' nodes into one tree, using OCR for windows with no accessibility tree.
pub(super) struct TreeBuilder {
    ocr: Result<Tesseract>,
    ocr_caches: HashMap<WindowId, OcrCache>,
    /// The processes that have published an accessibility tree.
    accessible_pids: HashSet<u32>,
    /// For each window of those processes that has no tree, when that was first observed.
    tree_missing_since: HashMap<WindowId, Instant>,
}

impl DesktopSnapshot {
    /// Returns the window whose subtree contains the node at `index`.
    pub fn find_owner_window(&self, index: usize) -> Option<&Window> {
        let root = self.tree.ancestors(index).last().unwrap_or(index);
        self.windows.iter().find(|window| get_node_id(window) == self.tree[root].id)
    }

    /// Returns the window that would receive a click at `point`.
    pub fn find_window_at(&self, point: Point) -> Option<&Window> {
        self.windows.iter().rev().find(|window| can_occlude(window) && window.frame.contains(point))
    }

    pub fn has_tooltip_at(&self, point: Point) -> bool {
        self.windows
            .iter()
            .any(|window| window.kind == WindowKind::Tooltip && window.frame.contains(point))
    }

    /// Returns the index of the node of `window`. A pop-up whose nodes are listed under its owner has none.
    pub fn find_window_index(&self, window: &Window) -> Option<usize> {
        self.tree.find_index(get_node_id(window))
    }

    pub fn find_node(&self, id: NodeId) -> Option<&Node> {
        self.tree.find_index(id).map(|index| &self.tree[index])
    }
}

impl TreeBuilder {
    /// An error in `ocr` is reported only when a window needs OCR.
    pub fn new(ocr: Result<Tesseract>) -> Self {
        Self {
            ocr,
            ocr_caches: HashMap::new(),
            accessible_pids: HashSet::new(),
            tree_missing_since: HashMap::new(),
        }
    }

    /// Builds the tree of `included`, a subset of `windows`.
    pub fn build_tree(
        &mut self,
        display: &mut dyn DisplayBackend,
        windows: &[Window],
        included: &[Window],
        window_nodes: &WindowNodes,
        deadline: &Deadline,
    ) -> Result<Tree> {
        self.ocr_caches.retain(|id, _| included.iter().any(|window| window.id == *id));
        // This order is independent of the stacking order, and puts pop-ups last.
        let mut included: Vec<_> = included.iter().collect();
        included.sort_by_key(|window| (!window.is_top_level(), window.id.0));
        let mut nodes = Vec::new();
        for window in included {
            let above = windows.iter().skip_while(|candidate| candidate.id != window.id).skip(1);
            let occluders: Vec<_> = above.filter(|candidate| can_occlude(candidate)).collect();
            let mut facts = build_window_facts(window);
            let content = match window_nodes.get(&window.id) {
                Some(content) => {
                    self.accessible_pids.extend(window.pid);
                    self.tree_missing_since.remove(&window.id);
                    content.clone()
                }
                None if self.is_opening_or_closing(window) => {
                    facts.state |= State::OPAQUE;
                    Vec::new()
                }
                None if !self.needs_ocr(window, window_nodes) => continue,
                None => {
                    facts.state |= State::OPAQUE;
                    let mut content =
                        self.recognize_window(display, window, &occluders, deadline)?;
                    if window.kind == WindowKind::Menu {
                        facts.role = Role::Menu;
                        content.iter_mut().for_each(convert_to_menu_item);
                    }
                    content
                }
            };
            let root = Node {
                id: get_node_id(window),
                parent: None,
                rect: window.rect,
                facts: facts.into(),
            };
            append_window(&mut nodes, window, root, content, &occluders);
        }
        let mut tree = Tree::new(nodes, display.size())?;
        let active = windows.iter().find(|window| window.active);
        tree.title = active.map(|window| window.title.clone()).unwrap_or_default();
        Ok(tree)
    }

    /// OCR of such a window would be slow, and its result already stale.
    fn is_opening_or_closing(&mut self, window: &Window) -> bool {
        window.is_top_level()
            && window.pid.is_some_and(|pid| self.accessible_pids.contains(&pid))
            && self.tree_missing_since.entry(window.id).or_insert_with(Instant::now).elapsed()
                < MAX_TREE_DELAY
    }

    fn needs_ocr(&self, window: &Window, window_nodes: &WindowNodes) -> bool {
        match window.kind {
            WindowKind::Normal | WindowKind::Dialog => true,
            WindowKind::Tooltip => false,
            WindowKind::Menu | WindowKind::Popup => {
                let has_accessible_content = window_nodes.values().any(|nodes| {
                    let is_inside = |index: usize| window.rect.contains(nodes[index].rect.center());
                    (0..nodes.len()).any(|index| is_inside(index) && is_floating(nodes, index))
                });
                self.ocr.is_ok() && !has_accessible_content
            }
        }
    }

    fn recognize_window(
        &mut self,
        display: &mut dyn DisplayBackend,
        window: &Window,
        occluders: &[&Window],
        deadline: &Deadline,
    ) -> Result<Vec<Node>> {
        let ocr = self.ocr.as_ref().map_err(Clone::clone)?;
        let Some(bounds) = window.rect.intersection(display.size().into()) else {
            return Ok(Vec::new());
        };
        let mut image = display.capture_region(bounds)?;
        let occluded_regions: Vec<_> =
            occluders.iter().filter_map(|occluder| occluder.frame.intersection(bounds)).collect();
        for region in &occluded_regions {
            fill_rect(&mut image, region.translate(Point { x: -bounds.x, y: -bounds.y }), [128; 3]);
        }
        let cache = self.ocr_caches.entry(window.id).or_default();
        cache.update(image, ocr, deadline)?;
        Ok(cache.build_nodes(get_node_id(window), bounds, &occluded_regions))
    }
}

/// Whether the node at `index` may be drawn in a pop-up, outside the window whose tree lists it.
pub(super) fn is_floating(nodes: &[Node], index: usize) -> bool {
    let ancestors = std::iter::successors(Some(&nodes[index]), |node| Some(&nodes[node.parent?]));
    ancestors.filter_map(|node| Some((node.role, nodes[node.parent?].role))).any(|roles| {
        matches!(
            roles,
            (Role::Menu | Role::Dialog | Role::AlertDialog, _) | (Role::Listbox, Role::Combobox)
        )
    })
}

/// Appends `root` and `content` to `nodes`, omitting nodes that another application fully occludes.
fn append_window(
    nodes: &mut Vec<Node>,
    window: &Window,
    root: Node,
    content: Vec<Node>,
    occluders: &[&Window],
) {
    let (related, unrelated): (Vec<&Window>, Vec<&Window>) =
        occluders.iter().partition(|occluder| is_same_application(window, occluder));
    let is_occluded = |node: &Node| {
        let rect = if node.state.contains(State::SCROLLED_AWAY) { window.rect } else { node.rect };
        unrelated.iter().any(|occluder| occluder.frame.union(rect) == occluder.frame)
    };
    // Qt reports the options of a closed combo box as showing.
    let is_collapsed = |node: &Node, parent: &Node| {
        (node.role, parent.role) == (Role::Listbox, Role::Combobox)
            && !parent.state.contains(State::EXPANDED)
            && !related
                .iter()
                .any(|popup| !popup.is_top_level() && popup.rect.contains(node.rect.center()))
    };
    let root_index = nodes.len();
    nodes.push(root);
    let mut new_indices: Vec<Option<usize>> = Vec::with_capacity(content.len());
    for node in content {
        let parent = node.parent.map_or(Some(root_index), |parent| new_indices[parent]);
        let is_included = parent
            .is_some_and(|parent| !is_occluded(&node) && !is_collapsed(&node, &nodes[parent]));
        new_indices.push(is_included.then_some(nodes.len()));
        if is_included {
            nodes.push(Node { parent, ..node });
        }
    }
    if related.iter().any(|occluder| occluder.modal) {
        for node in &mut nodes[root_index..] {
            Arc::make_mut(&mut node.facts).state |= State::INERT;
        }
    }
}

fn convert_to_menu_item(node: &mut Node) {
    let facts = Arc::make_mut(&mut node.facts);
    if !facts.text.is_empty() {
        (facts.role, facts.name) = (Role::MenuItem, facts.text.clone());
    }
}

fn build_window_facts(window: &Window) -> Facts {
    let role = if window.kind == WindowKind::Dialog { Role::Dialog } else { Role::Window };
    let (name, identifiers) = (window.title.clone(), window.application_names.join(" "));
    let mut facts =
        Facts { role, name, hints: identifiers, tag: "window".into(), ..Facts::default() };
    facts.state.set(State::MODAL, window.modal);
    facts
}

fn get_node_id(window: &Window) -> NodeId {
    NodeId(window.id.0.into())
}

/// A tooltip never occludes, because `aim` closes it before a click.
fn can_occlude(window: &Window) -> bool {
    !window.minimized && window.kind != WindowKind::Tooltip
}

fn is_same_application(window: &Window, occluder: &Window) -> bool {
    !occluder.is_top_level() || window.pid.is_some() && window.pid == occluder.pid
}
