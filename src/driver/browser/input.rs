//! Sends trusted mouse and keyboard events, pipelined with the snapshot that follows them. A mouse
//! move that is awaited on its own would wait for an animation frame.

use std::time::Duration;

use serde_json::{Value, json};

use super::backend::{InputEvent, KeyTransition, MouseAction, TabId};
use super::input_state::InputState;
use super::mobile_viewport::fit_viewport;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use super::snapshot_request::{
    DocumentSet, ExpectedInput, InputKind, SnapshotRequest, WaitCondition,
};
use crate::deadline::get_instant_after;
use crate::driver::{Delivery, Detail, Input, KeyCombination, Limits};
use crate::error::Result;

/// How long after the input is acknowledged the page may keep waiting for its last DOM event.
const INPUT_EVENT_TIMEOUT: Duration = Duration::from_millis(10);

/// A busy frame must not delay each key for longer.
const KEY_PROCESSING_TIMEOUT: Duration = Duration::from_secs(2);

/// `has_target` is whether the input is meant for the element that was last hit-tested.
pub fn send_input(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    input_state: &mut InputState,
    inputs: &[Input],
    has_target: bool,
    limits: Limits,
) -> Result<Delivery> {
    prepare_frames(page, snapshotter, limits)?;
    let events = input_state.apply_inputs(inputs);
    let mut remaining = &events[..];
    while let [key @ InputEvent::Keys { .. }, rest @ ..] = remaining
        && !rest.is_empty()
    {
        dispatch_key(page, key, limits)?;
        remaining = rest;
    }
    dispatch_events(page, snapshotter, remaining, get_input_kind(inputs, has_target), limits)
}

/// Must precede the first event of an action.
pub fn prepare_frames(page: &PageSession, snapshotter: &Snapshotter, limits: Limits) -> Result<()> {
    fit_viewport(page, limits.deadline)?;
    // Only one frame receives the event, but it may notify the others with `postMessage`.
    if snapshotter.frame_trees().len() > 1 {
        snapshotter.begin_action();
    }
    page.share_clipboard(limits.deadline)
}

pub fn get_input_kind(inputs: &[Input], has_target: bool) -> InputKind {
    let has_mouse_down = inputs.iter().any(|input| matches!(input, Input::Down { .. }));
    match inputs {
        [.., Input::Wheel(_)] => InputKind::Wheel,
        _ if has_target && has_mouse_down => InputKind::Press,
        _ => InputKind::Other,
    }
}

/// Sends `key`, and waits until the page has processed it, without taking a snapshot.
fn dispatch_key(page: &PageSession, key: &InputEvent, limits: Limits) -> Result<()> {
    let (tab_id, contexts) = {
        let state = page.lock_state();
        (state.frames.get_current_tab_id()?, state.frames.list_utility_contexts())
    };
    let events = std::slice::from_ref(key);
    let acknowledgments = page.backend().dispatch_input(&tab_id, events);
    let call_frames = |function_name: &'static str, arguments: Value| -> Vec<_> {
        contexts
            .iter()
            .map(|(_, context)| context.call_api(page.backend(), function_name, arguments.clone()))
            .collect()
    };
    let last_event = find_last_dom_event(events).filter(|_| contexts.len() == 1);
    let mut calls =
        call_frames("waitForKey", json!([ExpectedInput { kind: InputKind::Other, last_event }]));
    page.wait_for_commands(acknowledgments, limits.deadline)?;
    let expiry = get_instant_after(INPUT_EVENT_TIMEOUT);
    if last_event.is_none() || !calls.iter_mut().all(|call| call.is_ready_by(expiry)) {
        call_frames("finishInputWait", json!([]));
    }
    let expiry = get_instant_after(KEY_PROCESSING_TIMEOUT);
    calls.into_iter().try_for_each(|call| call.wait_until::<()>(expiry, limits.deadline).map(drop))
}

/// Replaces the selection with `text`, in one input event.
pub fn insert_text(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    text: &str,
    limits: Limits,
) -> Result<Delivery> {
    dispatch_events(page, snapshotter, &[InputEvent::InsertText(text)], InputKind::Text, limits)
}

pub fn dispatch_events(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    events: &[InputEvent],
    kind: InputKind,
    limits: Limits,
) -> Result<Delivery> {
    let destination = begin_dispatch(page, snapshotter, limits)?;
    finish_dispatch(page, snapshotter, destination, events, kind, limits)
}

/// The tab that receives all events of one action. A press may open another tab, which must not get
/// the release.
pub struct InputDestination {
    pub tab_id: TabId,
    documents: Option<DocumentSet>,
}

impl InputDestination {
    /// Sends `events`, and waits until the browser has delivered them.
    pub fn send_events(
        &self,
        page: &PageSession,
        events: &[InputEvent],
        limits: Limits,
    ) -> Result<()> {
        page.wait_for_commands(page.backend().dispatch_input(&self.tab_id, events), limits.deadline)
    }
}

pub fn begin_dispatch(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    limits: Limits,
) -> Result<InputDestination> {
    snapshotter.invalidate_cache();
    let mut state = page.lock_state();
    state.network.imports.begin_action(&limits.wait.app_profile.background_requests);
    let tab_id = state.frames.get_current_tab_id()?;
    Ok(InputDestination { tab_id, documents: DocumentSet::from_state(&state) })
}

/// Sends the last `events` of an action. The pipelined snapshot reports whether the input reached
/// its target, and is cached for the next command.
pub fn finish_dispatch(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    InputDestination { tab_id, documents }: InputDestination,
    events: &[InputEvent],
    kind: InputKind,
    limits: Limits,
) -> Result<Delivery> {
    let acknowledgments = page.backend().dispatch_input(&tab_id, events);
    // With several frames, it is unknown which one receives the events.
    let is_single_frame = documents.as_ref().is_some_and(|documents| documents.contexts.len() == 1);
    let last_event = find_last_dom_event(events).filter(|_| is_single_frame);
    let request = SnapshotRequest {
        condition: WaitCondition::Nothing,
        detail: Detail::Plain,
        expiry: get_instant_after(limits.wait.app_profile.settle.max_wait),
        expected_input: Some(ExpectedInput { kind, last_event }),
    };
    let pending = documents.map(|documents| snapshotter.begin_snapshot(documents, request, limits));
    page.wait_for_commands(acknowledgments, limits.deadline)?;
    snapshotter.record_input_time();
    let Some(mut pending) = pending else { return Ok(Delivery::Delivered) };
    if last_event.is_none()
        || !pending.is_main_frame_ready_by(get_instant_after(INPUT_EVENT_TIMEOUT))
    {
        snapshotter.notify_frames("finishInputWait");
    }
    // If the document was destroyed, the input caused that, so it was delivered.
    let status = snapshotter.finish_snapshot(pending, limits)?;
    Ok(if status.is_some_and(|status| status.missed_target) {
        Delivery::Missed
    } else {
        Delivery::Delivered
    })
}

/// The type of the last DOM event that `events` cause, and the number of events of that type.
fn find_last_dom_event(events: &[InputEvent]) -> Option<(&'static str, usize)> {
    let describe_event = |event: &InputEvent| match event {
        InputEvent::Mouse { action: MouseAction::Up { .. }, .. } => Some(("pointerup", 1)),
        InputEvent::InsertText(_) => Some(("beforeinput", 1)),
        InputEvent::Keys { combination: KeyCombination { modifiers, key }, transition, .. } => {
            let is_released = matches!(transition, KeyTransition::Press | KeyTransition::Up);
            Some((
                if is_released { "keyup" } else { "keydown" },
                modifiers.iter().count() + key.iter().count(),
            ))
        }
        _ => None,
    };
    let (last_type, _) = describe_event(events.last()?)?;
    let same_type =
        events.iter().filter_map(describe_event).filter(|(event_type, _)| *event_type == last_type);
    Some((last_type, same_type.map(|(_, count)| count).sum()))
}
