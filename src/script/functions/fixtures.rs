use rhai::Dynamic;

use super::call::{Call, CallResult, to_script_value};
use super::declaration::Function;
use crate::error::Error;
use crate::script::declared_blocks::ExpectedFailure;
use crate::script::deferred_call::DeferredCall;

pub const FUNCTIONS: &[Function] = &[
    Function::command(
        "defer(cleanup: FnPtr)",
        "Runs a closure when the test ends, also after a failure. The last one deferred runs first. In `before_all`, it runs after `after_all`.",
        defer_call,
    ),
    Function::pure(
        "expect_failure(reason: String)",
        "Makes the test pass if it fails, and fail if it passes. Outside a test, it applies to every test of the file or group.",
        expect_failure,
    ),
    Function::pure(
        "get_project_name() -> String",
        "The name of the `[projects.NAME]` table that the test runs with, or `\"\"` if there is none.",
        |call| {
            to_script_value(call.borrow_session().config().project_name.as_deref().unwrap_or(""))
        },
    ),
];

fn defer_call(call: &Call) -> CallResult {
    let deferred_call = DeferredCall::new(call.get_closure(0)?, &call.rhai, &call.script.program);
    call.script.deferred_calls.borrow_mut().push(deferred_call);
    Ok(Dynamic::UNIT)
}

fn expect_failure(call: &Call) -> CallResult {
    let (script, reason) = (call.script, call.get_string(0)?);
    if reason.trim().is_empty() {
        return Err(Error::script("The `reason` of `expect_failure` must not be empty.").into());
    }
    let expected_failure = Some(ExpectedFailure { reason, position: call.rhai.call_position() });
    match script.is_in_test.get() {
        true => *script.expected_failure.borrow_mut() = expected_failure,
        false => script.tests.borrow_mut().get_current_group().expected_failure = expected_failure,
    }
    Ok(Dynamic::UNIT)
}
