//! Replays a recording. It takes no screenshots, and uses the same timeouts as scripted steps.

use std::sync::Arc;

use super::action::{self, Action, ActionError};
use super::conditions::{find_unexpected_alert, wait_for_effect, wait_for_postcondition};
use super::pattern;
use super::recorder::build_url_pattern;
use super::recording::{Precondition, Recording, Step};
use super::resolve::{ResolvedStep, format_match_count, resolve_step};
use super::target::Target;
use super::task::{TaskContext, build_assertion_error};
use super::vars::{Vars, restore_numbers};
use crate::commands::{Element, ResolvedElement};
use crate::config::HealMode;
use crate::driver::Wait;
use crate::error::{ActionFailure, Error, ErrorKind, Result};
use crate::event::{ResolutionSource, StepEvent};
use crate::tree::{Role, Tree};

const RERECORD_HELP: &str =
    "If the app is correct, record the task again: run it once with `--set force_tier=llm`.";

pub enum ReplayOutcome {
    /// The final postcondition is satisfied.
    Passed { has_healed: bool },
    /// The replay cannot continue, but the controller can resume the task.
    Diverged { cause: Error, resume_state: ResumeState },
}

/// The progress of a replay, from which the controller resumes.
#[derive(Default)]
pub struct ResumeState {
    completed_steps: Vec<Step>,
    remaining_steps: Vec<Step>,
    /// The completed steps as entries of the controller's history.
    history: Vec<String>,
}

struct Replayer<'a, 'b> {
    context: &'a mut TaskContext<'b>,
    /// Healed steps are updated in place.
    recording: &'a mut Recording,
    healing: HealMode,
    has_healed: bool,
}

/// Why a step stopped the replay.
enum StopReason {
    /// The action was not executed.
    Blocked(Error),
    /// The action was executed, and its effect differs from the recorded one.
    UnexpectedEffect(Error),
    /// The app failed. There is no fallback, because a model could work around the defect.
    Failed(Error),
}

/// Replays `recording`, and updates the steps that it heals.
pub fn replay_recording(
    context: &mut TaskContext,
    recording: &mut Recording,
    healing: HealMode,
) -> Result<ReplayOutcome> {
    context.set_tree_version(recording.tree_version);
    context.detect_coincidental_vars(recording.vars.clone().into_iter());
    Replayer { context, recording, healing, has_healed: false }.run()
}

impl ResumeState {
    pub fn history(&self) -> &[String] {
        &self.history
    }

    pub fn into_completed_steps(self) -> Vec<Step> {
        self.completed_steps
    }

    /// Whether `action` is not idempotent, repeats a completed step, and matches no remaining step.
    /// `url` is the normalized URL of `tree`.
    pub fn is_duplicate_action(
        &self,
        action: &Action,
        tree: &Arc<Tree>,
        url: &str,
        vars: &Vars,
    ) -> bool {
        let node = action.element.as_ref().and_then(|element| element.find_index(tree).ok());
        let matches_action = |step: &Step| {
            let step = vars.expand_all(step);
            let is_same_target = match (&step.target, node) {
                (Some(target), Some(node)) => target.find_nodes(tree).iter().any(|&found| {
                    tree.subtree(node).contains(&found) || tree.subtree(found).contains(&node)
                }),
                _ => true,
            };
            let url_pattern = &step.precondition.url;
            let is_same_page = url_pattern.is_empty() || pattern::matches(url_pattern, url);
            (step.command == action.command && step.text == action.text && !step.optional)
                && restore_numbers(step.args) == action.args
                && (is_same_page && is_same_target)
        };
        let is_navigation = |step: &Step| is_link_click(step) && !step.postcondition.url.is_empty();
        action::is_non_idempotent(&action.command)
            && self.completed_steps.iter().any(|step| !is_navigation(step) && matches_action(step))
            && !self.remaining_steps.iter().any(matches_action)
    }
}

impl Replayer<'_, '_> {
    fn run(mut self) -> Result<ReplayOutcome> {
        let (mut pending_dismissals, mut before_last_step) = (Vec::new(), None);
        for index in 0..self.recording.steps.len() {
            if self.recording.steps[index].optional {
                pending_dismissals.push(index);
                self.dismiss_overlays(&mut pending_dismissals)?;
                continue;
            }
            self.dismiss_overlays(&mut pending_dismissals)?;
            let mut result = self.run_step(index)?;
            // An overlay may have appeared while the step was waiting.
            if matches!(result, Err(StopReason::Blocked(_)))
                && self.dismiss_overlays(&mut pending_dismissals)?
            {
                result = self.run_step(index)?;
            }
            let (cause, completed_count) = match result {
                Ok(tree) => {
                    before_last_step = Some(tree);
                    continue;
                }
                Err(StopReason::Failed(cause)) => return Err(self.build_step_error(index, &cause)),
                Err(StopReason::Blocked(cause)) => (cause, index),
                Err(StopReason::UnexpectedEffect(cause)) => (cause, index + 1),
            };
            return Ok(ReplayOutcome::Diverged {
                cause: self.build_step_error(index, &cause),
                resume_state: self.build_resume_state(index, completed_count),
            });
        }
        let postcondition = &self.recording.postcondition;
        let result =
            wait_for_postcondition(self.context, postcondition, before_last_step.as_ref())?;
        let failure = result.err().or_else(|| {
            let alert = find_unexpected_alert(self.context, self.recording.alerts.as_ref()?)?;
            Some(format!(
                "failed. The last step opened an alert that was not recorded: \"{alert}\"."
            ))
        });
        let Some(failure) = failure else {
            return Ok(ReplayOutcome::Passed { has_healed: self.has_healed });
        };
        let message = format!("The replay completed, but its final check {failure}");
        Err(build_assertion_error(message).with_help(RERECORD_HELP))
    }

    /// Runs each optional step in `pending` whose target is present, and removes its index. Returns
    /// whether any step ran.
    fn dismiss_overlays(&mut self, pending: &mut Vec<usize>) -> Result<bool> {
        let initial_count = pending.len();
        for index in pending.clone() {
            let tree = self.context.take_snapshot(Wait::Ready)?.tree;
            let step = self.expand_step(index);
            let view = self.context.get_recorded_view(&tree);
            let nodes = step.target.as_ref().map(|target| target.find_nodes(&view));
            if let Some(&[node]) = nodes.as_deref() {
                let action = build_action(step, &tree, Some(node), None, ResolutionSource::Replay);
                self.context.execute_action(&action, &tree).map_err(ActionError::into_error)?;
                pending.retain(|pending_index| *pending_index != index);
            }
        }
        Ok(pending.len() < initial_count)
    }

    /// Runs the step at `index`. Returns the snapshot taken before its action.
    fn run_step(&mut self, index: usize) -> Result<Result<Arc<Tree>, StopReason>> {
        tracing::debug!(index, command = self.recording.steps[index].command, "replaying a step");
        let ResolvedStep { tree, node, healed_change } =
            match resolve_step(self.context, &self.recording.steps[index], self.healing)? {
                Ok(resolved) => resolved,
                Err(cause) => return Ok(Err(StopReason::Blocked(cause))),
            };
        let step = self.expand_step(index);
        let mut drop_node = None;
        if let Some(drop_target) = &step.drop_target {
            let nodes = drop_target.find_nodes(&self.context.get_recorded_view(&tree));
            if nodes.len() != 1 {
                let cause = build_assertion_error(format_match_count(drop_target, nodes.len()));
                return Ok(Err(StopReason::Blocked(cause)));
            }
            drop_node = Some(nodes[0]);
        }
        let source =
            if healed_change.is_some() { ResolutionSource::Heal } else { ResolutionSource::Replay };
        if let (Some(change), Some(node)) = (healed_change, node) {
            self.heal_step(index, &self.context.get_recorded_view(&tree), node, &change);
        }
        let redirect_count = self.context.get_auth_redirect_count();
        let action = build_action(step, &tree, node, drop_node, source);
        if let Err(error) = self.context.execute_action(&action, &tree) {
            return match error {
                ActionError::Failed(cause) if cause.is_fatal() => Err(cause),
                ActionError::Failed(cause) if !is_failure_before_input(&action, &cause) => {
                    Ok(Err(StopReason::Failed(cause)))
                }
                error => Ok(Err(StopReason::Blocked(error.into_error()))),
            };
        }
        // An auth redirect occurred before the action ran.
        if self.context.get_auth_redirect_count() != redirect_count
            && action::is_ui_action(&action.command)
        {
            return self.run_step(index);
        }
        let is_last = self.recording.steps[index + 1..].iter().all(|step| step.optional);
        let run_options = &self.context.session().options().run;
        let timeout = if is_last { run_options.assert_timeout } else { run_options.find_timeout };
        let step = &self.recording.steps[index];
        let Some(failure) = wait_for_effect(self.context, &step.postcondition, &tree, timeout)?
        else {
            return Ok(Ok(tree));
        };
        if let Some(url) = self.context.take_blocked_url() {
            let message =
                format!("{url} is outside the allowed domains. Add its host to `allowed_domains`.");
            return Ok(Err(StopReason::Failed(build_assertion_error(message))));
        }
        // After an auth redirect, a link click is safe to repeat. A form submission is not.
        if self.context.get_auth_redirect_count() != redirect_count && is_link_click(step) {
            return self.run_step(index);
        }
        let cause = build_assertion_error(format!(
            "The recorded effect did not occur within {} ms: {}",
            timeout.as_millis(),
            failure.mismatch
        ));
        Ok(Err(if failure.has_changed && !is_last {
            StopReason::UnexpectedEffect(cause)
        } else {
            StopReason::Failed(cause)
        }))
    }

    /// Reports `change`, and points the step at `index` to `node`.
    fn heal_step(&mut self, index: usize, tree: &Tree, node: usize, change: &str) {
        let message = format!("Healed step {}, {}. {change}", index + 1, self.format_step(index));
        self.context.session().config().emitter.emit(StepEvent::Healed(message));
        self.has_healed = true;
        let (step, vars) = (&mut self.recording.steps[index], self.context.vars().clone());
        if let Some(target) = Target::from_node(tree, node, &vars, false) {
            step.precondition = Precondition::new(&target, tree, node, &vars);
            step.precondition.url = build_url_pattern(self.context, &tree.url, &vars);
            step.target = Some(target);
        }
    }

    fn build_resume_state(&self, stop_index: usize, completed_count: usize) -> ResumeState {
        let (completed_steps, remaining_steps) = self.recording.steps.split_at(completed_count);
        let history = (0..completed_count)
            .filter(|&index| !completed_steps[index].optional)
            .map(|index| format!("{}. Done.", self.format_step(index)))
            .collect();
        let mut completed_steps = completed_steps.to_vec();
        // The recorded effect of this step is obsolete. The final postcondition verifies the new one.
        if let Some(step) = completed_steps.get_mut(stop_index) {
            step.postcondition = Default::default();
        }
        ResumeState { completed_steps, remaining_steps: remaining_steps.to_vec(), history }
    }

    fn expand_step(&self, index: usize) -> Step {
        self.context.vars().expand_all(&self.recording.steps[index])
    }

    fn format_step(&self, index: usize) -> String {
        let Step { command, target, text, .. } = self.expand_step(index);
        let target = target.map(|target| format!(" {target}")).unwrap_or_default();
        let text = if text.is_empty() { text } else { format!(" with \"{text}\"") };
        format!("{command}{target}{text}")
    }

    fn build_step_error(&self, index: usize, cause: &Error) -> Error {
        let step = self.format_step(index);
        let message = format!("The replay stopped at step {}, {step}. {cause}", index + 1);
        Error::new(cause.kind().clone(), message).with_help(RERECORD_HELP)
    }
}

fn build_action(
    step: Step,
    tree: &Arc<Tree>,
    node: Option<usize>,
    drop_node: Option<usize>,
    source: ResolutionSource,
) -> Action {
    let build_element = |target: &Option<Target>, node: Option<usize>| {
        let node = node?;
        let description = match source {
            ResolutionSource::Heal => tree.format_node(node),
            _ => target.as_ref()?.to_string(),
        };
        Some(Element::new(
            &description,
            ResolvedElement { source, ..ResolvedElement::from_node(tree, node) },
        ))
    };
    Action {
        element: build_element(&step.target, node),
        drop_target: build_element(&step.drop_target, drop_node),
        command: step.command,
        text: step.text,
        args: restore_numbers(step.args),
    }
}

fn is_link_click(step: &Step) -> bool {
    step.command == "click" && step.target.as_ref().is_some_and(|target| target.role == Role::Link)
}

/// Whether `action` failed with `error` before it sent any input. Commands check actionability
/// first, but `check` and `uncheck` also fail after a click that did not change the state.
fn is_failure_before_input(action: &Action, error: &Error) -> bool {
    match error.kind() {
        _ if !action::is_built_in(&action.command) => false,
        ErrorKind::Action { .. } if action.command.ends_with("check") => {
            error.action_failure() == Some(ActionFailure::Covered)
        }
        ErrorKind::Action { .. } | ErrorKind::ElementNotFound { .. } => true,
        _ => false,
    }
}
