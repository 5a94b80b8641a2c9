//! Annotations that GitHub Actions displays on the lines of a pull request.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::event::{Event, Reporter, RunResult, Status, TestResult, escape_control_characters};
use crate::files::format_portable_path;

/// Prints an error for each failed test, and a warning for each flaky one.
pub struct GithubReporter {
    /// The run's directory, relative to the repository root.
    relative_directory: PathBuf,
}

impl GithubReporter {
    /// `workspace` is the repository root, and `directory` is the run's working directory.
    pub fn new(workspace: &Path, directory: &Path) -> Self {
        Self {
            relative_directory: directory.strip_prefix(workspace).unwrap_or(Path::new("")).into(),
        }
    }

    fn format_annotations(&self, run: &RunResult, result: &TestResult) -> Vec<String> {
        let level = if run.is_failure(result) { "error" } else { "warning" };
        let (attempt, title_suffix) = match result.status {
            Status::Failed => (result.attempts.last(), ""),
            Status::Flaky => (result.attempts.first(), " (flaky)"),
            Status::Passed | Status::Skipped => return Vec::new(),
        };
        let test = &result.test;
        let annotations =
            attempt.into_iter().flat_map(|attempt| &attempt.failures).map(|failure| {
                // Files of the standard library are not in the repository.
                let mut locations = failure.frames.iter().map(|frame| &frame.location);
                let location = locations.find(|location| !location.file.starts_with("std/"));
                let (file, line, column) = location
                    .map_or((&test.file, test.line, 1), |location| {
                        (&location.file, location.line, location.column)
                    });
                let help =
                    failure.help.as_ref().map(|help| format!("\n\n{help}")).unwrap_or_default();
                format!(
                    "::{level} file={},line={line},col={column},title={}{title_suffix}::{}",
                    escape_property(&format_portable_path(&self.relative_directory.join(file))),
                    escape_property(&test.title()),
                    escape_data(&format!("{}{help}", failure.message)),
                )
            });
        annotations.collect()
    }
}

impl Reporter for GithubReporter {
    fn report(&mut self, event: &Event) -> Result<()> {
        let Event::RunFinished(run) = event else { return Ok(()) };
        for line in run.tests.iter().flat_map(|result| self.format_annotations(run, result)) {
            // A closed pipe must not fail the run.
            let _ = writeln!(std::io::stdout(), "{line}");
        }
        Ok(())
    }
}

fn escape_data(text: &str) -> String {
    escape_control_characters(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
