//! Collects the events of the steps that run during a call, and formats one line for each.

use std::collections::HashMap;

use serde_json::Value;

use super::protocol::Progress;
use crate::event::{Level, StepEvent};
use crate::text::truncate_chars;

/// Applies separately to step lines and to the other lines of one call.
const MAX_LINES: usize = 40;
const MAX_MESSAGE_CHARS: usize = 300;
const MAX_PRINTED_CHARS: usize = 4000;

#[derive(Default)]
pub struct CallLog {
    /// Receives the description of each step.
    pub progress: Progress,
    /// For each locator that needed a model, one that does not.
    pub local_phrases: HashMap<String, String>,
    open_steps: Vec<OpenStep>,
    lines: Vec<String>,
    step_line_count: usize,
    message_count: usize,
    /// The line index and the element of the last step, if it is a `find`.
    found_element: Option<(usize, String)>,
}

struct OpenStep {
    action: &'static str,
    description: String,
    element: Option<String>,
}

impl CallLog {
    pub fn add_event(&mut self, event: StepEvent) {
        match event {
            StepEvent::StepStarted { action, description, .. } => {
                *self.progress.lock() = format!("{action} {description}");
                self.open_steps.push(OpenStep { action, description, element: None });
            }
            StepEvent::ElementMatched { element, local_phrase } => {
                let Some(step) = self.open_steps.last_mut() else { return };
                step.element = Some(element);
                self.local_phrases.extend(local_phrase.map(|new| (step.description.clone(), new)));
            }
            StepEvent::StepFinished { error, .. } => self.finish_step(error.is_some()),
            StepEvent::Print(text) | StepEvent::CommandOutput(text) => {
                self.add_message("output", &text, MAX_PRINTED_CHARS);
            }
            StepEvent::Notice(text) | StepEvent::Healed(text) => {
                self.add_message("notice", &text, MAX_MESSAGE_CHARS);
            }
            StepEvent::Console { level: Level::Error, text } => {
                self.add_message("console error", &text, MAX_MESSAGE_CHARS);
            }
            StepEvent::RequestFailed { url, reason } => {
                self.add_message("request failed", &format!("{reason} {url}"), MAX_MESSAGE_CHARS);
            }
            _ => {}
        }
    }

    /// Returns the lines since the previous call.
    pub fn take_lines(&mut self) -> Vec<String> {
        let mut lines = std::mem::take(&mut self.lines);
        for (count, noun) in
            [(&mut self.step_line_count, "steps"), (&mut self.message_count, "messages")]
        {
            if let Some(omitted_count @ 1..) = std::mem::take(count).checked_sub(MAX_LINES) {
                lines.push(format!("({omitted_count} more {noun})"));
            }
        }
        self.open_steps.clear();
        self.found_element = None;
        lines
    }

    /// Removes the lines of steps that the client did not request, and keeps the page's messages.
    pub fn discard_steps(&mut self) {
        self.lines.retain(|line| !line.starts_with("ok ") && !line.starts_with("failed "));
        (self.step_line_count, self.found_element) = (0, None);
    }

    fn finish_step(&mut self, has_failed: bool) {
        let Some(OpenStep { action, element, .. }) = self.open_steps.pop() else { return };
        let is_internal = self.open_steps.iter().any(|outer| outer.action != "step");
        let is_find = matches!(action, "find" | "css");
        // A `find` without a match does not fail: the step that uses its result does.
        if is_internal || is_find && element.is_none() {
            return;
        }
        // An action's line replaces that of the `find` before it, which names the same element.
        if let Some((index, found)) = self.found_element.take()
            && Some(found) == element
        {
            self.lines.remove(index);
            self.step_line_count -= 1;
        }
        self.step_line_count += 1;
        if self.step_line_count <= MAX_LINES {
            let (status, target) = (if has_failed { "failed" } else { "ok" }, element.as_deref());
            self.lines
                .push(format!("{status} {action} {}", target.unwrap_or("")).trim_end().into());
            self.found_element =
                element.filter(|_| is_find).map(|element| (self.lines.len() - 1, element));
        }
    }

    /// `text` may come from the page, so it is quoted.
    fn add_message(&mut self, label: &str, text: &str, max_chars: usize) {
        self.message_count += 1;
        if self.message_count <= MAX_LINES {
            self.lines.push(format!("{label}: {}", Value::from(truncate_chars(text, max_chars))));
        }
    }
}
