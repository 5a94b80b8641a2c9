//! Picks one candidate by its order or by its position.

use super::context::Context;
use super::evidence::candidates::{Candidate, CandidateSet};
use super::evidence::quality::MatchQuality;
use super::spatial::is_reading_order;
use crate::phrase::grammar::{Ordinal, Side};
use crate::tree::State;
use crate::tree::structure::items::find_collection;

/// If `is_item`, the candidates are entries of a list, and have an order only within one list.
pub fn apply_ordinal(
    context: &Context,
    set: &CandidateSet,
    ordinal: Ordinal,
    is_item: bool,
) -> CandidateSet {
    let set = set.resolve();
    let mut members = set.get_members();
    if members.iter().any(|member| !context[member.node].state.contains(State::INERT)) {
        members.retain(|member| !context[member.node].state.contains(State::INERT));
    }
    let is_one_collection = || {
        members.windows(2).all(|pair| {
            find_collection(context, pair[0].node) == find_collection(context, pair[1].node)
        })
    };
    let is_ordered = || {
        members.windows(2).all(|pair| {
            is_reading_order(context.get_bounds(pair[0].node), context.get_bounds(pair[1].node))
        })
    };
    let chosen: Vec<&Candidate> = match ordinal {
        Ordinal::Furthest(side) => find_furthest(context, &members, side),
        _ if is_item && !is_one_collection() || !is_ordered() => Vec::new(),
        Ordinal::FromStart(position) => members.get(position).into_iter().copied().collect(),
        Ordinal::FromEnd(position) => {
            members.iter().rev().nth(position).into_iter().copied().collect()
        }
    };
    if !chosen.is_empty() {
        let demote = |candidate: &Candidate| Candidate {
            quality: candidate.quality.demote_syntax(),
            ..candidate.clone()
        };
        return CandidateSet::new(chosen.into_iter().map(demote).collect(), true);
    }
    let is_out_of_range = matches!(ordinal, Ordinal::FromStart(position) | Ordinal::FromEnd(position) if position >= set.as_slice().len())
        && !set.iter().any(|candidate| context.is_unreadable(candidate.node));
    let possible = set
        .iter()
        .filter(|_| !is_out_of_range)
        .map(|candidate| candidate.limit_to(MatchQuality::REMOTE));
    CandidateSet::new(possible.collect(), set.is_complete)
}

fn find_furthest<'a>(
    context: &Context,
    members: &[&'a Candidate],
    side: Side,
) -> Vec<&'a Candidate> {
    let get_depth = |member: &Candidate| {
        let center = context.get_bounds(member.node).center();
        match side {
            Side::Top => center.y,
            Side::Bottom => -center.y,
            Side::Left => center.x,
            Side::Right => -center.x,
        }
    };
    let min_depth = members.iter().map(|member| get_depth(member)).fold(f64::MAX, f64::min);
    members.iter().copied().filter(|member| get_depth(member) < min_depth + 4.0).collect()
}
