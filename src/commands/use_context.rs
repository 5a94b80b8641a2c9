//! `use_context`: several users in one test, each in an isolated browser context.

use std::sync::Arc;

use super::app_errors::wait_for_action_requests;
use super::command::Command;
use super::context::CallContext;
use super::desktop::switch_to_browser;
use super::element::Element;
use super::session::{DEFAULT_CONTEXT, Session};
use crate::config::BrowserOptions;
use crate::driver::Wait;
use crate::error::{Error, Result};
use crate::event::StepEvent;
use crate::tree::Tree;

/// Returns the options of the context `name`. A new one has those of the default context, apart from
/// `state`, which would sign it in as the same user.
pub fn get_context_options(session: &Session, name: &str) -> BrowserOptions {
    let get_options = |name: &str| match **session.contexts.current_name() == *name {
        true => Some(&session.options().browser),
        false => session.contexts.find_options(name),
    };
    get_options(name).cloned().unwrap_or_else(|| {
        let default_options = get_options(DEFAULT_CONTEXT).cloned().unwrap_or_default();
        BrowserOptions { state: None, ..default_options }
    })
}

/// Makes the context `name` current, and opens it with `options` on first use. The previous context
/// stays open, after the requests of its last action have ended.
pub fn use_context(
    session: &mut Session,
    context: &CallContext,
    name: &str,
    options: BrowserOptions,
) -> Result<()> {
    session.run_step(context, Command::UseContext, name, |session| {
        let previous_options = get_context_options(session, name);
        if name.trim().is_empty() {
            return Err(Error::script("The `name` of `use_context` must not be empty."));
        }
        if options.browser_session != previous_options.browser_session {
            return Err(Error::script("A context cannot have its own `browser_session`.")
                .with_help("Set it with `options(...)`: tests that share a session share all its contexts."));
        }
        if options.remote != previous_options.remote {
            return Err(Error::script("A context cannot have its own `connect` options.")
                .with_help("Set them with `options(...)`: all contexts use the same remote browser."));
        }
        switch_to_browser(session, context)?;
        if **session.contexts.current_name() != *name {
            let tree = leave_context(session, context)?;
            session.switch_context(context, name, previous_options.clone(), tree);
            context.emitter().emit(StepEvent::ContextSwitched(name.into()));
        }
        if session.drivers.has_active_driver() && options != previous_options {
            let message = format!("The context \"{name}\" is already open, so its options can no longer change.");
            return Err(Error::script(message).with_help("Pass the options in its first `use_context` call."));
        }
        session.config_mut().options.browser = options;
        let context = session.create_context(context.location().clone());
        let result = session.drivers.get_page(&context).map(drop);
        session.deferred_failures.defer_driver_failure(&context, result)
    })
}

/// Fails if `element` was found in another context. It could match its counterpart on this user's
/// page, and the step would then act as the wrong user.
pub fn require_current_context(session: &Session, element: &Element) -> Result<()> {
    let current_name = session.contexts.current_name();
    match element.get_context_name().filter(|name| *name != current_name) {
        None => Ok(()),
        Some(name) => Err(Error::script(format!(
            "\"{}\" was found in the context \"{name}\", but the current one is \"{current_name}\".",
            element.description()
        ))
        .with_help(format!("Call `use_context({name:?})` first, or find it again in this context."))),
    }
}

/// Waits for what the last action sends to the server, on which the next user's steps may depend.
/// Returns the page's tree, if there is one.
fn leave_context(session: &mut Session, context: &CallContext) -> Result<Option<Arc<Tree>>> {
    let page = session.drivers.find_started_page();
    if page.is_none_or(|page| page.list_tabs(context.limits()).is_ok_and(|tabs| tabs.is_empty())) {
        return Ok(None);
    }
    session.wait_for_previous_action(context)?;
    let result =
        wait_for_action_requests(session).and_then(|()| session.read_tree(context, Wait::Nothing));
    let tree = result.as_ref().ok().cloned();
    session.deferred_failures.defer_driver_failure(context, result.map(drop)).map(|()| tree)
}
