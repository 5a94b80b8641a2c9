//! The agent loop: take a snapshot, request a plan, execute its actions and run the judge.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::action::{Action, ActionError, ExecutedAction, is_ui_action};
use super::judge::{self, JudgeResult};
use super::loop_detector::{LoopDetector, hash_page_state};
use super::plan::{self, Plan};
use super::replay::ResumeState;
use super::serialization::{iter_strings, map_argument_strings, to_json};
use super::store::find_secret_placeholders;
use super::task::{TaskContext, append_prompt_file, build_assertion_error};
use super::text_snapshot::TextSnapshot;
use crate::commands::{self, Poll, Snapshot};
use crate::config::JudgeFrequency;

use crate::driver::{HistoryAction, Wait};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{ModelClient, Part, PromptContext, PromptRunner, Sampling};
use crate::tree::{Tree, truncate_text};

/// Maximum number of history entries in a prompt.
const MAX_HISTORY_ENTRIES: usize = 60;

const MAX_HISTORY_ENTRY_CHARS: usize = 1000;

/// How long to wait for a page change after an empty plan, before requesting the next one.
const IDLE_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Controller<'a, 'b> {
    context: &'a mut TaskContext<'b>,
    client: ModelClient,
    instructions: String,
    resume_state: &'a ResumeState,
    /// The outcome of each action and judge evaluation, as text for the prompt.
    history: Vec<String>,
    previous_screenshots: VecDeque<Part>,
    executed_actions: Vec<ExecutedAction>,
}

#[derive(Debug, PartialEq)]
enum ActionOutcome {
    Completed,
    /// The replay had already executed the action.
    Skipped,
    Refused,
    Failed,
}

/// The settled page between two steps.
struct PageState {
    snapshot: Snapshot,
    prompt_context: PromptContext,
    hash: u64,
}

impl<'a, 'b> Controller<'a, 'b> {
    pub fn new(
        context: &'a mut TaskContext<'b>,
        client: ModelClient,
        resume_state: &'a ResumeState,
    ) -> Result<Self> {
        let options = context.options();
        let instructions = plan::build_instructions(options);
        Ok(Self {
            context,
            client,
            instructions: append_prompt_file(&instructions, options.controller_prompt.as_deref())?,
            resume_state,
            history: resume_state.history().to_vec(),
            previous_screenshots: VecDeque::new(),
            executed_actions: Vec::new(),
        })
    }

    /// Runs until the judge accepts the task. Returns the executed actions and the judge's result.
    pub fn run(mut self) -> Result<(Vec<ExecutedAction>, JudgeResult)> {
        let options = self.context.options();
        let mut page = self.capture_page_state()?;
        let (mut loop_detector, mut step_count) = (LoopDetector::new(page.hash), 0);
        while step_count < options.max_steps.get() {
            let redirect_count = self.context.get_auth_redirect_count();
            let Plan { actions, mut is_done } = self.request_plan(&page)?;
            let mut has_ui_action = false;
            for action in &actions {
                let outcome = self.run_action(action)?;
                has_ui_action |=
                    matches!(outcome, ActionOutcome::Completed | ActionOutcome::Failed)
                        && is_ui_action(&action.command);
                if matches!(outcome, ActionOutcome::Refused | ActionOutcome::Failed) {
                    is_done = false;
                    break;
                }
            }
            if actions.is_empty() && !is_done {
                self.wait_for_change(&page.snapshot.tree)?;
            }
            page = self.capture_page_state()?;
            if self.context.get_auth_redirect_count() != redirect_count {
                self.history.push("The session was lost, and has been signed in again.".into());
                continue;
            }
            step_count += 1;
            // A plan that only reports completion counts against `tries` instead.
            if !(is_done && actions.is_empty()) {
                let descriptions = actions.iter().map(Action::to_string).collect();
                loop_detector.record_step(descriptions, has_ui_action, page.hash);
            }
            let is_judge_due = match options.judge_frequency {
                JudgeFrequency::EveryNSteps(count) => step_count % count == 0,
                JudgeFrequency::OnStagnation(count) => {
                    has_ui_action && loop_detector.count_stagnant_steps() >= count
                }
            };
            if is_done || is_judge_due {
                let result =
                    judge::judge_task(self.context, &page.snapshot, &page.prompt_context, is_done)?;
                let Some(failure_reason) = result.failure_reason.clone() else {
                    return Ok((self.executed_actions, result));
                };
                if self.context.try_count() >= options.tries.get() {
                    let error = build_assertion_error(failure_reason);
                    let has_failed_criterion = !result.criteria.is_empty();
                    return Err(if has_failed_criterion {
                        error.with_help(judge::CRITERIA_HELP)
                    } else {
                        error
                    });
                }
                self.history.push(failure_reason);
            }
            if loop_detector.is_looping() {
                let message = "Loop detected: the agent repeatedly reached the same page state.";
                return Err(self.build_error(ErrorKind::Loop, message));
            }
        }
        let message = format!("The task did not complete within `max_steps` ({step_count}).");
        Err(self.build_error(ErrorKind::Timeout, &message))
    }

    /// Waits up to [`IDLE_TIMEOUT`] for a snapshot that differs from `tree`.
    fn wait_for_change(&mut self, tree: &Arc<Tree>) -> Result<()> {
        self.context.retry_until(Wait::Change, IDLE_TIMEOUT, |_, attempt| {
            match Arc::ptr_eq(tree, &attempt.snapshot.tree) {
                true => attempt.retry_or_else(|| Ok(())),
                false => Ok(Poll::Ready(())),
            }
        })
    }

    /// Builds an error from `message` and the last history entry.
    fn build_error(&self, kind: ErrorKind, message: &str) -> Error {
        match self.history.last() {
            Some(entry) => Error::new(kind, format!("{message} Last result: {entry}")),
            None => Error::new(kind, message),
        }
    }

    fn capture_page_state(&mut self) -> Result<PageState> {
        let snapshot = self.context.take_result_snapshot()?;
        let tree = snapshot.tree.clone();
        let include_elements = self.context.options().element_grounding;
        let prompt_context =
            self.context.build_prompt_context(&self.client, &tree, include_elements)?;
        let url = self.context.normalize_url(&tree.url);
        let hash = hash_page_state(&url, &tree, prompt_context.screenshot());
        Ok(PageState { snapshot, prompt_context, hash })
    }

    fn request_plan(&mut self, page: &PageState) -> Result<Plan> {
        let PageState { snapshot: Snapshot { tree, .. }, prompt_context, .. } = page;
        let (options, defaults) = (self.context.options(), self.context.get_default_sampling());
        let sampling = Sampling {
            temperature: options.generation.temperature.or(defaults.temperature),
            effort: options.generation.effort_level.map(|level| level.0),
            ..defaults
        };
        let runner = PromptRunner { client: &self.client, context: prompt_context, sampling };
        let schema = plan::build_schema(options);
        let mut request =
            runner.build_request("plan", schema, &self.instructions, self.build_prompt());
        let history_depth = options.screenshot_history_depth as usize;
        if history_depth == 0 && options.element_grounding {
            request.parts.retain(|part| matches!(part, Part::Text(_)));
        }
        let screenshots = &mut self.previous_screenshots;
        screenshots.drain(..screenshots.len().saturating_sub(history_depth.saturating_sub(1)));
        if !screenshots.is_empty() {
            let history_header = Part::Text("Earlier screens, the oldest first:\n".into());
            let current_header = Part::Text("The screen now:\n".into());
            let parts = [history_header].into_iter().chain(screenshots.clone());
            request.parts.splice(..0, parts.chain([current_header]));
        }
        screenshots.extend(prompt_context.screenshot().cloned());
        self.client
            .send_request(request, |response| plan::parse_plan(response, prompt_context, tree))
    }

    fn build_prompt(&self) -> String {
        let (options, vars) = (self.context.options(), self.context.vars());
        let mut prompt = format!("Task: {}", self.context.task());
        for (name, value) in &options.vars {
            prompt += &format!("\nThe value of {name} is {}.", Value::from(value.0.as_str()));
        }
        for assertion in &options.criteria {
            prompt += &format!("\nAt the end, this should hold: {}", vars.expand(assertion));
        }
        if !self.history.is_empty() {
            prompt += "\nSo far:";
        }
        for entry in &self.history[self.history.len().saturating_sub(MAX_HISTORY_ENTRIES)..] {
            let entry = entry.replace('\n', " ");
            prompt += &format!("\n- {}", truncate_text(&entry, MAX_HISTORY_ENTRY_CHARS));
        }
        prompt
    }

    /// Executes `planned`, and adds its outcome to the history.
    fn run_action(&mut self, planned: &Action) -> Result<ActionOutcome> {
        let before = self.context.take_snapshot(Wait::Settled)?.tree;
        let redirect_count = self.context.get_auth_redirect_count();
        let result = match self.execute_unless_replayed(planned, &before) {
            Err(ActionError::Failed(error))
                if error.is_fatal() || matches!(error.kind(), ErrorKind::Model { .. }) =>
            {
                return Err(error);
            }
            result => result,
        };
        let (outcome, summary) = match (self.revert_forbidden_navigation(&before)?, result) {
            (Some(url), _) => (
                ActionOutcome::Refused,
                format!("Refused: it led to {url}, outside the allowed domains."),
            ),
            (_, Err(ActionError::Refused(error))) => {
                (ActionOutcome::Refused, error.message().into())
            }
            (_, Err(ActionError::Failed(error))) => {
                (ActionOutcome::Failed, format!("Failed (false): {error}"))
            }
            (_, Ok(None)) => {
                (ActionOutcome::Skipped, "Refused: it has already taken effect.".into())
            }
            (_, Ok(Some((executed, _))))
                if self.context.get_auth_redirect_count() != redirect_count
                    && has_no_effect(&executed) =>
            {
                (ActionOutcome::Failed, "It had no effect.".into())
            }
            (_, Ok(Some((executed, value)))) => {
                self.executed_actions.extend((planned.command != "assert").then_some(executed));
                let summary =
                    if value.is_null() { "Done.".into() } else { format!("Gave {value}.") };
                (ActionOutcome::Completed, summary)
            }
        };
        tracing::debug!(command = planned.command, ?outcome, "agent action finished");
        let entry = format!("{planned}. {summary}");
        if matches!(outcome, ActionOutcome::Refused | ActionOutcome::Skipped) {
            self.context.emit_notice(entry.clone());
        }
        self.history.push(entry);
        Ok(outcome)
    }

    /// Returns the executed action and its value, or `None` if the replay already executed it.
    fn execute_unless_replayed(
        &mut self,
        planned: &Action,
        before: &Arc<Tree>,
    ) -> Result<Option<(ExecutedAction, Value)>, ActionError> {
        let url = self.context.normalize_url(&before.url);
        let action = self.expand_placeholders(planned, before)?;
        if self.resume_state.is_duplicate_action(&action, before, &url, self.context.vars()) {
            return Ok(None);
        }
        let mut executed = ExecutedAction::new(action, before, self.context.vars())?;
        let value = self.context.execute_action(&executed.action, before)?;
        executed.after = self.context.take_snapshot(Wait::Settled)?.tree;
        Ok(Some((executed, value)))
    }

    /// Expands the variables and secrets in `planned`. Refuses a secret that is not in the task, its
    /// variables or the page, so that prompt injection cannot make the model type it.
    fn expand_placeholders(
        &mut self,
        planned: &Action,
        tree: &Tree,
    ) -> Result<Action, ActionError> {
        let secrets = self.context.session().secrets().clone();
        let vars = self.context.vars();
        let inputs = to_json(&(&planned.text, &planned.args));
        let requested: Vec<_> = iter_strings(&inputs).flat_map(find_secret_placeholders).collect();
        if !requested.is_empty() {
            let snapshot = TextSnapshot::new(tree);
            let mut sources = vec![self.context.task(), &tree.url];
            sources.extend(vars.values().values().map(String::as_str));
            sources.extend(snapshot.lines().iter().map(|line| line.item.text.as_str()));
            let is_unavailable = |placeholder: &&str| {
                let secret = secrets.expand_placeholders(placeholder);
                !sources.iter().any(|text| text.contains(&secret))
            };
            if let Some(placeholder) = requested.into_iter().find(is_unavailable) {
                let reason = format!("the task has no {placeholder}");
                return Err(ActionError::refuse(placeholder, &reason));
            }
        }
        let expand = |text: &str| secrets.expand_placeholders(&vars.expand(text));
        let args = map_argument_strings(&planned.args, &expand);
        Ok(Action { text: expand(&planned.text), args, ..planned.clone() })
    }

    /// If the last action navigated outside the allowlist, restores the page of `before` and returns
    /// the forbidden URL.
    fn revert_forbidden_navigation(&mut self, before: &Tree) -> Result<Option<Url>> {
        let find_forbidden_url = |context: &mut TaskContext| -> Result<Option<Url>> {
            let url = Url::parse(&context.take_snapshot(Wait::Settled)?.tree.url).ok();
            Ok(url.filter(|url| url.as_str() != before.url && context.is_forbidden_url(url)))
        };
        let current_url = find_forbidden_url(self.context)?;
        let blocked_url = self.context.take_blocked_url();
        // A blocked navigation leaves the page unchanged, unless it opened a tab.
        let Some(url) = current_url else { return Ok(blocked_url) };
        let is_new_tab =
            self.context.run_command(commands::list_tabs)?.iter().any(|tab| tab.url == before.url);
        let result = self.context.run_command(|session, context| match is_new_tab {
            true => commands::close_tab(session, context),
            false => commands::traverse_history(session, context, HistoryAction::Back),
        });
        if result.is_err() || find_forbidden_url(self.context)?.is_some() {
            self.context
                .run_command(|session, context| commands::open(session, context, &before.url))?;
        }
        Ok(Some(url))
    }
}

/// Whether `executed` is a UI action that neither changed the URL nor added any text.
fn has_no_effect(executed: &ExecutedAction) -> bool {
    let ExecutedAction { action, before, after, .. } = executed;
    is_ui_action(&action.command)
        && before.url == after.url
        && TextSnapshot::new(after).difference(&TextSnapshot::new(before)).is_empty()
}
