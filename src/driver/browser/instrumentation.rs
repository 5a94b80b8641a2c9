//! Captures data for artifacts: screenshots, painted text, DOM snapshots and network traffic.

use std::collections::HashMap;
use std::sync::Arc;

use image::RgbImage;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::backend::FrameId;
use super::execution_context::{ExecutionContext, InjectedCall};
use super::frame_manager::Navigation;
use super::frame_tree::FrameTree;
use super::mobile_viewport::fit_viewport;
use super::network_recorder::NetworkRecorder;
use super::page_session::PageSession;
use super::painted_text::{DocumentSamples, merge_frames, read_images};
use super::snapshot::Snapshotter;
use crate::deadline::Deadline;
use crate::driver::FrameSnapshot;
use crate::error::{Error, Result};
use crate::secret::PaintedText;

pub fn take_screenshot(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    deadline: &Deadline,
) -> Result<RgbImage> {
    let tab_id = page.get_current_tab_id()?;
    fit_viewport(page, deadline)?;
    snapshotter.invalidate_cache();
    snapshotter.notify_frames("freezePage");
    let response = page.backend().capture_screenshot(&tab_id).wait_for_response(deadline);
    snapshotter.notify_frames("unfreezePage");
    let png = response?.map_err(|message| Error::app(format_screenshot_error(&message)))?;
    crate::vision::decode_image(&png)
}

/// The text is `None` if the tab's document was replaced during the screenshot.
pub fn take_screenshot_with_text(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    deadline: &Deadline,
) -> Result<(RgbImage, Option<Vec<Vec<PaintedText>>>)> {
    let tab_id = page.get_current_tab_id()?;
    fit_viewport(page, deadline)?;
    snapshotter.invalidate_cache();
    // The text is measured where the frozen animations leave it.
    snapshotter.notify_frames("freezePage");
    snapshotter.notify_frames("startPaintSampling");
    let response = page.backend().capture_screenshot(&tab_id).wait_for_response(deadline);
    let stop_sampling = |(frame_id, frame): (&FrameId, &FrameTree)| {
        let call = frame.context.call_api(page.backend(), "stopPaintSampling", json!([]));
        (frame_id.clone(), frame.context.clone(), call)
    };
    let calls: Vec<_> = snapshotter.frame_trees().iter().map(stop_sampling).collect();
    snapshotter.notify_frames("unfreezePage");
    // A recorder reports an app error as the test's failure, which this is not.
    let png =
        response?.map_err(|message| Error::infrastructure(format_screenshot_error(&message)))?;
    let mut documents = Vec::new();
    for (frame_id, context, call) in calls {
        if let Some(Some(samples)) = call.wait(deadline)? {
            documents.push(DocumentSamples { frame_id, context, samples });
        }
    }
    read_images(page.backend(), &mut documents, deadline);
    let main_document = documents.iter().find(|document| document.frame_id == tab_id);
    let samples = main_document.map(|document| merge_frames(document, &documents, snapshotter));
    Ok((crate::vision::decode_image(&png)?, samples))
}

fn format_screenshot_error(cause: &str) -> String {
    format!("Cannot take a screenshot: {cause}.")
}

pub fn capture_documents(
    page: &PageSession,
    snapshotter: &Snapshotter,
    deadline: &Deadline,
) -> Vec<FrameSnapshot> {
    // The browser delivers no commands to a tab that is navigating.
    let navigation = page.lock_state().frames.get_top_navigation();
    let (Some(Navigation::Idle), Ok(tab_id)) = (navigation, page.get_current_tab_id()) else {
        return Vec::new();
    };
    let calls = call_in_each_frame(page, "serializeDocument", |context| {
        json!([map_child_frames(snapshotter, context)])
    });
    let documents = calls.into_iter().filter_map(|(frame_id, call)| {
        let content = call.wait::<Box<RawValue>>(deadline).ok()??;
        Some(FrameSnapshot { is_main: frame_id == tab_id, frame_id, content })
    });
    documents.collect()
}

pub fn start_network_recording(page: &PageSession, deadline: &Deadline) -> Arc<NetworkRecorder> {
    let recorder = NetworkRecorder::for_trace();
    // Awaited, or the next document may load in a process that does not capture bodies.
    let _ = page.update_network(deadline, |network| {
        network.trace_recorder = Some(Arc::downgrade(&recorder));
    });
    recorder
}

/// Includes the frames that were created since the last snapshot.
fn call_in_each_frame(
    page: &PageSession,
    function_name: &'static str,
    build_arguments: impl Fn(&ExecutionContext) -> Value,
) -> Vec<(FrameId, InjectedCall)> {
    let contexts = page.lock_state().frames.list_utility_contexts();
    let send_call = |(frame_id, context): (_, ExecutionContext)| {
        (frame_id, context.call_api(page.backend(), function_name, build_arguments(&context)))
    };
    contexts.into_iter().map(send_call).collect()
}

/// The child frames of the document of `context`, by the local ids of their owner elements.
fn map_child_frames<'a>(
    snapshotter: &'a Snapshotter,
    context: &ExecutionContext,
) -> HashMap<u32, &'a FrameId> {
    let owners = snapshotter
        .frame_trees()
        .iter()
        .filter_map(|(frame_id, frame)| Some((frame.owner?, frame_id)));
    let children = owners.filter(|(owner, _)| owner.context_serial == context.serial);
    children.map(|(owner, frame_id)| (owner.id, frame_id)).collect()
}
