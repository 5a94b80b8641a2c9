//! Lists and runs the tests that an editor selects.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::suggestions::SuggestionWriter;
use super::workspace::Snapshot;
use crate::error::Error;
use crate::event::{Diagnostic, Event, RunResult, TestId};
use crate::runner::api::ListedTest;
use crate::runner::last_failed::LastFailed;
use crate::runner::selection::Selection;

pub struct TestTarget {
    /// The canonical path of a script.
    pub path: PathBuf,
    pub filter: TestFilter,
}

pub enum TestFilter {
    All,
    /// The tests that are declared on these lines, which start at 1.
    Lines(RangeInclusive<u32>),
    /// See [`TestId::qualified_name`].
    QualifiedName(String),
}

impl TestFilter {
    fn matches_test(&self, test: &TestId) -> bool {
        match self {
            Self::All => true,
            Self::Lines(lines) => lines.contains(&test.line),
            Self::QualifiedName(name) => test.qualified_name() == *name,
        }
    }
}

/// Returns the tests in the files and directories `paths`.
pub fn list_tests(
    snapshot: &Snapshot,
    paths: &[PathBuf],
) -> Result<Vec<ListedTest>, Box<Diagnostic>> {
    snapshot.runner.list_tests(paths)
}

/// Runs `targets`. `options` have the precedence of flags.
pub fn run_tests(
    Snapshot { runner, unsaved_texts }: Snapshot,
    targets: &[TestTarget],
    options: serde_json::Map<String, serde_json::Value>,
    listener: impl FnMut(&Event) + Send + 'static,
) -> Result<RunResult, Box<Diagnostic>> {
    let runner =
        options.into_iter().fold(runner, |runner, (key, value)| runner.option(&key, value));
    let directory = runner.directory().to_owned();
    let mut paths: Vec<_> = targets.iter().map(|target| &target.path).collect();
    paths.dedup();
    let mut tests = if paths.is_empty() { Vec::new() } else { runner.list_tests(&paths)? };
    tests.retain(|ListedTest { test, load_errors, .. }| {
        let path = directory.join(&test.file);
        !load_errors.is_empty()
            || targets.iter().any(|target| target.path == path && target.filter.matches_test(test))
    });
    if tests.is_empty() {
        return Err(Error::script("No test matches the selection.").into());
    }
    let only = tests.iter().map(|listed| (listed.test.file.clone(), listed.test.qualified_name()));
    let mut runner = runner
        .select(Selection { only: Some(only.collect()), ..Selection::default() })
        .reporter(LastFailed::new(&directory))
        .reporter(SuggestionWriter::new(&directory, unsaved_texts))
        .on_event(listener);
    let result = runner.run(&paths);
    // The app may be edited before the next run, and another program may need its port.
    runner.services().web_servers.stop_all_servers();
    result
}
