//! A phrase as a sequence of words. Quoted text is one token, and never a word of the grammar.

use std::ops::Range;

use super::name::Name;
use crate::phrase::words::{find_word_spans, is_listed};
use crate::tree::structure::folding::{fold_text, normalize_text};

/// A range of token indices.
pub type Span = Range<usize>;

struct Token {
    /// Folded. Empty for quoted text.
    word: String,
    source_range: Range<usize>,
}

pub struct Tokens {
    source: String,
    tokens: Vec<Token>,
}

impl Tokens {
    pub fn new(text: &str) -> Self {
        let source = normalize_text(text).into_owned();
        let mut tokens = Vec::new();
        let mut offset = 0;
        while let Some(quote) = find_quote(&source, offset) {
            push_unquoted(&mut tokens, &source, offset..quote.start);
            offset = quote.end;
            tokens.push(Token { word: String::new(), source_range: quote });
        }
        push_unquoted(&mut tokens, &source, offset..source.len());
        Self { source, tokens }
    }

    pub fn get_span(&self) -> Span {
        0..self.tokens.len()
    }

    pub fn get_word(&self, position: usize) -> &str {
        self.tokens.get(position).map_or("", |token| &token.word)
    }

    /// Whether the token at `position` is one of the space-separated words of `list`.
    pub fn is_one_of(&self, position: usize, list: &str) -> bool {
        is_listed(self.get_word(position), list)
    }

    pub fn is_capitalized(&self, position: usize) -> bool {
        self.get_source(position..position + 1).starts_with(char::is_uppercase)
    }

    pub fn is_lowercase(&self, position: usize) -> bool {
        self.get_source(position..position + 1).chars().all(char::is_lowercase)
    }

    pub fn is_quoted(&self, span: &Span) -> bool {
        span.len() == 1 && self.get_word(span.start).is_empty()
    }

    pub fn has_quote(&self, span: &Span) -> bool {
        span.clone().any(|position| self.get_word(position).is_empty())
    }

    /// Returns the text of `span` as written.
    pub fn get_source(&self, span: Span) -> &str {
        if span.is_empty() {
            return "";
        }
        let (first, last) = (&self.tokens[span.start], &self.tokens[span.end - 1]);
        &self.source[first.source_range.start..last.source_range.end]
    }

    pub fn to_name(&self, span: Span) -> Name {
        let is_quoted = self.is_quoted(&span);
        let source = self.get_source(span);
        Name::new(if is_quoted { &source[1..source.len() - 1] } else { source }, is_quoted)
    }

    /// Returns the rest of `span` after the longest of `alternatives` that starts it.
    pub fn strip_prefix(&self, span: &Span, alternatives: &str) -> Option<Span> {
        let first_word = self.get_word(span.start);
        if span.is_empty() || first_word.is_empty() || !alternatives.contains(first_word) {
            return None;
        }
        let strip_alternative = |alternative: &str| {
            let mut rest = span.clone();
            let matches = |word| rest.next().is_some_and(|next| self.get_word(next) == word);
            alternative.split(' ').all(matches).then_some(rest)
        };
        alternatives.split('|').filter_map(strip_alternative).min_by_key(Span::len)
    }

    /// As [`Tokens::strip_prefix`], if at least one token remains.
    pub fn parse_after(&self, span: &Span, alternatives: &str) -> Option<Span> {
        self.strip_prefix(span, alternatives).filter(|rest| !rest.is_empty())
    }

    /// Returns the rest of `span` before the longest of `alternatives` that ends it.
    pub fn strip_suffix(&self, span: &Span, alternatives: &str) -> Option<Span> {
        let starts_suffix = |position: &usize| self.equals(&(*position..span.end), alternatives);
        span.clone().find(starts_suffix).map(|position| span.start..position)
    }

    pub fn equals(&self, span: &Span, alternatives: &str) -> bool {
        self.strip_prefix(span, alternatives).is_some_and(|rest| rest.is_empty())
    }

    pub fn trim_prefix(&self, span: &Span, alternatives: &str) -> Span {
        self.strip_prefix(span, alternatives).unwrap_or_else(|| span.clone())
    }

    pub fn trim_suffix(&self, span: &Span, alternatives: &str) -> Span {
        self.strip_suffix(span, alternatives).unwrap_or_else(|| span.clone())
    }

    /// Returns the value of the longest entry of `table` that starts `span`, and the rest.
    pub fn parse_entry<T: Copy>(&self, span: &Span, table: &[(T, &str)]) -> Option<(T, Span)> {
        let parse = |&(value, alternatives): &(T, &str)| {
            Some((value, self.strip_prefix(span, alternatives)?))
        };
        table.iter().filter_map(parse).min_by_key(|(_, rest)| rest.len())
    }

    /// Returns the value of the entry of `table` that equals `span`.
    pub fn look_up<T: Copy>(&self, span: &Span, table: &[(T, &str)]) -> Option<T> {
        self.parse_entry(span, table).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
    }

    /// Returns each split of `span` into two non-empty parts around one of `separators`.
    pub fn split(&self, span: &Span, separators: &str) -> Vec<(Span, Span)> {
        let split_at = |position| {
            Some((span.start..position, self.parse_after(&(position..span.end), separators)?))
        };
        (span.start + 1..span.end).filter_map(split_at).collect()
    }
}

/// Returns the next quoted text with its marks. An apostrophe inside a word is not a quote mark.
fn find_quote(source: &str, start: usize) -> Option<Range<usize>> {
    source[start..].match_indices(['"', '\'', '`']).find_map(|(offset, mark)| {
        let open = start + offset;
        if mark == "'" && source[..open].ends_with(char::is_alphanumeric) {
            return None;
        }
        let mut ends = source[open + 1..].match_indices(mark).map(|(close, _)| open + close + 2);
        let is_end =
            |&end: &usize| mark != "'" || !source[end..].starts_with(char::is_alphanumeric);
        Some(open..ends.find(is_end)?)
    })
}

fn push_unquoted(tokens: &mut Vec<Token>, source: &str, range: Range<usize>) {
    let mut push = |source_range: Range<usize>| {
        tokens.push(Token { word: fold_text(&source[source_range.clone()]), source_range });
    };
    let mut offset = range.start;
    for chunk in source[range.clone()].split_inclusive(char::is_whitespace) {
        let mut has_word = false;
        for span in find_word_spans(chunk) {
            has_word = true;
            let (start, end) = (offset + span.start, offset + span.end);
            if span.len() > 2 && chunk[span].to_lowercase().ends_with("'s") {
                push(start..end - 2);
                push(end - 2..end);
            } else {
                push(start..end);
            }
        }
        // Punctuation between spaces can be a name, as in "- button".
        let follows_quote = offset == range.start && offset > 0;
        if !has_word && !chunk.trim().is_empty() && !follows_quote {
            push(offset..offset + chunk.trim_end().len());
        }
        offset += chunk.len();
    }
}
