//! Builds locators for many elements of one tree, on demand.

use super::describe::{build_names, describe_node, get_type_word, resolves_to_node};
use super::evaluate::Context;
use crate::tree::Tree;
use crate::tree::structure::index::TreeIndex;

/// Every locator that it returns has been checked to resolve to exactly its node.
pub struct Describer<'a> {
    context: Context<'a>,
}

impl<'a> Describer<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { context: Context::new(tree, None, &[]) }
    }

    pub fn index(&self) -> &TreeIndex<'a> {
        &self.context
    }

    pub fn describe_node(&self, node: usize) -> Option<String> {
        let context = &self.context;
        let locator = describe_node(context, node);
        // An ordinal changes with the page's content, and an identifier does not.
        let is_ordinal = |text: &String| text.starts_with(|first: char| first.is_ascii_digit());
        if !locator.as_ref().is_none_or(is_ordinal) || !context.tree().get_label(node).is_empty() {
            return locator;
        }
        let identifiers = &context[node].identifiers;
        let names = [&identifiers.test_id, &identifiers.id].into_iter().filter(|id| !id.is_empty());
        names
            .map(|id| format!("{} {}", id.replace(['-', '_'], " "), get_type_word(context, node)))
            .find(|text| resolves_to_node(context, text, node))
            .or(locator)
    }

    /// Returns a `head` without `row_key` such that `{head} in the row for '{row_key}'` resolves
    /// to `node`.
    pub fn describe_in_row(&self, node: usize, row_key: &str) -> Option<String> {
        let context = &self.context;
        let has_text = !context.get_text(node).is_empty() && !context.is_field(node);
        let type_word = (!has_text).then(|| get_type_word(context, node).to_owned());
        let names = build_names(context, node).into_iter().filter(|name| !name.contains(row_key));
        names.chain(type_word).find(|head| {
            resolves_to_node(context, &format!("{head} in the row for '{row_key}'"), node)
        })
    }
}
