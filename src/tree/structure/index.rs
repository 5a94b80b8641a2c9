//! A tree with the lookup tables that structure inference needs.

use std::cell::{Cell, OnceCell};
use std::ops::{Index, Range};

use super::text_buffer::{TextBuffer, TextRun};
use crate::geometry::Rect;
use crate::tree::{Facts, Role, State, Tree};

/// How well the tree supports an inference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    /// A role or a tag states it.
    Declared,
    /// The layout or the markup has only this interpretation.
    Inferred,
    /// It is one of several interpretations.
    Guessed,
}

impl Support {
    /// Returns the strongest level whose condition is true.
    pub fn from_conditions(is_declared: bool, is_inferred: impl FnOnce() -> bool) -> Option<Self> {
        if is_declared { Some(Self::Declared) } else { is_inferred().then_some(Self::Inferred) }
    }
}

/// Indexing yields a node's [`Facts`]. Layout is available only from [`TreeIndex::get_bounds`].
pub struct TreeIndex<'a> {
    tree: &'a Tree,
    is_ignored: Vec<bool>,
    text: TextBuffer,
    runs: Vec<TextRun>,
    /// For each node and for the end of the tree, the number of runs before it.
    run_offsets: Vec<usize>,
    attributes: OnceCell<TextBuffer>,
    fields: OnceCell<Vec<usize>>,
    headings: OnceCell<Vec<usize>>,
    has_tabs: OnceCell<bool>,
    /// Whether a node has a similar sibling.
    pub(super) repetitions: NodeMemo<bool>,
    pub(super) item_supports: NodeMemo<Option<Support>>,
    pub(super) shapes: NodeMemo<u128>,
}

/// A value for each node that is computed on first use. The storage is allocated on first use too.
pub(super) struct NodeMemo<T> {
    node_count: usize,
    values: OnceCell<Vec<Cell<Option<T>>>>,
}

impl<T: Copy> NodeMemo<T> {
    fn new(node_count: usize) -> Self {
        Self { node_count, values: OnceCell::new() }
    }

    /// `compute` may use this memo.
    pub(super) fn get_or_compute(&self, node: usize, compute: impl FnOnce() -> T) -> T {
        let slot = &self.values.get_or_init(|| vec![Cell::new(None); self.node_count])[node];
        let value = slot.get().unwrap_or_else(compute);
        slot.set(Some(value));
        value
    }
}

impl<'a> TreeIndex<'a> {
    /// The subtrees of `ignored_nodes` contribute no text.
    pub fn new(tree: &'a Tree, ignored_nodes: &[usize]) -> Self {
        let node_count = tree.nodes().len();
        let mut is_ignored = vec![false; node_count];
        ignored_nodes.iter().for_each(|&node| is_ignored[tree.subtree(node)].fill(true));
        let (text, runs) = TextBuffer::from_rendered_text(tree, |node| {
            is_ignored[node] || tree[node].state.contains(State::UNCERTAIN)
        });
        let mut run_offsets = Vec::with_capacity(node_count + 1);
        for (position, run) in runs.iter().enumerate() {
            run_offsets.resize(run.node + 1, position);
        }
        run_offsets.resize(node_count + 1, runs.len());
        Self {
            tree,
            is_ignored,
            text,
            runs,
            run_offsets,
            attributes: OnceCell::new(),
            fields: OnceCell::new(),
            headings: OnceCell::new(),
            has_tabs: OnceCell::new(),
            repetitions: NodeMemo::new(node_count),
            item_supports: NodeMemo::new(node_count),
            shapes: NodeMemo::new(node_count),
        }
    }

    pub fn tree(&self) -> &'a Tree {
        self.tree
    }

    pub fn text(&self) -> &TextBuffer {
        &self.text
    }

    /// Accessible names, placeholders and tooltips.
    pub fn attributes(&self) -> &TextBuffer {
        self.attributes.get_or_init(|| TextBuffer::from_attributes(self.tree))
    }

    pub fn is_ignored(&self, node: usize) -> bool {
        self.is_ignored[node]
    }

    pub fn get_bounds(&self, node: usize) -> Rect {
        self.tree[node].rect
    }

    pub fn get_viewport(&self) -> Rect {
        self.tree.viewport.into()
    }

    pub fn get_parent(&self, node: usize) -> Option<usize> {
        self.tree[node].parent
    }

    pub fn get_subtree(&self, node: usize) -> Range<usize> {
        self.tree.subtree(node)
    }

    /// Returns the index after the last descendant of `node`.
    pub fn get_end(&self, node: usize) -> usize {
        self.tree.subtree(node).end
    }

    /// Whether `inner` is `outer` or one of its descendants.
    pub fn contains(&self, outer: usize, inner: usize) -> bool {
        self.tree.subtree(outer).contains(&inner)
    }

    pub fn is_nested(&self, left: usize, right: usize) -> bool {
        self.contains(left, right) || self.contains(right, left)
    }

    /// Returns `node`, then its ancestors from the parent to the root.
    pub fn walk_up(&self, node: usize) -> impl Iterator<Item = usize> + use<'a> {
        self.tree.self_and_ancestors(node)
    }

    /// Returns `node`, then the ancestors that add no text to it.
    pub fn walk_wrappers(&self, node: usize) -> impl Iterator<Item = usize> {
        let length = self.get_text(node).len();
        self.walk_up(node).take_while(move |&ancestor| self.get_text(ancestor).len() == length)
    }

    pub fn get_next_sibling(&self, node: usize) -> Option<usize> {
        let next = self.get_end(node);
        (next < self.get_end(self.get_parent(node)?)).then_some(next)
    }

    pub fn get_previous_sibling(&self, node: usize) -> Option<usize> {
        let parent = self.get_parent(node)?;
        self.walk_up(node - 1).take_while(|&ancestor| ancestor != parent).last()
    }

    /// Returns the folded text of `node` and its descendants.
    pub fn get_text(&self, node: usize) -> &str {
        self.text.get_text(self.get_subtree(node))
    }

    pub fn get_runs(&self, nodes: Range<usize>) -> &[TextRun] {
        &self.runs[self.run_offsets[nodes.start]..self.run_offsets[nodes.end]]
    }

    pub fn count_runs(&self, node: usize) -> usize {
        self.get_runs(self.get_subtree(node)).len()
    }

    /// Returns the node range of each line of text in `nodes`.
    pub fn get_lines(&self, nodes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let lines = self.get_runs(nodes).chunk_by(|left, right| left.line == right.line);
        lines.map(|line| line[0].node..line[line.len() - 1].node + 1)
    }

    pub fn count_lines(&self, node: usize) -> usize {
        match self.get_runs(self.get_subtree(node)) {
            [] => 0,
            runs => runs[runs.len() - 1].line - runs[0].line + 1,
        }
    }

    /// Returns the smallest node that contains all of `nodes`.
    pub fn find_common_ancestor(&self, nodes: &Range<usize>) -> usize {
        let covers_range = |&ancestor: &usize| self.get_end(ancestor) >= nodes.end;
        self.walk_up(nodes.start).find(covers_range).unwrap_or(nodes.start)
    }

    /// Returns the control that `node` is, or is a part of.
    pub fn find_control(&self, node: usize) -> Option<usize> {
        self.walk_up(node).take(8).find(|&ancestor| self[ancestor].role.is_control())
    }

    /// Whether `node` is a control that has a value or a checked state and is named by a label.
    pub fn is_field(&self, node: usize) -> bool {
        use Role::*;
        let facts = &self[node];
        matches!(facts.role, Checkbox | Combobox | Listbox | Radio | Searchbox | Slider)
            || matches!(facts.role, SpinButton | Switch | Textbox)
            || facts.input_type == "file"
            || self.is_styled_switch(node)
    }

    /// Whether `node` is a switch that only its class identifies.
    pub fn is_styled_switch(&self, node: usize) -> bool {
        self[node].role == Role::Generic
            && self[node].state.contains(State::CLICKABLE)
            && matches!(self.get_text(node), "" | "on" | "off" | "yes" | "no")
            && self.has_identifier(node, "toggle switch")
            && !self.get_subtree(node).any(|inner| self[inner].role.is_control())
            && self.find_control(node).is_none()
    }

    /// Whether `node` responds to a click and neither is, contains nor belongs to a control.
    pub fn is_custom_control(&self, node: usize) -> bool {
        let mut subtree = self.get_subtree(node);
        self[node].state.contains(State::CLICKABLE)
            && subtree.len() < 40
            && !subtree.any(|inner| self[inner].role.is_control())
            && self.find_control(node).is_none()
    }

    /// Whether `node` is a control that is activated by a click and named by its content.
    pub fn is_pressable(&self, node: usize) -> bool {
        let facts = &self[node];
        let is_menu_button =
            facts.role == Role::Menu && facts.state.intersects(State::EXPANDED | State::COLLAPSED);
        facts.role.is_control() && (!self.is_field(node) || facts.role == Role::Button)
            || is_menu_button
            || self.is_custom_control(node)
    }

    /// Whether the name of the cell or heading `node` can only be from its text. Such a name also has
    /// the text that is transparent or clipped, so it is not evidence of what is displayed.
    pub fn is_named_by_text(&self, node: usize) -> bool {
        use Role::*;
        let facts = &self[node];
        let has_own_name =
            |inner: usize| self[inner].role == Image || self[inner].role.is_control();
        matches!(facts.role, Cell | GridCell | RowHeader | ColumnHeader | Heading | Tooltip)
            && !facts.has_author_name
            && !self.tree.is_desktop()
            && !self.get_subtree(node).any(has_own_name)
    }

    pub fn get_fields(&self, nodes: Range<usize>) -> &[usize] {
        let all_nodes = 0..self.tree.nodes().len();
        let fields =
            self.fields.get_or_init(|| all_nodes.filter(|&node| self.is_field(node)).collect());
        slice_sorted(fields, nodes)
    }

    pub fn get_headings(&self, nodes: Range<usize>) -> &[usize] {
        let all_nodes = 0..self.tree.nodes().len();
        let is_heading = |&node: &usize| self[node].role == Role::Heading;
        slice_sorted(self.headings.get_or_init(|| all_nodes.filter(is_heading).collect()), nodes)
    }

    pub fn has_tabs(&self) -> bool {
        *self.has_tabs.get_or_init(|| self.tree.nodes().iter().any(|node| node.role == Role::Tab))
    }

    /// Whether the tag or an identifier of `node` ends in one of the space-separated `words`.
    /// "card" matches `ant-card` and `MuiCard-root`, but not `card-body` or `has-card`.
    pub fn has_identifier(&self, node: usize, words: &str) -> bool {
        let facts = &self[node];
        let mut identifiers = facts.hints.split_ascii_whitespace().chain([&*facts.tag]);
        identifiers.any(|identifier| ends_with_word(identifier.as_bytes(), words.as_bytes()))
    }
}

fn ends_with_word(identifier: &[u8], words: &[u8]) -> bool {
    // CSS modules append a hash after three separators.
    let hash_offset = identifier.windows(3).position(|bytes| matches!(bytes, b"---" | b"___"));
    let identifier = &identifier[..hash_offset.unwrap_or(identifier.len())];
    let identifier = identifier.strip_suffix(b"-root").unwrap_or(identifier);
    let is_suffix = |word: &[u8]| {
        identifier.len().checked_sub(word.len()).is_some_and(|start| {
            identifier[start..].eq_ignore_ascii_case(word)
                && (start == 0
                    || !identifier[start - 1].is_ascii_alphanumeric()
                    || identifier[start].is_ascii_uppercase())
        })
    };
    let is_modifier = || {
        [&b"has-"[..], b"no-", b"with-"].iter().any(|prefix| identifier.starts_with(prefix))
            || identifier.contains(&b':')
    };
    words.split(|&byte| byte == b' ').any(is_suffix) && !is_modifier()
}

impl Index<usize> for TreeIndex<'_> {
    type Output = Facts;

    fn index(&self, node: usize) -> &Facts {
        &self.tree[node]
    }
}

fn slice_sorted(sorted_nodes: &[usize], range: Range<usize>) -> &[usize] {
    let count_before = |limit: usize| sorted_nodes.partition_point(|&node| node < limit);
    &sorted_nodes[count_before(range.start)..count_before(range.end.max(range.start))]
}

/// Whether two rectangles overlap vertically by at least half of the shorter one.
pub fn is_same_line(left: Rect, right: Rect) -> bool {
    let overlap = left.bottom().min(right.bottom()) - left.y.max(right.y);
    overlap > 0.0 && overlap >= left.height.min(right.height) / 2.0
}
