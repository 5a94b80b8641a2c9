//! A run's exclusive lease on one sandbox daemon.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::de::DeserializeOwned;
use socket2::Socket;

use super::protocol::{LeaseState, Request, close_gracefully, receive_message, send_message};
use super::spawn::spawn_daemon;
use crate::config::Environment;
use crate::driver::browser::LaunchOptions;
use crate::error::{Error, Result};
use crate::process::{Child, connect_local_socket};
use crate::sandbox::{SandboxLocation, SandboxRecord, SandboxRegistry};

/// Slightly longer than the daemon's timeout for starting its browser.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(35);

/// Dropping the lease starts the sandbox's TTL.
pub struct Lease {
    pub id: String,
    /// [`sync_state`](Self::sync_state) sends changes to the daemon.
    pub state: LeaseState,
    socket: PathBuf,
    connection: Socket,
}

pub enum Availability {
    Acquired(Box<Lease>),
    InUse,
    Stopped,
}

impl Lease {
    /// Starts a daemon with the `tdscript` executable `program`, and leases its sandbox.
    pub fn start_daemon(
        program: &Path,
        data_directory: &Path,
        environment: &Environment,
    ) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(["sandbox", "keep"]).arg(data_directory).env_clear().envs(environment.iter());
        // It must not keep the project's directory in use.
        let id = spawn_daemon(command.current_dir("/"), "sandbox daemon")?;
        match SandboxRegistry::new(data_directory).load_record(&id)?.as_ref().map(Self::acquire) {
            Some(Availability::Acquired(lease)) => Ok(*lease),
            _ => Err(Error::infrastructure("The sandbox daemon exited immediately.")),
        }
    }

    pub fn acquire(record: &SandboxRecord) -> Availability {
        let SandboxLocation::Local { socket } = &record.location else {
            return Availability::Stopped;
        };
        match send_request(socket, &Request::Lease) {
            Ok((connection, Some(state))) => {
                let (id, socket) = (record.id.clone(), socket.clone());
                Availability::Acquired(Box::new(Self { id, state, socket, connection }))
            }
            Ok((_, None)) => Availability::InUse,
            Err(_) => Availability::Stopped,
        }
    }

    pub fn sync_state(&self) -> Result<()> {
        send_message(&self.connection, &self.state)
            .and_then(|()| receive_message(&self.connection))
            .map_err(|_| self.create_stopped_error())
    }

    /// Returns a connection to the browser's pipe.
    pub fn connect_browser(&self, launch: Option<LaunchOptions>) -> Result<Socket> {
        let (stream, response) =
            self.send_request::<Result<(), String>>(&Request::Browser(launch))?;
        response.map(|()| stream).map_err(Error::infrastructure)
    }

    /// Ties the lifetime of `process` to the sandbox.
    pub fn adopt_process(&self, process: Child) -> Result<()> {
        let (liveness_pipe, ()) = self.send_request(&Request::LivenessPipe)?;
        process.detach(liveness_pipe).map_err(|cause| {
            Error::infrastructure(format!("Cannot transfer a process to the sandbox: {cause}."))
        })
    }

    /// Stops the desktop and all other adopted processes.
    pub fn stop_processes(&mut self) -> Result<()> {
        (self.state.desktop_environment, self.state.is_desktop_active) = (None, false);
        self.send_request::<()>(&Request::StopProcesses).map(drop)
    }

    fn send_request<T: DeserializeOwned>(&self, request: &Request) -> Result<(Socket, T)> {
        let (stream, response) =
            send_request(&self.socket, request).map_err(|_| self.create_stopped_error())?;
        // On macOS this fails if the daemon has closed the connection after its response.
        let _ = stream.set_read_timeout(None);
        Ok((stream, response))
    }

    fn create_stopped_error(&self) -> Error {
        Error::infrastructure(format!("Sandbox {} was stopped while in use.", self.id))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // After the daemon closes its end, the next run finds the sandbox available or stopped.
        close_gracefully(&self.connection);
    }
}

pub fn is_daemon_running(socket: &Path) -> bool {
    connect_local_socket(socket).is_ok()
}

/// Blocks until the sandbox has stopped.
pub fn stop_daemon(socket: &Path) {
    // The daemon sends no response: it closes the connection.
    let _ = send_request::<()>(socket, &Request::Stop);
}

fn send_request<T: DeserializeOwned>(socket: &Path, request: &Request) -> io::Result<(Socket, T)> {
    let stream = connect_local_socket(socket)?;
    stream.set_read_timeout(Some(RESPONSE_TIMEOUT))?;
    send_message(&stream, request)?;
    let response = receive_message(&stream)?;
    Ok((stream, response))
}
