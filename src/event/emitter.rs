//! Redacts a test's events and forwards them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::step::StepEvent;
use crate::secret::Secrets;

/// Redacts one test's events and passes them to a sink. Clones share the sink.
#[derive(Clone)]
pub struct Emitter {
    secrets: Secrets,
    sink: Arc<dyn Fn(StepEvent) + Send + Sync>,
    step_count: Arc<AtomicUsize>,
}

impl Emitter {
    pub fn new(secrets: Secrets, sink: impl Fn(StepEvent) + Send + Sync + 'static) -> Self {
        Self { secrets, sink: Arc::new(sink), step_count: Arc::default() }
    }

    /// Returns an emitter that prefixes a page's messages with `name`, that of its browser context.
    pub(crate) fn for_context(&self, name: &str) -> Self {
        let (parent, prefix) = (self.clone(), format!("[{name}] "));
        Self::new(self.secrets.clone(), move |mut event| {
            if let StepEvent::Console { text, .. }
            | StepEvent::Notice(text)
            | StepEvent::RequestFailed { reason: text, .. } = &mut event
            {
                text.insert_str(0, &prefix);
            }
            parent.emit(event);
        })
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Returns the index of the next step. A mock's handler shares the emitter, so its steps count.
    pub(crate) fn count_steps(&self) -> usize {
        self.step_count.load(Ordering::Relaxed)
    }

    pub fn emit(&self, mut event: StepEvent) {
        if matches!(event, StepEvent::StepStarted { .. } | StepEvent::StatementFailed { .. }) {
            self.step_count.fetch_add(1, Ordering::Relaxed);
        }
        event.redact(&self.secrets);
        (self.sink)(event);
    }

    pub fn emit_notice(&self, text: impl Into<String>) {
        self.emit(StepEvent::Notice(text.into()));
    }
}
