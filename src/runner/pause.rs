//! Transfers the session of a failed test from its worker to an interactive session.

use std::sync::Arc;

use parking_lot::Mutex;

use super::job::Job;
use crate::commands::Session;
use crate::event::{Emitter, StepEvent};

pub type EventSink = Arc<dyn Fn(StepEvent) + Send + Sync>;

pub struct PausedTest {
    pub session: Session,
    pub job: Job,
}

pub struct PauseSlot {
    /// The sink of the interactive session that will resume the test.
    sink: EventSink,
    test: Mutex<Option<PausedTest>>,
}

impl PauseSlot {
    pub fn new(sink: EventSink) -> Self {
        Self { sink, test: Mutex::new(None) }
    }

    /// Returns an emitter that also sends each event to the interactive session. A driver keeps its
    /// emitter after its test has ended, and reports console messages and dialogs through it.
    pub fn wrap_emitter(&self, emitter: Emitter) -> Emitter {
        let sink = self.sink.clone();
        Emitter::new(emitter.secrets().clone(), move |event| {
            sink(event.clone());
            emitter.emit(event);
        })
    }

    /// Keeps `session` if the slot is empty, and releases its sandbox otherwise.
    pub fn offer_session(&self, mut session: Session, job: &Job) {
        match &mut *self.test.lock() {
            Some(_) => session.release_sandbox(true),
            empty => *empty = Some(PausedTest { session, job: job.clone() }),
        }
    }

    pub fn take_test(&self) -> Option<PausedTest> {
        self.test.lock().take()
    }
}
