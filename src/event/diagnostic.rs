//! An error or a warning, with the source code that it refers to.

use std::fmt::Write;

use miette::{GraphicalReportHandler, GraphicalTheme, MietteDiagnostic, Report, Severity};
use serde::{Deserialize, Serialize};

use super::escape::escape_control_characters;
use super::excerpt::{Excerpt, Location};
use super::snippet::{Snippet, truncate_and_escape};
use crate::error::{Error, FailureClass};
use crate::secret::Secrets;

/// Maximum number of frames that are rendered after the first.
const MAX_CALLERS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub level: Level,
    /// The error's name, such as `AssertionError`.
    pub name: String,
    pub class: FailureClass,
    pub message: String,
    pub help: Option<String>,
    /// The call stack, innermost first.
    pub frames: Vec<Excerpt>,
}

impl Diagnostic {
    #[must_use]
    pub fn with_frames(mut self, frames: impl IntoIterator<Item = Excerpt>) -> Self {
        self.frames.extend(frames);
        self
    }

    pub fn location(&self) -> Option<&Location> {
        self.frames.first().map(|frame| &frame.location)
    }

    #[must_use]
    pub fn into_redacted(mut self, secrets: &Secrets) -> Self {
        for text in [&mut self.name, &mut self.message].into_iter().chain(&mut self.help) {
            *text = secrets.redact(text);
        }
        self.frames.iter_mut().for_each(|frame| frame.redact(secrets));
        self
    }

    /// Returns the exit status of a run that fails with this diagnostic.
    pub fn exit_status(&self) -> u8 {
        match self.class {
            FailureClass::Script => 2,
            FailureClass::Infrastructure | FailureClass::AuthDetour => 3,
            _ => 1,
        }
    }

    /// Formats the message, the underlined source, the help and the call stack for a terminal.
    /// Control characters are escaped.
    pub fn render(&self, use_color: bool) -> String {
        let mut diagnostic = MietteDiagnostic::new(escape_control_characters(&self.message));
        diagnostic.help = self.help.as_deref().map(|help| escape_control_characters(help).into());
        diagnostic.code =
            (self.level == Level::Error).then(|| escape_control_characters(&self.name).into());
        diagnostic.severity = Some(match self.level {
            Level::Error => Severity::Error,
            Level::Warning => Severity::Warning,
            Level::Info => Severity::Advice,
        });
        let report = match self.frames.first().map(Snippet::new) {
            Some((snippet, label)) => {
                Report::new(diagnostic.with_label(label)).with_source_code(snippet)
            }
            None => Report::new(diagnostic),
        };
        let theme =
            if use_color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme)
            .with_wrap_lines(false)
            .with_links(false)
            .with_context_lines(1);
        let mut text = String::new();
        // Cannot fail: the output is a string, and the label is within the snippet.
        let _ = handler.render_report(&mut text, report.as_ref());
        for Excerpt { location, underlined, .. } in self.frames.iter().skip(1).take(MAX_CALLERS) {
            let call = truncate_and_escape(underlined.lines().next().unwrap_or_default());
            let relation =
                if call.starts_with('"') && call.ends_with('"') { "imported" } else { "called" };
            let _ = writeln!(
                text,
                "  {relation} from {}  {call}",
                escape_control_characters(&location.to_string())
            );
        }
        if let Some(omitted_count @ 1..) = self.frames.len().checked_sub(MAX_CALLERS + 1) {
            let _ = writeln!(text, "  and {omitted_count} more calls");
        }
        text.trim_start_matches('\n').into()
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self {
            level: Level::Error,
            name: error.name().into(),
            class: error.class(),
            message: error.message().into(),
            help: error.help().map(Into::into),
            frames: Vec::new(),
        }
    }
}

impl From<Error> for Box<Diagnostic> {
    fn from(error: Error) -> Self {
        Self::new(error.into())
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
