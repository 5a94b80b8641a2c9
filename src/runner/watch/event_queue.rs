//! Debounces file changes and requests into batches, ignoring the files that runs write.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::directory_watcher::{Change, ChangeKind, DirectoryWatcher};
use crate::deadline::Cancel;
use crate::error::Result;
use crate::event::TestId;
use crate::runner::preview::RerunRequest;

/// Debounce interval for scripts. Files that are saved together arrive within it.
const SCRIPT_DEBOUNCE: Duration =
    Duration::from_millis(if cfg!(target_os = "linux") { 2 } else { 25 });
/// Longer, since a build writes many files and some editors rename a file before rewriting it.
const DEFAULT_DEBOUNCE: Duration = Duration::from_millis(50);
const MAX_BATCH_DURATION: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WatchRequest {
    All,
    Failed,
    Quit,
}

pub enum Message {
    Requested(WatchRequest),
    TestRequested(TestId),
    Changed(Change, SystemTime),
}

#[derive(Clone)]
pub struct RequestSender {
    sender: Sender<Message>,
    /// The cancellation token of the latest run.
    run_cancel: Arc<Mutex<Cancel>>,
}

pub struct EventQueue {
    receiver: Receiver<Message>,
    request_sender: RequestSender,
    cancel: Cancel,
    last_run_interval: std::ops::Range<SystemTime>,
    /// Source files that changed during the second-to-last run, and during the last run.
    changed_in_runs: [HashSet<PathBuf>; 2],
    output_paths: Vec<PathBuf>,
}

impl RequestSender {
    /// Cancels the current run and enqueues `request`.
    pub fn send(&self, request: WatchRequest) {
        self.interrupt_with(Message::Requested(request));
    }

    /// Enqueues a request of the live page. One test waits for the current run, which would
    /// otherwise start over.
    pub(super) fn send_rerun(&self, request: RerunRequest) {
        match request {
            RerunRequest::All => self.send(WatchRequest::All),
            RerunRequest::Failed => self.send(WatchRequest::Failed),
            RerunRequest::Test(test) => drop(self.sender.send(Message::TestRequested(test))),
        }
    }

    fn interrupt_with(&self, message: Message) {
        // The lock is held until the message is sent, so that the run it starts is not cancelled.
        let run_cancel = self.run_cancel.lock();
        run_cancel.cancel();
        let _ = self.sender.send(message);
    }
}

impl EventQueue {
    pub fn new(cancel: Cancel, output_paths: Vec<PathBuf>) -> Result<(Self, DirectoryWatcher)> {
        let (sender, receiver) = channel();
        let request_sender = RequestSender { sender, run_cancel: Arc::default() };
        let watcher_sender = request_sender.clone();
        let watcher = DirectoryWatcher::new(move |change| {
            let interrupts_run = matches!(change.kind, ChangeKind::Script | ChangeKind::Settings);
            let message = Message::Changed(change, SystemTime::now());
            if interrupts_run {
                watcher_sender.interrupt_with(message)
            } else {
                drop(watcher_sender.sender.send(message))
            }
        })?;
        let last_run_interval = SystemTime::UNIX_EPOCH..SystemTime::UNIX_EPOCH;
        Ok((
            Self {
                receiver,
                request_sender,
                cancel,
                last_run_interval,
                changed_in_runs: Default::default(),
                output_paths,
            },
            watcher,
        ))
    }

    pub fn request_sender(&self) -> RequestSender {
        self.request_sender.clone()
    }

    /// Returns the token for a new run. A later save or request cancels it.
    pub fn create_run_token(&self) -> Cancel {
        let mut run_cancel = self.request_sender.run_cancel.lock();
        *run_cancel = self.cancel.child_token();
        run_cancel.clone()
    }

    pub fn track_run<T>(&mut self, run: impl FnOnce() -> T) -> T {
        let (start_time, result) = (SystemTime::now(), run());
        self.last_run_interval = start_time..SystemTime::now();
        self.changed_in_runs = [std::mem::take(&mut self.changed_in_runs[1]), HashSet::new()];
        result
    }

    /// Returns the source files that changed during the last run, including those that triggered no run.
    pub fn list_sources_changed_in_run(&self) -> impl Iterator<Item = &PathBuf> {
        self.changed_in_runs[1].iter()
    }

    /// Blocks until there is at least one message.
    pub fn receive_batch(&mut self, watcher: &mut DirectoryWatcher) -> Result<Vec<Message>> {
        let (mut batch, mut debounce, mut batch_start) =
            (Vec::new(), DEFAULT_DEBOUNCE, None::<Instant>);
        while batch_start.is_none_or(|batch_start| batch_start.elapsed() < MAX_BATCH_DURATION) {
            if self.cancel.is_cancelled() {
                return Ok(vec![Message::Requested(WatchRequest::Quit)]);
            }
            match self.receiver.recv_timeout(debounce) {
                Ok(Message::Changed(change, received_time))
                    if self.is_run_output(&change, received_time) => {}
                Ok(message) => {
                    debounce = match &message {
                        Message::Changed(change, _)
                            if change.kind != ChangeKind::Script || !change.path.exists() =>
                        {
                            DEFAULT_DEBOUNCE
                        }
                        _ => SCRIPT_DEBOUNCE,
                    };
                    batch_start.get_or_insert_with(Instant::now);
                    if let Message::Changed(Change { path, kind: ChangeKind::Directory }, time) =
                        &message
                    {
                        let changes = watcher.watch_new_tree(path)?.into_iter();
                        let is_run_output = self.last_run_interval.contains(time);
                        let changes = changes
                            .filter(|change| !is_run_output || change.kind == ChangeKind::Script);
                        batch.extend(changes.map(|change| Message::Changed(change, *time)));
                    }
                    batch.push(message);
                }
                Err(_) if batch.is_empty() => {}
                Err(_) => break,
            }
        }
        Ok(batch)
    }

    /// Returns whether the last run made `change`. A source file must change in two consecutive
    /// runs, since the user may save one during a run.
    fn is_run_output(&mut self, change: &Change, received_time: SystemTime) -> bool {
        match change.kind {
            _ if self.output_paths.iter().any(|output| change.path.starts_with(output)) => true,
            ChangeKind::Data => {
                let modified = change.path.metadata().and_then(|metadata| metadata.modified());
                self.last_run_interval.contains(&received_time)
                    || modified.is_ok_and(|time| self.last_run_interval.contains(&time))
            }
            ChangeKind::Code if self.last_run_interval.contains(&received_time) => {
                self.changed_in_runs[1].insert(change.path.clone());
                self.changed_in_runs[0].contains(&change.path)
            }
            _ => false,
        }
    }
}
