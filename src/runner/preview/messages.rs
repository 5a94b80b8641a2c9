//! The JSON that the live page receives. A test has the fields of a serialized `TestResult`, so the
//! page shares the scripts of the HTML report.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::running_attempt::AttemptProgress;
use super::state::{PreviewState, RunState};
use super::test_table::{TestEntry, TestState};
use crate::event::{Attempt, TestId, TestResult};
use crate::files::slugify;

#[derive(Serialize)]
pub struct TestMessage {
    id: u64,
    revision: Revision,
    is_requested: bool,
    test: TestId,
    status: Value,
    skip_reason: Option<String>,
    attempts: Vec<Attempt>,
    #[serde(flatten)]
    progress: Option<AttemptProgress>,
}

/// The entry's revision, and the update count of its running attempt.
type Revision = (u64, usize);

#[derive(Serialize)]
pub struct UpdateMessage {
    #[serde(flatten)]
    run: RunState,
    is_watching: bool,
    /// The id of every test, in display order.
    ids: Vec<u64>,
    /// The summaries of the tests that changed since the previous message.
    changed: Vec<TestMessage>,
}

/// What one page has received.
#[derive(Default)]
pub struct UpdateCursor {
    run: Option<RunState>,
    revisions: HashMap<u64, Revision>,
}

impl UpdateCursor {
    /// Returns `None` if nothing has changed since the previous call.
    pub fn take_update(&mut self, state: &PreviewState) -> Option<UpdateMessage> {
        let (run, tests) = (state.run.lock().clone(), state.tests.lock());
        let revisions: HashMap<_, _> =
            tests.iter_entries().map(|entry| (entry.id, get_revision(entry))).collect();
        if self.run.as_ref() == Some(&run) && revisions == self.revisions {
            return None;
        }
        let mut entries: Vec<_> = tests.iter_entries().collect();
        entries
            .sort_by_key(|&TestEntry { test, id, .. }| (&test.project, &test.file, test.line, id));
        let is_changed =
            |entry: &&&TestEntry| self.revisions.get(&entry.id) != revisions.get(&entry.id);
        let changed = entries.iter().filter(is_changed).map(|entry| build_summary(entry)).collect();
        let ids = entries.iter().map(|entry| entry.id).collect();
        (self.run, self.revisions) = (Some(run.clone()), revisions);
        Some(UpdateMessage { run, is_watching: state.rerun_handler.get().is_some(), ids, changed })
    }
}

/// Returns `result` without its steps, logs and images.
pub fn summarize_result(result: &TestResult) -> TestResult {
    let summarize_attempt = |attempt: &Attempt| Attempt {
        started: attempt.started,
        duration_ms: attempt.duration_ms,
        failures: attempt.failures.clone(),
        expected_failure: attempt.expected_failure.clone(),
        ..Attempt::default()
    };
    TestResult {
        test: result.test.clone(),
        status: result.status,
        skip_reason: result.skip_reason.clone(),
        attempts: result.attempts.iter().map(summarize_attempt).collect(),
    }
}

/// Returns the test with its steps, logs and image URLs, or `None` if its attempt has just ended.
pub fn build_detail(entry: &TestEntry) -> Option<TestMessage> {
    let (mut message, base_url) = (build_summary(entry), format!("tests/{}", entry.id));
    let (mut attempts, open_steps) = read_attempts(entry)?;
    for attempt in &mut attempts {
        let started = attempt.started;
        for path in attempt.artifact_paths_mut() {
            *path = format!("{base_url}/files/{}", format_file_name(started, path)).into();
        }
    }
    if let (TestState::Running(running), [attempt]) = (&entry.state, &mut attempts[..]) {
        message.progress = Some(running.attach_images(attempt, open_steps, &base_url));
    }
    Some(TestMessage { attempts, ..message })
}

/// Returns the path of the artifact of `entry` whose URL ends with `name`. No other file is served.
pub fn find_artifact(entry: &TestEntry, name: &str) -> Option<PathBuf> {
    read_attempts(entry)?.0.iter_mut().find_map(|attempt| {
        let started = attempt.started;
        let mut paths = attempt.artifact_paths_mut();
        paths.find(|path| format_file_name(started, path) == name).map(std::mem::take)
    })
}

/// Returns the attempts, and the indices of the steps that are running.
fn read_attempts(entry: &TestEntry) -> Option<(Vec<Attempt>, Vec<usize>)> {
    match &entry.state {
        TestState::Idle | TestState::Queued => Some(Default::default()),
        TestState::Running(running) => {
            running.read_attempt().map(|(attempt, open_steps)| (vec![attempt], open_steps))
        }
        TestState::Finished(result) => Some((result.attempts.clone(), Vec::new())),
    }
}

/// A rerun writes to the same `path`, so the name also depends on the attempt's start.
fn format_file_name(started: Timestamp, path: &Path) -> String {
    let digest = Sha256::digest(format!("{started} {}", path.display()));
    let extension = slugify(&path.extension().unwrap_or("bin".as_ref()).to_string_lossy());
    format!("{}.{extension}", hex::encode(&digest[..12]))
}

fn get_revision(entry: &TestEntry) -> Revision {
    match &entry.state {
        TestState::Running(running) => (entry.revision, running.count_updates()),
        _ => (entry.revision, 0),
    }
}

fn build_summary(entry: &TestEntry) -> TestMessage {
    let (status, result) = match &entry.state {
        TestState::Idle => (json!("idle"), None),
        TestState::Queued => (json!("queued"), None),
        TestState::Running(_) => (json!("running"), None),
        TestState::Finished(result) => (json!(result.status), Some(summarize_result(result))),
    };
    let (skip_reason, attempts) =
        result.map(|result| (result.skip_reason, result.attempts)).unwrap_or_default();
    TestMessage {
        id: entry.id,
        revision: get_revision(entry),
        is_requested: entry.is_requested,
        test: entry.test.clone(),
        status,
        skip_reason,
        attempts,
        progress: None,
    }
}
