//! `tdscript check`.

use std::path::PathBuf;

use super::invocation::{CommandResult, Invocation, OptionFlags};
use super::output::print_status;
use crate::event::Level;
use crate::report::format_count;

#[derive(clap::Args)]
pub struct Arguments {
    /// Scripts, or directories to search for scripts [default: .]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    option_flags: OptionFlags,
}

pub fn check_scripts(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let result = invocation.create_runner(&arguments.option_flags).check(&arguments.paths)?;
    if result.files == 0 {
        print_status("No scripts found.");
        return Ok(4);
    }
    for diagnostic in &result.diagnostics {
        print_status(&diagnostic.render(true));
    }
    let (errors, warnings) = (result.count(Level::Error), result.count(Level::Warning));
    let summary = match (errors, warnings) {
        (0, 0) => "no problems".into(),
        _ => format!("{}, {}", format_count(errors, "error"), format_count(warnings, "warning")),
    };
    let (files, tests) = (format_count(result.files, "file"), format_count(result.tests, "test"));
    print_status(&format!("Checked {files} with {tests}: {summary}."));
    Ok(if errors > 0 { 2 } else { 0 })
}
