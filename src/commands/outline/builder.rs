//! Converts a tree to the lines of an outline.

use std::collections::HashSet;
use std::sync::Arc;

use super::line::{Line, Segment};
use crate::tree::structure::index::TreeIndex;
use crate::tree::structure::tables::{get_cells, get_data_rows, is_table};
use crate::tree::{Role, SortDirection, State, Tree};

/// A row, a list item or an alert with more nodes takes several lines.
const MAX_SINGLE_LINE_NODES: usize = 150;

pub struct Outline {
    pub(super) tree: Arc<Tree>,
    pub(super) lines: Vec<Line>,
    pub(super) tab_count: usize,
    /// False if an action's work was still pending.
    pub(super) is_idle: bool,
}

impl Outline {
    pub fn is_idle(&self) -> bool {
        self.is_idle
    }
}

/// What the boundary of a block element produces.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    Line,
    Cell,
    Space,
}

struct LineBuilder<'a> {
    index: TreeIndex<'a>,
    field_names: HashSet<&'a str>,
    lines: Vec<Line>,
    open_line: Option<Line>,
    indent: String,
    /// True inside a label whose text is already in the locator of its field.
    is_text_omitted: bool,
}

/// Returns the lines of the subtree of `within`, or of the whole tree.
pub fn build_lines(tree: &Tree, within: Option<usize>) -> Vec<Line> {
    let index = TreeIndex::new(tree, &[]);
    let fields = index.get_fields(tree.get_node_range(None));
    let field_names = fields.iter().map(|&field| trim_label(&tree[field].name)).collect();
    let mut builder = LineBuilder {
        index,
        field_names,
        lines: Vec::new(),
        open_line: None,
        indent: String::new(),
        is_text_omitted: false,
    };
    let is_root = |&node: &usize| within.map_or(tree[node].parent.is_none(), |root| root == node);
    for root in tree.get_node_range(within).filter(is_root) {
        builder.add_node(root, Separator::Line);
    }
    builder.end_line();
    builder.lines
}

impl LineBuilder<'_> {
    fn add_node(&mut self, node: usize, separator: Separator) {
        let tree = self.index.tree();
        let facts = &tree[node];
        match facts.role {
            _ if self.is_control(node) => self.add_control(node, separator),
            Role::Image | Role::Canvas | Role::ProgressBar | Role::Meter => {
                self.add_graphic(node, separator);
            }
            Role::Label if self.is_field_label(node) => {
                let was_omitted = std::mem::replace(&mut self.is_text_omitted, true);
                self.add_block(node, separator);
                self.is_text_omitted = was_omitted;
            }
            _ if separator != Separator::Line => self.add_block(node, separator),
            Role::Dialog | Role::AlertDialog | Role::Menu => {
                self.add_container(node, format!("{} {}", facts.role.as_str(), facts.name));
            }
            role if is_table(role) => {
                let row_count = get_data_rows(&self.index, node).count();
                self.add_container(node, format!("table {} (rows: {row_count})", facts.name));
            }
            Role::Heading => {
                let marker = format!("{} ", "#".repeat(facts.level.clamp(1, 6).into()));
                self.add_single_line(node, &marker, Separator::Space);
            }
            _ if !self.fits_single_line(node) => self.add_block(node, separator),
            Role::Row if get_cells(&self.index, node).next().is_some() => self.add_row(node),
            Role::Row | Role::ListItem => self.add_single_line(node, "", Separator::Cell),
            Role::Alert | Role::Status | Role::Tooltip => {
                self.add_single_line(node, &format!("{}: ", facts.role.as_str()), Separator::Cell);
            }
            _ => self.add_block(node, separator),
        }
    }

    fn is_control(&self, node: usize) -> bool {
        let role = self.index[node].role;
        let is_structure = matches!(role, Role::Label | Role::Row | Role::Cell | Role::GridCell);
        role.is_control()
            || !is_structure && (self.index.is_field(node) || self.index.is_pressable(node))
    }

    fn is_field_label(&self, node: usize) -> bool {
        !self.index.get_fields(self.index.get_subtree(node)).is_empty()
            || self.field_names.contains(trim_label(&self.index.tree().get_text(node)))
    }

    fn fits_single_line(&self, node: usize) -> bool {
        let mut subtree = self.index.get_subtree(node);
        let is_multiline = |role| is_table(role) || matches!(role, Role::List | Role::Dialog);
        subtree.len() <= MAX_SINGLE_LINE_NODES
            && !subtree.any(|inner| is_multiline(self.index[inner].role))
    }

    fn add_block(&mut self, node: usize, separator: Separator) {
        let is_block = !self.index[node].state.contains(State::INLINE);
        if is_block {
            self.add_separator(node, separator);
        }
        self.add_content(node, separator);
        if is_block {
            self.add_separator(node, separator);
        }
    }

    fn add_content(&mut self, node: usize, separator: Separator) {
        let tree = self.index.tree();
        if tree[node].state.contains(State::AFTER_BREAK) {
            self.add_text(node, " ");
        }
        if !self.is_text_omitted {
            self.add_text(node, &tree[node].text);
        }
        tree.children(node).for_each(|child| self.add_node(child, separator));
    }

    /// Adds `node`, then the controls inside it, such as the options of a list box.
    fn add_control(&mut self, node: usize, separator: Separator) {
        let tree = self.index.tree();
        let end = if tree[node].is_native_select() { node + 1 } else { tree.subtree(node).end };
        let inner_controls: Vec<_> =
            (node + 1..end).filter(|&inner| tree[inner].role.is_control()).collect();
        // A menu that contains its own trigger is operated through that.
        let is_wrapper = tree[node].role == Role::Menu && !inner_controls.is_empty();
        for control in (!is_wrapper).then_some(node).into_iter().chain(inner_controls) {
            let is_block = !tree[control].state.contains(State::INLINE);
            if is_block {
                self.add_separator(control, separator);
            }
            self.get_open_cell(control).push(Segment::Control(control));
            if is_block {
                self.add_separator(control, separator);
            }
        }
    }

    fn add_graphic(&mut self, node: usize, separator: Separator) {
        let facts = &self.index.tree()[node];
        if facts.role != Role::Image || !facts.name.is_empty() {
            let value = facts.value.as_deref().unwrap_or_default();
            let description = format!("{} {} {value}", facts.role.as_str(), facts.name);
            self.add_text(node, &format!(" ({}) ", description.trim_end()));
        }
        self.add_content(node, separator);
    }

    /// Adds a line with `title`, and indents the content of `node` under it.
    fn add_container(&mut self, node: usize, title: String) {
        self.end_line();
        self.add_text(node, &format!("{}:", title.trim_end()));
        self.end_line();
        self.indent.push(' ');
        self.add_content(node, Separator::Line);
        self.end_line();
        self.indent.pop();
    }

    fn add_single_line(&mut self, node: usize, marker: &str, separator: Separator) {
        self.begin_line(node, marker);
        self.add_content(node, separator);
        self.end_line();
    }

    /// Keeps empty cells, so that each cell's position is its column.
    fn add_row(&mut self, row: usize) {
        self.begin_line(row, "");
        let mut cells = Vec::new();
        for cell in get_cells(&self.index, row).collect::<Vec<_>>() {
            self.add_node(cell, Separator::Space);
            self.add_cell_icon(cell);
            match self.index[cell].sort {
                Some(SortDirection::Ascending) => self.add_text(cell, " (ascending)"),
                Some(SortDirection::Descending) => self.add_text(cell, " (descending)"),
                None => {}
            }
            cells.push(normalize_cell(std::mem::take(self.get_open_cell(row))));
        }
        if let Some(mut line) = self.open_line.take() {
            line.cells = cells;
            self.lines.push(line);
        }
    }

    /// Names the icon of a cell that has no other content, such as a check mark.
    fn add_cell_icon(&mut self, cell: usize) {
        let tree = self.index.tree();
        let is_icon = |&inner: &usize| {
            tree[inner].role == Role::Image || tree[inner].state.contains(State::GRAPHIC)
        };
        let is_blank =
            |segment: &Segment| matches!(segment, Segment::Text(text) if text.trim().is_empty());
        if self.get_open_cell(cell).iter().all(is_blank)
            && let Some(icon) = tree.subtree(cell).find(is_icon)
        {
            let identifier = tree[icon].hints.split_whitespace().max_by_key(|hint| hint.len());
            self.add_text(cell, &format!("(icon {})", identifier.unwrap_or_default()));
        }
    }

    fn add_text(&mut self, node: usize, text: &str) {
        if text.is_empty() || self.open_line.is_none() && text.trim().is_empty() {
            return;
        }
        let cell = self.get_open_cell(node);
        match cell.last_mut() {
            Some(Segment::Text(previous)) => previous.push_str(text),
            _ => cell.push(Segment::Text(text.into())),
        }
    }

    fn add_separator(&mut self, node: usize, separator: Separator) {
        match separator {
            Separator::Line => self.end_line(),
            Separator::Cell => self.open_line.iter_mut().for_each(|line| line.cells.push(vec![])),
            Separator::Space => self.add_text(node, " "),
        }
    }

    /// Returns the last cell of the open line. If no line is open, begins one at `node`.
    fn get_open_cell(&mut self, node: usize) -> &mut Vec<Segment> {
        if self.open_line.is_none() {
            self.begin_line(node, "");
        }
        let cell = self.open_line.as_mut().and_then(|line| line.cells.last_mut());
        cell.expect("an open line has at least one cell")
    }

    fn begin_line(&mut self, node: usize, marker: &str) {
        self.end_line();
        let prefix = format!("{}{marker}", self.indent);
        self.open_line = Some(Line::new(node, prefix));
    }

    fn end_line(&mut self) {
        let Some(mut line) = self.open_line.take() else { return };
        let cells = line.cells.into_iter().map(normalize_cell).filter(|cell| !cell.is_empty());
        line.cells = cells.collect();
        self.lines.extend((!line.cells.is_empty()).then_some(line));
    }
}

/// Removes the marks that a style sheet may add to a label, and so to its field's name.
fn trim_label(label: &str) -> &str {
    label.trim_matches([':', '*', ' '])
}

/// Collapses white space, and removes the texts that are then empty.
fn normalize_cell(mut cell: Vec<Segment>) -> Vec<Segment> {
    cell.retain_mut(|segment| {
        let Segment::Text(text) = segment else { return true };
        *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        !text.is_empty()
    });
    cell
}
