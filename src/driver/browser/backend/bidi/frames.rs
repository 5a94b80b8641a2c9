//! Derives the navigation events of one test's frames.
//!
//! A document commits when its preload script announces it. That message is in order with the
//! document's other reports, and follows the creation of its realm. A same-origin document that
//! replaces a frame's initial one keeps its window and realms, and runs no preload script.

use std::collections::HashMap;

use serde::Deserialize;
use url::Url;

use crate::driver::browser::backend::{FrameEvent, FrameId, TabId};

const BLANK_URL: &str = "about:blank";

/// A navigation to another scheme, such as `mailto:`, keeps the document and reports no end.
const DOCUMENT_URL_PREFIXES: [&str; 6] =
    ["http", "file:", "about:", "blob:", "data:", "view-source:"];

#[derive(Default)]
pub struct FrameTracker {
    frames: HashMap<FrameId, Frame>,
}

#[derive(Default)]
pub struct Frame {
    pub tab_id: TabId,
    parent_id: Option<FrameId>,
    pub document_url: String,
    /// The navigation that has started and not committed.
    navigation: Option<Navigation>,
    has_committed: bool,
    /// Whether a command, and not the page, starts the next navigation.
    pub is_command_pending: bool,
}

struct Navigation {
    id: Option<String>,
    is_blank: bool,
}

/// From `injected/utility/firefox/announcement.js`.
#[derive(Deserialize)]
pub struct DocumentInfo {
    url: String,
    origin: String,
    is_error_page: bool,
}

impl FrameTracker {
    pub fn get_frame(&mut self, frame_id: &str) -> Option<&mut Frame> {
        self.frames.get_mut(frame_id)
    }

    pub fn add_frame(&mut self, frame_id: &str, tab_id: &str, parent_id: Option<FrameId>) {
        let frame = Frame { tab_id: tab_id.into(), parent_id, ..Frame::default() };
        self.frames.insert(frame_id.into(), frame);
    }

    /// The frames of `tab_id`, including its main frame.
    pub fn list_frames(&self, tab_id: &str) -> Vec<FrameId> {
        let frames = self.frames.iter().filter(|(_, frame)| frame.tab_id == tab_id);
        frames.map(|(id, _)| id.clone()).collect()
    }

    pub fn list_children(&self, frame_id: &str) -> Vec<FrameId> {
        let is_child = |frame: &Frame| frame.parent_id.as_deref() == Some(frame_id);
        self.frames.iter().filter(|(_, frame)| is_child(frame)).map(|(id, _)| id.clone()).collect()
    }

    pub fn remove_frame(&mut self, frame_id: &str) {
        self.frames.remove(frame_id);
    }
}

impl Frame {
    /// `url` is `None` while a `beforeunload` dialog is open.
    pub fn start_navigation(&mut self, id: Option<String>, url: Option<String>) -> Vec<FrameEvent> {
        let url = url.unwrap_or_else(|| self.document_url.clone());
        if !DOCUMENT_URL_PREFIXES.iter().any(|prefix| url.starts_with(prefix)) {
            return Vec::new();
        }
        self.navigation = Some(Navigation { id, is_blank: url.starts_with(BLANK_URL) });
        // The protocol has no initiator. Every navigation of a frame after its first is waited for.
        let request = FrameEvent::NavigationRequested { url, is_link_or_form: self.has_committed };
        let is_first_of_popup = self.parent_id.is_none() && !self.has_committed;
        let is_command = std::mem::take(&mut self.is_command_pending);
        let request = (!is_command && !is_first_of_popup).then_some(request);
        request.into_iter().chain([FrameEvent::NavigationStarted]).collect()
    }

    /// Ends the navigation `id` without a new document. `None` matches any navigation.
    pub fn stop_navigation(&mut self, id: Option<&str>) -> Option<FrameEvent> {
        let is_match = |navigation: &mut Navigation| id.is_none() || navigation.id.as_deref() == id;
        self.navigation.take_if(is_match).map(|_| FrameEvent::LoadingStopped)
    }

    /// Commits the navigation `id`, unless its document has announced itself.
    pub fn commit_reused_window(&mut self, id: Option<String>, url: String) -> Option<FrameEvent> {
        self.navigation.as_ref().filter(|navigation| navigation.id == id)?;
        let origin = Url::parse(&url).ok()?.origin().ascii_serialization();
        self.commit_document(DocumentInfo { url, origin, is_error_page: false })
    }

    /// Returns `None` for the empty document that a frame has until its navigation commits.
    pub fn commit_document(&mut self, document: DocumentInfo) -> Option<FrameEvent> {
        let DocumentInfo { url, origin, is_error_page } = document;
        let expects_blank = self.navigation.as_ref().is_some_and(|navigation| navigation.is_blank);
        self.document_url.clone_from(&url);
        if url == BLANK_URL && !is_error_page && !expects_blank {
            return None;
        }
        (self.navigation, self.has_committed) = (None, true);
        Some(FrameEvent::NavigationCommitted {
            origin,
            unreachable_url: is_error_page.then_some(url),
        })
    }
}
