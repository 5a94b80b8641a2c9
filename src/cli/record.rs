//! `tdscript record`.

use std::path::PathBuf;

use super::invocation::{CommandResult, Invocation, OptionFlags};
use super::output::{print_output, print_status};
use super::signals;
use crate::config::Project;
use crate::event::escape_control_characters;
use crate::files::format_relative_path;
use crate::report::format_count;
use crate::runner::{self, RecordRequest, RecordingOutcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// A URL, a path relative to `base_url`, or a file [default: `base_url`]
    url: Option<String>,
    /// The script that receives the test
    #[arg(long, short, value_name = "FILE", default_value = "recording.rhai")]
    output: PathBuf,
    /// The test's name
    #[arg(long, short)]
    name: Option<String>,
    /// Run an existing test of FILE, and add the steps to its end
    #[arg(long, short)]
    append: bool,
    /// Use this [projects.NAME] table of tdscript.toml [default: the first]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    #[command(flatten)]
    option_flags: OptionFlags,
}

pub fn record_test(arguments: Arguments, invocation: &Invocation) -> CommandResult {
    let Arguments { url, output, name, append, project, option_flags } = arguments;
    let Invocation { directory, environment, .. } = invocation;
    let output_path = directory.join(&output);
    let root = Project::find_root(output_path.parent().unwrap_or(directory), directory);
    let named_projects = Project::load(root, directory, environment, &[])?.named_projects;
    let project = project.or(named_projects.into_iter().next().map(|project| project.name));
    let runner = invocation.create_runner(&option_flags).cancel_with(signals::cancel_on_signal()?);
    let runner = project.iter().fold(runner, |runner, name| runner.project(name));
    let request = RecordRequest {
        url,
        output,
        test_name: name,
        should_append: append,
        on_start: || {
            print_status(
                "Recording. To save the test, click Finish, close the browser or press Ctrl-C.",
            )
        },
        on_pick: |expression| print_status(&escape_control_characters(expression)),
    };
    print_outcome(runner::record_test(&runner, request)?, invocation)
}

/// Prints the statements even if they were not saved, so that the recording is not lost.
fn print_outcome(outcome: RecordingOutcome, invocation: &Invocation) -> CommandResult {
    let RecordingOutcome { path, test_name, statements, problems, variable_names, save_result } =
        outcome;
    statements.iter().for_each(|statement| print_output(&escape_control_characters(statement)));
    let copied_paths = save_result?;
    if statements.is_empty() {
        print_status("No step was recorded, so nothing was saved.");
        return Ok(0);
    }
    let (directory, step_count) = (&invocation.directory, format_count(statements.len(), "step"));
    let file = format_relative_path(&path, directory);
    let mut lines = vec![format!("\nSaved {step_count} to the test {test_name:?} in {file}.")];
    lines.extend(variable_names.iter().map(|name| {
        format!("A typed password is now {name} in .env. Keep that file out of version control, and set the variable in CI.")
    }));
    lines.extend(copied_paths.iter().map(|path| {
        format!("Copied an uploaded file to {}.", format_relative_path(path, directory))
    }));
    lines.extend(
        problems.iter().map(|problem| format!("Warning: {problem} The test throws there.")),
    );
    if !statements
        .iter()
        .any(|statement| statement.starts_with("assert") || statement.contains(").assert("))
    {
        lines.push("Warning: the steps assert nothing, so they may pass on a broken app.".into());
    }
    lines.push(format!(
        "Run it with: {}",
        shell_words::join(["tdscript", "run", &file, "--grep", &test_name])
    ));
    lines.iter().for_each(|line| print_status(&escape_control_characters(line)));
    Ok(0)
}
