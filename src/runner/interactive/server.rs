//! Runs tool calls one at a time, on a script thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};

use super::protocol::{ToolCall, ToolReply};
use super::tools::Tools;
use crate::error::Result;
use crate::runner::api::Runner;
use crate::runner::threads::spawn_script_thread;

/// Calls `transport` with the queue of a new session. Returns when `transport` has returned and
/// dropped the queue, and the session has ended. Files are confined to the runner's directory.
pub fn serve_tools<T>(runner: Runner, transport: impl FnOnce(Sender<ToolCall>) -> T) -> Result<T> {
    let (sender, calls) = channel::<ToolCall>();
    let serve_calls = move || {
        let mut tools = Tools::new(&runner);
        for ToolCall { request, cancel, progress, on_reply } in calls {
            // The closure owns `tools`, so that a panic drops the session.
            let call = move || (tools.call_tool(request, &cancel, progress), tools);
            let (reply, next_tools) = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
                let text = "The call was aborted by a panic in Rust code. The session was reset.";
                (ToolReply { exit_status: 3, ..ToolReply::from_text(text) }, Tools::new(&runner))
            });
            tools = next_tools;
            on_reply(reply);
        }
    };
    std::thread::scope(|scope| spawn_script_thread(scope, serve_calls).map(|_| transport(sender)))
}
