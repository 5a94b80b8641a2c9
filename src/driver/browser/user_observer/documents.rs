//! Injects the recorder into each document, and keeps the last tree that each has sent.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::deadline::{Cancel, Deadline};
use crate::driver::browser::backend::{FrameId, TabId};
use crate::driver::browser::execution_context::ExecutionContext;
use crate::driver::browser::frame_manager::FrameDocument;
use crate::driver::browser::frame_tree::{Delta, FrameTree};
use crate::driver::browser::page_session::PageSession;
use crate::driver::browser::scripts::{RECORDER_MAIN_WORLD_SCRIPT, RECORDER_SCRIPT};
use crate::driver::browser::snapshot::resolve_frame_owner;
use crate::driver::{HoverDependency, UserTarget};
use crate::geometry::Point;

/// A document that shows a dialog responds to no command until the user closes that.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);

/// An element, by the ids of its document's injected script.
#[derive(Deserialize)]
pub struct CapturedTarget {
    id: u32,
    /// From the top left corner of the element to the pointer.
    offset: Option<Point>,
    hovers: Vec<CapturedHover>,
}

#[derive(Deserialize)]
struct CapturedHover {
    revealed_id: u32,
    trigger_ids: Vec<u32>,
}

#[derive(Default)]
pub struct DocumentTrees {
    documents: HashMap<FrameId, (TabId, FrameTree)>,
    injected_main_serials: HashSet<u32>,
}

impl DocumentTrees {
    /// Replaces the list of documents, and shows `toolbar` in each new one.
    pub fn update_documents(
        &mut self,
        page: &PageSession,
        documents: Vec<FrameDocument>,
        toolbar: &Value,
    ) {
        let backend = page.backend();
        let mut previous_documents = std::mem::take(&mut self.documents);
        for FrameDocument { tab_id, frame_id, utility_context: context, main_context } in documents
        {
            let previous = previous_documents.remove(&frame_id).map(|(_, tree)| tree);
            let tree = previous.filter(|tree| tree.context == context).unwrap_or_else(|| {
                backend.call_function(&context.id, &format!("() => {RECORDER_SCRIPT}"), &[]);
                call_recorder(page, &context, "setState", toolbar);
                FrameTree::new(context.clone(), backend.get_document(&context.id))
            });
            self.documents.insert(frame_id, (tab_id, tree));
            if let Some(context) = main_context
                && toolbar["is_recording"] == true
                && self.injected_main_serials.insert(context.serial)
            {
                let function = format!("() => {RECORDER_MAIN_WORLD_SCRIPT}");
                backend.call_function(&context.id, &function, &[]);
            }
        }
    }

    pub fn find_tab_id(&self, frame_id: &str) -> Option<TabId> {
        self.documents.get(frame_id).map(|(tab_id, _)| tab_id.clone())
    }

    /// `delta` must contain every node.
    pub fn replace_tree(&mut self, page: &PageSession, frame_id: &str, delta: Delta) {
        let Some((tab_id, tree)) = self.documents.get_mut(frame_id) else { return };
        // The input on a page that exceeds the size limit has no target, which is reported.
        let _ = tree.apply_delta(delta);
        if *tab_id != frame_id && tree.owner.is_none() {
            tree.owner = resolve_frame_owner(page, frame_id, &create_deadline()).ok().flatten();
        }
    }

    /// Merges the frames of the tab of `frame_id`, and finds `target` in the result.
    pub fn resolve_target(&self, frame_id: &str, target: CapturedTarget) -> Option<UserTarget> {
        let (tab_id, frame) = self.documents.get(frame_id)?;
        let child_frames = self.documents.values().filter(|(owner_id, _)| owner_id == tab_id);
        let child_frames: Vec<_> = child_frames.map(|(_, tree)| tree).collect();
        let tree = self.documents.get(tab_id)?.1.merge_frames(&child_frames).ok()?;
        let find_index = |id: u32| tree.find_index(frame.context.to_node_id(id));
        let resolve_hover = |hover: CapturedHover| {
            Some(HoverDependency {
                revealed_index: find_index(hover.revealed_id)?,
                trigger_indices: hover.trigger_ids.into_iter().filter_map(find_index).collect(),
            })
        };
        let index = find_index(target.id)?;
        let hovers = target.hovers.into_iter().filter_map(resolve_hover).collect();
        let point = target.offset.map(|offset| tree[index].rect.get_point_at(offset));
        Some(UserTarget { tree: Arc::new(tree), index, point, hovers })
    }
}

/// Calls a method of the injected recorder, without waiting.
pub fn call_recorder(
    page: &PageSession,
    context: &ExecutionContext,
    method: &str,
    argument: &Value,
) {
    let function = "(method, argument) => { globalThis.tdscriptRecorder?.[method](argument); }";
    page.backend().call_function(&context.id, function, &[method.into(), argument.clone()]);
}

pub fn create_deadline() -> Deadline {
    Deadline::new(RESPONSE_TIMEOUT, Cancel::new())
}
