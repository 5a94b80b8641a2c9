//! Formats the lines of an outline, with their locators, up to a size limit.

use std::collections::HashSet;

use serde_json::Value;

use super::builder::Outline;
use super::line::{DISPLAYED_STATES, Line, Segment};
use crate::commands::context::CallContext;
use crate::error::Result;
use crate::phrase::Describer;
use crate::secret::{REDACTED, Secrets};
use crate::text::truncate_chars;
use crate::tree::structure::tables::{find_table, get_cells, get_data_rows, is_data_row};
use crate::tree::{Role, State, Tree};

/// The element that delimits page content, which a client must not treat as instructions.
const PAGE_TAG: &str = "untrusted-page";
const CUT_HELP: &str = "Take a snapshot with `filter`, `within` or a larger `max_bytes`.";
const MAX_TEXT_CHARS: usize = 400;
const MAX_LABEL_CHARS: usize = 120;
const MAX_ROW_KEY_CHARS: usize = 60;
const MAX_LISTED_OPTIONS: usize = 12;

#[derive(Clone, Copy)]
pub struct OutputLimits {
    pub max_bytes: usize,
    pub max_rows: usize,
}

struct Renderer<'a> {
    tree: &'a Tree,
    describer: Describer<'a>,
    secrets: &'a Secrets,
    /// The table of the last data row that was rendered.
    table: Option<TableState>,
}

struct TableState {
    node: usize,
    /// The index of the first column whose texts identify the rows.
    key_column: Option<usize>,
    previous_cells: Vec<String>,
    has_legend: bool,
}

/// Formats each of `lines` after its marker, with at most `max_rows` consecutive rows of a table and
/// about `max_bytes` in total. The result states how many lines are omitted.
pub fn render_lines(
    tree: &Tree,
    lines: &[(&str, &Line)],
    OutputLimits { max_bytes, max_rows }: OutputLimits,
    context: &CallContext,
) -> Result<String> {
    let mut output = String::new();
    if lines.is_empty() {
        return Ok(output);
    }
    let (describer, secrets) = (Describer::new(tree), context.secrets());
    let mut renderer = Renderer { tree, describer, secrets, table: None };
    let is_same_table = |(_, left): &(&str, &Line), (_, right): &(&str, &Line)| {
        tree[left.node].role == Role::Row
            && tree[right.node].role == Role::Row
            && tree[left.node].parent == tree[right.node].parent
    };
    let mut remaining_count = lines.len();
    for group in lines.chunk_by(is_same_table) {
        for (index, (marker, line)) in group.iter().take(max_rows).enumerate() {
            context.deadline().check()?;
            let text = renderer.render_line(marker, line);
            if output.len() + text.len() > max_bytes {
                let omitted_count = remaining_count - index;
                return Ok(format!("{output}(cut: {omitted_count} more lines. {CUT_HELP})\n"));
            }
            output += &text;
        }
        if let Some(omitted_count @ 1..) = group.len().checked_sub(max_rows) {
            output += &format!("(cut: {omitted_count} more rows)\n");
        }
        remaining_count -= group.len();
    }
    Ok(output)
}

/// Encloses `content` in the page element. Its attributes are those that differ from `previous`.
pub fn enclose_content(
    outline: &Outline,
    previous: Option<&Outline>,
    content: &str,
    secrets: &Secrets,
) -> String {
    let (tree, mut attributes) = (&outline.tree, String::new());
    for (name, value, previous_value) in [
        ("url", &tree.url, previous.map(|previous| &previous.tree.url)),
        ("title", &tree.title, previous.map(|previous| &previous.tree.title)),
    ] {
        if !value.is_empty() && Some(value) != previous_value {
            let value = format_text(value, MAX_TEXT_CHARS, secrets);
            attributes += &format!(" {name}={}", Value::from(value));
        }
    }
    if outline.tab_count != previous.map_or(1, |previous| previous.tab_count) {
        attributes += &format!(" tabs={}", outline.tab_count);
    }
    if !outline.is_idle {
        attributes += " still-loading";
    }
    if attributes.is_empty() && content.is_empty() {
        return String::new();
    }
    let body = format!("{attributes}>\n{content}").replace(PAGE_TAG, "untrusted page");
    format!("<{PAGE_TAG}{body}</{PAGE_TAG}>")
}

/// Redacts `text` and then shortens it, since shortening first could leave part of a secret. Its end
/// is kept too, because a text often changes there.
pub fn format_text(text: &str, max_chars: usize, secrets: &Secrets) -> String {
    let text = secrets.redact(text);
    let (char_count, suffix_count) = (text.chars().count(), max_chars / 4);
    if char_count <= max_chars {
        return text;
    }
    let mut shortened = truncate_chars(&text, max_chars - suffix_count);
    shortened.extend(text.chars().skip(char_count - suffix_count));
    shortened
}

impl Renderer<'_> {
    fn render_line(&mut self, marker: &str, line: &Line) -> String {
        let row_key = self.enter_row(line.node);
        let render_cell = |cell: &Vec<Segment>| {
            let segments = cell.iter().map(|segment| match segment {
                Segment::Text(text) => {
                    format_text(text, MAX_TEXT_CHARS, self.secrets).replace('[', "\\[")
                }
                Segment::Control(node) => self.render_control(*node, row_key.as_deref()),
            });
            segments.collect::<Vec<_>>().join(" ")
        };
        let mut cells: Vec<_> = line.cells.iter().map(render_cell).collect();
        let table = self.table.as_mut().filter(|_| row_key.is_some());
        let legend = table.and_then(|table| table.abbreviate_cells(&mut cells)).unwrap_or_default();
        format!("{legend}{marker}{}{}\n", line.prefix, cells.join(" | "))
    }

    /// If `node` is a data row, makes its table current and returns the text of its key cell.
    fn enter_row(&mut self, node: usize) -> Option<String> {
        let index = self.describer.index();
        let table = find_table(index, node).filter(|_| is_data_row(index, node))?;
        if self.table.as_ref().is_none_or(|current| current.node != table) {
            let (key_column, previous_cells) = (self.find_key_column(table), Vec::new());
            self.table =
                Some(TableState { node: table, key_column, previous_cells, has_legend: false });
        }
        let key_cell = get_cells(index, node).nth(self.table.as_ref()?.key_column?)?;
        Some(self.tree.get_text(key_cell))
    }

    fn find_key_column(&self, table: usize) -> Option<usize> {
        let index = self.describer.index();
        let rows: Vec<Vec<usize>> =
            get_data_rows(index, table).map(|row| get_cells(index, row).collect()).collect();
        (0..rows.first()?.len()).find(|&column| {
            let mut keys = HashSet::new();
            rows.iter().filter_map(|cells| cells.get(column)).all(|&cell| {
                let key = index.get_text(cell);
                (1..=MAX_ROW_KEY_CHARS).contains(&key.chars().count()) && keys.insert(key)
            })
        })
    }

    fn render_control(&self, index: usize, row_key: Option<&str>) -> String {
        let (tree, node) = (self.tree, &self.tree[index]);
        let quote = |text: &str| Value::from(format_text(text, MAX_LABEL_CHARS, self.secrets));
        let head = row_key.and_then(|key| self.describer.describe_in_row(index, key));
        let locator = head.map(|head| format!("{head} @"));
        let mut output = match locator.or_else(|| self.describer.describe_node(index)) {
            Some(locator) => format!("[{locator}]"),
            None => format!("({} with no locator: {})", node.role.as_str(), node.format_markup()),
        };
        let has_inner_control =
            tree.subtree(index).skip(1).any(|inner| tree[inner].role.is_control());
        let text = tree.get_text(index);
        match node.value.as_deref().filter(|value| !value.is_empty()) {
            Some(_) if node.state.contains(State::PASSWORD) => output += &format!("={REDACTED}"),
            Some(value) => output += &format!("={}", quote(value)),
            None if has_inner_control || node.role == Role::Combobox => {}
            None if !output.contains(&text) => output += &quote(&text).to_string(),
            None => {}
        }
        let mut details: Vec<String> =
            (node.state & DISPLAYED_STATES).labels().map(Into::into).collect();
        // An ordinal does not say what an unlabeled control is for.
        if text.is_empty() && output[1..].starts_with(|first: char| first.is_ascii_digit()) {
            let identifiers = [&node.identifiers.test_id, &node.identifiers.id];
            let identifier = identifiers.into_iter().find(|identifier| !identifier.is_empty());
            details.extend(identifier.map(|identifier| format!("id {}", quote(identifier))));
        }
        if !node.options.is_empty() {
            let options = node.options.iter().take(MAX_LISTED_OPTIONS);
            let options: Vec<_> = options.map(|option| quote(option).to_string()).collect();
            details.push(format!("options: {}", options.join(" ")));
        }
        if let Some(omitted_count @ 1..) = node.options.len().checked_sub(MAX_LISTED_OPTIONS) {
            details.push(format!("{omitted_count} more"));
        }
        if details.is_empty() { output } else { format!("{output}({})", details.join(", ")) }
    }
}

impl TableState {
    /// Replaces each cell of row controls that equals the previous row's with `^`. Returns the
    /// legend if this is the first row that needs it.
    fn abbreviate_cells(&mut self, cells: &mut [String]) -> Option<String> {
        let has_row_control = |cell: &String| cell.contains(" @]");
        let needs_legend = !self.has_legend && cells.iter().any(has_row_control);
        self.has_legend |= needs_legend;
        let previous_cells = std::mem::replace(&mut self.previous_cells, cells.to_vec());
        for (cell, previous_cell) in cells.iter_mut().zip(previous_cells) {
            if *cell == previous_cell && has_row_control(cell) {
                *cell = "^".into();
            }
        }
        let column_number = self.key_column? + 1;
        needs_legend.then(|| {
            format!("(@ = in the row for '<text of column {column_number}>'; ^ = same as above)\n")
        })
    }
}
