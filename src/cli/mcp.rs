//! `tdscript mcp`, and the flags that `eval` shares with it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::invocation::{CommandResult, Invocation, OptionFlags};
use super::signals;
use crate::error::Error;
use crate::runner::{Runner, serve_tools};
use crate::script::Capability;

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory in the project
    #[arg(default_value = ".")]
    directory: PathBuf,
    #[command(flatten)]
    session_flags: SessionFlags,
}

#[derive(clap::Args, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionFlags {
    /// Allow `exec`, `launch`, desktops and the options that start programs
    #[arg(long)]
    allow_exec: bool,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    #[command(flatten)]
    option_flags: OptionFlags,
}

impl SessionFlags {
    /// Returns a runner whose directory is the project's root.
    pub fn create_runner(&self, invocation: &Invocation) -> Runner {
        let mut invocation = invocation.clone();
        invocation.directory = invocation.find_project_root().into();
        let runner = invocation.create_runner(&self.option_flags);
        let runner = if self.headed { runner.option("headless", false) } else { runner };
        if self.allow_exec { runner } else { runner.deny(Capability::Exec) }
    }
}

pub fn start_server(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let mut invocation = invocation.clone();
    let directory = dunce::canonicalize(invocation.directory.join(&arguments.directory));
    invocation.directory = directory.ok().filter(|path| path.is_dir()).ok_or_else(|| {
        Error::script(format!("{} is not a directory.", arguments.directory.display()))
    })?;
    // Some clients start their servers there, and it would confine nothing.
    if invocation.find_project_root().parent().is_none() {
        let error = Error::script("The project cannot be the file system's root.");
        return Err(error
            .with_help("Pass the project's directory: `tdscript mcp DIRECTORY`.")
            .into());
    }
    let (runner, shutdown) =
        (arguments.session_flags.create_runner(&invocation), signals::cancel_on_signal()?);
    serve_tools(runner, |calls| crate::mcp::serve_stdio(calls, shutdown))??;
    Ok(0)
}
