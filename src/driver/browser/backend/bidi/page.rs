//! Commands for one test's tabs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::commands::*;
use super::connection::{Call, Connection};
use super::event_translator::EventTranslator;
use super::input::{build_key_source, build_mouse_source, merge_sources};
use super::network::CANCELLATION_ERROR;
use super::screencast::ScreenshotLoop;
use super::values::{EvaluationResult, RemoteNode};
use crate::deadline::Deadline;
use crate::driver::browser::backend::pending::parse_response;
use crate::driver::browser::backend::wire::{Command, decode_base64};
use crate::driver::browser::backend::{
    EmulationBackend, Evaluation, FileChooser, HistoryEntry, InputEvent, NetworkConfig,
    NodeReference, ObjectHandle, PageBackend, Pending, SessionHistory, TabInfo, World,
};
use crate::driver::browser::firefox_limits::{
    PERSISTENT_SANDBOXES, REMOTE_BROWSERS, TOUCH_INPUT, build_unsupported_error,
};
use crate::error::{Error, Result};

const TARGET_CLOSED: &str = "its tab has closed";

pub struct BidiPage {
    connection: Arc<Connection>,
    /// The router holds it weakly, so events stop when the page is dropped.
    translator: Arc<EventTranslator>,
    screenshots: ScreenshotLoop,
}

impl BidiPage {
    pub fn new(connection: &Arc<Connection>, translator: Arc<EventTranslator>) -> Self {
        Self { connection: connection.clone(), translator, screenshots: ScreenshotLoop::default() }
    }

    /// Calls `function` in the utility world of `frame_id`.
    fn call_in_frame(
        &self,
        frame_id: &str,
        function: &str,
        arguments: &[Value],
    ) -> Pending<EvaluationResult> {
        let handle =
            self.translator.realms.find_handle(frame_id, World::Utility).unwrap_or_default();
        self.translator.realms.call_function(&handle, function, arguments)
    }

    fn send_navigation(
        &self,
        tab_id: &str,
        command: impl Command<Output = IgnoredAny>,
    ) -> Call<IgnoredAny> {
        self.translator.update_frame(tab_id, |frame| frame.is_command_pending = true);
        self.connection.call(command)
    }

    fn insert_text(&self, tab_id: &str, text: &str) -> Vec<Pending<()>> {
        let frame_ids = self.translator.frames.lock().list_frames(tab_id);
        let function = "(text) => tdscript.call('insertText', [text])";
        frame_ids
            .iter()
            .map(|id| self.call_in_frame(id, function, &[text.into()]).map(drop))
            .collect()
    }
}

impl PageBackend for BidiPage {
    fn create_tab(&self) -> Pending<()> {
        let user_context = &self.translator.user_context;
        self.connection.send(CreateContext { r#type: "tab", user_context }).map(drop)
    }

    fn emulation(&self) -> &dyn EmulationBackend {
        &self.translator.emulation
    }

    fn wait_for_emulation(&self, deadline: &Deadline) -> Result<()> {
        self.translator.emulation.wait_for_options(deadline)
    }

    fn attach_tabs(&self, _: &[&str], _: &Deadline) -> Result<()> {
        Err(build_unsupported_error(PERSISTENT_SANDBOXES))
    }

    fn get_tab_info(&self, tab_id: &str) -> Pending<TabInfo> {
        let function = "() => JSON.stringify([location.href, document.title])";
        self.call_in_frame(tab_id, function, &[]).and_then(|result| {
            let Evaluation::Returned(Some(json)) = Evaluation::from(result) else {
                return Ok(TabInfo::default());
            };
            let (url, title) = parse_response(CallFunction::METHOD, &json)?;
            Ok(TabInfo { url, title })
        })
    }

    fn activate_tab(&self, tab_id: &str) {
        self.connection.send(Activate { context: tab_id });
    }

    fn clear_tab_data(&self, _: &str, _: &str) -> Vec<Pending<()>> {
        vec![Pending::failed(build_unsupported_error("the reuse of a tab"))]
    }

    fn navigate(&self, tab_id: &str, url: &str) -> Pending<Option<String>> {
        let navigation = self.send_navigation(tab_id, Navigate { context: tab_id, url });
        self.connection.spawn(Navigate::METHOD, async {
            let Err(message) = navigation.await else { return Ok(None) };
            match message.strip_prefix("Error: ") {
                // The navigation became a download.
                Some(CANCELLATION_ERROR) => Ok(None),
                Some(network_error) => Ok(Some(network_error.to_owned())),
                None => Err(message),
            }
        })
    }

    fn stop_loading(&self, tab_id: &str) {
        self.call_in_frame(tab_id, "() => window.stop()", &[]);
    }

    fn reload(&self, tab_id: &str) -> Pending<()> {
        let navigation = self.send_navigation(tab_id, Reload { context: tab_id });
        // A failed load is reported by its error page.
        self.connection.spawn(Reload::METHOD, async {
            let _ = navigation.await;
            Ok(())
        })
    }

    fn get_history(&self, _: &str) -> Pending<SessionHistory> {
        Pending::failed(build_unsupported_error("reading a tab's history"))
    }

    /// The traversal itself finds out whether the entry exists.
    fn find_history_entry(&self, _: &str, offset: isize) -> Pending<Option<HistoryEntry>> {
        Pending::<()>::resolved(&())
            .and_then(move |()| Ok(Some(HistoryEntry { id: offset as i64, url: String::new() })))
    }

    fn navigate_to_history_entry(&self, tab_id: &str, entry: &HistoryEntry) -> Pending<bool> {
        let traversal =
            self.send_navigation(tab_id, TraverseHistory { context: tab_id, delta: entry.id });
        self.connection.spawn(TraverseHistory::METHOD, async {
            Ok(!traversal.await.is_err_and(|message| message.ends_with("not found")))
        })
    }

    fn clear_history(&self, _: &str) -> Pending<()> {
        Pending::rejected("a history reset", "the protocol has no such command")
    }

    fn dispatch_input(&self, tab_id: &str, events: &[InputEvent]) -> Vec<Pending<()>> {
        let mut sources = Vec::new();
        for event in events {
            let source = match *event {
                InputEvent::InsertText(text) => return self.insert_text(tab_id, text),
                InputEvent::Keys { combination, transition, .. } => {
                    build_key_source(combination, transition)
                }
                InputEvent::Mouse { action, position, .. } => {
                    Ok(build_mouse_source(action, position))
                }
                InputEvent::Touch { .. } => Err(build_unsupported_error(TOUCH_INPUT)),
            };
            match source {
                Ok(source) => sources.push(source),
                Err(error) => return vec![Pending::failed(error)],
            }
        }
        let perform =
            |source| self.connection.send(PerformActions { context: tab_id, actions: [source] });
        merge_sources(sources).into_iter().map(|source| perform(source).map(drop)).collect()
    }

    fn capture_screenshot(&self, tab_id: &str) -> Pending<Vec<u8>> {
        (self.connection.send(CaptureScreenshot { context: tab_id, format: None }))
            .and_then(|screenshot| decode_base64(&screenshot.data))
    }

    fn start_screencast(&self, tab_id: &str) {
        self.screenshots.start(&self.connection, tab_id, self.translator.listener.clone());
    }

    /// The frames have a fixed rate.
    fn acknowledge_screencast_frame(&self, _: &str, _: i64) {}

    fn stop_screencast(&self, _: &str) {
        self.screenshots.stop();
    }

    fn evaluate(&self, context_id: &str, expression: &str) -> Pending<Evaluation> {
        self.translator.realms.evaluate(context_id, expression).map(Evaluation::from)
    }

    fn call_function(
        &self,
        context_id: &str,
        function: &str,
        arguments: &[Value],
    ) -> Pending<Evaluation> {
        self.translator.realms.call_function(context_id, function, arguments).map(Evaluation::from)
    }

    fn call_function_on_node(
        &self,
        context_id: &str,
        node: &NodeReference,
        function: &str,
        _: &Deadline,
    ) -> Result<Option<Pending<Evaluation>>> {
        Ok(Some(
            self.translator.realms.call_on_node(context_id, node, function).map(Evaluation::from),
        ))
    }

    fn find_node(
        &self,
        context_id: &str,
        expression: &str,
        deadline: &Deadline,
    ) -> Result<Option<NodeReference>> {
        let response =
            self.translator.realms.evaluate(context_id, expression).wait_for_response(deadline)?;
        Ok(response.ok().and_then(|evaluation| parse_node(evaluation.result)))
    }

    fn get_frame_owner(&self, parent_context_id: &str, frame_id: &str) -> Pending<NodeReference> {
        let Some(parent_id) = self.translator.realms.get_frame_id(parent_context_id) else {
            return Pending::rejected(LocateNodes::METHOD, TARGET_CLOSED);
        };
        let locator = json!({ "type": "context", "value": { "context": frame_id } });
        let call = self.connection.call(LocateNodes { context: &parent_id, locator });
        self.connection.spawn(LocateNodes::METHOD, async {
            Ok(call.await?.nodes.pop().ok_or("the frame has no element")?.shared_id)
        })
    }

    fn get_resource_content(&self, context_id: &str, _: &str, url: &str) -> Pending<Vec<u8>> {
        let function = "(url) => tdscript.call('readCachedImage', [url])";
        self.call_function(context_id, function, &[url.into()]).and_then(|evaluation| {
            match evaluation {
                Evaluation::Returned(Some(json)) => {
                    parse_response("an image", &json).map(String::into_bytes)
                }
                _ => Err(Error::infrastructure("The image is not in the browser's cache.")),
            }
        })
    }

    /// The realm identifies its document.
    fn get_document(&self, context_id: &str) -> Pending<Option<ObjectHandle>> {
        Pending::resolved(&context_id)
    }

    fn has_closed_shadow_roots(&self, context_id: &str, _: &ObjectHandle) -> Pending<bool> {
        (self.translator.realms.evaluate(context_id, "tdscriptListShadowHosts(document)"))
            .map(|evaluation| !list_closed_roots(evaluation).is_empty())
    }

    fn find_closed_shadow_roots(
        &self,
        context_id: &str,
        _: &ObjectHandle,
        deadline: &Deadline,
    ) -> Result<Vec<NodeReference>> {
        let realms = &self.translator.realms;
        let mut closed_roots = Vec::new();
        let mut calls = vec![realms.evaluate(context_id, "tdscriptListShadowHosts(document)")];
        while let Some(call) = calls.pop() {
            for root in call.wait_for_response(deadline)?.map(list_closed_roots).unwrap_or_default()
            {
                let function = "function () { return tdscriptListShadowHosts(this); }";
                calls.push(realms.call_on_node(context_id, &root, function));
                closed_roots.push(root);
            }
        }
        Ok(closed_roots)
    }

    fn configure_network(&self, config: NetworkConfig) -> Vec<Pending<()>> {
        self.translator.network.interceptor.apply_config(&config);
        self.translator.emulation.set_offline(config.is_offline)
    }

    /// The protocol cannot evaluate in a worker.
    fn flush_workers(&self) -> Vec<Pending<()>> {
        Vec::new()
    }

    fn set_input_files(
        &self,
        chooser: &FileChooser,
        files: &[PathBuf],
        deadline: &Deadline,
    ) -> Result<()> {
        let element = json!({ "sharedId": chooser.require_input()? });
        let pending = self.connection.send(SetFiles { context: &chooser.target, element, files });
        pending.wait_for_response(deadline)?.map(drop).map_err(|message| Error::action("", message))
    }

    fn copy_remote_file(&self, _: &str, _: &str, _: &Path, _: &Deadline) -> Result<()> {
        Err(build_unsupported_error(REMOTE_BROWSERS))
    }
}

fn parse_node(remote_value: Value) -> Option<NodeReference> {
    serde_json::from_value(remote_value).ok().map(|node: RemoteNode| node.shared_id)
}

/// `hosts` is an array of elements. The protocol serializes each with its shadow root, even a closed one.
fn list_closed_roots(mut hosts: EvaluationResult) -> Vec<NodeReference> {
    let hosts = hosts.result["value"].as_array_mut().into_iter().flatten();
    hosts.filter_map(|host| parse_node(host["value"]["shadowRoot"].take())).collect()
}
