//! The socket between `tdscript eval` and a project's background session. A connection carries one
//! request and one response, each a line of JSON.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::net::Shutdown;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use socket2::Socket;

use super::protocol::{receive_message, send_message};
use super::spawn::{DaemonSocket, bind_private_socket, spawn_daemon};
use crate::deadline::Cancel;
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::process::{connect_local_socket, wait_until_readable};

/// The file in the data directory that holds the path of the socket.
const RECORD_FILE: &str = "eval-session";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

pub struct EvalListener(DaemonSocket);

pub struct EvalConnection(Socket);

impl EvalListener {
    pub fn bind() -> Result<Self> {
        bind_private_socket().map(Self).map_err(map_to_infrastructure_error("open a socket"))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Returns `None` if no client connects within `timeout`.
    pub fn accept_client(&self, timeout: Duration) -> Option<EvalConnection> {
        let listener = &self.0.listener;
        wait_until_readable(listener, timeout)
            .then(|| listener.accept())?
            .ok()
            .map(|(stream, _)| EvalConnection(stream))
    }
}

impl EvalConnection {
    /// Returns `None` if the project has no running session.
    pub fn connect(data_directory: &Path) -> Option<Self> {
        Self::connect_to_path(&std::fs::read_to_string(data_directory.join(RECORD_FILE)).ok()?)
    }

    fn connect_to_path(socket_path: &str) -> Option<Self> {
        connect_local_socket(Path::new(socket_path)).ok().map(Self)
    }

    /// If the project has no running session, starts `daemon`, which must print its socket's path.
    pub fn connect_or_start(data_directory: &Path, daemon: &mut Command) -> Result<Self> {
        let path = data_directory.join(RECORD_FILE);
        let operation = format!("write {}", path.display());
        // The lock prevents concurrent clients from starting one session each. On Windows, only
        // this handle can read the locked file, and an append-only handle cannot lock it.
        let lock_record = || {
            std::fs::create_dir_all(data_directory)?;
            let record =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            record.lock().map(|()| record)
        };
        let mut record = lock_record().map_err(map_to_infrastructure_error(&operation))?;
        let recorded_path = io::read_to_string(&record).unwrap_or_default();
        if let Some(connection) = Self::connect_to_path(&recorded_path) {
            return Ok(connection);
        }
        let socket_path = spawn_daemon(daemon, "session daemon")?;
        let result = record
            .set_len(0)
            .and_then(|()| record.rewind())
            .and_then(|()| record.write_all(socket_path.as_bytes()));
        result.map_err(map_to_infrastructure_error(&operation))?;
        Self::connect_to_path(&socket_path)
            .ok_or_else(|| Error::infrastructure("The session daemon exited immediately."))
    }

    /// Sends `request`, and waits for the response.
    pub fn send_request<T: DeserializeOwned>(&self, request: &impl Serialize) -> Result<T> {
        let response = send_message(&self.0, request).and_then(|()| receive_message(&self.0));
        response.map_err(|cause| {
            Error::infrastructure(format!("The session ended without a response: {cause}."))
                .with_help("Run the command again to start a new session.")
        })
    }

    /// Returns the request, and a token that is cancelled when the client disconnects.
    pub fn receive_request<T: DeserializeOwned>(&self) -> io::Result<(T, Cancel)> {
        self.0.set_read_timeout(Some(REQUEST_TIMEOUT))?;
        let request = receive_message(&self.0)?;
        self.0.set_read_timeout(None)?;
        let (cancel, mut stream) = (Cancel::new(), self.0.try_clone()?);
        let guard = cancel.clone().drop_guard();
        std::thread::spawn(move || {
            let _guard = guard;
            stream.read(&mut [0])
        });
        Ok((request, cancel))
    }

    pub fn send_response(self, response: &impl Serialize) {
        // These calls fail only if the client has disconnected.
        let _ = send_message(&self.0, response);
        let _ = self.0.shutdown(Shutdown::Both);
    }
}
