//! Keeps two consecutive single clicks from being interpreted as a double click.

use std::time::{Duration, Instant};

use crate::deadline::Deadline;
use crate::driver::Input;
use crate::error::Result;
use crate::geometry::Point;
use crate::tree::Role;

/// Toolkits treat two presses within this interval and distance (in pixels) as a double click.
const DOUBLE_CLICK_INTERVAL: Duration = Duration::from_millis(510);
const DOUBLE_CLICK_DISTANCE: f64 = 6.0;

#[derive(Default)]
pub(super) struct DoubleClickGuard {
    pointer: Option<Point>,
    last_press: Option<(Instant, Point)>,
}

impl DoubleClickGuard {
    pub fn pointer(&self) -> Option<Point> {
        self.pointer
    }

    /// Sleeps if a click in `input` would form a double click with the previous one. Buttons count
    /// every press, so there is no delay if `target_role` is a button or is checkable.
    pub fn delay_click(
        &mut self,
        input: &[Input],
        target_role: Option<Role>,
        deadline: &Deadline,
    ) -> Result<()> {
        let is_button = target_role.is_some_and(|role| role == Role::Button || role.is_checkable());
        for event in input {
            match (event, self.pointer) {
                (Input::Move(point), _) => self.pointer = Some(*point),
                (Input::Down { clicks: 1, .. }, Some(current)) => {
                    let is_near = |previous: Point| {
                        (previous.x - current.x).abs().max((previous.y - current.y).abs())
                            <= DOUBLE_CLICK_DISTANCE
                    };
                    if let Some((pressed_at, previous)) = self.last_press
                        && !is_button
                        && is_near(previous)
                    {
                        deadline
                            .sleep(DOUBLE_CLICK_INTERVAL.saturating_sub(pressed_at.elapsed()))?;
                    }
                    self.last_press = Some((Instant::now(), current));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
