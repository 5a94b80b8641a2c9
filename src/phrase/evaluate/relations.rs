//! Narrows candidates by containment and ownership.

use std::ops::Range;

use super::containers::{to_container, to_containers};
use super::context::Context;
use super::evidence::candidates::{Anchors, Candidate, CandidateSet};
use super::evidence::quality::MatchQuality;
use crate::tree::structure::items::{
    find_item, find_similar_siblings, has_parts, is_item, may_be_record_part,
};
use crate::tree::structure::panels::{find_panel, find_section, find_title};
use crate::tree::structure::tables::{find_cell, is_column_header};
use crate::tree::{Role, State};

/// Returns the candidates inside the containers that `anchors` stand for.
pub fn filter_inside(context: &Context, set: &CandidateSet, anchors: &Anchors) -> CandidateSet {
    let mut candidates = Vec::new();
    let mut is_bounded = anchors.is_absent;
    let relevant = if anchors.definite.is_empty() {
        &anchors.possible[..anchors.possible.len().min(8)]
    } else {
        &anchors.definite
    };
    let containers: Vec<Candidate> =
        relevant.iter().flat_map(|candidate| to_containers(context, candidate)).collect();
    for container in &containers {
        let is_cell = find_cell(context, container.node) == Some(container.node);
        let start = container.nodes.start + usize::from(!is_cell && container.nodes.len() > 1);
        let inside = set.get_in(&(start..container.nodes.end)).iter();
        let is_title = |candidate: &&Candidate| {
            !is_cell
                && relevant
                    .iter()
                    .take(8)
                    .any(|anchor| anchor.is_bare_name && anchor.node == candidate.node)
        };
        candidates.extend(
            inside
                .filter(|candidate| !is_title(candidate))
                .map(|candidate| candidate.limit_to(container.quality)),
        );
    }
    // The buttons that are drawn inside a field are siblings of its input.
    for field in containers.iter().filter(|container| context.is_field(container.node)) {
        let nearby = set.get_in(&context.get_subtree(find_field_frame(context, field.node)));
        let buttons = nearby.iter().filter(|candidate| {
            context.is_pressable(candidate.node) || context[candidate.node].role == Role::Image
        });
        candidates.extend(buttons.map(|candidate| candidate.limit_to(field.quality)));
    }
    is_bounded |= !containers.is_empty()
        && containers.iter().all(|candidate| {
            candidate.is_definite() && candidate.is_bounded && context.is_readable(&candidate.nodes)
        });
    CandidateSet::new(candidates, set.is_complete && is_bounded)
}

/// Returns the outermost wrapper of `field` that adds only room for a few icons.
fn find_field_frame(context: &Context, field: usize) -> usize {
    let bounds = context.get_bounds(field);
    let is_frame = |&outer: &usize| {
        let frame = context.get_bounds(outer);
        frame.height < bounds.height + 24.0
            && frame.width < bounds.width + 120.0
            && context.get_fields(context.get_subtree(outer)).len() == 1
    };
    context.walk_up(field).take(5).take_while(is_frame).last().unwrap_or(field)
}

/// Returns, for each anchor, the innermost candidate that contains it: "the row for Bob".
pub fn filter_containing(context: &Context, set: &CandidateSet, anchors: &Anchors) -> CandidateSet {
    let find_outer = |anchor: &Candidate| {
        let item = find_item(context, anchor.node).and_then(|item| set.get(item));
        let outer = || context.walk_up(anchor.node).filter_map(|outer| set.get(outer));
        let outer = item
            .filter(|candidate| candidate.quality.is_supported())
            .or_else(|| outer().find(|candidate| candidate.quality.is_supported()))
            .or_else(|| outer().next());
        match outer {
            Some(outer) => Some(outer.limit_to(anchor.quality)),
            None => context.is_unreadable(anchor.node).then(|| anchor.clone()),
        }
    };
    CandidateSet::new(
        anchors.iter().filter_map(find_outer).collect(),
        set.is_complete && anchors.is_exhaustive(),
    )
}

/// Returns the candidates that belong to an anchor: "the Delete button for Bob".
pub fn filter_owned(context: &Context, set: &CandidateSet, anchors: &Anchors) -> CandidateSet {
    let mut candidates = Vec::new();
    let mut is_bounded = anchors.is_exhaustive();
    for anchor in anchors.iter() {
        let (scopes, is_certain) = get_ownership_scopes(context, anchor);
        is_bounded &= is_certain || !anchor.is_definite();
        let own_item = find_item(context, anchor.node);
        for scope in scopes {
            let is_owned = |candidate: &&Candidate| {
                let is_anchor = candidate.node == anchor.node && anchor.is_bare_name;
                (is_anchor
                    && !context.is_pressable(anchor.node)
                    && context.count_lines(anchor.node) == 0
                    || is_anchor && context.is_field(anchor.node)
                    || !candidate.nodes.contains(&anchor.node))
                    && !is_in_other_item(context, candidate.node, anchor, own_item)
            };
            let owned: Vec<&Candidate> = set.get_in(&scope).iter().filter(is_owned).collect();
            candidates.extend(owned.iter().map(|candidate| candidate.limit_to(anchor.quality)));
            if owned.iter().any(|candidate| candidate.quality.is_supported()) {
                break;
            }
        }
    }
    CandidateSet::new(candidates, set.is_complete && is_bounded)
}

/// Whether `node` is part of an item that `anchor` is neither in nor the title of.
fn is_in_other_item(
    context: &Context,
    node: usize,
    anchor: &Candidate,
    own_item: Option<usize>,
) -> bool {
    let is_listed = |item: usize| {
        matches!(context[item].role, Role::Row | Role::ListItem)
            || find_similar_siblings(context, item).next().is_some()
    };
    let is_other = |item: usize| {
        is_listed(item) && !context.contains(item, anchor.node) && has_parts(context, item)
    };
    !anchor.nodes.contains(&node)
        && !own_item.is_some_and(|own| context.contains(own, node))
        && find_title(context, anchor.node).is_none()
        && find_item(context, node).is_some_and(is_other)
}

/// Returns ever larger ranges around `anchor`, up to its row, card or section, and whether the last
/// one is known to hold everything that belongs to it.
fn get_ownership_scopes(context: &Context, anchor: &Candidate) -> (Vec<Range<usize>>, bool) {
    let node = anchor.node;
    let mut scopes = vec![anchor.nodes.clone()];
    let cell = find_cell(context, node);
    if cell.is_some_and(|cell| is_column_header(context, cell)) {
        scopes.extend(cell.map(|cell| context.get_subtree(cell)));
        return (scopes, false);
    }
    let is_chip = context[node].role == Role::Tab
        || context[node].state.contains(State::BOXED)
            && anchor.nodes.len() > 1
            && context[node].role != Role::Heading;
    let is_container = anchor.nodes != context.get_subtree(node)
        || cell != Some(node)
            && !context.is_field(node)
            && (is_item(context, node) && has_parts(context, node)
                || !anchor.is_bare_name
                    && (context.count_lines(node) > 1 && !context.is_pressable(node) || is_chip));
    if is_container {
        return (scopes, anchor.is_bounded);
    }
    let item = find_item(context, node);
    let limit = item
        .into_iter()
        .chain(find_panel(context, node).filter(|&other| {
            other != node && item.is_none_or(|item| context[item].role != Role::Row)
        }))
        .max();
    let is_in_row = item.is_some_and(|item| has_parts(context, item));
    let section = find_title(context, node).and_then(|title| find_section(context, title));
    for outer in context.walk_up(node).skip(1).take_while(|_| Some(node) != limit) {
        let subtree = context.get_subtree(outer);
        match &section {
            Some(section)
                if subtree.len() > section.nodes.len() && !(is_in_row && limit == item) =>
            {
                scopes.push(section.nodes.clone());
                return (scopes, section.is_bounded);
            }
            None if !is_in_row && context.count_lines(outer) > 4 => return (scopes, false),
            _ => scopes.push(subtree),
        }
        if Some(outer) == limit {
            break;
        }
    }
    let is_whole_record = item.is_some_and(|item| !may_be_record_part(context, item));
    (scopes, is_in_row && is_whole_record && limit == item)
}

/// Returns `headings` with those that lie deep in an anchor as only possible. "The title of the
/// form" is not the heading of one of its parts.
pub fn demote_inner_headings(
    context: &Context,
    headings: &CandidateSet,
    anchors: &Anchors,
) -> CandidateSet {
    let is_inner = |heading: usize| {
        anchors.definite.iter().any(|owner| {
            let is_page =
                owner.nodes == context.get_scope() || context[owner.node].role == Role::Main;
            !is_page
                && owner.nodes.contains(&heading)
                && context.get_lines(owner.node..heading).nth(2).is_some()
        })
    };
    let grade = |heading: &Candidate| match is_inner(heading.node) {
        true => heading.limit_to(MatchQuality::REMOTE),
        false => heading.clone(),
    };
    CandidateSet::new(headings.iter().map(grade).collect(), headings.is_complete)
}

/// Whether `anchor` is a container or a title, so that items "of" it are those inside it.
pub fn may_own_items(context: &Context, anchor: &Candidate) -> bool {
    (!anchor.is_bare_name || find_title(context, anchor.node).is_some())
        && to_container(context, anchor).is_some()
}
