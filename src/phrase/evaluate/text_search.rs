//! Literal search for text, apart from case, white space, Unicode form and quote style.

use std::ops::Range;

use super::context::Context;
use super::evidence::label_match::{contains_unnegated, ends_with_negation};
use crate::phrase::grammar::Name;
use crate::phrase::words::{
    CURRENCIES, contains_words, starts_number, starts_with_digit, to_words,
};
use crate::tree::structure::folding::{fold_text, is_word_character};
use crate::tree::structure::index::is_same_line;
use crate::tree::structure::text_buffer::{BLOCK_SEPARATOR, INLINE_SEPARATOR, SCRIPT_SEPARATOR};
use crate::tree::{Role, State};

/// The widest gap, in pixels, between two elements that read as one sentence.
const MAX_WORD_GAP: f64 = 16.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Occurrence {
    pub offset: usize,
    /// Whether it consists of whole words and is not negated.
    pub is_definite: bool,
    /// Whether it includes, or ends before, raised or lowered digits.
    pub has_script: bool,
    /// Its end, if it is definite apart from starting or ending inside one of several blocks.
    fragment_end: Option<usize>,
}

/// The nodes in which a text occurs.
#[derive(Debug, Default)]
pub struct TextPresence {
    pub definite: Vec<usize>,
    pub possible_count: usize,
}

impl TextPresence {
    /// `None` if the text is neither visible nor absent.
    pub fn is_visible(&self) -> Option<bool> {
        (!self.definite.is_empty()).then_some(true).or((self.possible_count == 0).then_some(false))
    }

    fn add(&mut self, node: usize, is_definite: bool) {
        if is_definite { self.definite.push(node) } else { self.possible_count += 1 }
    }
}

/// Searches everything that is displayed in `nodes` for `needle`.
pub fn find_text(context: &Context, needle: &Name, nodes: Range<usize>) -> TextPresence {
    let mut presence = TextPresence::default();
    let bytes = context.text().get_byte_range(nodes.clone());
    let text = &context.text().as_str()[bytes.clone()];
    let mut has_script = false;
    for occurrence in find_occurrences(text, &needle.folded) {
        let node = context.text().get_node_at(bytes.start + occurrence.offset);
        let is_sentence = |end: usize| {
            is_one_line(context, node..context.text().get_node_at(bytes.start + end - 1) + 1)
        };
        let is_definite =
            occurrence.is_definite || occurrence.fragment_end.is_some_and(is_sentence);
        has_script |= occurrence.has_script;
        presence.add(node, is_definite && !context[node].state.contains(State::COVERED));
    }
    if presence.definite.is_empty() && !needle.is_quoted && !has_script {
        let words = to_words(text);
        let is_covered = || nodes.clone().any(|node| context[node].state.contains(State::COVERED));
        if needle.get_variants().any(|variant| contains_words(&words, variant)) {
            let is_affirmed = needle.get_variants().any(|text| contains_unnegated(&words, text));
            presence.add(nodes.start, is_affirmed && !is_covered());
        }
    }
    for node in nodes.clone().filter(|&node| !context.is_ignored(node)) {
        let Some((label, is_displayed)) = get_unindexed_text(context, node) else { continue };
        let label = fold_text(label);
        let is_name = context[node].value.is_none() && context[node].placeholder.is_empty();
        for occurrence in find_occurrences(&label, &needle.folded) {
            let is_whole = !is_name || to_words(&label) == needle.words;
            let is_covered = context[node].state.contains(State::COVERED);
            presence.add(node, is_displayed && is_whole && occurrence.is_definite && !is_covered);
        }
    }
    let is_in_dialog = |text: &String| find_occurrences(text, &needle.folded).next().is_some();
    let is_whole_page = nodes == context.get_scope() && !context.is_scoped();
    presence.possible_count +=
        usize::from(is_whole_page && context.dialog_texts.iter().any(is_in_dialog));
    presence.possible_count += usize::from(!context.is_readable(&nodes));
    presence
}

/// Whether the texts in `nodes` follow each other on one line, as the words and tags of a sentence do.
fn is_one_line(context: &Context, nodes: Range<usize>) -> bool {
    context.get_runs(nodes).array_windows().all(|[left, right]| {
        let [left, right] = [left, right].map(|run| context.get_bounds(run.node));
        is_same_line(left, right) && (-1.0..MAX_WORD_GAP).contains(&(right.x - left.right()))
    })
}

/// Returns what `node` shows that is not rendered text, and whether that counts as visible.
fn get_unindexed_text<'a>(context: &'a Context, node: usize) -> Option<(&'a str, bool)> {
    let facts = &context[node];
    let value = facts.value.as_deref().filter(|value| !value.is_empty());
    if let Some(value) = value.filter(|_| context.is_field(node)) {
        let is_rendered = context.get_text(node).len() >= value.len();
        let is_displayed = !is_form_input(context, node) && facts.role != Role::Slider;
        return (!is_rendered).then_some((value, is_displayed));
    }
    if !facts.placeholder.is_empty() {
        return Some((&facts.placeholder, true));
    }
    let is_displayed =
        || facts.has_visual_content() && !context.is_field(node) && !context.is_named_by_text(node);
    (!facts.name.is_empty() && !context.get_text(node).contains(char::is_alphanumeric))
        .then(|| (facts.name.as_str(), is_displayed()))
}

/// Whether the value of `field` is text that the user typed into a form. A failed submit leaves it
/// there, so it proves nothing. The text area of a desktop application is its document.
pub fn is_form_input(context: &Context, field: usize) -> bool {
    let facts = &context[field];
    let is_text_area = facts.tag == "textarea"
        && facts.editor.is_none()
        && !facts.state.contains(State::READ_ONLY)
        && !context.tree().is_desktop();
    (facts.tag == "input" || is_text_area)
        && facts.state.contains(State::EDITABLE)
        && facts.role != Role::Combobox
}

/// Returns the occurrences of `needle` in `text`. Both are folded. A number matches only whole.
pub fn find_occurrences<'a>(
    text: &'a str,
    needle: &'a str,
) -> impl Iterator<Item = Occurrence> + 'a {
    let mut next_offset = 0;
    let starts = needle.chars().next().into_iter().flat_map(move |first| text.match_indices(first));
    starts.filter_map(move |(offset, _)| {
        let (length, splits_word) =
            match_prefix(&text[offset..], needle).filter(|_| offset >= next_offset)?;
        let (before, after) = (&text[..offset], &text[offset + length..]);
        let is_same_number = check_number_edges(text, offset, needle, after)?;
        let starts_word = !is_inside_word(before.chars().next_back(), needle.chars().next());
        let ends_word = !is_inside_word(needle.chars().next_back(), after.chars().next());
        if splits_word && !(starts_word && ends_word) {
            return None;
        }
        next_offset = offset + length;
        let line =
            before.rsplit([BLOCK_SEPARATOR, '.', ',', '!', '?', ':']).next().unwrap_or_default();
        let line = &line[line.floor_char_boundary(line.len().saturating_sub(40))..];
        // A match across blocks must consist of whole blocks.
        let is_edge = |next: Option<char>| next.is_none_or(|next| next == BLOCK_SEPARATOR);
        let is_filler = |c: char| c != BLOCK_SEPARATOR && !c.is_alphanumeric();
        let is_contiguous = !text[offset..offset + length].contains(BLOCK_SEPARATOR)
            || is_edge(before.trim_end_matches(is_filler).chars().next_back())
                && is_edge(after.trim_start_matches(is_filler).chars().next());
        let has_script = text[offset..offset + length].contains(SCRIPT_SEPARATOR)
            || after.starts_with(SCRIPT_SEPARATOR)
            || before.ends_with(SCRIPT_SEPARATOR);
        let is_whole = starts_word && ends_word && !splits_word && !has_script;
        let is_affirmed = is_whole && is_same_number && !ends_with_negation(line);
        let fragment_end = (is_affirmed && !is_contiguous).then_some(offset + length);
        Some(Occurrence {
            offset,
            is_definite: is_affirmed && is_contiguous,
            has_script,
            fragment_end,
        })
    })
}

fn is_inside_word(left: Option<char>, right: Option<char>) -> bool {
    left.zip(right).is_some_and(|(left, right)| {
        is_word_character(left)
            && is_word_character(right)
            && !(left.is_numeric() && right.is_alphabetic())
    })
}

/// Returns the length of the start of `text` that equals `needle`, and whether only one of them has
/// white space between two letters.
fn match_prefix(text: &str, needle: &str) -> Option<(usize, bool)> {
    let (mut remaining, mut previous, mut splits_word) = (text, ' ', false);
    let mut needle_has_space = false;
    for expected in needle.chars() {
        if expected == ' ' {
            needle_has_space = true;
            continue;
        }
        // Raised digits may follow a decimal point that is not displayed.
        if let Some(rest) =
            remaining.strip_prefix(SCRIPT_SEPARATOR).filter(|_| matches!(expected, '.' | ','))
        {
            (remaining, previous, needle_has_space) = (rest, expected, false);
            continue;
        }
        let trimmed = remaining.trim_ascii_start();
        let gap = &remaining[..remaining.len() - trimmed.len()];
        remaining = trimmed.strip_prefix(expected)?;
        let has_space = gap.contains(|c| c != INLINE_SEPARATOR && c != SCRIPT_SEPARATOR);
        let differs = if needle_has_space { gap.is_empty() } else { has_space };
        if differs && previous.is_numeric() && expected.is_numeric() {
            return None;
        }
        splits_word |= differs
            && previous.is_alphabetic()
            && is_word_character(previous)
            && expected.is_alphabetic()
            && is_word_character(expected);
        (previous, needle_has_space) = (expected, false);
    }
    Some((text.len() - remaining.len(), splits_word))
}

/// Returns `None` if the match at `offset` is part of a different number, and `Some(false)` if it
/// is part of an equal one, as "$25" is of "$25.00".
fn check_number_edges(text: &str, offset: usize, needle: &str, after: &str) -> Option<bool> {
    let before = &text[..offset];
    let ends_with_digit = |text: &str| text.ends_with(|c: char| c.is_ascii_digit());
    if starts_with_digit(needle.trim_start_matches(CURRENCIES)) {
        let continues_number = starts_with_digit(needle)
            && (ends_with_digit(before)
                || before.strip_suffix(['.', ',']).is_some_and(ends_with_digit));
        let sign = before
            .trim_end_matches(CURRENCIES)
            .trim_end_matches([' ', INLINE_SEPARATOR])
            .strip_suffix('-');
        if continues_number || sign.is_some_and(|prefix| starts_number(text, prefix.len())) {
            return None;
        }
    }
    let fraction = after.strip_prefix(['.', ',']).filter(|rest| starts_with_digit(rest));
    match fraction {
        _ if !ends_with_digit(needle) => Some(true),
        Some(rest) => (!starts_with_digit(rest.trim_start_matches('0')) && after.starts_with('.'))
            .then_some(false),
        None => (!starts_with_digit(after)).then_some(true),
    }
}
