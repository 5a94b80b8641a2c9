//! The tests that the live page lists, with the latest state of each. It outlives a run, because
//! `watch` reruns only some of the tests.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::running_attempt::RunningAttempt;
use crate::event::{TestId, TestResult};
use crate::runner::job::Job;

#[derive(Clone, Default)]
pub enum TestState {
    /// It has no result for the current scripts and settings, and is not scheduled.
    #[default]
    Idle,
    Queued,
    Running(Arc<RunningAttempt>),
    Finished(Arc<TestResult>),
}

#[derive(Clone, Default)]
pub struct TestEntry {
    /// Identifies the entry in URLs.
    pub id: u64,
    /// Changes whenever the entry does.
    pub revision: u64,
    pub test: TestId,
    pub state: TestState,
    /// Whether the page has asked to run it again.
    pub is_requested: bool,
    /// Set if it last ran as a `setup` or `teardown` scenario.
    scenario_path: Option<PathBuf>,
}

#[derive(Default)]
pub struct TestTable {
    /// By the result of [`build_key`].
    entries: HashMap<TestId, TestEntry>,
    last_revision: u64,
}

/// A test keeps its identity when it moves in its file. Redaction may make two names equal.
fn build_key(job: &Job) -> TestId {
    TestId { line: 0, ..job.get_unredacted_id() }
}

impl TestTable {
    pub fn iter_entries(&self) -> impl Iterator<Item = &TestEntry> {
        self.entries.values()
    }

    pub fn find_entry(&self, id: u64) -> Option<&TestEntry> {
        self.iter_entries().find(|entry| entry.id == id)
    }

    pub fn set_state(&mut self, job: &Job, state: TestState) {
        self.update_entry(job).state = state;
    }

    /// Returns the test, or `None` if no entry has `id`.
    pub fn mark_requested(&mut self, id: u64) -> Option<TestId> {
        let entry = self.entries.values_mut().find(|entry| entry.id == id)?;
        self.last_revision += 1;
        (entry.is_requested, entry.revision) = (true, self.last_revision);
        Some(entry.test.clone())
    }

    /// Lists exactly the tests of `suite`, with their hooks and scenarios. Results are retained.
    pub fn set_suite(&mut self, suite: &[Job]) {
        let keys: HashSet<_> = suite.iter().map(build_key).collect();
        let scenario_paths: HashSet<_> = (suite.iter())
            .flat_map(|job| job.get_setup_paths().chain(job.get_teardown_paths()))
            .collect();
        self.entries.retain(|key, entry| {
            keys.contains(key)
                || key.hook.is_some() && suite.iter().any(|job| entry.test.encloses(&job.test))
                || entry.scenario_path.as_ref().is_some_and(|path| scenario_paths.contains(path))
        });
        for job in suite {
            if self.entries.get(&build_key(job)).is_none_or(|entry| entry.test != job.test) {
                self.update_entry(job);
            }
        }
    }

    /// Queues the jobs of a run. The results of their hooks and scenarios are discarded.
    pub fn queue_jobs(&mut self, tests: &[&Job], scenarios: &[&Job]) {
        let iter_jobs = || tests.iter().chain(scenarios);
        self.entries.retain(|key, entry| {
            let is_dependency = key.hook.is_some() || entry.scenario_path.is_some();
            !is_dependency || !iter_jobs().any(|job| entry.test.encloses(&job.test))
        });
        for job in iter_jobs() {
            let entry = self.update_entry(job);
            (entry.state, entry.is_requested) = (TestState::Queued, false);
        }
        for job in scenarios {
            self.update_entry(job).scenario_path = Some(job.script.path.clone());
        }
    }

    pub fn clear_requests(&mut self) {
        self.last_revision += 1;
        for entry in self.entries.values_mut().filter(|entry| entry.is_requested) {
            (entry.is_requested, entry.revision) = (false, self.last_revision);
        }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// Discards every result and request.
    pub fn reset_states(&mut self) {
        self.last_revision += 1;
        self.entries.retain(|key, _| key.hook.is_none());
        for entry in self.entries.values_mut() {
            (entry.state, entry.is_requested) = (TestState::Idle, false);
            entry.revision = self.last_revision;
        }
    }

    /// Returns the entry of `job` with a new revision, creating it if necessary.
    fn update_entry(&mut self, job: &Job) -> &mut TestEntry {
        self.last_revision += 1;
        let id = self.last_revision;
        let create_entry = || TestEntry { id, ..TestEntry::default() };
        let entry = self.entries.entry(build_key(job)).or_insert_with(create_entry);
        (entry.revision, entry.test) = (id, job.test.clone());
        entry
    }
}
