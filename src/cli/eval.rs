//! `tdscript eval`: the tools of the MCP server, for a shell. A daemon keeps the session.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::invocation::{CommandResult, Invocation};
use super::mcp::SessionFlags;
use super::output::{print_output, print_status};
use crate::daemon::{EvalConnection, EvalListener};
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::files::DATA_DIRECTORY;
use crate::runner::{ToolCall, ToolReply, ToolRequest, serve_tools};

/// The daemon exits after this time without a request.
const IDLE_TIMEOUT: Duration = Duration::from_mins(30);
const FLAG_MISMATCH_MESSAGE: &str = "The session was started with other flags. Run \
    `tdscript eval --stop` first, or omit --allow-exec, --browser, --headed and --set.";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("operation").multiple(false))]
#[command(group = clap::ArgGroup::new("page_query"), arg_required_else_help = true)]
pub struct Arguments {
    /// The steps to run, or - to read them from standard input
    #[arg(group = "operation")]
    code: Option<String>,
    /// First start a clean browser, and forget the earlier steps
    #[arg(long, conflicts_with_all = ["page_query", "save", "run", "reference", "stop"])]
    reset: bool,
    /// Leave these steps out of the saved test
    #[arg(long, conflicts_with_all = ["page_query", "save", "run", "reference", "stop"])]
    explore: bool,
    /// Print the page's text, with a locator for each control
    #[arg(long, groups = ["operation", "page_query"])]
    snapshot: bool,
    /// Save a screenshot, and print its path
    #[arg(long, groups = ["operation", "page_query"])]
    screenshot: bool,
    /// Limit the snapshot or the screenshot to this element
    #[arg(long, value_name = "LOCATOR", requires = "page_query")]
    within: Option<String>,
    /// Limit the snapshot to the lines that contain this text; a|b for either
    #[arg(long, value_name = "TEXT", requires = "page_query", conflicts_with = "screenshot")]
    filter: Option<String>,
    /// Limit the snapshot's size [default: 12000]
    #[arg(long, value_name = "N", requires = "page_query", conflicts_with = "screenshot")]
    max_bytes: Option<usize>,
    /// Append the steps that succeeded to this file as a test, and run it
    #[arg(long, value_name = "PATH", group = "operation", requires = "name")]
    save: Option<PathBuf>,
    /// The name of the saved test
    #[arg(long, requires = "save", conflicts_with_all = ["code", "page_query", "run"])]
    name: Option<String>,
    /// Run tests, and continue on the page of the first that fails [default: all]
    #[arg(long, value_name = "PATH", num_args = 0.., group = "operation")]
    run: Option<Vec<PathBuf>>,
    /// Run only the tests whose file or name contains this text
    #[arg(long, value_name = "TEXT", requires = "run", conflicts_with_all = ["code", "page_query", "save"])]
    grep: Option<String>,
    /// Print a part of the manual: guide, phrases, language, functions, options, or a name
    #[arg(long, value_name = "TOPIC", group = "operation")]
    reference: Option<String>,
    /// End the session and its browser
    #[arg(long, group = "operation")]
    stop: bool,
    /// Run the session's daemon, with these session flags as JSON (internal)
    #[arg(long, hide = true, group = "operation")]
    daemon: Option<String>,
    #[command(flatten)]
    session_flags: SessionFlags,
}

#[derive(Serialize, Deserialize)]
enum DaemonRequest {
    Call { request: ToolRequest, flags: SessionFlags },
    Stop,
}

pub fn execute_command(mut arguments: Arguments, invocation: &Invocation) -> CommandResult {
    let root = invocation.find_project_root();
    let data_directory = root.join(DATA_DIRECTORY);
    if let Some(flags) = &arguments.daemon {
        return run_daemon(flags, invocation);
    }
    if arguments.stop {
        return Ok(stop_daemon(&data_directory).map(|()| 0)?);
    }
    let flags = std::mem::take(&mut arguments.session_flags);
    let reply: ToolReply = match build_request(arguments, &invocation.directory)? {
        // The manual needs no session, so it must not leave a daemon running.
        ToolRequest::GetReference { topic } => {
            ToolReply::from_text(crate::runner::find_topic(&topic)?)
        }
        request => {
            let executable = std::env::current_exe();
            let mut daemon = Command::new(
                executable.map_err(map_to_infrastructure_error("find the executable"))?,
            );
            let flags_json = serde_json::to_string(&flags).expect("flags are serializable");
            daemon.args(["eval", "--daemon", &flags_json]).current_dir(root);
            EvalConnection::connect_or_start(&data_directory, &mut daemon)?
                .send_request(&DaemonRequest::Call { request, flags })?
        }
    };
    print_output(reply.text.trim_end());
    Ok(reply.exit_status)
}

/// Relative paths resolve against `directory`.
fn build_request(arguments: Arguments, directory: &Path) -> Result<ToolRequest> {
    let Arguments { reset, explore, within, filter, max_bytes, grep, .. } = arguments;
    Ok(if arguments.snapshot {
        ToolRequest::GetSnapshot { within, filter, max_bytes }
    } else if arguments.screenshot {
        ToolRequest::TakeScreenshot { within }
    } else if let Some((path, name)) = arguments.save.zip(arguments.name) {
        ToolRequest::SaveTest { path: directory.join(path), name }
    } else if let Some(paths) = arguments.run {
        let paths = paths.iter().map(|path| directory.join(path)).collect();
        ToolRequest::RunTests { paths, grep, pause_on_failure: true }
    } else if let Some(topic) = arguments.reference {
        ToolRequest::GetReference { topic }
    } else {
        let code = match arguments.code.unwrap_or_default() {
            code if code == "-" => std::io::read_to_string(std::io::stdin())
                .map_err(|cause| Error::script(format!("Cannot read the input: {cause}.")))?,
            code => code,
        };
        ToolRequest::RunSteps { code, reset, explore }
    })
}

fn stop_daemon(data_directory: &Path) -> Result<()> {
    match EvalConnection::connect(data_directory) {
        Some(connection) => {
            connection.send_request::<()>(&DaemonRequest::Stop)?;
            print_status("Stopped the session.");
        }
        None => print_status("No session is running."),
    }
    Ok(())
}

fn run_daemon(flags_json: &str, invocation: &Invocation) -> CommandResult {
    let flags: SessionFlags = serde_json::from_str(flags_json)
        .map_err(|cause| Error::script(format!("Invalid value of --daemon: {cause}.")))?;
    let listener = EvalListener::bind()?;
    print_output(&listener.path().display().to_string());
    let runner = flags.create_runner(invocation);
    let stopping_client = serve_tools(runner, |calls| serve_clients(listener, &flags, &calls))?;
    // The response follows the end of the browser and the web server.
    stopping_client.into_iter().for_each(|client| client.send_response(&()));
    Ok(0)
}

/// Serves one client at a time. Returns the client that requested the stop, or `None` after
/// `IDLE_TIMEOUT`.
fn serve_clients(
    listener: EvalListener,
    session_flags: &SessionFlags,
    calls: &Sender<ToolCall>,
) -> Option<EvalConnection> {
    loop {
        let client = listener.accept_client(IDLE_TIMEOUT)?;
        let (request, flags, cancel) = match client.receive_request() {
            Ok((DaemonRequest::Call { request, flags }, cancel)) => (request, flags, cancel),
            Ok((DaemonRequest::Stop, _)) => return Some(client),
            Err(_) => continue,
        };
        if flags != SessionFlags::default() && flags != *session_flags {
            let reply = ToolReply { exit_status: 2, ..ToolReply::from_text(FLAG_MISMATCH_MESSAGE) };
            client.send_response(&reply);
            continue;
        }
        let (sender, receiver) = channel();
        let on_reply = Box::new(move |reply| drop(sender.send(reply)));
        calls.send(ToolCall { request, cancel, progress: Default::default(), on_reply }).ok()?;
        client.send_response(&receiver.recv().ok()?);
    }
}
