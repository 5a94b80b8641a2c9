//! Dragging one element onto another.

use super::actionability::{Action, ActionResult, RequiredState, get_point, hit_test};
use super::dispatch::{approach_point, send_with_modifiers};
use super::options::{DragOptions, MouseOptions, PointerOptions};
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::element::{Element, ElementTarget};
use crate::commands::session::Session;
use crate::driver::{Aim, Button, Input, Wait};
use crate::error::Result;
use crate::geometry::Point;

/// Drag-and-drop libraries start a drag only after the pointer has moved a few pixels.
const DRAG_START_DISTANCE: f64 = 6.0;
const MAX_HIT_TESTS: usize = 10;

const BUTTON_DOWN: Input = Input::Down { button: Button::Left, clicks: 1 };
const BUTTON_UP: Input = Input::Up { button: Button::Left, clicks: 1 };

pub fn drag_to(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    destination: &Element,
    options: &DragOptions,
) -> Result<()> {
    let description = format!("{} to {}", element.description(), destination.description());
    session.run_step(context, Command::DragTo, &description, |session| {
        let drop_action = Action::new("drop on", destination, RequiredState::Any).with_position(
            session,
            context,
            options.target_position,
        )?;
        drop_action.wait_for_region(session, context)?;
        let drag_action = Action::new("drag", element, RequiredState::Enabled).with_position(
            session,
            context,
            options.point.position,
        )?;
        drag_action.run(session, context, |session, source| {
            let result =
                source.send_input(session, context, &[Input::Move(source.point), BUTTON_DOWN])?;
            let next_input = match result {
                ActionResult::Retry(_) => BUTTON_UP,
                ActionResult::Done => {
                    let end = get_point(destination.get_bounds()?, drop_action.position);
                    Input::Move(get_drag_start_point(source.point, end))
                }
            };
            session.drivers.send_input(context, &[next_input])?;
            Ok(result)
        })?;
        let point = find_drop_point(session, context, drop_action)?;
        release_button(session, context, point, &MouseOptions::default())
    })
}

pub fn mouse_up(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    PointerOptions { mouse, point }: &PointerOptions,
) -> Result<()> {
    session.run_step(context, Command::MouseUp, element.description(), |session| {
        let action = Action::new("mouse up", element, RequiredState::Any);
        let action = action.with_position(session, context, point.position)?;
        let point = find_drop_point(session, context, action)?;
        release_button(session, context, point, mouse)
    })
}

/// Moves the pointer to `point`, and releases the left button.
pub(super) fn release_button(
    session: &mut Session,
    context: &CallContext,
    point: Point,
    options: &MouseOptions,
) -> Result<()> {
    // A drop zone activates on one move event and accepts the drop on the next.
    let has_arrived = session.drivers.get_driver(context)?.pointer_position() == Some(point);
    let adjacent = (!has_arrived).then_some(Input::Move(Point { x: point.x - 1.0, y: point.y }));
    approach_point(session, context, point, options)?;
    adjacent.into_iter().chain([Input::Move(point), BUTTON_UP]).try_for_each(|input| {
        send_with_modifiers(session, context, vec![input], options.modifiers, None).map(drop)
    })
}

/// Returns the point of `action.element`, which the dragged element may cover.
fn find_drop_point(session: &mut Session, context: &CallContext, action: Action) -> Result<Point> {
    session.steps.report_elements(context, &[action.element.require_resolved()?]);
    if let ElementTarget::Region(bounds) = action.element.require_resolved()?.target {
        return Ok(get_point(bounds, action.position));
    }
    for _ in 0..MAX_HIT_TESTS {
        let tree = session.read_tree(context, Wait::Nothing)?;
        let index = action.element.find_index(&tree)?;
        match hit_test(session, context, &tree, index, action.required_state, action.position)? {
            Aim::At(point) => return Ok(point),
            Aim::Covered(_) | Aim::Disabled if tree.is_in_viewport(index) => {
                return Ok(get_point(tree[index].rect, action.position));
            }
            _ => {}
        }
    }
    let reason = format!("it is not stable in the viewport after {MAX_HIT_TESTS} attempts");
    Err(action.build_error(&reason))
}

fn get_drag_start_point(start: Point, end: Point) -> Point {
    let angle = (end.y - start.y).atan2(end.x - start.x);
    Point {
        x: start.x + DRAG_START_DISTANCE * angle.cos(),
        y: start.y + DRAG_START_DISTANCE * angle.sin(),
    }
}
