//! The actionability checks before each action on an element, retried until they pass.

use std::sync::Arc;

use crate::commands::capture::{capture_masked, capture_unmasked};
use crate::commands::context::CallContext;
use crate::commands::element::{Element, ElementTarget};
use crate::commands::session::Session;
use crate::commands::waiting::{Poll, SnapshotSource, retry_until};
use crate::deadline::get_instant_after;
use crate::driver::{Aim, Button, Delivery, Input, Wait};
use crate::error::{ActionFailure, Error, ErrorKind, Result};
use crate::geometry::{Point, Rect};
use crate::tree::{Node, NodeId, Role, State, Tree, structure, truncate_text};

/// Scrolling to an element takes an attempt, so this many are retried even with a timeout of 0.
const MAX_UNTIMED_RETRIES: u8 = 3;

/// What an action requires of its element, in addition to being visible, stable and topmost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequiredState {
    Any,
    Enabled,
    /// A field that accepts text.
    Editable,
    Checkable,
}

/// An action on one element.
#[derive(Clone, Copy)]
pub struct Action<'a> {
    /// Completes "Cannot ... "{locator}"".
    pub action_name: &'a str,
    pub element: &'a Element,
    pub required_state: RequiredState,
    /// The point to use, as an offset from the element's top left corner.
    pub position: Option<Point>,
}

/// An element that has passed the actionability checks.
pub struct ActionTarget {
    pub point: Point,
    /// `None` for a region.
    pub node: Option<(Arc<Tree>, usize)>,
    /// The driver's id of the node. `None` for a region.
    pub driver_id: Option<NodeId>,
}

/// The result of one attempt to perform an action.
pub enum ActionResult {
    Done,
    /// Holds the reason, which completes "Cannot click "{locator}": ...".
    Retry(String),
}

impl From<Delivery> for ActionResult {
    fn from(delivery: Delivery) -> Self {
        match delivery {
            Delivery::Delivered => Self::Done,
            Delivery::Missed => Self::Retry("the input did not reach it".into()),
        }
    }
}

impl ActionTarget {
    pub fn send_input(
        &self,
        session: &mut Session,
        context: &CallContext,
        input: &[Input],
    ) -> Result<ActionResult> {
        let driver = session.drivers.get_driver(context)?;
        Ok(driver.input(input, self.driver_id, context.limits())?.into())
    }

    pub fn send_click(&self, session: &mut Session, context: &CallContext) -> Result<ActionResult> {
        self.send_input(session, context, &Input::click(self.point, Button::Left, 1))
    }
}

impl<'a> Action<'a> {
    pub fn new(action_name: &'a str, element: &'a Element, required_state: RequiredState) -> Self {
        Self { action_name, element, required_state, position: None }
    }

    /// Fails if `position` is outside the element on the ready page.
    pub fn with_position(
        self,
        session: &mut Session,
        context: &CallContext,
        position: Option<Point>,
    ) -> Result<Self> {
        let Some(offset @ Point { x, y }) = position else { return Ok(self) };
        // The action reports an element that is detached.
        let _ = self.element.relocate_node(&session.read_tree(context, Wait::Ready)?);
        let Rect { width, height, .. } = self.element.get_bounds()?;
        if !Rect::new(0.0, 0.0, width, height).contains(offset) {
            let reason = format!("the position {x}, {y} is outside its {width}x{height} box");
            return Err(self.build_error(&reason));
        }
        Ok(Self { position, ..self })
    }

    pub fn build_error(&self, reason: &str) -> Error {
        self.element.build_action_error(self.action_name, reason)
    }

    /// Builds the error for a `reason` that persisted until the call's timeout.
    pub fn build_timeout_error(&self, context: &CallContext, reason: &str) -> Error {
        let timeout = context.find_timeout().as_millis();
        self.build_error(&format!("{reason}. Timed out after {timeout} ms"))
    }

    /// Calls `perform` when the element is actionable, and retries until it is done or the call
    /// times out.
    pub fn run(
        &self,
        session: &mut Session,
        context: &CallContext,
        mut perform: impl FnMut(&mut Session, &ActionTarget) -> Result<ActionResult>,
    ) -> Result<()> {
        let resolved = self.element.require_resolved()?;
        session.steps.set_resolution_source(resolved.source);
        // A driver's error has only the reason, because drivers do not know the locator.
        let perform = |session: &mut Session, target: &ActionTarget| {
            perform(session, target).map_err(|error| match error.kind() {
                ErrorKind::Action { description } if description.is_empty() => {
                    self.build_error(error.message())
                }
                _ => error,
            })
        };
        let result = match resolved.target {
            ElementTarget::Region(bounds) => {
                self.run_on_region(session, context, get_point(bounds, self.position), perform)
            }
            ElementTarget::Node { .. } => self.run_on_node(session, context, perform),
        };
        // Reported last, because the element may have been resolved again.
        session.steps.report_elements(context, &[self.element.require_resolved()?]);
        result
    }

    /// Waits for a region to match its template, if an earlier step may have scrolled or covered it.
    pub fn wait_for_region(&self, session: &mut Session, context: &CallContext) -> Result<()> {
        let Some(template) = self.element.require_resolved()?.region_template else {
            return Ok(());
        };
        let step_number = session.steps.step_count();
        if template.needs_verification(step_number) {
            let deadline = get_instant_after(context.find_timeout());
            let snapshot = session.poll_snapshot(context, Wait::Nothing)?;
            retry_until(session, context, snapshot, deadline, |session, attempt| {
                // A template from a model's screenshot has that screenshot's masks.
                if template.matches(&capture_unmasked(session, context)?)
                    || !context.secrets().is_empty()
                        && template.matches(&capture_masked(session, context)?)
                {
                    return Ok(Poll::Ready(()));
                }
                let reason = "the screen region has changed since it was found";
                attempt.retry_or_else(|| {
                    Err(self.build_timeout_error(context, reason).with_help("Find it again."))
                })
            })?;
        }
        template.mark_verified(step_number);
        Ok(())
    }

    fn run_on_region(
        &self,
        session: &mut Session,
        context: &CallContext,
        point: Point,
        perform: impl FnOnce(&mut Session, &ActionTarget) -> Result<ActionResult>,
    ) -> Result<()> {
        session.begin_action(context)?;
        self.wait_for_region(session, context)?;
        match perform(session, &ActionTarget { point, node: None, driver_id: None })? {
            ActionResult::Done => Ok(()),
            ActionResult::Retry(reason) => Err(self.build_error(&reason)),
        }
    }

    fn run_on_node(
        &self,
        session: &mut Session,
        context: &CallContext,
        mut perform: impl FnMut(&mut Session, &ActionTarget) -> Result<ActionResult>,
    ) -> Result<()> {
        let Self { element, required_state, position, .. } = *self;
        let deadline = get_instant_after(context.find_timeout());
        let snapshot = session.poll_snapshot(context, Wait::Ready)?;
        let mut untimed_retries = 0..MAX_UNTIMED_RETRIES;
        retry_until(session, context, snapshot, deadline, |session, attempt| {
            let tree = &attempt.snapshot.tree;
            let is_settled = attempt.is_settled_or_timed_out();
            let index =
                match element.find_action_index(tree, session.steps.step_count(), is_settled) {
                    Ok(index) => find_operable_node(tree, index, required_state)
                        .map_err(|reason| self.build_error(&reason))?,
                    Err(error) => return attempt.retry_or_else(|| Err(error)),
                };
            let build_error = |reason: &str| self.build_timeout_error(context, reason);
            let is_read_only = required_state == RequiredState::Editable
                && tree[index].state.contains(State::READ_ONLY);
            let (error, wait) =
                match hit_test(session, context, tree, index, required_state, position)? {
                    Aim::At(_) if is_read_only => (build_error("it is read-only"), Wait::Change),
                    Aim::At(point) => {
                        session.record_action_start(tree);
                        let driver_id = Some(session.canvases.get_driver_id(tree[index].id));
                        let node = Some((tree.clone(), index));
                        match perform(session, &ActionTarget { point, node, driver_id })? {
                            ActionResult::Done => {
                                session
                                    .action_targets
                                    .add_element(session.steps.step_count(), element);
                                return Ok(Poll::Ready(()));
                            }
                            ActionResult::Retry(reason) => (build_error(&reason), Wait::Change),
                        }
                    }
                    Aim::Moving | Aim::Gone if untimed_retries.next().is_some() => {
                        return Ok(Poll::Retry(Wait::Nothing));
                    }
                    Aim::Moving | Aim::Gone => {
                        (build_error("it keeps moving or being replaced"), Wait::Nothing)
                    }
                    Aim::Disabled => (build_error("it is disabled"), Wait::Change),
                    Aim::Covered(hit_id) => {
                        let reason =
                            format!("it is covered by {}", describe_cover(tree, hit_id, index));
                        (
                            build_error(&reason).with_action_failure(ActionFailure::Covered),
                            Wait::Change,
                        )
                    }
                    Aim::OutOfReach => {
                        (build_error("it cannot be scrolled into view"), Wait::Change)
                    }
                };
            if attempt.is_timed_out { Err(error) } else { Ok(Poll::Retry(wait)) }
        })
    }
}

/// Scrolls the node at `index` into view, and finds a point where it receives pointer events. With
/// `position`, only the point at that offset is tested.
pub fn hit_test(
    session: &mut Session,
    context: &CallContext,
    tree: &Tree,
    index: usize,
    required_state: RequiredState,
    position: Option<Point>,
) -> Result<Aim> {
    let node = &tree[index];
    if required_state != RequiredState::Any && node.state.contains(State::DISABLED) {
        return Ok(Aim::Disabled);
    }
    let driver_id = session.canvases.get_driver_id(node.id);
    let driver = session.drivers.get_driver(context)?;
    let result = match position.filter(|_| driver_id == node.id) {
        Some(offset) => driver.aim_at(driver_id, offset, context.limits())?,
        None => driver.aim(driver_id, context.limits())?,
    };
    if driver_id == node.id || !matches!(result, Aim::At(_)) {
        return Ok(result);
    }
    // For an OCR node, the driver has tested only its canvas.
    let tree = session.read_tree(context, Wait::Nothing)?;
    let is_stable = tree.find_index(node.id).is_some_and(|index| tree[index].rect == node.rect);
    Ok(if is_stable { Aim::At(get_point(node.rect, position)) } else { Aim::Moving })
}

/// Returns the point of `bounds` at the offset `position`, or else its center.
pub fn get_point(bounds: Rect, position: Option<Point>) -> Point {
    position.map_or(bounds.center(), |offset| bounds.get_point_at(offset))
}

/// Returns the node at `index` if it supports the action, or else its only descendant that does,
/// such as the control in a label. The error is the reason why there is none.
pub fn find_operable_node(
    tree: &Tree,
    index: usize,
    required_state: RequiredState,
) -> Result<usize, String> {
    let (is_operable, expected): (fn(&Node) -> bool, _) = match required_state {
        RequiredState::Any | RequiredState::Enabled => return Ok(index),
        RequiredState::Editable => (accepts_text, "a field that takes text"),
        RequiredState::Checkable => {
            (|node| node.role.is_checkable(), "a checkbox, radio button or switch")
        }
    };
    if is_operable(&tree[index]) {
        return Ok(index);
    }
    match tree.subtree(index).filter(|&node| is_operable(&tree[node])).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        _ => Err(format!("{} is not {expected}", tree.format_node(index))),
    }
}

fn accepts_text(node: &Node) -> bool {
    node.state.contains(State::EDITABLE)
        || matches!(node.role, Role::Textbox | Role::Searchbox | Role::SpinButton | Role::Slider)
}

/// Describes the node `hit_id` that covers `target`. A backdrop has no name, so its dialog is
/// preferred.
fn describe_cover(tree: &Tree, hit_id: Option<NodeId>, target: usize) -> String {
    let excludes_target = |index: usize| !tree.subtree(index).contains(&target);
    let is_dialog = |&index: &usize| structure::is_dialog(tree, index) && excludes_target(index);
    let hit = hit_id.and_then(|id| tree.find_index(id));
    let get_covering_nodes = || {
        let chain = hit.into_iter().flat_map(|hit| tree.self_and_ancestors(hit));
        chain.take_while(|&index| excludes_target(index))
    };
    let named_node = get_covering_nodes()
        .find(is_dialog)
        .or_else(|| get_covering_nodes().find(|&index| !tree.get_label(index).is_empty()))
        .or_else(|| tree.get_node_range(None).rev().find(is_dialog));
    match (named_node, hit) {
        (Some(index), _) if tree[index].role != Role::Generic => tree.format_node(index),
        (Some(index), _) => {
            format!("the element \"{}\"", truncate_text(&tree.get_label(index), 80))
        }
        (None, Some(hit)) => tree[hit].format_markup(),
        (None, None) => "another element".into(),
    }
}
