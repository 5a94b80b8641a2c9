//! The protocol between a run and a daemon: each request and each response is one line of JSON.
//!
//! It has no version, and a daemon may outlive an upgrade, so the serialized names must not change.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use socket2::Socket;

use crate::driver::browser::{LaunchOptions, OpenTabs};

/// The first line on a connection.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Leases the sandbox until the connection closes. The response is its [`LeaseState`], or null
    /// if it is already leased. Each further line replaces that state.
    #[serde(rename = "Hold")]
    Lease,
    /// Turns the connection into the browser's pipe, unless the response is an error. `None`
    /// requires the running browser.
    Browser(Option<LaunchOptions>),
    /// Makes the connection a liveness pipe, which is open while a sandbox process may run.
    #[serde(rename = "Lifeline")]
    LivenessPipe,
    /// Closes all liveness pipes.
    #[serde(rename = "EndPrograms")]
    StopProcesses,
    /// Stops the sandbox. The connection closes when the daemon exits.
    Stop,
}

/// The state that a client stores in the daemon. The next client receives it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LeaseState {
    /// Lifetime of the sandbox after the lease is released.
    #[serde(rename = "stay")]
    pub ttl: Duration,
    pub failed_test: Option<String>,
    pub tabs: Option<OpenTabs>,
    /// The environment of the desktop's processes. It may contain secrets, so it is never on disk.
    #[serde(rename = "desktop")]
    pub desktop_environment: Option<BTreeMap<String, String>>,
    #[serde(rename = "is_on_desktop")]
    pub is_desktop_active: bool,
}

pub fn send_message(mut stream: &Socket, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)
}

/// Reads no byte past the newline, since the stream may continue with another protocol.
pub fn receive_message<T: DeserializeOwned>(mut stream: &Socket) -> io::Result<T> {
    let (mut line, mut byte) = (Vec::new(), [0]);
    while byte != *b"\n" {
        stream.read_exact(&mut byte)?;
        line.extend(byte);
    }
    Ok(serde_json::from_slice(&line)?)
}

/// Shuts down the write half, and waits for the peer to close the connection.
pub fn close_gracefully(mut stream: &Socket) {
    // These calls fail only if the peer has already disconnected.
    let _ = stream.set_read_timeout(Some(Duration::from_secs(5)));
    let _ = stream.shutdown(std::net::Shutdown::Write);
    let _ = io::copy(&mut stream, &mut io::sink());
}
