//! The stack of open steps, and their start and finish events.

use std::time::Instant;

use super::matched_element::{find_local_phrase, format_elements};
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::element::ResolvedElement;
use crate::event::{Location, ResolutionSource, StepEvent};

#[derive(Default)]
pub struct StepLog {
    open_steps: Vec<Step>,
    step_count: u64,
    /// In order of `start_time`.
    actions: Vec<ActionRecord>,
    /// The error of the step that ended last, until another begins.
    last_error: Option<String>,
}

/// A step that acted on the page.
pub(in crate::commands) struct ActionRecord {
    /// The index among the attempt's steps.
    pub step_index: usize,
    pub command: Command,
    pub location: Location,
    pub start_time: Instant,
    /// When its wait for the previous action ended.
    pub ready_time: Option<Instant>,
    /// The value of `ignore_app_errors` during the step.
    pub ignored_patterns: Vec<String>,
}

pub(super) struct Step {
    /// The index among the attempt's steps.
    pub index: usize,
    pub command: Command,
    pub description: String,
    start_time: Instant,
    source: ResolutionSource,
    has_element: bool,
}

impl StepLog {
    /// Sets what resolved the innermost step. The default is the local resolver.
    pub fn set_resolution_source(&mut self, source: ResolutionSource) {
        if let Some(step) = self.open_steps.last_mut() {
            step.source = source;
        }
    }

    /// Reports the elements that the innermost step matched. Only a step's first call has an effect,
    /// so a step names its target rather than an option or a drop zone.
    pub(in crate::commands) fn report_elements(
        &mut self,
        context: &CallContext,
        elements: &[ResolvedElement],
    ) {
        let Some(step) = self.open_steps.last_mut() else { return };
        if elements.is_empty() || std::mem::replace(&mut step.has_element, true) {
            return;
        }
        let local_phrase = match (step.command, elements) {
            (Command::Find | Command::Extract, [element]) => find_local_phrase(element),
            _ => None,
        };
        let element = format_elements(elements, context.secrets());
        context.emitter().emit(StepEvent::ElementMatched { element, local_phrase });
    }

    /// The number of steps that have begun.
    pub(in crate::commands) fn step_count(&self) -> u64 {
        self.step_count
    }

    /// The last action that began at or before `time`.
    pub(in crate::commands) fn find_action(&self, time: Instant) -> Option<&ActionRecord> {
        self.actions.iter().rfind(|action| action.start_time <= time)
    }

    /// Records that the current step, if it is an action, has waited for the previous one.
    pub(super) fn mark_action_ready(&mut self) {
        let is_action = self.open_steps.last().is_some_and(|step| step.command.is_action());
        if let Some(action) = self.actions.last_mut().filter(|_| is_action) {
            action.ready_time.get_or_insert_with(Instant::now);
        }
    }

    pub(super) fn get_current_step(&self) -> Option<&Step> {
        self.open_steps.last()
    }

    pub(super) fn begin_step(
        &mut self,
        context: &CallContext,
        command: Command,
        description: &str,
    ) {
        let index = context.emitter().count_steps();
        self.step_count += 1;
        self.last_error = None;
        self.actions.extend(command.is_action().then(|| ActionRecord {
            step_index: index,
            command,
            location: context.location().clone(),
            start_time: Instant::now(),
            ready_time: None,
            ignored_patterns: context.options().run.ignore_app_errors.clone(),
        }));
        self.open_steps.push(Step {
            index,
            command,
            description: description.into(),
            start_time: Instant::now(),
            source: ResolutionSource::Local,
            has_element: false,
        });
        context.emitter().emit(StepEvent::StepStarted {
            action: command.as_str(),
            description: description.into(),
            at: context.location().clone(),
            logged: context.options().run.logging,
        });
    }

    /// Reports a failure outside any command as a step, and returns its index.
    pub(in crate::commands) fn add_failed_statement(
        &mut self,
        context: &CallContext,
        action: &'static str,
        description: &str,
        error: &str,
    ) -> usize {
        let index = context.emitter().count_steps();
        self.last_error = Some(error.into());
        context.emitter().emit(StepEvent::StatementFailed {
            action,
            description: description.into(),
            at: context.location().clone(),
            error: error.into(),
        });
        index
    }

    /// Takes the error of the step that has just ended.
    pub(in crate::commands) fn take_last_error(&mut self) -> Option<String> {
        self.last_error.take()
    }

    /// Closes and returns the innermost step.
    pub(super) fn end_step(
        &mut self,
        context: &CallContext,
        error: Option<String>,
    ) -> Option<Step> {
        let step = self.open_steps.pop()?;
        let duration = step.start_time.elapsed();
        self.last_error.clone_from(&error);
        context.emitter().emit(StepEvent::StepFinished { duration, by: step.source, error });
        Some(step)
    }
}
