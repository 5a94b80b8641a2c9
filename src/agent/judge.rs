//! The judge: a model that receives the task and the page, but none of the controller's output.

use std::sync::Arc;

use serde::Serialize;

use super::conditions::{PENDING_WORK_MESSAGE, find_count_mismatch, find_mismatch};
use super::oracles::is_goal_gating;
use super::recording::Criterion;
use super::task::{TaskContext, append_prompt_file};
use crate::commands::{self, Scope, Snapshot};
use crate::config::{AgentOptions, AssertOptions};
use crate::error::{ErrorKind, Result};
use crate::model::{ModelClient, PromptContext, PromptRunner, VerdictResponse};
use crate::phrase::{Assertion, AssertionResult, AssertionScope};
use crate::tree::Tree;

const INSTRUCTIONS: &str = "Decide whether the claim is true, going by this screen alone. Numbers and \
names must match exactly. If the screen doesn't show enough to be sure, or shows an error, it does \
not hold. `evidence` has the numbers of the few elements that prove it, and that would be \
different if it were false: later runs will check just those. In `reasoning`, say in one or two \
sentences what you see, and what is missing.";

pub const CRITERIA_HELP: &str = "To report a false criterion without failing, add `gate_inline_verdicts: false` to the options.";

/// The result of one evaluation of the task.
pub struct JudgeResult {
    /// Why the agent must continue. `None` if the task is accepted.
    pub failure_reason: Option<String>,
    pub goal: VerdictResponse,
    /// The snapshot that was evaluated.
    pub tree: Arc<Tree>,
    pub criteria: Vec<CriterionResult>,
}

/// The result of one entry of the `criteria` option.
#[derive(Debug, Clone, Serialize)]
pub struct CriterionResult {
    #[serde(rename = "claim")]
    pub assertion: String,
    #[serde(rename = "holds")]
    pub passed: bool,
    /// A description of what the page shows.
    #[serde(skip)]
    pub actual: String,
    /// The nodes that the judge cited. `None` if no model was called.
    #[serde(skip)]
    pub evidence: Option<Vec<usize>>,
}

/// Evaluates the goal and the criteria on `snapshot`, using one of `tries`. `controller_context` is the
/// controller's prompt context for it, and `is_reported_done` is the `done` field of its plan.
pub fn judge_task(
    context: &mut TaskContext,
    snapshot: &Snapshot,
    controller_context: &PromptContext,
    is_reported_done: bool,
) -> Result<JudgeResult> {
    let (options, tree) = (context.options(), &snapshot.tree);
    let client = context.get_judge_client()?.expect("the controller's model is the default");
    let prompt_context =
        if options.element_grounding && options.judge_model == options.controller_model {
            controller_context
        } else {
            &context.build_prompt_context(&client, tree, true)?
        };
    context.increment_try_count();
    let assertion = format!("This task has been carried out in full: {}", context.task());
    let goal = request_verdict(context, &client, prompt_context, &assertion)?;
    let mut criteria = Vec::new();
    let failure_reason = if goal.is_true || (is_reported_done && !is_goal_gating(options)) {
        criteria = evaluate_criteria(context, snapshot, &[], Some((&client, prompt_context)))?;
        find_gating_failure(options, &criteria)
    } else {
        Some(format!("The judge found the task incomplete. {}", goal.reasoning).trim().into())
    };
    Ok(JudgeResult { failure_reason, goal, tree: tree.clone(), criteria })
}

/// Evaluates each criterion with the local resolver, else with its `recorded` postcondition, else
/// with a model. `judge` is a client and a prompt context for `snapshot`, if the caller has them.
pub fn evaluate_criteria(
    context: &mut TaskContext,
    snapshot: &Snapshot,
    recorded: &[Criterion],
    judge: Option<(&ModelClient, &PromptContext)>,
) -> Result<Vec<CriterionResult>> {
    let (options, tree) = (context.options(), &snapshot.tree);
    let mut results = Vec::new();
    for template in &options.criteria {
        let assertion = context.vars().expand(template);
        let is_local_enabled = context.session().options().model.local;
        let local_result = is_local_enabled
            .then(|| Assertion::parse(&assertion).evaluate(tree, AssertionScope::default()));
        let criterion = recorded.iter().find(|criterion| criterion.assertion == *template);
        let postcondition = criterion.map(|criterion| &criterion.postcondition);
        let (passed, actual, evidence) = match (local_result, postcondition) {
            (Some(AssertionResult::True { depends_on_absence: false }), _) => {
                (true, String::new(), None)
            }
            (Some(AssertionResult::True { .. }), _) => {
                let failure = confirm_absence(context, &assertion)?;
                (failure.is_none(), failure.unwrap_or_default(), None)
            }
            (Some(AssertionResult::False { actual }), _) => (false, actual, None),
            // Without a local result, it is unknown whether the criterion depends on an absence.
            _ if snapshot.has_pending_work() => (false, PENDING_WORK_MESSAGE.into(), None),
            (_, Some(Some(postcondition))) => {
                let mismatch = find_mismatch(context, postcondition, tree)
                    .or_else(|| find_count_mismatch(context, postcondition, tree));
                (mismatch.is_none(), mismatch.unwrap_or_default(), None)
            }
            (_, Some(None)) if !options.gate_inline_verdicts => {
                (false, "It was false when the task was recorded.".into(), None)
            }
            _ => match evaluate_with_model(context, &assertion, tree, judge)? {
                Some(verdict) => (verdict.is_true, verdict.reasoning, Some(verdict.evidence)),
                None => (false, "It cannot be evaluated without a model.".into(), None),
            },
        };
        results.push(CriterionResult { assertion, passed, actual, evidence });
    }
    Ok(results)
}

/// Runs a negative `assertion` as a step, which waits for pending work. Returns its failure.
fn confirm_absence(context: &mut TaskContext, assertion: &str) -> Result<Option<String>> {
    let result = context.run_command(|session, context| {
        commands::assert(session, context, assertion, &Scope::default(), &AssertOptions::default())
    });
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Assertion { .. }) => {
            Ok(Some(error.message().into()))
        }
        result => result.map(|()| None),
    }
}

/// Describes the first failed criterion, if `gate_inline_verdicts` is set.
pub fn find_gating_failure(options: &AgentOptions, results: &[CriterionResult]) -> Option<String> {
    let failed = results.iter().find(|result| !result.passed && options.gate_inline_verdicts)?;
    Some(format!("The criterion \"{}\" failed. {}", failed.assertion, failed.actual))
}

/// Returns `None` if no model is available.
fn evaluate_with_model(
    context: &mut TaskContext,
    assertion: &str,
    tree: &Tree,
    judge: Option<(&ModelClient, &PromptContext)>,
) -> Result<Option<VerdictResponse>> {
    if let Some((client, prompt_context)) = judge {
        return request_verdict(context, client, prompt_context, assertion).map(Some);
    }
    let Some(client) = context.get_judge_client()? else { return Ok(None) };
    let prompt_context = context.build_prompt_context(&client, tree, true)?;
    request_verdict(context, &client, &prompt_context, assertion).map(Some)
}

fn request_verdict(
    context: &mut TaskContext,
    client: &ModelClient,
    prompt_context: &PromptContext,
    assertion: &str,
) -> Result<VerdictResponse> {
    let instructions = append_prompt_file(INSTRUCTIONS, context.options().judge_prompt.as_deref())?;
    let sampling = context.get_default_sampling();
    let assertion = match context.session().drivers.alerts() {
        [] => assertion.into(),
        alerts => format!("{assertion}\n\nThe last action also opened these alerts: {alerts:?}"),
    };
    let runner = PromptRunner { client, context: prompt_context, sampling };
    runner.evaluate_with_instructions(&instructions, &assertion)
}
