//! `tdscript repl`.

use std::io::{BufRead, IsTerminal};
use std::sync::Arc;

use parking_lot::Mutex;

use super::invocation::{CommandResult, Invocation, OptionFlags};
use super::line_editor::LineEditor;
use super::output::{print_output, print_status};
use super::signals;
use crate::deadline::Cancel;
use crate::error::Error;
use crate::event::{StepEvent, escape_control_characters};
use crate::report::{Line, StepLogFormatter};
use crate::runner::{InteractiveSession, run_repl};
use crate::script::{EntryOutcome, is_incomplete_entry};

#[derive(clap::Args)]
pub struct Arguments {
    /// The id of the persistent sandbox to connect to [default: a new sandbox]
    sandbox_id: Option<String>,
    /// Connect to the last persistent sandbox
    #[arg(long, short, conflicts_with = "sandbox_id")]
    reconnect: bool,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    #[command(flatten)]
    option_flags: OptionFlags,
}

pub fn start_repl(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let flags = [
        ("sandbox_id", arguments.sandbox_id.clone().map(Into::into)),
        ("reconnect", arguments.reconnect.then_some(serde_json::Value::Bool(true))),
        ("headless", arguments.headed.then_some(false.into())),
    ];
    let overrides = flags.into_iter().filter_map(|(key, value)| Some((key, value?)));
    let runner = invocation.create_runner(&arguments.option_flags);
    let runner = overrides.fold(runner, |runner, (key, value)| runner.option(key, value));
    let formatter = Mutex::default();
    let on_step = move |event| print_step_event(&mut formatter.lock(), &event);
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        run_repl(&runner, on_step, |repl| read_terminal_entries(repl, invocation))?
    } else {
        run_repl(&runner, on_step, read_piped_entries)?
    }
}

fn read_terminal_entries(repl: &mut InteractiveSession, invocation: &Invocation) -> CommandResult {
    let current_cancel = Arc::new(Mutex::new(Cancel::new()));
    let handler_cancel = current_cancel.clone();
    signals::on_interrupt(move || handler_cancel.lock().cancel())?;
    let mut editor = LineEditor::new(invocation.find_project_root())?;
    print_status(
        "Enter steps, such as open(\"/\"). Tab completes, Ctrl-C interrupts a step, Ctrl-D exits.",
    );
    while let Some(entry) = editor.read_entry(|is_after_dot| repl.list_completions(is_after_dot))? {
        let cancel = Cancel::new();
        current_cancel.lock().clone_from(&cancel);
        evaluate_entry(repl, &entry, cancel);
    }
    Ok(0)
}

/// Piped input is not interactive, so the first failure ends the session.
fn read_piped_entries(repl: &mut InteractiveSession) -> CommandResult {
    let mut entry = String::new();
    for line in std::io::stdin().lock().lines() {
        let line =
            line.map_err(|cause| Error::script(format!("Cannot read the input: {cause}.")))?;
        entry = entry + line.trim_start_matches('\u{feff}') + "\n";
        if !is_incomplete_entry(&entry) {
            match evaluate_entry(repl, &std::mem::take(&mut entry), Cancel::new()) {
                0 => {}
                exit_code => return Ok(exit_code),
            }
        }
    }
    Ok(evaluate_entry(repl, &entry, Cancel::new()))
}

/// Returns the exit code that a test with this `entry` would have.
fn evaluate_entry(repl: &mut InteractiveSession, entry: &str, cancel: Cancel) -> u8 {
    if entry.trim().is_empty() {
        return 0;
    }
    print_outcome(repl.evaluate_entry(entry.trim(), cancel))
}

/// Returns the exit code that a test with this `outcome` would have.
pub fn print_outcome(outcome: EntryOutcome) -> u8 {
    outcome.value.inspect(|value| print_output(&escape_control_characters(value)));
    outcome.failures.iter().for_each(|failure| print_status(failure.render(true).trim_end()));
    outcome.failures.first().map_or(0, |failure| failure.exit_status())
}

pub fn print_step_event(formatter: &mut StepLogFormatter, event: &StepEvent) {
    formatter.add_event(event);
    for line in formatter.lines.drain(..) {
        match line {
            Line::Stderr(text) => print_status(&text),
            Line::Stdout(text) => print_output(&text),
        }
    }
}
