//! `tdscript watch`.

use std::io::IsTerminal;

use anstyle::Style;

use super::invocation::{CommandResult, Invocation};
use super::keyboard::listen_for_shortcuts;
use super::output::print_status;
use super::run;
use super::signals::INTERRUPTED_EXIT_CODE;
use crate::event::escape_control_characters;
use crate::runner::{Watch, WatchEvent};

const DIM: Style = Style::new().dimmed();
const MAX_LISTED_FILES: usize = 3;

pub fn watch_scripts(arguments: &run::Arguments, invocation: &Invocation) -> CommandResult {
    let invocation = &with_default_preview(invocation.clone());
    let (runner, cancel) = arguments.create_runner(invocation)?;
    let watch =
        Watch::new(runner, &arguments.list_paths(), arguments.resolve_output_paths(invocation))?;
    let raw_mode = listen_for_shortcuts(watch.request_sender());
    let shortcut_help = match raw_mode {
        Some(_) => " Press a to run all tests, f to run failed tests, q to quit.",
        None => "",
    };
    watch.run(|event| match event {
        WatchEvent::Changed(paths) => {
            let names = paths.iter().take(MAX_LISTED_FILES).map(|path| {
                path.strip_prefix(&invocation.directory).unwrap_or(path).display().to_string()
            });
            let names = names.collect::<Vec<_>>().join(", ");
            let suffix = if paths.len() > MAX_LISTED_FILES { " and more" } else { "" };
            print_status(&format!(
                "{DIM}── {}{suffix} changed{DIM:#}\n",
                escape_control_characters(&names)
            ));
        }
        WatchEvent::Error(error) => print_status(error.render(true).trim_end()),
        WatchEvent::Waiting => {
            print_status(&format!("{DIM}Watching for changes.{shortcut_help}{DIM:#}\n"));
        }
    })?;
    Ok(if cancel.is_cancelled() { INTERRUPTED_EXIT_CODE } else { 0 })
}

/// In an interactive terminal, `preview` defaults to `"browser"`. Every other layer overrides it.
fn with_default_preview(mut invocation: Invocation) -> Invocation {
    let environment = &invocation.environment;
    let is_interactive = std::io::stdin().is_terminal() && environment.get("CI").is_none();
    let default = is_interactive.then(|| ("TD_PREVIEW".into(), "browser".into()));
    let variables = environment.iter().map(|(name, value)| (name.clone(), value.clone()));
    invocation.environment = default.into_iter().chain(variables).collect();
    invocation
}
