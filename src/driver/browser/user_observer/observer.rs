//! Starts and stops the thread that converts a page's events to those of its user.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

use super::documents::call_recorder;
use super::event_loop::EventLoop;
use crate::deadline::Deadline;
use crate::driver::browser::firefox_limits::reject_in_firefox;
use crate::driver::browser::observed_event::ObservedEvent;
use crate::driver::browser::page_session::PageSession;
use crate::driver::{ToolbarState, UserEvent, UserObserver};
use crate::error::{Result, map_to_infrastructure_error};

pub struct PageObserver {
    page: Arc<PageSession>,
    /// The state for each new document. It is locked while it is sent, so that the last one wins.
    toolbar: Arc<Mutex<Value>>,
    events: Receiver<UserEvent>,
    thread: Option<JoinHandle<()>>,
}

impl PageObserver {
    pub fn start(page: Arc<PageSession>, toolbar: ToolbarState) -> Result<Self> {
        reject_in_firefox(page.options(), "the toolbar of `tdscript record` and `pause()`")?;
        let ((observed_sender, observed_events), (sender, events)) = (channel(), channel());
        let current_tab_id = page.get_current_tab_id()?;
        page.backend().fit_window(
            &current_tab_id,
            page.options().resolution,
            &Deadline::unlimited(),
        )?;
        // Otherwise the address bar has the keyboard focus.
        page.backend().activate_tab(&current_tab_id);
        let mut state = page.lock_state();
        let tab_ids: Vec<_> = state.frames.list_tabs().into_iter().map(|(id, _)| id).collect();
        state.block_reuse("a user controlled it");
        // Both receivers are alive.
        let _ = observed_sender.send(ObservedEvent::Documents(state.frames.list_documents()));
        let _ = sender.send(UserEvent::Started { tab_ids: tab_ids.clone(), current_tab_id });
        state.observer_sender = Some(observed_sender);
        drop(state);
        page.backend().set_native_dialogs(toolbar.is_recording);
        let shared_toolbar = Arc::new(Mutex::new(serde_json::json!(toolbar)));
        let event_loop = EventLoop::new(page.clone(), shared_toolbar.clone(), tab_ids, sender);
        let thread = std::thread::Builder::new()
            .name("tdscript-recorder".into())
            .spawn(move || event_loop.process_events(observed_events))
            .map_err(map_to_infrastructure_error("start the recorder's thread"))?;
        Ok(Self { page, toolbar: shared_toolbar, events, thread: Some(thread) })
    }

    fn broadcast_toolbar(&self, state: Value) {
        let mut toolbar = self.toolbar.lock();
        *toolbar = state;
        let documents = self.page.lock_state().frames.list_documents();
        for document in documents {
            call_recorder(&self.page, &document.utility_context, "setState", &toolbar);
        }
    }
}

impl UserObserver for PageObserver {
    fn receive_event(&self, timeout: Duration) -> Option<UserEvent> {
        match self.events.recv_timeout(timeout) {
            Ok(event) => Some(event),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(UserEvent::Closed),
        }
    }

    fn set_toolbar(&self, state: &ToolbarState) {
        self.broadcast_toolbar(serde_json::json!(state));
    }

    fn copy_text(&self, tab_id: &str, text: &str) {
        let documents = self.page.lock_state().frames.list_documents();
        for document in documents.iter().filter(|document| document.frame_id == tab_id) {
            call_recorder(&self.page, &document.utility_context, "copyText", &text.into());
        }
    }
}

impl Drop for PageObserver {
    fn drop(&mut self) {
        self.page.lock_state().observer_sender = None;
        // A panic of the thread has already been reported as `UserEvent::Closed`.
        let _ = self.thread.take().map(JoinHandle::join);
        self.page.backend().set_native_dialogs(false);
        self.broadcast_toolbar(Value::Null);
    }
}
