//! A set of secrets, and the search for them in text.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::decode::{Unescaped, decode_base64_runs};
use super::encodings::list_encodings;

/// Levels of escaping that are decoded. A URL in a query string has two.
const MAX_ESCAPE_DEPTH: usize = 2;
/// A shorter match in decoded Base64 is likely to be a coincidence.
const MIN_BASE64_MATCH_BYTES: usize = 3;

/// Minimum length of the start of a longer secret that is a secret by itself.
pub const MIN_PREFIX_CHARS: usize = 12;

#[derive(Default)]
pub struct SecretSet {
    encodings: Vec<EncodedSecret>,
    /// In the order of `matcher`.
    patterns: Vec<Pattern>,
    matcher: Option<AhoCorasick>,
}

/// The parts of a text that count as a secret.
#[derive(Clone, Copy, PartialEq)]
pub enum MatchMode {
    WholeWord,
    Substring,
    /// A substring, or one that has the first [`MIN_PREFIX_CHARS`] or more characters.
    Prefix,
}

struct Pattern {
    bytes: Vec<u8>,
    encoding_index: usize,
    is_prefix: bool,
}

/// One encoding of a secret, and the placeholder that expands to it.
pub struct EncodedSecret {
    pub text: String,
    placeholder: String,
    is_plain: bool,
    mode: MatchMode,
}

pub struct SecretMatch<'a> {
    pub range: Range<usize>,
    /// For a match in decoded text, the encoding that the decoded text contains.
    secret: &'a EncodedSecret,
    /// The number of characters that matched, if they are only the start of `secret`.
    pub prefix_chars: Option<usize>,
}

impl EncodedSecret {
    /// Replaces the placeholders of this encoding and of its prefixes in `text`.
    pub fn expand_placeholders(&self, text: &str) -> String {
        let mut expanded = text.replace(&self.placeholder, &self.text);
        if !self.is_plain {
            return expanded;
        }
        let opening = self.format_prefix_opening();
        for rest in text.split(&opening).skip(1) {
            let digits = rest.split("}}").next().unwrap_or_default();
            // A shorter prefix is not redacted, so expanding it would reveal it.
            let Ok(char_count @ MIN_PREFIX_CHARS..) = digits.parse::<usize>() else { continue };
            let prefix: String = self.text.chars().take(char_count).collect();
            expanded = expanded.replace(&format!("{opening}{digits}}}}}"), &prefix);
        }
        expanded
    }

    /// Returns the placeholder of a prefix, up to its length: `{{secret:NAME|first`.
    fn format_prefix_opening(&self) -> String {
        format!("{}|first", &self.placeholder[..self.placeholder.len() - "}}".len()])
    }
}

impl<'a> SecretMatch<'a> {
    pub fn get_placeholder(&self) -> Cow<'a, str> {
        match self.prefix_chars {
            Some(count) => format!("{}{count}}}}}", self.secret.format_prefix_opening()).into(),
            None => self.secret.placeholder.as_str().into(),
        }
    }
}

/// Returns the shortest prefix of `value` that is a secret, if it is shorter than `value`. The
/// origin of a URL is public, so it does not count.
fn get_min_prefix(value: &str) -> Option<&str> {
    let origin = url::Url::parse(value).map(|url| url.origin().ascii_serialization());
    let path = origin.ok().and_then(|origin| value.strip_prefix(&origin)).unwrap_or(value);
    let (offset, _) = path.char_indices().nth(MIN_PREFIX_CHARS)?;
    Some(&value[..value.len() - path.len() + offset])
}

impl SecretSet {
    pub fn is_empty(&self) -> bool {
        self.encodings.is_empty()
    }

    pub fn encodings(&self) -> &[EncodedSecret] {
        &self.encodings
    }

    pub fn list_values(&self) -> impl Iterator<Item = &str> {
        self.encodings.iter().filter(|encoding| encoding.is_plain).map(|encoding| &*encoding.text)
    }

    pub fn find_encoding(&self, text: &str) -> Option<&EncodedSecret> {
        self.encodings.iter().find(|encoding| encoding.text == text)
    }

    pub fn add(&mut self, name: &str, value: &str, mode: MatchMode) {
        if value.trim().is_empty() || self.find_encoding(value).is_some() {
            return;
        }
        let (name, plain_index) = (self.find_unused_name(name), self.encodings.len());
        for (suffix, text) in list_encodings(value) {
            if self.find_encoding(&text).is_none() {
                let placeholder = format!("{{{{secret:{name}{suffix}}}}}");
                self.add_pattern(text.clone().into(), self.encodings.len(), false);
                let is_plain = suffix.is_empty();
                self.encodings.push(EncodedSecret { text, placeholder, is_plain, mode });
            }
        }
        // JavaScript's `btoa` and `escape` write Latin-1.
        let latin1 = value.chars().map(|character| u8::try_from(character).ok()).collect();
        // If the value contains an escape sequence, decoding the text decodes that too.
        let unescaped = Unescaped::new(value.as_bytes()).map(|unescaped| unescaped.bytes);
        let variants = [latin1, unescaped].into_iter().flatten();
        for bytes in variants.filter(|bytes| !bytes.trim_ascii().is_empty()) {
            self.add_pattern(bytes, plain_index, false);
        }
        if let Some(prefix) = get_min_prefix(value).filter(|_| mode == MatchMode::Prefix) {
            self.add_pattern(prefix.into(), plain_index, true);
        }
        let matcher = AhoCorasick::new(self.patterns.iter().map(|pattern| &pattern.bytes));
        self.matcher = Some(matcher.expect("secrets are far below the matcher's size limit"));
    }

    /// Returns all matches in `text`, unsorted and possibly overlapping.
    pub fn find_matches(&self, text: &str) -> Vec<SecretMatch<'_>> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut matches = self.find_encoded_matches(text.as_bytes(), MAX_ESCAPE_DEPTH);
        matches.retain(|SecretMatch { range, secret, .. }| {
            let context = text.get(..range.start).zip(text.get(range.end..));
            context.is_some_and(|(before, after)| {
                secret.mode != MatchMode::WholeWord
                    || !before.ends_with(char::is_alphanumeric)
                        && !after.starts_with(char::is_alphanumeric)
            })
        });
        matches
    }

    fn add_pattern(&mut self, bytes: Vec<u8>, encoding_index: usize, is_prefix: bool) {
        self.patterns.push(Pattern { bytes, encoding_index, is_prefix });
    }

    fn find_encoded_matches(&self, bytes: &[u8], escape_depth: usize) -> Vec<SecretMatch<'_>> {
        let mut matches: Vec<_> = self.find_literal_matches(bytes).collect();
        for decoded in decode_base64_runs(bytes) {
            for found in self.find_literal_matches(&decoded.bytes) {
                if found.range.len() >= MIN_BASE64_MATCH_BYTES {
                    matches.push(SecretMatch {
                        range: decoded.get_source_range(found.range),
                        ..found
                    });
                }
            }
        }
        if escape_depth > 0
            && let Some(unescaped) = Unescaped::new(bytes)
        {
            for found in self.find_encoded_matches(&unescaped.bytes, escape_depth - 1) {
                let range = unescaped.get_source_range(found.range);
                matches.push(SecretMatch { range, ..found });
            }
        }
        matches
    }

    fn find_literal_matches<'a>(&'a self, bytes: &[u8]) -> impl Iterator<Item = SecretMatch<'a>> {
        let matches =
            self.matcher.iter().flat_map(move |matcher| matcher.find_overlapping_iter(bytes));
        matches.map(move |found| {
            let pattern = &self.patterns[found.pattern().as_usize()];
            let secret = &self.encodings[pattern.encoding_index];
            if !pattern.is_prefix {
                return SecretMatch { range: found.range(), secret, prefix_chars: None };
            }
            let pairs = secret.text.bytes().zip(&bytes[found.start()..]);
            let length = pairs.take_while(|(expected, actual)| expected == *actual).count();
            let prefix = &secret.text[..secret.text.floor_char_boundary(length)];
            let prefix_chars = (prefix.len() < secret.text.len()).then(|| prefix.chars().count());
            SecretMatch { range: found.start()..found.start() + prefix.len(), secret, prefix_chars }
        })
    }

    /// Two values with the same name must not share a placeholder.
    fn find_unused_name(&self, name: &str) -> String {
        let is_used = |name: &String| {
            let placeholder = format!("{{{{secret:{name}}}}}");
            self.encodings.iter().any(|encoding| encoding.placeholder == placeholder)
        };
        std::iter::once(name.to_owned())
            .chain((2..).map(|number| format!("{name}#{number}")))
            .find(|name| !is_used(name))
            .expect("the sequence of candidates is infinite")
    }
}
