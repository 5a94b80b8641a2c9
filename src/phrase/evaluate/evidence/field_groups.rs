//! Controls that are named by the label of the wrapper that they are in: a custom dropdown with no
//! role, or a slider that shares its label with a number field.

use super::candidates::Candidate;
use super::content_types::match_type;
use super::names::{find_name_hits, is_displayed_nearby};
use super::quality::MatchQuality;
use crate::phrase::evaluate::context::{Context, HitSource, NameHit};
use crate::phrase::grammar::{ElementType, Name};
use crate::tree::Role;
use crate::tree::structure::folding::fold_text;
use crate::tree::structure::labels::{find_labels, has_own_label};
use crate::tree::structure::panels::{find_title, is_leading_text};

const MAX_GROUP_HEIGHT: f64 = 160.0;
const MAX_GROUP_NODE_COUNT: usize = 80;

/// Returns the only control of `element_type` in each wrapper that starts with the label `name`.
pub(super) fn find_by_group_label(
    context: &Context,
    element_type: ElementType,
    name: &Name,
) -> Vec<Candidate> {
    let is_label = |hit: &&NameHit| {
        hit.source == HitSource::Text
            && hit.quality.is_definite()
            && context.count_lines(hit.node) == 1
            && context.find_control(hit.node).is_none()
            && !context.is_field(hit.node)
            && (find_title(context, hit.node).is_none()
                || context
                    .walk_up(hit.node)
                    .take(3)
                    .any(|outer| context[outer].role == Role::Label))
    };
    let to_candidate = |hit: &NameHit| {
        let control = find_only_control(context, hit.node, element_type)?;
        let quality = hit.quality.limit_to(MatchQuality::PARTIAL).demote_type(2);
        context.is_in_scope(control).then(|| Candidate::new(context, control, quality))
    };
    find_name_hits(context, name).iter().filter(is_label).filter_map(to_candidate).collect()
}

fn find_only_control(context: &Context, label: usize, element_type: ElementType) -> Option<usize> {
    let is_group = |&outer: &usize| {
        context.get_subtree(outer).len() <= MAX_GROUP_NODE_COUNT
            && context.get_bounds(outer).height <= MAX_GROUP_HEIGHT
            && is_leading_text(context, outer, label)
    };
    let has_type = |node: usize, element_type| {
        match_type(context, node, element_type, false).is_some_and(MatchQuality::is_definite)
    };
    let is_control = |&node: &usize| {
        !context.is_nested(node, label)
            && (has_type(node, element_type)
                || element_type == ElementType::Field && has_type(node, ElementType::Dropdown))
    };
    let (group, first) = (context.walk_up(label).take_while(is_group))
        .find_map(|group| Some((group, context.get_subtree(group).find(is_control)?)))?;
    let is_only = !(context.get_end(first)..context.get_end(group)).any(|node| is_control(&node));
    let is_in_order = label < first || context[first].role.is_checkable();
    (is_only && is_in_order && !has_other_label(context, first, label)).then_some(first)
}

/// Whether a displayed text other than `label` may be the label of `control`.
fn has_other_label(context: &Context, control: usize, label: usize) -> bool {
    let is_other = |text: usize| {
        !context.is_nested(text, label) && context.get_text(text).contains(char::is_alphabetic)
    };
    let name = fold_text(&context[control].name);
    let has_displayed_name = context.is_field(control)
        && has_own_label(context, control)
        && !name.starts_with(context.get_text(label))
        && is_displayed_nearby(context, control, &name);
    has_displayed_name
        || find_labels(context, control)
            .any(|text| !context.contains(control, text) && is_other(text))
}
