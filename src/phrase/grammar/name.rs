//! Words to look for on the page, with their synonyms.

use super::synonyms::{RELATED_TERMS, SYNONYMS};
use crate::phrase::words::{count_words, find_words, has_digit, to_words};
use crate::tree::structure::folding::fold_text;

#[derive(Debug, Clone)]
pub struct Name {
    /// As written, without quote marks.
    pub raw: String,
    /// `raw` folded, with its punctuation.
    pub folded: String,
    pub words: String,
    /// `words` with one synonym substituted.
    pub synonyms: Vec<String>,
    pub is_quoted: bool,
}

impl Name {
    pub fn new(raw: &str, is_quoted: bool) -> Self {
        let words = to_words(raw);
        let synonyms = substitute_terms(&words, SYNONYMS);
        Self { raw: raw.trim().to_owned(), folded: fold_text(raw), words, synonyms, is_quoted }
    }

    /// Returns a name that matches any of the `|`-separated `alternatives`.
    pub fn from_alternatives(alternatives: &str) -> Self {
        let mut alternatives = alternatives.split('|');
        let first = Self::new(alternatives.next().unwrap_or_default(), false);
        Self { synonyms: alternatives.map(str::to_owned).collect(), ..first }
    }

    /// Returns `words` and then `synonyms`.
    pub fn get_variants(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.words).chain(&self.synonyms).map(String::as_str)
    }

    /// Returns the names that a page may use instead, although they need not mean the same.
    pub fn get_related_names(&self) -> impl Iterator<Item = Self> {
        let variants = substitute_terms(&self.words, RELATED_TERMS).into_iter();
        variants.map(|words| Self::new(&words, false))
    }

    pub fn is_lowercase(&self) -> bool {
        !self.is_quoted && self.raw.starts_with(char::is_lowercase)
    }

    /// Whether it is quoted, capitalized or an identifier, and so names and does not describe.
    pub fn is_proper(&self) -> bool {
        !self.is_lowercase() || self.is_identifier()
    }

    /// Whether it is one token such as "notes.txt", "TypeError" or "sku-1".
    pub fn is_identifier(&self) -> bool {
        !self.raw.contains(' ')
            && (has_digit(&self.raw)
                || self.raw.contains(['.', '@', '_'])
                || self.raw.chars().skip(1).any(char::is_uppercase))
    }

    /// Whether it is proper for a reason other than a capital at the start of a sentence.
    pub fn is_distinctive(&self) -> bool {
        self.is_quoted
            || self.is_identifier()
            || !self.is_lowercase()
                && count_words(&self.words) <= 5
                && self.raw.chars().skip(1).any(|c| c.is_uppercase() || c.is_numeric())
    }
}

/// Returns `words` with each term of a group replaced by each other term of that group.
fn substitute_terms(words: &str, groups: &[&str]) -> Vec<String> {
    let mut variants = Vec::new();
    for group in groups {
        // The terms of a group are ordered so that "email address" is tried before "email".
        let found = group.split('|').find_map(|term| Some((term, find_words(words, term).next()?)));
        let Some((term, offset)) = found else { continue };
        let (before, after) = (&words[..offset], &words[offset + term.len()..]);
        let substitutes = group.split('|').filter(|substitute| *substitute != term);
        variants.extend(substitutes.map(|substitute| format!("{before}{substitute}{after}")));
    }
    variants
}
