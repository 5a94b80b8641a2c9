//! The durations of an earlier run's tests, read from its JSON reports for `--timings`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::json::VERSION;
use super::merge::{MAX_FILE_BYTES, find_result_files};
use crate::error::{Error, Result};
use crate::event::TestId;

/// Estimates how long each test takes. All durations are at least 1 ms, so that tests that take no
/// measurable time are still spread evenly.
#[derive(Debug)]
pub struct Timings {
    /// By file and qualified name.
    test_durations_ms: HashMap<(String, String), u64>,
    file_medians_ms: HashMap<String, u64>,
    overall_median_ms: u64,
}

#[derive(Deserialize)]
struct ReportFile {
    version: u32,
    tests: Vec<TestRecord>,
    #[serde(default)]
    hooks: Vec<TestRecord>,
}

#[derive(Deserialize)]
struct TestRecord {
    file: String,
    name: String,
    #[serde(default)]
    groups: Vec<String>,
    project: Option<String>,
    /// The total of all attempts.
    duration_ms: u32,
    attempts: u32,
}

impl Timings {
    /// Each of `paths` is a `--json` file, an `--html` directory, or a directory of those. A test
    /// that has several results gets their median.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let (mut samples, mut file_samples) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for path in paths {
            let files = find_result_files(path);
            if files.is_empty() {
                return Err(build_read_error(path, "it contains no report"));
            }
            for file in files {
                let ReportFile { tests, hooks, .. } = read_report(&file)?;
                for (test, duration_ms) in tests.iter().filter_map(TestRecord::to_sample) {
                    file_samples.entry(test.file).or_default().push(duration_ms);
                }
                for (test, duration_ms) in
                    tests.iter().chain(&hooks).filter_map(TestRecord::to_sample)
                {
                    samples.entry(build_key(&test)).or_default().push(duration_ms);
                }
            }
        }
        let overall_median_ms = compute_median(file_samples.values().flatten().copied().collect());
        Ok(Self {
            test_durations_ms: compute_medians(samples),
            file_medians_ms: compute_medians(file_samples),
            overall_median_ms,
        })
    }

    /// Returns `None` if `test` did not run.
    pub(crate) fn find_duration_ms(&self, test: &TestId) -> Option<u64> {
        self.test_durations_ms.get(&build_key(test)).copied()
    }

    /// A test that did not run counts as the median of its file, or else of all tests.
    pub(crate) fn estimate_ms(&self, test: &TestId) -> u64 {
        let file_median_ms = self.file_medians_ms.get(&test.file).copied();
        self.find_duration_ms(test).or(file_median_ms).unwrap_or(self.overall_median_ms)
    }
}

impl TestRecord {
    /// Returns the duration of one attempt, or `None` if the test never started.
    fn to_sample(&self) -> Option<(TestId, u64)> {
        let test = TestId {
            file: self.file.clone(),
            name: self.name.clone(),
            groups: self.groups.clone(),
            project: self.project.clone(),
            ..TestId::default()
        };
        Some((test, self.duration_ms.checked_div(self.attempts)?.max(1).into()))
    }
}

fn build_key(test: &TestId) -> (String, String) {
    (test.file.clone(), test.qualified_name())
}

fn read_report(path: &Path) -> Result<ReportFile> {
    let text = crate::files::read_text(path, MAX_FILE_BYTES)?;
    let report: ReportFile =
        serde_json::from_str(&text).map_err(|cause| build_read_error(path, &cause.to_string()))?;
    if report.version != VERSION {
        let reason = format!("expected version {VERSION}, found {}", report.version);
        return Err(build_read_error(path, &reason));
    }
    Ok(report)
}

fn build_read_error(path: &Path, reason: &str) -> Error {
    Error::script(format!("Cannot read the timings in {}: {reason}.", path.display()))
        .with_help("Pass the `--json` or `--html` output of an earlier run.")
}

fn compute_medians<K: Eq + std::hash::Hash>(samples: HashMap<K, Vec<u64>>) -> HashMap<K, u64> {
    samples.into_iter().map(|(key, durations)| (key, compute_median(durations))).collect()
}

/// Returns 1 if `durations_ms` is empty.
fn compute_median(mut durations_ms: Vec<u64>) -> u64 {
    durations_ms.sort_unstable();
    durations_ms.get(durations_ms.len() / 2).copied().unwrap_or(1)
}
