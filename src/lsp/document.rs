//! The text of a file, and the conversion between its byte offsets and the protocol's positions.

use std::ops;
use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types::{Position, Range, Uri};

use crate::files::normalize_line_endings;

pub struct Document {
    pub uri: Uri,
    /// Canonical.
    pub path: PathBuf,
    pub version: i32,
    pub lines: LineIndex,
}

/// The protocol counts columns in UTF-16 code units.
pub struct LineIndex {
    /// Has no byte order mark, and only `\n` line endings, like a script that is read from a file.
    pub text: Arc<str>,
    line_starts: Vec<usize>,
    /// The editor counts the mark as the first column of the first line.
    has_byte_order_mark: bool,
}

impl LineIndex {
    pub fn new(editor_text: &str) -> Self {
        let unmarked_text = editor_text.strip_prefix('\u{feff}');
        let text = normalize_line_endings(unmarked_text.unwrap_or(editor_text));
        let line_starts = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = [0].into_iter().chain(line_starts).collect();
        Self { text: text.into(), line_starts, has_byte_order_mark: unmarked_text.is_some() }
    }

    /// A position beyond the end of its line or of the text is clamped.
    pub fn to_offset(&self, Position { line, character }: Position) -> usize {
        let Some(&line_start) = self.line_starts.get(line as usize) else { return self.text.len() };
        let mut column = self.get_first_column(line);
        let preceding = self.text[line_start..].chars().take_while(|current| {
            column += current.len_utf16() as u32;
            *current != '\n' && column <= character
        });
        line_start + preceding.map(char::len_utf8).sum::<usize>()
    }

    pub fn to_position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|start| *start <= offset) - 1;
        let column = self.text[self.line_starts[line]..offset].encode_utf16().count() as u32;
        Position { line: line as u32, character: self.get_first_column(line as u32) + column }
    }

    pub fn to_range(&self, range: &ops::Range<usize>) -> Range {
        Range { start: self.to_position(range.start), end: self.to_position(range.end) }
    }

    fn get_first_column(&self, line: u32) -> u32 {
        (line == 0 && self.has_byte_order_mark).into()
    }
}
