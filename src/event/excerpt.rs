//! Source locations, and the source text around them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::secret::Secrets;

/// A position in a script. `line` and `column` start at 1, and `column` counts characters.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Complete source lines, split around the range to underline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The start of `underlined`.
    #[serde(rename = "at")]
    pub location: Location,
    pub before: String,
    #[serde(rename = "marked")]
    pub underlined: String,
    pub after: String,
}

impl Excerpt {
    /// Underlines the byte range `span` of `text`, with one line of context on each side.
    pub fn new(file: &str, text: &str, span: Range<usize>) -> Self {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let line_prefix = before.rsplit('\n').next().unwrap_or_default();
        let context_start = before.rmatch_indices('\n').nth(1).map_or(0, |(offset, _)| offset + 1);
        let context_end =
            after.match_indices('\n').nth(1).map_or(after.len(), |(offset, _)| offset);
        Self {
            location: Location {
                file: file.into(),
                line: before.matches('\n').count() as u32 + 1,
                column: line_prefix.chars().count() as u32 + 1,
            },
            before: before[context_start..].into(),
            underlined: text[span].into(),
            after: after[..context_end].into(),
        }
    }

    /// Returns the line number at which `before` starts.
    pub fn get_first_line(&self) -> u32 {
        self.location.line.saturating_sub(self.before.matches('\n').count() as u32)
    }

    pub(super) fn redact(&mut self, secrets: &Secrets) {
        let redacted_text =
            secrets.redact(&format!("{}{}{}", self.before, self.underlined, self.after));
        let [before, underlined, after] =
            [&self.before, &self.underlined, &self.after].map(|part| secrets.redact(part));
        if redacted_text == format!("{before}{underlined}{after}") {
            (self.before, self.underlined, self.after) = (before, underlined, after);
            return;
        }
        // The underline starts or ends inside a secret: start it after the longest unchanged prefix.
        let common_prefix =
            redacted_text.chars().zip(before.chars()).take_while(|(left, right)| left == right);
        let (before, rest) =
            redacted_text.split_at(common_prefix.map(|(character, _)| character.len_utf8()).sum());
        let (underlined, after) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
        (self.before, self.underlined, self.after) =
            (before.into(), underlined.into(), after.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let text = "one\ntwo\né😀 call()\nfour\nfive";
        let start = text.find("call").unwrap();
        let excerpt = Excerpt::new("a.rhai", text, start..start + 6);
        assert_eq!(
            (excerpt.location.line, excerpt.location.column, excerpt.get_first_line()),
            (3, 4, 2)
        );
        assert_eq!(
            [excerpt.before, excerpt.underlined, excerpt.after],
            ["two\né😀 ", "call()", "\nfour"]
        );
    }

    #[test]
    fn secret_split_by_the_underline_is_redacted() {
        let secrets = Secrets::default();
        secrets.add("KEY", "hunter2");
        let mut excerpt = Excerpt::new("a.rhai", "let a = hunter2;\nnext", 11..13);
        excerpt.redact(&secrets);
        assert_eq!(
            [excerpt.before, excerpt.underlined, excerpt.after],
            ["let a = ", "****;", "\nnext"]
        );
    }
}
