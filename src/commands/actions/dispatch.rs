//! Sends input with the options that all pointer commands share.

use super::options::MouseOptions;
use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::driver::{Delivery, Gesture, Input, KeyCombination, Modifiers};
use crate::error::Result;
use crate::geometry::Point;
use crate::tree::NodeId;

/// Replaces `cmdorctrl` with the key of the machine that receives the input.
pub fn resolve_keys(
    session: &mut Session,
    context: &CallContext,
    keys: KeyCombination,
) -> Result<KeyCombination> {
    if !keys.modifiers.contains(Modifiers::COMMAND_OR_CONTROL) {
        return Ok(keys);
    }
    let is_macos = match session.drivers.get_driver(context)?.page() {
        Some(page) => page.inspection()?.is_macos(context.limits())?,
        None => context.options().machine.get_os_name() == "macos",
    };
    let modifier = if is_macos { Modifiers::META } else { Modifiers::CONTROL };
    Ok(KeyCombination {
        modifiers: (keys.modifiers - Modifiers::COMMAND_OR_CONTROL) | modifier,
        ..keys
    })
}

/// Sends `input` while `modifiers` are held. `target` is the element that was last hit-tested.
pub fn send_with_modifiers(
    session: &mut Session,
    context: &CallContext,
    input: Vec<Input>,
    modifiers: Modifiers,
    target: Option<NodeId>,
) -> Result<Delivery> {
    let keys = resolve_keys(session, context, KeyCombination { modifiers, key: None })?;
    let driver = session.drivers.get_driver(context)?;
    if modifiers.is_empty() {
        return driver.input(&input, target, context.limits());
    }
    driver.perform_gesture(&Gesture::WithModifiers(keys.modifiers, input), target, context.limits())
}

/// Sends the moves to `end` that `options.steps` asks for, except the last one.
pub fn approach_point(
    session: &mut Session,
    context: &CallContext,
    end: Point,
    &MouseOptions { modifiers, steps }: &MouseOptions,
) -> Result<()> {
    let start = session.drivers.get_driver(context)?.pointer_position().unwrap_or_default();
    // The browser would merge moves that are sent together.
    start.interpolate(end, steps.get()).take(steps.get() as usize - 1).try_for_each(|point| {
        send_with_modifiers(session, context, vec![Input::Move(point)], modifiers, None).map(drop)
    })
}
