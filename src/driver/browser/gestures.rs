//! Held keys and touch gestures.

use std::time::Duration;

use serde_json::json;

use super::backend::TouchPhase;
use super::input::{
    begin_dispatch, dispatch_events, finish_dispatch, get_input_kind, prepare_frames,
};
use super::input_state::InputState;
use super::mobile_viewport::get_zoom;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use super::snapshot_request::InputKind;
use crate::driver::{Delivery, Gesture, Input, KeyCombination, Limits, Modifiers, TouchGesture};
use crate::error::{Error, Result};
use crate::geometry::Point;
use crate::tree::NodeId;

/// The browser delivers one move in each animation frame.
const SWIPE_MOVE_COUNT: u32 = 8;

/// One gesture on `target`, which is the element that was last hit-tested.
pub struct GestureAction<'a> {
    pub page: &'a PageSession,
    pub snapshotter: &'a mut Snapshotter,
    pub input_state: &'a mut InputState,
    pub target: Option<NodeId>,
    pub limits: Limits<'a>,
}

impl GestureAction<'_> {
    pub fn perform(self, gesture: &Gesture) -> Result<Delivery> {
        prepare_frames(self.page, self.snapshotter, self.limits)?;
        let event = match *gesture {
            Gesture::WithModifiers(modifiers, ref inputs) => {
                return self.send_with_modifiers(modifiers, inputs);
            }
            Gesture::Touch(point, gesture) => return self.send_touch(point, gesture),
            Gesture::KeyDown(keys) => self.input_state.press_keys(keys),
            Gesture::KeyUp(keys) => self.input_state.release_keys(keys)?,
        };
        dispatch_events(self.page, self.snapshotter, &[event], InputKind::Other, self.limits)
    }

    /// The browser routes key and mouse events separately, so each part waits for the previous one.
    fn send_with_modifiers(self, modifiers: Modifiers, inputs: &[Input]) -> Result<Delivery> {
        let Self { page, snapshotter, input_state, target, limits } = self;
        let keys = input_state.exclude_held_modifiers(KeyCombination { modifiers, key: None });
        let key_down = input_state.press_keys(keys);
        let events = input_state.apply_inputs(inputs);
        let key_up = input_state.release_keys(keys)?;
        let destination = begin_dispatch(page, snapshotter, limits)?;
        destination.send_events(page, &[key_down], limits)?;
        destination.send_events(page, &events, limits)?;
        let kind = get_input_kind(inputs, target.is_some());
        finish_dispatch(page, snapshotter, destination, &[key_up], kind, limits)
    }

    fn send_touch(self, start: Point, gesture: TouchGesture) -> Result<Delivery> {
        let Self { page, snapshotter, input_state, target, limits } = self;
        if !page.options().emulation.has_touch() {
            return Err(Error::script("A touch gesture needs a touch screen.").with_help(
                "Set `device`, as in `options(#{ device: \"Pixel 7\" });`, or set `touch: true`.",
            ));
        }
        let frame = target.and_then(|target| snapshotter.find_owner_frame(target));
        let context = frame.map(|(_, frame, _)| frame.context.clone());
        let context = context.or_else(|| page.lock_state().frames.get_top_utility_context());
        let call_frame = |function_name: &'static str| -> Result<()> {
            let Some(context) = &context else { return Ok(()) };
            let arguments = json!([gesture == TouchGesture::Tap]);
            let call = context.call_api(page.backend(), function_name, arguments);
            call.wait::<()>(limits.deadline).map(drop)
        };
        let destination = begin_dispatch(page, snapshotter, limits)?;
        let send_phases = |phases: &[TouchPhase], position: Point| {
            let build_event = |&phase: &TouchPhase| input_state.build_touch_event(phase, position);
            destination.send_events(page, &Vec::from_iter(phases.iter().map(build_event)), limits)
        };
        let hold_touch = |duration: Duration| {
            let zoom = get_zoom(page, limits.deadline)?;
            send_phases(&[TouchPhase::LongPressStart { zoom }], start)?;
            call_frame("waitForTouchStart")?;
            limits.deadline.sleep(duration)?;
            send_phases(&[TouchPhase::LongPressEnd { zoom }], start)
        };
        let move_touch = |end: Point| {
            send_phases(&[TouchPhase::Start], start)?;
            for point in start.interpolate(end, SWIPE_MOVE_COUNT) {
                send_phases(&[TouchPhase::Move], point)?;
            }
            send_phases(&[TouchPhase::End], end)
        };
        call_frame("beginTouch")?;
        let result = match gesture {
            TouchGesture::Tap => send_phases(&[TouchPhase::Start, TouchPhase::End], start),
            TouchGesture::LongPress(duration) => hold_touch(duration),
            TouchGesture::Swipe(end) => move_touch(end),
        };
        // An interrupted gesture may leave a finger down.
        result
            .and_then(|()| call_frame("waitForTouchEnd"))
            .inspect_err(|_| page.lock_state().block_reuse("a touch gesture was interrupted"))?;
        let reset = input_state.build_touch_event(TouchPhase::Reset, start);
        let kind = if target.is_some() { InputKind::Press } else { InputKind::Other };
        finish_dispatch(page, snapshotter, destination, &[reset], kind, limits)
    }
}
