//! Finds content that is too expensive to search for on every page: text that CSS generates, and
//! declarative closed shadow roots, which no script can reach or intercept.

use serde_json::json;

use super::backend::PageBackend;
use super::frame_tree::FrameTree;
use crate::deadline::Deadline;
use crate::error::Result;

/// Scans each of `frames` once, and includes the content in its later snapshots. Returns whether any
/// was found.
pub fn scan_hidden_content<'a>(
    backend: &dyn PageBackend,
    frames: impl Iterator<Item = &'a mut FrameTree>,
    deadline: &Deadline,
) -> Result<bool> {
    let mut scans = Vec::new();
    for frame in frames {
        let Some(document) = frame.document.take() else { continue };
        let Ok(Some(document)) = document.wait_for_response(deadline)? else { continue };
        let context = &frame.context;
        let has_generated_text = context.call_api(backend, "enableGeneratedContent", json!([]));
        let has_closed_roots = backend.has_closed_shadow_roots(&context.id, &document);
        scans.push((context, document, has_generated_text, has_closed_roots));
    }
    let mut has_hidden_content = false;
    for (context, document, has_generated_text, has_closed_roots) in scans {
        has_hidden_content |= has_generated_text.wait(deadline)? == Some(true);
        if has_closed_roots.wait_for_response(deadline)? == Ok(true) {
            for root in backend.find_closed_shadow_roots(&context.id, &document, deadline)? {
                context.call_api_with_node(backend, "registerShadowRoot", &root, deadline)?;
            }
            has_hidden_content = true;
        }
    }
    Ok(has_hidden_content)
}
