//! The properties of an item: "the price of the Team plan", "Bob's role".

use super::compare::{compare_text, get_shape, parse_quantity};
use super::containers::to_container;
use super::context::{Context, HitSource, NameHit};
use super::evidence::candidates::Candidate;
use super::evidence::label_match::{LabelKind, match_label};
use super::evidence::names::find_name_hits;
use super::evidence::quality::NameRank;
use super::values::{DisplayedValue, find_labeled_value};
use crate::phrase::grammar::synonyms::STATUS_WORDS;
use crate::phrase::grammar::{Comparison, Name};
use crate::phrase::words::{
    CURRENCIES, has_digit, is_listed, starts_with_words, to_singular, to_words,
};
use crate::tree::Role;
use crate::tree::structure::folding::fold_text;
use crate::tree::structure::items::{find_collection, find_item, has_parts, is_item};
use crate::tree::structure::tables::{find_cell_under, find_table, get_headers};

/// How many other items are compared with one.
const MAX_PEER_COUNT: usize = 200;
/// How many nodes on each side of a collection are searched for more items of its kind.
const MAX_COUSIN_DISTANCE: usize = 500;

/// Returns the row or card that `owner` is or names.
pub fn find_owner_item(context: &Context, owner: &Candidate) -> Option<usize> {
    if !owner.is_bare_name
        && (context.count_lines(owner.node) > 1
            || context.is_pressable(owner.node)
                && !context.get_text(owner.node).contains(char::is_alphabetic))
    {
        return Some(owner.node);
    }
    let item = find_item(context, owner.node).filter(|&item| has_parts(context, item));
    item.or_else(|| {
        let container = to_container(context, owner)
            .filter(|candidate| candidate.is_bounded && candidate.is_definite())?;
        (container.nodes == context.get_subtree(container.node)
            && context.count_lines(container.node) <= 16)
            .then_some(container.node)
    })
}

/// Reads the attribute `name` of `owner` from its column, its label, or the form of its value.
pub fn read_attribute(context: &Context, owner: &Candidate, name: &Name) -> Option<DisplayedValue> {
    let item = find_owner_item(context, owner)?;
    if let Some(header) = find_header(context, item, name) {
        return Some(DisplayedValue::from_node(
            context,
            find_cell_under(context, item, header)?,
            true,
        ));
    }
    let subtree = context.get_subtree(item);
    let hits = find_name_hits(context, name);
    let labels = hits[hits.partition_point(|hit| hit.node < item)..]
        .iter()
        .take_while(|hit| hit.node < subtree.end);
    let is_label = |hit: &&NameHit| {
        hit.quality.is_definite()
            && context[hit.node].role != Role::ColumnHeader
            && (hit.source == HitSource::Text && !is_control_text(context, hit.node)
                || context.is_field(hit.node))
    };
    let mut values = labels
        .filter(is_label)
        .filter_map(|hit| find_labeled_value(context, hit.node, name))
        .filter(|candidate| subtree.contains(&candidate.node));
    if let Some(value) = values.next() {
        return values.all(|other| other.text == value.text).then_some(value);
    }
    let has_form = get_form_test(name)?;
    let mut parts = get_parts(context, item).filter(|part| has_form(context, part));
    parts.next().filter(|_| parts.next().is_none() && !has_headers(context, item))
}

/// Whether `node` is a button or a link, or only wraps one.
fn is_control_text(context: &Context, node: usize) -> bool {
    let has_all_text =
        |&inner: &usize| context.get_text(inner).len() == context.get_text(node).len();
    context.get_subtree(node).take(4).filter(has_all_text).any(|inner| context.is_pressable(inner))
}

pub fn has_headers(context: &Context, item: usize) -> bool {
    context[item].role == Role::Row
        && find_table(context, item)
            .is_some_and(|table| get_headers(context, table).next().is_some())
}

/// Returns the only header that `name` matches in the table of the row `item`.
pub fn find_header(context: &Context, item: usize, name: &Name) -> Option<usize> {
    let table = find_table(context, item).filter(|_| {
        context[item].role == Role::Row
            || context.count_lines(item) > 0 && find_table(context, item) == Some(item)
    })?;
    let match_header = |header: usize| {
        let label = context.get_text(header);
        let label =
            if label.is_empty() { fold_text(&context[header].name) } else { label.to_owned() };
        let is_number =
            || name.words.strip_suffix(" number").is_some_and(|text| text == to_words(&label));
        let is_plural = || to_singular(&to_words(&label)) == to_singular(&name.words);
        let quality =
            match_label(name, &label, LabelKind::Field).filter(|quality| quality.is_supported());
        Some((
            quality
                .map(|quality| quality.rank().name)
                .or_else(|| (is_number() || is_plural()).then_some(NameRank::Normalized))?,
            header,
        ))
    };
    let mut headers: Vec<_> = get_headers(context, table).filter_map(match_header).collect();
    headers.sort_unstable();
    let (&(rank, header), rest) = headers.split_first()?;
    rest.first().is_none_or(|&(next_rank, _)| next_rank > rank).then_some(header)
}

type FormTest = fn(&Context, &DisplayedValue) -> bool;

/// Returns a test for the values that can only be the attribute `name`.
fn get_form_test(name: &Name) -> Option<FormTest> {
    const TESTS: [(&str, FormTest); 5] = [
        ("price cost amount", |_, part| {
            part.text.contains(CURRENCIES) && has_digit(&part.text) && part.text.len() < 24
        }),
        ("email", |_, part| part.text.contains('@') && !part.text.contains(' ')),
        ("duration", |_, part| {
            let words = to_words(&part.text);
            parse_quantity(&words).is_some()
                && words.rsplit(' ').next().is_some_and(|unit| is_listed(unit, "ms s sec min h"))
        }),
        ("quantity qty", |context, part| {
            context.is_field(part.node) && part.text.parse::<u32>().is_ok()
        }),
        ("badge count", |context, part| {
            !context.is_field(part.node) && part.text.parse::<u32>().is_ok()
        }),
    ];
    TESTS
        .into_iter()
        .find(|(nouns, _)| name.get_variants().any(|text| is_listed(text, nouns)))
        .map(|(_, test)| test)
}

/// Returns the values displayed in `item`: its lines of text and its fields.
pub fn get_parts<'a>(
    context: &'a Context,
    item: usize,
) -> impl Iterator<Item = DisplayedValue> + 'a {
    let subtree = context.get_subtree(item);
    let fields =
        context.get_fields(subtree.clone()).iter().filter(|&&field| context[field].value.is_some());
    let lines = context.get_lines(subtree).flat_map(|line| {
        let node = context.find_common_ancestor(&line);
        let runs = context.get_runs(line.clone());
        let is_element = context.count_runs(node) == runs.len();
        if is_element { vec![node] } else { runs.iter().map(|run| run.node).collect() }
    });
    let texts = lines.filter(|&node| {
        !context.find_control(node).is_some_and(|control| {
            context.is_field(control)
                || context[control].role == Role::Button && context.count_lines(control) == 1
        })
    });
    texts.chain(fields.copied()).map(|node| DisplayedValue::from_node(context, node, true))
}

/// Whether one of the parts of `item`, other than the node `name_node`, is `expected`. It is false
/// if another item has that value where `item` has a different one.
pub fn has_part(
    context: &Context,
    item: usize,
    name_node: Option<usize>,
    expected: &Name,
) -> Option<bool> {
    let split_parts = |item: usize| {
        let parts = get_parts(context, item)
            .filter(move |part| name_node.is_none_or(|node| !context.is_nested(node, part.node)));
        parts.flat_map(|part| {
            let runs = context.get_runs(context.get_subtree(part.node));
            let own = runs
                .iter()
                .filter(|_| runs.len() > 1 && !has_digit(&part.text))
                .map(|run| context.get_text(run.node));
            let segments = part.text.split(['·', '•', '|']).map(str::trim).chain(own);
            segments
                .enumerate()
                .map(|(position, text)| (part.node, position, text.to_owned()))
                .collect::<Vec<_>>()
        })
    };
    let is_expected = |text: &str| compare_text(text, Comparison::Equals, expected) == Some(true);
    let parts: Vec<_> = split_parts(item).collect();
    if let Some(quantity) =
        parse_quantity(&expected.words).map(|_| get_shape(&expected.words).replace(".9", ""))
    {
        let mut numbers = parts
            .iter()
            .filter(|(_, _, text)| get_shape(&to_words(text)).replace(".9", "") == quantity);
        let (_, _, only) = numbers.next().filter(|_| numbers.next().is_none())?;
        return compare_text(only, Comparison::Equals, expected);
    }
    if parts.iter().any(|(_, _, text)| is_expected(text)) {
        return Some(true);
    }
    let is_status = |text: &str| is_listed(text, STATUS_WORDS);
    let mentions_expected = parts.iter().any(|(_, _, text)| text.contains(&expected.folded));
    if is_status(&expected.words)
        && !mentions_expected
        && parts.iter().filter(|(_, _, text)| is_status(text)).count() == 1
        && expected.is_proper()
    {
        return Some(false);
    }
    let collection = find_collection(context, item);
    let get_slot = |item: usize, node: usize, position: usize| {
        let (bounds, origin) = (context.get_bounds(node), context.get_bounds(item));
        let path: Vec<usize> = context.walk_up(node).take_while(|&outer| outer != item).collect();
        let child = path
            .last()
            .map(|&child| context.tree().children(item).take_while(|&node| node < child).count());
        (child, ((bounds.center().y - origin.y) / 12.0).round() as i32, position)
    };
    let is_peer = |&peer: &usize| {
        peer != item && context[peer].tag == context[item].tag && is_item(context, peer)
    };
    let has_cousins = |&outer: &usize| {
        let before = (outer..collection).rev().take(MAX_COUSIN_DISTANCE);
        let after = (context.get_end(collection)..context.get_end(outer)).take(MAX_COUSIN_DISTANCE);
        before.chain(after).any(|inner| is_peer(&inner))
    };
    let may_have_cousins = !context[item].hints.is_empty() && context[item].role != Role::Row;
    let mut outers = context.walk_up(collection).take(4).filter(|_| may_have_cousins);
    let range = outers.find(has_cousins).unwrap_or(collection);
    let mut peers = context
        .get_subtree(range)
        .filter(is_peer)
        .filter(|&peer| !context.is_nested(peer, item))
        .take(MAX_PEER_COUNT);
    let slot = peers.find_map(|peer| {
        split_parts(peer)
            .find(|(_, _, text)| is_expected(text))
            .map(|(node, position, _)| get_slot(peer, node, position))
    })?;
    let mut same_slot = parts
        .iter()
        .filter(|(node, position, _)| get_slot(item, *node, *position) == slot)
        .peekable();
    let is_different = |(_, _, text): &(usize, usize, String)| {
        !starts_with_words(&to_words(text), &expected.words)
    };
    (same_slot.peek().is_some() && same_slot.all(is_different)).then_some(false)
}
