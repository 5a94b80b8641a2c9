//! Formats diagnostics and run results in few bytes.

use super::session::SESSION_NAME;
use crate::event::{Diagnostic, Level, LogMessage, RunResult, Status, TestResult};
use crate::report::{format_count, format_duration};
use crate::text::truncate_chars;

const MAX_LISTED_ITEMS: usize = 10;
const MAX_MESSAGE_CHARS: usize = 2000;
const MAX_SOURCE_CHARS: usize = 120;
/// The lines of an `ElementNotFoundError` that add nothing to its first line.
const OMITTED_LINE_PREFIXES: [&str; 3] =
    ["=== Debug Information ===", "Element searched for: ", "Cache: "];
/// Names what a client of the tools can use, in place of a command or a file of the manual.
const HELP_REPLACEMENTS: [(&str, &str); 5] = [
    ("`tdscript inspect URL`", "a snapshot"),
    ("grammar-docs/functions.md", "the reference topic `functions`"),
    ("grammar-docs/language.md", "the reference topic `language`"),
    ("grammar-docs/options.md", "the reference topic `options`"),
    ("in .env.", "in .env. Then reset the session."),
];
const CANDIDATES_HEADING: &str = "Nearest candidates:";
const PHRASES_HEADING: &str = "These phrases resolve on this screen:";

pub fn format_diagnostics(diagnostics: &[Diagnostic]) -> Vec<String> {
    format_list(diagnostics, "diagnostics", format_diagnostic)
}

/// Returns each failure and flaky test, then the counts.
pub fn format_run_result(result: &RunResult) -> Vec<String> {
    let is_listed = |test: &&TestResult| matches!(test.status, Status::Failed | Status::Flaky);
    let listed_tests: Vec<_> = result.tests.iter().filter(is_listed).collect();
    let mut lines = format_list(&listed_tests, "tests", |test| format_test(test));
    let counts = [
        (Status::Failed, "failed"),
        (Status::Flaky, "flaky"),
        (Status::Passed, "passed"),
        (Status::Skipped, "skipped"),
    ];
    let counts = counts.map(|(status, label)| (result.count_tests(status), label));
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let mut parts: Vec<_> = counts.map(|(count, label)| format!("{count} {label}")).collect();
    if let call_count @ 1.. = result.model_calls() {
        parts.push(format_count(call_count as usize, "model call"));
    }
    parts.extend(result.interrupted.then(|| "interrupted".into()));
    lines.push(match result.tests.is_empty() {
        true => "No tests found.".into(),
        false => format!("{} in {}.", parts.join(", "), format_duration(result.duration_ms)),
    });
    lines
}

fn format_list<T>(items: &[T], noun: &str, format_item: impl Fn(&T) -> String) -> Vec<String> {
    let mut lines: Vec<_> = items.iter().take(MAX_LISTED_ITEMS).map(format_item).collect();
    if let Some(omitted_count @ 1..) = items.len().checked_sub(MAX_LISTED_ITEMS) {
        lines.push(format!("({omitted_count} more {noun})"));
    }
    lines
}

fn format_test(test: &TestResult) -> String {
    let label = if test.status == Status::Flaky { "FLAKY" } else { "FAILED" };
    let mut lines = vec![format!("{label} {}", test.test.title())];
    if let Some(attempt) = test.attempts.iter().rfind(|attempt| !attempt.failures.is_empty()) {
        lines.extend(format_diagnostics(&attempt.failures));
        let notices = attempt.log.iter().filter_map(|entry| match &entry.message {
            LogMessage::Notice { text } => Some(text),
            _ => None,
        });
        lines.extend(format_list(&notices.collect::<Vec<_>>(), "notices", |text| {
            format!("notice: {}", serde_json::Value::from(truncate_chars(text, MAX_SOURCE_CHARS)))
        }));
    }
    lines.join("\n")
}

fn format_diagnostic(diagnostic: &Diagnostic) -> String {
    let mut text =
        if diagnostic.level == Level::Error { diagnostic.name.clone() } else { "Warning".into() };
    // Line numbers in the session's own entries count all earlier entries, so they are omitted.
    for frame in diagnostic.frames.iter().take(MAX_LISTED_ITEMS) {
        if frame.location.file != SESSION_NAME {
            text += &format!(" at {}:{}", frame.location.file, frame.location.line);
        }
    }
    if let Some(frame) = diagnostic.frames.first() {
        let source = frame.underlined.lines().next().unwrap_or_default();
        text += &format!(" in `{}`", truncate_chars(source, MAX_SOURCE_CHARS));
    }
    let message = truncate_chars(&diagnostic.message, MAX_MESSAGE_CHARS);
    // The phrases that resolve name the same elements as the nearest candidates.
    let omits_candidates =
        message.contains(CANDIDATES_HEADING) && message.contains(PHRASES_HEADING);
    let lines = message.lines().filter(|line| {
        let is_candidate = *line == CANDIDATES_HEADING || line.starts_with("  - ");
        let is_omitted = line.is_empty()
            || OMITTED_LINE_PREFIXES.iter().any(|prefix| line.starts_with(prefix))
            || omits_candidates && is_candidate;
        !is_omitted
    });
    // The indentation prevents page text in a message from imitating another line of the reply.
    text += &format!(": {}", lines.collect::<Vec<_>>().join("\n  "));
    if let Some(help) = &diagnostic.help {
        let help = HELP_REPLACEMENTS.iter().fold(help.clone(), |help, (original, replacement)| {
            help.replace(original, replacement)
        });
        text += &format!("\n  help: {help}");
    }
    if diagnostic.message.contains("may not start programs") {
        text += "\n  help: The user can allow it by starting the session with --allow-exec.";
    }
    text
}
