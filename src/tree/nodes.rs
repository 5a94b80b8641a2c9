//! The nodes of a tree, and traversal over them.

use std::ops::{Deref, Index, Range};
use std::sync::Arc;

use super::facts::{Facts, MarkupFacts, State};
use super::role::Role;
use crate::error::{Error, Result};
use crate::geometry::{Rect, Size};

pub const MAX_NODES: usize = 200_000;

/// A driver's identifier for an element. It is stable for the element's lifetime, and never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u64);

/// One element. Dereferences to its [`Facts`].
#[derive(Debug, Clone)]
pub struct Node {
    pub id: NodeId,
    /// The parent's index in the tree.
    pub parent: Option<usize>,
    /// In viewport coordinates, so it may lie outside the viewport.
    pub rect: Rect,
    /// Shared between trees while the element doesn't change.
    pub facts: Arc<Facts>,
}

impl Node {
    /// Whether the text of this node ends in a digit, and that of the inline node `next` continues
    /// with digits on another baseline, as in `19<sup>99</sup>`.
    pub(super) fn precedes_script(&self, next: &Self) -> bool {
        self.text.ends_with(|c: char| c.is_ascii_digit())
            && next.text.starts_with(|c: char| c.is_ascii_digit())
            && ((self.rect.bottom() - next.rect.bottom()).abs() > 2.0
                || matches!(&*next.tag, "sup" | "sub"))
    }
}

impl Deref for Node {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

/// Nodes in document order, each before its descendants. Nodes are addressed by index.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    nodes: Vec<Node>,
    /// For each node, the index after its last descendant.
    ends: Vec<usize>,
    /// Empty on a desktop.
    pub url: String,
    pub title: String,
    pub viewport: Size,
}

impl Tree {
    /// Returns the number of `screenshot` pixels per unit of the tree's coordinates.
    pub fn get_scale_factor(&self, screenshot: &image::RgbImage) -> f64 {
        f64::from(screenshot.width()) / f64::from(self.viewport.width.max(1))
    }

    /// `nodes` must be in document order.
    pub fn new(nodes: Vec<Node>, viewport: Size) -> Result<Self> {
        if nodes.len() > MAX_NODES {
            return Err(Self::build_size_error());
        }
        let mut ends: Vec<usize> = (1..=nodes.len()).collect();
        for (index, node) in nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                ends[parent] = ends[parent].max(ends[index]);
            }
        }
        Ok(Self { nodes, ends, viewport, url: String::new(), title: String::new() })
    }

    pub fn build_size_error() -> Error {
        Error::app("The page exceeds the limit of 200,000 elements.")
    }

    /// Returns a copy, with the same indices, in which each node has its [`Facts::markup`].
    pub fn to_markup_view(&self) -> Self {
        let mut tree = self.clone();
        for node in &mut tree.nodes {
            let Some(markup) = node.markup.clone() else { continue };
            let MarkupFacts { role, name, text, value, state } = *markup;
            node.facts =
                Arc::new(Facts { role, name, text, value, state, ..(*node.facts).clone() });
        }
        tree
    }

    pub(crate) fn is_desktop(&self) -> bool {
        self.url.is_empty()
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn find_index(&self, id: NodeId) -> Option<usize> {
        self.nodes.iter().position(|node| node.id == id)
    }

    /// The index range of the node and its descendants.
    pub fn subtree(&self, index: usize) -> Range<usize> {
        index..self.ends[index]
    }

    /// [`subtree`](Self::subtree), or the whole tree for `None`.
    pub fn get_node_range(&self, within: Option<usize>) -> Range<usize> {
        within.map_or(0..self.nodes.len(), |index| self.subtree(index))
    }

    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let if_inside = move |child: usize| (child < self.ends[index]).then_some(child);
        std::iter::successors(if_inside(index + 1), move |&child| if_inside(self.ends[child]))
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self[index].parent, |&ancestor| self[ancestor].parent)
    }

    /// The node, then its ancestors up to the root.
    pub fn self_and_ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::once(index).chain(self.ancestors(index))
    }

    /// Returns the rendered text of the node and its descendants, with white space collapsed.
    pub fn get_text(&self, index: usize) -> String {
        self.join_texts(index, |_, _| false)
    }

    /// As [`Tree::get_text`], with a space between consecutive texts that `is_separate` accepts.
    fn join_texts(&self, index: usize, is_separate: impl Fn(&Node, &Node) -> bool) -> String {
        let mut text = String::new();
        let mut previous: Option<&Node> = None;
        let mut block_ends = Vec::new();
        for descendant in self.subtree(index) {
            while block_ends.pop_if(|end| *end <= descendant).is_some() {
                text.push(' ');
            }
            if !self[descendant].state.contains(State::INLINE) {
                text.push(' ');
                block_ends.push(self.ends[descendant]);
            }
            let node = &self[descendant];
            if !node.text.is_empty()
                && previous.replace(node).is_some_and(|previous| is_separate(previous, node))
            {
                text.push(' ');
            }
            text.push_str(&node.text);
        }
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Whether the text of the node and its descendants equals `text` apart from white space. It
    /// stops at the first difference.
    pub(super) fn has_characters(&self, index: usize, text: &str) -> bool {
        let is_printed = |character: &char| !character.is_whitespace();
        let own = self.subtree(index).flat_map(|descendant| self[descendant].text.chars());
        own.filter(is_printed).eq(text.chars().filter(is_printed))
    }

    /// Returns the accessible name, or the rendered text if the name is empty.
    pub fn get_label(&self, index: usize) -> String {
        match &self[index].name {
            name if name.is_empty() => self.get_text(index),
            name => name.clone(),
        }
    }

    /// Formats a node for messages: `button "Sign in"`.
    pub fn format_node(&self, index: usize) -> String {
        let role = self[index].role.as_str();
        match self.get_label(index) {
            label if label.is_empty() => role.to_owned(),
            label => format!("{role} \"{}\"", truncate_text(&label, 80)),
        }
    }

    /// Returns the absolute URL of the link that is, or contains, the node.
    pub fn get_link_target(&self, index: usize) -> Option<url::Url> {
        let link = self.self_and_ancestors(index).find(|&node| self[node].role == Role::Link)?;
        url::Url::parse(&self.url).ok()?.join(&self[link].url).ok()
    }

    /// Returns the text that the node displays. For a field, that is its value.
    pub(crate) fn get_displayed_text(&self, index: usize) -> String {
        let (node, text) = (&self[index], self.join_texts(index, Node::precedes_script));
        match &node.value {
            Some(value) if text.is_empty() || node.is_native_select() => value.clone(),
            None if text.is_empty() && node.displays_name() => node.name.clone(),
            _ => text,
        }
    }

    /// Returns a tree with the same URL, title and viewport, and with `nodes`.
    pub(crate) fn with_nodes(&self, nodes: Vec<Node>) -> Result<Self> {
        let (url, title) = (self.url.clone(), self.title.clone());
        Ok(Self { url, title, ..Self::new(nodes, self.viewport)? })
    }

    pub fn is_in_viewport(&self, index: usize) -> bool {
        self[index].rect.intersection(self.viewport.into()).is_some()
    }
}

impl Index<usize> for Tree {
    type Output = Node;

    fn index(&self, index: usize) -> &Node {
        &self.nodes[index]
    }
}

/// Truncates `text` at the first white space after `max_chars`. Truncating inside a word could leave
/// part of a secret, which redaction would not recognize.
pub fn truncate_text(text: &str, max_chars: usize) -> String {
    let boundary = text.char_indices().skip(max_chars).find(|(_, c)| c.is_whitespace());
    boundary.map_or_else(|| text.to_owned(), |(offset, _)| format!("{}…", &text[..offset]))
}
