//! Relations by position, which are the only ones that need the layout of every candidate.

use super::containers::to_container;
use super::context::Context;
use super::evidence::candidates::{Anchors, Candidate, CandidateSet};
use super::evidence::icons::is_unknown_icon;
use super::evidence::quality::{MatchQuality, NameRank};
use super::relations::filter_inside;
use crate::geometry::Rect;
use crate::phrase::grammar::{RelationOperator, Side};
use crate::tree::Role;
use crate::tree::structure::index::is_same_line;
use crate::tree::structure::items::{find_item, has_parts, is_item};
use crate::tree::structure::labels::find_labels;
use crate::tree::structure::panels::{find_section, find_title, is_leading_text};
use crate::tree::structure::tables::{find_cell, is_column_header};

/// The widest gap, in pixels, across which two elements are adjacent.
const MAX_ADJACENT_GAP: f64 = 120.0;
/// Added to the gap of an element on another line of the same item, so that any on the anchor's line is nearer.
const OTHER_LINE_PENALTY: f64 = 10_000.0;
/// "Next to" one of more anchors than this identifies nothing.
pub const MAX_ANCHOR_COUNT: usize = 40;

/// Returns the candidates in the direction `operator` from an anchor; only the nearest if
/// `is_single`.
pub fn filter_by_position(
    context: &Context,
    set: &CandidateSet,
    operator: RelationOperator,
    anchors: &Anchors,
    is_single: bool,
) -> CandidateSet {
    let mut candidates = Vec::new();
    let mut is_complete = set.is_complete && !anchors.definite.is_empty();
    // A label stands for its field.
    let has_field = anchors.definite.iter().any(|anchor| context.is_field(anchor.node));
    let is_label = |anchor: &Candidate| {
        has_field
            && !context.is_field(anchor.node)
            && find_title(context, anchor.node).is_none()
            && operator != RelationOperator::Beside
    };
    for anchor in anchors
        .definite
        .iter()
        .filter(|anchor| anchors.definite.len() <= MAX_ANCHOR_COUNT && !is_label(anchor))
    {
        let section = find_section_members(context, set, operator, anchor, is_single);
        is_complete &= section.as_ref().is_some_and(|section| section.is_complete);
        match section {
            Some(section) => candidates.extend(section.iter().cloned()),
            None => {
                let neighbors = find_neighbors(context, set, operator, anchor, is_single);
                if operator == RelationOperator::Under
                    && !neighbors.iter().any(|neighbor| neighbor.quality.is_supported())
                {
                    candidates.extend(find_group_members(context, set, anchor.node).cloned());
                }
                candidates.extend(neighbors);
                candidates.extend(find_labeled_field(context, set, operator, anchor).cloned());
            }
        }
    }
    CandidateSet::new(candidates, is_complete && anchors.definite.len() <= MAX_ANCHOR_COUNT)
}

/// Returns the field `anchor` if it lies in the direction `operator` from the label that names it.
/// "The field below Email" may be the Email field or the next one.
fn find_labeled_field<'a>(
    context: &Context,
    set: &'a CandidateSet,
    operator: RelationOperator,
    anchor: &Candidate,
) -> Option<&'a Candidate> {
    let field = anchor.node;
    let is_in_direction = |label: usize| match operator {
        RelationOperator::After => label < field,
        RelationOperator::Before => label > field,
        _ => measure_gap(operator, context.get_bounds(field), context.get_bounds(label)).is_some(),
    };
    set.get(field).filter(|_| {
        anchor.is_bare_name
            && context.is_field(field)
            && find_labels(context, field).any(is_in_direction)
    })
}

/// Returns the candidates "under" a title, a column header or a container, which are those in it.
fn find_section_members(
    context: &Context,
    set: &CandidateSet,
    operator: RelationOperator,
    anchor: &Candidate,
    is_single: bool,
) -> Option<CandidateSet> {
    let node = anchor.node;
    if !matches!(operator, RelationOperator::Under | RelationOperator::Toward(Side::Bottom)) {
        return None;
    }
    let has_match =
        |members: &CandidateSet| members.iter().any(|candidate| candidate.quality.is_supported());
    let is_under = operator == RelationOperator::Under;
    if find_cell(context, node).is_some_and(|cell| is_column_header(context, cell)) {
        let anchors =
            Anchors { definite: vec![anchor.clone()], possible: Vec::new(), is_absent: false };
        return Some(filter_inside(context, set, &anchors)).filter(has_match);
    }
    if !anchor.is_bare_name && context[node].role != Role::Heading {
        let container =
            to_container(context, anchor).filter(|_| is_under || context.count_lines(node) > 1)?;
        return Some(set.restrict_to(&container)).filter(has_match);
    }
    let is_title = find_title(context, node).is_some();
    let is_plain_text = context.find_control(node).is_none() && !context.is_field(node);
    // The entries of a submenu are under the link that opens it.
    let entry = context
        .get_parent(node)
        .filter(|&parent| is_under && context[parent].role == Role::ListItem);
    let mut section = match entry.filter(|_| !is_title && !is_plain_text) {
        Some(entry) => Candidate::new(context, entry, anchor.quality),
        None => Candidate::from_section(
            find_section(context, node).filter(|_| is_title || is_plain_text)?,
            anchor.quality,
        ),
    };
    section.nodes.start = context.get_end(node) - 1;
    let members = set.restrict_to(&section);
    let is_row_title = find_item(context, node).is_some() && !is_under;
    (is_title && (!is_row_title || has_match(&members))
        || (!is_single || entry.is_some()) && has_match(&members))
    .then_some(members)
}

/// Returns the checkboxes and radio buttons of the small group that starts with the text `label`.
/// They are "under" it wherever they are drawn.
fn find_group_members<'a>(
    context: &'a Context,
    set: &'a CandidateSet,
    label: usize,
) -> impl Iterator<Item = &'a Candidate> {
    let group = context
        .walk_wrappers(label)
        .last()
        .and_then(|wrapper| context.get_parent(wrapper))
        .filter(|&group| {
            let fields = context.get_fields(context.get_subtree(group));
            is_leading_text(context, group, label) && context.count_lines(group) <= fields.len() + 2
        });
    let members = group
        .into_iter()
        .flat_map(move |group| set.get_in(&(context.get_end(label)..context.get_end(group))));
    members.filter(|member| context[member.node].role.is_checkable())
}

fn find_neighbors(
    context: &Context,
    set: &CandidateSet,
    operator: RelationOperator,
    anchor: &Candidate,
    is_single: bool,
) -> Vec<Candidate> {
    let node = anchor.node;
    let is_beside = operator == RelationOperator::Beside;
    if is_beside {
        // A field is next to its own label, however close the next field is.
        let is_labeled = |field: &&Candidate| {
            context.is_field(field.node)
                && (field.node == node
                    || find_labels(context, field.node).any(|label| context.is_nested(label, node)))
        };
        let nearby = set.get_in(&(node.saturating_sub(20)..node + 20));
        let labeled: Vec<Candidate> = nearby.iter().filter(is_labeled).cloned().collect();
        let is_peer = |candidate: &Candidate| context[candidate.node].role == context[node].role;
        if !labeled.is_empty() || context[node].role.is_checkable() && set.iter().all(is_peer) {
            return labeled;
        }
    }
    let own_item = find_item(context, node).filter(|&item| has_parts(context, item));
    let is_in_peer_item = |other: usize| {
        own_item.zip(find_item(context, other)).is_some_and(|(own, item)| {
            own != item
                && item != other
                && own != node
                && context.get_parent(own) == context.get_parent(item)
                && context.get_text(item) != context.get_text(other)
                && !context.is_field(other)
        })
    };
    let bounds = context.get_bounds(node);
    let measure = |candidate: &Candidate| {
        let other = candidate.node;
        let is_separate =
            !candidate.nodes.contains(&node) && (is_beside || !context.contains(node, other));
        let other_bounds = context.get_bounds(other);
        let distance = match operator {
            RelationOperator::After => (other > node).then(|| (other - node) as f64 * 100.0),
            RelationOperator::Before => (other < node).then(|| (node - other) as f64 * 100.0),
            _ if is_beside && own_item.is_some_and(|item| context.contains(item, other)) => {
                let is_compact =
                    own_item.is_some_and(|item| context.get_bounds(item).height < 100.0);
                let gap =
                    (other_bounds.x - bounds.right()).max(bounds.x - other_bounds.right()).max(0.0);
                measure_gap(operator, other_bounds, bounds)
                    .or(is_compact.then_some(gap + OTHER_LINE_PENALTY))
            }
            // Elements on one line are not adjacent across the columns of the page.
            _ if is_beside => measure_gap(operator, other_bounds, bounds).filter(|&gap| {
                let row = context.find_common_ancestor(&(node.min(other)..node.max(other) + 1));
                gap < MAX_ADJACENT_GAP || context.get_bounds(row).height < 160.0
            }),
            _ => measure_gap(operator, other_bounds, bounds),
        };
        distance.filter(|_| is_separate && !is_in_peer_item(other))
    };
    let mut neighbors: Vec<(f64, &Candidate)> =
        set.iter().filter_map(|candidate| Some((measure(candidate)?, candidate))).collect();
    if is_single {
        // A field is as near as its own label.
        let has_control = neighbors.iter().any(|(_, candidate)| {
            candidate.is_bare_name && candidate.is_definite() && context.is_field(candidate.node)
        });
        neighbors.retain(|(_, candidate)| {
            !has_control || !candidate.is_bare_name || context.is_field(candidate.node)
        });
        let supported = neighbors.iter().filter(|(_, candidate)| candidate.quality.is_supported());
        let nearest = supported.map(|(distance, _)| *distance).fold(f64::MAX, f64::min);
        let tolerance = if is_beside { nearest * 0.5 + 8.0 } else { 8.0 };
        neighbors.retain(|(distance, _)| *distance - tolerance <= nearest);
    }
    // An icon that nothing identifies may be the one that is meant, so no icon beyond it is definite.
    let nearby = node.saturating_sub(20)..(context.get_end(node) + 20).min(context.get_scope().end);
    let unknown_icon_gap = nearby
        .filter(|&other| {
            is_beside
                && is_single
                && is_unknown_icon(context, other)
                && set.get(other).is_none_or(|icon| !icon.quality.is_supported())
        })
        .filter_map(|other| measure(&Candidate::new(context, other, MatchQuality::REMOTE)))
        .fold(f64::MAX, f64::min);
    let grade = |(distance, candidate): (f64, &Candidate)| {
        let is_inferred =
            candidate.quality.is_partial() && candidate.quality.rank().name == NameRank::Icon;
        // A distant number that is merely aligned with a label is not its value.
        let is_distant_text = operator == RelationOperator::Under
            && distance > MAX_ADJACENT_GAP
            && !candidate.is_bare_name
            && context.count_lines(candidate.node) == 1
            && !is_item(context, candidate.node)
            && context.find_control(candidate.node).is_none();
        match is_inferred && unknown_icon_gap < distance || is_distant_text {
            true => candidate.limit_to(MatchQuality::REMOTE),
            false => candidate.clone(),
        }
    };
    neighbors.into_iter().map(grade).collect()
}

pub fn filter_between(
    context: &Context,
    set: &CandidateSet,
    first: &Anchors,
    second: &Anchors,
) -> CandidateSet {
    let mut candidates = Vec::new();
    for left in first.definite.iter().take(4) {
        for right in second.definite.iter().take(4) {
            let is_inside = |candidate: &&Candidate| {
                is_between(context, candidate.node, left.node, right.node) == Some(true)
            };
            let range = left.node.min(right.node)..left.node.max(right.node);
            candidates.extend(set.get_in(&range).iter().filter(is_inside).cloned());
        }
    }
    CandidateSet::new(candidates, false)
}

/// `None` if the three nodes are not in one row or column.
pub fn is_between(context: &Context, node: usize, first: usize, second: usize) -> Option<bool> {
    let [bounds, first, second] = [node, first, second].map(|node| context.get_bounds(node));
    [Side::Left, Side::Top].into_iter().find_map(|side| {
        let is_before = |anchor| is_toward(side, bounds, anchor);
        let is_aligned = |anchor: Rect| is_same_line(bounds, anchor) == (side == Side::Left);
        (is_aligned(first) && is_aligned(second)).then_some(is_before(first)? != is_before(second)?)
    })
}

/// Whether `node` lies in the direction `operator` from `anchor`.
pub fn is_positioned(
    context: &Context,
    node: usize,
    operator: RelationOperator,
    anchor: usize,
) -> Option<bool> {
    if context.is_nested(node, anchor) {
        return None;
    }
    let (bounds, anchor_bounds) = (context.get_bounds(node), context.get_bounds(anchor));
    let gap = measure_gap(operator, bounds, anchor_bounds);
    let items = find_item(context, node).zip(find_item(context, anchor));
    let peer_items = items.filter(|&(left, right)| {
        left != right && context.get_parent(left) == context.get_parent(right)
    });
    let is_in_direction = |side| {
        is_toward(side, bounds, anchor_bounds).or_else(|| {
            let (left, right) = peer_items?;
            is_toward(side, context.get_bounds(left), context.get_bounds(right))
        })
    };
    match operator {
        RelationOperator::Toward(side) => is_in_direction(side),
        RelationOperator::Under => is_in_direction(Side::Bottom)
            .filter(|&is_below| !is_below || gap.is_some_and(|gap| gap < MAX_ADJACENT_GAP)),
        RelationOperator::Adjacent(side) => {
            let between = node.min(anchor) + 1..node.max(anchor);
            let has_text_between = context
                .get_runs(between)
                .iter()
                .any(|run| !context.contains(node.min(anchor), run.node));
            is_in_direction(side)
                .filter(|&is_toward| !is_toward || gap.is_some() && !has_text_between)
        }
        RelationOperator::Beside => {
            let is_same_row = items.is_some_and(|(left, right)| left == right) && gap.is_some();
            let is_near = is_same_row
                || gap.is_some_and(|gap| gap < MAX_ADJACENT_GAP) && peer_items.is_none();
            is_near.then_some(true)
        }
        RelationOperator::After | RelationOperator::Before => {
            let is_after = node > anchor;
            let [first, second] =
                [node.min(anchor), node.max(anchor)].map(|node| context.get_bounds(node));
            is_reading_order(first, second)
                .then_some(is_after == (operator == RelationOperator::After))
        }
        RelationOperator::In | RelationOperator::Of | RelationOperator::With => None,
    }
}

/// Whether the layout agrees that `first` precedes `second`.
pub fn is_reading_order(first: Rect, second: Rect) -> bool {
    is_toward(Side::Top, second, first) != Some(true)
        && is_toward(Side::Left, second, first) != Some(true)
}

/// `None` if `bounds` lies toward `side` of `anchor` but is not in line with it, or overlaps it.
fn is_toward(side: Side, bounds: Rect, anchor: Rect) -> Option<bool> {
    let is_clear_of = |from: Rect, to: Rect| get_offset(side, from, to) > -4.0;
    if is_clear_of(bounds, anchor) {
        is_aligned(side, bounds, anchor).then_some(true)
    } else {
        let is_level = matches!(side, Side::Top | Side::Bottom)
            && is_same_line(bounds, anchor)
            && bounds.intersection(anchor).is_none();
        (is_clear_of(anchor, bounds) || is_level).then_some(false)
    }
}

fn get_offset(side: Side, bounds: Rect, anchor: Rect) -> f64 {
    match side {
        Side::Top => anchor.y - bounds.bottom(),
        Side::Bottom => bounds.y - anchor.bottom(),
        Side::Left => anchor.x - bounds.right(),
        Side::Right => bounds.x - anchor.right(),
    }
}

fn is_aligned(side: Side, bounds: Rect, anchor: Rect) -> bool {
    match side {
        Side::Top | Side::Bottom => bounds.x < anchor.right() && anchor.x < bounds.right(),
        Side::Left | Side::Right => is_same_line(bounds, anchor),
    }
}

/// Returns the distance from `anchor` to `bounds`, if it lies in the direction `operator`.
fn measure_gap(operator: RelationOperator, bounds: Rect, anchor: Rect) -> Option<f64> {
    let measure = |side| {
        let offset = get_offset(side, bounds, anchor);
        (is_aligned(side, bounds, anchor) && offset > -4.0).then_some(offset.max(0.0))
    };
    match operator {
        RelationOperator::Toward(side) => measure(side),
        RelationOperator::Under => measure(Side::Bottom),
        RelationOperator::Adjacent(side) => measure(side).filter(|&gap| gap < MAX_ADJACENT_GAP),
        _ => measure(Side::Left)
            .or(measure(Side::Right))
            .or(anchor.contains(bounds.center()).then_some(0.0)),
    }
}

/// Returns the candidates toward `sides` of one of `frames`, or of the page if there is none.
pub fn filter_by_side(
    context: &Context,
    set: &CandidateSet,
    sides: &[Side],
    frames: Option<&Anchors>,
) -> CandidateSet {
    let scope = context.get_scope();
    let areas: Vec<(Rect, std::ops::Range<usize>)> = match frames {
        Some(frames) => frames
            .definite
            .iter()
            .map(|candidate| (context.get_bounds(candidate.node), candidate.nodes.clone()))
            .collect(),
        None if context.is_scoped() => vec![(context.get_bounds(scope.start), scope)],
        None => {
            let viewport = context.get_viewport();
            let page = scope
                .clone()
                .take(3)
                .map(|node| context.get_bounds(node))
                .fold(viewport, Rect::union);
            let page = sides.contains(&Side::Bottom).then_some(page);
            std::iter::once(viewport).chain(page).map(|area| (area, scope.clone())).collect()
        }
    };
    let mut positioned = Vec::new();
    for (area, nodes) in areas {
        for candidate in set.get_in(&(nodes.start + 1..nodes.end)) {
            let center = context.get_bounds(candidate.node).center();
            let (x, y) = ((center.x - area.x) / area.width, (center.y - area.y) / area.height);
            let offsets = sides.iter().map(|side| match side {
                Side::Top => y / 0.34,
                Side::Bottom => (1.0 - y) / 0.34,
                Side::Left => x / 0.4,
                Side::Right => (1.0 - x) / 0.4,
            });
            let offsets: Vec<f64> = offsets.collect();
            if offsets.iter().all(|offset| (-0.01..1.0).contains(offset)) {
                positioned.push((offsets.iter().copied().fold(0.0, f64::max), candidate));
            }
        }
    }
    // Of the elements toward a corner, those in the outer third of that area are in the corner.
    let is_in_corner = |offset: f64| sides.len() == 2 && offset < 0.34;
    let has_corner = positioned
        .iter()
        .any(|(offset, candidate)| is_in_corner(*offset) && candidate.quality.is_supported());
    let grade = |(offset, candidate): (f64, &Candidate)| match has_corner && !is_in_corner(offset) {
        true => candidate.limit_to(MatchQuality::REMOTE),
        false => candidate.clone(),
    };
    CandidateSet::new(positioned.into_iter().map(grade).collect(), false)
}
