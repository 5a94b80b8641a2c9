//! Options for running on a remote machine: an existing one, or a cloud sandbox created for the test.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use super::macros::{choices, options};
use super::setting::Text;

options! {
    pub struct MachineOptions {
        /// The operating system that `exec` and `launch` run on. Defaults to the local one, or to
        /// `"linux"` on a remote machine. Environment variable: `TD_OS`.
        os: Option<Os> = None,
        /// An existing machine to run on: an IP address, a host name or an alias from your SSH
        /// config, optionally prefixed with `user@`.
        ip: Option<String> = None,
        /// SSH settings for the `ip` machine or the EC2 instance.
        ssh: SshOptions = SshOptions::default(),
        /// VNC settings for the remote machine's screen. The password is read from `TD_VNC_PASSWORD`.
        vnc: VncOptions = VncOptions::default(),
        /// Starts an EC2 instance from this AMI, using your `aws` CLI.
        sandbox_ami: Option<String> = None,
        /// The EC2 instance type. Defaults to `"t3.medium"`.
        sandbox_instance: Option<String> = None,
        /// Region and network settings for the EC2 instance.
        ec2: Ec2Options = Ec2Options::default(),
        /// Starts an E2B sandbox from this template, using `E2B_API_KEY`. Environment variable:
        /// `TD_E2B_TEMPLATE_ID`.
        e2b_template_id: Option<String> = None,
        /// Tags for a cloud sandbox, in addition to `created-by`.
        sandbox_tags: BTreeMap<String, Text> = BTreeMap::new(),
        /// Timeout for a new cloud sandbox to boot and make its screen available.
        boot_timeout: Duration = Duration::from_secs(300),
    }
}

choices! {
    pub enum Os {
        Linux = "linux",
        Windows = "windows",
    }
}

options! {
    pub struct SshOptions {
        /// The user name. Defaults to your SSH config; on EC2, to `"ubuntu"`, or `"Administrator"` on Windows.
        user: Option<String> = None,
        /// The SSH port. Defaults to your SSH config.
        port: Option<NonZeroU16> = None,
        /// The private key file for `ip`. Defaults to your SSH config and SSH agent.
        key: Option<PathBuf> = None,
        /// The file that contains the host key of `ip`, instead of `~/.ssh/known_hosts`.
        known_hosts: Option<PathBuf> = None,
        /// The SSH config file to read instead of `~/.ssh/config`.
        config: Option<PathBuf> = None,
    }
}

options! {
    pub struct VncOptions {
        /// The VNC server's port.
        port: NonZeroU16 = const { NonZeroU16::new(5900).unwrap() },
        /// Whether to tunnel VNC through SSH. `false` connects directly to `ip`, without encryption.
        tunnel: bool = true,
        /// The X display that the VNC server exports. By default it is derived from `port`: `":1"` for 5901.
        display: Option<String> = None,
    }
}

options! {
    pub struct Ec2Options {
        /// The AWS region. Defaults to your AWS configuration.
        region: Option<String> = None,
        /// The subnet ID. Defaults to a subnet of the default VPC.
        subnet: Option<String> = None,
        /// Security group IDs. The groups must allow SSH from the machine that runs tdscript.
        security_groups: Vec<String> = Vec::new(),
        /// Whether to connect to the instance's private IP address even if it has a public one.
        private_ip: bool = false,
    }
}

impl VncOptions {
    /// Returns `display`, or else the display that corresponds to `port`.
    pub fn get_x_display(&self) -> String {
        let number = self.port.get().checked_sub(5900).filter(|number| *number < 100);
        self.display.clone().unwrap_or_else(|| format!(":{}", number.unwrap_or(0)))
    }
}

impl MachineOptions {
    /// Returns the name of the operating system that renders the test's screen.
    pub fn get_os_name(&self) -> &'static str {
        self.os.map_or(std::env::consts::OS, Os::as_str)
    }
}
