//! Labels that are only text near a field, with no association in the markup.

use super::index::{TreeIndex, is_same_line};
use super::items::find_item;
use crate::geometry::Rect;
use crate::tree::Role;

/// How many nodes before and after a field are searched for its label.
pub const LABEL_SEARCH_RADIUS: usize = 24;
const MAX_GAP_ABOVE: f64 = 40.0;
const MAX_GAP_BESIDE: f64 = 48.0;

/// Whether the accessible name of `field` comes from a label, not from a placeholder or tooltip.
pub fn has_own_label(index: &TreeIndex, field: usize) -> bool {
    let facts = &index[field];
    !facts.name.is_empty() && facts.name != facts.placeholder && facts.name != facts.tooltip
}

/// Returns the texts that a user takes for the label of `field`: the nearest one, and the first
/// line of the wrapper that contains no other field.
pub fn find_labels(index: &TreeIndex, field: usize) -> impl Iterator<Item = usize> {
    let nearest = find_nearest_label(index, field);
    let leading = find_wrapper_label(index, field).filter(|&label| Some(label) != nearest);
    leading.into_iter().chain(nearest)
}

fn find_nearest_label(index: &TreeIndex, field: usize) -> Option<usize> {
    let run = if index[field].role.is_checkable() {
        let trailing = find_text_after(index, field).filter(|_| has_trailing_label(index, field));
        trailing.or_else(|| find_text_before(index, field))
    } else {
        find_text_before(index, field).or_else(|| find_text_above(index, field))
    }?;
    let belongs_to_other_field = find_item(index, run).is_some_and(|item| {
        !index.contains(item, field) && !index.get_fields(index.get_subtree(item)).is_empty()
    });
    expand_label(index, run, field).filter(|_| !belongs_to_other_field)
}

/// Returns the element that contains the whole line of `run` and no field.
fn expand_label(index: &TreeIndex, run: usize, field: usize) -> Option<usize> {
    let is_plain = |&outer: &usize| {
        index.count_lines(outer) == 1 && index.get_fields(index.get_subtree(outer)).is_empty()
    };
    let wrappers: Vec<usize> = index.walk_up(run).take_while(is_plain).collect();
    let has_role = |role| wrappers.iter().copied().find(|&outer| index[outer].role == role);
    let is_title = has_role(Role::Heading).is_some()
        && !index[field].name.is_empty()
        && !index[field].role.is_checkable();
    has_role(Role::Label).or(wrappers.last().copied()).filter(|_| !is_title)
}

fn find_wrapper_label(index: &TreeIndex, field: usize) -> Option<usize> {
    let is_exclusive = |&outer: &usize| {
        index
            .get_fields(index.get_subtree(outer))
            .iter()
            .all(|&inner| index.is_nested(inner, field))
    };
    let has_text = |&outer: &usize| !index.get_runs(outer..field).is_empty();
    let wrapper = index.walk_up(field).skip(1).take(6).take_while(is_exclusive).find(has_text)?;
    let run = index.get_runs(wrapper..field)[0].node;
    let is_compact = index.get_lines(wrapper..field).nth(3).is_none()
        && index.get_bounds(field).y - index.get_bounds(run).bottom() < 100.0;
    let is_label = index[run].role == Role::Label || index.get_lines(wrapper..field).count() > 1;
    let is_title = index.walk_up(run).take(3).any(|outer| index[outer].role == Role::Heading);
    let is_free = index.find_control(run).is_none() && !has_value_beside(index, run, field);
    (is_compact && is_label && !is_title && is_free).then(|| expand_label(index, run, field))?
}

/// Whether a line of checkboxes reads "[] a [] b" and not "a [] b []".
fn has_trailing_label(index: &TreeIndex, field: usize) -> bool {
    let following = index.get_fields(field..index.tree().nodes().len()).iter().take(6);
    let is_peer = |&&peer: &&usize| {
        index[peer].role == index[field].role
            && is_same_line(index.get_bounds(peer), index.get_bounds(field))
    };
    following.take_while(is_peer).last().is_none_or(|&last| find_text_after(index, last).is_some())
}

fn find_text_after(index: &TreeIndex, field: usize) -> Option<usize> {
    let bounds = index.get_bounds(field);
    find_nearest_text(index, field, |text| {
        let gap = text.x - bounds.right();
        let is_after = text.right() > bounds.right() && text.x > bounds.x - 1.0;
        (is_same_line(text, bounds) && is_after && gap < MAX_GAP_BESIDE).then_some(gap)
    })
}

fn find_text_before(index: &TreeIndex, field: usize) -> Option<usize> {
    let bounds = index.get_bounds(field);
    let measure_gap = |text: Rect| {
        let is_before = text.right() <= bounds.x + 4.0 || bounds.contains(text.center());
        (is_same_line(text, bounds) && is_before).then_some((bounds.x - text.right()).max(0.0))
    };
    // A label above the field takes precedence over a distant text in the column to its left.
    let has_closer_label_above = |text: usize| {
        measure_gap(index.get_bounds(text)) > Some(MAX_GAP_BESIDE)
            && find_text_above(index, field).is_some_and(|above| {
                let wrapper = index.walk_up(field).find(|&outer| index.contains(outer, above));
                wrapper.is_some_and(|wrapper| !index.contains(wrapper, text))
            })
    };
    find_nearest_text(index, field, measure_gap).filter(|&text| !has_closer_label_above(text))
}

fn find_text_above(index: &TreeIndex, field: usize) -> Option<usize> {
    let bounds = index.get_bounds(field);
    find_nearest_text(index, field, |text| {
        let gap = bounds.y - text.bottom();
        let overlaps = text.x < bounds.right() && bounds.x - MAX_GAP_BESIDE < text.right();
        (overlaps && (-8.0..MAX_GAP_ABOVE).contains(&gap)).then_some(gap)
    })
    .filter(|&text| !has_value_beside(index, text, field))
}

/// Whether the run `text` is followed on its line, before `field`, by a number that it labels.
/// A character counter such as "0/200" is not such a number.
fn has_value_beside(index: &TreeIndex, text: usize, field: usize) -> bool {
    index.get_runs(text.min(field)..field).get(1).is_some_and(|next| {
        let value = index.get_text(next.node);
        value.contains(char::is_numeric)
            && !value.contains(|c: char| c.is_alphabetic() || c == '/')
            && is_same_line(index.get_bounds(text), index.get_bounds(next.node))
    })
}

/// Returns the text with the smallest `measure_gap`, unless another field is closer.
fn find_nearest_text(
    index: &TreeIndex,
    field: usize,
    measure_gap: impl Fn(Rect) -> Option<f64>,
) -> Option<usize> {
    let end = (index.get_end(field) + LABEL_SEARCH_RADIUS).min(index.tree().nodes().len());
    let window = field.saturating_sub(LABEL_SEARCH_RADIUS)..end;
    let center = index.get_bounds(field).center();
    let texts = index.get_runs(window.clone()).iter().map(|run| run.node).filter(|&node| {
        index.get_text(node).contains(char::is_alphanumeric)
            && index.find_control(node).is_none()
            && (index[node].role == Role::Label
                || !index.get_bounds(node).inflate(-8.0).contains(center))
    });
    let fields = index.get_fields(window).iter().copied();
    let nodes = texts.chain(fields.filter(|&other| !index.is_nested(other, field)));
    let gaps = nodes.filter_map(|node| Some((measure_gap(index.get_bounds(node))?, node)));
    let (_, nearest) = gaps.min_by(|left, right| left.0.total_cmp(&right.0))?;
    (!index.is_field(nearest)).then_some(nearest)
}
