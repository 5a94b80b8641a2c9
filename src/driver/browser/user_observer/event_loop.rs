//! Converts a page's events to those of its user. It has its own thread, so that a new document gets
//! the recorder even while the consumer is computing a locator.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use super::documents::{CapturedTarget, DocumentTrees, create_deadline};
use super::tab_tracker::TabTracker;
use crate::driver::browser::backend::TabId;
use crate::driver::browser::frame_tree::Delta;
use crate::driver::browser::observed_event::{NavigationEvent, ObservedEvent};
use crate::driver::browser::page_session::PageSession;
use crate::driver::{TabEvent, UserEvent, UserInput};

/// The argument of `sendMessage` in `injected/recorder/messages.js`.
#[derive(Deserialize)]
struct Message {
    tree: Option<Delta>,
    action: Option<UserInput>,
    target: Option<CapturedTarget>,
    signal: Option<Signal>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Signal {
    DocumentReady,
    PageNavigation,
    PageEntryChange,
    UserEntryChange,
    WindowClose,
    /// The next dialog belongs to the toolbar.
    ToolbarPrompt,
}

pub struct EventLoop {
    page: Arc<PageSession>,
    toolbar: Arc<Mutex<Value>>,
    sender: Sender<UserEvent>,
    documents: DocumentTrees,
    tabs: HashMap<TabId, TabTracker>,
    open_dialog_kind: Option<String>,
    is_toolbar_prompt: bool,
}

impl EventLoop {
    pub fn new(
        page: Arc<PageSession>,
        toolbar: Arc<Mutex<Value>>,
        tab_ids: Vec<TabId>,
        sender: Sender<UserEvent>,
    ) -> Self {
        let tabs = tab_ids.into_iter().map(|tab_id| (tab_id, TabTracker::default())).collect();
        let (documents, open_dialog_kind, is_toolbar_prompt) = Default::default();
        Self { page, toolbar, sender, documents, tabs, open_dialog_kind, is_toolbar_prompt }
    }

    /// Returns when `events` has no sender.
    pub fn process_events(mut self, events: Receiver<ObservedEvent>) {
        for event in events {
            if let Some(user_event) = self.convert_event(event) {
                // The receiver outlives this thread.
                let _ = self.sender.send(user_event);
            }
        }
    }

    fn convert_event(&mut self, event: ObservedEvent) -> Option<UserEvent> {
        match event {
            ObservedEvent::Documents(documents) => {
                self.documents.update_documents(&self.page, documents, &self.toolbar.lock());
                None
            }
            ObservedEvent::Message { frame_id, json } => self.convert_message(&frame_id, &json),
            ObservedEvent::TabOpened { tab_id, is_popup } => {
                self.tabs.insert(tab_id.clone(), TabTracker::new(is_popup));
                Some(UserEvent::Tab { tab_id, event: TabEvent::Opened { is_popup } })
            }
            ObservedEvent::TabClosed(tab_id) => {
                let is_by_page = self.tabs.remove(&tab_id)?.is_closed_by_page();
                Some(match self.tabs.is_empty() {
                    true => UserEvent::Closed,
                    false => UserEvent::Tab { tab_id, event: TabEvent::Closed { is_by_page } },
                })
            }
            ObservedEvent::Navigation { tab_id, event } => {
                self.tabs.get_mut(&tab_id)?.handle_navigation(event);
                None
            }
            ObservedEvent::DialogOpened { kind } => {
                self.open_dialog_kind =
                    (!std::mem::take(&mut self.is_toolbar_prompt)).then_some(kind);
                None
            }
            ObservedEvent::DialogClosed(action) => {
                Some(UserEvent::Dialog { kind: self.open_dialog_kind.take()?, action })
            }
            ObservedEvent::DownloadStarted => Some(UserEvent::DownloadStarted),
            ObservedEvent::Disconnected => Some(UserEvent::Closed),
        }
    }

    fn convert_message(&mut self, frame_id: &str, json: &str) -> Option<UserEvent> {
        let Message { tree, action, target, signal } = serde_json::from_str(json)
            .inspect_err(|cause| tracing::debug!(%cause, "invalid recorder message"))
            .ok()?;
        let tab_id = self.documents.find_tab_id(frame_id)?;
        if let Some(delta) = tree {
            self.documents.replace_tree(&self.page, frame_id, delta);
        }
        if let Some(signal) = signal {
            let event = self.handle_signal(&tab_id, signal)?;
            return Some(UserEvent::Tab { tab_id, event });
        }
        let input = action?;
        let other_tabs = self.tabs.iter_mut().filter(|(id, _)| **id != tab_id);
        other_tabs.for_each(|(_, tab)| tab.expect_close());
        let target = target.and_then(|target| self.documents.resolve_target(frame_id, target));
        Some(UserEvent::Input { tab_id, input, target })
    }

    fn handle_signal(&mut self, tab_id: &str, signal: Signal) -> Option<TabEvent> {
        let tab = self.tabs.get_mut(tab_id)?;
        match signal {
            Signal::ToolbarPrompt => self.is_toolbar_prompt = true,
            Signal::WindowClose => tab.expect_close(),
            Signal::PageNavigation => tab.handle_navigation(NavigationEvent::Requested),
            Signal::DocumentReady | Signal::PageEntryChange | Signal::UserEntryChange => {
                if signal != Signal::DocumentReady {
                    tab.handle_same_document_navigation(signal == Signal::UserEntryChange);
                }
                let history = self.page.backend().get_history(tab_id).wait(&create_deadline());
                return tab.update_history(history.ok()?);
            }
        }
        None
    }
}
