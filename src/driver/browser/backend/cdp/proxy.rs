//! Proxies a browser's single CDP pipe to one client at a time.

use std::collections::BTreeMap;
use std::io::{self, BufRead, PipeReader, PipeWriter, Write};
use std::net::Shutdown;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use socket2::Socket;

use super::commands::{AttachToBrowserTarget, AttachedSession, DetachFromTarget};
use super::connection::{BROWSER_SESSION, OutgoingMessage, read_messages};
use crate::driver::browser::backend::COMMAND_TIMEOUT;
use crate::driver::browser::backend::wire::Command;
use crate::driver::browser::launch::{BrowserProcess, LaunchOptions};
use crate::error::Result;

const SESSION_ID_KEY: &str = "sessionId";

type Message<'a> = BTreeMap<&'a str, &'a RawValue>;

/// Each client gets its own browser session, so its injected scripts and mocks end on disconnect.
pub struct CdpProxy {
    pub launch_options: LaunchOptions,
    process: BrowserProcess,
    writer: Mutex<PipeWriter>,
    /// The ids of the sessions that the browser creates for clients.
    new_session_ids: Mutex<Receiver<String>>,
    client: Arc<Mutex<Option<Client>>>,
}

struct Client {
    session_id: String,
    stream: Socket,
}

/// One client's exclusive access to the browser. Dropping it disconnects the client.
pub struct ClientSession<'a> {
    proxy: &'a CdpProxy,
    session_id: String,
}

impl CdpProxy {
    pub fn start(launch: LaunchOptions) -> Result<Self> {
        let (process, writer, reader) = BrowserProcess::start(&launch)?;
        let client = Arc::new(Mutex::new(None));
        let (sender, receiver) = channel();
        let shared_client = client.clone();
        std::thread::spawn(move || forward_to_client(reader, &sender, &shared_client));
        Ok(Self {
            launch_options: launch,
            process,
            writer: writer.into(),
            new_session_ids: receiver.into(),
            client,
        })
    }

    pub fn is_alive(&self) -> bool {
        self.process.is_running()
    }

    pub fn kill(&self) {
        self.process.kill();
    }

    /// Disconnects the previous client. The browser sends nothing to `stream` before its first command.
    pub fn accept_client(&self, stream: Socket) -> Result<ClientSession<'_>> {
        let new_session_ids = self.new_session_ids.lock();
        self.disconnect_client_if(|_| true);
        send_command(&mut self.writer.lock(), AttachToBrowserTarget {});
        let session_id = new_session_ids
            .recv_timeout(COMMAND_TIMEOUT)
            .map_err(|_| self.process.build_exit_error())?;
        *self.client.lock() = Some(Client { session_id: session_id.clone(), stream });
        Ok(ClientSession { proxy: self, session_id })
    }

    fn disconnect_client_if(&self, predicate: impl FnOnce(&mut Client) -> bool) {
        // Held until the command is sent, so that it precedes the next client's commands.
        let mut writer = self.writer.lock();
        if let Some(Client { session_id, stream }) = self.client.lock().take_if(predicate) {
            let _ = stream.shutdown(Shutdown::Both);
            send_command(&mut writer, DetachFromTarget { session_id: &session_id });
        }
    }
}

impl ClientSession<'_> {
    /// Forwards the commands from `reader` to the browser, until the client disconnects.
    pub fn serve(self, reader: impl BufRead) {
        let session_id = to_raw_value(&self.session_id).expect("a string is valid JSON");
        for bytes in read_messages(reader) {
            let Ok(mut command) = serde_json::from_slice::<Message>(&bytes) else { break };
            command.entry(SESSION_ID_KEY).or_insert(&session_id);
            if write_message(&mut *self.proxy.writer.lock(), &command).is_err() {
                break;
            }
        }
    }
}

impl Drop for ClientSession<'_> {
    fn drop(&mut self) {
        self.proxy.disconnect_client_if(|client| client.session_id == self.session_id);
    }
}

fn forward_to_client(
    reader: PipeReader,
    new_session_ids: &Sender<String>,
    client: &Mutex<Option<Client>>,
) {
    for bytes in read_messages(reader) {
        let Ok(mut message) = serde_json::from_slice::<Message>(&bytes) else { continue };
        let Some(session_id) = message.get(SESSION_ID_KEY) else {
            let _ =
                parse_new_session_id(&message).map(|session_id| new_session_ids.send(session_id));
            continue;
        };
        let Some(client) = &mut *client.lock() else { continue };
        if session_id.get().trim_matches('"') == client.session_id {
            message.remove(SESSION_ID_KEY);
        }
        // A disconnected client is removed when its `ClientSession` is dropped.
        let _ = write_message(&mut client.stream, &message);
    }
    let _ = client.lock().take().map(|client| client.stream.shutdown(Shutdown::Both));
}

fn parse_new_session_id(message: &Message) -> Option<String> {
    let result: AttachedSession = serde_json::from_str(message.get("result")?.get()).ok()?;
    Some(result.session_id)
}

/// A write error means that the browser has exited, which the missing response reveals.
fn send_command(writer: &mut PipeWriter, command: impl Command) {
    let _ = write_message(writer, &OutgoingMessage::new(1, BROWSER_SESSION, command));
}

fn write_message(writer: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(message)?;
    bytes.push(0);
    writer.write_all(&bytes)
}
