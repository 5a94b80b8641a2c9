use super::agent_host::ScriptHost;
use super::call::{Call, CallResult, to_script_value};
use super::declaration::{Function, Phrase};
use crate::agent;
use crate::config::{AgentOptions, OptionGroup};
use crate::error::Error;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "ai(task: String, options?: Map) -> Map",
        "Runs a task with a model once, and replays its recording afterwards. Returns `#{ success, task, tries, max_tries, duration, tier, score, oracles, criteria }`, or throws `AIError`.",
        run_task,
    )
    .with_options::<AgentOptions>(&[])
    .with_phrase(Phrase::Task),
    Function::command(
        "act(task: String, options?: Map) -> Map",
        "The same as `ai`.",
        run_task,
    )
    .with_options::<AgentOptions>(&[])
    .with_phrase(Phrase::Task),
];

fn run_task(call: &Call) -> CallResult {
    let defaults = call.borrow_session().options().agent.clone();
    let mut options = defaults.clone();
    options.apply(&call.get_json_options()?, &call.get_base_directory()).map_err(Error::from)?;
    options.vars = defaults.vars.clone().into_iter().chain(options.vars).collect();
    call.script.extensions.check_prompts_allowed(&defaults, &options)?;
    let task = call.get_string(0)?;
    to_script_value(agent::run_task(&mut ScriptHost::new(call), &task, &options)?)
}
