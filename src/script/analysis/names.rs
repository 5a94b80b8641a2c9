//! Resolves names to items, and infers the types of simple expressions.

use super::builtin_items::{list_global_items, list_members};
use super::declarations::{Declaration, DeclarationKind, Initializer};
use super::item::{Item, ItemKind};
use super::lexer::TokenKind;
use super::parsed_file::ParsedFile;

/// The maximum number of variables and calls through which a type is inferred.
const MAX_INFERENCE_DEPTH: usize = 8;

/// Returns the items that a name can refer to if it starts at `offset`, innermost first. The types
/// of variables are not set.
pub fn list_visible_items(file: &ParsedFile, offset: usize) -> Vec<Item> {
    list_items(file, offset, MAX_INFERENCE_DEPTH)
}

/// Returns the items that the name at the token `index` refers to. Overloads are separate items.
pub fn resolve_name(file: &ParsedFile, index: usize) -> Vec<Item> {
    resolve_with_depth(file, index, MAX_INFERENCE_DEPTH)
}

fn list_items(file: &ParsedFile, offset: usize, depth: usize) -> Vec<Item> {
    let index = file.tokens.count_before(offset);
    let declarations = list_visible_declarations(file, offset);
    let own_items = declarations.filter_map(|declaration| convert_declaration(file, declaration));
    match file.tokens.get_previous_text(index) {
        "::" => {
            index.checked_sub(2).and_then(|alias| list_exports(file, alias)).unwrap_or_default()
        }
        "." | "?." if file.tokens.get_previous_text(index - 1) != "." => {
            let receiver_type = index.checked_sub(2).and_then(|last| infer_type(file, last, depth));
            // A script's function can be called as a method, with the receiver as `this`.
            let methods =
                own_items.filter(|item| item.kind == ItemKind::Function && uses_this(file, item));
            methods.chain(list_members(receiver_type)).collect()
        }
        _ => own_items.chain(list_global_items()).collect(),
    }
}

fn resolve_with_depth(file: &ParsedFile, index: usize, depth: usize) -> Vec<Item> {
    let (tokens, range) = (&file.tokens, &file.tokens.list[index].range);
    let declared = file.declarations.iter().find(|declaration| declaration.name_range == *range);
    let mut items = match declared.and_then(|declared| convert_declaration(file, declared)) {
        Some(item) => vec![item],
        None => list_items(file, range.start, depth),
    };
    let is_expected_kind = |kind| match (tokens.get_text(index + 1), kind) {
        ("::", _) => kind == ItemKind::Module,
        ("(", _) => matches!(kind, ItemKind::Function | ItemKind::Method),
        (_, ItemKind::Method) => false,
        _ => true,
    };
    items.retain(|item| item.name == tokens.get_text(index) && is_expected_kind(item.kind));
    match items.first_mut() {
        // A variable shadows the outer ones.
        Some(variable) if variable.kind == ItemKind::Variable => {
            variable.value_type = infer_variable_type(file, variable, depth);
            variable.signature.extend(variable.value_type.map(|name| format!(": {name}")));
            items.truncate(1);
        }
        Some(Item { definition: Some(_), .. }) => items.retain(|item| item.definition.is_some()),
        _ => {}
    }
    items
}

/// Returns the declarations in scope at `offset`, innermost first. A function sees no outer variable.
fn list_visible_declarations(
    file: &ParsedFile,
    offset: usize,
) -> impl Iterator<Item = &Declaration> {
    let function = file.declarations.iter().find(|declaration| {
        matches!(declaration.kind, DeclarationKind::Function { .. })
            && declaration.range.contains(&offset)
    });
    let mut declarations: Vec<_> = (file.declarations.iter())
        .filter(|declaration| (declaration.scope.start..=declaration.scope.end).contains(&offset))
        .filter(|declaration| {
            !matches!(declaration.kind, DeclarationKind::Variable(_))
                || function.is_none_or(|function| function.range.contains(&declaration.range.start))
        })
        .collect();
    declarations.sort_by_key(|declaration| std::cmp::Reverse(declaration.scope.start));
    declarations.into_iter()
}

/// Returns the items of the module path that ends at the token `alias_index`, such as `a::b`.
fn list_exports(file: &ParsedFile, alias_index: usize) -> Option<Vec<Item>> {
    let tokens = &file.tokens;
    let get_outer =
        |&index: &usize| index.checked_sub(2).filter(|_| tokens.get_previous_text(index) == "::");
    let mut aliases: Vec<_> = std::iter::successors(Some(alias_index), get_outer).collect();
    let read_module =
        |importer: &ParsedFile, declaration: &Declaration, alias| match &declaration.kind {
            DeclarationKind::Import { path } if declaration.name == tokens.get_text(alias) => {
                importer.read_import(path)
            }
            _ => None,
        };
    let first_alias = aliases.pop()?;
    let mut module = list_visible_declarations(file, tokens.list[first_alias].range.start)
        .find_map(|declaration| read_module(file, declaration, first_alias))?;
    while let Some(alias) = aliases.pop() {
        let imported =
            module.declarations.iter().find_map(|import| read_module(&module, import, alias));
        module = imported?;
    }
    let exports = module.declarations.iter().filter(|declaration| declaration.is_exported);
    Some(exports.filter_map(|declaration| convert_declaration(&module, declaration)).collect())
}

fn convert_declaration(file: &ParsedFile, declaration: &Declaration) -> Option<Item> {
    let Declaration { kind, name, name_range, range, .. } = declaration;
    let get_doc = || file.get_doc_before(range.start);
    let item = match kind {
        DeclarationKind::Function { parameters } => {
            let signature = format!("fn {name}({})", parameters.join(", "));
            let item = Item::new(ItemKind::Function, name, signature, &get_doc());
            Item { parameters: parameters.clone(), ..item }
        }
        DeclarationKind::Variable(initializer) => {
            let has_doc = matches!(initializer, Initializer::Value(_));
            let doc = if has_doc { get_doc() } else { String::new() };
            Item::new(ItemKind::Variable, name, name.clone(), &doc)
        }
        DeclarationKind::Import { .. } => {
            Item::new(ItemKind::Module, name, file.text()[range.clone()].into(), &get_doc())
        }
        DeclarationKind::Test | DeclarationKind::Group | DeclarationKind::Hook => return None,
    };
    Some(Item { definition: Some((file.path.clone(), name_range.clone())), ..item })
}

/// Returns the declaration of `item`, if it is in `file`.
fn find_declaration<'a>(file: &'a ParsedFile, item: &Item) -> Option<&'a Declaration> {
    let (_, name_range) = item.definition.as_ref().filter(|(path, _)| *path == file.path)?;
    file.declarations.iter().find(|declaration| declaration.name_range == *name_range)
}

fn uses_this(file: &ParsedFile, function: &Item) -> bool {
    find_declaration(file, function).is_some_and(|Declaration { range, .. }| {
        let mut indices =
            file.tokens.count_before(range.start)..file.tokens.count_before(range.end);
        indices.any(|index| file.tokens.get_text(index) == "this")
    })
}

fn infer_variable_type(file: &ParsedFile, variable: &Item, depth: usize) -> Option<&'static str> {
    match find_declaration(file, variable)?.kind {
        DeclarationKind::Variable(Initializer::Value(last)) if is_operand(file, last) => {
            infer_type(file, last, depth)
        }
        DeclarationKind::Variable(Initializer::ItemOf(last)) => {
            get_item_type(infer_type(file, last, depth)?)
        }
        _ => None,
    }
}

/// Whether the initializer that ends at the token `last` has no operator, which could change its type.
fn is_operand(file: &ParsedFile, last: usize) -> bool {
    let tokens = &file.tokens;
    let mut index = last;
    loop {
        match (tokens.get_text(index), tokens.list[index].partner) {
            (")" | "]" | "}", Some(opener)) => index = opener,
            ("=", _) => return !matches!(tokens.get_previous_text(index), "!" | "<" | ">"),
            ("." | "?." | "::", _) => {}
            _ if tokens.has_kind(index, TokenKind::Symbol) => return false,
            _ => {}
        }
        let Some(previous) = index.checked_sub(1) else { return false };
        index = previous;
    }
}

/// Returns the type of the literal, variable, call or index expression that ends at the token `last`.
fn infer_type(file: &ParsedFile, last: usize, depth: usize) -> Option<&'static str> {
    let (tokens, depth) = (&file.tokens, depth.checked_sub(1)?);
    let get_name_type = |index| {
        let is_name = tokens.has_kind(index, TokenKind::Name);
        resolve_with_depth(file, is_name.then_some(index)?, depth).first()?.value_type
    };
    let opener = tokens.list.get(last)?.partner;
    match (tokens.get_text(last), opener) {
        _ if tokens.has_kind(last, TokenKind::String) => Some("String"),
        ("}", Some(opener)) => (tokens.get_text(opener) == "#{").then_some("Map"),
        (")", Some(opener)) => get_name_type(opener.checked_sub(1)?),
        ("]", Some(opener)) => match tokens.get_previous_text(opener) {
            "=" | "(" | "," | ":" | "in" => Some("Array"),
            _ => get_item_type(infer_type(file, opener.checked_sub(1)?, depth)?),
        },
        _ => get_name_type(last),
    }
}

fn get_item_type(array_type: &'static str) -> Option<&'static str> {
    array_type.strip_prefix('[')?.strip_suffix(']')
}
