//! Forwards the events of one attempt to the dispatcher, and buffers them for the result.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::failed_steps::mark_failed_steps;
use crate::event::{Attempt, Diagnostic, Emitter, Event, LogEntry, LogMessage, Step, StepEvent};
use crate::secret::Secrets;

/// Bounds memory use when a script loops until its timeout.
const MAX_BUFFERED_EVENTS: usize = 200_000;

/// Clones share the buffer.
#[derive(Clone)]
pub struct AttemptLog {
    start_instant: Instant,
    start_time: Timestamp,
    secrets: Secrets,
    /// `None` after the attempt has finished. A closing page may still emit events.
    buffer: Arc<Mutex<Option<EventBuffer>>>,
    /// Outside the lock, which a worker holds while the event channel is full.
    event_count: Arc<AtomicUsize>,
}

struct EventBuffer {
    index: usize,
    events: SyncSender<Event>,
    entries: Vec<(Instant, StepEvent)>,
}

impl AttemptLog {
    pub fn start(index: usize, events: SyncSender<Event>, secrets: &Secrets) -> Self {
        let buffer = Arc::new(Mutex::new(Some(EventBuffer { index, events, entries: Vec::new() })));
        Self {
            start_instant: Instant::now(),
            start_time: Timestamp::now(),
            secrets: secrets.clone(),
            buffer,
            event_count: Arc::default(),
        }
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn count_events(&self) -> usize {
        self.event_count.load(Ordering::Relaxed)
    }

    pub fn create_emitter(&self) -> Emitter {
        let (buffer, event_count) = (self.buffer.clone(), self.event_count.clone());
        Emitter::new(self.secrets.clone(), move |event| {
            let Some(buffer) = &mut *buffer.lock() else { return };
            if buffer.entries.len() < MAX_BUFFERED_EVENTS {
                buffer.entries.push((Instant::now(), event.clone()));
                event_count.fetch_add(1, Ordering::Relaxed);
            }
            let _ = buffer.events.send(Event::Step { index: buffer.index, event });
        })
    }

    /// Returns the attempt so far and the indices of its running steps, or `None` if it has finished.
    pub fn read_partial_attempt(&self) -> Option<(Attempt, Vec<usize>)> {
        let entries = self.buffer.lock().as_ref()?.entries.clone();
        let (attempt, cursor) = self.build_attempt(entries);
        Some((attempt, cursor.open_steps))
    }

    pub fn finish(self, failures: Vec<Diagnostic>) -> Attempt {
        let entries = self.buffer.lock().take().map(|buffer| buffer.entries).unwrap_or_default();
        let (mut attempt, cursor) = self.build_attempt(entries);
        // A password may have been registered since a failure was diagnosed.
        attempt.failures =
            failures.into_iter().map(|failure| failure.into_redacted(&self.secrets)).collect();
        mark_failed_steps(&mut attempt, &cursor.locator_errors);
        attempt.steps.shrink_to_fit();
        attempt
    }

    fn build_attempt(&self, entries: Vec<(Instant, StepEvent)>) -> (Attempt, LogCursor) {
        let duration_ms = to_milliseconds(self.start_instant.elapsed());
        let mut attempt = Attempt { started: self.start_time, duration_ms, ..Attempt::default() };
        let mut cursor = LogCursor::default();
        for (instant, mut event) in entries {
            // A password may have been registered since the event was emitted.
            event.redact(&self.secrets);
            let offset_ms = to_milliseconds(instant - self.start_instant);
            append_event(&mut attempt, &mut cursor, offset_ms, event);
        }
        (attempt, cursor)
    }
}

pub fn to_milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}

/// The state that earlier events have set.
#[derive(Default)]
struct LogCursor {
    /// The stack of indices of the steps that have started and not finished.
    open_steps: Vec<usize>,
    context_name: Option<String>,
    /// The error of each step that found no element, by index.
    locator_errors: BTreeMap<usize, String>,
}

fn append_event(attempt: &mut Attempt, cursor: &mut LogCursor, at_ms: f64, event: StepEvent) {
    let LogCursor { open_steps, context_name, locator_errors } = cursor;
    let create_step = |action: &str, description, location| Step {
        action: action.into(),
        description,
        location,
        depth: open_steps.len() as u32,
        start_ms: at_ms,
        context: context_name.clone(),
        ..Step::default()
    };
    let note = match event {
        StepEvent::StepStarted { action, description, at, .. } => {
            attempt.steps.push(create_step(action, description, at));
            return open_steps.push(attempt.steps.len() - 1);
        }
        StepEvent::StatementFailed { action, description, at, error } => {
            let step = create_step(action, description, at);
            return attempt.steps.push(Step { error: Some(error), ..step });
        }
        StepEvent::StepFailed { index, error } => {
            if let Some(step) = attempt.steps.get_mut(index) {
                step.error.get_or_insert(error);
            }
            return;
        }
        StepEvent::ElementNotFound { error } => {
            if let Some(&index) = open_steps.last() {
                attempt.steps[index].is_not_found = true;
                locator_errors.insert(index, error);
            }
            return;
        }
        StepEvent::StepFinished { duration, by, error } => {
            if let Some(step) = open_steps.pop().map(|index| &mut attempt.steps[index]) {
                (step.duration_ms, step.resolution_source, step.error) =
                    (to_milliseconds(duration), by, error);
            }
            return;
        }
        StepEvent::ElementMatched { element, local_phrase } => {
            if let Some(step) = open_steps.last().map(|&index| &mut attempt.steps[index]) {
                (step.element, step.local_phrase) = (Some(element), local_phrase);
            }
            return;
        }
        StepEvent::ContextSwitched(name) => return *context_name = Some(name),
        StepEvent::Print(text) => LogMessage::Print { text },
        StepEvent::CommandOutput(text) => LogMessage::CommandOutput { text },
        StepEvent::Notice(text) | StepEvent::Healed(text) => LogMessage::Notice { text },
        StepEvent::Recorded { path, diff } => {
            LogMessage::Notice { text: StepEvent::format_recorded_message(&path, &diff) }
        }
        StepEvent::Console { level, text } => LogMessage::Console { level, text },
        StepEvent::RequestFailed { url, reason } => LogMessage::RequestFailed { url, reason },
        StepEvent::Attachment { label, path } => LogMessage::Attachment { label, path },
        StepEvent::ModelCall(call) => {
            attempt.model_calls += 1;
            LogMessage::ModelCall(call)
        }
    };
    attempt.log.push(LogEntry {
        offset_ms: at_ms,
        step_index: attempt.steps.len().checked_sub(1),
        message: note,
    });
}
