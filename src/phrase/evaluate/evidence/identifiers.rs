//! Elements that have no label, by what their developer called them.

use super::icons::{is_icon_control, is_known_icon};
use super::quality::MatchQuality;
use crate::phrase::evaluate::context::Context;
use crate::phrase::grammar::Name;
use crate::phrase::words::{
    contains_ignoring_case, count_words, drop_words, is_listed, split_identifiers,
};
use crate::tree::structure::labels::find_labels;

const GENERIC_WORDS: &str = "btn button input field link icon js txt box form list table container wrapper panel section area root";

pub(super) fn is_unlabeled_control(context: &Context, node: usize) -> bool {
    !context[node].name.contains(char::is_alphabetic)
        && match context.is_field(node) {
            true => find_labels(context, node).next().is_none(),
            false => is_icon_control(context, node),
        }
}

/// Returns the nodes with an identifier that is `name`, apart from generic words. An id, a test id
/// or a field's name identifies one element. A class selects a style, so it is only possible,
/// unless it names the icon of a control.
pub(super) fn find_by_identifier(
    context: &Context,
    name: &Name,
) -> impl Iterator<Item = (usize, MatchQuality)> {
    let last_word = name.words.rsplit(' ').next().unwrap_or_default();
    let is_searchable = !name.is_quoted && last_word.len() > 1 && count_words(&name.words) <= 3;
    let suffix = format!(" {}", name.words);
    let match_node = move |node: usize| {
        let facts = &context[node];
        if !contains_ignoring_case(&facts.hints, last_word)
            || matches!(&*facts.tag, "html" | "body")
        {
            return None;
        }
        let match_identifier = |identifier: &str| {
            let words = split_identifiers(identifier.split("---").next().unwrap_or(identifier));
            let core = drop_words(&words, |word| is_listed(word, GENERIC_WORDS));
            let is_whole = words == name.words || core == name.words;
            let is_suffix =
                words.ends_with(&suffix) || facts.role.is_control() && core.ends_with(&suffix);
            let is_class =
                facts.identifiers.classes.split_ascii_whitespace().any(|class| class == identifier)
                    && ![&facts.identifiers.id, &facts.identifiers.test_id]
                        .into_iter()
                        .any(|id| id == identifier);
            let is_sufficient = match is_class {
                true => is_known_icon(&name.words) && is_icon_control(context, node),
                false => is_whole || facts.role.is_control(),
            };
            let quality = if is_sufficient { MatchQuality::PARTIAL } else { MatchQuality::REMOTE };
            (is_whole || is_suffix).then_some(quality)
        };
        let matches = facts.hints.split_ascii_whitespace().filter_map(match_identifier);
        Some((node, matches.min_by_key(|quality| quality.get_sort_key())?))
    };
    context.walk_scope().take_while(move |_| is_searchable).filter_map(match_node)
}
