//! One test's exclusive use of a cloud sandbox, from provisioning to release.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::account::CloudAccount;
use super::provider::{Cloud, CloudSandbox, Details, Provider};
use crate::config::{Options, Os, SandboxOptions};
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result};
use crate::sandbox::display_lock::DisplayLock;
use crate::sandbox::registry::{SandboxLocation, SandboxRecord, SandboxRegistry};
use crate::sandbox::remote::script::build_kill_script;
use crate::sandbox::remote::transport::Transport;

/// How long a sandbox outlives its test's deadline if the run is killed.
const TTL_MARGIN: Duration = Duration::from_secs(60);

/// A persistent sandbox with a shorter remaining TTL could terminate before the connection is made.
const MIN_REUSE_TTL: Duration = Duration::from_secs(5);

pub enum ProvisionRequest {
    /// A sandbox from this image or template.
    New(Cloud, String),
    Existing(SandboxRecord),
}

impl ProvisionRequest {
    /// Requests a sandbox that another checkout started, and that has no record in this project.
    pub(in crate::sandbox) fn from_unregistered_id(cloud: Cloud, id: &str, image: &str) -> Self {
        let details = [("image".into(), image.into())].into();
        Self::Existing(SandboxRecord::new(
            id.into(),
            SandboxLocation::Cloud { provider: cloud.name().into(), details },
        ))
    }
}

pub(in crate::sandbox) struct Lease {
    is_reconnected: bool,
    boot_deadline: Instant,
    /// The TTL that a reconnected sandbox had left, which releasing it must not shorten.
    previous_ttl: Duration,
    record: SandboxRecord,
    provider: Box<dyn Provider>,
    registry: SandboxRegistry,
    options: SandboxOptions,
    is_released: bool,
    _lock: DisplayLock,
}

impl Lease {
    pub fn acquire(
        request: ProvisionRequest,
        options: &Options,
        account: &CloudAccount,
        registry: &SandboxRegistry,
        deadline: &Deadline,
    ) -> Result<(Self, Box<dyn Transport>)> {
        let create_lease = |record: SandboxRecord, lock, provider| Self {
            is_reconnected: false,
            boot_deadline: Instant::now(),
            previous_ttl: Duration::ZERO,
            record,
            provider,
            registry: registry.clone(),
            options: options.sandbox.clone(),
            is_released: false,
            _lock: lock,
        };
        let (cloud, image) = match request {
            ProvisionRequest::New(cloud, image) => (cloud, image),
            ProvisionRequest::Existing(record) => {
                let ((cloud, sandbox), id) =
                    (CloudSandbox::from_record(&record)?, record.id.clone());
                if let Some(expected) = options.machine.os.filter(|&os| os != sandbox.os()) {
                    let (actual, expected) = (sandbox.os().as_str(), expected.as_str());
                    return Err(Error::script(format!(
                        "The sandbox {id} runs {actual}, but `os` is {expected:?}."
                    )));
                }
                let provider = account.create_provider(cloud)?;
                let lock = DisplayLock::acquire(&id, deadline)?;
                let expires_at = record.expires_at.filter(|_| options.sandbox.keep_alive.is_none());
                let remaining = expires_at.and_then(|expires_at| {
                    expires_at.duration_since(Timestamp::now()).try_into().ok()
                });
                let mut lease = Self {
                    is_reconnected: true,
                    previous_ttl: remaining.unwrap_or_default(),
                    ..create_lease(record, lock, provider)
                };
                let transport = lease.connect(options, deadline)?.ok_or_else(|| {
                    Error::infrastructure(format!("The sandbox {id} has terminated."))
                        .with_help("Increase `keep_alive` to keep a sandbox running longer.")
                })?;
                return Ok((lease, transport));
            }
        };
        let spec = build_spec(&image, options);
        let candidates =
            if options.sandbox.new_sandbox { Vec::new() } else { registry.list_records()? };
        for record in candidates.into_iter().filter(|record| is_reusable(record, cloud, &spec)) {
            let Some(lock) = DisplayLock::try_acquire(&record.id)? else { continue };
            let mut lease = create_lease(record, lock, account.create_provider(cloud)?);
            // An unreachable sandbox is skipped, and terminates when its TTL expires.
            let transport = lease.connect(options, deadline).unwrap_or(None);
            deadline.check()?;
            if let Some(mut transport) = transport {
                let script = build_kill_script(lease.os(), &format!("{}-", lease.id()));
                transport
                    .run_internal_script("terminate the previous test's processes", &script)?;
                return Ok((lease, transport));
            }
        }

        let (provider, ttl) = (account.create_provider(cloud)?, compute_test_ttl(deadline));
        let (id, mut details) = provider.create_sandbox(&image, options, ttl)?;
        tracing::debug!(id, cloud = cloud.name(), ?ttl, "created a cloud sandbox");
        details.extend(spec);
        let lock = DisplayLock::acquire(&id, deadline)?;
        let record = SandboxRecord::new(
            id,
            SandboxLocation::Cloud { provider: cloud.name().into(), details },
        );
        let mut lease = Self {
            boot_deadline: get_instant_after(options.machine.boot_timeout),
            ..create_lease(record, lock, provider)
        };
        let result = lease.save_record(ttl).and_then(|()| lease.connect(options, deadline));
        let terminated_error = || {
            Error::infrastructure(format!("The sandbox {} terminated during startup.", lease.id()))
        };
        match result.and_then(|transport| transport.ok_or_else(terminated_error)) {
            Ok(transport) => Ok((lease, transport)),
            Err(error) => {
                // Report the first error. If stopping fails, the TTL terminates the sandbox.
                let _ = lease.stop_sandbox();
                Err(error)
            }
        }
    }

    pub fn id(&self) -> &str {
        &self.record.id
    }

    pub fn os(&self) -> Os {
        self.sandbox().os()
    }

    pub fn is_reconnected(&self) -> bool {
        self.is_reconnected
    }

    /// The time until which the sandbox may still be booting.
    pub fn boot_deadline(&self) -> Instant {
        self.boot_deadline
    }

    /// Returns the sandbox's remaining TTL, which is zero if it was stopped.
    pub fn release(
        &mut self,
        transport: &mut dyn Transport,
        failed_test: Option<&str>,
    ) -> Result<Duration> {
        if std::mem::replace(&mut self.is_released, true) {
            return Ok(Duration::ZERO);
        }
        let ttl = self.options.get_ttl(failed_test.is_some(), true).max(self.previous_ttl);
        if ttl.is_zero() || self.provider.set_ttl(self.sandbox(), transport, ttl).is_err() {
            return self.stop_sandbox().map(|()| Duration::ZERO);
        }
        self.record.failed_test = failed_test.map(Into::into).or(self.record.failed_test.take());
        self.save_record(ttl).map(|()| ttl)
    }

    /// Connects, and sets the TTL to cover the test's deadline. Returns `None` if the sandbox has terminated.
    fn connect(
        &mut self,
        options: &Options,
        deadline: &Deadline,
    ) -> Result<Option<Box<dyn Transport>>> {
        let Some(mut transport) =
            self.provider.connect(self.sandbox(), options, self.boot_deadline, deadline)?
        else {
            self.registry.remove_record(self.id());
            return Ok(None);
        };
        self.provider.set_ttl(self.sandbox(), &mut *transport, compute_test_ttl(deadline))?;
        self.save_record(compute_test_ttl(deadline))?;
        self.registry.set_last_id(self.id())?;
        Ok(Some(transport))
    }

    fn stop_sandbox(&self) -> Result<()> {
        self.provider.stop_sandbox(self.sandbox())?;
        self.registry.remove_record(self.id());
        Ok(())
    }

    /// The record always has an expiry time, so that a killed run's sandbox is then unlisted.
    fn save_record(&mut self, ttl: Duration) -> Result<()> {
        self.record.expires_at = Timestamp::now().checked_add(ttl).ok();
        self.registry.save_record(&self.record)
    }

    fn sandbox(&self) -> CloudSandbox<'_> {
        CloudSandbox::from_record(&self.record).expect("a lease's record has a known provider").1
    }
}

fn compute_test_ttl(deadline: &Deadline) -> Duration {
    deadline.remaining().saturating_add(TTL_MARGIN)
}

/// Returns the details that a persistent sandbox must match to be reused instead of a new one.
fn build_spec(image: &str, options: &Options) -> Details {
    let (machine, size) = (&options.machine, options.browser.resolution);
    let entries = [
        ("image", image.into()),
        ("os", machine.os.unwrap_or(Os::Linux).as_str().into()),
        ("instance", machine.sandbox_instance.clone().unwrap_or_default()),
        ("resolution", format!("{}x{}", size.width, size.height)),
    ];
    entries.map(|(name, value)| (name.into(), value)).into()
}

fn is_reusable(record: &SandboxRecord, cloud: Cloud, spec: &Details) -> bool {
    let matches_spec = |(actual_cloud, sandbox): (Cloud, CloudSandbox)| {
        actual_cloud == cloud && spec.iter().all(|(name, value)| sandbox.get_detail(name) == value)
    };
    record.failed_test.is_none()
        && record.expires_at.is_some_and(|expires_at| expires_at > Timestamp::now() + MIN_REUSE_TTL)
        && CloudSandbox::from_record(record).is_ok_and(matches_spec)
}
