//! Typing and key presses, on a given element or on the focused one.

use std::time::Duration;

use super::actionability::{Action, ActionResult, ActionTarget, RequiredState, find_operable_node};
use super::dispatch::resolve_keys;
use super::fields::register_password;
use super::options::TypeOptions;
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::element::{Element, ElementTarget};
use crate::commands::session::Session;
use crate::driver::{Delivery, Gesture, Input, KeyCombination};
use crate::error::Result;
use crate::tree::State;

/// The characters whose keys may move the focus.
const FOCUS_KEYS: [char; 2] = ['\t', '\n'];

/// Types `text` key by key into the focused element. The step description excludes `text`, because
/// only a snapshot shows whether it is a password.
pub fn type_text(
    session: &mut Session,
    context: &CallContext,
    text: &str,
    options: &TypeOptions,
) -> Result<()> {
    session
        .run_step(context, Command::Type, "", |session| send_text(session, context, text, options))
}

/// Focuses `element` and appends `text` key by key.
pub fn type_into(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    text: &str,
    options: &TypeOptions,
) -> Result<()> {
    session.run_step(context, Command::Type, element.description(), |session| {
        register_password(context, element, text.split(FOCUS_KEYS).next().unwrap_or_default());
        // Elements other than fields accept keys too, such as a game's canvas or a list.
        let required_state = match element.require_resolved()?.target {
            ElementTarget::Node { tree, index }
                if find_operable_node(&tree, index, RequiredState::Editable).is_ok() =>
            {
                RequiredState::Editable
            }
            _ => RequiredState::Enabled,
        };
        Action::new("type into", element, required_state).run(
            session,
            context,
            |session, target| focus_target(session, context, target),
        )?;
        send_text(session, context, text, options)
    })
}

/// Presses a key combination such as `ctrl+a`.
pub fn press(session: &mut Session, context: &CallContext, keys: &str) -> Result<()> {
    session.run_step(context, Command::Press, keys, |session| {
        send_key_combination(session, context, keys.parse()?)
    })
}

/// Presses keys such as `["ctrl", "a"]` together.
pub fn press_keys(
    session: &mut Session,
    context: &CallContext,
    key_names: &[String],
) -> Result<()> {
    session.run_step(context, Command::PressKeys, &key_names.join("+"), |session| {
        let combination = KeyCombination::from_names(key_names.iter().map(String::as_str))?;
        send_key_combination(session, context, combination)
    })
}

/// Focuses `element` and presses a key combination.
pub fn press_on(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    keys: &str,
) -> Result<()> {
    let description = format!("{keys} on {}", element.description());
    session.run_step(context, Command::Press, &description, |session| {
        let input = [Input::Press(resolve_keys(session, context, keys.parse()?)?)];
        let action = Action::new("press a key on", element, RequiredState::Enabled);
        action.run(session, context, |session, target| {
            let result = focus_target(session, context, target)?;
            if let ActionResult::Done = result {
                session.drivers.send_input(context, &input)?;
            }
            Ok(result)
        })
    })
}

/// Presses `keys`, which stay down until [`key_up`].
pub fn key_down(session: &mut Session, context: &CallContext, keys: &str) -> Result<()> {
    change_held_keys(session, context, Command::KeyDown, keys, Gesture::KeyDown)
}

pub fn key_up(session: &mut Session, context: &CallContext, keys: &str) -> Result<()> {
    change_held_keys(session, context, Command::KeyUp, keys, Gesture::KeyUp)
}

fn change_held_keys(
    session: &mut Session,
    context: &CallContext,
    command: Command,
    keys: &str,
    build_gesture: fn(KeyCombination) -> Gesture,
) -> Result<()> {
    session.run_step(context, command, keys, |session| {
        let combination = keys.parse()?;
        session.begin_action(context)?;
        let gesture = build_gesture(resolve_keys(session, context, combination)?);
        let driver = session.drivers.get_driver(context)?;
        driver.perform_gesture(&gesture, None, context.limits()).map(drop)
    })
}

fn send_key_combination(
    session: &mut Session,
    context: &CallContext,
    combination: KeyCombination,
) -> Result<()> {
    session.begin_action(context)?;
    let combination = resolve_keys(session, context, combination)?;
    session.drivers.send_input(context, &[Input::Press(combination)])
}

fn send_text(
    session: &mut Session,
    context: &CallContext,
    text: &str,
    &TypeOptions { delay }: &TypeOptions,
) -> Result<()> {
    let mut next_delay = Duration::ZERO;
    for segment in text.replace("\r\n", "\n").split_inclusive(FOCUS_KEYS) {
        let tree = session.begin_action(context)?.tree;
        if tree.nodes().iter().any(|node| node.state.contains(State::FOCUSED | State::PASSWORD)) {
            context.secrets().add_password(segment.trim_end_matches(FOCUS_KEYS));
        }
        for field in tree.nodes().iter().filter(|node| node.state.contains(State::FOCUSED)) {
            let Some(max_length) = field.max_length else { continue };
            let length = field.value.as_deref().unwrap_or_default().encode_utf16().count();
            // The text replaces the value if that is selected.
            for capacity in [max_length.saturating_sub(length), max_length] {
                context.secrets().add_truncated(segment, capacity);
            }
        }
        // Without a delay, the segment is one part.
        for part in segment.split_inclusive(|_| !delay.is_zero()) {
            context.deadline().sleep(std::mem::replace(&mut next_delay, delay))?;
            session.drivers.send_input(context, &[Input::Text(part.into())])?;
        }
    }
    Ok(())
}

fn focus_target(
    session: &mut Session,
    context: &CallContext,
    target: &ActionTarget,
) -> Result<ActionResult> {
    let Some(id) = target.driver_id else { return target.send_click(session, context) };
    Ok(match session.drivers.get_driver(context)?.focus(id, context.limits())? {
        Delivery::Delivered => ActionResult::Done,
        Delivery::Missed => ActionResult::Retry("it does not accept keyboard focus".into()),
    })
}
