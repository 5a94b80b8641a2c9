//! Keeps the whole layout viewport of a mobile page on the screen.

use serde_json::json;

use super::page_session::PageSession;
use crate::deadline::Deadline;
use crate::error::Result;

/// Zooms out of a page that is wider than its `device`. The tree is in coordinates of the layout
/// viewport, but input and screenshots are in those of the part that the screen shows.
pub fn fit_viewport(page: &PageSession, deadline: &Deadline) -> Result<()> {
    if page.options().emulation.device.is_none() {
        return Ok(());
    }
    let Some(context) = page.lock_state().frames.get_top_utility_context() else { return Ok(()) };
    if context.call_api(page.backend(), "isZoomedIn", json!([])).wait(deadline)? == Some(true) {
        let command = page.backend().emulation().zoom_out(&page.get_current_tab_id()?);
        page.wait_for_commands([command], deadline)?;
        // The browser scales input according to the last frame that it received.
        context.call_api(page.backend(), "waitForRendering", json!([2])).wait::<()>(deadline)?;
    }
    Ok(())
}

/// Returns the pinch zoom of the current tab.
pub fn get_zoom(page: &PageSession, deadline: &Deadline) -> Result<f64> {
    let context = page.wait_for(deadline, |state| state.frames.get_top_utility_context())?;
    let zoom: Option<f64> =
        context.call_api(page.backend(), "getZoom", json!([])).wait(deadline)?;
    Ok(zoom.unwrap_or(1.0))
}
