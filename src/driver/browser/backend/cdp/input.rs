//! Converts input events to commands of the `Input` domain.

use super::commands::{
    DispatchMouseEvent, DispatchTouchEvent, EmulateTouchFromMouseEvent, InsertText,
    SetEmitTouchEventsForMouse,
};
use super::keyboard::build_key_events;
use super::targets::TargetManager;
use crate::driver::browser::backend::{InputEvent, MouseAction, Pending, TouchPhase};
use crate::driver::{Button, Modifiers};
use crate::geometry::Point;

pub fn dispatch_input(
    targets: &TargetManager,
    tab_id: &str,
    event: &InputEvent,
) -> Vec<Pending<()>> {
    match *event {
        InputEvent::Keys { combination, transition, held } => {
            let key_events = build_key_events(combination, transition, held).into_iter();
            key_events.map(|event| targets.send_to_tab(tab_id, event).map(drop)).collect()
        }
        InputEvent::InsertText(text) => {
            vec![targets.send_to_tab(tab_id, InsertText { text }).map(drop)]
        }
        InputEvent::Mouse { action, position, modifiers } => {
            let event = build_mouse_event(action, position, modifiers);
            vec![targets.send_to_tab(tab_id, event).map(drop)]
        }
        InputEvent::Touch { phase, position, modifiers } => {
            dispatch_touch(targets, tab_id, phase, position, modifiers)
        }
    }
}

/// Moves the pointer outside the viewport, so that the next page is not hovered.
pub fn clear_hover(targets: &TargetManager, tab_id: &str) -> [Pending<()>; 2] {
    // A move alone would wait for an animation frame; the release flushes it.
    ["mouseMoved", "mouseReleased"].map(|event_type| {
        let (action, outside) =
            (MouseAction::Move { pressed_button: None }, Point { x: -1.0, y: -1.0 });
        let event = build_mouse_event(action, outside, Modifiers::empty());
        targets.send_to_tab(tab_id, DispatchMouseEvent { r#type: event_type, ..event }).map(drop)
    })
}

/// Chromium recognizes a long press only in touches that it derives from mouse events.
fn dispatch_touch(
    targets: &TargetManager,
    tab_id: &str,
    phase: TouchPhase,
    position: Point,
    modifiers: Modifiers,
) -> Vec<Pending<()>> {
    let modifiers = modifiers.bits();
    let send_touch = |r#type, touch_points| {
        targets
            .send_to_tab(tab_id, DispatchTouchEvent { r#type, touch_points, modifiers })
            .map(drop)
    };
    let set_mouse_conversion = |enabled| {
        let command = SetEmitTouchEventsForMouse { enabled, configuration: "mobile" };
        targets.send_to_tab(tab_id, command).map(drop)
    };
    // `Input.dispatchMouseEvent` would get no response, and delay that of every later mouse event.
    let send_mouse = |r#type, zoom: f64| {
        let [x, y] = [position.x, position.y].map(|length| (length * zoom).round() as i32);
        let event =
            EmulateTouchFromMouseEvent { r#type, x, y, button: "left", click_count: 1, modifiers };
        targets.send_to_tab(tab_id, event).map(drop)
    };
    match phase {
        TouchPhase::Start => vec![send_touch("touchStart", vec![position])],
        TouchPhase::Move => vec![send_touch("touchMove", vec![position])],
        TouchPhase::End => vec![send_touch("touchEnd", Vec::new())],
        TouchPhase::LongPressStart { zoom } => {
            vec![set_mouse_conversion(true), send_mouse("mousePressed", zoom)]
        }
        TouchPhase::LongPressEnd { zoom } => vec![send_mouse("mouseReleased", zoom)],
        // This also discards the gesture recognizer, which would count two taps as a double tap.
        TouchPhase::Reset => vec![set_mouse_conversion(false)],
    }
}

fn build_mouse_event(
    action: MouseAction,
    position: Point,
    modifiers: Modifiers,
) -> DispatchMouseEvent {
    // `pressed_button` is the button that is down after the event.
    let (event_type, button, pressed_button, click_count) = match action {
        MouseAction::Move { pressed_button } => ("mouseMoved", pressed_button, pressed_button, 0),
        MouseAction::Down { button, click_count } => {
            ("mousePressed", Some(button), Some(button), click_count)
        }
        MouseAction::Up { button, click_count } => {
            ("mouseReleased", Some(button), None, click_count)
        }
        MouseAction::Wheel { .. } => ("mouseWheel", None, None, 0),
    };
    let delta = if let MouseAction::Wheel { delta } = action { Some(delta) } else { None };
    let get_name_and_mask = |button| match button {
        None => ("none", 0),
        Some(Button::Left) => ("left", 1),
        Some(Button::Right) => ("right", 2),
    };
    DispatchMouseEvent {
        r#type: event_type,
        x: position.x,
        y: position.y,
        button: get_name_and_mask(button).0,
        buttons: get_name_and_mask(pressed_button).1,
        click_count,
        force: if pressed_button.is_some() { 0.5 } else { 0.0 },
        modifiers: modifiers.bits(),
        delta_x: delta.map(|delta| delta.x),
        delta_y: delta.map(|delta| delta.y),
    }
}
