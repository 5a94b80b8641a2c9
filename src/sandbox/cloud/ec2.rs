//! EC2, through the user's `aws` CLI, so that all of its authentication methods work.
//!
//! EC2 has no TTL. An instance is configured to terminate on shutdown, and its user data starts a
//! watchdog that shuts it down at the time stored in a file.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use base64::Engine;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::provider::{CloudSandbox, Details, Provider, build_tags, get_variable};
use crate::config::{Environment, Options, Os, SshOptions};
use crate::deadline::Deadline;
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::files::{read_text, write_private};
use crate::process::{Output, run_to_completion};
use crate::sandbox::remote::script::quote_powershell;
use crate::sandbox::remote::ssh::{SshKeys, SshTransport};
use crate::sandbox::remote::transport::Transport;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const UNKNOWN_INSTANCE: &str = "InvalidInstanceID.NotFound";

pub(super) struct Ec2 {
    aws: PathBuf,
    environment: Environment,
}

struct KeyPair {
    private: String,
    public: String,
}

impl Ec2 {
    pub fn new(environment: &Environment) -> Result<Self> {
        let aws = environment.find_program("aws").ok_or_else(|| {
            Error::infrastructure("An EC2 sandbox requires `aws`, which is not on PATH.")
                .with_help("Install the AWS CLI and configure its credentials.")
        })?;
        Ok(Self { aws, environment: environment.clone() })
    }

    fn run_aws(&self, details: &Details, arguments: &[&str], deadline: &Deadline) -> Result<Value> {
        let mut command = Command::new(&self.aws);
        command.env_clear().envs(self.environment.iter()).env("AWS_PAGER", "");
        command.arg("ec2").args(arguments).args(["--output=json", "--cli-connect-timeout=10"]);
        command.args(details.get("region").map(|region| format!("--region={region}")));
        let build_error = |reason: &str| {
            Error::infrastructure(format!("`aws ec2 {}` failed: {reason}", arguments[0]))
        };
        match run_to_completion(&mut command, COMMAND_TIMEOUT, deadline) {
            Ok(Output { code: 0, stdout, .. }) => {
                serde_json::from_str(&stdout).map_err(|cause| build_error(&cause.to_string()))
            }
            Ok(Output { stderr, .. }) => Err(build_error(stderr.trim())),
            Err(cause) if cause.is_fatal() => Err(cause),
            Err(_) => {
                Err(build_error(&format!("timed out after {} s.", COMMAND_TIMEOUT.as_secs())))
            }
        }
    }

    fn generate_key_pair(&self, path: &Path) -> Result<KeyPair> {
        let mut command = Command::new("ssh-keygen");
        command.envs(self.environment.iter());
        command.args(["-q", "-t", "ed25519", "-N", "", "-C", "tdscript", "-f"]).arg(path);
        let Output { code, stderr, .. } =
            run_to_completion(&mut command, COMMAND_TIMEOUT, &Deadline::unlimited())?;
        if code != 0 {
            return Err(map_to_infrastructure_error("generate an SSH key")(stderr.trim()));
        }
        let read = |path: &Path| read_text(path, 1 << 20);
        Ok(KeyPair {
            private: read(path)?,
            public: read(&path.with_extension("pub"))?.trim().into(),
        })
    }

    /// Waits for the instance to be running and returns its IP address, or `None` if it has terminated.
    fn wait_for_address(
        &self,
        sandbox: CloudSandbox,
        boot_deadline: Instant,
        deadline: &Deadline,
    ) -> Result<Option<String>> {
        loop {
            let is_timed_out = Instant::now() >= boot_deadline;
            let arguments = ["describe-instances", "--instance-ids", sandbox.id];
            let response = match self.run_aws(sandbox.details, &arguments, deadline) {
                // The EC2 API is eventually consistent, so a new instance may be unknown at first.
                Err(error) if error.message().contains(UNKNOWN_INSTANCE) => Value::Null,
                response => response?,
            };
            let instance = &response["Reservations"][0]["Instances"][0];
            let public = instance["PublicIpAddress"]
                .as_str()
                .filter(|_| sandbox.get_detail("private_ip") != "true");
            match (instance["State"]["Name"].as_str(), is_timed_out) {
                (Some("running"), _) => {
                    return Ok(public.or(instance["PrivateIpAddress"].as_str()).map(Into::into));
                }
                (Some("pending") | None, false) => deadline.sleep(POLL_INTERVAL)?,
                (Some("pending"), true) => {
                    let message =
                        format!("The instance {} did not start within `boot_timeout`.", sandbox.id);
                    return Err(Error::infrastructure(message));
                }
                _ => return Ok(None),
            }
        }
    }
}

impl Provider for Ec2 {
    fn create_sandbox(
        &self,
        image: &str,
        options: &Options,
        ttl: Duration,
    ) -> Result<(String, Details)> {
        let (machine, os) = (&options.machine, options.machine.os.unwrap_or(Os::Linux));
        let temp_directory = tempfile::tempdir()
            .map_err(map_to_infrastructure_error("create a temporary directory"))?;
        let [client, host, request_file] =
            ["client", "host", "request.json"].map(|name| temp_directory.path().join(name));
        let (client, host) = (self.generate_key_pair(&client)?, self.generate_key_pair(&host)?);
        let default_user = if os == Os::Windows { "Administrator" } else { "ubuntu" };
        let user = machine.ssh.user.as_deref().unwrap_or(default_user);
        let expires_at = Timestamp::now().saturating_add(ttl).unwrap_or(Timestamp::MAX).as_second();
        let user_data = temp_directory.path().join("user-data");
        write_private(
            &user_data,
            build_user_data(os, user, &client.public, &host, expires_at).as_bytes(),
        )?;

        let mut tags = build_tags(options);
        tags.entry("Name").or_insert("tdscript sandbox");
        let tags: Vec<_> =
            tags.iter().map(|(key, value)| json!({ "Key": key, "Value": value })).collect();
        let tag_specifications =
            ["instance", "volume"].map(|kind| json!({ "ResourceType": kind, "Tags": tags }));
        let mut request = json!({
            "ImageId": image,
            "InstanceType": machine.sandbox_instance.as_deref().unwrap_or("t3.medium"),
            "InstanceInitiatedShutdownBehavior": "terminate",
            "MetadataOptions": { "HttpTokens": "required" },
            "TagSpecifications": tag_specifications,
        });
        if let Some(subnet) = &machine.ec2.subnet {
            request["SubnetId"] = json!(subnet);
        }
        if !machine.ec2.security_groups.is_empty() {
            request["SecurityGroupIds"] = json!(machine.ec2.security_groups);
        }
        write_private(&request_file, request.to_string().as_bytes())?;

        let mut details: Details = [
            ("user", user.into()),
            ("key", client.private),
            ("host_key", host.public),
            ("private_ip", machine.ec2.private_ip.to_string()),
        ]
        .map(|(name, value)| (name.into(), value))
        .into();
        let variables =
            ["AWS_REGION", "AWS_DEFAULT_REGION"].map(|name| get_variable(&self.environment, name));
        let region = machine.ec2.region.as_deref().or(variables[0]).or(variables[1]);
        details.extend(region.map(|region| ("region".into(), region.into())));
        let [request, user_data] =
            [request_file, user_data].map(|path| format!("file://{}", path.display()));
        let arguments = ["run-instances", "--cli-input-json", &request, "--user-data", &user_data];
        // Not cancellable: an interrupted call could start an instance whose id is never recorded.
        let response = self.run_aws(&details, &arguments, &Deadline::unlimited())?;
        let id = response["Instances"][0]["InstanceId"].as_str();
        Ok((
            id.ok_or_else(|| Error::infrastructure("EC2's response contains no `InstanceId`."))?
                .into(),
            details,
        ))
    }

    fn connect(
        &self,
        sandbox: CloudSandbox,
        options: &Options,
        boot_deadline: Instant,
        deadline: &Deadline,
    ) -> Result<Option<Box<dyn Transport>>> {
        let Some(address) = self.wait_for_address(sandbox, boot_deadline, deadline)? else {
            return Ok(None);
        };
        let keys = SshKeys {
            private: sandbox.get_detail("key").into(),
            host: sandbox.get_detail("host_key").into(),
        };
        let settings = SshOptions {
            user: Some(sandbox.get_detail("user").into()),
            ..options.machine.ssh.clone()
        };
        let mut ssh =
            SshTransport::new(&address, sandbox.os(), &settings, Some(keys), &self.environment)?;
        // Until its user data has run, an instance rejects the client key and presents a different host key.
        while let Err(error) = ssh.connect(deadline) {
            deadline.check()?;
            if Instant::now() >= boot_deadline {
                return Err(error.with_help(
                    "The security group must allow SSH from this host, and the image must run its user data.",
                ));
            }
            deadline.sleep(POLL_INTERVAL)?;
        }
        Ok(Some(Box::new(ssh)))
    }

    fn set_ttl(
        &self,
        sandbox: CloudSandbox,
        transport: &mut dyn Transport,
        ttl: Duration,
    ) -> Result<()> {
        let seconds = ttl.as_secs_f64().ceil();
        let script = match sandbox.os() {
            Os::Linux => format!("echo $(($(date +%s) + {seconds})) >~/.tdscript-deadline"),
            Os::Windows => format!(
                "Set-Content \"$env:ProgramData/tdscript-deadline\" ([DateTimeOffset]::UtcNow.ToUnixTimeSeconds() + {seconds})"
            ),
        };
        transport.run_internal_script("set the sandbox's TTL", &script)
    }

    fn stop_sandbox(&self, sandbox: CloudSandbox) -> Result<()> {
        let arguments = ["terminate-instances", "--instance-ids", sandbox.id];
        match self.run_aws(sandbox.details, &arguments, &Deadline::unlimited()) {
            Err(error) if !error.message().contains(UNKNOWN_INSTANCE) => Err(error),
            _ => Ok(()),
        }
    }
}

/// Builds the user data. It installs the host key, so that even the first connection is verified.
fn build_user_data(
    os: Os,
    user: &str,
    client_key: &str,
    host: &KeyPair,
    expires_at: i64,
) -> String {
    match os {
        Os::Linux => {
            let watchdog = include_str!("watchdog.sh");
            let config = json!({
                "bootcmd": [["setsid", "-f", "sh", "-c", watchdog, "tdscript-watchdog", user, expires_at.to_string()]],
                "users": ["default", { "name": user, "ssh_authorized_keys": [client_key] }],
                "ssh_keys": { "ed25519_private": host.private, "ed25519_public": host.public },
            });
            format!("#cloud-config\n{config:#}\n")
        }
        Os::Windows => format!(
            "<powershell>\n$expiresAt = {expires_at}; $clientKey = {}; $hostKey = '{}'\n{}</powershell>\n",
            quote_powershell(client_key),
            base64::engine::general_purpose::STANDARD.encode(&host.private),
            include_str!("first-boot.ps1")
        ),
    }
}
