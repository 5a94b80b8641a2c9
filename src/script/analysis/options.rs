//! The options that a map literal accepts when it is an argument of a call.

use super::cursor::find_call;
use super::item::{Item, ItemKind};
use super::lexer::Tokens;
use super::names::resolve_name;
use super::parsed_file::ParsedFile;
use crate::config::OptionDoc;

/// Returns the index of the `#{` whose key the token at `index` is, or would be if it were inserted.
pub fn find_map_of_key(tokens: &Tokens, index: usize) -> Option<usize> {
    let opener = tokens.get_parent(index).filter(|opener| tokens.get_text(*opener) == "#{");
    opener.filter(|_| matches!(tokens.get_previous_text(index), "#{" | ","))
}

/// Returns the options of the map literal that the token `map_index` opens, with unqualified keys.
pub fn list_options(file: &ParsedFile, map_index: usize) -> Option<Vec<OptionDoc>> {
    let tokens = &file.tokens;
    let (mut prefix, mut child) = (String::new(), map_index);
    let call = loop {
        let parent = tokens.get_parent(child)?;
        match (tokens.get_text(parent), tokens.get_previous_text(child)) {
            ("#{", ":") => prefix.insert_str(0, &format!(".{}", get_key(tokens, child - 2))),
            ("[", _) => prefix.insert_str(0, "[]"),
            _ => break find_call(tokens, parent, child)?,
        }
        child = parent;
    };
    let function = resolve_name(file, call.name_index).first()?.function?;
    let mut remaining_parameters = function.signature().parameters().skip(call.argument_index);
    // A map in place of a parameter that accepts any value, as in `assert_eq`, is data.
    if remaining_parameters.next()?.value_type == "Dynamic" {
        return None;
    }
    let to_child = |option: OptionDoc| {
        let key = format!(".{}", option.key).strip_prefix(&format!("{prefix}."))?.to_owned();
        (!key.contains('.')).then_some(OptionDoc { key, ..option })
    };
    Some(function.list_option_docs()?.into_iter().filter_map(to_child).collect())
}

/// Returns the option whose key is the token at `key_index`.
pub fn find_option(file: &ParsedFile, key_index: usize) -> Option<OptionDoc> {
    let options = list_options(file, find_map_of_key(&file.tokens, key_index)?)?;
    options.into_iter().find(|option| option.key == get_key(&file.tokens, key_index))
}

/// Returns the key at the token `index`, without quotes.
pub fn get_key(tokens: &Tokens, index: usize) -> &str {
    tokens.get_text(index).trim_matches('"')
}

pub fn convert_option(OptionDoc { key, expected_type, default, doc }: &OptionDoc) -> Item {
    let signature =
        if expected_type.is_empty() { key.clone() } else { format!("{key}: {expected_type}") };
    let doc = if default.is_empty() { doc } else { &format!("{doc}\n\nDefault: `{default}`") };
    Item::new(ItemKind::Option, key, signature, doc)
}

/// Returns the literals that `option` accepts, if its type lists them.
pub fn list_choices(option: &OptionDoc) -> Vec<&str> {
    let description = option.expected_type.trim_start_matches("an array, each element ");
    let alternatives = description.split(" or ").flat_map(|part| part.split(", "));
    let is_literal = |text: &&str| {
        matches!(*text, "true" | "false") || text.starts_with('"') && text.ends_with('"')
    };
    alternatives.filter(is_literal).collect()
}
