//! Translates the BiDi events of one test's tabs into [`PageEvent`]s.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;

use super::commands::{CloseContext, HandleUserPrompt, Scope};
use super::connection::Connection;
use super::emulation::EmulationManager;
use super::events::*;
use super::frames::{Frame, FrameTracker};
use super::logs::{ExceptionReport, LogTranslator};
use super::network::{CANCELLATION_ERROR, NetworkTranslator, RequestSource};
use super::permissions::PermissionManager;
use super::preload::{MAIN_WORLD_CHANNEL, PAGE_REPORT_CHANNEL, UTILITY_WORLD_CHANNEL};
use super::realms::RealmManager;
use super::router::{Event, Listener};
use crate::config::BrowserOptions;
use crate::driver::DialogAction;
use crate::driver::browser::backend::{
    DialogRequest, FileChooser, FrameEvent, NewTab, PageEvent, PageListener, World,
};
use crate::driver::browser::scripts::{CAUSE_BINDING, CLIPBOARD_BINDING};

pub struct EventTranslator {
    pub user_context: String,
    pub listener: Arc<dyn PageListener>,
    pub frames: Mutex<FrameTracker>,
    pub realms: RealmManager,
    pub emulation: EmulationManager,
    pub network: Arc<NetworkTranslator>,
    connection: Arc<Connection>,
    permissions: Arc<PermissionManager>,
    logs: Mutex<LogTranslator>,
    /// The file name of each running download, by URL.
    download_names: Mutex<HashMap<String, String>>,
}

/// From the scripts in `injected/main/firefox`.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum PageReport {
    Exception(ExceptionReport),
    Revocation { id: String },
    Popup { url: String },
    Request { url: String },
    BlockedRequest { method: String, url: String },
    Traversal,
}

impl Listener for EventTranslator {
    fn on_event(&self, event: &Event) -> bool {
        if event.method == CONTEXT_CREATED {
            return event.parse().is_some_and(|info| self.attach_frame(&event.frame_id, info));
        }
        self.update_frame(&event.frame_id, |_| ()).map(|()| self.handle_event(event)).is_some()
    }

    fn on_close(&self) {
        self.listener.on_event(PageEvent::Disconnected);
    }
}

impl EventTranslator {
    pub fn new(
        connection: &Arc<Connection>,
        user_context: &str,
        options: &BrowserOptions,
        permissions: &Arc<PermissionManager>,
        listener: Arc<dyn PageListener>,
    ) -> Arc<Self> {
        let emulation = EmulationManager::new(connection, options);
        // A setting of the user context also applies to the first document of a pop-up.
        if !listener.is_context_shared() {
            emulation.add_scope(Scope::UserContexts([user_context.into()]));
        }
        let translator = Arc::new(Self {
            user_context: user_context.into(),
            frames: Mutex::default(),
            realms: RealmManager::new(connection),
            emulation,
            network: NetworkTranslator::new(connection, user_context, listener.clone()),
            listener,
            connection: connection.clone(),
            permissions: permissions.clone(),
            logs: Mutex::default(),
            download_names: Mutex::default(),
        });
        connection.router.add_listener(Arc::downgrade(&translator) as _);
        translator
    }

    /// Returns `None` if `frame_id` does not belong to this test.
    pub fn update_frame<T>(
        &self,
        frame_id: &str,
        update: impl FnOnce(&mut Frame) -> T,
    ) -> Option<T> {
        self.frames.lock().get_frame(frame_id).map(update)
    }

    /// Reports the events that `update` returns.
    fn emit_frame_events<I: IntoIterator<Item = FrameEvent>>(
        &self,
        frame_id: &str,
        update: impl FnOnce(&mut Frame) -> I,
    ) {
        let result = self.update_frame(frame_id, |frame| (frame.tab_id.clone(), update(frame)));
        let Some((tab_id, events)) = result else { return };
        for event in events {
            let (tab_id, frame_id) = (tab_id.clone(), frame_id.into());
            self.listener.on_event(PageEvent::Frame { tab_id, frame_id, event });
        }
    }

    /// Returns whether the frame belongs to this test.
    fn attach_frame(&self, frame_id: &str, info: ContextInfo) -> bool {
        if let Some(parent_id) = info.parent {
            let Some(tab_id) = self.update_frame(&parent_id, |parent| parent.tab_id.clone()) else {
                return false;
            };
            self.frames.lock().add_frame(frame_id, &tab_id, Some(parent_id.clone()));
            self.emit_frame_events(frame_id, |_| {
                [FrameEvent::Attached { parent_id: Some(parent_id) }]
            });
            return true;
        }
        let tab = NewTab { id: frame_id.into(), opener_id: info.original_opener };
        if info.user_context != self.user_context || !self.listener.accepts_tab(&tab) {
            return false;
        }
        self.frames.lock().add_frame(frame_id, frame_id, None);
        if self.listener.is_context_shared() {
            self.emulation.add_scope(Scope::Contexts([frame_id.into()]));
        }
        // The first announcement of a pop-up names no frame.
        if tab.opener_id.is_some() {
            self.realms.request_announcement(frame_id);
        }
        self.listener.on_event(PageEvent::TabOpened(tab));
        true
    }

    /// Removes the realms and the child frames of the document in `frame_id`.
    fn remove_document(&self, frame_id: &str) {
        let child_ids = self.frames.lock().list_children(frame_id);
        child_ids.iter().for_each(|child_id| self.remove_frame(child_id));
        self.listener
            .on_event(PageEvent::ExecutionContextsDestroyed(self.realms.remove_realms(frame_id)));
    }

    fn remove_frame(&self, frame_id: &str) {
        self.remove_document(frame_id);
        if self.update_frame(frame_id, |frame| frame.tab_id == frame_id) == Some(true) {
            self.emulation.remove_scope(&Scope::Contexts([frame_id.into()]));
            self.listener.on_event(PageEvent::TabClosed(frame_id.into()));
        } else {
            self.emit_frame_events(frame_id, |_| [FrameEvent::Removed]);
        }
        self.frames.lock().remove_frame(frame_id);
    }

    fn handle_event(&self, event: &Event) -> Option<()> {
        let frame_id = event.frame_id.as_str();
        match event.method.as_str() {
            CONTEXT_DESTROYED => self.remove_frame(frame_id),
            NAVIGATION_STARTED => {
                let NavigationInfo { navigation, url } = event.parse()?;
                url.iter().for_each(|url| self.permissions.add_document(&self.user_context, url));
                self.emit_frame_events(frame_id, |frame| frame.start_navigation(navigation, url));
            }
            NAVIGATION_COMMITTED => {
                let NavigationInfo { navigation, url } = event.parse()?;
                let commit = self.update_frame(frame_id, |frame| {
                    frame.commit_reused_window(navigation, url?)
                })??;
                self.remove_document(frame_id);
                self.emit_frame_events(frame_id, |_| [commit]);
                self.realms.request_announcement(frame_id);
            }
            NAVIGATION_FAILED => {
                let id = event.parse::<NavigationInfo>()?.navigation?;
                self.emit_frame_events(frame_id, |frame| frame.stop_navigation(Some(&id)));
            }
            FRAGMENT_NAVIGATED => self.report_same_document_navigation(frame_id, false),
            HISTORY_UPDATED => self.report_same_document_navigation(frame_id, true),
            SCRIPT_MESSAGE => self.handle_message(frame_id, event.parse()?)?,
            LOG_ENTRY_ADDED => {
                let page_event = self.logs.lock().translate_entry(frame_id, event.parse()?)?;
                self.listener.on_event(page_event);
            }
            USER_PROMPT_OPENED => self.respond_to_dialog(frame_id, event.parse()?),
            FILE_DIALOG_OPENED => {
                let FileDialogOpened { element, multiple } = event.parse()?;
                self.listener.on_event(PageEvent::FileChooserOpened(FileChooser {
                    target: frame_id.into(),
                    input: element.map(|node| node.shared_id),
                    allows_multiple: multiple,
                }));
            }
            DOWNLOAD_WILL_BEGIN => self.start_download(frame_id, event.parse()?),
            DOWNLOAD_END => {
                let DownloadEnd { url, status } = event.parse()?;
                let download_id = self.download_names.lock().remove(&url)?;
                let is_successful = status == "complete";
                self.listener.on_event(PageEvent::DownloadFinished { download_id, is_successful });
                // The download's events would end with its tab.
                if self.listener.is_uncommitted_popup(frame_id) {
                    self.connection.send(CloseContext { context: frame_id });
                }
            }
            method if method.starts_with("network.") => {
                self.handle_network_event(method, frame_id, event.parse()?)?;
            }
            _ => {}
        }
        Some(())
    }

    fn report_same_document_navigation(&self, frame_id: &str, is_history_api: bool) {
        self.emit_frame_events(frame_id, |frame| {
            frame.is_command_pending = false;
            [FrameEvent::SameDocumentNavigation { is_history_api }]
        });
    }

    fn handle_message(
        &self,
        frame_id: &str,
        ScriptMessage { channel, data }: ScriptMessage,
    ) -> Option<()> {
        let add_realm = |world| {
            let context_id = data["handle"].as_str()?.to_owned();
            self.realms.add_realm(&context_id, frame_id, world).then_some(())?;
            self.emit_frame_events(frame_id, |_| {
                [FrameEvent::ExecutionContextCreated { context_id, world }]
            });
            Some(())
        };
        let page_event = match channel.as_str() {
            UTILITY_WORLD_CHANNEL => {
                // A repeated announcement describes no document.
                if let Ok(document) = serde_json::from_str(data["value"][0]["value"].as_str()?) {
                    self.remove_document(frame_id);
                    self.emit_frame_events(frame_id, |frame| frame.commit_document(document));
                }
                return add_realm(World::Utility);
            }
            MAIN_WORLD_CHANNEL => return add_realm(World::Main),
            CAUSE_BINDING => PageEvent::CauseReported {
                source_id: frame_id.into(),
                json: data["value"].as_str()?.into(),
            },
            CLIPBOARD_BINDING => PageEvent::ClipboardWritten(data["value"].as_str()?.into()),
            PAGE_REPORT_CHANNEL => match serde_json::from_str(data["value"].as_str()?).ok()? {
                PageReport::Exception(report) => {
                    self.logs.lock().translate_report(frame_id, report)
                }
                PageReport::Revocation { id } => PageEvent::ExceptionRevoked { exception_id: id },
                PageReport::Popup { url } => PageEvent::PopupRequested { url },
                PageReport::Request { url } => {
                    PageEvent::RequestAnnounced { source_id: frame_id.into(), url }
                }
                PageReport::BlockedRequest { method, url } => {
                    self.network.report_blocked_port(
                        self.get_request_source(frame_id)?,
                        method,
                        url,
                    );
                    return Some(());
                }
                PageReport::Traversal => {
                    self.report_same_document_navigation(frame_id, true);
                    return Some(());
                }
            },
            _ => return None,
        };
        self.listener.on_event(page_event);
        Some(())
    }

    fn handle_network_event(
        &self,
        method: &str,
        frame_id: &str,
        mut event: NetworkParameters,
    ) -> Option<()> {
        // No event ends a navigation that keeps the document.
        let has_no_content =
            event.response.as_ref().is_some_and(|response| matches!(response.status, 204 | 205));
        if let Some(id) = &event.navigation
            && (has_no_content || event.error_text.as_deref() == Some(CANCELLATION_ERROR))
        {
            self.emit_frame_events(frame_id, |frame| frame.stop_navigation(Some(id)));
        }
        match method {
            BEFORE_REQUEST_SENT => {
                if event.navigation.is_some() {
                    self.permissions.add_document(&self.user_context, &event.request.url);
                }
                self.network.handle_request(self.get_request_source(frame_id)?, event);
            }
            RESPONSE_STARTED => self.network.handle_response(&mut event.request, event.response?),
            RESPONSE_COMPLETED => self.network.handle_completion(event.request, event.response?),
            FETCH_ERROR => self.network.handle_failure(&event.request, event.error_text?),
            AUTH_REQUIRED => self.network.handle_auth_challenge(event),
            _ => {}
        }
        Some(())
    }

    fn get_request_source(&self, frame_id: &str) -> Option<RequestSource> {
        self.update_frame(frame_id, |frame| RequestSource {
            tab_id: frame.tab_id.clone(),
            frame_id: frame_id.into(),
            document_url: frame.document_url.clone(),
        })
    }

    fn start_download(&self, frame_id: &str, download: DownloadWillBegin) {
        let DownloadWillBegin { url, suggested_filename: file_name } = download;
        self.download_names.lock().insert(url, file_name.clone());
        self.update_frame(frame_id, |frame| frame.stop_navigation(None));
        let (frame_id, download_id) = (frame_id.into(), file_name.clone());
        self.listener.on_event(PageEvent::DownloadStarted { frame_id, download_id, file_name });
    }

    fn respond_to_dialog(&self, frame_id: &str, dialog: UserPromptOpened) {
        let request = DialogRequest { kind: dialog.r#type, message: dialog.message };
        let (accept, user_text) = match self.listener.handle_dialog(request) {
            DialogAction::Accept(text) => (true, text.or(dialog.default_value)),
            DialogAction::Dismiss => (false, None),
        };
        self.connection.send(HandleUserPrompt { context: frame_id, accept, user_text });
    }
}
