//! Splits incomplete source text into tokens, and matches its brackets. Rhai's lexer cannot do this:
//! its line numbers are wrong after an unterminated string.

use std::ops::Range;

const TWO_CHARACTER_SYMBOLS: [&str; 6] = ["#{", "${", "::", "||", "?.", "=="];

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Name,
    Number,
    /// A string or character literal, or the text of a template string around an interpolation.
    String,
    /// A string literal that lacks its closing quote.
    UnterminatedString,
    Symbol,
}

pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
    /// The index of the innermost bracket that is open after this token.
    pub open_bracket: Option<usize>,
    /// For a closing bracket, the index of its opening bracket. For an opening bracket, the index of
    /// the token that ends it, or `None` if the text ends first.
    pub partner: Option<usize>,
}

/// The tokens of a text. Indices out of bounds yield empty results.
pub struct Tokens {
    pub text: String,
    pub list: Vec<Token>,
    pub comments: Vec<Range<usize>>,
}

impl Tokens {
    pub fn new(text: String) -> Self {
        let mut tokens = Self { text, list: Vec::new(), comments: Vec::new() };
        let (mut offset, mut resumes_template) = (0, false);
        while let Some(first) = tokens.text[offset..].chars().next() {
            let rest = &tokens.text[offset..];
            let (kind, length) = if std::mem::take(&mut resumes_template) {
                scan_quoted(rest, 0, b'`')
            } else if first.is_whitespace() {
                offset += first.len_utf8();
                continue;
            } else if let Some(length) = measure_comment(rest, offset == 0) {
                tokens.comments.push(offset..offset + length);
                offset += length;
                continue;
            } else {
                scan_token(rest, first)
            };
            let index = tokens.push_token(kind, offset..offset + length);
            resumes_template = tokens.get_text(index) == "}"
                && tokens.list[index].partner.is_some_and(|opener| tokens.get_text(opener) == "${");
            offset += length;
        }
        tokens
    }

    /// Appends a token, and returns its index. A closing bracket also ends the unclosed brackets
    /// inside its pair, and a `;` ends those inside its block.
    fn push_token(&mut self, kind: TokenKind, range: Range<usize>) -> usize {
        let index = self.list.len();
        let open_bracket = self.get_parent(index);
        self.list.push(Token { kind, range, open_bracket, partner: None });
        let openers: &[&str] = match self.get_text(index) {
            _ if self.is_opener(index) => {
                self.list[index].open_bracket = Some(index);
                return index;
            }
            ")" => &["("],
            "]" => &["["],
            "}" => &["{", "#{", "${"],
            ";" => &["{", "${"],
            _ => return index,
        };
        let is_match = |opener: &usize| openers.contains(&self.get_text(*opener));
        let matched = self.list_ancestors(index).find(is_match);
        let is_semicolon = self.get_text(index) == ";";
        if matched.is_none() && !is_semicolon {
            return index;
        }
        let unclosed = self.list_ancestors(index).take_while(|opener| Some(*opener) != matched);
        for opener in unclosed.collect::<Vec<_>>() {
            self.list[opener].partner = Some(index);
        }
        self.list[index].open_bracket = matched;
        if let (Some(opener), false) = (matched, is_semicolon) {
            self.list[opener].partner = Some(index);
            self.list[index].partner = Some(opener);
            self.list[index].open_bracket = self.get_parent(opener);
        }
        index
    }

    pub fn get_text(&self, index: usize) -> &str {
        self.list.get(index).map_or("", |token| &self.text[token.range.clone()])
    }

    /// Returns the text of the token before the one at `index`.
    pub fn get_previous_text(&self, index: usize) -> &str {
        index.checked_sub(1).map_or("", |previous| self.get_text(previous))
    }

    pub fn has_kind(&self, index: usize, kind: TokenKind) -> bool {
        self.list.get(index).is_some_and(|token| token.kind == kind)
    }

    pub fn is_opener(&self, index: usize) -> bool {
        matches!(self.get_text(index), "(" | "[" | "{" | "#{" | "${")
    }

    /// Returns the innermost bracket that is open before the token at `index`.
    pub fn get_parent(&self, index: usize) -> Option<usize> {
        self.list.get(index.checked_sub(1)?)?.open_bracket
    }

    /// Returns the brackets that are open before the token at `index`, innermost first.
    pub fn list_ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.get_parent(index), |opener| self.get_parent(*opener))
    }

    /// Returns the tokens from `start` to the end of the enclosing bracket. Of a nested pair of
    /// brackets, only the opening one is included.
    pub fn list_siblings(&self, start: usize) -> impl Iterator<Item = usize> {
        let parent_end = self.get_parent(start).and_then(|opener| self.list[opener].partner);
        let get_next = |&index: &usize| {
            if !self.is_opener(index) {
                return Some(index + 1);
            }
            let end = self.list[index].partner?;
            Some(end + usize::from(self.list[end].partner == Some(index)))
        };
        std::iter::successors(Some(start), get_next)
            .take_while(move |index| *index < parent_end.unwrap_or(self.list.len()))
    }

    /// Returns the offset after the token at `index`, or after its pair if it opens a bracket.
    pub fn get_end_offset(&self, index: usize) -> usize {
        let last = if self.is_opener(index) { self.list[index].partner } else { Some(index) };
        last.and_then(|last| self.list.get(last)).map_or(self.text.len(), |token| token.range.end)
    }

    /// Returns the number of tokens that end at or before `offset`.
    pub fn count_before(&self, offset: usize) -> usize {
        self.list.partition_point(|token| token.range.end <= offset)
    }

    /// Returns the value of the token at `index`, if it is a string literal with no interpolation.
    pub fn get_string_value(&self, index: usize) -> Option<String> {
        let is_template_part =
            self.get_previous_text(index) == "}" || self.get_text(index + 1) == "${";
        if !self.has_kind(index, TokenKind::String) || is_template_part {
            return None;
        }
        let (engine, inputs) = (rhai::Engine::new_raw(), [self.get_text(index)]);
        let (token, _) = engine.lex(&inputs).0.next()?;
        let rhai::Token::StringConstant(value) = token else { return None };
        Some(value.to_string())
    }
}

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Returns the kind and the length of the token that `text` starts with. `first` is its first character.
fn scan_token(text: &str, first: char) -> (TokenKind, usize) {
    let hash_count = text.bytes().take_while(|byte| *byte == b'#').count();
    if is_name_character(first) {
        let kind = if first.is_ascii_digit() { TokenKind::Number } else { TokenKind::Name };
        (kind, text.len() - text.trim_start_matches(is_name_character).len())
    } else if matches!(first, '"' | '\'' | '`') {
        scan_quoted(text, 1, first as u8)
    } else if let Some(content) = text[hash_count..].strip_prefix('"') {
        match content.find(&format!("\"{}", &text[..hash_count])) {
            Some(length) => (TokenKind::String, length + 2 * (hash_count + 1)),
            None => (TokenKind::UnterminatedString, text.len()),
        }
    } else if TWO_CHARACTER_SYMBOLS.iter().any(|symbol| text.starts_with(symbol)) {
        (TokenKind::Symbol, 2)
    } else {
        (TokenKind::Symbol, first.len_utf8())
    }
}

/// Scans `text` from `offset` to the closing `quote`, or to an interpolation.
fn scan_quoted(text: &str, mut offset: usize, quote: u8) -> (TokenKind, usize) {
    let is_template = quote == b'`';
    loop {
        offset += match &text.as_bytes()[offset..] {
            [] => return (TokenKind::UnterminatedString, offset),
            [b'\n', ..] if !is_template => return (TokenKind::UnterminatedString, offset),
            [b'$', b'{', ..] if is_template => return (TokenKind::String, offset),
            [b'\\', next, ..] if !is_template || *next == b'$' => 2,
            [first, second, ..] if [*first, *second] == [quote; 2] => 2,
            [first, ..] if *first == quote => return (TokenKind::String, offset + 1),
            _ => 1,
        };
    }
}

/// Returns the length of the comment that `text` starts with. Block comments nest.
fn measure_comment(text: &str, is_file_start: bool) -> Option<usize> {
    if text.starts_with("//") || is_file_start && text.starts_with("#!") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let (mut offset, mut depth) = (text.starts_with("/*").then_some(2)?, 1);
    while depth > 0 && offset < text.len() {
        (offset, depth) = match &text.as_bytes()[offset..] {
            [b'/', b'*', ..] => (offset + 2, depth + 1),
            [b'*', b'/', ..] => (offset + 2, depth - 1),
            _ => (offset + 1, depth),
        };
    }
    Some(offset)
}
