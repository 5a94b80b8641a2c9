//! Creates the provider for a cloud.

use super::e2b::E2b;
use super::ec2::Ec2;
use super::provider::{Cloud, CloudSandbox, Provider};
use crate::config::Environment;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::sandbox::registry::SandboxRecord;

/// The environment that holds the providers' credentials, and the runtime for their requests.
#[derive(Clone)]
pub struct CloudAccount {
    pub environment: Environment,
    pub runtime: Runtime,
}

impl CloudAccount {
    /// Terminates the cloud sandbox of `record` immediately.
    pub fn stop_sandbox(&self, record: &SandboxRecord) -> Result<()> {
        let (cloud, sandbox) = CloudSandbox::from_record(record)?;
        self.create_provider(cloud)?.stop_sandbox(sandbox)
    }

    pub(super) fn create_provider(&self, cloud: Cloud) -> Result<Box<dyn Provider>> {
        Ok(match cloud {
            Cloud::Ec2 => Box::new(Ec2::new(&self.environment)?),
            Cloud::E2b => Box::new(E2b::new(&self.environment, &self.runtime)?),
        })
    }
}
