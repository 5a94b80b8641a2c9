//! One test's view of a display: the current snapshot and the processes that it launched.

use std::sync::Arc;
use std::time::Duration;

use super::backend::{DisplayBackend, Window, WindowId};
use super::idle::{APPLICATION_UNRESPONSIVE, IdleDetector};
use super::process::AppProcess;
use super::snapshot::{DesktopSnapshot, TreeBuilder};
use crate::deadline::get_instant_after;
use crate::driver::{Input, Limits, Observation, PageStatus, PendingWork, Wait};
use crate::error::Result;
use crate::ocr::Tesseract;
use crate::process::Child;
use crate::tree::Tree;

/// The lower bound on the timeout for reading accessibility trees, whatever `max_wait` is.
const MIN_READ_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct DesktopSession {
    display: Box<dyn DisplayBackend>,
    tree_builder: TreeBuilder,
    idle_detector: IdleDetector,
    snapshot: DesktopSnapshot,
    processes: Vec<AppProcess>,
    /// Windows that snapshots omit, along with all other windows of their processes.
    ignored_windows: Vec<Window>,
    /// Reported by the next observation.
    timed_out_condition: Option<&'static str>,
    is_snapshot_stale: bool,
    /// Whether the last observation began within `settle.horizon` of an unconfirmed action.
    may_have_pending_timer: bool,
}

impl DesktopSession {
    pub fn new(display: Box<dyn DisplayBackend>, ocr: Result<Tesseract>) -> Self {
        Self {
            display,
            tree_builder: TreeBuilder::new(ocr),
            idle_detector: IdleDetector::new(),
            snapshot: DesktopSnapshot::default(),
            processes: Vec::new(),
            ignored_windows: Vec::new(),
            timed_out_condition: None,
            is_snapshot_stale: false,
            may_have_pending_timer: false,
        }
    }

    pub fn display(&mut self) -> &mut dyn DisplayBackend {
        &mut *self.display
    }

    pub fn snapshot(&self) -> &DesktopSnapshot {
        &self.snapshot
    }

    /// Whether the last refresh failed because an application did not respond.
    pub fn is_snapshot_stale(&self) -> bool {
        self.is_snapshot_stale
    }

    pub fn ignore_open_windows(&mut self) -> Result<()> {
        self.ignored_windows = self.display.list_windows()?;
        Ok(())
    }

    /// Includes the windows of the process `pid` in later snapshots.
    pub fn include_process(&mut self, pid: Option<u32>) {
        self.ignored_windows.retain(|window| window.pid != pid);
    }

    /// Monitors `process`, and counts its launch as an action.
    pub fn add_process(&mut self, process: AppProcess) {
        self.processes.push(process);
        self.idle_detector.record_action();
    }

    pub fn take_processes(&mut self) -> Vec<Child> {
        self.processes.drain(..).map(AppProcess::into_child).collect()
    }

    /// Returns an error if a launched process has crashed.
    pub fn check_processes(&mut self) -> Result<()> {
        let result = self.processes.iter_mut().try_for_each(AppProcess::check_exit_status);
        // Applications exit when the display is lost, so report a display error first.
        result.or_else(|crash| self.idle_detector.poll_damage(&mut *self.display).and(Err(crash)))
    }

    pub fn wait_for_idle(&mut self, wait: Wait, limits: Limits) -> Result<()> {
        let timed_out_condition = self.idle_detector.wait_for(&mut *self.display, wait, limits)?;
        self.timed_out_condition = timed_out_condition.or(self.timed_out_condition);
        Ok(())
    }

    pub fn refresh_snapshot(&mut self, limits: Limits) -> Result<()> {
        let display = &mut *self.display;
        let damage = self.idle_detector.poll_damage(display)?;
        let windows = display.list_windows()?;
        let is_ignored = |window: &Window| {
            self.ignored_windows.iter().any(|ignored| {
                ignored.id == window.id || ignored.pid.is_some() && ignored.pid == window.pid
            })
        };
        let included: Vec<_> = windows
            .iter()
            .filter(|window| !window.minimized && !is_ignored(window))
            .cloned()
            .collect();
        let expires_at =
            get_instant_after(limits.wait.app_profile.settle.max_wait.max(MIN_READ_TIMEOUT));
        let window_nodes = display.read_nodes(&included, damage, expires_at, limits.deadline)?;
        self.is_snapshot_stale = window_nodes.is_none();
        let Some(window_nodes) = window_nodes else {
            tracing::debug!("timed out reading accessibility trees; reusing the previous snapshot");
            self.timed_out_condition = Some(APPLICATION_UNRESPONSIVE);
            return self.check_processes();
        };
        let tree = self.tree_builder.build_tree(
            display,
            &windows,
            &included,
            &window_nodes,
            limits.deadline,
        )?;
        tracing::trace!(
            window_count = included.len(),
            node_count = tree.nodes().len(),
            "took a desktop snapshot"
        );
        self.idle_detector.clear_damage();
        self.snapshot.windows = windows;
        if !are_trees_equal(&tree, &self.snapshot.tree) {
            self.snapshot.tree = Arc::new(tree);
        }
        self.check_processes()
    }

    pub fn take_observation(&mut self, wait: Wait, limits: Limits) -> Result<Observation> {
        self.wait_for_idle(wait, limits)?;
        let horizon = limits.wait.app_profile.settle.horizon;
        self.may_have_pending_timer = self.idle_detector.may_have_pending_timer(horizon);
        self.refresh_snapshot(limits)?;
        Ok(Observation {
            tree: self.snapshot.tree.clone(),
            settled: self.idle_detector.is_settled(),
            request_pending: self.is_snapshot_stale || self.idle_detector.is_application_busy(),
            gave_up_on: self.timed_out_condition.take().map(Into::into),
        })
    }

    pub fn get_status(&self) -> PageStatus {
        let pending_work = self.may_have_pending_timer.then(|| PendingWork {
            description: "a timer that the application may have started".into(),
            url_pattern: None,
            is_overdue: false,
        });
        PageStatus { pending_work, ..PageStatus::default() }
    }

    pub fn confirm_action(&mut self) {
        self.idle_detector.confirm_action();
    }

    pub fn send_input(&mut self, input: &[Input], limits: Limits) -> Result<()> {
        self.display.send_input(input, limits.deadline)?;
        self.idle_detector.record_action();
        Ok(())
    }

    /// Sends `input` that precedes an action, waits for its effect and refreshes the snapshot.
    pub fn send_and_refresh(&mut self, input: &[Input], limits: Limits) -> Result<()> {
        self.send_input(input, limits)?;
        self.wait_for_idle(Wait::Ready, limits)?;
        self.refresh_snapshot(limits)
    }

    pub fn activate_window(&mut self, window: WindowId, limits: Limits) -> Result<()> {
        self.display.activate_window(window)?;
        self.send_and_refresh(&[], limits)
    }
}

fn are_trees_equal(left: &Tree, right: &Tree) -> bool {
    (&left.title, left.viewport, left.nodes().len())
        == (&right.title, right.viewport, right.nodes().len())
        && left.nodes().iter().zip(right.nodes()).all(|(left, right)| {
            (left.id, left.parent, left.rect, &left.facts)
                == (right.id, right.parent, right.rect, &right.facts)
        })
}
