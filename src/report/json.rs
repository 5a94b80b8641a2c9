//! The file that `--json` writes.

use std::path::PathBuf;

use serde::Serialize;

use super::shard::ShardReport;
use crate::error::{FailureClass, Result};
use crate::event::{
    Diagnostic, Event, Hook, LogMessage, ModelCall, Reporter, ResolutionSource, RunResult, Status,
    Step, TestResult,
};
use crate::files;

pub(super) const VERSION: u32 = 1;

/// Writes a run's results to a JSON file when the run finishes.
pub struct JsonReporter {
    path: PathBuf,
}

impl JsonReporter {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }
}

impl Reporter for JsonReporter {
    fn report(&mut self, event: &Event) -> Result<()> {
        let Event::RunFinished(run) = event else { return Ok(()) };
        let mut json =
            serde_json::to_vec_pretty(&RunRecord::from(run)).expect("results serialize to JSON");
        json.push(b'\n');
        files::write_output(&self.path, &json)
    }
}

#[derive(Serialize)]
struct RunRecord<'a> {
    version: u32,
    duration_ms: u64,
    model_calls: u64,
    input_tokens: u64,
    output_tokens: u64,
    interrupted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    shuffle_seed: Option<u64>,
    tests: Vec<TestRecord<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hooks: Vec<TestRecord<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<ShardReport>,
}

#[derive(Serialize)]
struct TestRecord<'a> {
    file: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    groups: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook: Option<Hook>,
    status: Status,
    duration_ms: u64,
    attempts: usize,
    skip_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_failure: Option<&'a str>,
    failure_class: Option<FailureClass>,
    error: Option<FailureRecord<'a>>,
    steps: Vec<StepRecord<'a>>,
    calls: Vec<&'a ModelCall>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<&'a str>,
}

#[derive(Serialize)]
struct FailureRecord<'a> {
    name: &'a str,
    message: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
}

#[derive(Serialize)]
struct StepRecord<'a> {
    action: &'a str,
    description: &'a str,
    file: &'a str,
    line: u32,
    depth: u32,
    start_ms: f64,
    duration_ms: f64,
    #[serde(rename = "by")]
    resolution_source: ResolutionSource,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    element: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    local_phrase: Option<&'a str>,
}

impl<'a> From<&'a RunResult> for RunRecord<'a> {
    fn from(run: &'a RunResult) -> Self {
        Self {
            version: VERSION,
            duration_ms: run.duration_ms.round() as u64,
            model_calls: run.model_calls(),
            input_tokens: run.sum_tokens().0,
            output_tokens: run.sum_tokens().1,
            interrupted: run.interrupted,
            tests: run.tests.iter().map(TestRecord::from).collect(),
            shuffle_seed: run.shuffle_seed,
            hooks: run.hooks.iter().map(TestRecord::from).collect(),
            shard: ShardReport::from_run(run),
        }
    }
}

impl<'a> From<&'a TestResult> for TestRecord<'a> {
    fn from(result: &'a TestResult) -> Self {
        let steps = result.attempts.last().into_iter().flat_map(|attempt| &attempt.steps);
        let log = result.attempts.last().into_iter().flat_map(|attempt| &attempt.log);
        let warnings = log.filter_map(|entry| match &entry.message {
            LogMessage::Notice { text } => Some(text.as_str()),
            _ => None,
        });
        Self {
            file: &result.test.file,
            name: &result.test.name,
            groups: &result.test.groups,
            project: result.test.project.as_deref(),
            hook: result.test.hook,
            status: result.status,
            duration_ms: result.duration_ms().round() as u64,
            attempts: result.attempts.len(),
            skip_reason: result.skip_reason.as_deref(),
            expected_failure: result.get_expected_failure(),
            failure_class: result.failure().map(|failure| failure.class),
            error: result.failure().map(FailureRecord::from),
            steps: steps.map(StepRecord::from).collect(),
            calls: result.iter_model_calls().collect(),
            warnings: warnings.collect(),
        }
    }
}

impl<'a> From<&'a Diagnostic> for FailureRecord<'a> {
    fn from(diagnostic: &'a Diagnostic) -> Self {
        let location = diagnostic.location();
        Self {
            name: &diagnostic.name,
            message: &diagnostic.message,
            file: location.map(|location| location.file.as_str()),
            line: location.map(|location| location.line),
            column: location.map(|location| location.column),
        }
    }
}

impl<'a> From<&'a Step> for StepRecord<'a> {
    fn from(step: &'a Step) -> Self {
        Self {
            action: &step.action,
            description: &step.description,
            file: &step.location.file,
            line: step.location.line,
            depth: step.depth,
            start_ms: (step.start_ms * 100.0).round() / 100.0,
            duration_ms: (step.duration_ms * 100.0).round() / 100.0,
            resolution_source: step.resolution_source,
            context: step.context.as_deref(),
            element: step.element.as_deref(),
            local_phrase: step.local_phrase.as_deref(),
        }
    }
}
