//! Runs axe-core in the utility world of each frame, where the page cannot observe it.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::backend::unresponsive_error;
use super::execution_context::ExecutionContext;
use super::page_session::PageSession;
use super::scripts::AXE_ADAPTER_SCRIPT;
use super::snapshot::Snapshotter;
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::{AccessibilityQuery, AccessibilityViolation};
use crate::error::{Error, Result};

/// The result of one frame, from `injected/axe/adapter.js`.
#[derive(Deserialize)]
struct FrameResult {
    partial_result: Value,
    child_frames: Vec<ChildFrame>,
}

#[derive(Deserialize)]
struct ChildFrame {
    /// The local id of the element that embeds the frame.
    owner_id: u32,
    axe_context: Value,
}

struct AxeRun<'a> {
    page: &'a PageSession,
    snapshotter: &'a Snapshotter,
    query: AccessibilityQuery<'a>,
    deadline: &'a Deadline,
}

/// Returns `None` if a document was replaced during the run.
pub fn find_violations(
    page: &PageSession,
    snapshotter: &Snapshotter,
    query: AccessibilityQuery,
    deadline: &Deadline,
) -> Result<Option<Vec<AccessibilityViolation>>> {
    let root = match query.within {
        Some(within) => {
            snapshotter.find_owner_frame(within).map(|(_, frame, _)| frame.context.clone())
        }
        None => page.lock_state().frames.get_top_utility_context(),
    };
    let Some(root) = root else { return Ok(None) };
    let run = AxeRun { page, snapshotter, query, deadline };
    let Some(partial_results) = run.check_frame(&root, Value::Null)? else { return Ok(None) };
    run.call_adapter(&root, "finishRun", json!({ "partial_results": partial_results }))
}

impl AxeRun<'_> {
    /// Returns the partial results of the frame of `context` and its descendants, in document order.
    fn check_frame(
        &self,
        context: &ExecutionContext,
        axe_context: Value,
    ) -> Result<Option<Vec<Value>>> {
        self.load_axe(context)?;
        let ignored_ids: Vec<_> =
            self.query.ignored.iter().filter_map(|&node_id| context.to_local_id(node_id)).collect();
        let within_id = self.query.within.and_then(|node_id| context.to_local_id(node_id));
        let request = json!({ "axe_context": axe_context, "within_id": within_id, "ignored_ids": ignored_ids });
        let Some(FrameResult { partial_result, child_frames }) =
            self.call_adapter(context, "checkFrame", request)?
        else {
            return Ok(None);
        };
        let mut results = vec![partial_result];
        for ChildFrame { owner_id, axe_context } in child_frames {
            let child = self.snapshotter.frame_trees().values().find(|frame| {
                frame.owner.is_some_and(|owner| {
                    (owner.context_serial, owner.id) == (context.serial, owner_id)
                })
            });
            // A frame that has no document has no result.
            let child_results = match child {
                Some(child) => self.check_frame(&child.context, axe_context)?,
                None => Some(vec![Value::Null]),
            };
            let Some(child_results) = child_results else { return Ok(None) };
            results.extend(child_results);
        }
        Ok(Some(results))
    }

    fn load_axe(&self, context: &ExecutionContext) -> Result<()> {
        if self.evaluate(context, "String('tdscriptAxe' in globalThis)")? == Some(false) {
            let source = format!("{}\n;{AXE_ADAPTER_SCRIPT}; 'null'", self.query.axe_source);
            self.evaluate::<()>(context, &source)?;
        }
        Ok(())
    }

    fn call_adapter<T: DeserializeOwned>(
        &self,
        context: &ExecutionContext,
        function_name: &str,
        request: Value,
    ) -> Result<Option<T>> {
        let AccessibilityQuery { tags, rules, disabled_rules, .. } = self.query;
        let selection = json!({ "tags": tags, "rules": rules, "disabled_rules": disabled_rules });
        let expression = format!("tdscriptAxe({function_name:?}, {selection}, {request})");
        let response: Option<Result<T, String>> = self.evaluate(context, &expression)?;
        response.transpose().map_err(Error::script)
    }

    fn evaluate<T: DeserializeOwned>(
        &self,
        context: &ExecutionContext,
        expression: &str,
    ) -> Result<Option<T>> {
        let call = context.evaluate_json(self.page.backend(), expression);
        call.wait_until(get_instant_after(self.deadline.remaining()), self.deadline)?
            .ok_or_else(unresponsive_error)
    }
}
