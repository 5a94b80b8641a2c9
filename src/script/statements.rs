//! Splits source text into its top-level statements, and analyzes their tokens.

use std::collections::BTreeSet;
use std::ops::Range;

use rhai::Token;

use super::span::{scan_tokens, to_byte_offset};

/// A token with its byte range, and the bracket depth after it.
struct SpannedToken {
    token: Token,
    range: Range<usize>,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StatementKind {
    Function,
    Import,
    Variable,
    /// A statement that needs no semicolon, such as `if` or `for`.
    Block,
    Other,
}

/// The names that one statement declares and uses.
pub struct StatementSummary {
    pub kind: StatementKind,
    pub declared_name: Option<String>,
    pub called_names: BTreeSet<String>,
    /// The identifiers that are neither called nor properties.
    pub variable_names: BTreeSet<String>,
    pub has_throw: bool,
    pub has_module_call: bool,
}

/// A string literal that has no interpolation.
pub struct StringLiteral {
    pub range: Range<usize>,
    pub value: String,
    /// The function whose leading argument it is, the key whose value it is, or `import`.
    pub owner: Option<String>,
}

fn list_tokens(text: &str) -> Vec<SpannedToken> {
    let mut tokens = Vec::new();
    scan_tokens(text, |scanned| {
        let is_invalid = matches!(scanned.token, Token::LexError(_));
        let last_offset = to_byte_offset(text, 0, scanned.last_char);
        let end = text.ceil_char_boundary((last_offset + 1).min(text.len()));
        let range = to_byte_offset(text, 0, scanned.start).min(end)..end;
        if !matches!(scanned.token, Token::Comment(_)) {
            tokens.push(SpannedToken { token: scanned.token, range, depth: scanned.depth });
        }
        is_invalid.then_some(())
    });
    tokens
}

fn as_name(token: &Token) -> Option<&str> {
    match token {
        Token::Identifier(name) | Token::Reserved(name) => Some(name.as_str()),
        _ => None,
    }
}

/// Returns the byte range of each top-level statement of the valid script `text`, without its
/// semicolon.
pub fn split_statements(text: &str) -> Vec<Range<usize>> {
    use Token::{Const, Do, Fn, For, If, Import, Let, Loop, Return, Switch, Throw, Try, While};
    let tokens = list_tokens(text);
    let (mut statements, mut first_token) = (Vec::new(), None);
    for (index, current) in tokens.iter().enumerate() {
        let is_terminator = |next: &SpannedToken| next.token == Token::SemiColon && next.depth == 0;
        if is_terminator(current) {
            continue;
        }
        let first: &SpannedToken = first_token.get_or_insert(current);
        let ends_block = current.token == Token::RightBrace && current.depth == 0;
        let is_last = tokens.get(index + 1).is_none_or(|next| {
            let starts_statement = as_name(&next.token).is_some()
                || [Const, Do, Fn, For, If, Import, Let, Loop, Return, Switch, Throw, Try, While]
                    .contains(&next.token);
            is_terminator(next) || ends_block && starts_statement && first.token != Do
        });
        if is_last {
            statements.push(first.range.start..current.range.end);
            first_token = None;
        }
    }
    statements
}

/// Returns the byte offsets of the end of the last token in the body of the `test` block whose name
/// starts on the 1-based `line`, and of its closing brace.
pub fn find_test_body(text: &str, line: u32) -> Option<(usize, usize)> {
    let tokens = list_tokens(text);
    let line_end: usize = text.split_inclusive('\n').take(line as usize).map(str::len).sum();
    let keyword_index = tokens.windows(2).rposition(|pair| {
        let is_name =
            matches!(pair[1].token, Token::StringConstant(_) | Token::InterpolatedString(_));
        as_name(&pair[0].token) == Some("test") && is_name && pair[0].range.start < line_end
    })?;
    let depth = tokens[keyword_index].depth;
    let mut pairs = tokens[keyword_index..].windows(2);
    pairs.find(|pair| {
        let is_interpolation = matches!(pair[0].token, Token::InterpolatedString(_));
        pair[1].token == Token::LeftBrace && pair[1].depth == depth + 1 && !is_interpolation
    })?;
    let last_pair = pairs.find(|pair| pair[1].depth == depth)?;
    Some((last_pair[0].range.end, last_pair[1].range.start))
}

pub fn summarize_statement(text: &str) -> StatementSummary {
    let tokens: Vec<_> = list_tokens(text).into_iter().map(|spanned| spanned.token).collect();
    let (kind, name_token) = match &tokens[..] {
        [Token::Fn, name, ..] | [Token::Private, Token::Fn, name, ..] => {
            (StatementKind::Function, Some(name))
        }
        [Token::Import, .., name] => (StatementKind::Import, Some(name)),
        [Token::Let | Token::Const, name, ..] => (StatementKind::Variable, Some(name)),
        [
            Token::If | Token::For | Token::While | Token::Loop | Token::Try | Token::Switch,
            ..,
            Token::RightBrace,
        ] => (StatementKind::Block, None),
        _ => (StatementKind::Other, None),
    };
    let (mut called_names, mut variable_names) = (BTreeSet::new(), BTreeSet::new());
    let first_used_index = if name_token.is_some() { 2 } else { 0 };
    for (index, token) in tokens.iter().enumerate().skip(first_used_index) {
        let Some(name) = as_name(token) else { continue };
        if matches!(tokens.get(index + 1), Some(Token::LeftParen | Token::Unit)) {
            called_names.insert(name.to_owned());
        } else if index == 0 || tokens[index - 1] != Token::Period {
            variable_names.insert(name.to_owned());
        }
    }
    StatementSummary {
        kind,
        declared_name: name_token.and_then(as_name).map(Into::into),
        called_names,
        variable_names,
        has_throw: tokens.contains(&Token::Throw),
        has_module_call: tokens.contains(&Token::DoubleColon),
    }
}

pub fn list_string_literals(text: &str) -> Vec<StringLiteral> {
    let tokens = list_tokens(text);
    let to_literal = |(index, spanned): (usize, &SpannedToken)| {
        let Token::StringConstant(value) = &spanned.token else { return None };
        // The last part of a template string is a constant too, but does not start with a quote.
        let source = &text[spanned.range.clone()];
        let is_whole = source.len() > 1
            && ['"', '`'].iter().any(|&quote| source.starts_with(quote) && source.ends_with(quote));
        let follows_interpolation = index > 0 && tokens[index - 1].token == Token::RightBrace;
        let is_key = tokens.get(index + 1).is_some_and(|next| next.token == Token::Colon);
        let mut preceding =
            tokens[..index].iter().rev().map(|spanned| &spanned.token).skip_while(|token| {
                matches!(token, Token::LeftBracket | Token::Comma | Token::StringConstant(_))
            });
        let owner = match preceding.next() {
            Some(Token::Import) => Some("import"),
            Some(Token::LeftParen | Token::Colon) => preceding.next().and_then(as_name),
            _ => None,
        };
        (is_whole && !follows_interpolation && !is_key).then(|| StringLiteral {
            range: spanned.range.clone(),
            value: value.to_string(),
            owner: owner.map(Into::into),
        })
    };
    tokens.iter().enumerate().filter_map(to_literal).collect()
}
