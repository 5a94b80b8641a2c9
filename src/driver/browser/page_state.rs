//! Routes backend events to the components that track one test's pages. This runs on the transport
//! thread, so dialogs and mocked requests get a response even while the test thread is busy.

use std::sync::mpsc::Sender;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::backend::{
    AuthChallenge, DialogRequest, FileChooser, FrameEvent, InterceptedRequest, NewTab, PageEvent,
    PageListener, RequestResolver, ScreencastFrame,
};
use super::clipboard::Clipboard;
use super::console::ConsoleLog;
use super::dialogs::DialogHandler;
use super::downloads::{ExpectedDownload, StartedDownload};
use super::error_tracker::ErrorTracker;
use super::frame_manager::FrameManager;
use super::network_manager::{NetworkManager, RequestTarget};
use super::observed_event::ObservedEvent;
use crate::config::Credentials;
use crate::driver::{ConsoleLevel, DialogAction};
use crate::event::{Emitter, StepEvent};

/// The components share one lock, because a wait condition reads several of them atomically.
pub struct PageMonitor {
    state: Mutex<PageState>,
    changed: Condvar,
    /// Whether other tests have tabs in the same browser context.
    is_context_shared: bool,
}

#[derive(Default)]
pub struct PageState {
    pub frames: FrameManager,
    pub network: NetworkManager,
    pub errors: ErrorTracker,
    pub dialogs: DialogHandler,
    pub clipboard: Clipboard,
    pub download: Option<ExpectedDownload>,
    pub file_chooser: Option<FileChooser>,
    /// Receives the current tab's frames. `None` as a message stops the screencast.
    pub screencast_sender: Option<Sender<Option<ScreencastFrame>>>,
    /// Set while a user controls the page.
    pub observer_sender: Option<Sender<ObservedEvent>>,
    pub emitter: Option<Emitter>,
    pub console: ConsoleLog,
    /// A feature that the page has needed and its browser lacks.
    pub unsupported_feature: Option<&'static str>,
    has_crashed: bool,
    /// The first thing that the test did that a tab reset cannot undo.
    persistent_state_reason: Option<&'static str>,
}

impl PageMonitor {
    pub fn new(is_context_shared: bool) -> Self {
        Self { state: Mutex::default(), changed: Condvar::new(), is_context_shared }
    }

    pub fn lock_state(&self) -> MutexGuard<'_, PageState> {
        self.state.lock()
    }

    /// Releases `state` until the next event, or for at most `timeout`.
    pub fn wait_for_event(&self, state: &mut MutexGuard<PageState>, timeout: Duration) {
        self.changed.wait_for(state, timeout);
    }
}

impl PageListener for PageMonitor {
    fn on_event(&self, event: PageEvent) {
        let mut state = self.lock_state();
        let observer = state.observer_sender.clone();
        let observed_event =
            observer.as_ref().and_then(|_| ObservedEvent::new(&event, &state.frames));
        let may_add_document = ObservedEvent::may_add_document(&event);
        state.handle_event(event);
        if let Some(observer) = observer {
            let documents =
                may_add_document.then(|| ObservedEvent::Documents(state.frames.list_documents()));
            // The observer may have stopped.
            let _ = observed_event
                .into_iter()
                .chain(documents)
                .try_for_each(|event| observer.send(event));
        }
        drop(state);
        self.changed.notify_all();
    }

    fn accepts_tab(&self, tab: &NewTab) -> bool {
        !self.is_context_shared || self.lock_state().frames.is_own_tab(tab)
    }

    fn is_context_shared(&self) -> bool {
        self.is_context_shared
    }

    fn is_uncommitted_popup(&self, frame_id: &str) -> bool {
        self.lock_state().frames.is_uncommitted_popup(frame_id)
    }

    fn handle_dialog(&self, dialog: DialogRequest) -> DialogAction {
        let mut state = self.lock_state();
        let is_before_unload = dialog.kind == "beforeunload";
        let (action, notice) = state.dialogs.handle_dialog(dialog);
        if let Some(notice) = notice {
            state.emit_event(StepEvent::Notice(notice));
        }
        if is_before_unload && action == DialogAction::Dismiss {
            state.frames.cancel_navigations();
            self.changed.notify_all();
        }
        action
    }

    fn handle_request(&self, request: InterceptedRequest, resolve: RequestResolver) {
        let state = self.lock_state();
        let target = match request.frame_id.as_deref().filter(|_| request.is_document) {
            Some(frame_id) if state.frames.is_uncommitted_popup(frame_id) => {
                RequestTarget::NewPopup
            }
            Some(frame_id) if state.frames.has_tab(frame_id) => RequestTarget::Tab,
            _ => RequestTarget::Other,
        };
        state.network.request_log.iter().for_each(|log| log.record_request_body(&request));
        let resolve = state.network.wrap_resolver(&request, target, resolve);
        let mocks = state.network.mocks.clone();
        drop(state);
        mocks.route_request(request, resolve);
    }

    fn handle_auth_challenge(&self, challenge: AuthChallenge) -> Option<Credentials> {
        self.lock_state().network.answer_challenge(challenge)
    }
}

impl PageState {
    /// Increases whenever a snapshot of the current tab may have become stale.
    pub fn get_generation(&self) -> u64 {
        self.frames.generation() + self.network.generation()
    }

    pub fn has_crashed(&self) -> bool {
        self.has_crashed
    }

    /// Records that the test did something that a tab reset cannot undo.
    pub fn block_reuse(&mut self, reason: &'static str) {
        self.persistent_state_reason.get_or_insert(reason);
    }

    /// Why a reset would not make the tab equivalent to a new one, if so.
    pub fn find_reuse_blocker(&self) -> Option<&'static str> {
        self.persistent_state_reason
            .or(self.has_crashed.then_some("the page crashed"))
            .or(self.frames.has_pending_popups().then_some("a pop-up is opening"))
            .or(self.download.is_some().then_some("a download is expected"))
            .or_else(|| self.network.find_reuse_blocker())
    }

    /// Keeps only the state that describes the blank tab.
    pub fn reset(&mut self) {
        let Self { mut frames, mut network, .. } = std::mem::take(self);
        frames.reset();
        network.reset();
        *self = Self { frames, network, ..Self::default() };
    }

    fn handle_event(&mut self, event: PageEvent) {
        match event {
            PageEvent::PopupRequested { url } => self.frames.expect_popup(url),
            PageEvent::TabOpened(tab) => {
                if self.frames.has_tabs() {
                    self.block_reuse("a second tab was opened");
                }
                self.frames.add_tab(tab);
            }
            PageEvent::TabClosed(tab_id) => {
                self.errors.remove_source(&tab_id);
                self.frames.remove_tab(&tab_id);
            }
            PageEvent::TabCrashed => self.has_crashed = true,
            PageEvent::Frame { tab_id, frame_id, event } => {
                if frame_id == tab_id && matches!(event, FrameEvent::NavigationCommitted { .. }) {
                    self.network.imports = Default::default();
                    self.network.long_polls.finish_document();
                }
                self.errors.handle_frame_event(&tab_id, &frame_id, &event);
                self.frames.handle_event(tab_id, frame_id, event);
            }
            PageEvent::ExecutionContextsDestroyed(context_ids) => {
                self.frames.remove_contexts(&context_ids)
            }
            PageEvent::Network { request_id, event } => {
                let is_simulated = self.network.is_simulated(&request_id, &event);
                self.errors.handle_network_event(&request_id, &event, is_simulated);
                self.network.handle_event(request_id, event, |frame_id| {
                    self.frames.is_current_tab(frame_id)
                });
            }
            PageEvent::WebSocketOpened { url } => self.network.handle_web_socket(&url),
            PageEvent::ResourceLoadFailed { url, .. } if url.ends_with("/favicon.ico") => {}
            PageEvent::ResourceLoadFailed { url, reason } => {
                self.emit_event(StepEvent::RequestFailed { url, reason })
            }
            PageEvent::Console { level, text } => self.log_to_console(level, text),
            PageEvent::CauseReported { source_id, json } => {
                let is_main_frame = self.frames.has_tab(&source_id);
                self.errors.handle_cause_report(source_id, is_main_frame, &json);
            }
            PageEvent::RequestAnnounced { source_id, url } => {
                self.errors.causes.announce_request(source_id, url)
            }
            PageEvent::ClipboardWritten(content) => self.clipboard.set_content(content),
            PageEvent::ExceptionThrown(exception) => {
                self.errors.handle_exception(&exception);
                self.log_to_console(ConsoleLevel::Error, exception.description);
            }
            PageEvent::ExceptionRevoked { exception_id } => {
                self.errors.revoke_exception(&exception_id)
            }
            PageEvent::WorkerClosed(source_id) => self.errors.remove_source(&source_id),
            PageEvent::FileChooserOpened(chooser) => self.file_chooser = Some(chooser),
            PageEvent::DownloadStarted { frame_id, download_id, file_name } => {
                // A navigation that turns into a download never commits.
                if self.frames.cancel_navigation(&frame_id) {
                    self.start_download(download_id, file_name);
                }
            }
            PageEvent::DownloadFinished { download_id, is_successful } => {
                if let Some(download) = &mut self.download {
                    download.mark_finished(&download_id, is_successful);
                }
            }
            PageEvent::PersistentStateCreated { reason } => self.block_reuse(reason),
            PageEvent::ScreencastFrame(frame) => self.send_to_screencast(Some(frame)),
            PageEvent::RecorderMessage { .. }
            | PageEvent::DialogOpened { .. }
            | PageEvent::DialogClosed(_) => {}
            PageEvent::UnsupportedInFirefox(feature) => self.unsupported_feature = Some(feature),
            PageEvent::Disconnected => self.send_to_screencast(None),
        }
    }

    fn log_to_console(&mut self, level: ConsoleLevel, text: String) {
        if let Some(event) = self.console.add_message(level, text) {
            self.emit_event(event);
        }
    }

    fn start_download(&mut self, id: String, file_name: String) {
        let Some(download) = &mut self.download else {
            return self.emit_event(StepEvent::Notice(format!(
                "\"{file_name}\" was not saved: only `download(|| ...)` saves a download."
            )));
        };
        let redacted_name =
            self.emitter.as_ref().map(|emitter| emitter.secrets().redact(&file_name));
        download.mark_started(StartedDownload {
            id,
            suggested_name: redacted_name.unwrap_or(file_name),
        });
    }

    fn send_to_screencast(&self, message: Option<ScreencastFrame>) {
        if let Some(sender) = &self.screencast_sender {
            // The screencast may have stopped.
            let _ = sender.send(message);
        }
    }

    fn emit_event(&self, event: StepEvent) {
        if let Some(emitter) = &self.emitter {
            emitter.emit(event);
        }
    }
}
