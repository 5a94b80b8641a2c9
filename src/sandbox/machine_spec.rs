//! Determines which remote machine, if any, a test's options specify.

use super::cloud::{Cloud, ProvisionRequest};
use super::registry::{SandboxLocation, SandboxRegistry};
use crate::config::{MachineOptions, Options, Os};
use crate::error::{Error, Result};

pub enum MachineSpec {
    Running { destination: String, host: String },
    Cloud(ProvisionRequest),
}

impl MachineSpec {
    /// Returns `None` for the local machine.
    pub fn from_options(options: &Options, registry: &SandboxRegistry) -> Result<Option<Self>> {
        let (machine, sandbox) = (&options.machine, &options.sandbox);
        check_conflicts(machine)?;
        if let Some(ip) = &machine.ip {
            if sandbox.may_outlive_run() {
                return Err(Error::script("The machine at `ip` is not a sandbox, so it cannot be made persistent.")
                    .with_help("Remove `keep_alive`, `reconnect`, `sandbox_id`, `new_sandbox` and `debug_on_failure`."));
            }
            return Ok(Some(Self::Running {
                destination: ip.clone(),
                host: parse_host(ip)?.into(),
            }));
        }
        let cloud = (machine.sandbox_ami.clone().map(|image| (Cloud::Ec2, image)))
            .or(machine.e2b_template_id.clone().map(|image| (Cloud::E2b, image)));
        let id = sandbox
            .sandbox_id
            .clone()
            .or_else(|| registry.get_last_id())
            .filter(|_| sandbox.is_reconnecting());
        let record = id.as_deref().map(|id| registry.load_record(id)).transpose()?.flatten();
        let request = match (
            record.filter(|record| matches!(record.location, SandboxLocation::Cloud { .. })),
            cloud,
        ) {
            (Some(record), _) => ProvisionRequest::Existing(record),
            (None, Some((cloud, image))) => match (&sandbox.sandbox_id, cloud) {
                (None, _) if sandbox.reconnect => {
                    return Err(Error::infrastructure(
                        "There is no cloud sandbox to reconnect to.",
                    )
                    .with_help(
                        "Run once without `reconnect`, with a sufficiently long `keep_alive`.",
                    ));
                }
                (None, _) => ProvisionRequest::New(cloud, image),
                (Some(id), Cloud::E2b) => ProvisionRequest::from_unregistered_id(cloud, id, &image),
                (Some(id), Cloud::Ec2) => {
                    return Err(Error::infrastructure(format!("This project has no SSH key for the sandbox {id}."))
                        .with_help("The sandbox has terminated, or another checkout started it: see `tdscript sandbox list`."));
                }
            },
            (None, None) if machine.os == Some(Os::Windows) => {
                return Err(Error::infrastructure(
                    "`os` is \"windows\", but no Windows machine is configured.",
                )
                .with_help(
                    "Set `ip` to a running machine with SSH and VNC, or `sandbox_ami` to an EC2 image.",
                ));
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(Self::Cloud(request)))
    }
}

fn check_conflicts(options: &MachineOptions) -> Result<()> {
    let (ip, ec2, e2b) =
        (options.ip.is_some(), options.sandbox_ami.is_some(), options.e2b_template_id.is_some());
    let conflicts = [
        (
            ip && (ec2 || e2b) || ec2 && e2b,
            "Set only one of `ip`, `sandbox_ami` and `e2b_template_id`.",
        ),
        (
            !ec2 && options.sandbox_instance.is_some(),
            "`sandbox_instance` requires `sandbox_ami`, the image to start.",
        ),
        (
            e2b && options.os == Some(Os::Windows),
            "An E2B sandbox runs Linux. For Windows, set `ip` or `sandbox_ami`.",
        ),
        (!ip && !options.vnc.tunnel, "`vnc.tunnel` can be false only with `ip`."),
    ];
    conflicts
        .iter()
        .find(|(is_conflict, _)| *is_conflict)
        .map_or(Ok(()), |(_, message)| Err(Error::script(*message)))
}

/// Errors omit the value of `ip`, because it may contain a password.
fn parse_host(ip: &str) -> Result<&str> {
    let (user, host) = ip.rsplit_once('@').unwrap_or(("", ip));
    let has_valid_characters = |text: &str| {
        text.chars().all(|character| character.is_alphanumeric() || "._-@\\".contains(character))
    };
    let is_host = host.parse::<std::net::Ipv6Addr>().is_ok()
        || !host.is_empty() && has_valid_characters(host);
    if is_host && has_valid_characters(user) && !ip.starts_with('-') && !host.starts_with('-') {
        return Ok(host);
    }
    Err(Error::script("`ip` must be an address or a host name, with an optional `user@` prefix.")
        .with_help(
            "Set ports in `ssh.port` and `vnc.port`, and the VNC password in TD_VNC_PASSWORD.",
        ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_host_with_optional_user() {
        for (ip, host) in
            [("10.0.0.5", "10.0.0.5"), ("CORP\\qa@win-1.lan", "win-1.lan"), ("qa@::1", "::1")]
        {
            assert_eq!(parse_host(ip).unwrap(), host);
        }
        for ip in ["", "box:22", "vnc://box", "qa:hunter2@box", "-v", "a b"] {
            assert!(!parse_host(ip).unwrap_err().message().contains("hunter2"));
        }
    }
}
