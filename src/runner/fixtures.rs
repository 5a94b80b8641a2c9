//! Decides when the `before_all` and `after_all` hooks of each file and group run: once, around
//! their tests, on whichever workers those run.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::job::{Fixture, Job};
use crate::event::{Hook, Status, TestId, TestResult};

#[derive(Default)]
pub struct FixtureScheduler {
    /// In the order of [`Fixture::index`].
    entries: Vec<Entry>,
    /// By the id of the `before_all` hook.
    fixtures: HashMap<TestId, Arc<Fixture>>,
    /// The entries whose `after_all` job is ready to start.
    due_indices: Vec<usize>,
}

struct Entry {
    before_all: Job,
    after_all: Job,
    state: State,
    /// The unfinished tests, plus the inner fixtures that have not been cleaned up.
    user_count: usize,
}

enum State {
    NotStarted,
    Running,
    /// Holds the worker that ran `before_all`, which has the variables that `after_all` needs.
    Ready {
        worker_index: Option<usize>,
        needs_cleanup: bool,
    },
    Unavailable(SkipCause),
}

/// Why a test is skipped without running.
#[derive(Clone)]
pub enum SkipCause {
    /// A failure or an interruption prevented it, so `--last-failed` runs it.
    Prevented(String),
    /// A `before_all` hook called `skip` with this reason.
    Requested(String),
}

/// What a job's fixtures require next.
pub enum NextStep {
    RunJob,
    /// Run this `before_all` job first.
    RunHook(Box<Job>),
    /// Another worker is running a `before_all` job.
    Wait,
    Skip(SkipCause),
}

impl FixtureScheduler {
    /// Gives `job` the fixtures of its groups.
    pub fn register_job(&mut self, job: &mut Job) {
        for group in job.list_fixture_groups().into_iter().cloned().collect::<Vec<_>>() {
            let (id, index) = (job.get_hook_id(&group, Hook::BeforeAll), self.entries.len());
            let create_fixture = || Arc::new(Fixture { index, output: OnceLock::new() });
            let fixture = self.fixtures.entry(id).or_insert_with(create_fixture).clone();
            job.fixtures.push(fixture.clone());
            if fixture.index == index {
                let [before_all, after_all] =
                    [Hook::BeforeAll, Hook::AfterAll].map(|hook| job.create_hook_job(&group, hook));
                let state = State::NotStarted;
                self.entries.push(Entry { before_all, after_all, state, user_count: 0 });
            }
            self.entries[fixture.index].user_count += 1;
        }
    }

    pub fn iter_hook_jobs(&mut self) -> impl Iterator<Item = &mut Job> {
        self.entries.iter_mut().flat_map(|entry| [&mut entry.before_all, &mut entry.after_all])
    }

    /// Whether `job` has to wait for a `before_all` job that is running.
    pub fn is_blocked(&self, job: &Job) -> bool {
        job.fixtures
            .iter()
            .any(|fixture| matches!(self.entries[fixture.index].state, State::Running))
    }

    /// Starts the outermost fixture of `job` that is not ready, if any.
    pub fn prepare_job(&mut self, job: &Job) -> NextStep {
        for fixture in &job.fixtures {
            let entry = &mut self.entries[fixture.index];
            let has_before_all = entry
                .before_all
                .group
                .as_ref()
                .is_some_and(|group| group.before_all_line.is_some());
            match &entry.state {
                State::NotStarted if has_before_all => {
                    entry.state = State::Running;
                    return NextStep::RunHook(entry.before_all.clone().into());
                }
                State::NotStarted => self.mark_ready(fixture.index, None),
                State::Running => return NextStep::Wait,
                State::Ready { .. } => {}
                State::Unavailable(cause) => return NextStep::Skip(cause.clone()),
            }
        }
        NextStep::RunJob
    }

    /// Returns an `after_all` job that the worker at `worker_index` can run now.
    pub fn take_due_cleanup(&mut self, worker_index: usize) -> Option<Job> {
        let position = self.due_indices.iter().position(|&index| {
            !matches!(self.entries[index].state,
                State::Ready { worker_index: Some(owner), .. } if owner != worker_index)
        })?;
        Some(self.entries[self.due_indices.remove(position)].after_all.clone())
    }

    /// Records that `job` has finished, or was skipped, on the worker at `worker_index`.
    pub fn finish_job(&mut self, job: &Job, result: &TestResult, worker_index: usize) {
        let Some((innermost, outer_fixtures)) = job.fixtures.split_last() else { return };
        match (job.test.hook, result.status) {
            (None, _) => self.release_fixtures(&job.fixtures),
            (Some(Hook::AfterAll), _) => self.release_fixtures(outer_fixtures),
            (Some(Hook::BeforeAll), Status::Passed | Status::Flaky) => {
                self.mark_ready(innermost.index, Some(worker_index));
            }
            (Some(Hook::BeforeAll), Status::Failed | Status::Skipped) => {
                let cause = match &result.skip_reason {
                    Some(reason) => SkipCause::Requested(reason.clone()),
                    None => SkipCause::Prevented("its `before_all` hook failed".into()),
                };
                self.entries[innermost.index].state = State::Unavailable(cause);
            }
        }
    }

    fn mark_ready(&mut self, index: usize, worker_index: Option<usize>) {
        let job = self.entries[index].after_all.clone();
        let Some((fixture, outer_fixtures)) = job.fixtures.split_last() else { return };
        let needs_cleanup = job.group.as_ref().is_some_and(|group| group.after_all_line.is_some())
            || fixture.output.get().is_some_and(|output| output.needs_cleanup);
        self.entries[index].state = State::Ready { worker_index, needs_cleanup };
        for outer_fixture in outer_fixtures.iter().filter(|_| needs_cleanup) {
            self.entries[outer_fixture.index].user_count += 1;
        }
    }

    fn release_fixtures(&mut self, fixtures: &[Arc<Fixture>]) {
        for fixture in fixtures {
            let entry = &mut self.entries[fixture.index];
            entry.user_count -= 1;
            if entry.user_count == 0
                && matches!(entry.state, State::Ready { needs_cleanup: true, .. })
            {
                self.due_indices.push(fixture.index);
            }
        }
    }
}
