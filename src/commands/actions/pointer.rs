//! Clicking, hovering and scrolling, on an element or at a point.

use std::str::FromStr;

use super::actionability::{Action, ActionResult, RequiredState, hit_test};
use super::dispatch::{approach_point, send_with_modifiers};
use super::drag::{mouse_up, release_button};
use super::options::{MouseOptions, PointerOptions};
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::element::{Element, ElementTarget};
use crate::commands::session::Session;
use crate::config::ScrollOptions;
use crate::driver::{Button, Input};
use crate::error::{Error, Result};
use crate::geometry::{Point, Rect, Size};
use crate::tree::{State, Tree};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

/// What the mouse does at an element or a point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MouseAction {
    Click,
    DoubleClick,
    RightClick,
    Hover,
    Down,
    Up,
}

/// A click with the default options.
pub fn click(session: &mut Session, context: &CallContext, element: &Element) -> Result<()> {
    use_mouse(session, context, MouseAction::Click, element, &PointerOptions::default())
}

pub fn use_mouse(
    session: &mut Session,
    context: &CallContext,
    mouse_action: MouseAction,
    element: &Element,
    options: &PointerOptions,
) -> Result<()> {
    let required_state = match mouse_action {
        MouseAction::Up => return mouse_up(session, context, element, options),
        MouseAction::Hover => RequiredState::Any,
        _ => RequiredState::Enabled,
    };
    let command = mouse_action.to_command();
    session.run_step(context, command, element.description(), |session| {
        let action_name = command.as_str().replace('_', " ");
        let action = Action::new(&action_name, element, required_state);
        let action = action.with_position(session, context, options.point.position)?;
        // The moves may change the page, so the element is hit-tested again after them.
        if options.mouse.steps.get() > 1 {
            action.run(session, context, |session, target| {
                approach_point(session, context, target.point, &options.mouse)?;
                Ok(ActionResult::Done)
            })?;
        }
        action.run(session, context, |session, target| {
            let (input, modifiers) = (mouse_action.to_input(target.point), options.mouse.modifiers);
            Ok(send_with_modifiers(session, context, input, modifiers, target.driver_id)?.into())
        })
    })?;
    if mouse_action == MouseAction::Click {
        session.auth_redirects.record_click(element);
    }
    Ok(())
}

pub fn use_mouse_at(
    session: &mut Session,
    context: &CallContext,
    mouse_action: MouseAction,
    point: Point,
    options: &MouseOptions,
) -> Result<()> {
    let (command, description) = (mouse_action.to_command(), format!("{}, {}", point.x, point.y));
    session.run_step(context, command, &description, |session| {
        let viewport = session.begin_action(context)?.tree.viewport;
        if !Rect::from(viewport).contains(point) {
            let (action_name, Size { width, height }) = (command.as_str(), viewport);
            let message =
                format!("Cannot {action_name} at {description}: the screen is {width}x{height}.");
            return Err(Error::action(&description, message));
        }
        if mouse_action == MouseAction::Up {
            return release_button(session, context, point, options);
        }
        approach_point(session, context, point, options)?;
        send_with_modifiers(session, context, mouse_action.to_input(point), options.modifiers, None)
            .map(drop)
    })
}

pub fn scroll_into_view(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
) -> Result<()> {
    session.run_step(context, Command::ScrollIntoView, element.description(), |session| {
        session.steps.report_elements(context, &[element.require_resolved()?]);
        if let ElementTarget::Region(_) = element.require_resolved()?.target {
            return Ok(());
        }
        let tree = session.begin_action(context)?.tree;
        hit_test(session, context, &tree, element.find_index(&tree)?, RequiredState::Any, None)?;
        // Updates the element's bounds.
        element.find_index(&session.begin_action(context)?.tree).map(drop)
    })
}

/// Sends a wheel event over `element`, to scroll a list or a panel.
pub fn scroll_in(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    direction: Direction,
    options: &ScrollOptions,
) -> Result<()> {
    session.run_step(context, Command::Scroll, element.description(), |session| {
        let action = Action::new("scroll", element, RequiredState::Any);
        action.run(session, context, |session, target| {
            let bounds = element.get_bounds()?;
            let viewport = target.node.as_ref().map_or(bounds, |(tree, _)| tree.viewport.into());
            let visible = bounds.intersection(viewport).unwrap_or(bounds);
            let wheel = Input::Wheel(direction.to_wheel_delta(options, visible));
            target.send_input(session, context, &[Input::Move(target.point), wheel])
        })
    })
}

/// Scrolls the page, or its largest scroll container if the page itself does not scroll.
pub fn scroll(
    session: &mut Session,
    context: &CallContext,
    direction: Direction,
    options: &ScrollOptions,
) -> Result<()> {
    let description = format!("{direction:?}").to_lowercase();
    session.run_step(context, Command::Scroll, &description, |session| {
        let (point, visible) = find_scroll_point(&session.begin_action(context)?.tree);
        let wheel = Input::Wheel(direction.to_wheel_delta(options, visible));
        session.drivers.send_input(context, &[Input::Move(point), wheel])
    })
}

/// Returns a point in the outermost scroll container that is outside the nested ones, and that
/// container's visible bounds.
fn find_scroll_point(tree: &Tree) -> (Point, Rect) {
    let viewport = Rect::from(tree.viewport);
    let scrollable = tree.nodes().iter().filter(|node| node.state.contains(State::SCROLLABLE));
    let mut containers: Vec<_> =
        scrollable.filter_map(|node| node.rect.intersection(viewport)).collect();
    containers.sort_by(|left, right| right.area().total_cmp(&left.area()));
    let (outer, nested) = containers.split_first().unwrap_or((&viewport, &[]));
    let point = [(0.5, 0.5), (0.97, 0.5), (0.01, 0.5), (0.5, 0.02), (0.5, 0.97)]
        .into_iter()
        .map(|(x, y)| Point { x: outer.x + outer.width * x, y: outer.y + outer.height * y })
        .find(|&point| !nested.iter().any(|container| container.contains(point)))
        .unwrap_or(outer.center());
    (point, *outer)
}

impl MouseAction {
    pub fn to_command(self) -> Command {
        match self {
            Self::Click => Command::Click,
            Self::DoubleClick => Command::DoubleClick,
            Self::RightClick => Command::RightClick,
            Self::Hover => Command::Hover,
            Self::Down => Command::MouseDown,
            Self::Up => Command::MouseUp,
        }
    }

    fn to_input(self, point: Point) -> Vec<Input> {
        let (button, clicks) = (Button::Left, 1);
        match self {
            Self::Click => Input::click(point, button, 1),
            Self::DoubleClick => Input::click(point, button, 2),
            Self::RightClick => Input::click(point, Button::Right, 1),
            Self::Hover => vec![Input::Move(point)],
            Self::Down => vec![Input::Move(point), Input::Down { button, clicks }],
            Self::Up => vec![Input::Move(point), Input::Up { button, clicks }],
        }
    }
}

impl Direction {
    /// Returns the width of `bounds` for a horizontal direction, and otherwise its height.
    pub(super) fn get_extent(self, bounds: Rect) -> f64 {
        if matches!(self, Self::Up | Self::Down) { bounds.height } else { bounds.width }
    }

    pub(super) fn to_vector(self, length: f64) -> Point {
        match self {
            Self::Up => Point { x: 0.0, y: -length },
            Self::Down => Point { x: 0.0, y: length },
            Self::Left => Point { x: -length, y: 0.0 },
            Self::Right => Point { x: length, y: 0.0 },
        }
    }

    /// `visible` is the size of one of `options.pages`.
    fn to_wheel_delta(self, options: &ScrollOptions, visible: Rect) -> Point {
        let get_amount = |pages: f64| (pages * self.get_extent(visible)).round();
        self.to_vector(options.pages.map_or(options.amount.into(), get_amount))
    }
}

impl FromStr for Direction {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "up" => Ok(Self::Up),
            "down" => Ok(Self::Down),
            "left" => Ok(Self::Left),
            "right" => Ok(Self::Right),
            _ => Err(Error::script(format!("{text:?} is not a direction."))
                .with_help(r#"Use "up", "down", "left" or "right"."#)),
        }
    }
}
