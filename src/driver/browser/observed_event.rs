//! The owned form of the backend events that the observer of a user's input needs.

use super::backend::{FrameEvent, FrameId, NetworkEvent, PageEvent, TabId};
use super::frame_manager::{FrameDocument, FrameManager};
use crate::driver::DialogAction;

pub enum ObservedEvent {
    /// The documents of all tabs, after one may have been added.
    Documents(Vec<FrameDocument>),
    Message {
        frame_id: FrameId,
        json: String,
    },
    TabOpened {
        tab_id: TabId,
        is_popup: bool,
    },
    TabClosed(TabId),
    Navigation {
        tab_id: TabId,
        event: NavigationEvent,
    },
    DialogOpened {
        kind: String,
    },
    DialogClosed(DialogAction),
    DownloadStarted,
    Disconnected,
}

/// An event of a tab's main frame.
pub enum NavigationEvent {
    /// The page itself requested a navigation.
    Requested,
    /// The request for this URL has started, and is not a redirect.
    RequestStarted(String),
    Committed {
        is_error_page: bool,
    },
    LoadingStopped,
}

impl ObservedEvent {
    /// `frames` must not have handled `event` yet.
    pub fn new(event: &PageEvent, frames: &FrameManager) -> Option<Self> {
        Some(match event {
            PageEvent::RecorderMessage { frame_id, json } => {
                Self::Message { frame_id: frame_id.clone(), json: json.clone() }
            }
            PageEvent::TabOpened(tab) => {
                Self::TabOpened { tab_id: tab.id.clone(), is_popup: frames.has_pending_popups() }
            }
            PageEvent::TabClosed(tab_id) => Self::TabClosed(tab_id.clone()),
            PageEvent::Frame { tab_id, frame_id, event } if tab_id == frame_id => {
                Self::Navigation { tab_id: tab_id.clone(), event: convert_frame_event(event)? }
            }
            PageEvent::Network {
                event: NetworkEvent::Started { request, redirect_response: None },
                ..
            } if request.resource_type == "document" && request.source_id == request.tab_id => {
                let event = NavigationEvent::RequestStarted(request.url.clone());
                Self::Navigation { tab_id: request.tab_id.clone(), event }
            }
            PageEvent::DialogOpened { kind } => Self::DialogOpened { kind: kind.clone() },
            PageEvent::DialogClosed(action) => Self::DialogClosed(action.clone()),
            PageEvent::DownloadStarted { .. } => Self::DownloadStarted,
            PageEvent::Disconnected | PageEvent::TabCrashed => Self::Disconnected,
            _ => return None,
        })
    }

    pub fn may_add_document(event: &PageEvent) -> bool {
        matches!(event, PageEvent::Frame { event: FrameEvent::ExecutionContextCreated { .. }, .. })
    }
}

fn convert_frame_event(event: &FrameEvent) -> Option<NavigationEvent> {
    match event {
        FrameEvent::NavigationRequested { url, .. } => (url.starts_with("http")
            || url.starts_with("file:"))
        .then_some(NavigationEvent::Requested),
        FrameEvent::NavigationCommitted { unreachable_url, .. } => {
            Some(NavigationEvent::Committed { is_error_page: unreachable_url.is_some() })
        }
        FrameEvent::LoadingStopped => Some(NavigationEvent::LoadingStopped),
        _ => None,
    }
}
