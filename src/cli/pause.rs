//! The terminal and the toolbar of a test that has called `pause`.

use std::io::{BufRead, IsTerminal};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use parking_lot::Mutex;

use super::invocation::Invocation;
use super::line_editor::LineEditor;
use super::output::{print_output, print_status};
use super::repl::{print_outcome, print_step_event};
use crate::deadline::Deadline;
use crate::driver::UserEvent;
use crate::error::{Error, Result};
use crate::event::escape_control_characters;
use crate::runner::{PausedSession, Toolbar, ToolbarOutput};
use crate::script::{PauseHandler, PauseRequest, is_incomplete_entry};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const RESUME_ENTRY: &str = "resume";

/// The toolbar's events that the entry loop has yet to handle.
struct Picker {
    /// `None` on a desktop.
    toolbar: Option<Toolbar>,
    deadline: Deadline,
    picked_expression: Option<String>,
    should_resume: bool,
}

pub fn create_handler(invocation: &Invocation) -> PauseHandler {
    let ci_value = invocation.environment.get("CI").unwrap_or_default().trim().to_lowercase();
    let is_ci = !["", "0", "false"].contains(&ci_value.as_str());
    // The lock gives the terminal to one test at a time. The channel starts on first use.
    let piped_lines = Mutex::new(None);
    Arc::new(move |request: PauseRequest| {
        if let Err(error) = check_pause_allowed(&request, is_ci) {
            return (request.session, Err(error));
        }
        let mut piped_lines = piped_lines.lock();
        let (root, location) = (request.project.root.clone(), request.location.clone());
        let deadline = request.session.config().deadline.clone();
        let formatter = Mutex::default();
        let mut session = PausedSession::new(request, move |event| {
            print_step_event(&mut formatter.lock(), &event)
        });
        let result = session.open_toolbar().and_then(|toolbar| {
            print_status(&format!(
                "Paused at {location}. Enter steps, or pick an element in the browser. To continue, enter `{RESUME_ENTRY}` or click Resume."
            ));
            let picker = Picker { toolbar, deadline: deadline.clone(), picked_expression: None, should_resume: false };
            if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
                read_terminal_entries(&mut session, picker, &root)?;
            } else {
                read_piped_entries(&mut session, picker, piped_lines.get_or_insert_with(spawn_line_reader));
            }
            deadline.check()
        });
        (session.into_session(), result)
    })
}

fn check_pause_allowed(request: &PauseRequest, is_ci: bool) -> Result<()> {
    if is_ci {
        let error = Error::script(
            "`pause` is not allowed while `CI` is set, because nobody could resume the test.",
        );
        return Err(error.with_help("Remove this call."));
    }
    if request.session.options().browser.headless != Some(false) {
        return Err(Error::script("`pause` needs a headed run.")
            .with_help("Pass `--headed`, or remove this call."));
    }
    Ok(())
}

fn read_terminal_entries(
    session: &mut PausedSession,
    picker: Picker,
    project_root: &Path,
) -> Result<()> {
    let picker = Arc::new(Mutex::new(picker));
    let polled_picker = picker.clone();
    let mut editor = LineEditor::new(project_root)?
        .with_interruption(move || polled_picker.lock().poll_events());
    while let Some(entry) =
        editor.read_entry(|is_after_dot| session.list_completions(is_after_dot))?
    {
        let mut picker = picker.lock();
        picker.handle_entry(session, &entry);
        if picker.should_resume {
            break;
        }
        picker
            .picked_expression
            .take()
            .into_iter()
            .for_each(|expression| editor.insert_text(expression));
    }
    print_status("");
    Ok(())
}

/// The end of the input does not resume the test, because an editor may run it without any.
fn read_piped_entries(session: &mut PausedSession, mut picker: Picker, lines: &Receiver<String>) {
    let mut entry = String::new();
    while !picker.should_resume {
        match lines.try_recv() {
            Ok(line) => entry = entry + line.as_str() + "\n",
            Err(_) if !picker.poll_events() => std::thread::sleep(POLL_INTERVAL),
            Err(_) => {}
        }
        picker.picked_expression.take().inspect(|expression| print_output(expression));
        if !entry.is_empty() && !is_incomplete_entry(&entry) {
            picker.handle_entry(session, &std::mem::take(&mut entry));
        }
    }
}

fn spawn_line_reader() -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        std::io::stdin()
            .lock()
            .lines()
            .map_while(std::io::Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    lines
}

impl Picker {
    /// Runs the handlers of mocks, and handles the toolbar's next event. Returns whether the entry
    /// loop has work.
    fn poll_events(&mut self) -> bool {
        self.should_resume |= self.deadline.sleep(Duration::ZERO).is_err();
        match self.toolbar.as_mut().and_then(|toolbar| toolbar.receive_output(Duration::ZERO)) {
            Some(ToolbarOutput::Picked(expression)) => {
                self.picked_expression = Some(escape_control_characters(&expression).into());
            }
            Some(ToolbarOutput::Finish | ToolbarOutput::Event(UserEvent::Closed)) => {
                self.should_resume = true
            }
            _ => {}
        }
        self.should_resume || self.picked_expression.is_some()
    }

    fn handle_entry(&mut self, session: &mut PausedSession, entry: &str) {
        match entry.trim() {
            "" => {}
            RESUME_ENTRY => self.should_resume = true,
            entry => {
                self.toolbar.iter_mut().for_each(|toolbar| toolbar.set_hidden(true));
                print_outcome(session.evaluate_entry(entry));
                self.toolbar.iter_mut().for_each(|toolbar| toolbar.set_hidden(false));
            }
        }
    }
}
