//! Finds what the name at an offset refers to, and the call around an offset.

use std::ops::Range;

use super::cursor::{find_call, find_enclosing_string, find_word_range};
use super::item::{Item, ItemKind};
use super::lexer::TokenKind;
use super::names::resolve_name;
use super::options::{convert_option, find_map_of_key, find_option};
use super::parsed_file::ParsedFile;

pub struct ActiveCall {
    pub overloads: Vec<Item>,
    pub overload_index: usize,
    /// The index in the `parameters` of the active overload.
    pub parameter_index: usize,
}

/// Returns the range of the name or the import path at `offset`, and the items that it refers to.
/// The overload that matches the number of arguments is first.
pub fn resolve_at(file: &ParsedFile, offset: usize) -> Option<(Range<usize>, Vec<Item>)> {
    let tokens = &file.tokens;
    let word_range = find_word_range(file.text(), offset);
    let index = find_enclosing_string(tokens, offset)
        .unwrap_or_else(|| tokens.count_before(word_range.start));
    let range = tokens.list.get(index)?.range.clone();
    let mut items = if !(range.start..=range.end).contains(&offset) {
        return None;
    } else if tokens.get_previous_text(index) == "import" {
        let module = file.read_import(&tokens.get_string_value(index)?)?;
        let (path, doc) = (tokens.get_text(index), module.get_module_doc());
        let item = Item::new(ItemKind::Module, path, format!("import {path}"), &doc);
        vec![Item { definition: Some((module.path, 0..0)), ..item }]
    } else if find_map_of_key(tokens, index).is_some() {
        vec![convert_option(&find_option(file, index)?)]
    } else if tokens.has_kind(index, TokenKind::Name) {
        resolve_name(file, index)
    } else {
        return None;
    };
    items.retain(|item| !item.signature.is_empty());
    if let Some(call) = find_call(tokens, index + 1, index + 2) {
        items.sort_by_key(|item| {
            item.function.is_none() && item.parameters.len() != call.argument_count
        });
    }
    (!items.is_empty()).then_some((range, items))
}

/// Returns the innermost call whose arguments enclose `offset`, unless a block is in between.
pub fn find_active_call(file: &ParsedFile, offset: usize) -> Option<ActiveCall> {
    let tokens = &file.tokens;
    let index = tokens.count_before(offset);
    let mut openers =
        tokens.list_ancestors(index).take_while(|opener| tokens.get_text(*opener) != "{");
    let call = openers.find_map(|opener| find_call(tokens, opener, index))?;
    let overloads = resolve_name(file, call.name_index);
    let is_applicable = |item: &Item| item.parameters.len() >= call.argument_count;
    let overload_index = overloads.iter().position(is_applicable).unwrap_or_default();
    let parameters = &overloads.get(overload_index)?.parameters;
    // An options map may follow omitted optional parameters, as in `assert(claim, options)`.
    let outermost_bracket =
        tokens.list_ancestors(index).take_while(|opener| *opener > call.name_index + 1).last();
    let is_in_options = outermost_bracket.is_some_and(|opener| tokens.get_text(opener) == "#{")
        && parameters.last().is_some_and(|last| last.ends_with(": Map"))
        && parameters.get(call.argument_index).is_some_and(|active| !active.ends_with(": Dynamic"));
    let parameter_index = if is_in_options { parameters.len() - 1 } else { call.argument_index };
    Some(ActiveCall { overloads, overload_index, parameter_index })
}
