//! A minimal MCP client. It fails if the server writes anything but JSON-RPC to standard output.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, get_repository_path};

pub struct McpClient {
    pub process: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

/// Returns a project that serves the shop in `tests/mcp/site`, with short timeouts for failures.
pub fn create_shop_project() -> Project {
    let project = Project::default();
    for name in ["index.html", "orders.html"] {
        let path = get_repository_path("tests/mcp/site").join(name);
        project.write_file(&format!("site/{name}"), std::fs::read(path).unwrap());
    }
    project.write_file("tdscript.toml", "web_server = { dir = 'site' }");
    project
}

impl McpClient {
    pub fn start(project: &Project, flags: &[&str]) -> Self {
        let mut command = project.build_command(&[&["mcp"], flags].concat());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut client = Self { process, output, last_id: 0 };
        let info = json!({ "name": "test", "version": "1" });
        let parameters =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info });
        client.request("initialize", parameters);
        client.send_message(json!({ "method": "notifications/initialized" }));
        client
    }

    pub fn send_message(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.process.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// Returns the request's id.
    pub fn send_request(&mut self, method: &str, parameters: Value) -> u64 {
        self.last_id += 1;
        self.send_message(json!({ "id": self.last_id, "method": method, "params": parameters }));
        self.last_id
    }

    pub fn receive_message(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line:?}"));
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    /// Returns the whole response.
    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        let id = self.send_request(method, parameters);
        std::iter::repeat_with(|| self.receive_message())
            .find(|message| message["id"] == id)
            .unwrap()
    }

    pub fn call_tool(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": name, "arguments": arguments }))["result"].take()
    }

    /// Asserts that the call succeeds, and returns its text.
    #[track_caller]
    pub fn expect_success(&mut self, name: &str, arguments: Value) -> String {
        let result = self.call_tool(name, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }

    /// Asserts that the call is a tool error that contains `expected`, and returns its text.
    #[track_caller]
    pub fn expect_error(&mut self, name: &str, arguments: Value, expected: &str) -> String {
        let result = self.call_tool(name, arguments.clone());
        assert_eq!(result["isError"], true, "{arguments}: {result}");
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_contains(text, expected);
        text.into()
    }

    #[track_caller]
    pub fn run_steps(&mut self, code: &str) -> String {
        self.expect_success("run_steps", json!({ "code": code }))
    }

    #[track_caller]
    pub fn expect_step_error(&mut self, code: &str, expected: &str) -> String {
        self.expect_error("run_steps", json!({ "code": code }), expected)
    }
}

impl Drop for McpClient {
    /// Closes standard input, which stops the server.
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}
