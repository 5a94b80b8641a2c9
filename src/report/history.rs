//! `analytics`: one line for each test result in `.tdscript/history.jsonl`, and their statistics.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::format::format_single_line;
use crate::event::{Status, TestId, TestResult};
use crate::files::DATA_DIRECTORY;

const VERSION: u32 = 1;
/// The file is rotated at this size, so the history takes at most about twice as much.
const MAX_FILE_BYTES: u64 = 8 << 20;

pub struct History {
    current_path: PathBuf,
    rotated_path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct HistoryRecord {
    version: u32,
    #[serde(rename = "at")]
    start_time: Timestamp,
    file: String,
    /// The qualified name, with the project and the groups.
    name: String,
    status: Status,
    /// Duration of the last attempt.
    duration_ms: f64,
    model_calls: u64,
    tokens: u64,
}

/// Statistics over the most recent runs of one test.
#[derive(Serialize)]
pub struct TestStats {
    pub file: String,
    pub name: String,
    pub runs: usize,
    pub failed: usize,
    /// Runs that passed on a retry.
    pub flaky: usize,
    /// Number of transitions between passed and failed.
    pub flips: usize,
    /// Excludes failed runs, whose duration is mostly a timeout.
    pub median_ms: Option<f64>,
    pub model_calls: u64,
    pub tokens: u64,
}

impl History {
    /// `root` is the project directory.
    pub fn new(root: &Path) -> Self {
        let directory = root.join(DATA_DIRECTORY);
        Self {
            current_path: directory.join("history.jsonl"),
            rotated_path: directory.join("history.old.jsonl"),
        }
    }

    /// Appends `result`, unless the test was skipped.
    pub fn append_result(&self, result: &TestResult) -> std::io::Result<()> {
        let last_attempt = result.attempts.last().filter(|_| result.status != Status::Skipped);
        let Some(last_attempt) = last_attempt else { return Ok(()) };
        let tokens =
            result.iter_model_calls().flat_map(|call| [call.input_tokens, call.output_tokens]);
        let mut line = serde_json::to_vec(&HistoryRecord {
            version: VERSION,
            start_time: last_attempt.started,
            file: result.test.file.clone(),
            name: result.test.qualified_name(),
            status: result.status,
            duration_ms: last_attempt.duration_ms,
            model_calls: result.attempts.iter().map(|attempt| attempt.model_calls).sum(),
            tokens: tokens.fold(0, u64::saturating_add),
        })?;
        line.push(b'\n');
        match self.current_path.metadata() {
            Ok(metadata) if metadata.len() > MAX_FILE_BYTES => {
                std::fs::rename(&self.current_path, &self.rotated_path)?
            }
            Ok(_) => {}
            Err(_) => std::fs::create_dir_all(self.current_path.with_file_name(""))?,
        }
        // A single append, so that the lines of concurrent runs do not interleave.
        std::fs::OpenOptions::new()
            .append(true)
            .create(true)
            .open(&self.current_path)?
            .write_all(&line)
    }

    /// Aggregates the last `run_count` runs of each test. Malformed lines are skipped.
    pub fn compute_stats(&self, run_count: usize) -> Vec<TestStats> {
        let mut tests = BTreeMap::<_, Vec<HistoryRecord>>::new();
        for bytes in [&self.rotated_path, &self.current_path].into_iter().flat_map(std::fs::read) {
            let lines = bytes
                .split(|&byte| byte == b'\n')
                .flat_map(serde_json::from_slice::<HistoryRecord>);
            for line in lines.filter(|line| line.version == VERSION) {
                tests.entry((line.file.clone(), line.name.clone())).or_default().push(line);
            }
        }
        let stats = tests.into_iter().map(|((file, name), lines)| {
            TestStats::new(file, name, &lines[lines.len().saturating_sub(run_count)..])
        });
        stats.collect()
    }
}

impl TestStats {
    fn new(file: String, name: String, lines: &[HistoryRecord]) -> Self {
        let count_status = |status| lines.iter().filter(|line| line.status == status).count();
        let has_failed = |line: &HistoryRecord| line.status == Status::Failed;
        let mut durations: Vec<_> =
            lines.iter().filter(|line| !has_failed(line)).map(|line| line.duration_ms).collect();
        durations.sort_by(f64::total_cmp);
        Self {
            file,
            name,
            runs: lines.len(),
            failed: count_status(Status::Failed),
            flaky: count_status(Status::Flaky),
            flips: lines
                .windows(2)
                .filter(|pair| has_failed(&pair[0]) != has_failed(&pair[1]))
                .count(),
            median_ms: durations.get(durations.len() / 2).copied(),
            model_calls: lines.iter().map(|line| line.model_calls).sum(),
            tokens: lines.iter().map(|line| line.tokens).sum(),
        }
    }

    pub fn format_title(&self) -> String {
        let test = TestId { file: self.file.clone(), name: self.name.clone(), ..TestId::default() };
        format_single_line(&test.title(), 200)
    }

    /// One regression and its fix are two `flips`, which does not count as flaky.
    pub fn is_flaky(&self) -> bool {
        self.flaky > 0 || self.flips > 2
    }
}
