//! Runs the handlers of `mock(pattern, |request| ...)`. The page waits for a handler's response while
//! a command waits for the page, so the handlers run in the thread's wait hook.

use std::rc::Rc;

use rhai::{Dynamic, NativeCallContextStore};

use super::call::{Call, CallError, CallResult};
use super::signature::Signature;
use crate::commands::{self, HandlerCall, Session};
use crate::config::MockResponse;
use crate::driver::MockReply;
use crate::error::{Error, Result};
use crate::event::Diagnostic;
use crate::script::context::{AbortReason, ScriptContext};
use crate::script::failure::{attach_frames, diagnose_thrown};
use crate::script::handler_state::Caller;
use crate::script::values;
use crate::wait_hook::set_wait_hook;

/// Calls `run`, which executes `call`. A handler that fails meanwhile aborts the current block.
pub fn run_with_handlers(
    script: &Rc<ScriptContext>,
    call: &Call,
    run: impl FnOnce() -> CallResult,
) -> CallResult {
    let state = &script.mock_handlers;
    if state.session.borrow().is_some() {
        return run();
    }
    let failure_count = state.failures.borrow().len();
    install_wait_hook(script, call);
    let result = run();
    // The call may have added the first handler.
    install_wait_hook(script, call);
    let mut failures = state.failures.borrow_mut();
    if failures.len() > failure_count {
        script.abort_block(AbortReason::HandlerFailed(failures.remove(failure_count).into()));
    }
    result
}

fn install_wait_hook(script: &Rc<ScriptContext>, call: &Call) {
    let session = script.session.try_borrow().ok();
    let Some(session) = session.filter(|session| session.handler_calls.has_handlers()) else {
        return;
    };
    script.mock_handlers.caller.replace(Some(Rc::new(Caller {
        calls: session.handler_calls.clone(),
        context: session.create_context(call.get_location()),
        rhai: call.rhai.store_data(),
    })));
    let script = Rc::downgrade(script);
    set_wait_hook(move || match script.upgrade() {
        Some(script) => run_queued_calls(&script).map(|()| true),
        None => Ok(false),
    });
}

/// The error ends the wait of the current command.
fn run_queued_calls(script: &ScriptContext) -> Result<()> {
    let (state, sources) = (&script.mock_handlers, &script.program.sources);
    let Some(caller) = state.caller.borrow().clone() else { return Ok(()) };
    while !script.is_aborting()
        && let Some(call) = caller.calls.take_call()
    {
        let HandlerCall { closure_index, location, request, reply, environment } = call;
        state.session.replace(Some(Session::new(caller.context.config().clone(), environment)));
        let rhai =
            NativeCallContextStore { pos: sources.to_position(&location), ..caller.rhai.clone() };
        let argument = values::from_json(&commands::format_request(&request));
        let result = call_handler(script, &rhai, closure_index, argument);
        let mut session = state.session.take().expect("the session was set above");
        for (error, location) in session.deferred_failures.take_errors() {
            let diagnostic = attach_frames(script, error.into(), &[sources.to_position(&location)]);
            state.soft_failures.borrow_mut().push(diagnostic);
        }
        match result {
            Ok(mock_reply) => reply(mock_reply),
            Err(diagnostic) => {
                reply(Some(MockReply::ABORT));
                // An abort, such as the test's timeout, is reported by itself.
                state.failures.borrow_mut().extend((!script.is_aborting()).then_some(*diagnostic));
                let (method, url) = (request.method, request.url);
                return Err(Error::script(format!(
                    "The mock's handler failed for {method} {url}."
                )));
            }
        }
    }
    Ok(())
}

/// Returns `None` if the handler passes the request on.
fn call_handler(
    script: &ScriptContext,
    rhai: &NativeCallContextStore,
    closure_index: usize,
    request: Dynamic,
) -> Result<Option<MockReply>, Box<Diagnostic>> {
    let engine = script.mock_handlers.engine.upgrade().expect("the engine outlives its script");
    let closure = script.closures.borrow()[closure_index].clone();
    let run = || -> Result<_, CallError> {
        let context = rhai.create_context(&engine);
        let mut value =
            closure.call_raw(&context, None, [request]).map_err(CallError::Thrown)?.flatten();
        if value.is_unit() {
            return Ok(None);
        }
        if !value.is_map() {
            let actual = values::describe_type(&value);
            let message = format!("A mock's handler must return a map or `()`, not {actual}.");
            return Err(Error::script(message).into());
        }
        // The response is parsed like the argument of the `mock` call, relative to that call's file.
        let call =
            Call::new(script, context, Signature::parse("mock(response)"), &[], &[&mut value]);
        Ok(Some(commands::build_mock_reply(&call.parse_options::<MockResponse>()?)?))
    };
    run().map_err(|error| match error {
        CallError::Native(error) => attach_frames(script, error.into(), &[rhai.pos]).into(),
        CallError::Thrown(thrown) => diagnose_thrown(script, &thrown).into(),
    })
}
