//! Evaluates a test's JavaScript and CSS selectors.

use serde_json::{Value, json};

use super::backend::{Evaluation, unresponsive_error};
use super::execution_context::{ExecutionContext, parse_return_value};
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result};
use crate::tree::NodeId;

/// Stores `this` where `injected/main/evaluate.js` reads it.
const EXPOSE_ELEMENT: &str = "function () { window['tdscript:element'] = this; }";

/// Evaluates `source` in the main world. Returns `None` if `element` no longer exists.
pub fn evaluate_script(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    source: &str,
    element: Option<NodeId>,
    argument: &Value,
    deadline: &Deadline,
) -> Result<Option<Value>> {
    snapshotter.invalidate_cache();
    page.share_clipboard(deadline)?;
    let context = match element {
        Some(element) => expose_element(page, snapshotter, element, deadline)?,
        None => Some(page.wait_for(deadline, |state| state.frames.get_top_main_context())?),
    };
    let Some(context) = context else { return Ok(None) };
    let (source, has_element) = (Value::from(source), element.is_some());
    let expression = format!("window['tdscript:evaluate']({source}, {argument}, {has_element})");
    let pending = page.backend().evaluate(&context.id, &expression);
    match pending
        .wait_until(get_instant_after(deadline.remaining()), deadline)?
        .ok_or_else(unresponsive_error)?
    {
        Ok(Evaluation::Returned(json)) => parse_return_value("js", json).map(Some),
        Ok(Evaluation::Threw(exception)) => {
            let without_stack = exception.split("\n    at ").next().unwrap_or_default();
            Err(Error::app(format!("The JavaScript threw {without_stack}")))
        }
        Err(message) => Err(Error::app(format!("The JavaScript did not finish: {message}."))),
    }
}

pub fn query_selector_all(
    page: &PageSession,
    snapshotter: &Snapshotter,
    selector: &str,
    deadline: &Deadline,
) -> Result<Vec<NodeId>> {
    let contexts = snapshotter.frame_trees().values().map(|frame| &frame.context);
    let calls: Vec<_> = contexts
        .map(|context| {
            (context, context.call_api(page.backend(), "querySelectorAll", json!([selector])))
        })
        .collect();
    let mut node_ids = Vec::new();
    for (context, call) in calls {
        let local_ids: Vec<u32> = call.wait(deadline)?.unwrap_or_default();
        node_ids.extend(local_ids.into_iter().map(|local_id| context.to_node_id(local_id)));
    }
    Ok(node_ids)
}

/// Passes `element` from the utility world to the main world, and returns the latter's context.
fn expose_element(
    page: &PageSession,
    snapshotter: &Snapshotter,
    element: NodeId,
    deadline: &Deadline,
) -> Result<Option<ExecutionContext>> {
    let Some((frame_id, frame, local_id)) = snapshotter.find_owner_frame(element) else {
        return Ok(None);
    };
    let main_context = page.lock_state().frames.get_main_context(frame_id);
    let Some(main_context) = main_context else { return Ok(None) };
    let expression = format!("tdscript.findElement({local_id})");
    let Some(node) = page.backend().find_node(&frame.context.id, &expression, deadline)? else {
        return Ok(None);
    };
    let call =
        page.backend().call_function_on_node(&main_context.id, &node, EXPOSE_ELEMENT, deadline)?;
    Ok(call.map(|_| main_context))
}
