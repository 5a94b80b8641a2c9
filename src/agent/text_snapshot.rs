//! A tree flattened into lines of text and controls, without layout.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::pattern;
use super::serialization::is_default;
use super::target::get_element_name;
use crate::secret::REDACTED;
use crate::tree::{Role, State, Tree, structure};

/// The states that can be the result of a task.
const SIGNIFICANT_STATES: State = State::CHECKED
    .union(State::SELECTED)
    .union(State::PRESSED)
    .union(State::EXPANDED)
    .union(State::CURRENT)
    .union(State::DISABLED)
    .union(State::INVALID);

/// A line of text or a control. In a postcondition, its strings are patterns.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TextItem {
    /// `None` for text.
    #[serde(skip_serializing_if = "is_default")]
    pub role: Option<Role>,
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
    #[serde(skip_serializing_if = "is_default")]
    pub state: String,
    /// Text that identifies the item: from its row, or the line before a bare number.
    #[serde(rename = "beside", skip_serializing_if = "is_default")]
    pub label: String,
    /// The first line of the list or column that the task moved the item into.
    #[serde(rename = "under", skip_serializing_if = "is_default")]
    pub group_title: String,
}

pub struct Line {
    pub item: TextItem,
    /// The range of nodes that `item` was built from.
    pub nodes: Range<usize>,
}

pub struct TextSnapshot<'a> {
    tree: &'a Tree,
    /// In document order.
    lines: Vec<Line>,
}

impl TextItem {
    fn from_control(tree: &Tree, index: usize) -> Self {
        let node = &tree[index];
        let value = match node.value.as_deref().unwrap_or_default() {
            value if node.state.contains(State::PASSWORD) && !value.is_empty() => REDACTED,
            value => value,
        };
        let states = (node.state & SIGNIFICANT_STATES).labels();
        Self {
            role: Some(node.role),
            text: get_element_name(tree, index),
            value: value.into(),
            state: states.collect::<Vec<_>>().join(" "),
            ..Self::default()
        }
    }

    /// Whether `actual` matches this pattern. `label` and `group_title` are not compared.
    fn matches(&self, actual: &Self) -> bool {
        self.role == actual.role
            && self.state == actual.state
            && pattern::matches(&self.text, &actual.text)
            && pattern::matches(&self.value, &actual.value)
    }

    /// Like [`matches`](Self::matches), but also accepts text that differs only in its digits.
    pub fn matches_ignoring_digits(&self, actual: &Self) -> bool {
        let strip_digits =
            |item: &Self| item.text.replace(|character: char| character.is_ascii_digit(), "");
        self.matches(actual)
            || (self.role == actual.role
                && self.state == actual.state
                && strip_digits(self) == strip_digits(actual))
    }
}

impl std::fmt::Display for TextItem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let format_part = |prefix: &str, text: &str| match text {
            "" => String::new(),
            text => format!("{prefix}\"{text}\""),
        };
        let parts = [
            self.state.clone(),
            self.role.map_or("", Role::as_str).into(),
            format_part("", &self.text),
            format_part("with the value ", &self.value),
            format_part("beside ", &self.label),
            format_part("under ", &self.group_title),
        ];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        formatter.write_str(&parts.join(" "))
    }
}

impl<'a> TextSnapshot<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let mut snapshot = Self { tree, lines: Vec::new() };
        let (mut text, mut line_start) = (String::new(), 0);
        // Text before this index is already part of a control's name.
        let mut name_end = 0;
        let mut block_ends = Vec::new();
        for (index, node) in tree.nodes().iter().enumerate() {
            let is_control = node.role.is_control()
                || node.value.is_some()
                || (node.role == Role::Image && !node.name.is_empty());
            let is_block = is_control || !node.state.contains(State::INLINE);
            let mut is_line_break = is_block;
            while block_ends.pop_if(|end| *end <= index).is_some() {
                is_line_break = true;
            }
            if is_line_break {
                snapshot.flush_text(&mut text, line_start..index);
                line_start = index;
            }
            if is_block {
                block_ends.push(tree.subtree(index).end);
            }
            if is_control {
                let item = TextItem::from_control(tree, index);
                if node.name.is_empty() || node.name == tree.get_text(index) {
                    name_end = name_end.max(tree.subtree(index).end);
                }
                snapshot.lines.push(Line { item, nodes: index..name_end.max(index + 1) });
            } else if index >= name_end {
                text += &node.text;
            }
        }
        snapshot.flush_text(&mut text, line_start..tree.nodes().len());
        snapshot
    }

    fn flush_text(&mut self, text: &mut String, nodes: Range<usize>) {
        let words: Vec<_> = text.split_whitespace().collect();
        if !words.is_empty() {
            let item = TextItem { text: words.join(" "), ..TextItem::default() };
            self.lines.push(Line { item, nodes });
        }
        text.clear();
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    pub fn get_item(&self, line: usize) -> &TextItem {
        &self.lines[line].item
    }

    /// Returns the index of the first line that starts at or after `node`.
    fn find_first_line_from(&self, node: usize) -> usize {
        self.lines.partition_point(|line| line.nodes.start < node)
    }

    /// Returns the indices of the lines that overlap the subtree of `node`.
    pub fn find_overlapping_lines(&self, node: usize) -> Vec<usize> {
        let nodes = self.tree.subtree(node);
        let overlaps = |line: &Line| line.nodes.start < nodes.end && nodes.start < line.nodes.end;
        let start = self.find_first_line_from(nodes.start).saturating_sub(1);
        let candidates = start..self.find_first_line_from(nodes.end);
        candidates.filter(|&index| overlaps(&self.lines[index])).collect()
    }

    /// Returns the indices of the lines in the multiset difference `self - other`. Lines that differ
    /// only in a timestamp are excluded.
    pub fn difference(&self, other: &TextSnapshot) -> Vec<usize> {
        let mut counts: HashMap<&TextItem, usize> = HashMap::new();
        other.lines.iter().for_each(|line| *counts.entry(&line.item).or_default() += 1);
        let mut unmatched_lines: Vec<_> = (0..self.lines.len())
            .filter(|&line| !try_decrement(counts.get_mut(self.get_item(line))))
            .collect();
        let mask_timestamps = |item: &TextItem| TextItem {
            text: pattern::mask_timestamps(&item.text),
            ..item.clone()
        };
        let mut masked_counts: HashMap<TextItem, usize> = HashMap::new();
        for (item, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
            *masked_counts.entry(mask_timestamps(item)).or_default() += count;
        }
        unmatched_lines.retain(|&line| {
            let item = mask_timestamps(self.get_item(line));
            (item.role.is_some() || item.text != pattern::WILDCARD)
                && !try_decrement(masked_counts.get_mut(&item))
        });
        unmatched_lines
    }

    /// Returns the texts that can distinguish `line` from similar lines, the most specific first.
    pub fn find_labels(&self, line: usize) -> Vec<&str> {
        let Line { item, nodes } = &self.lines[line];
        let row = match item.role {
            Some(_) => structure::find_row(self.tree, nodes.start),
            None => structure::find_explicit_row(self.tree, nodes.start),
        };
        let neighbors = match row {
            Some(row) => self.find_overlapping_lines(row),
            None if pattern::has_letters(&item.text) => Vec::new(),
            None => line.checked_sub(1).into_iter().collect(),
        };
        (neighbors.into_iter().filter(|&neighbor| neighbor != line))
            .map(|neighbor| self.get_item(neighbor))
            .filter(|item| matches!(item.role, None | Some(Role::Link)))
            .map(|item| item.text.as_str())
            .filter(|text| pattern::has_letters(text))
            .collect()
    }

    /// Returns the first line of each ancestor of `line`, innermost first, excluding `line` itself.
    pub fn find_leading_lines(&self, line: usize) -> Vec<usize> {
        let ancestors = self.tree.ancestors(self.lines[line].nodes.start);
        let mut leading_lines: Vec<_> =
            ancestors.map(|ancestor| self.find_first_line_from(ancestor)).collect();
        leading_lines.retain(|&leading_line| leading_line < line);
        leading_lines.dedup();
        leading_lines
    }

    /// Whether `line` is part of the page's fixed UI (a heading, or a control outside any row)
    /// rather than its data.
    pub fn is_static_line(&self, line: usize) -> bool {
        let Line { item, nodes } = &self.lines[line];
        let is_heading = (std::iter::once(nodes.start).chain(self.tree.ancestors(nodes.start)))
            .any(|index| matches!(self.tree[index].role, Role::Heading | Role::ColumnHeader));
        let is_stateless =
            pattern::has_letters(&item.text) && item.value.is_empty() && item.state.is_empty();
        is_stateless && (is_heading || (item.role.is_some() && self.find_labels(line).is_empty()))
    }

    /// Returns the indices of the lines that match `expected`, including its label and group title.
    fn find_matching_lines(&self, expected: &TextItem) -> impl Iterator<Item = usize> {
        let has_label = move |line: usize| {
            expected.label.is_empty()
                || self.find_labels(line).iter().any(|text| pattern::matches(&expected.label, text))
        };
        let is_title =
            move |line: usize| pattern::matches(&expected.group_title, &self.get_item(line).text);
        let is_in_group = move |line: usize| {
            expected.group_title.is_empty()
                || self.find_leading_lines(line).into_iter().any(is_title)
        };
        (0..self.lines.len()).filter(move |&line| {
            expected.matches(self.get_item(line)) && has_label(line) && is_in_group(line)
        })
    }

    pub fn contains(&self, expected: &TextItem) -> bool {
        self.find_matching_lines(expected).next().is_some()
    }

    pub fn count_matches(&self, expected: &TextItem) -> usize {
        self.find_matching_lines(expected).count()
    }

    pub fn contains_in_order(&self, expected: &[TextItem]) -> bool {
        let advance_past = |start: usize, item| {
            self.find_matching_lines(item).find(|&line| line >= start).map(|line| line + 1)
        };
        expected.iter().try_fold(0, advance_past).is_some()
    }
}

/// Decrements a positive `count`. Returns whether it did.
fn try_decrement(count: Option<&mut usize>) -> bool {
    count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}
