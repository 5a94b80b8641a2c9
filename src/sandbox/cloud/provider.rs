//! The interface that each cloud implements.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::config::{Environment, Options, Os};
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::sandbox::registry::{SandboxLocation, SandboxRecord};
use crate::sandbox::remote::transport::Transport;

pub(super) trait Provider: Send {
    /// Starts a machine from `image` that terminates after `ttl`. Returns its id and details.
    fn create_sandbox(
        &self,
        image: &str,
        options: &Options,
        ttl: Duration,
    ) -> Result<(String, Details)>;

    /// Waits for the machine until `boot_deadline`. Returns `None` if it has terminated.
    fn connect(
        &self,
        sandbox: CloudSandbox,
        options: &Options,
        boot_deadline: Instant,
        deadline: &Deadline,
    ) -> Result<Option<Box<dyn Transport>>>;

    /// Makes the machine terminate after `ttl`, which may be shorter or longer than its current TTL.
    fn set_ttl(
        &self,
        sandbox: CloudSandbox,
        transport: &mut dyn Transport,
        ttl: Duration,
    ) -> Result<()>;

    /// Succeeds also if the machine has already terminated.
    fn stop_sandbox(&self, sandbox: CloudSandbox) -> Result<()>;
}

/// Provider-specific values that are stored in the sandbox's record for later runs.
pub(super) type Details = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cloud {
    Ec2,
    E2b,
}

impl Cloud {
    /// The value of `provider` in a sandbox record.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Ec2 => "ec2",
            Self::E2b => "e2b",
        }
    }
}

/// A borrowed view of a cloud sandbox's record.
#[derive(Clone, Copy)]
pub(super) struct CloudSandbox<'a> {
    pub id: &'a str,
    pub details: &'a Details,
}

impl<'a> CloudSandbox<'a> {
    pub fn from_record(record: &'a SandboxRecord) -> Result<(Cloud, Self)> {
        let id = record.id.as_str();
        let sandbox = match &record.location {
            SandboxLocation::Cloud { provider, details } => [Cloud::Ec2, Cloud::E2b]
                .into_iter()
                .find(|cloud| cloud.name() == provider)
                .map(|cloud| (cloud, Self { id, details })),
            SandboxLocation::Local { .. } => None,
        };
        sandbox.ok_or_else(|| {
            Error::infrastructure(format!(
                "The sandbox {id} has no supported cloud provider (ec2 or e2b)."
            ))
        })
    }

    /// Returns an empty string if there is no detail called `name`.
    pub fn get_detail(self, name: &str) -> &'a str {
        self.details.get(name).map_or("", String::as_str)
    }

    pub fn os(self) -> Os {
        if self.get_detail("os") == Os::Windows.as_str() { Os::Windows } else { Os::Linux }
    }
}

/// Returns the trimmed value of the variable `name`, unless it is unset or blank.
pub(super) fn get_variable<'a>(environment: &'a Environment, name: &str) -> Option<&'a str> {
    environment.get(name).map(str::trim).filter(|value| !value.is_empty())
}

pub(super) fn build_tags(options: &Options) -> BTreeMap<&str, &str> {
    let user_tags = options.machine.sandbox_tags.iter().map(|(name, value)| (&**name, &*value.0));
    user_tags.chain([("created-by", "tdscript")]).collect()
}
