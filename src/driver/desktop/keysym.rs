//! Converts keys to keysyms, the key identifiers of both X11 and VNC.

use std::ops::RangeInclusive;

use crate::driver::{Key, KeyCombination, Modifiers};

pub const SHIFT: u32 = 0xffe1;
pub const KEYPAD: RangeInclusive<u32> = 0xff80..=0xffbd;

const MODIFIERS: [(Modifiers, u32); 4] = [
    (Modifiers::CONTROL, 0xffe3),
    (Modifiers::ALT, 0xffe9),
    (Modifiers::META, 0xffeb),
    (Modifiers::SHIFT, SHIFT),
];

/// Returns the keysyms of `combination` in key-down order.
pub fn from_combination(combination: KeyCombination) -> Vec<u32> {
    let modifiers =
        MODIFIERS.iter().filter(|(modifier, _)| combination.modifiers.contains(*modifier));
    let key = combination.key.map(|key| match key {
        Key::Char(character) => from_char(character),
        // A keypad keysym is its ASCII code plus an offset.
        Key::Named(_) if let Some(character) = key.get_numpad_character() => {
            KEYPAD.start() + u32::from(character)
        }
        Key::Named(name) => from_name(name),
    });
    modifiers.map(|(_, keysym)| *keysym).chain(key).collect()
}

/// Returns one keysym per character, with each line ending as one Enter.
pub fn from_text(text: &str) -> Vec<u32> {
    text.replace("\r\n", "\n").chars().map(from_char).collect()
}

fn from_char(character: char) -> u32 {
    const UNICODE_OFFSET: u32 = 0x0100_0000;
    match character {
        '\n' | '\r' => from_name("Enter"),
        '\t' => from_name("Tab"),
        ' '..='~' | '\u{a0}'..='\u{ff}' => character.into(),
        _ => UNICODE_OFFSET + u32::from(character),
    }
}

fn from_name(name: &str) -> u32 {
    const FUNCTION_KEY_OFFSET: u32 = 0xffbd;
    const VOID_SYMBOL: u32 = 0x00ff_ffff;
    match name {
        "Backspace" => 0xff08,
        "Tab" => 0xff09,
        "Enter" => 0xff0d,
        "Pause" => 0xff13,
        "ScrollLock" => 0xff14,
        "Escape" => 0xff1b,
        "Home" => 0xff50,
        "ArrowLeft" => 0xff51,
        "ArrowUp" => 0xff52,
        "ArrowRight" => 0xff53,
        "ArrowDown" => 0xff54,
        "PageUp" => 0xff55,
        "PageDown" => 0xff56,
        "End" => 0xff57,
        "PrintScreen" => 0xff61,
        "Insert" => 0xff63,
        "ContextMenu" => 0xff67,
        "NumLock" => 0xff7f,
        "CapsLock" => 0xffe5,
        "Delete" => 0xffff,
        _ => name
            .trim_start_matches('F')
            .parse()
            .map_or(VOID_SYMBOL, |number: u32| FUNCTION_KEY_OFFSET + number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keysyms_match_keysymdef_h() {
        assert_eq!(from_text("aç中\r\n"), [0x61, 0xe7, 0x0100_4e2d, 0xff0d]);
        assert_eq!(from_combination("shift+ctrl+F12".parse().unwrap()), [0xffe3, 0xffe1, 0xffc9]);
        assert_eq!(from_combination("Numpad7".parse().unwrap()), [0xffb7]);
        assert_eq!(from_combination("NumpadEnter".parse().unwrap()), [0xff8d]);
    }
}
