//! The state of the mouse and the keyboard, which converts input to backend events.

use super::backend::{InputEvent, KeyTransition, MouseAction, TouchPhase};
use crate::driver::gesture::HeldKeys;
use crate::driver::{Button, Input, Key, KeyCombination, Modifiers};
use crate::error::Result;
use crate::geometry::Point;

#[derive(Default)]
pub struct InputState {
    position: Point,
    pressed_button: Option<Button>,
    held_keys: HeldKeys,
}

impl InputState {
    pub fn position(&self) -> Point {
        self.position
    }

    pub fn is_button_pressed(&self) -> bool {
        self.pressed_button.is_some()
    }

    /// Returns `keys` without the modifiers that are already down.
    pub fn exclude_held_modifiers(&self, keys: KeyCombination) -> KeyCombination {
        self.held_keys.exclude_modifiers(keys)
    }

    pub fn apply_inputs(&mut self, inputs: &[Input]) -> Vec<InputEvent<'static>> {
        inputs.iter().flat_map(|input| self.apply_input(input)).collect()
    }

    pub fn press_keys(&mut self, keys: KeyCombination) -> InputEvent<'static> {
        let is_repeat = keys.key.is_some_and(|key| self.held_keys.contains_key(key));
        let transition = if is_repeat { KeyTransition::Repeat } else { KeyTransition::Down };
        let event = self.build_key_event(keys, transition);
        self.held_keys.add_keys(keys);
        event
    }

    pub fn release_keys(&mut self, keys: KeyCombination) -> Result<InputEvent<'static>> {
        self.held_keys.remove_keys(keys)?;
        Ok(self.build_key_event(keys, KeyTransition::Up))
    }

    pub fn build_touch_event(&self, phase: TouchPhase, position: Point) -> InputEvent<'static> {
        InputEvent::Touch { phase, position, modifiers: self.held_keys.modifiers() }
    }

    fn apply_input(&mut self, input: &Input) -> Vec<InputEvent<'static>> {
        let action = match *input {
            Input::Text(ref text) => {
                let build_event =
                    |character| self.build_key_event(to_keys(character), KeyTransition::Press);
                return text.chars().map(build_event).collect();
            }
            Input::Press(keys) => return vec![self.build_key_event(keys, KeyTransition::Press)],
            Input::Move(position) => {
                self.position = position;
                MouseAction::Move { pressed_button: self.pressed_button }
            }
            Input::Down { button, clicks } => {
                self.pressed_button = Some(button);
                MouseAction::Down { button, click_count: clicks }
            }
            Input::Up { button, clicks } => {
                self.pressed_button = None;
                MouseAction::Up { button, click_count: clicks }
            }
            Input::Wheel(delta) => MouseAction::Wheel { delta },
        };
        let modifiers = self.held_keys.modifiers();
        vec![InputEvent::Mouse { action, position: self.position, modifiers }]
    }

    fn build_key_event(
        &self,
        keys: KeyCombination,
        transition: KeyTransition,
    ) -> InputEvent<'static> {
        let combination = self.exclude_held_modifiers(keys);
        InputEvent::Keys { combination, transition, held: self.held_keys.modifiers() }
    }
}

fn to_keys(character: char) -> KeyCombination {
    let key = match character {
        '\n' | '\r' => Key::Named("Enter"),
        '\t' => Key::Named("Tab"),
        _ => Key::Char(character),
    };
    KeyCombination { modifiers: Modifiers::empty(), key: Some(key) }
}
