//! Converts input events to the sources of `input.performActions`.

use serde_json::{Value, json};

use crate::driver::browser::backend::{KeyTransition, MouseAction};
use crate::driver::browser::firefox_limits::build_unsupported_error;
use crate::driver::{Button, Key, KeyCombination, Modifiers};
use crate::error::Result;
use crate::geometry::Point;

const MODIFIER_KEYS: [(Modifiers, char); 4] = [
    (Modifiers::CONTROL, '\u{E009}'),
    (Modifiers::ALT, '\u{E00A}'),
    (Modifiers::SHIFT, '\u{E008}'),
    (Modifiers::META, '\u{E03D}'),
];

/// Each code point of WebDriver's key table, with the names of the keys that start at it.
const NAMED_KEYS: [(u32, &str); 6] = [
    (0xE003, "Backspace Tab"),
    (0xE006, "Enter NumpadEnter"),
    (
        0xE00B,
        "Pause Escape Space PageUp PageDown End Home ArrowLeft ArrowUp ArrowRight ArrowDown Insert Delete",
    ),
    (0xE01A, "Numpad0 Numpad1 Numpad2 Numpad3 Numpad4 Numpad5 Numpad6 Numpad7 Numpad8 Numpad9"),
    (0xE024, "NumpadMultiply NumpadAdd NumpadComma NumpadSubtract NumpadDecimal NumpadDivide"),
    (0xE031, "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12"),
];

/// The browser tracks the keys that are down.
pub fn build_key_source(combination: KeyCombination, transition: KeyTransition) -> Result<Value> {
    let modifiers = MODIFIER_KEYS.into_iter().filter(|key| combination.modifiers.contains(key.0));
    let key = combination.key.map(to_key_value).transpose()?;
    let values: Vec<_> = modifiers.map(|(_, value)| value).chain(key).collect();
    let mut actions = Vec::new();
    if transition != KeyTransition::Up {
        actions.extend(values.iter().map(|value| json!({ "type": "keyDown", "value": value })));
    }
    if matches!(transition, KeyTransition::Press | KeyTransition::Up) {
        actions.extend(values.iter().rev().map(|value| json!({ "type": "keyUp", "value": value })));
    }
    Ok(json!({ "type": "key", "id": "keyboard", "actions": actions }))
}

pub fn build_mouse_source(action: MouseAction, Point { x, y }: Point) -> Value {
    let build_press = |action_type: &str, button: Button| json!({ "type": action_type, "button": if button == Button::Left { 0 } else { 2 } });
    let press = match action {
        MouseAction::Move { .. } => None,
        MouseAction::Down { button, .. } => Some(build_press("pointerDown", button)),
        MouseAction::Up { button, .. } => Some(build_press("pointerUp", button)),
        MouseAction::Wheel { delta } => {
            let [x, y, delta_x, delta_y] =
                [x, y, delta.x, delta.y].map(|length| length.round() as i64);
            let scroll =
                json!({ "type": "scroll", "x": x, "y": y, "deltaX": delta_x, "deltaY": delta_y });
            return json!({ "type": "wheel", "id": "wheel", "actions": [scroll] });
        }
    };
    // A navigation may reset the pointer's position. A move to the same position fires no event.
    let actions = [json!({ "type": "pointerMove", "x": x, "y": y })].into_iter().chain(press);
    json!({ "type": "pointer", "id": "mouse", "actions": Vec::from_iter(actions) })
}

/// Joins consecutive `sources` of one type. The browser counts the clicks of one command only.
pub fn merge_sources(sources: Vec<Value>) -> Vec<Value> {
    let merge_group = |group: &[Value]| {
        let mut actions = Vec::new();
        let mut last_move = &Value::Null;
        for action in group.iter().filter_map(|source| source["actions"].as_array()).flatten() {
            if action["type"] != "pointerMove"
                || std::mem::replace(&mut last_move, action) != action
            {
                actions.push(action);
            }
        }
        json!({ "type": group[0]["type"], "id": group[0]["id"], "actions": actions })
    };
    sources.chunk_by(|first, second| first["id"] == second["id"]).map(merge_group).collect()
}

fn to_key_value(key: Key) -> Result<char> {
    let name = match key {
        Key::Char(character) => return Ok(character),
        Key::Named(name) => name,
    };
    let find_value = |(first_code, names): (u32, &str)| {
        char::from_u32(first_code + names.split(' ').position(|other| other == name)? as u32)
    };
    let value = NAMED_KEYS.into_iter().find_map(find_value);
    value.ok_or_else(|| build_unsupported_error(&format!("the key {name}")))
}
