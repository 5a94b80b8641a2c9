use rhai::{Dynamic, EvalAltResult};
use serde_json::{Map, Value};

use super::call::{Call, CallError, CallResult};
use super::declaration::Function;
use super::pause::pause_test;
use crate::commands::{self, Command, TestPhase};
use crate::config::{OptionGroup, Options};
use crate::error::Error;
use crate::script::context::AbortReason;
use crate::script::declared_blocks::OptionLayer;
use crate::script::failure::diagnose_thrown;

pub const FUNCTIONS: &[Function] = &[
    Function::pure(
        "options(map: Map)",
        "Sets options for the file, for the group, or for the rest of the test.",
        set_options,
    )
    .with_options::<Options>(&[]),
    Function::pure("set_logging(on: bool)", "Shows or hides the steps that follow.", set_logging),
    Function::command(
        "step(name: String, body: FnPtr) -> Dynamic",
        "Runs a closure as one named step, and returns its value.",
        run_step,
    ),
    Function::pure(
        "skip(reason?: String)",
        "Ends the test as skipped. Outside a test, it skips every test of the file or group.",
        skip_test,
    ),
    Function::pure("print(value: Dynamic)", "Writes a line to standard output.", format_for_print),
    Function::command(
        "wait(ms: Number)",
        "Pauses. Steps wait automatically, so this is rarely needed.",
        sleep,
    ),
    Function::command(
        "sleep(ms: Number)",
        "The same as `wait`. It takes milliseconds, whereas standard Rhai takes seconds.",
        sleep,
    ),
    Function::command(
        "pause()",
        "In `tdscript run --headed`, stops the test and opens the locator picker and the REPL. It is an error anywhere else, and if `CI` is set.",
        pause_test,
    ),
    Function::pure(
        "exit(value?: Dynamic)",
        "Always an error, because in standard Rhai it would pass the test. Use `return`, `skip` or `throw`.",
        reject_exit,
    ),
];

fn set_options(call: &Call) -> CallResult {
    let (script, mut session) = (call.script, call.borrow_session());
    let mut options = session.options().clone();
    let map = call.get_json_options()?;
    let result =
        script.project.apply_script_options(&mut options, &map, &call.get_base_directory());
    // Reapplying the flags must not override the options of the current browser context.
    if !options.browser.list_keys().iter().any(|key| map.contains_key(*key)) {
        options.browser.clone_from(&session.options().browser);
    }
    // Before `result` is reported, so that its message is redacted.
    if let Some(endpoint) = &options.browser.remote.connect {
        endpoint.register_credentials(session.secrets());
    }
    result.map_err(Error::from)?;
    script.extensions.check_options_allowed(session.options(), &options)?;
    let phase = TestPhase { is_listing: script.is_listing(), has_begun: script.has_test_begun() };
    let deadline = session.config().deadline.clone();
    commands::set_options(&mut session, options, phase)?;
    if script.tests.borrow_mut().find_open_group().is_some() {
        // A `describe` block also runs for the tests outside it.
        session.config_mut().deadline = deadline;
    }
    record_group_options(call, map);
    Ok(Dynamic::UNIT)
}

/// In a `describe` block, stores `map`, which its tests apply on top of the file's final options.
fn record_group_options(call: &Call, map: Map<String, Value>) {
    if let Some(group) = call.script.tests.borrow_mut().find_open_group() {
        let (base_directory, position) = (call.get_base_directory(), call.rhai.call_position());
        group.option_layers.push(OptionLayer { map, base_directory, position });
    }
}

fn set_logging(call: &Call) -> CallResult {
    let is_enabled: bool = call.convert_argument(0, "a bool", Dynamic::try_cast)?;
    call.borrow_session().config_mut().options.run.logging = is_enabled;
    record_group_options(call, Map::from_iter([("logging".into(), is_enabled.into())]));
    Ok(Dynamic::UNIT)
}

fn run_step(call: &Call) -> CallResult {
    let (name, body) = (call.get_string(0)?, call.get_closure(1)?);
    call.with_session(|session, context| session.begin_step(context, Command::Step, &name));
    let result = call.run_closure(&body);
    let error = match &result {
        Err(CallError::Thrown(thrown))
            if !matches!(**thrown, EvalAltResult::ErrorTerminated(..)) =>
        {
            Some(diagnose_thrown(call.script, thrown).message)
        }
        _ => match &*call.script.abort_reason.borrow() {
            Some(AbortReason::Failed(error, _)) => Some(error.message().into()),
            _ => None,
        },
    };
    call.with_session(|session, context| session.end_step(context, error));
    result
}

fn skip_test(call: &Call) -> CallResult {
    let reason = call.get_optional_string(0)?.unwrap_or_default();
    if let Some(group) = call.script.tests.borrow_mut().find_open_group() {
        group.skip_reason.get_or_insert(reason);
    } else if !call.script.is_listing() {
        call.script.abort_block(AbortReason::Skipped(reason));
    }
    Ok(Dynamic::UNIT)
}

/// Rhai passes the return value of `print` to the engine's print callback.
fn format_for_print(call: &Call) -> CallResult {
    call.rhai.call_native_fn("to_string", (call.get_argument(0),)).map_err(CallError::Thrown)
}

fn sleep(call: &Call) -> CallResult {
    call.run_command(|session, context| commands::sleep(session, context, call.get_duration(0)?))
}

fn reject_exit(call: &Call) -> CallResult {
    let error = crate::script::syntax::build_exit_error();
    call.script.abort_block(AbortReason::Failed(error.clone(), call.rhai.call_position()));
    Err(error.into())
}
