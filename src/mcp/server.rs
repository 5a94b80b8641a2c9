//! Converts MCP requests to tool calls, and their replies and progress to MCP messages.

use std::sync::mpsc::Sender;
use std::time::Duration;

use base64::Engine;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use super::schemas::{INSTRUCTIONS, format_parameters, list_tools};
use crate::deadline::Cancel;
use crate::error::{Result, map_to_infrastructure_error};
use crate::runner::{Progress, ToolCall, ToolReply, ToolRequest};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

struct McpServer {
    calls: Sender<ToolCall>,
}

/// Serves one client, until it closes standard input or `shutdown` is cancelled.
pub fn serve_stdio(calls: Sender<ToolCall>, shutdown: Cancel) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(map_to_infrastructure_error("start the server"))?;
    let result = runtime.block_on(async {
        let service = McpServer { calls }.serve_with_ct(rmcp::transport::stdio(), shutdown).await;
        let service = service.map_err(map_to_infrastructure_error("initialize the MCP session"))?;
        service.waiting().await.map_err(map_to_infrastructure_error("serve the MCP client"))
    });
    // This cancels the unfinished calls. A plain drop would wait for a pending read of stdin.
    runtime.shutdown_background();
    result.map(drop)
}

impl McpServer {
    /// Queues `request`, and reports its progress until the reply arrives.
    async fn forward_request(
        &self,
        request: ToolRequest,
        context: &RequestContext<RoleServer>,
    ) -> Option<ToolReply> {
        let (cancel, progress) = (context.ct.child_token(), Progress::default());
        let _guard = cancel.clone().drop_guard();
        let (sender, mut receiver) = tokio::sync::oneshot::channel();
        let on_reply = Box::new(move |reply| drop(sender.send(reply)));
        self.calls.send(ToolCall { request, cancel, progress: progress.clone(), on_reply }).ok()?;
        let mut elapsed_seconds = 0.0;
        loop {
            if let Ok(reply) = tokio::time::timeout(PROGRESS_INTERVAL, &mut receiver).await {
                return reply.ok();
            }
            elapsed_seconds += PROGRESS_INTERVAL.as_secs_f64();
            if let Some(token) = context.meta.get_progress_token() {
                let message = progress.lock().clone();
                let notification = ProgressNotificationParam::new(token, elapsed_seconds);
                // It fails only if the client has disconnected or cancelled the request.
                let _ = context.peer.notify_progress(notification.with_message(message)).await;
            }
        }
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tdscript", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(list_tools()))
    }

    async fn call_tool(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let request = json!({ "name": name, "arguments": arguments.unwrap_or_default() });
        let result = match serde_json::from_value(request) {
            Ok(request) => convert_reply(
                self.forward_request(request, &context)
                    .await
                    .ok_or_else(|| ErrorData::internal_error("The session has ended.", None))?,
            ),
            Err(cause) => build_argument_error(&name, &cause)?,
        };
        Ok(result.into())
    }
}

fn convert_reply(reply: ToolReply) -> CallToolResult {
    let content = vec![match reply.image {
        Some(png) => ContentBlock::image(base64::prelude::BASE64_STANDARD.encode(png), "image/png"),
        None => ContentBlock::text(reply.text),
    }];
    match reply.exit_status {
        0 => CallToolResult::success(content),
        _ => CallToolResult::error(content),
    }
}

/// MCP specifies a protocol error for an unknown tool, and a tool error for invalid arguments.
fn build_argument_error(
    name: &str,
    cause: &serde_json::Error,
) -> Result<CallToolResult, ErrorData> {
    let tools = list_tools();
    let Some(tool) = tools.iter().find(|tool| tool.name == name) else {
        let names: Vec<_> = tools.iter().map(|tool| &*tool.name).collect();
        let message = format!("Unknown tool {name:?}. The tools are: {}.", names.join(", "));
        return Err(ErrorData::invalid_params(message, None));
    };
    // The parser quotes a value of the wrong type, which may be a secret.
    let cause = cause.to_string();
    let cause = match cause.rsplit_once(", expected ") {
        Some((start, expected)) if start.starts_with("invalid") => format!("expected {expected}"),
        _ => cause,
    };
    let message = format!("Invalid arguments: {cause}. Call {name}({}).", format_parameters(tool));
    Ok(CallToolResult::error(vec![ContentBlock::text(message)]))
}
