//! `tdscript inspect_page`. It runs a two-step scenario, so that the project's options apply.

use super::invocation::{CommandResult, Invocation, OptionFlags};
use super::output::{print_output, print_status};
use super::signals;
use crate::event::{Diagnostic, Event, StepEvent, escape_control_characters};

#[derive(clap::Args)]
pub struct Arguments {
    /// A URL, a path relative to `base_url`, or a file
    url: String,
    #[command(flatten)]
    option_flags: OptionFlags,
}

pub fn inspect_page(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let url = arguments.url.clone();
    let mut runner = invocation
        .create_runner(&arguments.option_flags)
        .function("inspected_url", 0, move |_| Ok(url.as_str().into()))
        .option("retries", 0)
        .option("dashcam", false)
        .on_event(print_event)
        .cancel_with(signals::cancel_on_signal()?);
    let result = runner.run_text("inspect.rhai", "open(inspected_url()); inspect();")?;
    match result.tests.iter().find_map(|test| test.failure()) {
        Some(failure) => Err(Diagnostic { frames: Vec::new(), ..failure.clone() }.into()),
        None => Ok(result.exit_status()),
    }
}

fn print_event(event: &Event) {
    match event {
        Event::Step { event: StepEvent::Print(text), .. } => {
            print_output(&escape_control_characters(text))
        }
        Event::Step { event: StepEvent::Notice(text), .. } => {
            print_status(&escape_control_characters(text))
        }
        Event::Step { event: StepEvent::Attachment { label, path }, .. } if label == "inspect" => {
            print_status(&format!("\nAnnotated screenshot of the viewport: {}", path.display()));
        }
        _ => {}
    }
}
