//! Serializes a tree for a prompt, with one element per line.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::Value;

use super::input::PromptInput;
use super::relevance::{LabeledNode, rank_by_relevance};
use crate::geometry::Rect;
use crate::secret::{REDACTED, Secrets};
use crate::tree::{Node, Role, State, Tree, truncate_text};

/// About 15,000 tokens.
const MAX_LIST_BYTES: usize = 48_000;

const MAX_LABEL_CHARS: usize = 600;

/// The space reserved on each line for its element number and that of its parent.
const LINE_OVERHEAD_BYTES: usize = 14;

pub struct ElementList {
    text: String,
    /// The tree index for each element number, in ascending order.
    nodes: Vec<usize>,
    /// The number of elements that did not fit in [`MAX_LIST_BYTES`].
    omitted_count: usize,
}

impl ElementList {
    /// `to_model_box` converts bounds from tree coordinates to model coordinates.
    pub fn new(input: &PromptInput, to_model_box: impl Fn(Rect) -> [i64; 4]) -> Self {
        let tree = input.tree;
        let items = collect_nodes(input);
        let mut selected = Vec::new();
        let mut remaining_bytes = MAX_LIST_BYTES;
        for item in rank_by_relevance(tree, &items, input.query) {
            let line = format_line(tree, item, input.secrets, &to_model_box);
            let Some(remainder) = remaining_bytes.checked_sub(line.len() + LINE_OVERHEAD_BYTES)
            else {
                break;
            };
            remaining_bytes = remainder;
            selected.push((item.node, line));
        }
        selected.sort_by_key(|(node, _)| *node);

        let mut numbers = HashMap::new();
        let mut text = String::new();
        for (number, (node, line)) in selected.iter().enumerate() {
            numbers.insert(*node, number);
            let parent_number = tree.ancestors(*node).find_map(|ancestor| numbers.get(&ancestor));
            let parent_suffix = parent_number
                .map(|parent_number| format!(" in {parent_number}"))
                .unwrap_or_default();
            text += &format!("[{number}] {line}{parent_suffix}\n");
        }
        let nodes: Vec<_> = selected.into_iter().map(|(node, _)| node).collect();
        Self { text, omitted_count: items.len() - nodes.len(), nodes }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    pub fn omitted_count(&self) -> usize {
        self.omitted_count
    }
}

fn collect_nodes(input: &PromptInput) -> Vec<LabeledNode> {
    let tree = input.tree;
    let mut items = Vec::new();
    // Text before this index is already part of an ancestor's label.
    let mut label_end = 0;
    let mut ignored_end = 0;
    for index in tree.get_node_range(input.within) {
        if input.ignore.contains(&index) {
            ignored_end = ignored_end.max(tree.subtree(index).end);
        }
        if index < ignored_end {
            continue;
        }
        let node = &tree[index];
        let mut label = node.name.clone();
        if index >= label_end {
            let has_ignored =
                input.ignore.iter().any(|ignored| tree.subtree(index).contains(ignored));
            if !has_ignored && is_single_text_run(tree, index) {
                let text = tree.get_text(index);
                if label.is_empty() || label == text {
                    (label, label_end) = (text, tree.subtree(index).end);
                }
            }
        }
        if label.is_empty() && index >= label_end {
            label = node.text.trim().to_owned();
        }
        let has_text = !label.is_empty() || (index >= label_end && !node.text.trim().is_empty());
        if has_text || is_listed_without_text(node) {
            items.push(LabeledNode {
                node: index,
                label: input.secrets.insert_placeholders(&label),
            });
        }
    }
    items
}

/// Whether every descendant of the node at `index` is inline, and none is a control.
fn is_single_text_run(tree: &Tree, index: usize) -> bool {
    let mut descendants = tree.subtree(index).skip(1).map(|descendant| &tree[descendant]);
    descendants
        .all(|descendant| descendant.state.contains(State::INLINE) && !descendant.role.is_control())
}

fn is_listed_without_text(node: &Node) -> bool {
    let significant_states =
        State::CLICKABLE | State::BOXED | State::GRAPHIC | State::OPAQUE | State::EDITABLE;
    !matches!(
        node.role,
        Role::Generic | Role::Text | Role::Paragraph | Role::RowGroup | Role::Document
    ) || node.state.intersects(significant_states)
}

fn format_line(
    tree: &Tree,
    item: &LabeledNode,
    secrets: &Secrets,
    to_model_box: impl Fn(Rect) -> [i64; 4],
) -> String {
    let node = &tree[item.node];
    let role = match node.role {
        Role::Generic if item.label.is_empty() => "group",
        Role::Generic => "text",
        role => role.as_str(),
    };
    let mut line = format!("{role} {}", quote_text(&item.label));
    let value = match node.value.as_deref() {
        Some(value) if node.state.contains(State::PASSWORD) && !value.is_empty() => Some(REDACTED),
        value => value,
    };
    let is_absent_from_label = |text: &'_ str| {
        !text.trim().is_empty() && !secrets.expand_placeholders(&item.label).contains(text.trim())
    };
    let options = node.options.join(" | ");
    for (key, text) in [
        ("value", value),
        (
            "text",
            Some(node.text.trim())
                .filter(|text| !node.name.is_empty() && is_absent_from_label(text)),
        ),
        ("placeholder", Some(node.placeholder.as_str()).filter(|text| is_absent_from_label(text))),
        ("tooltip", Some(node.tooltip.as_str()).filter(|text| is_absent_from_label(text))),
        ("options", Some(options.as_str()).filter(|text| !text.is_empty())),
        (
            "hints",
            Some(node.hints.as_str()).filter(|text| item.label.is_empty() && !text.is_empty()),
        ),
    ] {
        if let Some(text) = text {
            let _ = write!(line, " {key}={}", quote_text(&secrets.insert_placeholders(text)));
        }
    }
    for word in node.state.labels() {
        let _ = write!(line, " {word}");
    }
    if node.role.is_checkable() && !node.state.intersects(State::CHECKED | State::MIXED) {
        line += " unchecked";
    }
    // The screenshot does not show the color of an element outside the viewport.
    if let Some([red, green, blue]) = node.look.as_ref().and_then(|style| style.background) {
        let _ = write!(line, " fill=#{red:02x}{green:02x}{blue:02x}");
    }
    let corners = to_model_box(node.rect).map(|coordinate| coordinate.to_string());
    let _ = write!(line, " at {}", corners.join(","));
    if !tree.is_in_viewport(item.node) || node.state.contains(State::SCROLLED_AWAY) {
        line += " out-of-view";
    }
    line
}

/// Formats `text` as a JSON string, so that page text cannot inject a line into the list.
fn quote_text(text: &str) -> String {
    let text = truncate_text(text, MAX_LABEL_CHARS);
    Value::from(text.chars().take(2 * MAX_LABEL_CHARS).collect::<String>()).to_string()
}
