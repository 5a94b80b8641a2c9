//! A transport that uses the system's `ssh`. All commands and the VNC tunnel share one connection.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use socket2::Socket;

use super::script::TAG_VARIABLE;
use super::transport::Transport;
use crate::config::{Environment, Os, SshOptions};
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::files::{create_private_directory, write_private};
use crate::process::{Child, connect_stdio, pass_descriptors};

/// These override the user's config: no interactive prompts, and a dead connection is detected in 15 s.
const SSH_OPTIONS: [&str; 10] = [
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "NoHostAuthenticationForLocalhost=no",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
    "ControlPersist=no",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "LogLevel=ERROR",
];

const LOGIN_TIMEOUT: Duration = Duration::from_secs(30);

/// Passes a script on stdin, because it may contain secrets. When `ssh` itself fails (code 255), the
/// sleep lets the lost connection be detected first, so that it is not reported as the command's failure.
const STDIN_WRAPPER: &str = r#""$@" <&3 3<&-; code=$?; [ $code != 255 ] || sleep 0.3; exit $code"#;

const POWERSHELL_BOOTSTRAP: &str = "$ErrorActionPreference = 'Stop'; $ProgressPreference = 'Ignore'
[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); $PSStyle.OutputRendering = 'PlainText'
& ([scriptblock]::Create([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadLine()))))
exit $LASTEXITCODE";

pub(in crate::sandbox) struct SshTransport {
    program: PathBuf,
    environment: Environment,
    arguments: Vec<String>,
    destination: String,
    os: Os,
    /// `tunnel` and `master` are declared in shutdown order.
    tunnel: Option<Child>,
    master: Option<ControlMaster>,
    keys: Option<SshKeys>,
}

/// The keys that were generated for one cloud machine.
pub(in crate::sandbox) struct SshKeys {
    pub private: String,
    pub host: String,
}

struct ControlMaster {
    child: Child,
    /// Accessible only to its owner. It holds the control socket and is deleted when `child` exits.
    directory: PathBuf,
}

impl SshTransport {
    /// Connects on first use.
    pub fn new(
        destination: &str,
        os: Os,
        options: &SshOptions,
        keys: Option<SshKeys>,
        environment: &Environment,
    ) -> Result<Self> {
        let program = environment.find_program("ssh").ok_or_else(|| {
            Error::infrastructure("A remote machine requires `ssh`, which is not on PATH.")
                .with_help("On Debian or Ubuntu, run `sudo apt install openssh-client`.")
        })?;
        let mut arguments = vec!["-T".into(), "-a".into(), "-x".into()];
        arguments.extend(SSH_OPTIONS.map(|option| format!("-o{option}")));
        arguments.extend(options.user.iter().flat_map(|user| ["-l".into(), user.clone()]));
        arguments.extend(options.port.map(|port| format!("-p{port}")));
        let files = [
            ("key", &options.key),
            ("known_hosts", &options.known_hosts),
            ("config", &options.config),
        ];
        for (name, path) in files {
            if let Some(path) = path.as_ref().filter(|path| !path.exists()) {
                // A key that was pasted instead of its path must not be printed.
                let actual = path.display().to_string();
                let actual =
                    if actual.contains("PRIVATE KEY") { "the contents of a key" } else { &actual };
                return Err(Error::script(format!(
                    "`ssh.{name}` must be the path of a file, not {actual}."
                )));
            }
        }
        arguments.extend(options.config.iter().map(|path| format!("-F{}", path.display())));
        if keys.is_none() {
            arguments.extend(options.key.iter().flat_map(|key| format_identity_options(key)));
            arguments.extend(
                options
                    .known_hosts
                    .iter()
                    .map(|file| format_path_option("UserKnownHostsFile", file)),
            );
        }
        let (environment, destination) = (environment.clone(), destination.into());
        Ok(Self {
            program,
            environment,
            arguments,
            destination,
            os,
            tunnel: None,
            master: None,
            keys,
        })
    }

    /// Opens the master connection if necessary. Returns the directory of its control socket.
    pub fn connect(&mut self, deadline: &Deadline) -> Result<PathBuf> {
        if let Some(master) = &self.master {
            let directory = master.directory.clone();
            return self.get_connection_error().map_or(Ok(directory), Err);
        }
        let temp_directory = create_private_directory("tdscript-ssh-")
            .map_err(map_to_infrastructure_error("create a temporary directory"))?;
        let directory = temp_directory.path().to_owned();
        if let Some(keys) = &self.keys {
            write_private(&directory.join("key"), keys.private.as_bytes())?;
            write_private(
                &directory.join("known_hosts"),
                format!("sandbox {}", keys.host).as_bytes(),
            )?;
        }
        let log = File::create(directory.join("log"))
            .map_err(map_to_infrastructure_error("create a temporary file"))?;
        let mut command = self.add_ssh_arguments(
            Command::new(&self.program),
            &directory,
            &["-oControlMaster=yes", "-N"],
        );
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        let child = Child::spawn_with_temp_directory(&mut command, Some(temp_directory));
        let mut master = ControlMaster {
            child: child.map_err(map_to_infrastructure_error("run `ssh`"))?,
            directory: directory.clone(),
        };
        let expires_at = get_instant_after(LOGIN_TIMEOUT);
        while !directory.join("control").exists() {
            if master.child.get_exit_status().is_some()
                || deadline.get_poll_interval(expires_at)?.is_none()
            {
                let timeout_reason = format!("timed out after {} s", LOGIN_TIMEOUT.as_secs());
                return Err(self.build_connect_error(&master.read_error_log(&timeout_reason)));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        self.master = Some(master);
        Ok(directory)
    }

    fn build_connect_error(&self, reason: &str) -> Error {
        let help = if reason.contains("Host key verification failed") {
            "Verify the machine's host key, then add it to ~/.ssh/known_hosts or to the file in `ssh.known_hosts`."
        } else if reason.contains("Permission denied") {
            "Set `ssh.user` and `ssh.key`, or add the key to your SSH agent. Password authentication is not supported."
        } else {
            "Check the address and `ssh.port`, and that the machine accepts SSH connections from this host."
        };
        let machine = &self.destination;
        Error::infrastructure(format!("Cannot connect to {machine} over SSH: {reason}."))
            .with_help(help)
    }

    /// Appends the arguments of `ssh` to `command`, up to and including the destination.
    fn add_ssh_arguments(&self, mut command: Command, directory: &Path, flags: &[&str]) -> Command {
        command.env_clear().envs(self.environment.iter()).args(flags).args(&self.arguments);
        command
            .arg("-oControlMaster=no")
            .arg(format_path_option("ControlPath", &directory.join("control")));
        if self.keys.is_some() {
            command.args(format_identity_options(&directory.join("key")));
            command.arg(format_path_option("UserKnownHostsFile", &directory.join("known_hosts")));
            command.args(["-oHostKeyAlias=sandbox", "-oCheckHostIP=no"]);
        }
        command.args(["--", &self.destination]);
        command
    }
}

impl Transport for SshTransport {
    fn build_command(&mut self, tag: &str, script: &str, deadline: &Deadline) -> Result<Command> {
        let directory = self.connect(deadline)?;
        // These command lines have the same meaning in any login shell.
        let (remote_command, input) = match self.os {
            Os::Linux => (
                format!("env {TAG_VARIABLE}={tag} sh -s"),
                format!("{{\n{script}\n}} </dev/null\n"),
            ),
            Os::Windows => {
                let utf16: Vec<_> =
                    POWERSHELL_BOOTSTRAP.encode_utf16().flat_map(u16::to_le_bytes).collect();
                let flags = "-NoProfile -NonInteractive -OutputFormat Text -EncodedCommand";
                (format!("pwsh {flags} {}", BASE64.encode(utf16)), BASE64.encode(script) + "\n")
            }
        };
        let file = tempfile::tempfile().and_then(|mut file| {
            file.write_all(input.as_bytes()).and_then(|()| file.rewind()).map(|()| file)
        });
        let mut wrapper = Command::new("/bin/sh");
        wrapper.args(["-c", STDIN_WRAPPER, "sh"]).arg(&self.program);
        file.and_then(|file| pass_descriptors(&mut wrapper, [file]))
            .map_err(map_to_infrastructure_error("create a temporary file"))?;
        let mut command = self.add_ssh_arguments(wrapper, &directory, &[]);
        command.arg(remote_command);
        Ok(command)
    }

    fn connect_to_port(&mut self, port: u16, deadline: &Deadline) -> Result<Socket> {
        let directory = self.connect(deadline)?;
        let target = format!("localhost:{port}");
        let mut command =
            self.add_ssh_arguments(Command::new(&self.program), &directory, &["-W", &target]);
        let opened = connect_stdio(&mut command)
            .and_then(|local_end| Ok((local_end, Child::spawn(command.stderr(Stdio::null()))?)));
        let (socket, tunnel) = opened.map_err(map_to_infrastructure_error("run `ssh`"))?;
        self.tunnel = Some(tunnel);
        Ok(socket)
    }

    fn get_connection_error(&mut self) -> Option<Error> {
        let master = self.master.as_mut()?;
        master.child.get_exit_status()?;
        let (machine, reason) =
            (&self.destination, master.read_error_log("the server closed the connection"));
        Some(Error::infrastructure(format!("The SSH connection to {machine} was lost: {reason}.")))
    }
}

impl ControlMaster {
    /// Returns the last two lines that `ssh` logged, or `fallback` if there are none.
    fn read_error_log(&self, fallback: &str) -> String {
        let log = std::fs::read_to_string(self.directory.join("log")).unwrap_or_default();
        let lines: Vec<_> = log.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        match lines[lines.len().saturating_sub(2)..].join(" ").trim_end_matches('.') {
            "" => fallback.into(),
            message => message.trim_start_matches("ssh: ").into(),
        }
    }
}

fn format_identity_options(key: &Path) -> [String; 2] {
    [format_path_option("IdentityFile", key), "-oIdentitiesOnly=yes".into()]
}

/// Formats an `-o` argument. `ssh` splits an unquoted value at spaces, and expands `%`.
fn format_path_option(name: &str, path: &Path) -> String {
    let path =
        path.display().to_string().replace('%', "%%").replace('\\', r"\\").replace('"', "\\\"");
    format!("-o{name}=\"{path}\"")
}
