//! Normalization of case, white space, Unicode form and quote style.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Returns `text` in lower case and NFKC, with ASCII quotes and single spaces.
pub fn fold_text(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    push_folded(&mut folded, text);
    folded
}

/// Appends [`fold_text`] of `text` to `output`.
pub fn push_folded(output: &mut String, text: &str) {
    for (position, chunk) in normalize_text(text).split_whitespace().enumerate() {
        if position > 0 {
            output.push(' ');
        }
        push_lowercase(output, chunk);
    }
}

/// Returns `text` in NFKC with ASCII quotes and hyphens, and without zero-width characters.
pub fn normalize_text(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let map_character = |character| match character {
        '‘' | '’' | '‚' | '‛' | 'ʼ' => Some('\''),
        '“' | '”' | '„' | '‟' | '「' | '」' => Some('"'),
        '−' | '‐' | '–' => Some('-'),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' => None,
        // The Private Use Area holds the glyphs of icon fonts.
        '\u{e000}'..='\u{f8ff}' => Some(' '),
        unchanged => Some(unchanged),
    };
    text.nfkc().filter_map(map_character).collect::<String>().into()
}

/// Appends `text` in lower case to `output`.
pub fn push_lowercase(output: &mut String, text: &str) {
    if text.is_ascii() {
        let start = output.len();
        output.push_str(text);
        output[start..].make_ascii_lowercase();
        return;
    }
    for character in text.chars().flat_map(char::to_lowercase) {
        match character {
            'ß' => output.push_str("ss"),
            'ς' => output.push('σ'),
            unchanged => output.push(unchanged),
        }
    }
}

/// Whether `character` continues a word. Kana and CJK ideographs do not: they are written without
/// spaces, so each one is a word.
pub fn is_word_character(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    let is_unspaced = matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    (character.is_alphanumeric() || is_combining_mark(character)) && !is_unspaced
}
