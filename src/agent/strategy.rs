//! Selects replay or model execution, falls back from the first to the second, and queues the
//! resulting recording.

use super::controller::Controller;
use super::judge::{CRITERIA_HELP, CriterionResult, evaluate_criteria, find_gating_failure};
use super::oracles::{OracleResult, evaluate_oracles, is_goal_gating};
use super::recorder::{build_alert_patterns, build_postcondition, build_steps};
use super::recording::{Criterion, Postcondition, Recording, TREE_VERSION};
use super::replay::{ReplayOutcome, ResumeState, replay_recording};
use super::store::find_unresolved_secret;
use super::task::{TaskContext, append_prompt_file, build_assertion_error};
use super::vars::get_option_values;
use crate::config::{AgentOptions, HealMode, Tier};
use crate::driver::Wait;
use crate::error::{Error, ErrorKind, Result};
use crate::event::ResolutionSource;
use crate::model::ModelClient;
use crate::tree::Tree;

pub struct TaskSuccess {
    pub tier: Tier,
    pub oracles: Vec<OracleResult>,
    pub criteria: Vec<CriterionResult>,
}

/// Replays `recording` if it is usable, and otherwise runs the task with a model.
pub fn execute_task(
    context: &mut TaskContext,
    recording: Option<Recording>,
    occurrence: u32,
) -> Result<TaskSuccess> {
    let (options, is_recorded) = (context.options(), recording.is_some());
    let reason = match validate_recording(options, recording) {
        Ok(recording) => {
            context.initialize()?;
            return run_replay(context, recording);
        }
        Err(reason) => reason,
    };
    tracing::debug!(reason, "the task requires a model");
    let client = context.get_controller_client()?;
    let client = client.ok_or_else(|| build_model_required_error(context, &reason))?;
    // Report an unreadable `judge_prompt` before any model call.
    append_prompt_file("", options.judge_prompt.as_deref())?;
    if is_recorded && options.force_tier != Some(Tier::Llm) {
        context.emit_notice(format!("The recording is not used, because {reason}."));
    }
    context.initialize()?;
    context.settle_start_tree()?;
    run_with_model(context, client, ResumeState::default(), occurrence)
}

/// The error completes "The task requires a model, because ...".
fn validate_recording(
    options: &AgentOptions,
    recording: Option<Recording>,
) -> Result<Recording, String> {
    if options.force_tier == Some(Tier::Llm) {
        return Err("`force_tier` is \"llm\"".into());
    }
    let recording = recording.ok_or("it has no recording")?;
    if let Some(mismatch) = recording.find_vars_mismatch(&get_option_values(options)) {
        return Err(mismatch);
    }
    match find_unresolved_secret(&recording) {
        Some(placeholder) => Err(format!("this run has not read {placeholder}")),
        None => Ok(recording),
    }
}

fn run_replay(context: &mut TaskContext, mut recording: Recording) -> Result<TaskSuccess> {
    let options = context.options();
    let healing = match (options.force_tier, options.replay_heal) {
        (Some(Tier::Replay), _) => HealMode::Off,
        (Some(Tier::ReplayWithHeal), HealMode::Off) => HealMode::Deterministic,
        (_, healing) => healing,
    };
    context.session().steps.set_resolution_source(ResolutionSource::Replay);
    let has_healed = match replay_recording(context, &mut recording, healing)? {
        ReplayOutcome::Passed { has_healed } => has_healed,
        ReplayOutcome::Diverged { cause, resume_state } => {
            let client = context.get_controller_client()?;
            let Some(client) = client.filter(|_| options.allow_llm_fallback) else {
                return Err(cause);
            };
            context.emit_notice(format!("{cause} Falling back to the model."));
            return run_with_model(context, client, resume_state, recording.occurrence);
        }
    };
    let snapshot = match options.criteria.is_empty() {
        true => context.take_snapshot(Wait::Nothing)?,
        false => context.take_result_snapshot()?,
    };
    let criteria = evaluate_criteria(context, &snapshot, &recording.criteria, None)?;
    if let Some(failure) = find_gating_failure(options, &criteria) {
        return Err(build_assertion_error(failure).with_help(CRITERIA_HELP));
    }
    let tier = if has_healed { Tier::ReplayWithHeal } else { Tier::Replay };
    let success = finish_task(context, tier, None, criteria)?;
    let view = context.get_recorded_view(&snapshot.tree);
    let new_criteria = record_criteria(context, &view, &success.criteria);
    if has_healed {
        context.session().steps.set_resolution_source(ResolutionSource::Heal);
    }
    if options.record && (has_healed || !new_criteria.is_empty()) {
        recording
            .criteria
            .retain(|old| new_criteria.iter().all(|new| new.assertion != old.assertion));
        recording.criteria.extend(new_criteria);
        context.replays().queue_recording(recording);
    }
    Ok(success)
}

fn run_with_model(
    context: &mut TaskContext,
    client: ModelClient,
    resume_state: ResumeState,
    occurrence: u32,
) -> Result<TaskSuccess> {
    context.set_tree_version(TREE_VERSION);
    let options = context.options();
    context.session().steps.set_resolution_source(ResolutionSource::Model);
    let (actions, result) = Controller::new(context, client, &resume_state)?.run()?;
    let goal_failure = (!result.goal.is_true).then_some(result.goal.reasoning);
    let evidence = if result.goal.is_true { result.goal.evidence } else { Vec::new() };
    let success = finish_task(context, Tier::Llm, goal_failure, result.criteria)?;
    if !options.record || !options.element_grounding {
        return Ok(success);
    }
    let postcondition = build_postcondition(context, &result.tree, &evidence);
    let reason = match build_steps(context, &actions) {
        Ok(steps) if !postcondition.is_empty() || !is_goal_gating(options) => {
            let recording = Recording {
                task: context.template().into(),
                occurrence,
                tree_version: TREE_VERSION,
                vars: get_option_values(options),
                steps: [resume_state.into_completed_steps(), steps].concat(),
                postcondition,
                alerts: Some(build_alert_patterns(context)),
                criteria: record_criteria(context, &result.tree, &success.criteria),
            };
            context.replays().queue_recording(recording);
            return Ok(success);
        }
        Ok(_) => "no element on the page verifies its result".into(),
        Err(reason) => reason,
    };
    context.emit_notice(format!("The task was not recorded, because {reason}."));
    Ok(success)
}

/// Reports the advisory criteria that failed, and evaluates the oracles.
fn finish_task(
    context: &mut TaskContext,
    tier: Tier,
    goal_failure: Option<String>,
    criteria: Vec<CriterionResult>,
) -> Result<TaskSuccess> {
    for CriterionResult { assertion, actual, .. } in criteria.iter().filter(|result| !result.passed)
    {
        context.emit_notice(format!("The advisory criterion \"{assertion}\" failed. {actual}"));
    }
    Ok(TaskSuccess { tier, oracles: evaluate_oracles(context, goal_failure)?, criteria })
}

/// Converts the `results` that required a model into criteria that a replay can check without one.
fn record_criteria(
    context: &mut TaskContext,
    tree: &Tree,
    results: &[CriterionResult],
) -> Vec<Criterion> {
    let pairs = context.options().criteria.iter().zip(results);
    let criteria = pairs.filter_map(|(assertion, result)| {
        let evidence = result.evidence.as_ref()?;
        let postcondition = result.passed.then(|| build_postcondition(context, tree, evidence));
        // An empty postcondition would always pass.
        let is_vacuous = postcondition.as_ref().is_some_and(Postcondition::is_empty);
        (!is_vacuous).then(|| Criterion { assertion: assertion.clone(), postcondition })
    });
    criteria.collect()
}

fn build_model_required_error(context: &mut TaskContext, reason: &str) -> Error {
    let message = format!("The task \"{}\" requires a model, because {reason}.", context.task());
    let help = if context.are_models_disabled() {
        "With `replay_heal: \"off\"` and `allow_llm_fallback: false` no model is called. \
         Record the task once with `--set force_tier=llm`."
    } else if context.session().models.is_offline() {
        "Run it once without `--offline`, and commit the file that it writes in `replays/`."
    } else {
        "Run it once with TD_MODEL=provider/name or the `model` option, and commit the file that \
         it writes in `replays/`."
    };
    Error::new(ErrorKind::ModelRequired, message).with_help(help)
}
