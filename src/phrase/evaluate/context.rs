//! The page that a query is evaluated on, with memoized intermediate results.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::ops::{Deref, Range};
use std::rc::Rc;

use super::evidence::candidates::{Anchors, CandidateSet};
use super::evidence::quality::MatchQuality;
use crate::phrase::grammar::ElementType;
use crate::text::split_words;
use crate::tree::structure::index::TreeIndex;
use crate::tree::{Role, State, Tree};

/// The similarity from which OCR may have misread one word as another, with and without confidence.
const MIN_SIMILARITY: f64 = 0.6;
const MIN_UNCERTAIN_SIMILARITY: f64 = 0.4;

pub struct Context<'a> {
    index: TreeIndex<'a>,
    within: Option<usize>,
    /// The node that "it" refers to.
    pub subject: Option<usize>,
    /// Folded text that the user saw and that is not in the tree.
    pub dialog_texts: Vec<String>,
    /// The nodes of the status bars that count as readable. See [`Context::accept_status_bar_text`].
    transcribed_nodes: Vec<usize>,
    unreadable_nodes: OnceCell<Vec<usize>>,
    /// By folded name and whether it is quoted.
    pub(super) name_hits: Memo<(String, bool), Vec<NameHit>>,
    pub(super) elements_by_type: Memo<ElementType, CandidateSet>,
    /// By singular noun.
    pub(super) entities: Memo<String, CandidateSet>,
    /// By the address of the noun phrase and whether it is a collection, so valid for one query.
    pub(super) selections: Memo<(usize, bool), CandidateSet>,
    /// By the address of the noun phrase, so valid for one query.
    pub(super) anchors: Memo<usize, Anchors>,
    pub(super) icon_nodes: OnceCell<Vec<usize>>,
    /// The names in an icon's identifiers, which the rows of a table repeat.
    pub(super) icon_names: Memo<String, Vec<String>>,
}

/// A node whose text, name or label matches a name.
#[derive(Debug, Clone, Copy)]
pub struct NameHit {
    pub node: usize,
    pub quality: MatchQuality,
    pub source: HitSource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HitSource {
    /// The rendered text of the node, or of its label.
    Text,
    /// An accessible name, a placeholder or a tooltip.
    Attribute,
    /// The node's label is only the first words of the name.
    Prefix,
}

impl<'a> Context<'a> {
    /// Only the subtree of `within` is searched, without the subtrees of `ignored_nodes`.
    pub fn new(tree: &'a Tree, within: Option<usize>, ignored_nodes: &[usize]) -> Self {
        Self {
            index: TreeIndex::new(tree, ignored_nodes),
            within,
            subject: None,
            dialog_texts: Vec::new(),
            transcribed_nodes: Vec::new(),
            unreadable_nodes: OnceCell::new(),
            name_hits: Memo::default(),
            elements_by_type: Memo::default(),
            entities: Memo::default(),
            selections: Memo::default(),
            anchors: Memo::default(),
            icon_nodes: OnceCell::new(),
            icon_names: Memo::default(),
        }
    }

    /// Must be called before another query is evaluated.
    pub fn clear_selections(&self) {
        self.selections.0.borrow_mut().clear();
        self.anchors.0.borrow_mut().clear();
    }

    pub fn get_scope(&self) -> Range<usize> {
        self.tree().get_node_range(self.within)
    }

    pub fn is_scoped(&self) -> bool {
        self.within.is_some()
    }

    pub fn is_in_scope(&self, node: usize) -> bool {
        self.get_scope().contains(&node) && !self.is_ignored(node)
    }

    pub fn walk_scope(&self) -> impl Iterator<Item = usize> {
        self.get_scope().filter(|&node| !self.is_ignored(node))
    }

    /// Returns the nodes in scope that may show anything: canvases, videos and unclear OCR text.
    pub fn get_unreadable_nodes(&self) -> &[usize] {
        self.unreadable_nodes
            .get_or_init(|| self.walk_scope().filter(|&node| self.is_unreadable(node)).collect())
    }

    pub fn is_unreadable(&self, node: usize) -> bool {
        self[node].state.intersects(State::OPAQUE | State::UNCERTAIN)
            && !self.transcribed_nodes.contains(&node)
    }

    /// Treats each status bar that OCR has mostly read with confidence as readable, unless its text
    /// resembles a word of `phrase`. Otherwise a status bar would leave every negative assertion on its
    /// window unresolved.
    pub fn accept_status_bar_text(&mut self, phrase: &str) {
        let tree = self.tree();
        let is_transcribed = |&node: &usize| {
            if tree[node].role != Role::Status || !tree[node].state.contains(State::OPAQUE) {
                return false;
            }
            let texts = tree.subtree(node).skip(1).filter(|&text| !tree[text].text.is_empty());
            let (uncertain, confident): (Vec<_>, Vec<_>) =
                texts.partition(|&text| tree[text].state.contains(State::UNCERTAIN));
            let is_similar = |text: usize, min| has_similar_word(&tree[text].text, phrase, min);
            uncertain.len() < confident.len()
                && !has_similar_word(&tree.get_text(node), phrase, MIN_SIMILARITY)
                && !uncertain.iter().any(|&text| is_similar(text, MIN_UNCERTAIN_SIMILARITY))
        };
        let status_bars = self.get_scope().filter(is_transcribed);
        self.transcribed_nodes = status_bars.flat_map(|node| tree.subtree(node)).collect();
    }

    /// Whether the tree lists everything that is displayed in `nodes`.
    pub fn is_readable(&self, nodes: &Range<usize>) -> bool {
        let unreadable = self.get_unreadable_nodes();
        let next = unreadable.get(unreadable.partition_point(|&node| node < nodes.start));
        let is_inside_unreadable = || {
            nodes.start < self.tree().nodes().len()
                && self.walk_up(nodes.start).any(|outer| unreadable.binary_search(&outer).is_ok())
        };
        unreadable.is_empty()
            || !next.is_some_and(|node| nodes.contains(node)) && !is_inside_unreadable()
    }
}

impl<'a> Deref for Context<'a> {
    type Target = TreeIndex<'a>;

    fn deref(&self) -> &TreeIndex<'a> {
        &self.index
    }
}

/// Whether OCR could have produced part of `text` from a word of `phrase`, by misreading a character
/// or losing a space.
fn has_similar_word(text: &str, phrase: &str, min_similarity: f64) -> bool {
    const GRAMMAR_WORDS: [&str; 9] =
        ["a", "an", "are", "is", "no", "not", "the", "there", "visible"];
    split_words(phrase).filter(|word| !GRAMMAR_WORDS.contains(&word.as_str())).any(|word| {
        split_words(text).any(|actual| {
            actual.contains(&word)
                || strsim::normalized_levenshtein(&actual, &word) >= min_similarity
        })
    })
}

pub(super) struct Memo<K, V>(RefCell<HashMap<K, Rc<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V> Memo<K, V> {
    /// `compute` may use this memo.
    pub fn get_or_compute(&self, key: K, compute: impl FnOnce() -> V) -> Rc<V> {
        if let Some(value) = self.0.borrow().get(&key) {
            return value.clone();
        }
        let value = Rc::new(compute());
        self.0.borrow_mut().insert(key, value.clone());
        value
    }
}
