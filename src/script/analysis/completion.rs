//! Completes names, option keys and values, and import paths.

use std::collections::HashSet;
use std::ops::Range;

use super::cursor::{find_enclosing_string, find_word_range, is_in_comment};
use super::item::{Item, ItemKind};
use super::lexer::TokenKind;
use super::names::list_visible_items;
use super::options::{
    convert_option, find_map_of_key, find_option, get_key, list_choices, list_options,
};
use super::parsed_file::ParsedFile;
use crate::script::stdlib;

/// Returns the range that a completion at `offset` replaces, and the candidates, one for each name.
pub fn list_completions(file: &ParsedFile, offset: usize) -> (Range<usize>, Vec<Item>) {
    let (range, mut items) = match find_enclosing_string(&file.tokens, offset) {
        Some(index) => complete_string(file, index, offset),
        None if is_in_comment(&file.tokens, offset) => (offset..offset, Vec::new()),
        None => {
            let start = find_word_range(file.text(), offset).start;
            (start..offset, complete_word(file, start, offset))
        }
    };
    let mut names = HashSet::new();
    items.retain(|item| names.insert(item.name.clone()));
    (range, items)
}

/// The typed part of the word is from `start` to `offset`, and may be empty.
fn complete_word(file: &ParsedFile, start: usize, offset: usize) -> Vec<Item> {
    let tokens = &file.tokens;
    let index = tokens.count_before(start);
    if let Some(map_index) = find_map_of_key(tokens, index) {
        let entries = tokens.list_siblings(map_index + 1);
        let keys = entries.filter(|key| *key != index && tokens.get_text(key + 1) == ":");
        let used_keys: Vec<_> = keys.map(|key| get_key(tokens, key)).collect();
        let options = list_options(file, map_index).unwrap_or_default();
        let unused_options = options.iter().filter(|option| !used_keys.contains(&&*option.key));
        return unused_options.map(convert_option).collect();
    }
    // An editor also asks after the trigger characters of paths and strings.
    let prefix = &file.text()[..start];
    let follows_trigger = prefix.ends_with(['"', '/', ':']) && !prefix.ends_with("::");
    let starts_number = file.text()[start..].starts_with(|first: char| first.is_ascii_digit());
    let follows_number =
        index.checked_sub(2).is_some_and(|receiver| tokens.has_kind(receiver, TokenKind::Number));
    match tokens.get_previous_text(index) {
        "let" | "const" | "fn" | "as" | "for" => Vec::new(),
        "." if follows_number => Vec::new(),
        _ if starts_number || follows_trigger && start == offset => Vec::new(),
        _ => match list_values(file, index) {
            values if values.is_empty() => list_visible_items(file, start),
            values => values.iter().map(|value| create_value_item(value)).collect(),
        },
    }
}

/// `index` is the string literal that encloses `offset`.
fn complete_string(file: &ParsedFile, index: usize, offset: usize) -> (Range<usize>, Vec<Item>) {
    let start = file.text().ceil_char_boundary(file.tokens.list[index].range.start + 1);
    let items = match file.tokens.get_previous_text(index) {
        "import" => list_import_paths(file, &file.text()[start..offset]),
        _ => (list_values(file, index).iter())
            .filter_map(|value| value.strip_prefix('"')?.strip_suffix('"'))
            .map(create_value_item)
            .collect(),
    };
    (start..offset, items)
}

/// Returns the literals that are valid at the token `index`, if it starts the value of an option.
fn list_values(file: &ParsedFile, index: usize) -> Vec<String> {
    let key_index = index.checked_sub(2).filter(|_| file.tokens.get_previous_text(index) == ":");
    let option = key_index.and_then(|key_index| find_option(file, key_index));
    option.iter().flat_map(list_choices).map(Into::into).collect()
}

fn create_value_item(value: &str) -> Item {
    Item::new(ItemKind::Value, value, String::new(), "")
}

/// Returns the standard modules, and the scripts and directories in the directory of `typed_path`.
fn list_import_paths(file: &ParsedFile, typed_path: &str) -> Vec<Item> {
    let prefix = typed_path.trim_end_matches(|character| character != '/');
    let create_module_item = |path: String| {
        let module = file.read_import(&path).filter(|module| module.path != file.path)?;
        Some(Item::new(ItemKind::Module, &path, String::new(), &module.get_module_doc()))
    };
    let standard_paths = stdlib::list_modules().map(|(path, _)| path);
    let standard_items =
        standard_paths.filter(|path| path.starts_with(prefix)).filter_map(create_module_item);
    let directory = file.path.as_file().and_then(|path| path.parent());
    let entries = directory.and_then(|directory| directory.join(prefix).read_dir().ok());
    let file_items = entries.into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        if name.starts_with('.') || name == "node_modules" || name.ends_with(".d.rhai") {
            None
        } else if entry.path().is_dir() {
            Some(Item::new(ItemKind::Directory, &format!("{prefix}{name}/"), String::new(), ""))
        } else {
            create_module_item(format!("{prefix}{}", name.strip_suffix(".rhai")?))
        }
    });
    standard_items.chain(file_items).collect()
}
