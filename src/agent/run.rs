//! The entry point of `ai()`: validates a task, executes it as one step and builds its result.

use std::time::Instant;

use serde::Serialize;

use super::host::AgentHost;
use super::judge::CriterionResult;
use super::oracles::{self, OracleResult};
use super::task::TaskContext;
use super::vars::{Vars, find_placeholder_names, get_option_values};
use super::{action, strategy};
use crate::commands::Command;
use crate::config::AgentOptions;
use crate::deadline::Deadline;
use crate::error::{Error, ErrorKind, Result};

/// The value that `ai()` returns for a task that passed.
#[derive(Debug, Clone, Serialize)]
pub struct TaskResult {
    success: bool,
    task: String,
    tries: u32,
    max_tries: u32,
    #[serde(rename = "duration")]
    duration_ms: u64,
    tier: &'static str,
    score: f64,
    oracles: Vec<OracleResult>,
    criteria: Vec<CriterionResult>,
}

/// Executes `template`, a task with a `{name}` placeholder for each entry of `options.vars`.
pub fn run_task(
    host: &mut dyn AgentHost,
    template: &str,
    options: &AgentOptions,
) -> Result<TaskResult> {
    validate_task(template, options)?;
    let (start_time, call_context) = (Instant::now(), host.create_context());
    let vars = Vars::new(get_option_values(options)).with_secrets(call_context.secrets());
    let task = vars.expand(template);
    let occurrence = host.replays().count_occurrence(template);
    let recording = host.replays().find_recording(template, occurrence, call_context.secrets())?;

    host.session().begin_step(&call_context, Command::Ai, &task);
    let test_deadline = call_context.deadline();
    let timeout = test_deadline.remaining().min(options.max_execution_time);
    let task_deadline = Deadline::new(timeout, test_deadline.cancel().clone());
    // Set on the session, so that it also labels the model calls of the script's callbacks.
    let run_id = &mut host.session().config_mut().options.agent.agent_run_id;
    let previous_run_id = std::mem::replace(run_id, options.agent_run_id.clone());
    let mut context = TaskContext::new(host, template, options, vars, task_deadline);
    let execution = strategy::execute_task(&mut context, recording, occurrence);
    context.finish();
    let (tries, max_tries) = (context.try_count(), options.tries.get());
    host.session().config_mut().options.agent.agent_run_id = previous_run_id;

    let duration_ms = start_time.elapsed().as_millis() as u64;
    let result = match execution {
        Ok(success) => Ok(TaskResult {
            success: true,
            task,
            tries,
            max_tries,
            duration_ms,
            tier: success.tier.as_str(),
            score: oracles::compute_score(&success.oracles, &options.scoring_weights),
            oracles: success.oracles,
            criteria: success.criteria,
        }),
        Err(cause) => {
            let error = build_task_error(cause, task, tries, duration_ms, options);
            test_deadline.check().and(Err(error))
        }
    };
    host.session()
        .end_step(&call_context, result.as_ref().err().map(|error| error.message().into()));
    result
}

/// Rejects an empty task, an invalid or undefined variable, and a tool with a built-in name.
fn validate_task(template: &str, options: &AgentOptions) -> Result<()> {
    let is_identifier = |name: &str| {
        name.starts_with(|character: char| character.is_alphabetic() || character == '_')
            && name.chars().all(|character| character.is_alphanumeric() || character == '_')
    };
    if template.trim().is_empty() {
        return Err(Error::script("`task` must not be empty."));
    }
    if let Some(name) = options.vars.keys().find(|name| !is_identifier(name)) {
        return Err(Error::script(format!("Invalid variable name {name:?} in `vars`."))
            .with_help("Use letters, digits and `_`, starting with a letter."));
    }
    let is_undefined = |name: &&str| is_identifier(name) && !options.vars.contains_key(*name);
    if let Some(name) = find_placeholder_names(template).find(is_undefined) {
        let message =
            format!("The task has the placeholder {{{name}}}, but `vars` has no `{name}`.");
        return Err(Error::script(message)
            .with_help(format!("Add `#{{ vars: #{{ {name}: ... }} }}` to the call.")));
    }
    if let Some(tool) = options.actions.0.iter().find(|tool| action::is_built_in(&tool.name)) {
        return Err(Error::script(format!("`{}` is the name of a built-in action.", tool.name))
            .with_help("Rename the entry in `actions`."));
    }
    Ok(())
}

/// Wraps `cause` in an `AIError`. Script, configuration and fatal errors are returned unchanged.
fn build_task_error(
    cause: Error,
    task: String,
    tries: u32,
    duration_ms: u64,
    options: &AgentOptions,
) -> Error {
    let cause = match cause.kind() {
        ErrorKind::TestTimeout => {
            let timeout_ms = options.max_execution_time.as_millis();
            let message = format!("The task exceeded `max_execution_time` ({timeout_ms} ms).");
            Error::new(ErrorKind::Timeout, message)
        }
        ErrorKind::Script | ErrorKind::ModelRequired => return cause,
        _ if cause.is_fatal() => return cause,
        _ => cause,
    };
    let max_tries = options.tries.get();
    let message = format!(
        "AI failed: {cause}\n\n=== AI Execution Details ===\nTask: \"{task}\"\n\
         Tries: {tries}/{max_tries}\nDuration: {duration_ms}ms\nTimestamp: {}\n\
         Underlying error: {cause}",
        cause.timestamp()
    );
    let help = cause.help().map(str::to_owned);
    let error = Error::new(ErrorKind::Ai { task, tries, max_tries, duration_ms, cause }, message);
    help.into_iter().fold(error, Error::with_help)
}
