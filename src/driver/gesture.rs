//! Input that a driver need not support: held keys and touch.

use std::time::Duration;

use super::input::{Input, Key, KeyCombination, Modifiers};
use crate::error::{Error, Result};
use crate::geometry::Point;

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Gesture {
    /// Presses the modifiers, sends the input, and releases them.
    WithModifiers(Modifiers, Vec<Input>),
    /// The keys stay down, and their modifiers apply to all input, until [`KeyUp`](Self::KeyUp).
    KeyDown(KeyCombination),
    KeyUp(KeyCombination),
    /// One finger touches the screen at the point.
    Touch(Point, TouchGesture),
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum TouchGesture {
    Tap,
    LongPress(Duration),
    /// Moves to this point, and lifts without stopping.
    Swipe(Point),
}

/// The keys that are down.
#[derive(Default)]
pub(crate) struct HeldKeys {
    modifiers: Modifiers,
    keys: Vec<Key>,
}

impl HeldKeys {
    pub fn modifiers(&self) -> Modifiers {
        self.modifiers
    }

    pub fn contains_key(&self, key: Key) -> bool {
        self.keys.contains(&to_unshifted(key))
    }

    /// Returns `combination` without the modifiers that are already down.
    pub fn exclude_modifiers(&self, combination: KeyCombination) -> KeyCombination {
        KeyCombination { modifiers: combination.modifiers - self.modifiers, ..combination }
    }

    pub fn add_keys(&mut self, KeyCombination { modifiers, key }: KeyCombination) {
        self.modifiers |= modifiers;
        let new_key = key.filter(|&key| !self.contains_key(key));
        self.keys.extend(new_key.map(to_unshifted));
    }

    /// Fails unless every key of the combination is down.
    pub fn remove_keys(&mut self, KeyCombination { modifiers, key }: KeyCombination) -> Result<()> {
        if !self.modifiers.contains(modifiers) || key.is_some_and(|key| !self.contains_key(key)) {
            return Err(Error::script("Cannot release a key that is not down.")
                .with_help("Pass `key_up` the keys of an earlier `key_down`."));
        }
        self.modifiers -= modifiers;
        self.keys.retain(|&held_key| Some(held_key) != key.map(to_unshifted));
        Ok(())
    }

    /// Returns the combinations that release every key.
    pub fn into_combinations(self) -> impl Iterator<Item = KeyCombination> {
        let Self { modifiers, keys } = self;
        let to_combination = |key| KeyCombination { modifiers: Modifiers::empty(), key: Some(key) };
        let modifiers = (!modifiers.is_empty()).then_some(KeyCombination { modifiers, key: None });
        keys.into_iter().map(to_combination).chain(modifiers)
    }
}

fn to_unshifted(key: Key) -> Key {
    match key {
        Key::Char(character) => Key::Char(character.to_ascii_lowercase()),
        Key::Named(_) => key,
    }
}
