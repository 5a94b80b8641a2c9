//! Pointer and keyboard input, and parsing of key combinations such as `ctrl+shift+a`.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::geometry::Point;

#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    Move(Point),
    /// At the pointer's position. `clicks` is 2 for the second press of a double click.
    Down {
        button: Button,
        clicks: u8,
    },
    Up {
        button: Button,
        clicks: u8,
    },
    /// Scrolls the wheel at the pointer's position, by this many pixels.
    Wheel(Point),
    Press(KeyCombination),
    /// Typed one key at a time.
    Text(String),
}

/// Whether input reached its target element.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Delivery {
    Delivered,
    /// The element was removed or covered, and the input had no effect. The caller should retry.
    Missed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Button {
    Left,
    Right,
}

impl Input {
    pub fn click(position: Point, button: Button, count: u8) -> Vec<Self> {
        let presses = (1..=count)
            .flat_map(|clicks| [Self::Down { button, clicks }, Self::Up { button, clicks }]);
        std::iter::once(Self::Move(position)).chain(presses).collect()
    }
}

bitflags::bitflags! {
    /// The bit values match those of the Chrome DevTools Protocol.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Modifiers: u8 {
        const ALT = 1;
        const CONTROL = 2;
        const META = 4;
        const SHIFT = 8;
        /// Meta on macOS, and Control elsewhere. It is resolved before a driver receives it.
        const COMMAND_OR_CONTROL = 16;
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Char(char),
    /// By its name in the DOM's `KeyboardEvent.code`: `Enter`, `ArrowUp`, `F5`, `Numpad1`.
    Named(&'static str),
}

/// A key that is pressed while modifiers are held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyCombination {
    pub modifiers: Modifiers,
    /// `None` if only modifiers are pressed.
    pub key: Option<Key>,
}

/// Each key's canonical name, followed by its aliases.
const NAMED_KEYS: &[&[&str]] = &[
    &["Enter", "return"],
    &["Tab"],
    &["Escape", "esc"],
    &["Backspace"],
    &["Delete", "del"],
    &["Insert", "ins"],
    &["Home"],
    &["End"],
    &["PageUp", "pgup"],
    &["PageDown", "pgdn"],
    &["ArrowUp", "up"],
    &["ArrowDown", "down"],
    &["ArrowLeft", "left"],
    &["ArrowRight", "right"],
    &["ContextMenu", "menu"],
    &["CapsLock"],
    &["NumLock"],
    &["ScrollLock"],
    &["Pause"],
    &["PrintScreen"],
];

const FUNCTION_KEYS: &str =
    "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 F13 F14 F15 F16 F17 F18 F19 F20 F21 F22 F23 F24";

/// Each key of the numeric keypad, with the character that it types while Num Lock is on.
const NUMPAD_KEYS: [(&str, char); 16] = [
    ("Numpad0", '0'),
    ("Numpad1", '1'),
    ("Numpad2", '2'),
    ("Numpad3", '3'),
    ("Numpad4", '4'),
    ("Numpad5", '5'),
    ("Numpad6", '6'),
    ("Numpad7", '7'),
    ("Numpad8", '8'),
    ("Numpad9", '9'),
    ("NumpadAdd", '+'),
    ("NumpadSubtract", '-'),
    ("NumpadMultiply", '*'),
    ("NumpadDivide", '/'),
    ("NumpadDecimal", '.'),
    ("NumpadEnter", '\r'),
];

impl Key {
    /// Returns the character of a key of the numeric keypad.
    pub(crate) fn get_numpad_character(self) -> Option<char> {
        let entry = NUMPAD_KEYS.into_iter().find(|&(name, _)| self == Self::Named(name));
        entry.map(|(_, character)| character)
    }
}

impl KeyCombination {
    /// Parses key names such as `["ctrl", "a"]`.
    pub fn from_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut combination = Self { modifiers: Modifiers::empty(), key: None };
        for name in names {
            let normalized_name = name.to_lowercase().replace([' ', '_', '-'], "");
            if let Some(modifier) = parse_modifier(&normalized_name) {
                combination.modifiers |= modifier;
            } else if combination.key.replace(parse_key(name, &normalized_name)?).is_some() {
                let message = format!(
                    "A key combination has at most one non-modifier key, but {name:?} is a second."
                );
                return Err(Error::script(message)
                    .with_help("Call `press` once for each key, or `type` for text."));
            }
        }
        if combination.key.is_none() && combination.modifiers.is_empty() {
            return Err(Error::script("Expected at least one key name, but got none."));
        }
        // `Ctrl+A` means the key labeled A, and does not imply Shift.
        if let Some(Key::Char(character)) = &mut combination.key {
            if combination.modifiers.contains(Modifiers::SHIFT) {
                character.make_ascii_uppercase();
            } else if !combination.modifiers.is_empty() {
                character.make_ascii_lowercase();
            }
        }
        Ok(combination)
    }
}

impl FromStr for KeyCombination {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.chars().count() == 1 {
            return Self::from_names([text]);
        }
        let text = text.trim();
        let (names, plus) =
            text.strip_suffix("++").map_or((text, None), |names| (names, Some("+")));
        Self::from_names(names.split('+').map(str::trim).chain(plus))
    }
}

fn parse_modifier(normalized_name: &str) -> Option<Modifiers> {
    match normalized_name {
        "ctrl" | "control" => Some(Modifiers::CONTROL),
        "shift" => Some(Modifiers::SHIFT),
        "alt" | "option" => Some(Modifiers::ALT),
        "meta" | "cmd" | "command" | "super" | "win" => Some(Modifiers::META),
        "cmdorctrl" | "ctrlorcmd" | "commandorcontrol" | "controlormeta" => {
            Some(Modifiers::COMMAND_OR_CONTROL)
        }
        _ => None,
    }
}

fn parse_key(name: &str, normalized_name: &str) -> Result<Key> {
    if let Ok(character) = name.parse::<char>() {
        return Ok(Key::Char(character));
    }
    match normalized_name {
        "space" => return Ok(Key::Char(' ')),
        "plus" => return Ok(Key::Char('+')),
        _ => {}
    }
    // `KeyA` and `Digit1`, as in `KeyboardEvent.code`.
    let code = ["key", "digit"].iter().find_map(|prefix| normalized_name.strip_prefix(prefix));
    if let Some(character @ ('a'..='z' | '0'..='9')) = code.and_then(|code| code.parse().ok()) {
        return Ok(Key::Char(character));
    }
    let is_match = |alias: &&str| alias.eq_ignore_ascii_case(normalized_name);
    let aliases = NAMED_KEYS.iter().find(|aliases| aliases.iter().any(is_match));
    let mut other_names = FUNCTION_KEYS.split(' ').chain(NUMPAD_KEYS.map(|(name, _)| name));
    let canonical_name = aliases.map(|aliases| aliases[0]).or_else(|| other_names.find(is_match));
    canonical_name.map(Key::Named).ok_or_else(|| {
        let names: Vec<_> = NAMED_KEYS.iter().map(|aliases| aliases[0]).collect();
        Error::script(format!("There is no key named {name:?}.")).with_help(format!(
            "A key is one character, Space, Ctrl, Shift, Alt, Meta, CmdOrCtrl, F1 to F24, Numpad0 \
             to Numpad9, NumpadAdd, NumpadSubtract, NumpadMultiply, NumpadDivide, NumpadDecimal, \
             NumpadEnter, or one of {}.",
            names.join(", ")
        ))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[track_caller]
    fn assert_parses_to(text: &str, modifiers: Modifiers, key: Key) {
        assert_eq!(
            text.parse::<KeyCombination>().unwrap(),
            KeyCombination { modifiers, key: Some(key) }
        );
    }

    #[test]
    fn key_combinations_parse_with_aliases_and_any_case() {
        assert_parses_to("Ctrl + A", Modifiers::CONTROL, Key::Char('a'));
        assert_parses_to("ctrl+shift+z", Modifiers::CONTROL | Modifiers::SHIFT, Key::Char('Z'));
        assert_parses_to("ctrl++", Modifiers::CONTROL, Key::Char('+'));
        assert_parses_to("+", Modifiers::empty(), Key::Char('+'));
        assert_parses_to(" ", Modifiers::empty(), Key::Char(' '));
        assert_parses_to("page_down", Modifiers::empty(), Key::Named("PageDown"));
        assert_parses_to("esc", Modifiers::empty(), Key::Named("Escape"));
        assert_parses_to("CmdOrCtrl+KeyK", Modifiers::COMMAND_OR_CONTROL, Key::Char('k'));
        assert_parses_to("numpad_add", Modifiers::empty(), Key::Named("NumpadAdd"));
        assert_parses_to("f24", Modifiers::empty(), Key::Named("F24"));
    }

    #[test]
    fn invalid_key_combinations_are_rejected() {
        for text in ["", "ctrl+", "a+b", "enterr"] {
            assert!(text.parse::<KeyCombination>().is_err(), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn parsed_combination_has_a_key_or_a_modifier(text in "(ctrl|shift|enter|\\+| |\\PC){0,5}") {
            if let Ok(combination) = text.parse::<KeyCombination>() {
                prop_assert!(combination.key.is_some() || !combination.modifiers.is_empty());
            }
        }
    }
}
