//! `tdscript lsp`.

use std::path::Path;

use super::invocation::{CommandResult, Invocation, OptionFlags};

#[derive(clap::Args)]
pub struct Arguments {
    /// Has no effect. Some editors pass it to every server
    #[arg(long)]
    stdio: bool,
    #[command(flatten)]
    option_flags: OptionFlags,
}

/// As the protocol requires, the exit code is 1 unless the editor requested a shutdown.
pub fn start_server(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let create_runner = |directory: &Path| {
        let mut invocation = invocation.clone();
        invocation.directory = directory.into();
        invocation.create_runner(&arguments.option_flags)
    };
    let has_shut_down = crate::lsp::serve_stdio(&invocation.directory, create_runner)?;
    Ok(u8::from(!has_shut_down))
}
