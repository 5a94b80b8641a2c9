//! `fill`, `clear`, `check`, `uncheck` and `upload`.

use std::path::{Path, PathBuf};

use super::actionability::{Action, ActionResult, RequiredState, find_operable_node};
use super::effects::FieldInput;
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::element::{Element, ElementTarget};
use crate::commands::session::Session;
use crate::commands::waiting::{Poll, SnapshotSource, retry_until};
use crate::deadline::get_instant_after;
use crate::driver::{Button, Input, Wait};
use crate::error::{Error, Result};
use crate::tree::{Role, State};

/// A checkbox with a mixed state may have to pass through the opposite state.
const MAX_CHECK_CLICKS: usize = 2;

/// Replaces a field's value with `text`.
pub fn fill(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    text: &str,
) -> Result<()> {
    register_password(context, element, text);
    replace_value(session, context, Command::Fill, element, text)
}

pub fn clear(session: &mut Session, context: &CallContext, element: &Element) -> Result<()> {
    replace_value(session, context, Command::Clear, element, "")
}

/// Clicks a checkbox, radio button or switch unless its state is `is_checked`, and verifies the
/// new state.
pub fn set_checked(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    is_checked: bool,
) -> Result<()> {
    let command = if is_checked { Command::Check } else { Command::Uncheck };
    let action = Action::new(command.as_str(), element, RequiredState::Checkable);
    session.run_step(context, command, element.description(), |session| {
        for _ in 0..MAX_CHECK_CLICKS {
            let previous_state = click_unless_checked(session, context, action, is_checked)?;
            if wait_for_checked_state(session, context, action, previous_state, is_checked)? {
                return Ok(());
            }
        }
        Err(action.build_error(&format!("it is in another state after {MAX_CHECK_CLICKS} clicks")))
    })
}

/// Sets the files of a file input, or of the file chooser that `element` opens. Relative `paths`
/// start at the script's directory.
pub fn upload(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    paths: &[PathBuf],
) -> Result<()> {
    let paths: Vec<_> =
        paths.iter().map(|path| context.config().script_directory.join(path)).collect();
    let action = Action::new("upload", element, RequiredState::Enabled);
    session.run_step(context, Command::Upload, element.description(), |session| {
        action.run(session, context, |session, target| {
            let paths =
                paths.iter().map(|path| resolve_upload_path(path)).collect::<Result<Vec<_>>>()?;
            let id = target
                .driver_id
                .ok_or_else(|| action.build_error("it is a screen region, not an element"))?;
            let click = Input::click(target.point, Button::Left, 1);
            Ok(session
                .drivers
                .get_page(context)?
                .upload(id, &click, &paths, context.limits())?
                .into())
        })
    })
}

/// Registers `text` as a secret if `element` contains a password field, before any message can
/// include it.
pub(super) fn register_password(context: &CallContext, element: &Element, text: &str) {
    if let Ok(resolved) = element.require_resolved()
        && let ElementTarget::Node { tree, index } = resolved.target
        && tree.subtree(index).any(|node| tree[node].state.contains(State::PASSWORD))
    {
        context.secrets().add_password(text);
    }
}

fn replace_value(
    session: &mut Session,
    context: &CallContext,
    command: Command,
    element: &Element,
    text: &str,
) -> Result<()> {
    let action = Action::new(command.as_str(), element, RequiredState::Editable);
    session.run_step(context, command, element.description(), |session| {
        action.run(session, context, |session, target| {
            let (Some(id), Some((tree, index))) = (target.driver_id, &target.node) else {
                let mut input = Input::click(target.point, Button::Left, 1);
                input.extend([Input::Press("ctrl+a".parse()?), Input::Press("Backspace".parse()?)]);
                input.push(Input::Text(text.into()));
                return target.send_input(session, context, &input);
            };
            if tree[*index].state.contains(State::PASSWORD) {
                context.secrets().add_password(text);
            }
            if let Some(max_length) = tree[*index].max_length {
                context.secrets().add_truncated(text, max_length);
            }
            let result = session.drivers.get_driver(context)?.fill(id, text, context.limits());
            FieldInput { tree, index: *index, text }
                .confirm_effect(session, context, action, result)
        })
    })
}

/// Returns the state before the click.
fn click_unless_checked(
    session: &mut Session,
    context: &CallContext,
    action: Action,
    is_checked: bool,
) -> Result<State> {
    let mut state = State::empty();
    action.run(session, context, |session, target| {
        let Some((tree, index)) = &target.node else {
            return Err(
                action.build_error("a screen region has no checked state; click it instead")
            );
        };
        state = tree[*index].state;
        if has_checked_state(state, is_checked) {
            Ok(ActionResult::Done)
        } else if !is_checked && tree[*index].role == Role::Radio {
            Err(action.build_error("a radio button is cleared by checking another"))
        } else {
            target.send_click(session, context)
        }
    })?;
    Ok(state)
}

/// Waits until the state is `is_checked` or differs from `previous_state`. Returns whether it is
/// `is_checked`.
fn wait_for_checked_state(
    session: &mut Session,
    context: &CallContext,
    action: Action,
    previous_state: State,
    is_checked: bool,
) -> Result<bool> {
    let deadline = get_instant_after(context.find_timeout());
    let snapshot = session.poll_snapshot(context, Wait::Ready)?;
    retry_until(session, context, snapshot, deadline, |session, attempt| {
        let tree = &attempt.snapshot.tree;
        let control = (action.element.relocate_node(tree).ok())
            .and_then(|index| find_operable_node(tree, index, action.required_state).ok());
        // A detached element counts as success: a checked item may be removed from its list.
        let Some(index) = control else { return Ok(Poll::Ready(true)) };
        if !has_checked_state(tree[index].state, is_checked) {
            let has_changed =
                (tree[index].state ^ previous_state).intersects(State::CHECKED | State::MIXED);
            // A mixed state may be transient, as while a request is pending.
            if has_changed && attempt.is_settled_or_timed_out() {
                return Ok(Poll::Ready(false));
            }
            let reason = "clicking it did not change its state";
            return attempt.retry_or_else(|| Err(action.build_timeout_error(context, reason)));
        }
        if attempt.snapshot.has_pending_work() && !has_checked_state(previous_state, is_checked) {
            session.drivers.get_driver(context)?.watch_checked_state(tree[index].id);
        }
        Ok(Poll::Ready(true))
    })
}

fn has_checked_state(state: State, is_checked: bool) -> bool {
    !state.contains(State::MIXED) && state.contains(State::CHECKED) == is_checked
}

/// Removes `..` from `path`, since the browser refuses to read such a file. The last component is
/// not resolved, so that the page sees the name of a symbolic link.
fn resolve_upload_path(path: &Path) -> Result<PathBuf> {
    let resolved = match (path.parent(), path.file_name()) {
        (Some(directory), Some(name)) => dunce::canonicalize(Path::new(".").join(directory))
            .map(|directory| directory.join(name)),
        _ => dunce::canonicalize(path),
    };
    let existing = resolved.ok().filter(|resolved| resolved.exists());
    existing.ok_or_else(|| Error::script(format!("There is no file {}.", path.display())))
}
