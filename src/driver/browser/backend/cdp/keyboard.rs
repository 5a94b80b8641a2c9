//! Key events for a US keyboard layout. Any other character is sent without a `code` or `keyCode`.

use super::commands::DispatchKeyEvent;
use super::editing_commands::find_macos_command;
use crate::driver::browser::backend::KeyTransition;
use crate::driver::{Key, KeyCombination, Modifiers};

const MODIFIER_KEYS: [(Modifiers, &str, u32); 4] = [
    (Modifiers::CONTROL, "Control", 17),
    (Modifiers::ALT, "Alt", 18),
    (Modifiers::SHIFT, "Shift", 16),
    (Modifiers::META, "Meta", 91),
];

/// Each key's characters without and with Shift, its `code` and its `keyCode`.
const PUNCTUATION: [(&str, &str, u32); 12] = [
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];

const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

/// `KeyboardEvent.DOM_KEY_LOCATION_NUMPAD`.
const NUMPAD_LOCATION: u8 = 3;

/// The key-down events in order, then the key-up events in reverse order. `held` are the other
/// modifiers that are down.
pub fn build_key_events(
    combination: KeyCombination,
    transition: KeyTransition,
    held: Modifiers,
) -> Vec<DispatchKeyEvent> {
    let mut pressed = held;
    let (mut down_events, mut up_events) = (Vec::new(), Vec::new());
    for (modifier, name, key_code) in
        MODIFIER_KEYS.into_iter().filter(|key| combination.modifiers.contains(key.0))
    {
        let code = format!("{name}Left");
        up_events.push(build_key_event("keyUp", name, &code, key_code, pressed));
        pressed |= modifier;
        down_events.push(build_key_event("rawKeyDown", name, &code, key_code, pressed));
    }
    if let Some(key) = combination.key {
        let numpad_character = key.get_numpad_character();
        let (character, (code, key_code)) = match key {
            Key::Char(character) if held.contains(Modifiers::SHIFT) => {
                (Some(to_shifted(character)), get_character_codes(character))
            }
            Key::Char(character) => (Some(character), get_character_codes(character)),
            Key::Named("Enter") => (Some('\r'), ("Enter".into(), 13)),
            Key::Named(name) => (numpad_character, (name.into(), get_named_key_code(name))),
        };
        let name = match character {
            Some('\r') => "Enter".into(),
            Some(character) => character.to_string(),
            None => code.clone(),
        };
        let build_event = |event_type| DispatchKeyEvent {
            is_keypad: numpad_character.is_some(),
            location: numpad_character.map(|_| NUMPAD_LOCATION),
            ..build_key_event(event_type, &name, &code, key_code, pressed)
        };
        let text = character.filter(|_| (pressed - Modifiers::SHIFT).is_empty()).map(String::from);
        let event_type = if text.is_some() { "keyDown" } else { "rawKeyDown" };
        let auto_repeat = transition == KeyTransition::Repeat;
        let command = cfg!(target_os = "macos").then(|| find_macos_command(&code, pressed));
        let commands = command.flatten().map(|command| [command]);
        down_events.push(DispatchKeyEvent {
            text,
            auto_repeat,
            commands,
            ..build_event(event_type)
        });
        up_events.push(build_event("keyUp"));
    }
    match transition {
        KeyTransition::Press => {}
        KeyTransition::Down | KeyTransition::Repeat => up_events.clear(),
        KeyTransition::Up => down_events.clear(),
    }
    down_events.into_iter().chain(up_events.into_iter().rev()).collect()
}

fn build_key_event(
    event_type: &'static str,
    key: &str,
    code: &str,
    key_code: u32,
    modifiers: Modifiers,
) -> DispatchKeyEvent {
    DispatchKeyEvent {
        r#type: event_type,
        key: key.into(),
        code: code.into(),
        windows_virtual_key_code: key_code,
        modifiers: modifiers.bits(),
        auto_repeat: false,
        is_keypad: false,
        text: None,
        location: None,
        commands: None,
    }
}

/// Returns the character that the key of `character` types with Shift.
fn to_shifted(character: char) -> char {
    let digit = character.to_digit(10).and_then(|digit| SHIFTED_DIGITS.chars().nth(digit as usize));
    let key = PUNCTUATION.iter().find(|(characters, ..)| characters.starts_with(character));
    digit.or_else(|| key?.0.chars().last()).unwrap_or(character.to_ascii_uppercase())
}

fn get_character_codes(character: char) -> (String, u32) {
    let digit =
        character.to_digit(10).or_else(|| SHIFTED_DIGITS.find(character).map(|index| index as u32));
    if let Some(digit) = digit {
        return (format!("Digit{digit}"), u32::from('0') + digit);
    }
    if character.is_ascii_alphabetic() {
        let uppercase = character.to_ascii_uppercase();
        return (format!("Key{uppercase}"), uppercase.into());
    }
    let key = PUNCTUATION.iter().find(|(characters, ..)| characters.contains(character));
    key.map_or((String::new(), 0), |(_, code, key_code)| ((*code).into(), *key_code))
}

fn get_named_key_code(name: &str) -> u32 {
    match name {
        "Backspace" => 8,
        "Tab" => 9,
        "NumpadEnter" => 13,
        "Pause" => 19,
        "CapsLock" => 20,
        "Escape" => 27,
        "PageUp" => 33,
        "PageDown" => 34,
        "End" => 35,
        "Home" => 36,
        "ArrowLeft" => 37,
        "ArrowUp" => 38,
        "ArrowRight" => 39,
        "ArrowDown" => 40,
        "PrintScreen" => 44,
        "Insert" => 45,
        "Delete" => 46,
        "ContextMenu" => 93,
        "NumpadMultiply" => 106,
        "NumpadAdd" => 107,
        "NumpadSubtract" => 109,
        "NumpadDecimal" => 110,
        "NumpadDivide" => 111,
        "NumLock" => 144,
        "ScrollLock" => 145,
        _ => {
            let get_numbered_code = |(prefix, base): (&str, u32)| {
                Some(base + name.strip_prefix(prefix)?.parse::<u32>().ok()?)
            };
            [("F", 111), ("Numpad", 96)].into_iter().find_map(get_numbered_code).unwrap_or(0)
        }
    }
}
