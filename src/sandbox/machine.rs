//! A remote machine for the duration of one test: a running machine (`ip`) or a cloud sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use socket2::Socket;

use super::cloud::{CloudAccount, Lease};
use super::display_lock::DisplayLock;
use super::machine_spec::MachineSpec;
use super::registry::SandboxRegistry;
use super::remote::connect::{connect_tcp, wait_for_data};
use super::remote::script::{self, CommandEnvironment};
use super::remote::ssh::SshTransport;
use super::remote::transport::{NO_TAG, RESPONSE_TIMEOUT, Transport};
use crate::config::{Options, Os, VncOptions};
use crate::deadline::Deadline;
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::process::{Child, ExecRequest, Output, Shell, run_to_completion};

pub struct RemoteMachine {
    /// The SSH destination or the sandbox id, for messages.
    pub name: String,
    os: Os,
    vnc: VncOptions,
    variables: BTreeMap<String, String>,
    script_directory: PathBuf,
    deadline: Deadline,
    /// The prefix of the tags of all commands of this test.
    tag_prefix: String,
    command_count: u32,
    reaper: Option<Child>,
    transport: Box<dyn Transport>,
    ownership: Ownership,
}

enum Ownership {
    /// A machine that tdscript neither starts nor stops.
    External {
        host: String,
        _lock: DisplayLock,
    },
    Leased(Box<Lease>),
}

impl RemoteMachine {
    /// Paths under `script_directory` are mapped to the remote user's home directory.
    pub fn acquire(
        spec: MachineSpec,
        options: &Options,
        account: &CloudAccount,
        registry: &SandboxRegistry,
        script_directory: &Path,
        deadline: &Deadline,
    ) -> Result<Self> {
        // OpenSSH for Windows cannot share a connection, and the local relays are `sh` scripts.
        if cfg!(windows) {
            let message = "A remote machine (`ip`, `sandbox_ami` or `e2b_template_id`) cannot be driven from Windows.";
            return Err(Error::infrastructure(message)
                .with_help("Run this test on Linux, on macOS or in WSL."));
        }
        let machine = &options.machine;
        let (name, os, transport, ownership): (_, _, Box<dyn Transport>, _) = match spec {
            MachineSpec::Running { destination, host } => {
                let os = machine.os.unwrap_or(Os::Linux);
                let ssh =
                    SshTransport::new(&destination, os, &machine.ssh, None, &account.environment)?;
                let port = machine.vnc.port;
                let _lock = DisplayLock::acquire(&format!("vnc-{port}-{host}"), deadline)?;
                (destination, os, Box::new(ssh), Ownership::External { host, _lock })
            }
            MachineSpec::Cloud(request) => {
                let (lease, transport) =
                    Lease::acquire(request, options, account, registry, deadline)?;
                (lease.id().to_owned(), lease.os(), transport, Ownership::Leased(lease.into()))
            }
        };
        tracing::debug!(name, "acquired a remote machine");
        let random =
            getrandom::u64().map_err(map_to_infrastructure_error("generate a random number"))?;
        let tag_prefix = match &ownership {
            Ownership::External { .. } => format!("{random:x}-"),
            Ownership::Leased(lease) => format!("{}-{random:x}-", lease.id()),
        };
        let display = (os == Os::Linux).then(|| ("DISPLAY".into(), machine.vnc.get_x_display()));
        Ok(Self {
            name,
            os,
            vnc: machine.vnc.clone(),
            variables: display.into_iter().chain(options.browser.iter_environment()).collect(),
            script_directory: script_directory.into(),
            deadline: deadline.clone(),
            tag_prefix,
            command_count: 0,
            reaper: None,
            transport,
            ownership,
        })
    }

    /// Whether this is an earlier run's sandbox, with its applications still running.
    pub fn is_reconnected(&self) -> bool {
        matches!(&self.ownership, Ownership::Leased(lease) if lease.is_reconnected())
    }

    /// Connects to the VNC server and waits for its first data.
    pub fn connect_vnc(&mut self, deadline: &Deadline) -> Result<Socket> {
        let port = self.vnc.port.get();
        loop {
            let (socket, boot_deadline) = match &self.ownership {
                Ownership::External { host, .. } if !self.vnc.tunnel => {
                    (connect_tcp(host, port)?, None)
                }
                Ownership::External { .. } => {
                    (self.transport.connect_to_port(port, deadline)?, None)
                }
                Ownership::Leased(lease) => {
                    (self.transport.connect_to_port(port, deadline)?, Some(lease.boot_deadline()))
                }
            };
            if wait_for_data(&socket, deadline)? {
                return Ok(socket);
            }
            if let Some(error) = self.transport.get_connection_error() {
                return Err(error);
            }
            if boot_deadline.is_none_or(|boot_deadline| Instant::now() > boot_deadline) {
                let message = format!("No VNC server responds on port {port} of {}.", self.name);
                return Err(Error::infrastructure(message).with_help(
                    "Start a VNC server, or set `vnc.port`. The SSH server must allow port forwarding.",
                ));
            }
            deadline.sleep(Duration::from_millis(250))?;
        }
    }

    pub fn exec(&mut self, request: &ExecRequest, deadline: &Deadline) -> Result<Output> {
        if self.os == Os::Windows && request.shell != Shell::Pwsh {
            return Err(Error::script("A Windows machine has no `sh`.")
                .with_help("Use `exec(\"pwsh\", ...)`."));
        }
        let environment = self.prepare_command(request.env.clone(), request.cwd.as_deref())?;
        let script = match self.os {
            Os::Linux => environment.build_linux_script(&request.build_argv()),
            Os::Windows => environment.build_windows_script(&request.build_powershell_script()),
        };
        let mut command = self.transport.build_command(&environment.tag, &script, deadline)?;
        let output = run_to_completion(&mut command, request.timeout, deadline);
        if let Some(error) = self.transport.get_connection_error() {
            return Err(error);
        }
        if output.is_err() {
            self.kill_tagged_processes(&environment.tag)?;
        }
        output.map(|output| Output { group: None, ..output })
    }

    /// Returns a local command that runs `command` on the remote machine's desktop.
    pub fn wrap_desktop_command(&mut self, command: &Command) -> Result<Command> {
        let to_string = |text: &std::ffi::OsStr| text.to_string_lossy().into_owned();
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let argv: Vec<_> = words.map(to_string).collect();
        let overrides = command
            .get_envs()
            .filter_map(|(name, value)| Some((to_string(name), to_string(value?))));
        let environment = self.prepare_command(overrides.collect(), command.get_current_dir())?;
        let script = match (self.os, &self.ownership) {
            (Os::Linux, _) => environment.build_linux_script(&argv),
            (Os::Windows, Ownership::Leased(_)) => {
                environment.build_windows_launch_script(&argv, Duration::ZERO)
            }
            (Os::Windows, _) => environment
                .build_windows_launch_script(&argv, self.deadline.remaining() + RESPONSE_TIMEOUT),
        };
        self.transport.build_command(&environment.tag, &script, &self.deadline)
    }

    /// Releases a cloud sandbox. Returns its remaining TTL, or `None` if it was stopped.
    pub fn release(&mut self, failed_test: Option<&str>) -> Result<Option<Duration>> {
        let Ownership::Leased(lease) = &mut self.ownership else { return Ok(None) };
        let ttl = lease.release(&mut *self.transport, failed_test)?;
        Ok((!ttl.is_zero()).then_some(ttl))
    }

    /// Allocates the next command's tag, and starts the reaper before the first command.
    fn prepare_command(
        &mut self,
        overrides: BTreeMap<String, String>,
        cwd: Option<&Path>,
    ) -> Result<CommandEnvironment> {
        if self.command_count == 0
            && self.os == Os::Linux
            && matches!(self.ownership, Ownership::External { .. })
        {
            let script = script::build_reaper_script(&self.tag_prefix);
            let mut command = self.transport.build_command(NO_TAG, &script, &self.deadline)?;
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            self.reaper =
                Some(Child::spawn(&mut command).map_err(map_to_infrastructure_error("run `ssh`"))?);
        }
        self.command_count += 1;
        let cwd = cwd.unwrap_or(&self.script_directory);
        let directory =
            cwd.strip_prefix(&self.script_directory).unwrap_or(cwd).display().to_string();
        Ok(CommandEnvironment {
            tag: format!("{}{}-", self.tag_prefix, self.command_count),
            variables: self.variables.clone().into_iter().chain(overrides).collect(),
            working_directory: if directory.is_empty() { ".".into() } else { directory },
        })
    }

    fn kill_tagged_processes(&mut self, tag: &str) -> Result<()> {
        self.transport.run_internal_script(
            "terminate the test's processes",
            &script::build_kill_script(self.os, tag),
        )
    }
}

impl Drop for RemoteMachine {
    /// If this fails, the reaper or the sandbox's TTL cleans up instead.
    fn drop(&mut self) {
        match self.ownership {
            Ownership::External { .. } if self.command_count > 0 => {
                drop(self.kill_tagged_processes(&self.tag_prefix.clone()));
            }
            _ => drop(self.release(None)),
        }
    }
}
