//! Runs the destination test with a call of `pause` at its end, and records during that call. The
//! recording therefore starts from the state that the file's options, hooks and steps produce.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use url::Url;

use super::destination::{Destination, EditedScript};
use super::render::{RenderContext, RenderedScript, render_steps};
use super::step_list::StepList;
use super::uploads::{UPLOAD_DIRECTORY, UploadStore};
use crate::commands::{self, Session};
use crate::config::Environment;
use crate::driver::{TabEvent, ToolbarState, UploadedFile, UserEvent, UserInput};
use crate::error::{Error, Result};
use crate::event::Diagnostic;
use crate::files::format_relative_path;
use crate::runner::api::Runner;
use crate::runner::interactive::test_file::append_variables;
use crate::runner::interactive::toolbar::{Toolbar, ToolbarOutput};
use crate::runner::selection::Selection;
use crate::script::PauseRequest;
use crate::wait_hook::run_wait_hook;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const INITIAL_STATUS: &str = "Use the page as the test should.";

pub struct RecordRequest {
    pub url: Option<String>,
    pub output: PathBuf,
    pub test_name: Option<String>,
    pub should_append: bool,
    /// Called when the page is ready for the user.
    pub on_start: fn(),
    /// Receives the expression of each element that the user picks.
    pub on_pick: fn(&str),
}

pub struct RecordingOutcome {
    pub path: PathBuf,
    pub test_name: String,
    /// If it is empty, nothing was saved.
    pub statements: Vec<String>,
    /// A sentence for each step that could not be recorded.
    pub problems: Vec<String>,
    /// The variables that were added to `.env`.
    pub variable_names: Vec<String>,
    /// The uploaded files that were copied into the project, or why the test was not saved.
    pub save_result: Result<Vec<PathBuf>, Box<Diagnostic>>,
}

struct Recording {
    steps: StepList,
    uploads: UploadStore,
    context: RenderContext,
}

/// Blocks until the user finishes, closes the browser or cancels `runner`, and then saves the test.
pub fn record_test(
    runner: &Runner,
    mut request: RecordRequest,
) -> Result<RecordingOutcome, Box<Diagnostic>> {
    let destination = Destination::new(
        runner,
        &request.output,
        request.test_name.as_deref(),
        request.should_append,
    )?;
    let EditedScript { file, content, last_line } =
        destination.insert_statements(runner, &["pause();".into()])?;
    // `open` would resolve a file against the test's directory.
    let file_path =
        request.url.as_ref().map(|url| runner.directory().join(url)).filter(|path| path.is_file());
    request.url =
        file_path.and_then(|path| Url::from_file_path(path).ok()).map(String::from).or(request.url);

    let recording = Arc::new(Mutex::new(None));
    let (handler_recording, script_name) =
        (recording.clone(), format_relative_path(&file.path, runner.directory()));
    let only = Some([(script_name.clone(), destination.test_name.clone())].into());
    let handle_pause = move |PauseRequest { mut session, project, location, .. }| {
        // The file may have other calls of `pause`.
        if (&location.file, location.line) != (&script_name, last_line) {
            return (session, Ok(()));
        }
        let result = record_steps(&mut session, &project.environment, &request);
        (session, result.map(|recording| *handler_recording.lock() = Some(recording)))
    };
    let mut recording_runner = runner
        .fork(|_| {})
        .select(Selection { only, ..Selection::default() })
        .on_pause(Arc::new(handle_pause))
        .option("headless", false)
        .option("retries", 0)
        .option("dashcam", false)
        .option("analytics", false);
    let result = recording_runner.run_text(&file.path.to_string_lossy(), &content)?;
    let Some(recording) = recording.lock().take() else {
        let failure = result.tests.iter().find_map(|test| test.failure()).cloned();
        let failure = failure.map(|mut failure| {
            // The inserted call is not in the user's file.
            failure.frames.retain(|frame| !frame.underlined.starts_with("pause()"));
            failure
        });
        let message = "The test was skipped or returned before its end, so nothing was recorded.";
        return Err(failure.unwrap_or_else(|| Error::script(message).into()).into());
    };
    Ok(save_recording(runner, destination, &file.get_root_prefix(), &recording))
}

fn record_steps(
    session: &mut Session,
    environment: &Environment,
    request: &RecordRequest,
) -> Result<Recording> {
    let call_context = session.create_context(Default::default());
    let context = RenderContext {
        base_url: session.drivers.get_base_url(&call_context)?,
        directory_url: Url::from_directory_path(&session.config().script_directory).ok(),
        environment: environment.clone(),
    };
    let default_url = context.base_url.as_ref().filter(|_| !session.drivers.has_active_driver());
    let url = request.url.as_deref().or(default_url.map(Url::as_str));
    let mut start_url =
        url.map(|url| commands::resolve_url(session, &call_context, url)).transpose()?;
    if let Some(url) = &start_url {
        commands::open(session, &call_context, url.as_str())?;
    }
    let state = ToolbarState {
        is_recording: true,
        status: INITIAL_STATUS.into(),
        ..ToolbarState::default()
    };
    let observer =
        commands::observe_user(session, &call_context, state.clone())?.ok_or_else(|| {
            Error::script("Only a browser can be recorded, and the test ends on a desktop.")
        })?;
    let mut toolbar = Toolbar::new(observer, state, session.secrets().clone());
    let mut recording =
        Recording { steps: StepList::default(), uploads: UploadStore::default(), context };
    (request.on_start)();
    loop {
        // A failed handler of a mock must not discard the recording.
        let _ = run_wait_hook();
        let is_cancelled = call_context.deadline().cancel().is_cancelled();
        match toolbar.receive_output(POLL_INTERVAL) {
            None if is_cancelled => return Ok(recording),
            None => continue,
            Some(ToolbarOutput::Finish) => return Ok(recording),
            Some(ToolbarOutput::Picked(expression)) => {
                (request.on_pick)(&expression);
                continue;
            }
            Some(ToolbarOutput::Undo) => recording.steps.remove_last_step(),
            Some(ToolbarOutput::Statement { tab_id, text, target }) => {
                recording.steps.add_statement(tab_id, text, &target)
            }
            Some(ToolbarOutput::Event(UserEvent::Input {
                input: UserInput::FileContent { name, base64 },
                ..
            })) => {
                recording.uploads.add_content(name, &base64);
            }
            Some(ToolbarOutput::Event(event)) => {
                let is_closed = matches!(event, UserEvent::Closed);
                recording.steps.add_event(event);
                if is_closed {
                    return Ok(recording);
                }
            }
        }
        // The first event has identified the tab.
        if let Some(url) = start_url.take() {
            let (tab_id, event) =
                (recording.steps.initial_tab_id.clone(), TabEvent::Navigated(url.into()));
            recording.steps.add_event(UserEvent::Tab { tab_id, event });
        }
        show_last_statement(&mut toolbar, &recording);
    }
}

fn show_last_statement(toolbar: &mut Toolbar, recording: &Recording) {
    let get_upload_path = |file: &UploadedFile| Ok(format!("{UPLOAD_DIRECTORY}/{}", file.name));
    let script = render_steps(&recording.steps, &recording.context, &get_upload_path);
    toolbar.set_step_count(script.statements.len());
    match (script.statements.last(), script.problems.last()) {
        (Some(statement), Some(problem)) if statement.starts_with("throw ") => {
            toolbar.set_status(problem, true)
        }
        (statement, _) => {
            toolbar.set_status(statement.map_or(INITIAL_STATUS, String::as_str), false)
        }
    }
}

/// `root_prefix` is the path from the test's directory to the project's root.
fn save_recording(
    runner: &Runner,
    destination: Destination,
    root_prefix: &str,
    recording: &Recording,
) -> RecordingOutcome {
    let root = &destination.project_root;
    let test_directory = destination.path.parent().unwrap_or(Path::new(""));
    let get_upload_path =
        |file: &UploadedFile| match recording.uploads.resolve_path(file, root, test_directory) {
            Some(path) if path.starts_with(test_directory) => {
                Ok(format_relative_path(&path, test_directory))
            }
            Some(path) => Ok(format!("{root_prefix}{}", format_relative_path(&path, root))),
            None => Err(format!(
                "The uploaded file {:?} is not in the project, and could not be copied.",
                file.name
            )),
        };
    let RenderedScript { statements, new_variables, problems } =
        render_steps(&recording.steps, &recording.context, &get_upload_path);
    // Ctrl-C has cancelled `runner`, which would fail the check of the new file.
    let runner = &runner.fork(|_| {}).cancel_with(Default::default());
    let save = || -> Result<_, Box<Diagnostic>> {
        let EditedScript { file, content, .. } =
            destination.insert_statements(runner, &statements)?;
        file.write_content(runner, &content, || append_variables(root, &new_variables))?;
        Ok(recording.uploads.write_copies()?)
    };
    let save_result = if statements.is_empty() { Ok(Vec::new()) } else { save() };
    let variable_names = new_variables.into_iter().map(|(name, _)| name).collect();
    let Destination { path, test_name, .. } = destination;
    RecordingOutcome { path, test_name, statements, problems, variable_names, save_result }
}
