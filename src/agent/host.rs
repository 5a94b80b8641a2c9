//! The agent's host: a session, and the script whose functions the agent may call.

use serde_json::Value;

use super::store::RecordingStore;
use crate::commands::{self, CallContext, Command, Session};
use crate::config::Callback;
use crate::error::{Error, ErrorKind, Result};

/// A script function runs commands itself, so the agent borrows the session only between calls.
pub trait AgentHost {
    fn session(&mut self) -> &mut Session;

    /// The recordings of the test's tasks.
    fn replays(&mut self) -> &mut RecordingStore;

    /// Creates a context for the current script call, with the test's deadline.
    fn create_context(&mut self) -> CallContext;

    /// Calls the script function that an option refers to.
    fn call_function(&mut self, function: &Callback, arguments: &Value) -> Result<Value>;
}

/// If `error` is a redirect to an identity provider, signs in again and returns to the app, so that
/// the step can be retried. Any other error is returned unchanged.
pub fn recover_from_auth_redirect(host: &mut dyn AgentHost, error: Error) -> Result<()> {
    let (context, session) = (host.create_context(), host.session());
    if !matches!(error.kind(), ErrorKind::AuthDetour) || !commands::begin_auth_recovery(session) {
        return Err(error);
    }
    session.begin_step(&context, Command::Recover, "the session");
    context.emitter().emit_notice(error.message());
    let sign_in_result = match session.options().wait.app_profile.auth.recover.clone() {
        Some(function) => host.call_function(&function, &Value::Null).map(drop),
        None => session.drivers.restore_storage_state(&context),
    };
    let (context, session) = (host.create_context(), host.session());
    let result = commands::end_auth_recovery(session, &context, sign_in_result);
    session.end_step(&context, result.as_ref().err().map(|cause| cause.message().into()));
    result.map_err(|cause| match cause.kind() {
        _ if cause.is_fatal() => cause,
        ErrorKind::Script => cause,
        _ => Error::new(ErrorKind::AuthDetour, format!("{error} Signing in again failed: {cause}")),
    })
}
