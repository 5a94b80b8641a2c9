//! A minimal LSP client. It fails if the server writes anything else to standard output.

use std::io::BufReader;
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use url::Url;

use crate::support::Project;

const MESSAGE_TIMEOUT: Duration = Duration::from_secs(60);
/// Marks the cursor in a test's source text.
pub const CURSOR: &str = "$0";

pub struct LspClient<'a> {
    pub process: Child,
    project: &'a Project,
    messages: mpsc::Receiver<Value>,
    /// The messages that arrived while the client waited for another.
    pub skipped_messages: Vec<Value>,
    /// The last request id or document version.
    counter: i32,
}

impl<'a> LspClient<'a> {
    pub fn start(project: &'a Project) -> Self {
        Self::start_with_capabilities(project, json!({ "textDocument": { "codeLens": {} } }))
    }

    pub fn start_with_capabilities(project: &'a Project, capabilities: Value) -> Self {
        let mut command = project.build_command(&["lsp"]);
        // The workspace is the client's root, not the working directory.
        command.current_dir(std::env::temp_dir()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Some(message) = Message::read(&mut output).unwrap() {
                let _ = sender.send(json!(message));
            }
        });
        let mut client =
            Self { process, project, messages, skipped_messages: Vec::new(), counter: 0 };
        let root_uri = client.get_uri("");
        client.request("initialize", json!({ "rootUri": root_uri, "capabilities": capabilities }));
        client.notify("initialized", json!({}));
        client
    }

    pub fn get_uri(&self, name: &str) -> String {
        Url::from_file_path(self.project.get_path(name)).unwrap().into()
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send_message(Notification::new(method.into(), parameters).into());
    }

    /// Returns the request's id.
    pub fn send_request(&mut self, method: &str, parameters: Value) -> i32 {
        self.counter += 1;
        self.send_message(Request::new(self.counter.into(), method.into(), parameters).into());
        self.counter
    }

    pub fn wait_for_response(&mut self, id: i32) -> Value {
        self.wait_for_message(|message| message["id"] == id && message["method"].is_null())
    }

    /// Returns the result of a request that must succeed.
    #[track_caller]
    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        let id = self.send_request(method, parameters.clone());
        let mut response = self.wait_for_response(id);
        assert!(response["error"].is_null(), "{method} {parameters}: {response}");
        response["result"].take()
    }

    /// Returns the error of a request.
    pub fn request_error(&mut self, method: &str, parameters: Value) -> Value {
        let id = self.send_request(method, parameters);
        self.wait_for_response(id)["error"].take()
    }

    /// Returns and consumes the first message that `is_expected`.
    pub fn wait_for_message(&mut self, is_expected: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.skipped_messages.iter().position(&is_expected) {
            return self.skipped_messages.remove(index);
        }
        loop {
            let Ok(message) = self.messages.recv_timeout(MESSAGE_TIMEOUT) else {
                panic!("the expected message is not among {:#?}", self.skipped_messages);
            };
            if is_expected(&message) {
                return message;
            }
            self.skipped_messages.push(message);
        }
    }

    /// Sets the text of the document `name`, and returns its version.
    pub fn open_document(&mut self, name: &str, text: &str) -> i32 {
        self.counter += 1;
        let (uri, version) = (self.get_uri(name), self.counter);
        let document =
            json!({ "uri": uri, "languageId": "rhai", "version": version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        version
    }

    /// Returns the diagnostics of `text` as the content of the document `name`.
    pub fn check_text(&mut self, name: &str, text: &str) -> Vec<Value> {
        let version = self.open_document(name, text);
        let message = self.wait_for_message(|message| message["params"]["version"] == version);
        message["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Waits until the document `name` has `count` diagnostics, and returns them.
    pub fn wait_for_diagnostics(&mut self, name: &str, count: usize) -> Value {
        let uri = self.get_uri(name);
        let mut message = self.wait_for_message(|message| {
            let diagnostics = message["params"]["diagnostics"].as_array();
            message["params"]["uri"] == uri && diagnostics.is_some_and(|list| list.len() == count)
        });
        message["params"]["diagnostics"].take()
    }

    /// Opens `text` as `test.rhai`, and sends the request `textDocument/{method}` for its [`CURSOR`].
    pub fn query_at_cursor(&mut self, method: &str, text: &str) -> Value {
        let (prefix, suffix) = text.split_once(CURSOR).unwrap();
        self.open_document("test.rhai", &format!("{prefix}{suffix}"));
        let character = prefix.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({ "line": prefix.matches('\n').count(), "character": character });
        self.query_document(method, "test.rhai", json!({ "position": position }))
    }

    /// Sends the request `textDocument/{method}` for the document `name`.
    pub fn query_document(&mut self, method: &str, name: &str, mut parameters: Value) -> Value {
        parameters["textDocument"] = json!({ "uri": self.get_uri(name) });
        self.request(&format!("textDocument/{method}"), parameters)
    }

    /// Returns the code actions at the start of the line `line_index`.
    pub fn list_actions(&mut self, name: &str, line_index: u32, diagnostics: &[Value]) -> Value {
        let position = json!({ "line": line_index, "character": 0 });
        let range = json!({ "start": position, "end": position });
        let parameters = json!({ "range": range, "context": { "diagnostics": diagnostics } });
        self.query_document("codeAction", name, parameters)
    }

    fn send_message(&mut self, message: Message) {
        message.write(self.process.stdin.as_mut().unwrap()).unwrap();
    }
}

/// The end of its input makes the server clean up and exit.
impl Drop for LspClient<'_> {
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

/// Formats an LSP range as `line:character-line:character`.
pub fn format_range(range: &Value) -> String {
    let format_position =
        |position: &Value| format!("{}:{}", position["line"], position["character"]);
    format!("{}-{}", format_position(&range["start"]), format_position(&range["end"]))
}

/// Returns the string under `key` in each item of the array `items`.
pub fn list_fields<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}
