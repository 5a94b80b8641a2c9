//! The binding of `pause`.

use std::rc::Rc;
use std::time::Duration;

use super::call::{Call, CallResult};
use crate::commands;
use crate::error::Error;
use crate::script::extensions::PauseRequest;
use crate::script::handler_state::Caller;

pub fn pause_test(call: &Call) -> CallResult {
    let script = call.script;
    let is_in_mock_handler = script.mock_handlers.session.borrow().is_some();
    let Some(handler) = script.extensions.pause_handler.as_ref().filter(|_| !is_in_mock_handler)
    else {
        let error =
            Error::script("`pause` works only in a test that `tdscript run --headed` runs.");
        return Err(error.into());
    };
    // The handlers of mocks keep running during the pause, which may outlast `test_timeout`.
    let caller = script.mock_handlers.caller.take().map(|caller| {
        let deadline = caller.context.deadline().with_timeout(Duration::MAX);
        let mut context = caller.context.clone();
        context.config_mut().deadline = deadline.clone();
        let (calls, rhai) = (caller.calls.clone(), caller.rhai.clone());
        Rc::new(Caller { calls, context: context.with_deadline(deadline), rhai })
    });
    script.mock_handlers.caller.replace(caller);
    call.run_command(|session, context| {
        commands::pause(session, context, |session| {
            let (project, mut extensions) = (script.project.clone(), script.extensions.clone());
            extensions.pause_handler = None;
            handler(PauseRequest { session, project, extensions, location: call.get_location() })
        })
    })
}
