//! The handshake and the main loop.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{
    CancelNotification, CodeActionRequest, CodeLensRequest, CompletionRequest, DefinitionRequest,
    DidChangeTextDocumentNotification, DidChangeTextDocumentParams,
    DidChangeWatchedFilesNotification, DidCloseTextDocumentNotification,
    DidCloseTextDocumentParams, DidOpenTextDocumentNotification, DidOpenTextDocumentParams,
    DidSaveTextDocumentNotification, DocumentSymbolRequest, ExecuteCommandParams,
    ExecuteCommandRequest, HoverRequest, LspNotificationMethod, LspRequestMethod, MessageType,
    Notification, Registration, RegistrationParams, RegistrationRequest, Request,
    SignatureHelpRequest, TextDocumentContentChangeEvent, Uri,
};
use lsp_server::{Connection, ErrorCode, Message, RequestId};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::client::{Client, RequestError};
use super::extensions::{
    ListTestsParams, ListTestsRequest, RUN_COMMAND, RunTestsParams, RunTestsRequest, STOP_COMMAND,
    TestReference,
};
use super::queries;
use super::state::State;
use super::test_runs::{RunJob, RunQueue, list_tests};
use super::uris::{UriMapper, to_path};
use crate::deadline::Cancel;
use crate::error::{Result, map_to_infrastructure_error};
use crate::runner::Runner;
use crate::runner::editor::{TestFilter, TestTarget, Workspace};

/// The files that diagnostics may depend on.
const WATCHED_PATTERNS: [&str; 3] = ["**/*.{rhai,csv,json}", "**/tdscript.toml", "**/.env"];

/// Serves one editor until it exits, and returns whether it requested a shutdown first. The workspace
/// is the editor's root, or else `default_directory`. `create_runner` receives that directory.
pub fn serve_stdio(
    default_directory: &Path,
    create_runner: impl Fn(&Path) -> Runner,
) -> Result<bool> {
    let (connection, io_threads) = Connection::stdio();
    let connection = Arc::new(connection);
    let to_error = map_to_infrastructure_error("communicate with the editor");
    let (id, parameters) = connection.initialize_start().map_err(&to_error)?;
    connection.initialize_finish(id, build_initialize_result()).map_err(&to_error)?;

    let root_uris = [&parameters["workspaceFolders"][0]["uri"], &parameters["rootUri"]];
    let root = root_uris.iter().find_map(|uri| Uri::parse(uri.as_str()?).ok()?.to_file_path().ok());
    let directory = root.unwrap_or_else(|| default_directory.into());
    let workspace = Workspace::new(|| create_runner(&directory));
    let client =
        Client::new(connection.clone(), UriMapper::new(directory, workspace.directory().into()));
    let capabilities = &parameters["capabilities"];
    if capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        register_file_watchers(&client);
    }
    let supports_code_lens = capabilities["textDocument"]["codeLens"].is_object();
    let has_shut_down =
        run_main_loop(&connection, State::new(client, workspace, supports_code_lens));
    drop(connection);
    io_threads.join().map_err(map_to_infrastructure_error("communicate with the editor"))?;
    Ok(has_shut_down)
}

fn build_initialize_result() -> Value {
    const FULL_SYNC: u8 = 1;
    json!({
        "serverInfo": { "name": "tdscript", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": FULL_SYNC, "save": true },
            "completionProvider": { "triggerCharacters": [".", ":", "\"", "/"] },
            "hoverProvider": true,
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "definitionProvider": true,
            "documentSymbolProvider": true,
            "codeLensProvider": {},
            "codeActionProvider": true,
            "executeCommandProvider": { "commands": [RUN_COMMAND, STOP_COMMAND] },
        },
    })
}

fn register_file_watchers(client: &Client) {
    let watchers = WATCHED_PATTERNS.map(|pattern| json!({ "globPattern": pattern }));
    let method = String::from(DidChangeWatchedFilesNotification::METHOD);
    let register_options = Some(json!({ "watchers": watchers }));
    let registrations = vec![Registration { id: method.clone(), method, register_options }];
    client.send_request::<RegistrationRequest>(RegistrationParams { registrations });
}

/// Returns whether the editor sent `shutdown` before `exit` or the end of its input.
fn run_main_loop(connection: &Connection, state: State) -> bool {
    let (client, state) = (state.client.clone(), Arc::new(Mutex::new(state)));
    let queue_state = state.clone();
    let run_queue =
        RunQueue::new(client.clone(), move || queue_state.lock().schedule_checks(|_| true));
    let mut has_shut_down = false;
    // The iterator ends after `exit`.
    for message in &connection.receiver {
        match message {
            Message::Request(request) if has_shut_down => {
                let error = (ErrorCode::InvalidRequest, "The server has shut down.".into());
                client.send_response(request.id, Err::<(), _>(error));
            }
            Message::Request(request) if request.method == "shutdown" => {
                has_shut_down = true;
                run_queue.cancel_jobs(None);
                client.send_response(request.id, Ok(()));
            }
            Message::Request(request) => {
                let handle =
                    AssertUnwindSafe(|| handle_request(&state.lock(), &run_queue, &request));
                let result = catch_unwind(handle).unwrap_or_else(|_| {
                    Err((
                        ErrorCode::InternalError,
                        format!("The handler of {} panicked.", request.method),
                    ))
                });
                if let Some(result) = result.transpose() {
                    client.send_response(request.id, result);
                }
            }
            Message::Notification(notification) => {
                if let Err((_, message)) =
                    handle_notification(&mut state.lock(), &run_queue, notification)
                {
                    client.show_message(MessageType::Error, message);
                }
            }
            Message::Response(_) => {}
        }
    }
    has_shut_down
}

/// Returns the result, or `None` if a background thread will send it.
fn handle_request(
    state: &State,
    run_queue: &RunQueue,
    request: &lsp_server::Request,
) -> Result<Option<Value>, RequestError> {
    let lsp_server::Request { id, method, params } = request;
    match LspRequestMethod::from(method.as_str()) {
        CompletionRequest::METHOD => run_query(state, params, queries::list_completions),
        HoverRequest::METHOD => run_query(state, params, queries::build_hover),
        SignatureHelpRequest::METHOD => run_query(state, params, queries::build_signature_help),
        DefinitionRequest::METHOD => run_query(state, params, queries::find_definition),
        DocumentSymbolRequest::METHOD => run_query(state, params, queries::list_symbols),
        CodeLensRequest::METHOD => run_query(state, params, queries::list_lenses),
        CodeActionRequest::METHOD => run_query(state, params, queries::list_actions),
        ExecuteCommandRequest::METHOD => {
            execute_command(state, run_queue, parse_parameters(params)?).map(|()| Some(Value::Null))
        }
        ListTestsRequest::METHOD => {
            let ListTestsParams { uris } = parse_parameters(params)?;
            let paths = uris.iter().map(require_path).collect::<Result<Vec<_>, _>>()?;
            let snapshot =
                state.workspace.create_analysis_snapshot(state.get_unsaved_texts(), Cancel::new());
            let (client, id) = (state.client.clone(), id.clone());
            std::thread::spawn(move || {
                client.send_response(id, list_tests(&client, &snapshot, &paths))
            });
            Ok(None)
        }
        RunTestsRequest::METHOD => {
            let RunTestsParams { tests, options } = parse_parameters(params)?;
            let targets = tests.into_iter().map(|TestReference { uri, qualified_name }| {
                let filter = qualified_name.map_or(TestFilter::All, TestFilter::QualifiedName);
                require_path(&uri).map(|path| TestTarget { path, filter })
            });
            let targets = targets.collect::<Result<_, _>>()?;
            queue_run(state, run_queue, RunJob { request_id: Some(id.clone()), targets, options });
            Ok(None)
        }
        _ => Err((ErrorCode::MethodNotFound, format!("There is no method {method}."))),
    }
}

fn handle_notification(
    state: &mut State,
    run_queue: &RunQueue,
    lsp_server::Notification { method, params }: lsp_server::Notification,
) -> Result<(), RequestError> {
    match LspNotificationMethod::from(method.as_str()) {
        DidOpenTextDocumentNotification::METHOD => {
            let DidOpenTextDocumentParams { text_document: document } = parse_parameters(&params)?;
            state.set_document(document.uri, document.version, &document.text);
        }
        DidChangeTextDocumentNotification::METHOD => {
            use TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument as WholeDocument;
            let DidChangeTextDocumentParams { text_document, content_changes } =
                parse_parameters(&params)?;
            let Some(WholeDocument(change)) = content_changes.last() else {
                return Err((
                    ErrorCode::InvalidParams,
                    "A change must have the whole text.".into(),
                ));
            };
            state.set_document(
                text_document.text_document_identifier.uri,
                text_document.version,
                &change.text,
            );
        }
        DidCloseTextDocumentNotification::METHOD => {
            let DidCloseTextDocumentParams { text_document } = parse_parameters(&params)?;
            state.close_document(&text_document.uri);
        }
        DidSaveTextDocumentNotification::METHOD | DidChangeWatchedFilesNotification::METHOD => {
            state.schedule_checks(|_| true);
        }
        CancelNotification::METHOD => {
            run_queue.cancel_jobs(Some(&parse_parameters::<RequestId>(&params["id"])?));
        }
        _ => {}
    }
    Ok(())
}

/// A run outlasts the request, which some editors abandon after a timeout.
fn execute_command(
    state: &State,
    run_queue: &RunQueue,
    ExecuteCommandParams { command, arguments, .. }: ExecuteCommandParams,
) -> Result<(), RequestError> {
    let (uri, filter) = match (command.as_str(), arguments.as_deref().unwrap_or_default()) {
        (STOP_COMMAND, _) => {
            run_queue.cancel_jobs(None);
            return Ok(());
        }
        (RUN_COMMAND, [uri]) => (uri, TestFilter::All),
        (RUN_COMMAND, [uri, first_line, last_line]) => {
            let to_line_number =
                |index| parse_parameters(index).map(|index: u32| index.saturating_add(1));
            (uri, TestFilter::Lines(to_line_number(first_line)?..=to_line_number(last_line)?))
        }
        (RUN_COMMAND, _) => {
            let message =
                format!("{RUN_COMMAND} takes a URI, and optionally a first and a last line.");
            return Err((ErrorCode::InvalidParams, message));
        }
        _ => return Err((ErrorCode::InvalidParams, format!("There is no command {command}."))),
    };
    let targets = vec![TestTarget { path: require_path(&parse_parameters(uri)?)?, filter }];
    queue_run(state, run_queue, RunJob { request_id: None, targets, options: Default::default() });
    Ok(())
}

fn queue_run(state: &State, run_queue: &RunQueue, job: RunJob) {
    run_queue.push_job(job, |cancel| {
        state.workspace.create_run_snapshot(state.get_unsaved_texts(), cancel)
    });
}

fn run_query<P: DeserializeOwned, R: Serialize>(
    state: &State,
    parameters: &Value,
    handler: fn(&State, P) -> R,
) -> Result<Option<Value>, RequestError> {
    Ok(Some(json!(handler(state, parse_parameters(parameters)?))))
}

fn parse_parameters<T: DeserializeOwned>(value: &Value) -> Result<T, RequestError> {
    T::deserialize(value)
        .map_err(|cause| (ErrorCode::InvalidParams, format!("Invalid parameters: {cause}.")))
}

fn require_path(uri: &Uri) -> Result<PathBuf, RequestError> {
    to_path(uri).ok_or_else(|| (ErrorCode::InvalidParams, format!("{uri} is not a file URI.")))
}
