//! A mock E2B server, based on the API that its Python SDK calls. It runs real local processes.

use std::collections::{HashMap, VecDeque};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::support::{GREETER, find_free_port};
use crate::support::{Project, Server};

pub const KEY: &str = "e2b_0123456789abcdef0123456789abcdef01234567";
const TOKEN: &str = "sandbox-access-token";

pub struct E2b {
    pub cloud: Arc<Mutex<Cloud>>,
    server: Option<Server>,
}

pub struct Cloud {
    /// The request that created each sandbox, plus `id`, `running` and its latest `timeout`.
    pub sandboxes: Vec<Value>,
    /// The API's next responses are errors with these statuses, whatever the request.
    pub transient_statuses: VecDeque<u16>,
    inputs: HashMap<u64, ChildStdin>,
    home: TempDir,
}

impl E2b {
    pub fn start() -> Self {
        let home = TempDir::new().unwrap();
        std::fs::write(home.path().join("greeter.tcl"), GREETER).unwrap();
        std::os::unix::fs::symlink("/usr/bin/openbox", home.path().join("startxfce4")).unwrap();
        let cloud = Arc::new(Mutex::new(Cloud {
            sandboxes: Vec::new(),
            transient_statuses: VecDeque::new(),
            inputs: HashMap::new(),
            home,
        }));
        let server =
            Server::start(Router::new().fallback(handle_request).with_state(cloud.clone()));
        Self { cloud, server: Some(server) }
    }

    pub fn variables(&self) -> [(&str, String); 4] {
        let root = self.server.as_ref().unwrap().get_url("");
        [
            ("E2B_API_KEY", KEY.into()),
            ("E2B_API_URL", root.clone()),
            ("E2B_SANDBOX_URL", root),
            ("NO_PROXY", "*".into()),
        ]
    }

    /// The sandboxes share the local machine, so each project gets its own display and port.
    pub fn create_project(&self) -> Project {
        let project = Project::default().env("TD_E2B_TEMPLATE_ID", "desktop");
        let port = find_free_port();
        let settings =
            format!("resolution = '800x600'\nvnc = {{ port = {port}, display = ':{}' }}", port / 2);
        project.write_file("tdscript.toml", settings);
        self.variables().iter().fold(project, |project, (name, value)| project.env(name, value))
    }

    pub fn sandboxes(&self) -> Vec<Value> {
        self.cloud.lock().unwrap().sandboxes.clone()
    }

    pub fn get_home_path(&self, name: &str) -> PathBuf {
        self.cloud.lock().unwrap().home.path().join(name)
    }

    pub fn shut_down(&mut self) {
        self.server = None;
    }
}

impl Drop for E2b {
    fn drop(&mut self) {
        self.sandboxes()
            .iter()
            .for_each(|sandbox| terminate_processes(sandbox["id"].as_str().unwrap()));
    }
}

/// Terminates the processes that this server started for the sandbox `id`.
fn terminate_processes(id: &str) {
    for process in std::fs::read_dir("/proc").unwrap().flatten() {
        let environment = std::fs::read(process.path().join("environ")).unwrap_or_default();
        let is_in_sandbox =
            String::from_utf8_lossy(&environment).contains(&format!("E2B_SANDBOX_ID={id}\0"));
        let pid = process.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
        if let Some(pid) = pid.filter(|_| is_in_sandbox) {
            let _ = kill_process(pid, Signal::TERM);
        }
    }
}

async fn handle_request(
    State(cloud): State<Arc<Mutex<Cloud>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let cloud = &mut *cloud.lock().unwrap();
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let build_error_response = |status: StatusCode, message: &str| {
        (status, Json(json!({ "code": status.as_u16(), "message": message }))).into_response()
    };
    if let Some(status) = cloud.transient_statuses.pop_front() {
        let response = build_error_response(StatusCode::from_u16(status).unwrap(), "try again");
        return ([("retry-after", "0")], response).into_response();
    }
    let mut request: Value = serde_json::from_slice(&body).unwrap_or_default();
    let path: Vec<_> = uri.path().split('/').skip(1).collect();
    let id = match path[..] {
        ["process.Process", _] if header("x-access-token") == TOKEN => header("e2b-sandbox-id"),
        _ if header("x-api-key") != KEY => {
            return build_error_response(
                StatusCode::UNAUTHORIZED,
                &format!("Invalid API key {}", header("x-api-key")),
            );
        }
        ["v2", "sandboxes"] if request["templateID"] == "desktop" => {
            request["id"] = json!(format!("i{:x}", getrandom::u64().unwrap()));
            request["running"] = json!(true);
            cloud.sandboxes.push(request.clone());
            return (StatusCode::CREATED, describe_sandbox(&request)).into_response();
        }
        ["v2", "sandboxes", id, ..] | ["sandboxes", id, ..] => id,
        _ => return build_error_response(StatusCode::NOT_FOUND, "template not found"),
    };
    let Some(sandbox) = cloud
        .sandboxes
        .iter_mut()
        .find(|sandbox| sandbox["id"] == id && sandbox["running"] == true)
    else {
        return build_error_response(StatusCode::NOT_FOUND, "sandbox not found");
    };
    let pid = request["process"]["pid"].as_u64().unwrap_or_default();
    match (method.as_str(), &path[..]) {
        ("POST", ["v2", "sandboxes", _, "connect"]) => {
            return describe_sandbox(sandbox).into_response();
        }
        ("POST", ["sandboxes", _, "timeout"]) => sandbox["timeout"] = request["timeout"].take(),
        ("DELETE", ["sandboxes", _]) => {
            sandbox["running"] = json!(false);
            terminate_processes(id);
        }
        ("POST", ["process.Process", "Start"])
            if header("content-type") == "application/connect+json" =>
        {
            return cloud.start_process(id, &serde_json::from_slice(&body[5..]).unwrap());
        }
        ("POST", ["process.Process", "SendInput"]) => {
            let input = BASE64.decode(request["input"]["stdin"].as_str().unwrap()).unwrap();
            return match cloud.inputs.get_mut(&pid).map(|pipe| pipe.write_all(&input)) {
                Some(Ok(())) => Json(json!({})).into_response(),
                _ => build_error_response(StatusCode::NOT_FOUND, "process not found"),
            };
        }
        ("POST", ["process.Process", "SendSignal"]) => {
            cloud.inputs.remove(&pid);
            return Json(json!({})).into_response();
        }
        _ => return build_error_response(StatusCode::NOT_FOUND, "no such call"),
    }
    StatusCode::NO_CONTENT.into_response()
}

fn describe_sandbox(sandbox: &Value) -> Json<Value> {
    Json(json!({
        "sandboxID": sandbox["id"], "templateID": sandbox["templateID"], "clientID": "client",
        "envdVersion": "0.6.4", "envdAccessToken": TOKEN, "domain": "localhost",
    }))
}

impl Cloud {
    fn start_process(&mut self, id: &str, request: &Value) -> Response {
        let (process, home) = (&request["process"], self.home.path());
        let mut command = Command::new(process["cmd"].as_str().unwrap());
        command.args(process["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()));
        command
            .env_clear()
            .env("PATH", format!("{}:/usr/bin:/bin", home.display()))
            .env("LANG", "C.UTF-8");
        command.env("HOME", home).env("TMPDIR", home).env("E2B_SANDBOX_ID", id).current_dir(home);
        command.envs(
            process["envs"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| (name, value.as_str().unwrap())),
        );
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let input = child.stdin.take().filter(|_| request["stdin"] == true);
        self.inputs.extend(input.map(|input| (child.id().into(), input)));

        let (events, mut queue) = unbounded_channel();
        send_event(&events, 0, json!({ "event": { "start": { "pid": child.id() } } }));
        std::thread::spawn(move || {
            let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
            std::thread::scope(|scope| {
                scope.spawn(|| forward_output("stdout", stdout, &events));
                forward_output("stderr", stderr, &events);
            });
            // Protobuf's JSON encoding omits a zero value.
            let end = match child.wait().unwrap().code().unwrap_or(-1) {
                0 => json!({ "exited": true }),
                code => json!({ "exited": true, "exitCode": code }),
            };
            send_event(&events, 0, json!({ "event": { "end": end } }));
            send_event(&events, 2, json!({}));
        });
        let stream = futures_util::stream::poll_fn(move |context| queue.poll_recv(context));
        ([("content-type", "application/connect+json")], Body::from_stream(stream)).into_response()
    }
}

type EventSender = UnboundedSender<std::io::Result<Vec<u8>>>;

fn forward_output(name: &str, mut pipe: impl Read, events: &EventSender) {
    let mut buffer = [0; 1 << 15];
    while let Ok(count @ 1..) = pipe.read(&mut buffer) {
        send_event(
            events,
            0,
            json!({ "event": { "data": { name: BASE64.encode(&buffer[..count]) } } }),
        );
    }
}

fn send_event(events: &EventSender, flags: u8, message: Value) {
    let message = message.to_string();
    let _ =
        events.send(Ok(
            [&[flags][..], &(message.len() as u32).to_be_bytes(), message.as_bytes()].concat()
        ));
}
