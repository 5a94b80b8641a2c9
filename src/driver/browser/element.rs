//! Injected calls on one element, and hit testing.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::execution_context::InjectedCall;
use super::mobile_viewport::fit_viewport;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use crate::deadline::Deadline;
use crate::driver::Aim;
use crate::error::Result;
use crate::geometry::Point;
use crate::tree::NodeId;

/// The result of a hit test in one frame.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum HitTestResult {
    Point(Point),
    Covered(Option<u32>),
    Detached,
    Unstable,
    OutsideViewport,
}

/// Hit-tests `target` in its frame, then the resulting point in each ancestor frame. With `offset`,
/// only the point at that distance from its top left corner is tested.
pub fn find_hit_point(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    target: NodeId,
    offset: Option<Point>,
    deadline: &Deadline,
) -> Result<Aim> {
    fit_viewport(page, deadline)?;
    let (mut node_id, mut function_name, mut point_in_frame) =
        (target, "findHitPoint", json!(offset));
    loop {
        let result =
            call_on_node(page, snapshotter, node_id, function_name, point_in_frame, deadline)?;
        let Some((_, frame, _)) = snapshotter.find_owner_frame(node_id) else {
            return Ok(Aim::Gone);
        };
        let point = match result {
            Some(HitTestResult::Point(point)) => point,
            Some(HitTestResult::Covered(local_id)) => {
                return Ok(Aim::Covered(
                    local_id.map(|local_id| frame.context.to_node_id(local_id)),
                ));
            }
            Some(HitTestResult::Unstable) => return Ok(Aim::Moving),
            Some(HitTestResult::OutsideViewport) => return Ok(Aim::OutOfReach),
            Some(HitTestResult::Detached) | None => return Ok(Aim::Gone),
        };
        let Some(owner) = frame.owner else { return Ok(Aim::At(point)) };
        let mut frames = snapshotter.frame_trees().values();
        let Some(parent) = frames.find(|frame| frame.context.serial == owner.context_serial) else {
            return Ok(Aim::Gone);
        };
        (node_id, function_name, point_in_frame) =
            (parent.context.to_node_id(owner.id), "mapPointThroughFrame", json!(point));
    }
}

/// Calls an injected function with a node's id and `argument`. Returns `None` if the node's document
/// was destroyed.
pub fn call_on_node<T: DeserializeOwned>(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    node_id: NodeId,
    function_name: &'static str,
    argument: Value,
    deadline: &Deadline,
) -> Result<Option<T>> {
    begin_call_on_node(page, snapshotter, node_id, function_name, argument)
        .map_or(Ok(None), |call| call.wait(deadline))
}

/// [`call_on_node`], without waiting for the response.
pub fn begin_call_on_node(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    node_id: NodeId,
    function_name: &'static str,
    argument: Value,
) -> Option<InjectedCall> {
    snapshotter.invalidate_cache();
    let (_, frame, local_id) = snapshotter.find_owner_frame(node_id)?;
    Some(frame.context.call_api(page.backend(), function_name, json!([local_id, argument])))
}
