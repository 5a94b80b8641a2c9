//! `tdscript sandbox`.

use std::path::PathBuf;

use jiff::Timestamp;

use super::invocation::{CommandResult, Invocation};
use super::output::{print_output, print_status};
use crate::config::Project;
use crate::daemon::{list_running_sandboxes, run_daemon, stop_sandbox};
use crate::error::{Error, Result};
use crate::event::{Diagnostic, escape_control_characters};
use crate::files::DATA_DIRECTORY;
use crate::report::format_duration;
use crate::sandbox::{CloudAccount, SandboxLocation, SandboxRecord, SandboxRegistry};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print one line for each persistent sandbox of the project
    List,
    /// Stop persistent sandboxes
    Stop {
        /// Sandbox ids [default: the last sandbox]
        ids: Vec<String>,
        /// Stop all sandboxes of the project
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Run the daemon of a persistent sandbox (internal)
    #[command(name = "keep", hide = true)]
    Daemon { data_directory: PathBuf },
}

pub fn execute_command(command: &Command, invocation: &Invocation) -> CommandResult {
    let registry = SandboxRegistry::new(&invocation.find_project_root().join(DATA_DIRECTORY));
    let sandboxes = match command {
        Command::Daemon { data_directory } => {
            return Ok(run_daemon(data_directory, print_output).map(|()| 0)?);
        }
        Command::Stop { ids, all: false } => find_sandboxes(ids, &registry)?,
        _ => list_running_sandboxes(&registry)?,
    };
    if sandboxes.is_empty() {
        print_status("No persistent sandbox is running.");
    }
    let mut first_error = None;
    for sandbox in &sandboxes {
        if let Command::List = command {
            print_output(&escape_control_characters(&format_sandbox(
                sandbox,
                registry.get_last_id().as_ref() == Some(&sandbox.id),
            )));
        } else {
            match stop_sandbox(sandbox, &registry, &create_account(sandbox, invocation)?) {
                Ok(()) => print_status(&format!("Stopped {}.", sandbox.id)),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
    }
    first_error.map_or(Ok(0), |error| Err(error.into()))
}

/// Loads the project for a cloud sandbox, since its credentials may be in `.env`.
fn create_account(
    sandbox: &SandboxRecord,
    invocation: &Invocation,
) -> Result<CloudAccount, Box<Diagnostic>> {
    let environment = match sandbox.location {
        SandboxLocation::Local { .. } => invocation.environment.clone(),
        SandboxLocation::Cloud { .. } => {
            Project::load(
                invocation.find_project_root(),
                &invocation.directory,
                &invocation.environment,
                &[],
            )?
            .environment
        }
    };
    Ok(CloudAccount { environment, runtime: Default::default() })
}

/// Empty `ids` selects the last sandbox, or the newest one if the last has stopped.
fn find_sandboxes(ids: &[String], registry: &SandboxRegistry) -> Result<Vec<SandboxRecord>> {
    let running_sandboxes = list_running_sandboxes(registry)?;
    let find_by_id = |id: &String| running_sandboxes.iter().find(|sandbox| sandbox.id == *id);
    if ids.is_empty() {
        let last =
            registry.get_last_id().and_then(|id| find_by_id(&id)).or(running_sandboxes.first());
        return Ok(last.into_iter().cloned().collect());
    }
    let to_unknown_id_error = |id| {
        Error::script(format!("Sandbox {id} is not running."))
            .with_help("`tdscript sandbox list` prints the running sandboxes.")
    };
    ids.iter().map(|id| find_by_id(id).cloned().ok_or_else(|| to_unknown_id_error(id))).collect()
}

fn format_sandbox(sandbox: &SandboxRecord, is_last: bool) -> String {
    let mut columns = vec![sandbox.id.clone()];
    if let SandboxLocation::Cloud { provider, .. } = &sandbox.location {
        columns.push(provider.clone());
    }
    columns.push(sandbox.expires_at.map_or("in use".into(), |expiry| {
        format!(
            "expires in {}",
            format_duration(expiry.duration_since(Timestamp::now()).as_millis_f64())
        )
    }));
    columns.extend(sandbox.failed_test.as_ref().map(|test| format!("failed: {test:?}")));
    columns.extend(is_last.then(|| "(last)".into()));
    columns.join("  ")
}
