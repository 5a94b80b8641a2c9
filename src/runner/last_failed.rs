//! The tests whose last run failed, stored for `--last-failed`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::selection::get_file_stem;
use crate::error::Result;
use crate::event::{Event, Reporter, RunResult, join_names};
use crate::files;
use crate::files::DATA_DIRECTORY;

const VERSION: u32 = 1;

/// Pairs of a file and a qualified name.
pub type TestSet = BTreeSet<(String, String)>;

#[derive(Serialize, Deserialize)]
struct LastFailedFile {
    version: u32,
    failed: TestSet,
}

/// A reporter that maintains `.tdscript/last-failed.json`.
pub struct LastFailed {
    path: PathBuf,
}

impl LastFailed {
    pub fn new(directory: &Path) -> Self {
        Self { path: directory.join(DATA_DIRECTORY).join("last-failed.json") }
    }

    /// Returns file and name pairs for [`Selection::only`](super::Selection::only).
    pub fn read_tests(&self) -> TestSet {
        let bytes = std::fs::read(&self.path).ok();
        let file = bytes.and_then(|bytes| serde_json::from_slice::<LastFailedFile>(&bytes).ok());
        file.filter(|file| file.version == VERSION).map(|file| file.failed).unwrap_or_default()
    }
}

impl Reporter for LastFailed {
    fn report(&mut self, event: &Event) -> Result<()> {
        let Event::RunFinished(run) = event else { return Ok(()) };
        let previous = self.read_tests();
        let mut failed = previous.clone();
        update_failed_tests(&mut failed, run);
        if failed != previous {
            let json = serde_json::to_vec(&LastFailedFile { version: VERSION, failed });
            // A read-only directory must not change the run's result.
            let _ = files::write_atomically(&self.path, &json.expect("strings serialize to JSON"));
        }
        Ok(())
    }
}

/// Tests absent from `run` are unchanged. Tests that failed or never started are added to `failed`.
pub(super) fn update_failed_tests(failed: &mut TestSet, run: &RunResult) {
    for test in run.iter_results().map(|result| &result.test) {
        failed.remove(&(test.file.clone(), test.qualified_name()));
        failed.remove(&(test.file.clone(), join_names(&test.groups, &test.name)));
        failed.remove(&(test.file.clone(), get_file_stem(&test.file)));
    }
    let results =
        run.tests.iter().filter(|result| run.is_failure(result) || result.attempts.is_empty());
    failed.extend(results.map(|result| (result.test.file.clone(), result.test.qualified_name())));
}
