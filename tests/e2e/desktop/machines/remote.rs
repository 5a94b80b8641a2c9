//! A test machine on loopback: TigerVNC with a window manager, and sshd with temporary keys.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use tdscript::internals::process::Child;
use tempfile::TempDir;

use super::support::{GREETER, find_free_port, get_stdout};
use crate::support::Project;

pub const PASSWORD: &str = "tr0ub4dor";

pub struct TestMachine {
    pub ssh_port: u16,
    pub vnc_port: u16,
    pub display: String,
    connections: Arc<Mutex<Vec<(TcpStream, Child)>>>,
    _manager: Child,
    pub vnc: Child,
    directory: TempDir,
}

impl TestMachine {
    /// `path` is prepended to the machine's `PATH`.
    pub fn start(path: &str) -> Self {
        let directory = TempDir::new().unwrap();
        let root = directory.path().display().to_string();
        std::fs::create_dir(directory.path().join("home")).unwrap();
        std::fs::write(directory.path().join("home/greeter.tcl"), GREETER).unwrap();
        for name in ["host_key", "user_key", "other_key"] {
            get_stdout(
                Command::new("ssh-keygen")
                    .args(["-qt", "ed25519", "-N", "", "-f"])
                    .arg(directory.path().join(name)),
            );
        }
        let config = format!(
            "HostKey {root}/host_key\nAuthorizedKeysFile {root}/user_key.pub\nStrictModes no
PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no
SetEnv HOME={root}/home TMPDIR={root} LANG=C.UTF-8 PATH={path}/usr/bin:/bin PSModulePath={root}/modules ProgramData={root}\n"
        );
        std::fs::write(directory.path().join("sshd_config"), config).unwrap();

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let ssh_port = listener.local_addr().unwrap().port();
        let connections = Arc::new(Mutex::new(Vec::new()));
        let (open_connections, config) =
            (Arc::downgrade(&connections), directory.path().join("sshd_config"));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(open_connections) = open_connections.upgrade() else { break };
                stream.set_nodelay(true).unwrap();
                let clone_fd = || OwnedFd::from(stream.try_clone().unwrap());
                let mut sshd = Command::new("/usr/sbin/sshd");
                sshd.args(["-i", "-q", "-f"])
                    .arg(&config)
                    .stdin(clone_fd())
                    .stdout(clone_fd())
                    .stderr(Stdio::null());
                let sshd = Child::spawn(&mut sshd).expect("sshd is missing: run scripts/setup");
                open_connections.lock().unwrap().push((stream, sshd));
            }
        });

        let password_file = std::fs::File::create(directory.path().join("password")).unwrap();
        let mut encoder = Command::new("tigervncpasswd");
        let mut encoder =
            encoder.arg("-f").stdin(Stdio::piped()).stdout(password_file).spawn().unwrap();
        encoder.stdin.take().unwrap().write_all(PASSWORD.as_bytes()).unwrap();
        encoder.wait().unwrap();
        let vnc_port = find_free_port();
        let mut server = Command::new("Xtigervnc");
        server.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-localhost",
            "-geometry",
            "800x600",
            "-depth",
            "24",
        ]);
        server.args([
            "-SecurityTypes",
            "VncAuth",
            "-rfbport",
            &vnc_port.to_string(),
            "-PasswordFile",
        ]);
        let (vnc, number) = spawn_and_read_line(server.arg(directory.path().join("password")));
        let display = format!(":{number}");
        let mut manager = Command::new("openbox");
        manager
            .args(["--sm-disable", "--startup", "echo ready"])
            .env("DISPLAY", &display)
            .env("HOME", &root);
        let (_manager, _) = spawn_and_read_line(&mut manager);
        Self { ssh_port, vnc_port, display, connections, _manager, vnc, directory }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Returns the settings that every connection method needs. SSH connects to loopback for any host name.
    pub fn write_settings(&self, project: &Project) -> String {
        project.write_file(".env", format!("TD_VNC_PASSWORD={PASSWORD}\n"));
        project.write_file(
            "ssh_config",
            "HostName 127.0.0.1\nIdentityAgent none\nGlobalKnownHostsFile /dev/null\n",
        );
        let Self { ssh_port, vnc_port, display, .. } = self;
        let user = get_stdout(Command::new("id").arg("-un"));
        format!(
            "vnc.port = {vnc_port}\nvnc.display = '{display}'\nssh.config = 'ssh_config'
ssh.port = {ssh_port}\nssh.user = '{}'\n",
            user.trim()
        )
    }

    /// Creates a project whose `ip` is this machine.
    pub fn create_project(&self) -> Project {
        let project = Project::default();
        let machine_settings = format!(
            "ip = '127.0.0.1'\nssh.known_hosts = 'known hosts'\nssh.key = {:?}",
            self.path("user_key")
        );
        project
            .write_file("tdscript.toml", self.write_settings(&project) + machine_settings.as_str());
        self.trust_host_key(&project, "host_key.pub");
        project
    }

    pub fn trust_host_key(&self, project: &Project, key: &str) {
        let key = std::fs::read_to_string(self.path(key)).unwrap();
        project.write_file("known hosts", format!("[127.0.0.1]:{} {key}", self.ssh_port));
    }

    pub fn close_connections(&self) {
        for (stream, _) in self.connections.lock().unwrap().iter() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

fn spawn_and_read_line(command: &mut Command) -> (Child, String) {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = Child::spawn(command).expect("an executable is missing: run scripts/setup");
    let mut line = String::new();
    BufReader::new(child.process().stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(!line.is_empty(), "{command:?} did not start");
    (child, line.trim().into())
}
