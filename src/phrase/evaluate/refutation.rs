//! Checks on a false result that rests on inferred structure. If another plausible reading of the
//! page makes the statement true, the result is unresolved instead.

use std::ops::Range;

use super::compare::compare_text;
use super::context::Context;
use super::evidence::candidates::{Candidate, CandidateSet};
use super::evidence::entities::is_attested;
use super::text_search::find_text;
use crate::phrase::grammar::{Comparison, CountRange, Head, Name, NounPhrase};
use crate::phrase::words::{contains_words, to_words};
use crate::tree::Role;
use crate::tree::structure::collections::find_collections;
use crate::tree::structure::items::{find_collection, is_item};
use crate::tree::structure::panels::is_panel;

const MAX_ALTERNATIVE_COUNT: usize = 20;

/// Returns the candidates that `phrase` may mean although they rank below the best: "Order total"
/// for "the total", and a second-level heading for "the page heading".
pub fn find_alternatives<'a>(
    context: &Context,
    phrase: &NounPhrase,
    set: &'a CandidateSet,
) -> Vec<&'a Candidate> {
    let common_noun = phrase.as_name().filter(|name| name.is_lowercase());
    let is_unnamed = phrase.get_plain_heads().any(|head| matches!(head, Head::Type(_)));
    let is_alternative = |candidate: &&Candidate| match candidate.is_bare_name {
        true => common_noun.is_some_and(|noun| {
            context.count_lines(candidate.node) == 1
                && contains_words(&to_words(context.get_text(candidate.node)), &noun.words)
        }),
        false => is_unnamed && candidate.quality.is_supported(),
    };
    set.iter().filter(is_alternative).take(MAX_ALTERNATIVE_COUNT).collect()
}

/// Whether `expected` is a line that is displayed at least as large as `heading`. That of a control
/// counts only if `heading` is inferred from a class.
pub fn has_alternative_title(context: &Context, heading: usize, expected: &Name) -> bool {
    let Some(run) = context.get_runs(context.get_subtree(heading)).first() else { return false };
    let min_height = context.get_bounds(run.node).height.min(32.0) * 0.8;
    find_text(context, expected, context.get_scope()).definite.into_iter().any(|node| {
        !context.contains(heading, node)
            && (context.find_control(node).is_none() || context[heading].role != Role::Heading)
            && context.get_bounds(node).height >= min_height
            && to_words(context.get_text(node)) == expected.words
    })
}

/// Whether `expected` is another line of the small group that has `label` and `value`, as in a
/// card with a figure and its change.
pub fn has_alternative_value(
    context: &Context,
    label: usize,
    value: usize,
    comparison: Comparison,
    expected: &Name,
) -> bool {
    let pair = context.find_common_ancestor(&(label.min(value)..label.max(value) + 1));
    let is_small =
        |&outer: &usize| context.count_lines(outer) <= 3 && context[outer].role != Role::Row;
    context.walk_up(pair).take_while(is_small).last().is_some_and(|group| {
        let mut lines = context.get_lines(context.get_subtree(group));
        lines.any(|line| {
            compare_text(context.text().get_text(line), comparison, expected) == Some(true)
        })
    })
}

/// Whether `expected` is displayed directly beside `container`, which has no role to delimit it,
/// and in no other item or panel. The container may then be only a part of the one that is meant.
pub fn may_extend_to(context: &Context, container: &Candidate, expected: &Name) -> bool {
    let node = container.node;
    if context[node].role != Role::Generic || container.nodes != context.get_subtree(node) {
        return false;
    }
    let outer = context.walk_wrappers(node).last().and_then(|wrapper| context.get_parent(wrapper));
    let Some(outer) = outer.filter(|&outer| context.count_lines(outer) <= 12) else { return false };
    let is_unowned = |text: usize| {
        let mut owners = context.walk_up(text).take_while(|&owner| owner > outer);
        !owners.any(|owner| is_item(context, owner) || is_panel(context, owner))
    };
    find_text(context, expected, context.get_subtree(outer)).definite.into_iter().any(is_unowned)
}

/// Whether the entries `set` may be the wrong list in `nodes`, for a count that is not `expected`.
pub fn has_alternative_count(
    context: &Context,
    set: &CandidateSet,
    expected: CountRange,
    nodes: Range<usize>,
) -> bool {
    let set = set.resolve();
    let Some(&member) = set.get_members().first() else { return false };
    let collection = find_collection(context, member.node);
    let is_declared = context[member.node].role == Role::Row;
    let has_text = |&child: &usize| !context.get_text(child).is_empty();
    let is_alternative = |count: usize| expected == CountRange::exactly(count);
    !is_declared
        && (!is_attested(member)
            || is_alternative(context.tree().children(collection).filter(has_text).count())
            || (find_collections(context, nodes).iter())
                .any(|other| other.is_content && is_alternative(other.items.len())))
}
