//! Starts a daemon process, and opens its socket.

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use socket2::Socket;
use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::files::create_private_directory;
use crate::process::{bind_local_socket, spawn_detached};

pub struct DaemonSocket {
    pub listener: Socket,
    pub path: PathBuf,
    /// Only its owner can open it. Dropping it removes the socket.
    pub directory: TempDir,
}

/// Runs `command`, and returns the line that it prints when it is ready. `name` is for messages.
pub fn spawn_daemon(command: &mut Command, name: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    let to_startup_error =
        |cause: &str| Error::infrastructure(format!("Cannot start the {name} {program}: {cause}"));
    // Its stderr is not read after startup, so a log would fill the pipe and block it.
    command.env_remove("TD_LOG");
    // It must not inherit a pipe that another process waits on.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut daemon =
        spawn_detached(command).map_err(|cause| to_startup_error(&format!("{cause}.")))?;
    let mut lines = BufReader::new(daemon.stdout.take().expect("it is piped")).lines();
    let Some(Ok(line)) = lines.next() else {
        let stderr = daemon.wait_with_output().map(|output| output.stderr).unwrap_or_default();
        return Err(to_startup_error(String::from_utf8_lossy(&stderr).trim()));
    };
    std::thread::spawn(move || daemon.wait());
    Ok(line)
}

pub fn bind_private_socket() -> io::Result<DaemonSocket> {
    let directory = create_private_directory("tdscript-daemon-")?;
    let path = directory.path().join("socket");
    Ok(DaemonSocket { listener: bind_local_socket(&path)?, path, directory })
}
