//! What `find`, `find_all` and `extract` look for.

use std::fmt;
use std::sync::Arc;

use super::describe::describe_node;
use super::evaluate::{
    Candidate, Context, choose_targets, find_value_nodes, get_names, narrow_to_cell, select,
    select_collection, strip_label,
};
use super::grammar::{
    NounPhrase, Relation, RelationOperator, is_parsed_phrase, mentions_color, parse_locator,
};
use super::similarity::find_near_nodes;
use super::unresolved::{UnresolvedReason, find_parse_error, find_unmatched_words};
use super::words::{starts_with_words, to_words};
use crate::tree::Tree;

const MAX_SUGGESTION_COUNT: usize = 3;

const USAGE: &str = "Use the element's own label and its kind, as in \"Save button\", or put exact \
    text in quotes.";

/// A parsed locator. It displays as its typed query.
#[derive(Debug, Clone)]
pub struct Locator {
    text: String,
    phrase: Arc<NounPhrase>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum LocateResult {
    /// The equally good definite matches, in document order. `find` needs exactly one.
    Matches(Vec<usize>),
    /// No element is even a possible match.
    Absent,
    /// There is no definite match on this page, and absence is not proven.
    Unmatched(UnresolvedReason),
    /// No page can resolve it without a model.
    Unparsable(UnresolvedReason),
}

impl Locator {
    pub fn parse(text: &str) -> Self {
        Self { text: text.into(), phrase: parse_locator(text) }
    }

    /// Whether it mentions a color, and so needs computed styles. A color that starts a text on
    /// the page, as in "Blue T-shirt", is part of a name if the locator then matches.
    pub fn needs_styles(&self, tree: &Tree) -> bool {
        if !mentions_color(&self.text) {
            return false;
        }
        let words = to_words(&self.text);
        let words: Vec<&str> = words.split(' ').collect();
        let starts_text = |pair: &[&str]| {
            let pair = pair.join(" ");
            tree.nodes().iter().any(|node| starts_with_words(&to_words(&node.text), &pair))
        };
        let is_color = |position: usize| {
            mentions_color(words[position])
                && !words.get(position..position + 2).is_some_and(starts_text)
        };
        (0..words.len()).any(is_color)
            || !matches!(self.locate(tree, None), LocateResult::Matches(_))
    }

    /// Whether the element that it finds on `tree` is chosen by order or position, so that content
    /// that has yet to load can change the result.
    pub fn depends_on_order(&self, tree: &Tree, within: Option<usize>) -> bool {
        has_ordering(&self.phrase) && {
            let context = Context::new(tree, within, &[]);
            let targets = choose_targets(&context, &self.phrase, &select(&context, &self.phrase));
            let is_label = |target: &Candidate| {
                let mut names = self.phrase.get_plain_heads().filter_map(|head| head.get_name());
                let label = to_words(&tree.get_label(target.node));
                names.any(|name| name.words == label)
            };
            targets.is_empty() || !targets.iter().all(is_label)
        }
    }

    /// Returns why no page can resolve it without a model, if so.
    pub fn get_parse_error(&self) -> Option<UnresolvedReason> {
        find_parse_error(&self.text, is_parsed_phrase(&self.phrase), USAGE)
    }

    /// For `find`: the best matches among the descendants of `within`.
    pub fn locate(&self, tree: &Tree, within: Option<usize>) -> LocateResult {
        let context = Context::new(tree, within, &[]);
        let targets = choose_targets(&context, &self.phrase, &select(&context, &self.phrase));
        self.build_result(&context, targets.iter().map(|target| target.node).collect())
    }

    /// For `find_all`: every match.
    pub fn locate_all(&self, tree: &Tree, within: Option<usize>) -> LocateResult {
        let context = Context::new(tree, within, &[]);
        let mut set = select_collection(&context, &self.phrase).resolve();
        if !set.has_definite() {
            set = select(&context, &self.phrase).resolve();
        }
        self.build_result(&context, set.get_members().iter().map(|member| member.node).collect())
    }

    /// For `extract`: the node that holds the value. For "the total", that is the amount.
    pub fn locate_value(&self, tree: &Tree, within: Option<usize>) -> LocateResult {
        let context = Context::new(tree, within, &[]);
        let set = select(&context, &self.phrase).resolve();
        let targets = choose_targets(&context, &self.phrase, &set);
        let is_value = |target: &Candidate| !target.is_bare_name || context.is_field(target.node);
        let mut nodes: Vec<usize> = targets
            .iter()
            .filter(|candidate| is_value(candidate))
            .map(|candidate| candidate.node)
            .collect();
        if nodes.is_empty() {
            nodes = find_value_nodes(&context, &set.get_referents(), &get_names(&self.phrase));
        }
        if nodes.is_empty() {
            // A label with no value is not its own value.
            let is_content = |target: &&Candidate| {
                let label = to_words(context.get_text(target.node));
                self.phrase.as_quoted_text().is_some()
                    || get_names(&self.phrase).iter().all(|name| name.words != label)
            };
            nodes = targets.iter().filter(is_content).map(|target| target.node).collect();
        }
        self.build_result(&context, nodes)
    }

    /// Returns "$5" for the text "Total: $5" and the locator "the total".
    pub fn strip_label<'a>(&self, text: &'a str) -> &'a str {
        let is_type = self.phrase.get_unnamed_types().next().is_some();
        let mut names =
            get_names(&self.phrase).into_iter().filter(|_| !is_type || text.contains(':'));
        names.find_map(|name| strip_label(text, name)).unwrap_or(text)
    }

    /// Returns up to `count` similar nodes, best first, for messages only.
    pub fn find_near_nodes(&self, tree: &Tree, within: Option<usize>, count: usize) -> Vec<usize> {
        find_near_nodes(&Context::new(tree, within, &[]), &self.phrase, count)
    }

    /// Returns up to three locators, each checked to resolve to one of the nearest candidates.
    pub fn suggest_locators(&self, tree: &Tree, within: Option<usize>) -> Vec<String> {
        let context = Context::new(tree, within, &[]);
        let targets = choose_targets(&context, &self.phrase, &select(&context, &self.phrase));
        let nodes = match targets.len() {
            0 => find_near_nodes(&context, &self.phrase, 2 * MAX_SUGGESTION_COUNT),
            _ => targets.iter().map(|target| target.node).take(2 * MAX_SUGGESTION_COUNT).collect(),
        };
        nodes
            .into_iter()
            .filter_map(|node| describe_node(&context, node))
            .take(MAX_SUGGESTION_COUNT)
            .collect()
    }

    fn build_result(&self, context: &Context, nodes: Vec<usize>) -> LocateResult {
        if !nodes.is_empty() {
            let narrow = |node| narrow_to_cell(context, &self.phrase, node);
            return LocateResult::Matches(nodes.into_iter().map(narrow).collect());
        }
        if let Some(reason) = self.get_parse_error() {
            return LocateResult::Unparsable(reason);
        }
        let set = select(context, &self.phrase);
        if set.is_absent() {
            return LocateResult::Absent;
        }
        let explanation = match set.iter().any(|candidate| !candidate.quality.is_remote()) {
            true => "An element matches these words only in part. Use its whole label.".into(),
            false => format!("No element matches these words. {USAGE}"),
        };
        let words =
            find_unmatched_words(context, &self.phrase).unwrap_or_else(|| self.text.clone());
        LocateResult::Unmatched(UnresolvedReason::new(words, explanation))
    }
}

pub(super) fn has_ordering(phrase: &NounPhrase) -> bool {
    use RelationOperator::{In, Of, With};
    let is_positional = |relation: &Relation| {
        !matches!(
            relation,
            Relation::To(In | Of | With, _) | Relation::Where(..) | Relation::Qualifier(_)
        ) || relation.get_anchors().into_iter().any(|anchor| has_ordering(anchor))
    };
    phrase.selectors.iter().any(|selector| {
        selector.noun.ordinal.is_some() || selector.relations.iter().any(is_positional)
    })
}

impl fmt::Display for Locator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.phrase.fmt(formatter)
    }
}
