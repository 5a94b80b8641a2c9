//! One test's console messages, within a size limit.

use crate::driver::{ConsoleLevel, ConsoleMessage};
use crate::event::{Level, StepEvent};

/// Applies separately to errors and to other messages, so that logging cannot displace an error.
const MAX_CONSOLE_BYTES: usize = 1 << 20;
/// The approximate size of a log entry without its text.
const ENTRY_OVERHEAD_BYTES: usize = 100;
const OMISSION_NOTICE: &str = "The page's console output exceeds 1 MiB. The rest is omitted.";

#[derive(Default)]
pub struct ConsoleLog {
    messages: Vec<ConsoleMessage>,
    error_budget: Budget,
    other_budget: Budget,
}

#[derive(Default)]
struct Budget {
    used_bytes: usize,
    is_exceeded: bool,
}

impl ConsoleLog {
    pub fn messages(&self) -> &[ConsoleMessage] {
        &self.messages
    }

    pub fn list_errors(&self) -> Vec<String> {
        let errors = self.messages.iter().filter(|message| message.level == ConsoleLevel::Error);
        errors.map(|message| message.text.clone()).collect()
    }

    /// Returns the event to report. A message is omitted whole, because truncation could leave part
    /// of a secret.
    pub fn add_message(&mut self, level: ConsoleLevel, text: String) -> Option<StepEvent> {
        let is_error = level == ConsoleLevel::Error;
        let budget = if is_error { &mut self.error_budget } else { &mut self.other_budget };
        let used_bytes = budget.used_bytes + text.len() + ENTRY_OVERHEAD_BYTES;
        if used_bytes <= MAX_CONSOLE_BYTES {
            budget.used_bytes = used_bytes;
            self.messages.push(ConsoleMessage { level, text: text.clone() });
            let level = match level {
                ConsoleLevel::Error => Level::Error,
                ConsoleLevel::Warning => Level::Warning,
                ConsoleLevel::Info | ConsoleLevel::Log | ConsoleLevel::Debug => Level::Info,
            };
            return Some(StepEvent::Console { level, text });
        }
        if std::mem::replace(&mut budget.is_exceeded, true) {
            return None;
        }
        let level = if is_error { level } else { ConsoleLevel::Warning };
        self.messages.push(ConsoleMessage { level, text: OMISSION_NOTICE.into() });
        Some(StepEvent::Notice(OMISSION_NOTICE.into()))
    }
}
