//! Commands for one test's tabs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::commands::*;
use super::connection::{BROWSER_SESSION, Connection};
use super::event_translator::EventTranslator;
use super::targets::TargetManager;
use super::workers::WorkerManager;
use super::{input, remote_files};
use crate::config::BrowserOptions;
use crate::deadline::Deadline;
use crate::driver::browser::backend::wire::decode_base64;
use crate::driver::browser::backend::{
    EmulationBackend, Evaluation, FileChooser, FrameEvent, HistoryEntry, InputEvent, NetworkConfig,
    NodeReference, ObjectHandle, PageBackend, PageEvent, PageListener, Pending, SessionHistory,
    TabInfo,
};
use crate::error::{Error, Result};
use crate::geometry::Size;

/// The protocol cannot serialize a deeply nested tree in one message.
const MAX_DESCRIBED_DEPTH: u32 = 32;

pub struct CdpPage {
    connection: Arc<Connection>,
    targets: Arc<TargetManager>,
    /// The connection holds it weakly, so events stop when the page is dropped.
    translator: Arc<EventTranslator>,
    is_remote: bool,
}

impl CdpPage {
    pub fn new(
        connection: &Arc<Connection>,
        browser_context_id: &str,
        options: &BrowserOptions,
        listener: Arc<dyn PageListener>,
        is_remote: bool,
    ) -> Self {
        let targets = Arc::new(TargetManager::new(connection, options));
        let translator = Arc::new(EventTranslator {
            connection: connection.clone(),
            browser_context_id: browser_context_id.into(),
            targets: targets.clone(),
            workers: WorkerManager::new(connection),
            listener,
        });
        connection.add_listener(Arc::downgrade(&translator) as _);
        Self { connection: connection.clone(), targets, translator, is_remote }
    }

    /// No event reports a frame that existed before attaching. Querying one session may attach more
    /// out-of-process frames.
    fn discover_frames(&self, deadline: &Deadline) -> Result<()> {
        let mut queried_ids = Vec::new();
        while let Some(session_id) =
            self.targets.list_session_ids().into_iter().find(|id| !queried_ids.contains(id))
        {
            let response =
                self.connection.send(&session_id, GetFrameTree {}).wait_for_response(deadline)?;
            if let (Ok(root), Some(session)) = (response, self.targets.get_session(&session_id)) {
                self.report_frames(&session.tab_id, root.frame_tree);
            }
            queried_ids.push(session_id);
        }
        Ok(())
    }

    fn report_frames(&self, tab_id: &str, FrameTree { frame, child_frames }: FrameTree) {
        let event =
            FrameEvent::Discovered { parent_id: frame.parent_id, origin: frame.security_origin };
        self.translator.listener.on_event(PageEvent::Frame {
            tab_id: tab_id.into(),
            frame_id: frame.id,
            event,
        });
        child_frames.into_iter().flatten().for_each(|child| self.report_frames(tab_id, child));
    }

    /// Evaluates `expression` without user activation.
    fn evaluate_handle(&self, context_id: &str, expression: &str) -> Pending<Option<ObjectHandle>> {
        let command = Evaluate {
            expression,
            await_promise: false,
            user_gesture: false,
            unique_context_id: Some(context_id),
        };
        self.targets
            .send_to_context(context_id, command)
            .map(|evaluation| evaluation.result.object_id)
    }
}

impl PageBackend for CdpPage {
    fn create_tab(&self) -> Pending<()> {
        let browser_context_id = &self.translator.browser_context_id;
        self.connection
            .send(BROWSER_SESSION, CreateTarget { url: "about:blank", browser_context_id })
            .map(drop)
    }

    fn emulation(&self) -> &dyn EmulationBackend {
        self.targets.emulation()
    }

    fn wait_for_emulation(&self, deadline: &Deadline) -> Result<()> {
        self.targets.emulation().wait_for_options(deadline)
    }

    fn attach_tabs(&self, tab_ids: &[&str], deadline: &Deadline) -> Result<()> {
        for target_id in tab_ids {
            let pending =
                self.connection.send(BROWSER_SESSION, AttachToTarget { target_id, flatten: true });
            // Rejected if the tab has closed.
            let _ = pending.wait_for_response(deadline)?;
        }
        self.discover_frames(deadline)
    }

    fn get_tab_info(&self, tab_id: &str) -> Pending<TabInfo> {
        self.connection.send(BROWSER_SESSION, GetTargetInfo { target_id: Some(tab_id) }).map(
            |DescribedTarget { target_info }| TabInfo {
                url: target_info.url,
                title: target_info.title,
            },
        )
    }

    fn activate_tab(&self, tab_id: &str) {
        self.targets.send_to_tab(tab_id, BringToFront {});
    }

    fn clear_tab_data(&self, tab_id: &str, origin: &str) -> Vec<Pending<()>> {
        let (targets, browser_context_id) = (&self.targets, &self.translator.browser_context_id);
        let hover_commands = input::clear_hover(targets, tab_id);
        let storage_commands = [
            targets.send_to_tab(tab_id, ClearDataForOrigin { origin, storage_types: "all" }),
            self.connection.send(BROWSER_SESSION, ClearCookies { browser_context_id }),
            targets.send_to_tab(tab_id, ClearBrowserCache {}),
            // Toggling this evicts the memory cache of the renderer process.
            targets.send_to_tab(tab_id, SetCacheDisabled { cache_disabled: true }),
            targets.send_to_tab(tab_id, SetCacheDisabled { cache_disabled: false }),
        ];
        hover_commands
            .into_iter()
            .chain(storage_commands.map(|pending| pending.map(drop)))
            .collect()
    }

    fn navigate(&self, tab_id: &str, url: &str) -> Pending<Option<String>> {
        self.targets
            .send_to_tab(tab_id, Navigate { url })
            .map(|result| result.error_text.filter(|_| result.is_download != Some(true)))
    }

    fn stop_loading(&self, tab_id: &str) {
        self.targets.send_to_tab(tab_id, StopLoading {});
    }

    fn reload(&self, tab_id: &str) -> Pending<()> {
        self.targets.send_to_tab(tab_id, Reload {}).map(drop)
    }

    fn get_history(&self, tab_id: &str) -> Pending<SessionHistory> {
        self.targets.send_to_tab(tab_id, GetNavigationHistory {}).map(|history| {
            let entries = history
                .entries
                .into_iter()
                .map(|NavigationEntry { id, url }| HistoryEntry { id, url });
            SessionHistory { current_index: history.current_index, entries: entries.collect() }
        })
    }

    fn navigate_to_history_entry(&self, tab_id: &str, entry: &HistoryEntry) -> Pending<bool> {
        self.targets
            .send_to_tab(tab_id, NavigateToHistoryEntry { entry_id: entry.id })
            .map(|_| true)
    }

    fn clear_history(&self, tab_id: &str) -> Pending<()> {
        self.targets.send_to_tab(tab_id, ResetNavigationHistory {}).map(drop)
    }

    fn dispatch_input(&self, tab_id: &str, events: &[InputEvent]) -> Vec<Pending<()>> {
        events
            .iter()
            .flat_map(|event| input::dispatch_input(&self.targets, tab_id, event))
            .collect()
    }

    fn capture_screenshot(&self, tab_id: &str) -> Pending<Vec<u8>> {
        self.targets
            .send_to_tab(tab_id, CaptureScreenshot { format: "png", optimize_for_speed: true })
            .and_then(|screenshot| decode_base64(&screenshot.data))
    }

    fn start_screencast(&self, tab_id: &str) {
        self.targets.send_to_tab(tab_id, StartScreencast { format: "jpeg", quality: 70 });
    }

    fn acknowledge_screencast_frame(&self, tab_id: &str, ack_id: i64) {
        self.targets.send_to_tab(tab_id, ScreencastFrameAck { session_id: ack_id });
    }

    fn stop_screencast(&self, tab_id: &str) {
        self.targets.send_to_tab(tab_id, StopScreencast {});
    }

    fn evaluate(&self, context_id: &str, expression: &str) -> Pending<Evaluation> {
        let command = Evaluate {
            expression,
            await_promise: true,
            user_gesture: true,
            unique_context_id: Some(context_id),
        };
        self.targets.send_to_context(context_id, command).map(Evaluation::from)
    }

    fn call_function(
        &self,
        context_id: &str,
        function: &str,
        arguments: &[Value],
    ) -> Pending<Evaluation> {
        let command = CallFunctionOn {
            function_declaration: function,
            arguments: arguments.iter().map(|value| CallArgument { value }).collect(),
            await_promise: true,
            object_id: None,
            unique_context_id: Some(context_id),
        };
        self.targets.send_to_context(context_id, command).map(Evaluation::from)
    }

    fn call_function_on_node(
        &self,
        context_id: &str,
        node: &NodeReference,
        function: &str,
        deadline: &Deadline,
    ) -> Result<Option<Pending<Evaluation>>> {
        let Some(route) = self.targets.get_context_route(context_id) else { return Ok(None) };
        let command =
            ResolveNode { backend_node_id: node, execution_context_id: Some(route.numeric_id) };
        let response =
            self.connection.send(&route.session_id, command).wait_for_response(deadline)?;
        Ok(response.ok().and_then(|node| node.object.object_id).map(|object| {
            let command = CallFunctionOn {
                function_declaration: function,
                arguments: Vec::new(),
                await_promise: true,
                object_id: Some(&object),
                unique_context_id: None,
            };
            self.connection.send(&route.session_id, command).map(Evaluation::from)
        }))
    }

    fn find_node(
        &self,
        context_id: &str,
        expression: &str,
        deadline: &Deadline,
    ) -> Result<Option<NodeReference>> {
        let response = self.evaluate_handle(context_id, expression).wait_for_response(deadline)?;
        let Ok(Some(object)) = response else { return Ok(None) };
        let command = DescribeNode {
            depth: 0,
            pierce: false,
            object_id: Some(&object),
            backend_node_id: None,
        };
        let response =
            self.targets.send_to_context(context_id, command).wait_for_response(deadline)?;
        Ok(response.ok().map(|description| description.node.backend_node_id))
    }

    fn get_frame_owner(&self, parent_context_id: &str, frame_id: &str) -> Pending<NodeReference> {
        self.targets
            .send_to_context(parent_context_id, GetFrameOwner { frame_id })
            .map(|owner| owner.backend_node_id)
    }

    fn get_resource_content(
        &self,
        context_id: &str,
        frame_id: &str,
        url: &str,
    ) -> Pending<Vec<u8>> {
        self.targets
            .send_to_context(context_id, GetResourceContent { frame_id, url })
            .and_then(EncodedData::into_bytes)
    }

    fn get_document(&self, context_id: &str) -> Pending<Option<ObjectHandle>> {
        self.evaluate_handle(context_id, "document")
    }

    fn has_closed_shadow_roots(&self, context_id: &str, document: &ObjectHandle) -> Pending<bool> {
        // The markup is several times cheaper to fetch than the node tree, which few pages need.
        self.targets
            .send_to_context(
                context_id,
                GetOuterHtml { object_id: document, include_shadow_dom: true },
            )
            .map(|markup| markup.outer_html.contains("shadowrootmode=\"closed\""))
    }

    fn find_closed_shadow_roots(
        &self,
        context_id: &str,
        document: &ObjectHandle,
        deadline: &Deadline,
    ) -> Result<Vec<NodeReference>> {
        let mut closed_roots = Vec::new();
        // `None` is the document.
        let mut subtree_roots: Vec<Option<NodeReference>> = vec![None];
        while let Some(subtree_root) = subtree_roots.pop() {
            let command = DescribeNode {
                depth: MAX_DESCRIBED_DEPTH,
                pierce: true,
                object_id: subtree_root.is_none().then_some(document),
                backend_node_id: subtree_root.as_ref(),
            };
            let response =
                self.targets.send_to_context(context_id, command).wait_for_response(deadline)?;
            let mut nodes = Vec::from_iter(response.ok().map(|description| description.node));
            while let Some(node) = nodes.pop() {
                if node.shadow_root_type.as_deref() == Some("closed") {
                    closed_roots.push(node.backend_node_id.clone());
                }
                if node.child_node_count > Some(0) && node.children.is_none() {
                    subtree_roots.push(Some(node.backend_node_id));
                } else {
                    nodes
                        .extend([node.children, node.shadow_roots].into_iter().flatten().flatten());
                }
            }
        }
        Ok(closed_roots)
    }

    fn configure_network(&self, config: NetworkConfig) -> Vec<Pending<()>> {
        let mut commands = self.targets.configure_network(config.clone());
        commands.extend(self.translator.workers.configure_network(config));
        commands
    }

    fn fit_window(&self, tab_id: &str, viewport: Size, deadline: &Deadline) -> Result<()> {
        let pending =
            self.connection.send(BROWSER_SESSION, GetWindowForTarget { target_id: tab_id });
        // A rejection, as for a maximized window, leaves the size to the user.
        if let Ok(TargetWindow { window_id }) = pending.wait_for_response(deadline)? {
            let Size { width, height } = viewport;
            let command = SetContentsSize { window_id, width, height };
            let _ = self.connection.send(BROWSER_SESSION, command).wait_for_response(deadline)?;
        }
        Ok(())
    }

    fn set_native_dialogs(&self, is_enabled: bool) {
        self.targets.set_native_dialogs(is_enabled);
    }

    fn flush_workers(&self) -> Vec<Pending<()>> {
        self.translator.workers.flush_tasks()
    }

    fn set_input_files(
        &self,
        chooser: &FileChooser,
        files: &[PathBuf],
        deadline: &Deadline,
    ) -> Result<()> {
        let input = chooser.require_input()?;
        if self.is_remote {
            return remote_files::upload_files(
                &self.connection,
                &chooser.target,
                input,
                files,
                deadline,
            );
        }
        let command = SetFileInputFiles { files, object_id: None, backend_node_id: Some(input) };
        let response =
            self.connection.send(&chooser.target, command).wait_for_response(deadline)?;
        response.map(drop).map_err(|message| Error::action("", message))
    }

    fn copy_remote_file(
        &self,
        tab_id: &str,
        remote_path: &str,
        local_path: &Path,
        deadline: &Deadline,
    ) -> Result<()> {
        let session_id = self.targets.find_tab_session_id(tab_id).ok_or_else(|| {
            Error::infrastructure("Cannot copy the download: the tab that reads it has closed.")
        })?;
        remote_files::copy_remote_file(
            &self.connection,
            &session_id,
            remote_path,
            local_path,
            deadline,
        )
    }
}
