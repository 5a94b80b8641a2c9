//! The sandboxes that a run leases between its tests, and the selection of one for the next test.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::lease::{Availability, Lease};
use crate::config::{Project, SandboxOptions};
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result};
use crate::event::Emitter;
use crate::files::DATA_DIRECTORY;
use crate::sandbox::SandboxRegistry;

/// Limit for `debug_on_failure`, so that a failing suite does not leave one browser for each test.
const MAX_DEBUG_SANDBOXES: usize = 5;
/// Maximum wait for a sandbox that another client has leased.
const LEASE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct SandboxPool {
    /// The `tdscript` executable that runs daemons. If `None`, `PATH` is searched.
    daemon_executable: Option<PathBuf>,
    idle_sandboxes: Mutex<Vec<LeasedSandbox>>,
    failure_count: AtomicUsize,
}

pub struct LeasedSandbox {
    pub lease: Lease,
    /// The key of the shared browser session that the sandbox hosts.
    pub session_key: Option<String>,
    /// Its id has been reported to the user.
    pub is_announced: bool,
    options: SandboxOptions,
    data_directory: PathBuf,
    worker_id: ThreadId,
}

impl SandboxPool {
    pub fn new(daemon_executable: Option<PathBuf>) -> Self {
        Self {
            daemon_executable,
            idle_sandboxes: Mutex::default(),
            failure_count: AtomicUsize::new(0),
        }
    }

    /// A worker's tests reuse one sandbox, so a run starts at most one for each worker.
    pub(super) fn acquire_sandbox(
        &self,
        options: &SandboxOptions,
        session_key: Option<&str>,
        project: &Project,
        deadline: &Deadline,
    ) -> Result<LeasedSandbox> {
        let (data_directory, worker_id) =
            (project.root.join(DATA_DIRECTORY), std::thread::current().id());
        let registry = SandboxRegistry::new(&data_directory);
        let lease = if options.is_reconnecting() {
            let id =
                options.sandbox_id.clone().or_else(|| registry.get_last_id()).ok_or_else(|| {
                    Error::infrastructure("There is no sandbox to reconnect to.").with_help(
                        "Create a persistent sandbox with `keep_alive` or `debug_on_failure`.",
                    )
                })?;
            let expiry = get_instant_after(LEASE_TIMEOUT);
            loop {
                // Another test of this run may hold the lease and return it to the pool.
                if let Some(sandbox) = self.take_idle(|sandbox| sandbox.lease.id == id) {
                    return Ok(sandbox);
                }
                if let Some(lease) = poll_lease(&registry, &id, expiry, deadline)? {
                    break lease;
                }
            }
        } else {
            let is_compatible = |sandbox: &LeasedSandbox| {
                sandbox.options == *options && sandbox.data_directory == data_directory
            };
            let has_session = |sandbox: &LeasedSandbox| {
                session_key.is_some() && sandbox.session_key.as_deref() == session_key
            };
            // A worker switches from a shared session only after all of that session's tests.
            let is_reusable = |sandbox: &LeasedSandbox| {
                sandbox.lease.state.failed_test.is_none()
                    && (sandbox.session_key.is_none() || sandbox.worker_id == worker_id)
            };
            let idle_sandbox =
                self.take_idle(|sandbox| is_compatible(sandbox) && has_session(sandbox)).or_else(
                    || self.take_idle(|sandbox| is_compatible(sandbox) && is_reusable(sandbox)),
                );
            if let Some(sandbox) = idle_sandbox {
                return Ok(LeasedSandbox { worker_id, ..sandbox });
            }
            let existing_lease =
                if options.new_sandbox { None } else { acquire_unused_sandbox(&registry)? };
            match existing_lease {
                Some(lease) => lease,
                None => Lease::start_daemon(
                    &self.find_executable(project)?,
                    &data_directory,
                    &project.environment,
                )?,
            }
        };
        tracing::debug!(id = lease.id, "leased persistent sandbox");
        let options = options.clone();
        Ok(LeasedSandbox {
            lease,
            session_key: None,
            is_announced: false,
            options,
            data_directory,
            worker_id,
        })
    }

    pub(super) fn return_sandbox(&self, sandbox: LeasedSandbox) {
        self.idle_sandboxes.lock().push(sandbox);
    }

    /// Returns whether the sandbox of one more failed test may persist. If not, emits a notice.
    pub fn reserve_debug_slot(&self, emitter: &Emitter) -> bool {
        let is_reserved = self.failure_count.fetch_add(1, Ordering::Relaxed) < MAX_DEBUG_SANDBOXES;
        if !is_reserved {
            emitter.emit_notice(format!(
                "`debug_on_failure` keeps the sandboxes of only the first {MAX_DEBUG_SANDBOXES} failed tests."
            ));
        }
        is_reserved
    }

    /// Makes `sandbox` the target of `reconnect`. A failed test's sandbox takes precedence.
    pub(super) fn mark_as_last(&self, sandbox: &LeasedSandbox) -> Result<()> {
        let state = &sandbox.lease.state;
        let has_precedence =
            state.failed_test.is_some() || self.failure_count.load(Ordering::Relaxed) == 0;
        match has_precedence && !state.ttl.is_zero() {
            true => SandboxRegistry::new(&sandbox.data_directory).set_last_id(&sandbox.lease.id),
            false => Ok(()),
        }
    }

    fn take_idle(&self, predicate: impl Fn(&LeasedSandbox) -> bool) -> Option<LeasedSandbox> {
        let mut idle_sandboxes = self.idle_sandboxes.lock();
        idle_sandboxes.iter().position(predicate).map(|index| idle_sandboxes.remove(index))
    }

    fn find_executable(&self, project: &Project) -> Result<PathBuf> {
        self.daemon_executable.clone().or_else(|| project.environment.find_program("tdscript")).ok_or_else(
            || {
                Error::infrastructure(
                    "A persistent sandbox requires the `tdscript` executable, which is not on PATH.",
                )
                .with_help("Install it, or pass its path to `Runner::keeper`.")
            },
        )
    }
}

fn acquire_unused_sandbox(registry: &SandboxRegistry) -> Result<Option<Lease>> {
    let records =
        registry.list_records()?.into_iter().filter(|record| record.failed_test.is_none());
    let mut leases = records.filter_map(|record| match Lease::acquire(&record) {
        Availability::Acquired(lease) => Some(*lease),
        _ => None,
    });
    Ok(leases.find(|lease| lease.state.failed_test.is_none()))
}

/// If the sandbox is in use, sleeps for one poll interval and returns `None`.
fn poll_lease(
    registry: &SandboxRegistry,
    id: &str,
    expiry: Instant,
    deadline: &Deadline,
) -> Result<Option<Lease>> {
    match registry.load_record(id)?.as_ref().map_or(Availability::Stopped, Lease::acquire) {
        Availability::Acquired(lease) => Ok(Some(*lease)),
        Availability::Stopped => Err(Error::infrastructure(format!("Sandbox {id} is not running."))
            .with_help(
                "`tdscript sandbox list` prints the running sandboxes. `keep_alive` sets their lifetime.",
            )),
        Availability::InUse => {
            let poll_interval = deadline.get_poll_interval(expiry)?.ok_or_else(|| {
                let timeout_ms = LEASE_TIMEOUT.as_millis();
                Error::infrastructure(format!("Timed out after {timeout_ms} ms: sandbox {id} is in use."))
                    .with_help("Stop the run or the `tdscript repl` that is using it.")
            })?;
            std::thread::sleep(poll_interval);
            Ok(None)
        }
    }
}
