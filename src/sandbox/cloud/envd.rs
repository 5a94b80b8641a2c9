//! A transport for envd, the agent in an E2B sandbox, which starts processes over the Connect protocol
//! with JSON. VNC is also tunneled through a process, so that the sandbox exposes no public port.

use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reqwest::{Client, RequestBuilder, Response};
use serde_json::{Value, json};
use socket2::Socket;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::e2b_http::send_request;
use crate::deadline::Deadline;
use crate::error::{Error, Result, format_root_cause, map_to_infrastructure_error};
use crate::process::{AsyncSocket, create_async_socket_pair, pass_descriptors};
use crate::runtime::Runtime;
use crate::sandbox::remote::script::TAG_VARIABLE;
use crate::sandbox::remote::transport::Transport;

/// The local proxy for a remote process: signals its start on fd 5, then relays stdout (fd 3), stderr
/// (fd 4) and the exit code (fd 5).
const PROXY_SCRIPT: &str =
    r#"echo >&5; cat <&4 >&2 & cat <&3; wait; read -r code <&5; exit "${code:-255}""#;

/// The script is passed in an environment variable, because it may contain secrets.
const BOOTSTRAP_SCRIPT: &str = r#"script=$TDSCRIPT_SCRIPT; unset TDSCRIPT_SCRIPT; eval "$script""#;

/// Connects stdin and stdout to the TCP port `$0`, until either side closes.
const BRIDGE_SCRIPT: &str = r#"exec 3<>"/dev/tcp/127.0.0.1/$0" || exit; trap 'kill $(jobs -p)' EXIT
cat <&0 >&3 & cat <&3 & wait -n"#;

const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// The error is the rest of a sentence that starts with "E2B".
type RelayResult<T> = std::result::Result<T, String>;

#[derive(Clone)]
pub(super) struct Envd {
    client: Client,
    runtime: Runtime,
    base_url: String,
    id: String,
    token: String,
    failure: Arc<OnceLock<String>>,
}

/// The event stream of one process.
struct EventStream {
    response: Response,
    buffer: Vec<u8>,
}

impl Envd {
    pub const PORT: u16 = 49983;

    pub fn new(client: Client, runtime: &Runtime, base_url: &str, id: &str, token: &str) -> Self {
        let (base_url, id, token) = (base_url.into(), id.into(), token.into());
        Self { client, runtime: runtime.clone(), base_url, id, token, failure: Arc::default() }
    }

    fn build_request(&self, method: &str) -> RequestBuilder {
        (self.client.post(format!("{}/process.Process/{method}", self.base_url)))
            .header("Connect-Protocol-Version", 1)
            .header("E2b-Sandbox-Id", &self.id)
            .header("E2b-Sandbox-Port", Self::PORT)
            .header("X-Access-Token", &self.token)
    }

    async fn start_process(&self, process: Value, has_input: bool) -> RelayResult<EventStream> {
        let message = json!({ "process": process, "stdin": has_input }).to_string();
        let body = [&[0][..], &(message.len() as u32).to_be_bytes(), message.as_bytes()].concat();
        let request =
            self.build_request("Start").header("Content-Type", "application/connect+json");
        let response = send_request(request.header("Keepalive-Ping-Interval", 10).body(body)).await;
        Ok(EventStream { response: response.map_err(|error| error.reason)?, buffer: Vec::new() })
    }

    async fn relay_process(
        &self,
        process: Value,
        sockets: &mut [AsyncSocket; 3],
    ) -> RelayResult<()> {
        let [stdout, stderr, control] = sockets;
        if control.read_u8().await.is_err() {
            return Ok(());
        }
        let mut events = self.start_process(process, false).await?;
        let code = loop {
            let event = tokio::select! {
                event = events.read_event() => event?,
                _proxy_exited = control.read_u8() => return Ok(()),
            };
            for (name, socket) in [("stdout", &mut *stdout), ("stderr", &mut *stderr)] {
                // The `select!` above detects that the proxy has exited.
                let _ = socket.write_all(&decode_output(&event, name)?).await;
            }
            if let Some(end) = event.get("end") {
                break end["exitCode"].as_i64().unwrap_or(0).rem_euclid(256);
            }
        };
        let _ = control.write_all(format!("{code}\n").as_bytes()).await;
        Ok(())
    }

    async fn bridge_port(&self, port: u16, socket: &mut AsyncSocket) -> RelayResult<()> {
        let process = json!({ "cmd": "bash", "args": ["-c", BRIDGE_SCRIPT, port.to_string()] });
        let mut events = self.start_process(process, true).await?;
        let pid = events.read_event().await?["start"]["pid"].take();
        let (mut reader, mut writer) = socket.split();
        let upload = async {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer).await {
                let input = json!({ "stdin": BASE64.encode(&buffer[..count]) });
                let message = json!({ "process": { "pid": pid }, "input": input });
                send_request(self.build_request("SendInput").json(&message))
                    .await
                    .map_err(|error| error.reason)?;
            }
            Ok(())
        };
        let download = async {
            loop {
                let event = events.read_event().await?;
                if event.get("end").is_some()
                    || writer.write_all(&decode_output(&event, "stdout")?).await.is_err()
                {
                    return Ok(());
                }
            }
        };
        let result = tokio::select! { result = upload => result, result = download => result };
        let signal = json!({ "process": { "pid": pid }, "signal": "SIGNAL_SIGTERM" });
        // This fails if the process has already exited.
        tokio::spawn(send_request(self.build_request("SendSignal").json(&signal)));
        result
    }

    /// Returns the async end of a new socket pair, for a task, and the blocking end.
    fn create_socket_pair(&self) -> Result<(AsyncSocket, Socket)> {
        let _runtime_guard = self.runtime.handle().enter();
        create_async_socket_pair().map_err(map_to_infrastructure_error("create a socket pair"))
    }
}

impl Transport for Envd {
    fn build_command(&mut self, tag: &str, script: &str, _: &Deadline) -> Result<Command> {
        let (stdout, stderr, control) =
            (self.create_socket_pair()?, self.create_socket_pair()?, self.create_socket_pair()?);
        let mut command = Command::new("/bin/sh");
        pass_descriptors(command.args(["-c", PROXY_SCRIPT]), [stdout.1, stderr.1, control.1])
            .map_err(map_to_infrastructure_error("pass sockets to `sh`"))?;

        let variables = json!({ TAG_VARIABLE: tag, "TDSCRIPT_SCRIPT": script });
        let process = json!({ "cmd": "setsid", "args": ["-w", "sh", "-c", BOOTSTRAP_SCRIPT], "envs": variables });
        let (envd, mut sockets) = (self.clone(), [stdout.0, stderr.0, control.0]);
        self.runtime.handle().spawn(async move {
            if let Err(reason) = envd.relay_process(process, &mut sockets).await {
                let _ = sockets[1].write_all(format!("E2B {reason}.").as_bytes()).await;
                envd.failure.get_or_init(|| reason);
                // Let a lost VNC connection be detected first, so that this is not reported as a crash.
                tokio::time::sleep(Duration::from_millis(300)).await;
            }
        });
        Ok(command)
    }

    fn connect_to_port(&mut self, port: u16, _: &Deadline) -> Result<Socket> {
        let (envd, (mut async_end, blocking_end)) = (self.clone(), self.create_socket_pair()?);
        self.runtime.handle().spawn(async move {
            if let Err(reason) = envd.bridge_port(port, &mut async_end).await {
                envd.failure.get_or_init(|| reason);
            }
        });
        Ok(blocking_end)
    }

    fn get_connection_error(&mut self) -> Option<Error> {
        let (id, reason) = (&self.id, self.failure.get()?);
        Some(Error::infrastructure(format!(
            "The connection to the sandbox {id} was lost: E2B {reason}."
        )))
    }
}

impl EventStream {
    /// A message consists of a flags byte, a 32-bit length and JSON. Only the last message has a flag set.
    async fn read_event(&mut self) -> RelayResult<Value> {
        loop {
            if let Some((&[flags, a, b, c, d], rest)) = self.buffer.split_first_chunk() {
                let length = u32::from_be_bytes([a, b, c, d]) as usize;
                if length > MAX_MESSAGE_BYTES {
                    return Err(invalid_response_error());
                }
                if let Some(message) = rest.get(..length) {
                    let mut message: Value =
                        serde_json::from_slice(message).map_err(|_| invalid_response_error())?;
                    self.buffer.drain(..5 + length);
                    return match (flags, message.get_mut("event")) {
                        (0, Some(event)) => Ok(event.take()),
                        _ => Err(format!(
                            "ended the stream: {}",
                            message["error"]["message"].as_str().unwrap_or("no error message")
                        )),
                    };
                }
            }
            let chunk = self.response.chunk().await;
            let chunk = chunk
                .map_err(|cause| format!("stopped responding: {}", format_root_cause(&cause)))?;
            self.buffer.extend(chunk.ok_or("closed the connection")?);
        }
    }
}

fn decode_output(event: &Value, stream: &str) -> RelayResult<Vec<u8>> {
    BASE64
        .decode(event["data"][stream].as_str().unwrap_or_default())
        .map_err(|_| invalid_response_error())
}

fn invalid_response_error() -> String {
    "sent an invalid response".into()
}
