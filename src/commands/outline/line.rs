//! One line of an outline.

use std::cell::OnceCell;

use crate::tree::{NodeId, State, Tree};

/// The states that an outline shows.
pub const DISPLAYED_STATES: State = State::DISABLED
    .union(State::CHECKED)
    .union(State::MIXED)
    .union(State::SELECTED)
    .union(State::EXPANDED)
    .union(State::READ_ONLY)
    .union(State::REQUIRED)
    .union(State::INVALID)
    .union(State::PRESSED)
    .union(State::CURRENT);

pub enum Segment {
    Text(String),
    /// The index of the node.
    Control(usize),
}

pub struct Line {
    /// The index of the first node that contributes to the line.
    pub node: usize,
    /// The indentation, and a marker such as `# ` or `alert: `.
    pub prefix: String,
    /// The cells of a table row, or the blocks of a list item. Other lines have one.
    pub cells: Vec<Vec<Segment>>,
    key: OnceCell<String>,
}

impl Line {
    /// Returns a line with one empty cell.
    pub fn new(node: usize, prefix: String) -> Self {
        Self { node, prefix, cells: vec![Vec::new()], key: OnceCell::new() }
    }

    pub fn get_node_id(&self, tree: &Tree) -> NodeId {
        tree[self.node].id
    }

    /// Whether the line is inert, or under a dialog or an overlay.
    pub fn is_obscured(&self, tree: &Tree) -> bool {
        tree[self.node].state.intersects(State::INERT | State::COVERED)
    }

    /// Formats the line with each control's label in place of its locator.
    pub fn format_labels(&self, tree: &Tree) -> String {
        self.format_with(|node| tree.get_label(node))
    }

    /// Returns a text that changes if the line's content or the state of a control does.
    pub fn get_key(&self, tree: &Tree) -> &str {
        self.key.get_or_init(|| self.build_key(tree))
    }

    fn build_key(&self, tree: &Tree) -> String {
        self.format_with(|index| {
            let node = &tree[index];
            let states: Vec<_> = (node.state & DISPLAYED_STATES).labels().collect();
            let (role, value) = (node.role.as_str(), node.value.as_deref().unwrap_or_default());
            let (text, options) = (tree.get_text(index), node.options.join(" "));
            let label = match node.name.is_empty() && text.is_empty() {
                true => format!("icon {} {}", node.identifiers.id, node.placeholder),
                false => format!("{} {text}", node.name),
            };
            format!("{role} {label} {value} {} {options}", states.join(" "))
        })
    }

    fn format_with(&self, format_control: impl Fn(usize) -> String) -> String {
        let format_segment = |segment: &Segment| match segment {
            Segment::Text(text) => text.clone(),
            Segment::Control(node) => format_control(*node),
        };
        let format_cell =
            |cell: &Vec<Segment>| cell.iter().map(format_segment).collect::<Vec<_>>().join(" ");
        let cells: Vec<_> = self.cells.iter().map(format_cell).collect();
        format!("{}{}", self.prefix.trim_start(), cells.join(" | "))
    }
}
