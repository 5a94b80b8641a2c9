//! The results of a test and of a run. Durations are in milliseconds.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnostic, Level};
use super::excerpt::Location;
use super::step::{ModelCall, ResolutionSource};
use super::test_id::{Hook, TestId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    /// The test failed, then passed on a retry.
    Flaky,
    Skipped,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub action: String,
    pub description: String,
    #[serde(rename = "at")]
    pub location: Location,
    /// The number of enclosing steps.
    pub depth: u32,
    /// Relative to the start of the attempt.
    pub start_ms: f64,
    pub duration_ms: f64,
    #[serde(rename = "by")]
    pub resolution_source: ResolutionSource,
    /// Set even if the script caught the error. Also set if a nested step failed the test, or if the
    /// element that this step did not find was needed later.
    pub error: Option<String>,
    /// The browser context in which the step began, once the test has called `use_context`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The element that the step matched, such as `button "Sign in"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<String>,
    /// A locator for `element` that needs no model, if a model or the cache resolved it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub local_phrase: Option<String>,
    /// Whether the step is a locator that returned without an element.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_not_found: bool,
    /// The index in [`Attempt::failures`] of the failure that this step caused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure_index: Option<usize>,
    /// The screen that the step ran on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<Screenshot>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Screenshot {
    /// Relative to the start of the attempt.
    #[serde(rename = "at_ms")]
    pub offset_ms: f64,
    /// A PNG file.
    pub path: PathBuf,
    /// Whether it shows the screen before the step's input, rather than at the end of the step.
    pub is_before: bool,
}

/// The content of a log entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum LogMessage {
    Print { text: String },
    CommandOutput { text: String },
    Notice { text: String },
    Console { level: Level, text: String },
    RequestFailed { url: String, reason: String },
    Attachment { label: String, path: PathBuf },
    ModelCall(ModelCall),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    /// Relative to the start of the attempt.
    #[serde(rename = "at_ms")]
    pub offset_ms: f64,
    /// The index of the most recently started step.
    #[serde(rename = "step")]
    pub step_index: Option<usize>,
    #[serde(rename = "note")]
    pub message: LogMessage,
}

/// One execution of a test, including its hooks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub started: Timestamp,
    pub duration_ms: f64,
    /// Ordered by start time.
    pub steps: Vec<Step>,
    pub log: Vec<LogEntry>,
    /// Empty if the attempt passed. Soft assertions and `after_each` hooks can add further failures.
    pub failures: Vec<Diagnostic>,
    /// The reason given to `expect_failure`, if the test failed as expected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_failure: Option<String>,
    pub model_calls: u64,
    /// The frames of the `dashcam` video, if it was retained.
    #[serde(rename = "film")]
    pub video_frames: Vec<VideoFrame>,
    /// Why `video_frames` is empty although `dashcam` would have retained a video.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_video_reason: Option<String>,
    /// The screen after the last step, if every step has a screenshot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub final_screenshot: Option<Screenshot>,
    /// The source lines of the steps, by file name and line number.
    pub source: BTreeMap<String, BTreeMap<u32, String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VideoFrame {
    /// Relative to the start of the attempt.
    #[serde(rename = "at_ms")]
    pub offset_ms: f64,
    /// A JPEG or PNG file.
    pub path: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub test: TestId,
    pub status: Status,
    pub skip_reason: Option<String>,
    /// Oldest first. Empty if the test never started.
    pub attempts: Vec<Attempt>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub started: Timestamp,
    pub duration_ms: f64,
    pub interrupted: bool,
    /// Ordered by project, file and line, regardless of completion order. A `before_all` or
    /// `after_all` hook that failed or was flaky counts as a test.
    pub tests: Vec<TestResult>,
    /// The other `before_all` and `after_all` hooks that ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<TestResult>,
    /// The seed of `--shuffle`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shuffle_seed: Option<u64>,
    /// Whether a flaky test fails the run, as with `--fail-on-flaky`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails_on_flaky: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardInfo>,
}

/// Identifies the shard that a run executed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShardInfo {
    /// Starts at 1.
    pub number: usize,
    pub count: usize,
    /// The tests of all shards, in the order of an unsharded run.
    pub suite: Vec<TestId>,
}

impl Attempt {
    /// Returns the path of every attachment, screenshot and video frame.
    pub fn artifact_paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let attachments = self.log.iter_mut().filter_map(|entry| match &mut entry.message {
            LogMessage::Attachment { path, .. } => Some(path),
            _ => None,
        });
        let screenshots = (self.steps.iter_mut().flat_map(|step| &mut step.screenshot))
            .chain(&mut self.final_screenshot)
            .map(|screenshot| &mut screenshot.path);
        let frames = self.video_frames.iter_mut().map(|frame| &mut frame.path);
        attachments.chain(screenshots).chain(frames)
    }
}

impl TestResult {
    pub fn duration_ms(&self) -> f64 {
        self.attempts.iter().fold(0.0, |sum, attempt| sum + attempt.duration_ms)
    }

    /// Returns the model calls of all attempts.
    pub fn iter_model_calls(&self) -> impl Iterator<Item = &ModelCall> {
        self.attempts.iter().flat_map(|attempt| &attempt.log).filter_map(|entry| {
            match &entry.message {
                LogMessage::ModelCall(call) => Some(call),
                _ => None,
            }
        })
    }

    /// Returns the reason given to `expect_failure`, if the last attempt failed as expected.
    pub fn get_expected_failure(&self) -> Option<&str> {
        self.attempts.last()?.expected_failure.as_deref()
    }

    /// Returns the first failure of the last attempt, or `None` if the test did not fail.
    pub fn failure(&self) -> Option<&Diagnostic> {
        self.attempts.last()?.failures.first()
    }
}

impl RunResult {
    /// Appends a test's result. A hook's result is placed next to its tests, so add it after them.
    pub(crate) fn add_result(&mut self, result: TestResult) {
        let is_enclosed = |other: &TestResult| result.test.encloses(&other.test);
        let index = match (result.test.hook, result.status) {
            (None, _) => None,
            (Some(_), Status::Passed | Status::Skipped) => return self.hooks.push(result),
            (Some(Hook::BeforeAll), _) => self.tests.iter().position(is_enclosed),
            (Some(Hook::AfterAll), _) => {
                self.tests.iter().rposition(is_enclosed).map(|last| last + 1)
            }
        };
        self.tests.insert(index.unwrap_or(self.tests.len()), result);
    }

    /// Returns the results in `tests` and in `hooks`.
    pub fn iter_results(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().chain(&self.hooks)
    }

    /// Whether `result` makes the run fail.
    pub fn is_failure(&self, result: &TestResult) -> bool {
        result.status == Status::Failed || self.fails_on_flaky && result.status == Status::Flaky
    }

    /// Returns the path of every attachment, screenshot and video frame.
    pub fn artifact_paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let results = self.tests.iter_mut().chain(&mut self.hooks);
        results.flat_map(|result| &mut result.attempts).flat_map(Attempt::artifact_paths_mut)
    }

    /// Returns the number of tests with `status`.
    pub fn count_tests(&self, status: Status) -> usize {
        self.tests.iter().filter(|test| test.status == status).count()
    }

    /// Returns the number of model calls in all attempts.
    pub fn model_calls(&self) -> u64 {
        self.iter_results().flat_map(|test| &test.attempts).map(|attempt| attempt.model_calls).sum()
    }

    /// Returns the model calls of all tests and attempts.
    pub fn iter_model_calls(&self) -> impl Iterator<Item = &ModelCall> {
        self.iter_results().flat_map(TestResult::iter_model_calls)
    }

    /// Returns the total input tokens and the total output tokens.
    pub fn sum_tokens(&self) -> (u64, u64) {
        self.iter_model_calls().fold((0, 0), |(input, output), call| {
            (input.saturating_add(call.input_tokens), output.saturating_add(call.output_tokens))
        })
    }

    /// Whether the run had at least one test, was not interrupted and had no failures.
    pub fn passed(&self) -> bool {
        self.exit_status() == 0
    }

    /// Returns the process exit status: 0 passed, 1 test failure, 2 script error, 3 infrastructure
    /// error, 4 no tests, 130 interrupted.
    pub fn exit_status(&self) -> u8 {
        let statuses: Vec<_> = self
            .tests
            .iter()
            .filter(|result| self.is_failure(result))
            .map(|result| result.failure().map_or(1, Diagnostic::exit_status))
            .collect();
        if self.interrupted {
            130
        } else if self.tests.is_empty() {
            4
        } else {
            [2, 3, 1].into_iter().find(|status| statuses.contains(status)).unwrap_or(0)
        }
    }
}
