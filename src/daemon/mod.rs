//! Persistent local sandboxes. Each is a daemon process that runs a browser and owns the liveness
//! pipes of a desktop's processes. One test at a time leases it. The session of `tdscript eval`
//! is a daemon process too.

mod eval_socket;
mod lease;
mod pool;
mod protocol;
mod server;
mod session;
mod spawn;

pub use eval_socket::{EvalConnection, EvalListener};
pub use pool::SandboxPool;
pub use server::run_daemon;
pub use session::{SandboxSession, format_persistence_notice};

use crate::error::Result;
use crate::sandbox::{CloudAccount, SandboxLocation, SandboxRecord, SandboxRegistry};

/// Returns the project's running sandboxes, newest first, and removes stale records.
pub fn list_running_sandboxes(registry: &SandboxRegistry) -> Result<Vec<SandboxRecord>> {
    let mut records = registry.list_records()?;
    records.retain(|record| {
        let is_running = match &record.location {
            SandboxLocation::Local { socket } => lease::is_daemon_running(socket),
            SandboxLocation::Cloud { .. } => {
                record.expires_at.is_none_or(|expiry| expiry > jiff::Timestamp::now())
            }
        };
        if !is_running {
            registry.remove_record(&record.id);
        }
        is_running
    });
    Ok(records)
}

/// Stops a sandbox, even if it is leased.
pub fn stop_sandbox(
    record: &SandboxRecord,
    registry: &SandboxRegistry,
    account: &CloudAccount,
) -> Result<()> {
    match &record.location {
        SandboxLocation::Local { socket } => lease::stop_daemon(socket),
        SandboxLocation::Cloud { .. } => {
            account.stop_sandbox(record).map(|()| registry.remove_record(&record.id))?
        }
    }
    Ok(())
}
