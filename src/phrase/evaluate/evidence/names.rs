//! Finds the nodes whose text, accessible name or nearby label matches a name. The text index is
//! searched first, and only the nodes around each occurrence are examined.

use std::collections::HashMap;
use std::rc::Rc;

use super::label_match::{LabelKind, get_search_keys, is_name_prefix, match_label};
use super::quality::{MatchQuality, NameRank};
use crate::phrase::evaluate::context::{Context, HitSource, NameHit};
use crate::phrase::grammar::Name;
use crate::phrase::grammar::synonyms::{GIVEN_NAMES, PERSON_NOUNS};
use crate::phrase::words::{
    contains_words, count_words, has_digit, is_listed, to_singular, to_words,
};
use crate::tree::structure::folding::fold_text;
use crate::tree::structure::items::find_item;
use crate::tree::structure::labels::{LABEL_SEARCH_RADIUS, find_labels, has_own_label};
use crate::tree::structure::tables::{find_table, get_headers};
use crate::tree::structure::text_buffer::{SCRIPT_SEPARATOR, TextRun};
use crate::tree::{Role, State};

/// An ancestor with more text than this, in bytes, is not compared unless it is a control.
const MAX_LABEL_LENGTH: usize = 240;

/// Returns the best hit for each node in scope, in document order.
pub fn find_name_hits(context: &Context, name: &Name) -> Rc<Vec<NameHit>> {
    let key = (format!("{}|{}", name.raw, name.synonyms.join("|")), name.is_quoted);
    context.name_hits.get_or_compute(key, || {
        let mut matcher = Matcher { context, name, memo: HashMap::new() };
        let mut hits = matcher.match_texts();
        hits.extend(matcher.match_labels(&hits));
        hits.extend(matcher.match_attributes());
        hits.extend(find_prefix_hits(context, name));
        hits.retain(|hit| context.is_in_scope(hit.node));
        for hit in &mut hits {
            if context[hit.node].state.contains(State::COVERED) {
                hit.quality = hit.quality.limit_to(MatchQuality::REMOTE);
            }
        }
        hits.sort_by_key(|hit| (hit.node, hit.quality.get_sort_key()));
        hits.dedup_by_key(|hit| hit.node);
        hits
    })
}

struct Matcher<'a> {
    context: &'a Context<'a>,
    name: &'a Name,
    /// The rows of a table repeat the same labels.
    memo: HashMap<(&'a str, LabelKind), Option<MatchQuality>>,
}

impl<'a> Matcher<'a> {
    fn match_label(&mut self, label: &'a str, kind: LabelKind) -> Option<MatchQuality> {
        *self.memo.entry((label, kind)).or_insert_with(|| match_label(self.name, label, kind))
    }

    fn match_texts(&mut self) -> Vec<NameHit> {
        let context = self.context;
        let mut nodes = Vec::new();
        for key in get_search_keys(self.name) {
            for run in context.text().find_nodes(key) {
                let is_short = |&node: &usize| {
                    node == run
                        || context.get_text(node).len() <= MAX_LABEL_LENGTH
                            && (context.count_lines(node) <= 4 || context.is_pressable(node))
                };
                nodes.extend(context.walk_up(run).take(12).take_while(is_short));
                nodes.extend(context.find_control(run));
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        let to_hit =
            |node| Some(NameHit { node, quality: self.match_text(node)?, source: HitSource::Text });
        nodes.into_iter().filter(|&node| !context.is_field(node)).filter_map(to_hit).collect()
    }

    fn match_text(&mut self, node: usize) -> Option<MatchQuality> {
        let context = self.context;
        let text = context.get_text(node);
        if context.is_pressable(node) {
            return self.match_pressable(node);
        }
        let mut quality = self.match_label(text, LabelKind::Text);
        if context[node].role == Role::Heading || context[node].role == Role::ListItem {
            quality = get_best(quality, self.match_without_badge(node, LabelKind::Text));
        }
        let mut quality = quality?;
        if context.count_lines(node) > 1 && quality.rank().name > NameRank::Normalized {
            // The line that matches is a hit of its own.
            return Some(MatchQuality::RELATED);
        }
        if !quality.is_supported() && is_given_name(context, node, self.name) {
            quality = MatchQuality::PARTIAL.demote_name(NameRank::Part);
        }
        let mut ancestors = context.walk_up(node).skip(1).take(6);
        let is_fragment = || !is_whole_line(context, node);
        let Some(control) = ancestors.find(|&outer| context.is_pressable(outer)) else {
            return Some(if is_fragment() {
                quality.demote_name(NameRank::Title)
            } else {
                quality
            });
        };
        // "Send" in the button "<b>Send</b> to everyone" does not name it.
        let is_label_part = context.count_lines(control) == 1
            || context[control].role == Role::Button && context.count_lines(control) == 2;
        let control_quality = self.match_pressable(control).unwrap_or(MatchQuality::RELATED);
        let is_value = has_digit(text) && !is_fragment();
        Some(if is_label_part && !is_value { quality.limit_to(control_quality) } else { quality })
    }

    fn match_pressable(&mut self, node: usize) -> Option<MatchQuality> {
        let context = self.context;
        let is_button = context[node].role == Role::Button;
        let kind = if is_button { LabelKind::Button } else { LabelKind::Link };
        let whole = self.match_label(context.get_text(node), kind);
        if context.count_runs(node) < 2 || whole.is_some_and(MatchQuality::is_definite) {
            return whole;
        }
        let without_badge = self.match_without_badge(node, kind);
        let mut lines = context.get_lines(context.get_subtree(node));
        let (title, rest) = (lines.next()?, lines.next());
        let continues_title = |rest: &std::ops::Range<usize>| {
            is_button && context[rest.start].text.trim_start().starts_with(char::is_lowercase)
        };
        let title =
            rest.filter(|rest| !continues_title(rest)).map(|_| context.text().get_text(title));
        let title = title.and_then(|title| self.match_label(title, kind));
        get_best(
            get_best(whole, without_badge),
            title.map(|quality| quality.demote_name(NameRank::Title)),
        )
    }

    /// Matches the text of `node` without a count in an element of its own at either end, or
    /// without a keyboard shortcut.
    fn match_without_badge(&mut self, node: usize, kind: LabelKind) -> Option<MatchQuality> {
        let context = self.context;
        let subtree = context.get_subtree(node);
        let [first, .., last] = context.get_runs(subtree.clone()) else { return None };
        let is_count = |run: usize| {
            let text = context.get_text(run).trim_end_matches(['k', '+']);
            has_digit(text) && !text.contains(char::is_alphabetic)
        };
        let is_shortcut = |run: &&TextRun| {
            context.walk_up(run.node).take(2).any(|outer| context[outer].tag == "kbd")
        };
        let shortcut = context
            .get_runs(first.node + 1..subtree.end)
            .iter()
            .rev()
            .take_while(is_shortcut)
            .last();
        let label = if let Some(shortcut) = shortcut {
            subtree.start..shortcut.node
        } else if is_count(last.node) {
            subtree.start..last.node
        } else {
            is_count(first.node).then_some(first.node + 1..subtree.end)?
        };
        let quality = self.match_label(context.text().get_text(label), kind)?;
        Some(quality.demote_name(NameRank::Normalized))
    }

    /// Returns the fields that are labeled by the nearby texts `text_hits`.
    fn match_labels(&mut self, text_hits: &[NameHit]) -> Vec<NameHit> {
        let context = self.context;
        let mut fields = Vec::new();
        for hit in text_hits.iter().filter(|hit| context.find_control(hit.node).is_none()) {
            let nearby =
                hit.node.saturating_sub(LABEL_SEARCH_RADIUS)..hit.node + LABEL_SEARCH_RADIUS;
            let last = fields.last().copied();
            fields.extend(context.get_fields(nearby).iter().filter(|&&field| Some(field) > last));
        }
        let mut hits = Vec::new();
        for field in fields {
            for label in find_labels(context, field) {
                let kind = get_field_kind(context, field);
                let Some(quality) = self.match_label(context.get_text(label), kind) else {
                    continue;
                };
                // A row's text identifies the row, and only a whole one does.
                let is_weak = quality.is_partial()
                    && kind == LabelKind::Checkable
                    && context[label].role != Role::Label
                    && !context.get_text(label).contains('(');
                let is_trusted = !is_weak
                    && is_label_of(context, label, field)
                    && (quality.is_supported()
                        || kind != LabelKind::Checkable
                        || context[label].role == Role::Label);
                // The tester sees the text beside a field, and not its `aria-label`.
                let is_only_visible_label = || {
                    quality.is_definite()
                        && !is_displayed_nearby(context, field, &fold_text(&context[field].name))
                        && !is_label_of_other_field(context, label, field)
                };
                let quality = match is_trusted {
                    true => quality,
                    false if is_only_visible_label() => quality.limit_to(MatchQuality::PARTIAL),
                    false => quality.limit_to(MatchQuality::REMOTE),
                };
                hits.push(NameHit { node: field, quality, source: HitSource::Text });
            }
        }
        hits
    }

    fn match_attributes(&mut self) -> Vec<NameHit> {
        let context = self.context;
        let keys = get_search_keys(self.name);
        let mut nodes: Vec<usize> =
            keys.into_iter().flat_map(|key| context.attributes().find_nodes(key)).collect();
        nodes.sort_unstable();
        nodes.dedup();
        // An accessible name joins the digits of "19<sup>99</sup>".
        nodes.retain(|&node| {
            context.count_lines(node) > 2 || !context.get_text(node).contains(SCRIPT_SEPARATOR)
        });
        let mut hits = Vec::new();
        for node in nodes {
            let facts = &context[node];
            let attributes = [&facts.name, &facts.placeholder, &facts.tooltip];
            let folded = context.attributes().get_text(node..node + 1).split('\n');
            for (attribute, label) in
                attributes.into_iter().filter(|text| !text.is_empty()).zip(folded)
            {
                let is_tooltip = std::ptr::eq(attribute, &facts.tooltip);
                let kind =
                    get_attribute_kind(context, node, label, attribute == &facts.placeholder);
                let label = if facts.role.is_control() {
                    label
                } else {
                    strip_container_noun(label, self.name)
                };
                let Some(quality) = self.match_label(label, kind) else { continue };
                let quality = match is_tooltip {
                    true => quality.demote_name(NameRank::Normalized),
                    false if context.is_named_by_text(node) => {
                        quality.limit_to(MatchQuality::REMOTE)
                    }
                    false => quality,
                };
                hits.push(NameHit { node, quality, source: HitSource::Attribute });
            }
        }
        hits
    }
}

fn get_best(left: Option<MatchQuality>, right: Option<MatchQuality>) -> Option<MatchQuality> {
    left.into_iter().chain(right).min_by_key(|quality| quality.get_sort_key())
}

fn get_field_kind(context: &Context, field: usize) -> LabelKind {
    if context[field].role.is_checkable() { LabelKind::Checkable } else { LabelKind::Field }
}

fn get_attribute_kind(
    context: &Context,
    node: usize,
    label: &str,
    is_placeholder: bool,
) -> LabelKind {
    let is_wordless = !context.get_text(node).contains(char::is_alphabetic);
    match context[node].role {
        _ if is_placeholder => LabelKind::Placeholder,
        // The tester cannot see an `aria-label`, and so cannot quote all of it.
        Role::Textbox | Role::Searchbox | Role::Combobox | Role::Slider | Role::SpinButton
            if !is_displayed_nearby(context, node, label) =>
        {
            LabelKind::Placeholder
        }
        _ if context.is_field(node) => get_field_kind(context, node),
        _ if is_wordless && context.get_subtree(node).len() < 12 => LabelKind::Hidden,
        Role::Button => LabelKind::Button,
        _ if context.is_pressable(node) => LabelKind::Link,
        _ => LabelKind::Text,
    }
}

pub(super) fn is_displayed_nearby(context: &Context, node: usize, label: &str) -> bool {
    let end = (node + LABEL_SEARCH_RADIUS).min(context.tree().nodes().len());
    context
        .text()
        .get_text(node.saturating_sub(LABEL_SEARCH_RADIUS)..end)
        .contains(label.trim_end_matches([':', '*', ' ']))
}

/// "File Browser Section" names the file browser.
fn strip_container_noun<'a>(label: &'a str, name: &Name) -> &'a str {
    let nouns = [" section", " panel", " region", " area", " list", " table"].into_iter();
    let mut nouns = nouns.filter(|noun| !name.words.ends_with(noun));
    nouns.find_map(|noun| label.strip_suffix(noun)).unwrap_or(label)
}

/// Whether the nearby text `label` names `field`, and is not overridden by a label of its own.
fn is_label_of(context: &Context, label: usize, field: usize) -> bool {
    !has_own_label(context, field)
        || context[label].role == Role::Label
            && !is_displayed_nearby(context, field, &fold_text(&context[field].name))
            && !is_label_of_other_field(context, label, field)
}

fn is_label_of_other_field(context: &Context, label: usize, field: usize) -> bool {
    let words = to_words(context.get_text(label));
    let nearby = label.saturating_sub(LABEL_SEARCH_RADIUS)..label + LABEL_SEARCH_RADIUS;
    (context.get_fields(nearby).iter())
        .any(|&other| other != field && to_words(&context[other].name) == words)
}

fn is_whole_line(context: &Context, node: usize) -> bool {
    let runs = context.get_runs(0..context.tree().nodes().len());
    let start = runs.partition_point(|run| run.node < node);
    let end = start + context.count_runs(node);
    let is_line_edge =
        |edge: usize| edge == 0 || edge == runs.len() || runs[edge - 1].line != runs[edge].line;
    is_line_edge(start) && is_line_edge(end)
}

/// Whether `name` is one word of a person's name: "Bob" for "Bob Smith".
fn is_given_name(context: &Context, node: usize, name: &Name) -> bool {
    let text = &context[node].text;
    count_words(&name.words) == 1
        && !name.is_lowercase()
        && (2..=3).contains(&count_words(text))
        && text.split_whitespace().all(|word| word.starts_with(char::is_uppercase))
        && contains_words(&to_words(text), &name.words)
        && find_item(context, node).is_some_and(|item| {
            is_listed(&name.words, GIVEN_NAMES) || may_list_people(context, item)
        })
}

/// Whether `item`, its table's headers, or the page's title or headings suggest a person. Other
/// capitalized words, such as "Budget Archive", are one name.
fn may_list_people(context: &Context, item: usize) -> bool {
    const PERSON_WORDS: &str = "team staff role assignee owner manager sender from inbox email \
        phone age position salary department";
    let headers =
        find_table(context, item).into_iter().flat_map(|table| get_headers(context, table));
    let headings = context.get_headings(0..item).iter().rev().take(4).copied();
    let mut texts = headers
        .chain(headings)
        .map(|node| context.get_text(node))
        .chain([context.tree().title.as_str()]);
    let is_person_word = |word: &str| {
        let word = to_singular(word);
        is_listed(&word, PERSON_WORDS) || is_listed(&word, PERSON_NOUNS)
    };
    context.get_text(item).contains('@')
        || context.get_subtree(item).take(24).any(|inner| context.has_identifier(inner, "avatar"))
        || texts.any(|text| to_words(text).split(' ').any(is_person_word))
}

/// Returns the controls labeled with only the first words of `name`: "Delete" for "Delete account".
fn find_prefix_hits(context: &Context, name: &Name) -> Vec<NameHit> {
    let Some((first_word, _)) = name.words.split_once(' ').filter(|_| !name.is_quoted) else {
        return Vec::new();
    };
    let nodes = context.attributes().find_nodes(first_word).filter(|&node| {
        let label = &context[node].name;
        context[node].role.is_control()
            && label.len() < name.words.len()
            && is_name_prefix(name, label)
    });
    let to_hit = |node| NameHit { node, quality: MatchQuality::REMOTE, source: HitSource::Prefix };
    nodes.take_while(|_| count_words(&name.words) <= 5).map(to_hit).collect()
}
