//! Touch gestures on an element.

use super::actionability::{Action, RequiredState};
use super::options::{LongPressOptions, PositionOptions, SwipeOptions};
use super::pointer::Direction;
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::element::Element;
use crate::commands::session::Session;
use crate::driver::{Gesture, TouchGesture, Wait};
use crate::error::Result;
use crate::geometry::{Point, Rect};

/// The part of an element that a swipe crosses by default.
const SWIPE_FRACTION: f64 = 0.6;
const MIN_SWIPE_DISTANCE: f64 = 100.0;

pub fn tap(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    options: &PositionOptions,
) -> Result<()> {
    session.run_step(context, Command::Tap, element.description(), |session| {
        let action = Action::new("tap", element, RequiredState::Enabled);
        run_gesture(session, context, action, options.position, |_| TouchGesture::Tap)
    })?;
    session.auth_redirects.record_click(element);
    Ok(())
}

pub fn long_press(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    LongPressOptions { point, duration }: &LongPressOptions,
) -> Result<()> {
    session.run_step(context, Command::LongPress, element.description(), |session| {
        let action = Action::new("long press", element, RequiredState::Enabled);
        run_gesture(session, context, action, point.position, |_| {
            TouchGesture::LongPress(*duration)
        })
    })
}

/// Moves a finger across `element` in `direction`, up to the edge of the viewport.
pub fn swipe(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    direction: Direction,
    SwipeOptions { point, distance }: &SwipeOptions,
) -> Result<()> {
    session.run_step(context, Command::Swipe, element.description(), |session| {
        let tree = session.read_tree(context, Wait::Ready)?;
        // The action reports an element that is detached.
        let _ = element.relocate_node(&tree);
        let (bounds, viewport) = (element.get_bounds()?, Rect::from(tree.viewport));
        let area = bounds
            .intersection(viewport)
            .filter(|_| bounds.width > viewport.width || bounds.height > viewport.height);
        let area = area.unwrap_or(bounds);
        let span = SWIPE_FRACTION * direction.get_extent(area);
        let length =
            distance.map_or(span.max(MIN_SWIPE_DISTANCE), |distance| distance.get().into());
        let (vector, start_shift) = (direction.to_vector(length), direction.to_vector(-span / 2.0));
        let default_position = Point {
            x: area.center().x + start_shift.x - bounds.x,
            y: area.center().y + start_shift.y - bounds.y,
        };
        let action = Action::new("swipe", element, RequiredState::Enabled);
        run_gesture(session, context, action, point.position.or(Some(default_position)), |start| {
            TouchGesture::Swipe(Point {
                x: (start.x + vector.x).min(viewport.width - 1.0).max(0.0),
                y: (start.y + vector.y).min(viewport.height - 1.0).max(0.0),
            })
        })
    })
}

/// `build_gesture` receives the point at which the finger touches the element.
fn run_gesture(
    session: &mut Session,
    context: &CallContext,
    action: Action,
    position: Option<Point>,
    build_gesture: impl Fn(Point) -> TouchGesture,
) -> Result<()> {
    action.with_position(session, context, position)?.run(session, context, |session, target| {
        let gesture = Gesture::Touch(target.point, build_gesture(target.point));
        let driver = session.drivers.get_driver(context)?;
        Ok(driver.perform_gesture(&gesture, target.driver_id, context.limits())?.into())
    })
}
