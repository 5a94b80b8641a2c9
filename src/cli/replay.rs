//! `tdscript replay`.

use std::path::{Path, PathBuf};

use super::invocation::{CommandResult, Invocation};
use super::output::{print_output, print_status};
use crate::agent;
use crate::error::Error;
use crate::event::escape_control_characters;
use crate::runner::build_walker;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print recordings as script steps that can replace their `ai()` calls
    Show {
        /// Recordings, scripts, or directories to search for recordings [default: .]
        paths: Vec<PathBuf>,
        /// Select only the tasks that contain this text
        #[arg(long, value_name = "TEXT")]
        grep: Option<String>,
    },
}

pub fn execute_command(
    Command::Show { paths, grep }: &Command,
    invocation: &Invocation,
) -> CommandResult {
    let default_paths = [PathBuf::from(".")];
    let query = grep.as_deref().unwrap_or_default().to_lowercase();
    let mut scripts = Vec::new();
    for path in if paths.is_empty() { &default_paths } else { &paths[..] } {
        if !path.exists() {
            return Err(Error::script(format!("Path {} does not exist.", path.display())).into());
        }
        for file in find_recordings(&invocation.directory.join(path)) {
            let tasks = agent::export_scripts(&file)?.into_iter();
            let tasks = tasks.filter(|(task, _)| task.to_lowercase().contains(&query));
            scripts.extend(tasks.map(|(_, script)| script));
        }
    }
    if scripts.is_empty() {
        print_status("No recordings found.");
        return Ok(4);
    }
    print_output(&escape_control_characters(&scripts.join("\n\n")));
    Ok(0)
}

fn find_recordings(path: &Path) -> Vec<PathBuf> {
    let has_extension =
        |path: &Path, expected: &str| path.extension().is_some_and(|actual| actual == expected);
    if has_extension(path, "rhai") {
        return agent::list_recording_files(path);
    }
    let is_recording = |file: &PathBuf| {
        let is_in_replays =
            file.parent().is_some_and(|directory| directory.ends_with(agent::REPLAYS_DIRECTORY));
        file.is_file() && (file == path || (is_in_replays && has_extension(file, "json")))
    };
    let entries = build_walker(path).build().flatten();
    entries.map(|entry| entry.into_path()).filter(is_recording).collect()
}
