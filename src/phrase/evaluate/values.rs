//! The value that goes with a label.

use super::context::Context;
use super::evidence::candidates::Candidate;
use super::evidence::label_match::drop_stop_words;
use super::evidence::names::find_name_hits;
use crate::phrase::grammar::Name;
use crate::phrase::grammar::synonyms::ATTRIBUTE_NOUNS;
use crate::phrase::words::{find_word_spans, has_digit, is_listed, starts_with_digit, to_words};
use crate::tree::structure::folding::fold_text;
use crate::tree::structure::index::is_same_line;
use crate::tree::structure::labels::has_own_label;
use crate::tree::structure::panels::{find_title, is_single_line};
use crate::tree::structure::tables::{find_cell, get_cells, get_column_cells, is_column_header};
use crate::tree::{Role, State};

#[derive(Debug, Clone)]
pub struct DisplayedValue {
    pub node: usize,
    /// Folded.
    pub text: String,
    /// Whether it can only be the value of its label, so that it can refute an assertion.
    pub is_certain: bool,
    /// Whether the text of `node` includes the label.
    pub is_inline: bool,
}

impl DisplayedValue {
    /// Returns the value of the only field in `node`, or else its text without struck-out parts.
    pub fn from_node(context: &Context, node: usize, is_certain: bool) -> Self {
        let subtree = context.get_subtree(node);
        let field = match context.get_fields(subtree.clone()) {
            _ if context[node].value.is_some() => Some(node),
            &[field] if context.get_text(field).len() + 4 >= context.get_text(node).len() => {
                Some(field)
            }
            _ => None,
        };
        if let Some((field, value)) =
            field.and_then(|field| Some((field, context[field].value.as_deref()?)))
        {
            return Self { node: field, text: fold_text(value), is_certain, is_inline: false };
        }
        let is_struck = |run: usize| {
            context.walk_up(run).take(3).any(|outer| {
                context[outer].state.contains(State::STRUCK)
                    || matches!(&*context[outer].tag, "s" | "del")
            })
        };
        let runs = context.get_runs(subtree);
        let current: Vec<&str> = runs
            .iter()
            .filter(|run| !is_struck(run.node))
            .map(|run| context.get_text(run.node))
            .collect();
        let text = if current.is_empty() || current.len() == runs.len() {
            context.get_text(node).to_owned()
        } else {
            current.join(" ")
        };
        Self { node, text, is_certain, is_inline: false }
    }
}

/// Returns the value of the node `label`, which matches `name`.
pub fn find_labeled_value(context: &Context, label: usize, name: &Name) -> Option<DisplayedValue> {
    if context[label].value.is_some() {
        return Some(DisplayedValue::from_node(context, label, true));
    }
    if context.is_field(label) || context.get_text(label).is_empty() {
        return None;
    }
    find_inline_value(context, label, name).or_else(|| {
        let wrapper = context
            .walk_wrappers(label)
            .take_while(|&outer| context.get_fields(context.get_subtree(outer)).is_empty())
            .last()?;
        let is_cell_label = find_cell(context, label)
            .filter(|&cell| context.get_text(cell) == context.get_text(label));
        match is_cell_label {
            Some(cell) => find_cell_value(context, cell),
            None => find_adjacent_value(context, label, wrapper, name),
        }
    })
}

/// Finds a value on the line of `label`: "Total: $5", "3 items left", "Cart (2)".
fn find_inline_value(context: &Context, label: usize, name: &Name) -> Option<DisplayedValue> {
    let block =
        context.walk_up(label).find(|&outer| !context[outer].state.contains(State::INLINE))?;
    let line = match context.count_lines(label) {
        1 => context.get_lines(context.get_subtree(block)).find(|line| line.end > label)?,
        _ => context.get_subtree(label),
    };
    let from_label = line.start.max(label)..line.end;
    let (nodes, value) = [from_label, line].into_iter().find_map(|nodes| {
        Some((nodes.clone(), strip_label(context.text().get_text(nodes), name)?))
    })?;
    let own_node = context
        .get_runs(nodes.clone())
        .iter()
        .map(|run| run.node)
        .find(|&run| context.get_text(run) == value);
    let node = own_node.unwrap_or_else(|| context.find_common_ancestor(&nodes));
    Some(DisplayedValue {
        node,
        text: value.to_owned(),
        is_certain: !value.contains(": "),
        is_inline: own_node.is_none(),
    })
}

/// Returns `text` without the label `name`: "$5" for "Total: $5" and "the total".
pub fn strip_label<'a>(text: &'a str, name: &Name) -> Option<&'a str> {
    let is_label = |part: &str| {
        let words = drop_stop_words(&to_words(part));
        let mut variants = name.get_variants().map(drop_stop_words);
        !words.is_empty()
            && variants
                .any(|variant| variant == words || variant.strip_suffix(" number") == Some(&words))
    };
    if let Some((_, value)) = text.split_once([':', '：']).filter(|(label, _)| is_label(label)) {
        return Some(value.trim()).filter(|value| !value.is_empty());
    }

    let trim = |value: &'a str| {
        let value = value.trim().trim_end_matches('.');
        value.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(value)
    };
    let is_value = |value: &&str| {
        let words = to_words(value);
        words
            .split(' ')
            .find(|word| word.contains(char::is_alphanumeric))
            .is_some_and(starts_with_digit)
            && words.split(' ').count() <= 4
    };
    find_word_spans(text).take(12).find_map(|word| {
        let suffix = is_label(&text[..word.end]).then(|| trim(&text[word.end..]));
        suffix
            .or_else(|| is_label(&text[word.start..]).then(|| trim(&text[..word.start])))
            .filter(is_value)
    })
}

/// Returns the other cell of a row of two, or the only cell of a column.
fn find_cell_value(context: &Context, cell: usize) -> Option<DisplayedValue> {
    if is_column_header(context, cell) {
        let [only] = get_column_cells(context, cell)[..] else { return None };
        return Some(DisplayedValue::from_node(context, only, true));
    }
    let row = context.walk_up(cell).find(|&outer| context[outer].role == Role::Row)?;
    let has_content = |&node: &usize| {
        !context.get_text(node).is_empty()
            || !context.get_fields(context.get_subtree(node)).is_empty()
    };
    let [label, value] = get_cells(context, row).filter(has_content).collect::<Vec<_>>()[..] else {
        return None;
    };
    (label == cell).then(|| DisplayedValue::from_node(context, value, true))
}

/// Finds a value in the element after `wrapper`, or a number before it.
fn find_adjacent_value(
    context: &Context,
    label: usize,
    wrapper: usize,
    name: &Name,
) -> Option<DisplayedValue> {
    let parent = context.get_parent(wrapper)?;
    let has_content = |&node: &usize| {
        context.get_text(node).contains(char::is_alphanumeric)
            || context.get_subtree(node).any(|inner| context[inner].value.is_some())
    };
    let next = std::iter::successors(context.get_next_sibling(wrapper), |&sibling| {
        context.get_next_sibling(sibling)
    })
    .take(4)
    .find(has_content);
    let previous = std::iter::successors(context.get_previous_sibling(wrapper), |&sibling| {
        context.get_previous_sibling(sibling)
    })
    .take(4)
    .find(has_content);
    let get_first_line = |node: usize| {
        let is_whole = context.count_lines(node) <= 1
            || context.get_text(node).len() < 16 && is_single_line(context, node)
            || context[node].role == Role::Definition
            || context[node].value.is_some();
        let line = context.get_lines(context.get_subtree(node)).next().filter(|_| !is_whole);
        line.map_or(node, |line| context.find_common_ancestor(&line))
    };
    let is_number = |node: usize| {
        let text = context.get_text(get_first_line(node));
        has_digit(text)
            && text.len() < 24
            && text.chars().filter(|c| c.is_alphabetic()).count() <= 4
            || context
                .get_subtree(node)
                .take(4)
                .any(|inner| matches!(context[inner].role, Role::ProgressBar | Role::Meter))
    };
    let first_run = context.get_runs(context.get_subtree(parent)).first()?.node;
    if let Some(number) = previous
        .filter(|&node| is_number(node) && is_number(first_run) && context.count_lines(node) == 1)
    {
        let is_certain = next.is_none_or(|next| !is_number(next));
        return Some(DisplayedValue::from_node(context, number, is_certain));
    }
    let next = next.filter(|&next| {
        context[next].role != Role::Button
            && (find_title(context, next).is_none()
                || is_number(next)
                || context[wrapper].role != Role::Heading)
    })?;
    if context
        .get_fields(context.get_subtree(next))
        .iter()
        .any(|&field| has_own_label(context, field))
    {
        return None;
    }
    let value = get_first_line(next);
    let is_declared = context.walk_wrappers(label).any(|outer| context[outer].role == Role::Term)
        || context.get_text(label).ends_with(':');
    let is_attribute = is_listed(&drop_stop_words(&name.words), ATTRIBUTE_NOUNS)
        || context.walk_wrappers(label).any(|outer| context[outer].role == Role::Label);
    let is_pair = context.count_lines(parent) <= 2 && previous.is_none();
    let is_beside = is_same_line(context.get_bounds(label), context.get_bounds(value));
    let is_link =
        context.find_control(label).is_some_and(|control| !context.contains(control, next));
    let is_certain = is_declared
        || !is_link
            && (is_pair && is_beside
                || is_number(next) && previous.is_none() && context.count_lines(parent) <= 4
                || is_attribute
                    && (context.count_lines(next) <= 1 || previous.is_none())
                    && (is_pair || !is_beside));
    (!is_link || is_number(next) && is_pair)
        .then(|| DisplayedValue::from_node(context, value, is_certain))
}

/// Returns the value of the node `label`, using whichever of `names` matches it.
pub fn find_subject_value(
    context: &Context,
    label: usize,
    names: &[&Name],
) -> Option<DisplayedValue> {
    let get_quality = |name: &Name| {
        let hits = find_name_hits(context, name);
        let position = hits.binary_search_by_key(&label, |hit| hit.node).ok()?;
        Some(hits[position].quality.get_sort_key())
    };
    let matches = names.iter().filter_map(|name| Some((get_quality(name)?, name)));
    let (_, name) = matches.min_by(|left, right| left.0.cmp(&right.0))?;
    find_labeled_value(context, label, name)
}

/// Returns the nodes that hold the values of `referents`, for `extract`.
pub fn find_value_nodes(
    context: &Context,
    referents: &[&Candidate],
    names: &[&Name],
) -> Vec<usize> {
    let labels = referents.iter().filter(|referent| referent.is_bare_name);
    let values = labels.filter_map(|label| find_subject_value(context, label.node, names));
    let mut nodes: Vec<usize> =
        values.filter(|value| value.is_certain).map(|value| value.node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}
