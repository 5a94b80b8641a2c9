//! The syntactic context of an offset.

use std::ops::Range;

use super::lexer::{TokenKind, Tokens, is_name_character};

/// The argument list that encloses a token.
pub struct EnclosingCall {
    pub name_index: usize,
    /// The index of the argument that contains the token.
    pub argument_index: usize,
    pub argument_count: usize,
}

/// Returns the range of the name around `offset`. It is empty if there is none.
pub fn find_word_range(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].trim_end_matches(is_name_character).len();
    start..text.len() - text[offset..].trim_start_matches(is_name_character).len()
}

pub fn is_in_comment(tokens: &Tokens, offset: usize) -> bool {
    tokens.comments.iter().any(|range| {
        let is_closed = tokens.text[range.clone()].ends_with("*/");
        range.start < offset && offset < range.end + usize::from(!is_closed)
    })
}

/// Returns the index of the string literal whose quotes enclose `offset`.
pub fn find_enclosing_string(tokens: &Tokens, offset: usize) -> Option<usize> {
    let index = tokens.count_before(offset.checked_sub(1)?);
    let token = tokens.list.get(index).filter(|token| token.range.start < offset)?;
    let is_inside = match token.kind {
        TokenKind::String => offset < token.range.end || tokens.get_text(index + 1) == "${",
        kind => kind == TokenKind::UnterminatedString,
    };
    is_inside.then_some(index)
}

/// Returns the call whose argument list the token `opener` opens. `index` is a token in that list.
pub fn find_call(tokens: &Tokens, opener: usize, index: usize) -> Option<EnclosingCall> {
    let name_index = opener.checked_sub(1).filter(|_| tokens.get_text(opener) == "(")?;
    if !tokens.has_kind(name_index, TokenKind::Name) || tokens.get_previous_text(name_index) == "fn"
    {
        return None;
    }
    let (mut comma_indices, mut is_empty, mut in_parameters) = (Vec::new(), true, false);
    for sibling in tokens.list_siblings(opener + 1) {
        is_empty = false;
        match tokens.get_text(sibling) {
            // The commas between a closure's parameters separate no arguments.
            "|" => {
                in_parameters =
                    !in_parameters && matches!(tokens.get_previous_text(sibling), "(" | ",");
            }
            "," if !in_parameters => comma_indices.push(sibling),
            _ => {}
        }
    }
    Some(EnclosingCall {
        name_index,
        argument_index: comma_indices.partition_point(|comma| *comma < index),
        argument_count: comma_indices.len() + usize::from(!is_empty),
    })
}
