//! The folded text of all nodes in one string, so that a search is one scan and the text of a
//! subtree is a slice.

use std::ops::Range;

use super::folding::push_folded;
use crate::tree::{Node, State, Tree};

/// Separates the text of two blocks.
pub const BLOCK_SEPARATOR: char = '\n';
/// Separates inline nodes that have no white space between them but may be separate words.
pub const INLINE_SEPARATOR: char = '\t';
/// Separates digits from raised or lowered ones, which may be cents, an exponent or a footnote.
pub const SCRIPT_SEPARATOR: char = '\u{c}';

pub struct TextBuffer {
    text: String,
    /// The byte offset at which each node's text starts, followed by the total length.
    offsets: Vec<usize>,
}

/// A node that has text of its own.
#[derive(Debug, Clone, Copy)]
pub struct TextRun {
    pub node: usize,
    /// Runs with no block edge or `<br>` between them have the same `line`.
    pub line: usize,
}

impl TextBuffer {
    /// Returns the rendered text and its runs, without the nodes for which `is_excluded` is true.
    pub fn from_rendered_text(
        tree: &Tree,
        is_excluded: impl Fn(usize) -> bool,
    ) -> (Self, Vec<TextRun>) {
        let (mut text, mut offsets) = (String::new(), Vec::with_capacity(tree.nodes().len() + 1));
        let mut runs: Vec<TextRun> = Vec::new();
        // The end of each open block or control, and whether it is a block.
        let mut open_nodes: Vec<(usize, bool)> = Vec::new();
        let (mut has_block_edge, mut has_control_edge, mut has_space) = (false, false, false);
        let mut line = 0;
        for (index, node) in tree.nodes().iter().enumerate() {
            offsets.push(text.len());
            while let Some((_, is_block)) = open_nodes.pop_if(|(end, _)| *end <= index) {
                has_block_edge |= is_block;
                has_control_edge = true;
            }
            let is_block = !node.state.contains(State::INLINE);
            has_block_edge |= is_block || node.state.contains(State::AFTER_BREAK);
            if is_block || node.role.is_control() || node.state.contains(State::CLICKABLE) {
                open_nodes.push((tree.subtree(index).end, is_block));
                has_control_edge = true;
            }
            if node.text.is_empty() || is_excluded(index) {
                continue;
            }
            has_space |= node.text.starts_with(char::is_whitespace);
            let start = text.len();
            match runs.last() {
                None => {}
                Some(_) if has_block_edge => text.push(BLOCK_SEPARATOR),
                Some(_) if has_space => text.push(' '),
                Some(last) if tree[last.node].precedes_script(node) => text.push(SCRIPT_SEPARATOR),
                Some(last) if has_control_edge || starts_word(&tree[last.node], node) => {
                    text.push(INLINE_SEPARATOR);
                }
                Some(_) => {}
            }
            let text_start = text.len();
            push_folded(&mut text, &node.text);
            if text.len() == text_start {
                text.truncate(start);
                has_space = true;
                continue;
            }
            line += usize::from(has_block_edge);
            runs.push(TextRun { node: index, line });
            (has_block_edge, has_control_edge) = (false, false);
            has_space = node.text.ends_with(char::is_whitespace);
        }
        offsets.push(text.len());
        (Self { text, offsets }, runs)
    }

    /// Returns each node's accessible name, placeholder and tooltip.
    pub fn from_attributes(tree: &Tree) -> Self {
        let (mut text, mut offsets) = (String::new(), Vec::with_capacity(tree.nodes().len() + 1));
        for node in tree.nodes() {
            offsets.push(text.len());
            for attribute in [&node.name, &node.placeholder, &node.tooltip] {
                if !attribute.is_empty() {
                    text.push(BLOCK_SEPARATOR);
                    push_folded(&mut text, attribute);
                }
            }
        }
        offsets.push(text.len());
        Self { text, offsets }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn get_byte_range(&self, nodes: Range<usize>) -> Range<usize> {
        self.offsets[nodes.start]..self.offsets[nodes.end]
    }

    pub fn get_text(&self, nodes: Range<usize>) -> &str {
        self.text[self.get_byte_range(nodes)].trim_ascii_start()
    }

    /// Returns the node whose own text includes the byte at `offset`.
    pub fn get_node_at(&self, offset: usize) -> usize {
        self.offsets.partition_point(|&start| start <= offset) - 1
    }

    /// Returns the node in which each occurrence of `needle` starts, in document order. A `needle`
    /// of digits does not occur inside a longer number.
    pub fn find_nodes<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = usize> {
        let is_number = needle.bytes().all(|byte| byte.is_ascii_digit());
        let is_digit =
            |offset: usize| self.text.as_bytes().get(offset).is_some_and(u8::is_ascii_digit);
        let matches = self.text.match_indices(needle).take_while(move |_| !needle.is_empty());
        matches
            .filter(move |&(offset, _)| {
                !is_number || !is_digit(offset.wrapping_sub(1)) && !is_digit(offset + needle.len())
            })
            .map(|(offset, _)| self.get_node_at(offset))
    }
}

/// Whether `right` probably starts a word although no white space follows `left`, as a count
/// badge does and the cents in `12<sup>.99</sup>` do not.
fn starts_word(left: &Node, right: &Node) -> bool {
    let (Some(end), Some(start)) = (left.text.chars().next_back(), right.text.chars().next())
    else {
        return true;
    };
    let changes_class = match end.is_alphabetic() {
        true => start.is_numeric() || start.is_uppercase(),
        false => start.is_alphabetic(),
    };
    changes_class
        || end.is_numeric() && start.is_numeric() && right.rect.x - left.rect.right() > 1.5
}
