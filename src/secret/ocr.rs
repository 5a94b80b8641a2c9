//! Finds the secrets in text that OCR has read, and may have misread.

use std::ops::Range;

use super::redactor::Secrets;
use super::set::MIN_PREFIX_CHARS;
use crate::geometry::Rect;
use crate::tree::{State, Tree};

/// One character in this many may be misread.
const CHARS_PER_EDIT: usize = 4;
/// A shorter text is too similar to ordinary words.
const MIN_NEAR_MATCH_CHARS: usize = 6;

/// The part of one node's text that nearly matches a secret.
pub struct MisreadSecret<'a> {
    text: &'a str,
    /// The node's row across its window or canvas, because OCR may have omitted adjacent words.
    pub row: Rect,
}

/// Registers the misread forms of `secrets` in `tree`, so that they are redacted from text too.
pub fn register_misread_secrets(tree: &Tree, secrets: &Secrets) {
    for MisreadSecret { text, .. } in find_misread_secrets(tree, secrets) {
        if text.chars().count() >= MIN_NEAR_MATCH_CHARS {
            secrets.add_fragment(text);
        }
    }
}

/// Returns the near matches of `secrets` in the descendants of the opaque nodes of `tree`.
pub fn find_misread_secrets<'a>(tree: &'a Tree, secrets: &Secrets) -> Vec<MisreadSecret<'a>> {
    let mut matches = Vec::new();
    if secrets.is_empty() {
        return matches;
    }
    let is_recognized =
        |&node: &usize| tree[node].state.contains(State::OPAQUE) && tree.subtree(node).len() > 1;
    for owner in tree.get_node_range(None).filter(is_recognized) {
        // The lines are joined, because a terminal wraps a word at any character.
        let (mut text, mut sources) = (Vec::new(), Vec::new());
        for node in tree.subtree(owner) {
            for (offset, character) in fold_text(&tree[node].text) {
                text.push(character);
                sources.push((node, offset));
            }
        }
        for range in secrets.list_values().iter().flat_map(|value| find_near_matches(value, &text))
        {
            for part in sources[range].chunk_by(|left, right| left.0 == right.0) {
                let (node, start, last) = (&tree[part[0].0], part[0].1, part[part.len() - 1].1);
                let Rect { x, width, .. } = tree[owner].rect;
                matches.push(MisreadSecret {
                    text: &node.text[start..node.text.ceil_char_boundary(last + 1)],
                    row: Rect { x, width, ..node.rect },
                });
            }
        }
    }
    matches
}

/// Returns each character that is not white space, with its byte offset. Characters that OCR
/// confuses become the same character.
fn fold_text(text: &str) -> impl Iterator<Item = (usize, char)> {
    let fold = |character: char| match character.to_ascii_lowercase() {
        'i' | 'l' | '|' | '!' => '1',
        'o' | '@' => '0',
        's' | '$' => '5',
        'z' => '2',
        'b' => '8',
        'g' | 'q' => '9',
        ',' => '.',
        '_' | '—' => '-',
        other => other,
    };
    let characters = text.char_indices().filter(|(_, character)| !character.is_whitespace());
    characters.map(move |(offset, character)| (offset, fold(character)))
}

/// Returns the disjoint ranges of the folded `text` that nearly match `secret`, or a part of it
/// with [`MIN_PREFIX_CHARS`] characters.
fn find_near_matches(secret: &str, text: &[char]) -> Vec<Range<usize>> {
    let secret: Vec<_> = fold_text(secret).map(|(_, character)| character).collect();
    if secret.len() < MIN_NEAR_MATCH_CHARS {
        return Vec::new();
    }
    let length = secret.len().min(MIN_PREFIX_CHARS);
    let starts = (0..secret.len() - length).step_by(length / 2).chain([secret.len() - length]);
    let mut ranges: Vec<_> = starts
        .flat_map(|start| search_approximately(&secret[start..start + length], text))
        .collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, previous| {
        let overlaps = next.start <= previous.end;
        if overlaps {
            previous.end = previous.end.max(next.end);
        }
        overlaps
    });
    ranges
}

/// Sellers' algorithm. Returns the ranges of `text` whose edit distance from `pattern` is at most
/// one per [`CHARS_PER_EDIT`] characters.
fn search_approximately(pattern: &[char], text: &[char]) -> Vec<Range<usize>> {
    // For each prefix of `pattern`: the distance and the start of its best match that ends here.
    let mut column: Vec<_> = (0..=pattern.len()).map(|distance| (distance, 0)).collect();
    let (mut ranges, mut previous_distance) = (Vec::new(), pattern.len());
    for (end, character) in (1..).zip(text) {
        let mut diagonal = std::mem::replace(&mut column[0], (0, end));
        for (row, expected) in (1..).zip(pattern) {
            let substituted = (diagonal.0 + usize::from(character != expected), diagonal.1);
            let (distance, start) = column[row].min(column[row - 1]);
            diagonal = std::mem::replace(&mut column[row], substituted.min((distance + 1, start)));
        }
        let (distance, start) = column[pattern.len()];
        // A distance that grows belongs to the previous match, with characters appended.
        if distance <= pattern.len() / CHARS_PER_EDIT && distance <= previous_distance {
            ranges.push(start..end);
        }
        previous_distance = distance;
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misread_and_split_secrets_match_and_other_text_does_not() {
        let find_matches = |text: &str| {
            let folded: Vec<_> = fold_text(text).map(|(_, character)| character).collect();
            let ranges = find_near_matches("Zq7wK9pLm3Xv8RtY", &folded).into_iter();
            ranges.map(|range| (range.start, range.end)).collect::<Vec<_>>()
        };
        assert_eq!(find_matches("key 2g7wk9p1m3XvBRtY end"), [(3, 19)]);
        assert_eq!(find_matches("key ZqTwKSpL n3Xv8RtY end"), [(3, 19)]);
        assert_eq!(find_matches("the quick brown fox jumps over 1,234 lazy dogs"), []);
    }
}
