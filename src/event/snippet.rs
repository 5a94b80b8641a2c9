//! Adapts an excerpt to miette's source code interface.

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::escape::escape_control_characters;
use super::excerpt::Excerpt;

const MAX_LINE_CHARS: usize = 300;
const MAX_UNDERLINED_LINES: usize = 12;

/// An excerpt that reports the line numbers of its original file.
pub struct Snippet {
    name: String,
    text: String,
    line_offset: usize,
    column: usize,
}

impl Snippet {
    /// Returns the snippet and the label for its underlined range.
    pub fn new(excerpt: &Excerpt) -> (Self, LabeledSpan) {
        let reverse = |text: &str| text.chars().rev().collect::<String>();
        let before = reverse(&truncate_and_escape(&reverse(&excerpt.before)));
        let underlined =
            excerpt.underlined.split('\n').take(MAX_UNDERLINED_LINES).collect::<Vec<_>>();
        let underlined = underlined.join("\n");
        let after = if underlined == excerpt.underlined {
            truncate_and_escape(&excerpt.after)
        } else {
            String::new()
        };
        let underlined = truncate_and_escape(&underlined);
        let snippet = Self {
            name: escape_control_characters(&excerpt.location.file).into(),
            text: format!("{before}{underlined}{after}"),
            line_offset: excerpt.get_first_line().saturating_sub(1) as usize,
            column: excerpt.location.column.saturating_sub(1) as usize,
        };
        (snippet, LabeledSpan::new_primary_with_span(None, (before.len(), underlined.len())))
    }
}

impl SourceCode for Snippet {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let contents = self.text.read_span(span, before, after)?;
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            contents.data(),
            *contents.span(),
            contents.line() + self.line_offset,
            self.column,
            contents.line_count(),
        )))
    }
}

/// Truncates each line to `MAX_LINE_CHARS` and escapes control characters.
pub fn truncate_and_escape(text: &str) -> String {
    let lines = text.split('\n').map(|line| match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.into(),
    });
    escape_control_characters(&lines.collect::<Vec<_>>().join("\n")).into()
}
