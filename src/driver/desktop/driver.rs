//! Implements [`Driver`] and [`DesktopControl`] for a desktop.

use std::process::Command;
use std::time::Duration;

use image::RgbImage;

use super::applications;
use super::backend::{DisplayBackend, NodeAction};
use super::double_click::DoubleClickGuard;
use super::hit_target::{ReachAction, find_reach_action};
use super::session::DesktopSession;
use crate::deadline::Deadline;
use crate::driver::gesture::HeldKeys;
use crate::driver::{
    Aim, Button, Delivery, DesktopControl, Detail, Driver, Gesture, Input, KeyCombination, Limits,
    Observation, PageStatus, Wait,
};
use crate::error::{Error, Result};
use crate::geometry::{Point, Rect};
use crate::ocr::Tesseract;
use crate::process::Child;
use crate::tree::{NodeId, State};

/// The maximum number of window raises and scrolls in one `aim` call. The next call continues.
const MAX_REACH_ACTIONS: usize = 20;

pub struct DesktopDriver {
    session: DesktopSession,
    double_click_guard: DoubleClickGuard,
    held_keys: HeldKeys,
}

impl DesktopDriver {
    /// An error in `ocr` is reported only when a window needs OCR.
    pub fn new(display: Box<dyn DisplayBackend>, ocr: Result<Tesseract>) -> Self {
        Self {
            session: DesktopSession::new(display, ocr),
            double_click_guard: DoubleClickGuard::default(),
            held_keys: HeldKeys::default(),
        }
    }

    /// Omits the currently open applications from snapshots, until `focus_application` selects one.
    pub fn ignore_open_windows(&mut self) -> Result<()> {
        self.session.ignore_open_windows()
    }

    /// Sends `input` that precedes an action, waits for its effect and refreshes the snapshot.
    fn send_preparatory_input(&mut self, input: &[Input], limits: Limits) -> Result<()> {
        self.double_click_guard.delay_click(input, None, limits.deadline)?;
        self.session.send_and_refresh(input, limits)
    }

    fn find_hit_point(
        &mut self,
        target: NodeId,
        offset: Option<Point>,
        limits: Limits,
    ) -> Result<Aim> {
        let previous_bounds = self.find_index_and_bounds(target).map(|(_, bounds)| bounds);
        self.session.refresh_snapshot(limits)?;
        let has_moved = self
            .find_index_and_bounds(target)
            .is_some_and(|(_, bounds)| Some(bounds) != previous_bounds);
        if self.session.is_snapshot_stale() || has_moved {
            return Ok(Aim::Moving);
        }
        for _ in 0..MAX_REACH_ACTIONS {
            let Some((index, bounds)) = self.find_index_and_bounds(target) else {
                return Ok(Aim::Gone);
            };
            match find_reach_action(self.session.snapshot(), index, offset) {
                // A tooltip would receive the click. It closes when the pointer moves onto it.
                ReachAction::Done(Aim::At(point))
                    if self.session.snapshot().has_tooltip_at(point) =>
                {
                    let nearby = Point { x: point.x + 1.0, ..point };
                    self.send_preparatory_input(
                        &[Input::Move(nearby), Input::Move(point)],
                        limits,
                    )?;
                }
                ReachAction::Done(aim) => return Ok(aim),
                ReachAction::Raise(window) => self.session.activate_window(window, limits)?,
                ReachAction::Scroll(wheel) => {
                    let display = self.session.display();
                    let has_scrolled = display.perform_action(
                        target,
                        NodeAction::ScrollIntoView,
                        limits.deadline,
                    )?;
                    let wheel_input = wheel
                        .filter(|_| !has_scrolled)
                        .map(|(position, delta)| [Input::Move(position), Input::Wheel(delta)]);
                    self.send_preparatory_input(wheel_input.as_slice().as_flattened(), limits)?;
                    if self.find_index_and_bounds(target) == Some((index, bounds)) {
                        return Ok(Aim::OutOfReach);
                    }
                }
            }
        }
        Ok(Aim::Moving)
    }

    fn find_index_and_bounds(&self, target: NodeId) -> Option<(usize, Rect)> {
        let tree = &self.session.snapshot().tree;
        tree.find_index(target).map(|index| (index, tree[index].rect))
    }

    fn get_state(&self, target: NodeId) -> Option<State> {
        self.session.snapshot().find_node(target).map(|node| node.state)
    }
}

impl Drop for DesktopDriver {
    /// The display may outlive the test.
    fn drop(&mut self) {
        for keys in std::mem::take(&mut self.held_keys).into_combinations() {
            // The display may have closed.
            let _ = self.session.display().set_keys(keys, false, &Deadline::unlimited());
        }
    }
}

impl Driver for DesktopDriver {
    fn observe(&mut self, wait: Wait, _: Detail, limits: Limits) -> Result<Observation> {
        self.session.take_observation(wait, limits)
    }

    fn take_page_status(&mut self) -> PageStatus {
        self.session.get_status()
    }

    fn confirm_action(&mut self) {
        self.session.confirm_action();
    }

    fn screenshot(&mut self, _: Limits) -> Result<RgbImage> {
        self.session.display().capture_screen()
    }

    fn aim(&mut self, target: NodeId, limits: Limits) -> Result<Aim> {
        self.find_hit_point(target, None, limits)
    }

    fn aim_at(&mut self, target: NodeId, offset: Point, limits: Limits) -> Result<Aim> {
        self.find_hit_point(target, Some(offset), limits)
    }

    fn input(
        &mut self,
        input: &[Input],
        target: Option<NodeId>,
        limits: Limits,
    ) -> Result<Delivery> {
        let target_role =
            target.and_then(|id| self.session.snapshot().find_node(id)).map(|node| node.role);
        self.double_click_guard.delay_click(input, target_role, limits.deadline)?;
        // A key press must not release a modifier that is held.
        let exclude_held_modifiers = |input: &Input| match *input {
            Input::Press(keys) => Input::Press(self.held_keys.exclude_modifiers(keys)),
            _ => input.clone(),
        };
        let input: Vec<_> = input.iter().map(exclude_held_modifiers).collect();
        self.session.send_input(&input, limits)?;
        Ok(Delivery::Delivered)
    }

    fn perform_gesture(
        &mut self,
        gesture: &Gesture,
        target: Option<NodeId>,
        limits: Limits,
    ) -> Result<Delivery> {
        let (keys, is_down) = match *gesture {
            Gesture::WithModifiers(modifiers, ref input) => {
                let keys =
                    self.held_keys.exclude_modifiers(KeyCombination { modifiers, key: None });
                self.perform_gesture(&Gesture::KeyDown(keys), None, limits).map(drop)?;
                let result = self.input(input, target, limits);
                return self.perform_gesture(&Gesture::KeyUp(keys), None, limits).and(result);
            }
            Gesture::KeyDown(keys) => {
                self.held_keys.add_keys(keys);
                (keys, true)
            }
            Gesture::KeyUp(keys) => {
                self.held_keys.remove_keys(keys)?;
                (keys, false)
            }
            Gesture::Touch(..) => {
                return Err(Error::script("Touch gestures work only in a browser."));
            }
        };
        self.session.display().set_keys(keys, is_down, limits.deadline)?;
        // Records the action.
        self.input(&[], None, limits)
    }

    fn pointer_position(&self) -> Option<Point> {
        self.double_click_guard.pointer()
    }

    fn focus(&mut self, target: NodeId, limits: Limits) -> Result<Delivery> {
        let snapshot = self.session.snapshot();
        let window =
            snapshot.tree.find_index(target).and_then(|index| snapshot.find_owner_window(index));
        let Some(window) = window.cloned() else { return Ok(Delivery::Missed) };
        if window.is_top_level() && !window.active {
            self.session.activate_window(window.id, limits)?;
        }
        let snapshot = self.session.snapshot();
        let is_window = snapshot.find_window_index(&window) == snapshot.tree.find_index(target);
        let state = match self.get_state(target) {
            None => return Ok(Delivery::Missed),
            Some(state) if state.contains(State::INERT) => return Ok(Delivery::Missed),
            Some(state) if is_window || state.contains(State::FOCUSED) => {
                return Ok(Delivery::Delivered);
            }
            Some(state) => state,
        };
        if self.session.display().perform_action(target, NodeAction::Focus, limits.deadline)? {
            self.send_preparatory_input(&[], limits)?;
            if !self.get_state(target).is_some_and(|state| state.contains(State::FOCUSED)) {
                return Ok(Delivery::Missed);
            }
        } else {
            let is_control = self
                .session
                .snapshot()
                .find_node(target)
                .is_some_and(|node| node.role.is_control());
            match self.aim(target, limits)? {
                // Only a click can focus the node now, and it would activate a non-editable control.
                Aim::At(point) if state.contains(State::EDITABLE) || !is_control => {
                    self.send_preparatory_input(&Input::click(point, Button::Left, 1), limits)?;
                }
                _ => return Ok(Delivery::Missed),
            }
        }
        if state.contains(State::EDITABLE) {
            self.session.send_input(&[Input::Press("ctrl+End".parse()?)], limits)?;
        }
        Ok(Delivery::Delivered)
    }

    fn fill(&mut self, target: NodeId, text: &str, limits: Limits) -> Result<Delivery> {
        if self.focus(target, limits)? == Delivery::Missed {
            return Ok(Delivery::Missed);
        }
        let replacement = match text {
            "" => Input::Press("Backspace".parse()?),
            text => Input::Text(text.into()),
        };
        self.input(&[Input::Press("ctrl+a".parse()?), replacement], Some(target), limits)
    }

    fn desktop(&mut self) -> Option<&mut dyn DesktopControl> {
        Some(self)
    }
}

impl DesktopControl for DesktopDriver {
    fn launch(
        &mut self,
        name: &str,
        command: &mut Command,
        timeout: Duration,
        limits: Limits,
    ) -> Result<()> {
        applications::launch_application(&mut self.session, name, command, timeout, limits)
    }

    fn focus_application(&mut self, name: &str, timeout: Duration, limits: Limits) -> Result<()> {
        applications::focus_application(&mut self.session, name, timeout, limits)
    }

    fn take_processes(&mut self) -> Vec<Child> {
        self.session.take_processes()
    }
}
