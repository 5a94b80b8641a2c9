//! The dispatcher owns a run's state. It sends jobs to workers, and events to reporters.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use jiff::Timestamp;

use super::event_log::to_milliseconds;
use super::fixtures::{FixtureScheduler, NextStep, SkipCause};
use super::job::{Job, SerialGroup};
use super::plan::{Phase, Plan};
use super::run::Run;
use super::selection::Selection;
use super::threads::spawn_script_thread;
use super::worker::run_worker;
use crate::config::PreviewMode;
use crate::error::{Error, Result};
use crate::event::{
    Attempt, Diagnostic, Event, Level, Reporter, RunResult, ShardInfo, Status, TestResult,
};

/// Capacity of the event channel. A worker blocks while it is full.
const MAX_QUEUED_EVENTS: usize = 1024;

struct Dispatcher<'a> {
    run: &'a Run,
    reporters: &'a mut [Box<dyn Reporter>],
    reporter_error: Option<Error>,
    selection: Selection,
    fixtures: FixtureScheduler,
    pending_groups: VecDeque<VecDeque<Job>>,
    slots: Vec<WorkerSlot>,
    results: BTreeMap<usize, TestResult>,
    failure_count: u32,
    /// The display name of each of the current project's files with a failed test, by path.
    failed_files: HashMap<PathBuf, String>,
    /// The key of each `serial` file or group with a failed test.
    failed_serial_keys: HashSet<String>,
    /// Whether the pending jobs are teardown scenarios that no failure may prevent.
    is_tearing_down: bool,
}

/// The dispatcher's state for one worker.
struct WorkerSlot {
    job_sender: Sender<Job>,
    running_job: Option<Job>,
    queued_jobs: VecDeque<Job>,
}

pub fn dispatch_jobs(
    run: &Arc<Run>,
    mut plan: Plan,
    reporters: &mut [Box<dyn Reporter>],
) -> Result<RunResult> {
    let (tests, workers) = (plan.count_jobs(), plan.worker_count);
    let preview_event = begin_preview(run, &plan).unwrap_or_else(|error| {
        plan.notices.push(Diagnostic { level: Level::Warning, ..error.into() });
        None
    });
    let mut dispatcher = Dispatcher {
        run,
        reporters,
        reporter_error: None,
        selection: plan.selection,
        fixtures: plan.fixtures,
        pending_groups: VecDeque::new(),
        slots: Vec::new(),
        results: BTreeMap::new(),
        failure_count: 0,
        failed_files: HashMap::new(),
        failed_serial_keys: HashSet::new(),
        is_tearing_down: false,
    };
    tracing::debug!(tests, workers, projects = plan.phases.len(), "run started");
    dispatcher.report_event(&Event::RunStarted { tests, workers });
    preview_event.iter().for_each(|event| dispatcher.report_event(event));
    run.pending_test_count.store(tests, Ordering::Relaxed);
    std::thread::scope(|scope| {
        // Moved into the scope so that a reporter's panic drops it, which stops the workers.
        let mut dispatcher = dispatcher;
        let (events, receiver) = sync_channel(MAX_QUEUED_EVENTS);
        for _ in 0..workers {
            dispatcher.slots.push(WorkerSlot::start(scope, run, events.clone())?);
        }
        drop(events);
        for phase in plan.phases {
            dispatcher.run_phase(phase, &receiver)?;
        }
        for notice in plan.notices {
            dispatcher.report_event(&Event::Notice(notice));
        }
        dispatcher.finish_run(plan.shard)
    })
}

/// Lists the jobs on the live page. Starts its server if a job's options ask for it, so that the
/// page also shows a file that failed to load.
fn begin_preview(run: &Run, plan: &Plan) -> Result<Option<Event>> {
    let (preview, (tests, scenarios)) = (&run.services.preview, plan.list_tests_and_scenarios());
    preview.begin_run(&tests, &scenarios, &plan.notices);
    let get_mode = |job: &&Job| job.get_options().unwrap_or(&job.script.options).artifacts.preview;
    let mode = tests.iter().map(get_mode).find(|mode| *mode != PreviewMode::None);
    mode.map_or(Ok(None), |mode| preview.start_server(&run.services.runtime, mode))
}

impl WorkerSlot {
    fn start<'scope>(
        scope: &'scope std::thread::Scope<'scope, '_>,
        run: &'scope Arc<Run>,
        events: SyncSender<Event>,
    ) -> Result<Self> {
        let (job_sender, queue) = channel::<Job>();
        spawn_script_thread(scope, move || run_worker(run, &events, queue))?;
        Ok(Self { job_sender, running_job: None, queued_jobs: VecDeque::new() })
    }
}

impl Dispatcher<'_> {
    fn run_phase(&mut self, phase: Phase, events: &Receiver<Event>) -> Result<()> {
        let has_begun = !self.has_reached_failure_limit();
        self.failed_files.clear();
        self.run_groups(vec![phase.setup_jobs], events)?;
        self.run_groups(phase.groups, events)?;
        self.is_tearing_down = has_begun;
        self.run_groups(vec![phase.teardown_jobs], events)?;
        self.is_tearing_down = false;
        Ok(())
    }

    /// Returns when `groups` and their `after_all` hooks have finished.
    fn run_groups(&mut self, groups: Vec<SerialGroup>, events: &Receiver<Event>) -> Result<()> {
        self.pending_groups =
            groups.into_iter().filter(|group| !group.is_empty()).map(Into::into).collect();
        self.assign_jobs();
        while self.slots.iter().any(|slot| slot.running_job.is_some()) {
            let event = (events.recv())
                .map_err(|_| Error::infrastructure("All worker threads exited unexpectedly."))?;
            self.handle_event(event);
        }
        Ok(())
    }

    fn handle_event(&mut self, event: Event) {
        self.report_event(&event);
        let Event::TestFinished { index, result } = event else { return };
        let finished_job = self.slots.iter_mut().enumerate().find_map(|(slot_index, slot)| {
            Some((slot_index, slot.running_job.take_if(|job| job.index == index)?))
        });
        if let Some((slot_index, job)) = finished_job {
            self.record_result(slot_index, job, result);
        }
        self.assign_jobs();
    }

    fn record_result(&mut self, slot_index: usize, job: Job, result: TestResult) {
        self.fixtures.finish_job(&job, &result, slot_index);
        let is_conclusive = result.status == Status::Passed || !self.run.cancel.is_cancelled();
        self.run.services.preview.finish_test(&job, is_conclusive.then_some(&result));
        if result.status == Status::Failed {
            self.failure_count += 1;
            self.failed_serial_keys.extend(job.get_serial_key());
        }
        // A setup scenario that could not start counts as failed, so that its dependents are skipped.
        if result.status == Status::Failed || result.attempts.is_empty() {
            self.failed_files.insert(job.script.path.clone(), job.test.file);
        }
        self.results.insert(job.index, result);
    }

    fn assign_jobs(&mut self) {
        while (0..self.slots.len()).any(|slot_index| self.advance_slot(slot_index)) {}
    }

    /// Starts or skips one job for the worker at `slot_index`. Returns false if it cannot.
    fn advance_slot(&mut self, slot_index: usize) -> bool {
        if self.slots[slot_index].running_job.is_some() {
            return false;
        }
        if !self.run.cancel.is_cancelled()
            && let Some(cleanup_job) = self.fixtures.take_due_cleanup(slot_index)
        {
            self.start_job(slot_index, cleanup_job);
            return true;
        }
        let Some(job) = self.take_next_job(slot_index) else { return false };
        let next_step = match self.find_skip_reason(&job) {
            Some(reason) => NextStep::Skip(SkipCause::Prevented(reason)),
            None => self.fixtures.prepare_job(&job),
        };
        if matches!(next_step, NextStep::RunJob | NextStep::Skip(_)) {
            self.run.pending_test_count.fetch_sub(1, Ordering::Relaxed);
        }
        match next_step {
            NextStep::RunJob => self.start_job(slot_index, job),
            NextStep::Skip(cause) => self.skip_job(slot_index, job, cause),
            NextStep::RunHook(hook_job) => {
                self.slots[slot_index].queued_jobs.push_front(job);
                self.start_job(slot_index, *hook_job);
            }
            NextStep::Wait => {
                self.slots[slot_index].queued_jobs.push_front(job);
                return false;
            }
        }
        true
    }

    /// Continues the worker's serial group, or takes the first one that can start.
    fn take_next_job(&mut self, slot_index: usize) -> Option<Job> {
        let queued_jobs = &mut self.slots[slot_index].queued_jobs;
        if queued_jobs.is_empty() {
            let position = self
                .pending_groups
                .iter()
                .position(|group| !self.fixtures.is_blocked(&group[0]))?;
            *queued_jobs = self.pending_groups.remove(position)?;
        }
        queued_jobs.pop_front()
    }

    fn start_job(&mut self, slot_index: usize, job: Job) {
        let slot = &mut self.slots[slot_index];
        if slot.job_sender.send(job.clone()).is_ok() {
            slot.running_job = Some(job);
        } else {
            self.skip_job(slot_index, job, SkipCause::Prevented("its worker thread exited".into()));
        }
    }

    fn has_reached_failure_limit(&self) -> bool {
        self.selection.get_failure_limit().is_some_and(|limit| self.failure_count >= limit)
    }

    fn find_skip_reason(&self, job: &Job) -> Option<String> {
        if self.run.cancel.is_cancelled() {
            Some("the run was interrupted".into())
        } else if self.is_tearing_down {
            None
        } else if self.has_reached_failure_limit() {
            Some(match self.failure_count {
                1 => "an earlier test failed".into(),
                count => format!("{count} earlier tests failed"),
            })
        } else if self.failed_files.is_empty() {
            None
        } else if job.get_serial_key().is_some_and(|key| self.failed_serial_keys.contains(&key)) {
            Some("it is `serial`, and an earlier test or hook failed".into())
        } else {
            let failed_file = job.get_setup_paths().find_map(|path| self.failed_files.get(&path));
            failed_file.map(|file| format!("its setup scenario {file} failed"))
        }
    }

    fn skip_job(&mut self, slot_index: usize, job: Job, cause: SkipCause) {
        let (reason, attempts) = match cause {
            SkipCause::Prevented(reason) => (reason, Vec::new()),
            SkipCause::Requested(reason) => {
                (reason, vec![Attempt { started: Timestamp::now(), ..Attempt::default() }])
            }
        };
        tracing::debug!(index = job.index, reason, "test skipped");
        let (status, skip_reason) = (Status::Skipped, Some(reason));
        let result = TestResult { test: job.test.clone(), status, skip_reason, attempts };
        self.report_event(&Event::TestFinished { index: job.index, result: result.clone() });
        self.record_result(slot_index, job, result);
    }

    fn finish_run(mut self, shard: Option<ShardInfo>) -> Result<RunResult> {
        let mut run = RunResult {
            started: self.run.start_time,
            duration_ms: to_milliseconds(self.run.start_instant.elapsed()),
            interrupted: self.run.cancel.is_cancelled(),
            shard,
            shuffle_seed: self.selection.shuffle_seed,
            fails_on_flaky: self.selection.fail_on_flaky,
            ..RunResult::default()
        };
        std::mem::take(&mut self.results).into_values().for_each(|result| run.add_result(result));
        let event = Event::RunFinished(run);
        self.report_event(&event);
        self.run.services.preview.finish_run();
        match (self.reporter_error, event) {
            (None, Event::RunFinished(result)) => Ok(result),
            (error, _) => Err(error.expect("the event is RunFinished")),
        }
    }

    fn report_event(&mut self, event: &Event) {
        for reporter in self.reporters.iter_mut() {
            if let Err(error) = reporter.report(event) {
                self.reporter_error.get_or_insert(error);
            }
        }
    }
}
