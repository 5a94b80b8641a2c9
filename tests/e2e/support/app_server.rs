//! A real app on a loopback port, with a temporary data directory.

use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use tdscript::internals::process::Child;

/// Stops when dropped.
pub struct AppServer {
    port: u16,
    _process: Child,
}

impl AppServer {
    /// Runs `command DATA_DIRECTORY PORT EXTRA_ARGS...`, and waits until the port is open.
    pub fn start(command: &mut Command, extra_args: &[&str]) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let directory = tempfile::tempdir().unwrap();
        command.arg(directory.path()).arg(port.to_string()).args(extra_args);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut process = Child::spawn_with_temp_directory(command, Some(directory)).unwrap();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert_eq!(process.get_exit_status(), None, "{:?} exited", command.get_program());
            std::thread::sleep(Duration::from_millis(50));
        }
        Self { port, _process: process }
    }

    pub fn get_url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }
}
