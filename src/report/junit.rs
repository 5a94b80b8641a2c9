//! The file that `--junit` writes, with one test suite for each script and project.

use std::path::{Path, PathBuf};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use crate::error::{Error, Result};
use crate::event::{
    Attempt, Diagnostic, Event, LogMessage, Reporter, RunResult, Status, TestResult,
    escape_control_characters,
};
use crate::files;

/// Writes JUnit XML when a run finishes.
pub struct JunitReporter {
    path: PathBuf,
    attachment_root: Option<PathBuf>,
}

impl JunitReporter {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), attachment_root: None }
    }

    /// Lists attachments relative to `attachment_root`, as GitLab requires. Jenkins requires the
    /// default, which is absolute paths.
    #[must_use]
    pub fn with_attachment_root(self, attachment_root: Option<PathBuf>) -> Self {
        Self { attachment_root, ..self }
    }
}

impl Reporter for JunitReporter {
    fn report(&mut self, event: &Event) -> Result<()> {
        let Event::RunFinished(run) = event else { return Ok(()) };
        let xml = build_report(run, self.attachment_root.as_deref()).to_string();
        let xml = xml.map_err(|cause| {
            Error::infrastructure(format!("Cannot serialize JUnit XML: {cause}."))
        })?;
        files::write_output(&self.path, xml.as_bytes())
    }
}

fn build_report(run: &RunResult, attachment_root: Option<&Path>) -> Report {
    let mut suites: Vec<Vec<&TestResult>> = Vec::new();
    for result in &run.tests {
        match suites.iter_mut().rfind(|tests| get_suite_name(tests[0]) == get_suite_name(result)) {
            Some(tests) => tests.push(result),
            None => suites.push(vec![result]),
        }
    }
    let mut report = Report::new("tdscript");
    report.timestamp = run.started.to_string().parse().ok();
    report.set_time(to_duration(run.duration_ms));
    for tests in suites {
        let mut suite = TestSuite::new(escape_text(&get_suite_name(tests[0])));
        suite.timestamp = report.timestamp;
        suite.set_time(to_duration(tests.iter().map(|result| result.duration_ms()).sum()));
        suite.add_test_cases(
            tests.into_iter().map(|result| build_test_case(result, attachment_root)),
        );
        report.add_test_suite(suite);
    }
    report
}

fn get_suite_name(result: &TestResult) -> String {
    result.test.add_project_prefix(&result.test.file)
}

fn build_test_case(result: &TestResult, attachment_root: Option<&Path>) -> TestCase {
    let test = &result.test;
    let mut status = match (result.failure(), result.status) {
        (Some(failure), _) => {
            let mut status = TestCaseStatus::non_success(classify_failure(failure));
            status.set_type(escape_text(&failure.name)).set_message(format_headline(failure));
            status.set_description(result.attempts.last().map(format_failures).unwrap_or_default());
            status
        }
        (None, Status::Skipped) => TestCaseStatus::skipped(),
        (None, _) => TestCaseStatus::success(),
    };
    if let Some(reason) = &result.skip_reason {
        // GitLab reads the element's text, and Jenkins its `message`.
        status.set_message(escape_text(reason)).set_description(escape_text(reason));
    }
    let retried_attempts =
        result.attempts.split_last().map_or(&[][..], |(_, retried_attempts)| retried_attempts);
    status.add_reruns(
        retried_attempts.iter().filter_map(|attempt| build_rerun(attempt, attachment_root)),
    );
    let repeat = if test.repeat > 1 { format!(" (repeat {})", test.repeat) } else { String::new() };
    let mut case = TestCase::new(escape_text(&test.qualified_name()) + repeat.as_str(), status);
    case.set_classname(escape_text(&test.file)).set_time(to_duration(result.duration_ms()));
    case.extra.insert("file".into(), escape_text(&test.file).into());
    case.extra.insert("line".into(), test.line.to_string().into());
    case.system_out = result
        .attempts
        .last()
        .and_then(|attempt| format_output(attempt, attachment_root))
        .map(Into::into);
    case
}

fn build_rerun(attempt: &Attempt, attachment_root: Option<&Path>) -> Option<TestRerun> {
    let failure = attempt.failures.first()?;
    let mut rerun = TestRerun::new(classify_failure(failure));
    rerun.set_type(escape_text(&failure.name)).set_message(format_headline(failure));
    rerun.set_time(to_duration(attempt.duration_ms)).set_stack_trace(format_failures(attempt));
    rerun.system_out = format_output(attempt, attachment_root).map(Into::into);
    Some(rerun)
}

/// A JUnit failure is caused by the app, and a JUnit error by the script or the infrastructure.
fn classify_failure(failure: &Diagnostic) -> NonSuccessKind {
    if failure.exit_status() == 1 { NonSuccessKind::Failure } else { NonSuccessKind::Error }
}

fn format_headline(failure: &Diagnostic) -> String {
    escape_text(failure.message.lines().next().unwrap_or_default())
}

fn format_failures(attempt: &Attempt) -> String {
    escape_text(
        &attempt
            .failures
            .iter()
            .map(|failure| failure.render(false))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

/// Returns the script's output, and its attachments in the syntax that Jenkins and GitLab parse.
fn format_output(attempt: &Attempt, attachment_root: Option<&Path>) -> Option<String> {
    // GitLab shows only the first attachment.
    let (failure_screenshots, other_messages): (Vec<_>, Vec<_>) =
        attempt.log.iter().map(|entry| &entry.message).partition(|message| {
            matches!(message, LogMessage::Attachment { path, .. } if path.ends_with("failure.png"))
        });
    let lines =
        failure_screenshots.into_iter().chain(other_messages).filter_map(|message| match message {
            LogMessage::Print { text } | LogMessage::Notice { text } => Some(format!("{text}\n")),
            LogMessage::Attachment { path, .. } => Some(format_attachment(path, attachment_root)),
            _ => None,
        });
    Some(escape_text(&lines.collect::<String>())).filter(|output| !output.is_empty())
}

fn format_attachment(path: &Path, attachment_root: Option<&Path>) -> String {
    let path = match attachment_root.and_then(|root| path.strip_prefix(root).ok()) {
        Some(relative_path) => files::format_portable_path(relative_path),
        None => path.display().to_string(),
    };
    format!("[[ATTACHMENT|{path}]]\n")
}

/// XML cannot represent control characters, U+FFFE or U+FFFF, even as character references.
fn escape_text(text: &str) -> String {
    escape_control_characters(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn to_duration(milliseconds: f64) -> Duration {
    Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or_default()
}
