//! Translates the CDP events of one test's targets into [`PageEvent`]s.

use std::sync::Arc;

use super::commands::{CloseTarget, EncodedData, GetResponseBody, HandleJavaScriptDialog};
use super::connection::{BROWSER_SESSION, Connection, Event, Listener};
use super::events::*;
use super::network;
use super::targets::{ContextRoute, Session, TargetManager};
use super::workers::{Worker, WorkerManager};
use crate::driver::ConsoleLevel;
use crate::driver::DialogAction;
use crate::driver::browser::backend::{
    DialogRequest, FileChooser, FrameEvent, FrameId, NetworkEvent, NewTab, PageEvent, PageListener,
    RequestInfo, ResponseInfo, ScreencastFrame, SourceId, TabId, UncaughtException, World,
};
use crate::driver::browser::scripts::{
    CAUSE_BINDING, CLIPBOARD_BINDING, PERSISTENT_STATE_BINDING, RECORDER_BINDING,
    UTILITY_WORLD_NAME,
};

pub struct EventTranslator {
    pub connection: Arc<Connection>,
    pub browser_context_id: String,
    pub targets: Arc<TargetManager>,
    pub workers: WorkerManager,
    pub listener: Arc<dyn PageListener>,
}

impl Listener for EventTranslator {
    fn on_event(&self, event: &Event) -> bool {
        if let Some(worker) = self.workers.get_worker(event.session_id) {
            return self.handle_worker_event(worker, event).is_some();
        }
        let session = self.targets.get_session(event.session_id);
        if session.is_none() && event.session_id != BROWSER_SESSION {
            return false;
        }
        match (event.method, session) {
            (AttachedToTarget::METHOD, parent) => {
                let tab_id = parent.map(|parent| parent.tab_id);
                event.parse().is_some_and(|target| self.attach_target(tab_id, target))
            }
            (DetachedFromTarget::METHOD, _) => event
                .parse()
                .is_some_and(|DetachedFromTarget { session_id }| self.detach_target(&session_id)),
            // A download event has no session, so every test's listener must receive it.
            (_, None) => {
                self.handle_download_event(event);
                false
            }
            (_, Some(session)) => {
                self.handle_session_event(session, event);
                true
            }
        }
    }

    fn on_close(&self) {
        self.listener.on_event(PageEvent::Disconnected);
    }
}

impl EventTranslator {
    /// Returns whether the target belongs to this test. `parent_tab_id` is `None` for a tab.
    fn attach_target(&self, parent_tab_id: Option<TabId>, target: AttachedToTarget) -> bool {
        let AttachedToTarget { session_id, target_info: info } = target;
        let Some(tab_id) = parent_tab_id else {
            let tab = NewTab { id: info.target_id, opener_id: info.opener_id };
            let is_accepted = info.browser_context_id.as_ref() == Some(&self.browser_context_id)
                && self.listener.accepts_tab(&tab);
            if is_accepted {
                self.targets
                    .add_session(&session_id, Session { tab_id: tab.id.clone(), is_tab: true });
                self.listener.on_event(PageEvent::TabOpened(tab));
            }
            return is_accepted;
        };
        let reason = "the page created a worker or an out-of-process frame";
        self.listener.on_event(PageEvent::PersistentStateCreated { reason });
        let is_service_worker = info.r#type == "service_worker";
        if is_service_worker || info.r#type == "worker" {
            self.workers
                .start_worker(&session_id, Worker { tab_id, is_service_worker, is_running: false });
            return true;
        }
        if info.r#type != "iframe" {
            return false;
        }
        self.targets.add_session(&session_id, Session { tab_id: tab_id.clone(), is_tab: false });
        let event = FrameEvent::Attached { parent_id: info.parent_frame_id };
        self.listener.on_event(PageEvent::Frame { tab_id, frame_id: info.target_id, event });
        true
    }

    /// Returns whether the session belonged to this test.
    fn detach_target(&self, session_id: &str) -> bool {
        if self.workers.remove_worker(session_id) {
            self.listener.on_event(PageEvent::WorkerClosed(session_id.into()));
            return true;
        }
        let Some((session, context_ids)) = self.targets.remove_session(session_id) else {
            return false;
        };
        self.listener.on_event(match session.is_tab {
            true => PageEvent::TabClosed(session.tab_id),
            false => PageEvent::ExecutionContextsDestroyed(context_ids),
        });
        true
    }

    /// Returns `None` if the event is left to the connection.
    fn handle_worker_event(&self, worker: Worker, event: &Event) -> Option<()> {
        let session_id = event.session_id;
        match event.method {
            AttachedToTarget::METHOD => {
                self.attach_target(Some(worker.tab_id), event.parse()?).then_some(())?
            }
            DetachedFromTarget::METHOD => {
                self.detach_target(&event.parse::<DetachedFromTarget>()?.session_id);
            }
            TARGET_CRASHED => self.workers.mark_stopped(session_id),
            TARGET_RESTARTED => self.workers.start_worker(session_id, worker),
            method if method.starts_with("Fetch.") => self.handle_fetch_event(event)?,
            // The page's session reports the requests that a service worker handles for it.
            method if method.starts_with("Network.") && worker.is_service_worker => {}
            method if method.starts_with("Network.") => {
                self.handle_network_event(event, worker.tab_id, Some(session_id))?;
            }
            _ => self.listener.on_event(translate_script_event(event, |_| session_id.into())?),
        }
        Some(())
    }

    fn handle_download_event(&self, event: &Event) -> Option<()> {
        match event.method {
            DownloadWillBegin::METHOD => {
                let DownloadWillBegin { frame_id, guid, suggested_filename } = event.parse()?;
                self.listener.on_event(PageEvent::DownloadStarted {
                    frame_id: frame_id.clone(),
                    download_id: guid,
                    file_name: suggested_filename,
                });
                // The headless shell leaves open a tab that a link opened only for a download.
                if self.listener.is_uncommitted_popup(&frame_id) {
                    self.connection.send(BROWSER_SESSION, CloseTarget { target_id: &frame_id });
                    self.detach_target(&self.targets.find_tab_session_id(&frame_id)?);
                }
            }
            DownloadProgress::METHOD => {
                let DownloadProgress { guid: download_id, state } = event.parse()?;
                if state != "inProgress" {
                    let is_successful = state == "completed";
                    self.listener
                        .on_event(PageEvent::DownloadFinished { download_id, is_successful });
                }
            }
            _ => {}
        }
        Some(())
    }

    fn handle_session_event(&self, session: Session, event: &Event) -> Option<()> {
        let session_id = event.session_id;
        let page_event = match event.method {
            JavascriptDialogOpening::METHOD if self.targets.has_native_dialogs() => {
                PageEvent::DialogOpened { kind: event.parse::<JavascriptDialogOpening>()?.r#type }
            }
            JavascriptDialogClosed::METHOD if self.targets.has_native_dialogs() => {
                let JavascriptDialogClosed { result, user_input } = event.parse()?;
                PageEvent::DialogClosed(match result {
                    true => DialogAction::Accept(Some(user_input)),
                    false => DialogAction::Dismiss,
                })
            }
            JavascriptDialogOpening::METHOD => {
                self.respond_to_dialog(session_id, event.parse()?);
                return Some(());
            }
            method if method.starts_with("Fetch.") => return self.handle_fetch_event(event),
            method if method.starts_with("Network.") => {
                return self.handle_network_event(event, session.tab_id, None);
            }
            ExecutionContextCreated::METHOD => {
                let ExecutionContextCreated { context } = event.parse()?;
                let world = match context.name == UTILITY_WORLD_NAME {
                    true => World::Utility,
                    false => context.aux_data.is_default.then_some(World::Main)?,
                };
                let route = ContextRoute {
                    session_id: session_id.into(),
                    numeric_id: context.id,
                    frame_id: context.aux_data.frame_id.clone(),
                };
                self.targets.add_context(context.unique_id.clone(), route);
                let event =
                    FrameEvent::ExecutionContextCreated { context_id: context.unique_id, world };
                PageEvent::Frame {
                    tab_id: session.tab_id,
                    frame_id: context.aux_data.frame_id,
                    event,
                }
            }
            ExecutionContextDestroyed::METHOD => {
                let ExecutionContextDestroyed { execution_context_unique_id: context_id } =
                    event.parse()?;
                self.targets.remove_context(&context_id);
                PageEvent::ExecutionContextsDestroyed(vec![context_id])
            }
            TARGET_CRASHED if session.is_tab => PageEvent::TabCrashed,
            TARGET_CRASHED | EXECUTION_CONTEXTS_CLEARED => PageEvent::ExecutionContextsDestroyed(
                self.targets.remove_session_contexts(session_id),
            ),
            ScreencastFrameCaptured::METHOD => {
                let ScreencastFrameCaptured { data: base64_jpeg, session_id: ack_id } =
                    event.parse()?;
                PageEvent::ScreencastFrame(ScreencastFrame {
                    tab_id: session.tab_id,
                    ack_id,
                    base64_jpeg,
                })
            }
            _ => match translate_frame_event(event) {
                Some((frame_id, event)) => {
                    PageEvent::Frame { tab_id: session.tab_id, frame_id, event }
                }
                None => {
                    let find_source_id = |context_id: Option<i64>| {
                        let frame_id = context_id
                            .and_then(|id| self.targets.find_context_frame_id(session_id, id));
                        frame_id.unwrap_or(session.tab_id)
                    };
                    translate_script_event(event, find_source_id)
                        .or_else(|| translate_page_event(event))?
                }
            },
        };
        self.listener.on_event(page_event);
        Some(())
    }

    fn handle_network_event(
        &self,
        event: &Event,
        tab_id: TabId,
        worker_id: Option<&str>,
    ) -> Option<()> {
        let emit = |request_id, event: NetworkEvent<'_>| {
            self.listener.on_event(PageEvent::Network { request_id, event });
        };
        match event.method {
            RequestWillBeSent::METHOD => {
                let (request_id, started) = translate_request(event.parse()?, tab_id, worker_id);
                emit(request_id, started);
            }
            ResponseReceived::METHOD => {
                let ResponseReceived { request_id, response } = event.parse()?;
                emit(request_id, NetworkEvent::ResponseReceived(translate_response(response)));
            }
            DataReceived::METHOD if self.targets.captures_bodies() => {
                let DataReceived { request_id, data_length } = event.parse()?;
                emit(request_id, NetworkEvent::DataReceived { byte_count: data_length });
            }
            LoadingFinished::METHOD => {
                let LoadingFinished { request_id } = event.parse()?;
                let fetch_body = &|| {
                    let command = GetResponseBody { request_id: &request_id };
                    self.connection
                        .send(event.session_id, command)
                        .and_then(EncodedData::into_bytes)
                };
                emit(request_id.clone(), NetworkEvent::Finished { fetch_body });
            }
            LoadingFailed::METHOD => {
                let LoadingFailed { request_id, error_text } = event.parse()?;
                emit(request_id, NetworkEvent::Failed { error: error_text });
            }
            WebSocketCreated::METHOD => {
                let WebSocketCreated { url } = event.parse()?;
                self.listener.on_event(PageEvent::WebSocketOpened { url });
            }
            _ => {}
        }
        Some(())
    }

    fn respond_to_dialog(&self, session_id: &str, dialog: JavascriptDialogOpening) {
        let request = DialogRequest { kind: dialog.r#type, message: dialog.message };
        let (accept, prompt_text) = match self.listener.handle_dialog(request) {
            DialogAction::Accept(text) => (true, text.or(dialog.default_prompt)),
            DialogAction::Dismiss => (false, None),
        };
        self.connection.send(session_id, HandleJavaScriptDialog { accept, prompt_text });
    }

    fn handle_fetch_event(&self, event: &Event) -> Option<()> {
        let (connection, session_id, listener) =
            (&self.connection, event.session_id, &*self.listener);
        match event.method {
            RequestPaused::METHOD => {
                network::handle_paused_request(connection, session_id, listener, event.parse()?)
            }
            AuthRequired::METHOD => {
                network::handle_auth_challenge(connection, session_id, listener, event.parse()?)
            }
            _ => {}
        }
        Some(())
    }
}

fn translate_frame_event(event: &Event) -> Option<(FrameId, FrameEvent)> {
    Some(match event.method {
        FrameAttached::METHOD => {
            let FrameAttached { frame_id, parent_frame_id } = event.parse()?;
            (frame_id, FrameEvent::Attached { parent_id: Some(parent_frame_id) })
        }
        FrameDetached::METHOD => {
            let FrameDetached { frame_id, reason } = event.parse()?;
            // A frame that moves to another process is also detached from this one.
            (
                frame_id,
                if reason == "remove" { FrameEvent::Removed } else { FrameEvent::ProcessSwapped },
            )
        }
        FrameRequestedNavigation::METHOD => {
            let FrameRequestedNavigation { frame_id, reason, url, disposition } = event.parse()?;
            if disposition != "currentTab" {
                return None;
            }
            let is_link_or_form = reason == "anchorClick" || reason.starts_with("formSubmission");
            (frame_id, FrameEvent::NavigationRequested { url, is_link_or_form })
        }
        FrameStartedNavigating::METHOD => {
            (event.parse::<FrameStartedNavigating>()?.frame_id, FrameEvent::NavigationStarted)
        }
        FrameNavigated::METHOD => {
            let FrameNavigated { frame } = event.parse()?;
            let (origin, unreachable_url) = (frame.security_origin, frame.unreachable_url);
            (frame.id, FrameEvent::NavigationCommitted { origin, unreachable_url })
        }
        NavigatedWithinDocument::METHOD => {
            let NavigatedWithinDocument { frame_id, navigation_type } = event.parse()?;
            let is_history_api = navigation_type.as_deref() == Some("historyApi");
            (frame_id, FrameEvent::SameDocumentNavigation { is_history_api })
        }
        FrameStoppedLoading::METHOD => {
            (event.parse::<FrameStoppedLoading>()?.frame_id, FrameEvent::LoadingStopped)
        }
        _ => return None,
    })
}

/// `find_source_id` maps the numeric id of an execution context to its frame or worker.
fn translate_script_event(
    event: &Event,
    find_source_id: impl FnOnce(Option<i64>) -> SourceId,
) -> Option<PageEvent<'static>> {
    let format_exception_id = |id: i64| format!("{} {id}", event.session_id);
    match event.method {
        ExceptionThrown::METHOD => {
            let ExceptionThrown { exception_details: details } = event.parse()?;
            Some(PageEvent::ExceptionThrown(UncaughtException {
                id: format_exception_id(details.exception_id),
                source_id: find_source_id(details.execution_context_id),
                script_url: details.url.clone(),
                is_rejection: details.is_rejection(),
                description: details.into_description(),
            }))
        }
        ExceptionRevoked::METHOD => {
            let ExceptionRevoked { exception_id } = event.parse()?;
            Some(PageEvent::ExceptionRevoked { exception_id: format_exception_id(exception_id) })
        }
        BindingCalled::METHOD => {
            let BindingCalled { name, payload: json, execution_context_id } = event.parse()?;
            let reason = "the page used an API whose state cannot be cleared";
            match name.as_str() {
                CAUSE_BINDING => Some(PageEvent::CauseReported {
                    source_id: find_source_id(Some(execution_context_id)),
                    json,
                }),
                RECORDER_BINDING => Some(PageEvent::RecorderMessage {
                    frame_id: find_source_id(Some(execution_context_id)),
                    json,
                }),
                CLIPBOARD_BINDING => Some(PageEvent::ClipboardWritten(json)),
                PERSISTENT_STATE_BINDING => Some(PageEvent::PersistentStateCreated { reason }),
                _ => None,
            }
        }
        _ => None,
    }
}

fn translate_page_event(event: &Event) -> Option<PageEvent<'static>> {
    match event.method {
        ConsoleApiCalled::METHOD => {
            let ConsoleApiCalled { r#type, args } = event.parse()?;
            let level = match r#type.as_str() {
                "error" | "assert" => ConsoleLevel::Error,
                "warning" => ConsoleLevel::Warning,
                "info" => ConsoleLevel::Info,
                "debug" => ConsoleLevel::Debug,
                _ => ConsoleLevel::Log,
            };
            let arguments: Vec<_> =
                args.into_iter().map(|argument| argument.into_display_text()).collect();
            Some(PageEvent::Console { level, text: arguments.join(" ") })
        }
        LogEntryAdded::METHOD => {
            let LogEntryAdded { entry } = event.parse()?;
            let url = entry.url.filter(|_| entry.source == "network" && entry.level == "error")?;
            let reason = entry.text.trim_start_matches("Failed to load resource: ").into();
            Some(PageEvent::ResourceLoadFailed { url, reason })
        }
        // A click with a modifier opens a tab without a `windowOpen` event.
        FrameRequestedNavigation::METHOD => {
            let FrameRequestedNavigation { url, disposition, .. } = event.parse()?;
            let opens_tab = matches!(disposition.as_str(), "newTab" | "newWindow");
            opens_tab.then_some(PageEvent::PopupRequested { url })
        }
        WindowOpen::METHOD => {
            Some(PageEvent::PopupRequested { url: event.parse::<WindowOpen>()?.url })
        }
        FileChooserOpened::METHOD => {
            let FileChooserOpened { mode, backend_node_id } = event.parse()?;
            Some(PageEvent::FileChooserOpened(FileChooser {
                target: event.session_id.into(),
                input: backend_node_id,
                allows_multiple: mode == "selectMultiple",
            }))
        }
        _ => None,
    }
}

fn translate_request(
    event: RequestWillBeSent,
    tab_id: TabId,
    worker_id: Option<&str>,
) -> (String, NetworkEvent<'static>) {
    let resource_type = event.r#type.map_or_else(|| "other".into(), |name| name.to_lowercase());
    // The completion of a worker's script is reported only to the worker's session.
    let is_worker_script = event.loader_id.is_empty() && worker_id.is_none();
    let request = RequestInfo {
        is_dynamic_script: resource_type == "script"
            && event.initiator.r#type == "script"
            && !is_worker_script,
        is_worker_script,
        source_id: worker_id.map(Into::into).or(event.frame_id).unwrap_or_default(),
        tab_id,
        document_url: event.document_url,
        method: event.request.method,
        url: event.request.url,
        resource_type,
        headers: event.request.headers,
        body: event.request.post_data,
    };
    let redirect_response = event.redirect_response.map(translate_response);
    (event.request_id, NetworkEvent::Started { request, redirect_response })
}

fn translate_response(response: Response) -> ResponseInfo {
    let Response { status, status_text, headers, mime_type } = response;
    ResponseInfo { status, status_text, headers, media_type: mime_type }
}
