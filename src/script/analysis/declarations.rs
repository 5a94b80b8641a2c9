//! Finds the functions, variables, imports and blocks in the tokens of a file.

use std::ops::Range;

use super::lexer::{TokenKind, Tokens};
use crate::script::keywords::{BEFORE_ALL, BEFORE_EACH, DESCRIBE, HOOKS, TEST};

pub struct Declaration {
    pub kind: DeclarationKind,
    pub name: String,
    pub name_range: Range<usize>,
    /// The whole declaration.
    pub range: Range<usize>,
    /// The text in which the name is visible.
    pub scope: Range<usize>,
    /// Whether an importer can use it.
    pub is_exported: bool,
}

pub enum DeclarationKind {
    Function { parameters: Vec<String> },
    Variable(Initializer),
    Import { path: String },
    Test,
    Group,
    Hook,
}

/// The source of a variable's value. An index is that of the last token of an expression.
#[derive(Clone, Copy)]
pub enum Initializer {
    Value(usize),
    /// The variable of a `for` loop over this expression.
    ItemOf(usize),
    Unknown,
}

/// Returns the declarations in the order of their first tokens.
pub fn list_declarations(tokens: &Tokens) -> Vec<Declaration> {
    let parse = |index| {
        let starts_statement = matches!(tokens.get_previous_text(index), "" | ";" | "{" | "}");
        let starts_value = matches!(tokens.get_previous_text(index), "(" | "," | "=" | ":" | "[");
        match tokens.get_text(index) {
            "fn" => parse_function(tokens, index),
            "let" | "const" => parse_variable(tokens, index),
            "import" => parse_import(tokens, index),
            "for" | "catch" => parse_bindings(tokens, index),
            "|" if starts_value => parse_closure(tokens, index),
            TEST | DESCRIBE if starts_statement => parse_block(tokens, index),
            word if starts_statement && HOOKS.contains(&word) => parse_block(tokens, index),
            _ => None,
        }
    };
    (0..tokens.list.len()).filter_map(parse).flatten().collect()
}

/// Returns a declaration of the name at `name_index` that spans only that name.
fn declare_name(
    tokens: &Tokens,
    name_index: usize,
    kind: DeclarationKind,
    scope: Range<usize>,
) -> Option<Declaration> {
    let token = tokens.list.get(name_index).filter(|token| token.kind == TokenKind::Name)?;
    let (name, range) = (tokens.get_text(name_index).into(), token.range.clone());
    Some(Declaration { kind, name, name_range: range.clone(), range, scope, is_exported: false })
}

/// Declares each name among the tokens `indices` as a variable with an unknown value.
fn declare_parameters(
    tokens: &Tokens,
    indices: Range<usize>,
    scope: &Range<usize>,
) -> Vec<Declaration> {
    let kind = || DeclarationKind::Variable(Initializer::Unknown);
    indices.filter_map(|index| declare_name(tokens, index, kind(), scope.clone())).collect()
}

/// Returns the index of the `{` that follows the header starting at `keyword_index`.
fn find_body(tokens: &Tokens, keyword_index: usize) -> Option<usize> {
    let mut siblings = tokens.list_siblings(keyword_index);
    let end = siblings.find(|index| matches!(tokens.get_text(*index), "{" | ";" | "="));
    end.filter(|index| tokens.get_text(*index) == "{")
}

/// Returns the range from the token `first` to the token or the pair of brackets at `last`.
fn get_range(tokens: &Tokens, first: usize, last: usize) -> Range<usize> {
    tokens.list[first].range.start..tokens.get_end_offset(last)
}

/// Returns the index of the last sibling before the `;` that follows `start`.
fn find_expression_end(tokens: &Tokens, start: usize) -> usize {
    let siblings = tokens.list_siblings(start);
    let last = siblings.take_while(|index| tokens.get_text(*index) != ";").last();
    last.unwrap_or(start)
}

/// Returns the range from the end of the statement at `index` to the end of its block. A hook that
/// runs before the tests shares its variables with the enclosing group.
fn get_statement_scope(tokens: &Tokens, index: usize, statement_end: usize) -> Range<usize> {
    let block = tokens.get_parent(index);
    let is_setup_hook =
        |opener: &usize| [BEFORE_ALL, BEFORE_EACH].contains(&tokens.get_previous_text(*opener));
    let (start, block) = match block.filter(is_setup_hook).map(|opener| tokens.get_parent(opener)) {
        Some(group) => (group.map_or(0, |opener| tokens.list[opener].range.end), group),
        None => (statement_end, block),
    };
    start..block.map_or(tokens.text.len(), |opener| tokens.get_end_offset(opener))
}

fn parse_function(tokens: &Tokens, index: usize) -> Option<Vec<Declaration>> {
    let body = find_body(tokens, index)?;
    let range = get_range(tokens, index, body);
    let parameters = declare_parameters(tokens, index + 2..body, &range);
    let names = parameters.iter().map(|parameter| parameter.name.clone());
    let kind = DeclarationKind::Function { parameters: names.collect() };
    let function = Declaration {
        range,
        is_exported: tokens.get_previous_text(index) != "private",
        ..declare_name(tokens, index + 1, kind, 0..tokens.text.len())?
    };
    Some([function].into_iter().chain(parameters).collect())
}

fn parse_variable(tokens: &Tokens, index: usize) -> Option<Vec<Declaration>> {
    let range = get_range(tokens, index, find_expression_end(tokens, index));
    let initializer = match tokens.get_text(index + 2) {
        "=" => Initializer::Value(tokens.count_before(range.end) - 1),
        _ => Initializer::Unknown,
    };
    let scope = get_statement_scope(tokens, index, range.end + 1);
    let variable = declare_name(tokens, index + 1, DeclarationKind::Variable(initializer), scope)?;
    let is_exported = tokens.get_previous_text(index) == "export";
    Some(vec![Declaration { range, is_exported, ..variable }])
}

fn parse_import(tokens: &Tokens, index: usize) -> Option<Vec<Declaration>> {
    let path = tokens.get_string_value(index + 1).filter(|_| tokens.get_text(index + 2) == "as")?;
    let range = get_range(tokens, index, index + 3);
    let scope = match tokens.get_parent(index) {
        Some(_) => get_statement_scope(tokens, index, range.end),
        None => 0..tokens.text.len(),
    };
    let import = declare_name(tokens, index + 3, DeclarationKind::Import { path }, scope)?;
    Some(vec![Declaration { range, is_exported: tokens.get_parent(index).is_none(), ..import }])
}

/// Parses the variables of a `for` loop or a `catch` clause.
fn parse_bindings(tokens: &Tokens, index: usize) -> Option<Vec<Declaration>> {
    let body = find_body(tokens, index)?;
    let in_index = (index..body).find(|index| tokens.get_text(*index) == "in");
    let scope = get_range(tokens, body, body);
    let mut variables = declare_parameters(tokens, index + 1..in_index.unwrap_or(body), &scope);
    if in_index.is_some() {
        variables.first_mut()?.kind = DeclarationKind::Variable(Initializer::ItemOf(body - 1));
    }
    Some(variables)
}

fn parse_closure(tokens: &Tokens, index: usize) -> Option<Vec<Declaration>> {
    let is_parameter_token =
        |index: usize| tokens.has_kind(index, TokenKind::Name) || tokens.get_text(index) == ",";
    let end = (index + 1..).find(|index| !is_parameter_token(*index))?;
    // The scope includes the whitespace before the token that ends the closure.
    let body_end = tokens.get_end_offset(find_expression_end(tokens, index));
    let next_token = tokens.list.get(tokens.count_before(body_end));
    let scope = tokens.list[index].range.start
        ..next_token.map_or(tokens.text.len(), |token| token.range.start);
    (tokens.get_text(end) == "|").then(|| declare_parameters(tokens, index + 1..end, &scope))
}

/// Parses a `test` block, a `describe` block or a hook. A computed name is its source text.
fn parse_block(tokens: &Tokens, index: usize) -> Option<Vec<Declaration>> {
    let body = find_body(tokens, index)?;
    let (kind, first_name_index) = match (tokens.get_text(index), body == index + 1) {
        (TEST, false) => (DeclarationKind::Test, index + 1),
        (DESCRIBE, false) => (DeclarationKind::Group, index + 1),
        (keyword, true) if HOOKS.contains(&keyword) => (DeclarationKind::Hook, index),
        _ => return None,
    };
    let name_range = get_range(tokens, first_name_index, body - 1);
    let literal = tokens.get_string_value(index + 1).filter(|_| body == index + 2);
    let name = literal.filter(|name| !name.trim().is_empty());
    let name = name.unwrap_or_else(|| tokens.text[name_range.clone()].into());
    let range = get_range(tokens, index, body);
    Some(vec![Declaration { kind, name, name_range, range, scope: 0..0, is_exported: false }])
}
