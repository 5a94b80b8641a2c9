//! Dispatches tool requests, and implements those that start, end or replace the session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::call_log::CallLog;
use super::format::{format_diagnostics, format_run_result};
use super::literals::is_secret_name;
use super::page_tools::PageTools;
use super::protocol::{Progress, ToolReply, ToolRequest};
use super::reference::find_topic;
use super::session::{InteractiveSession, SESSION_NAME};
use super::test_file::{TestFile, append_variables};
use crate::commands::OutlineQuery;
use crate::confinement::Confinement;
use crate::deadline::Cancel;
use crate::error::Error;
use crate::event::{Diagnostic, Event, Level, escape_control_characters};
use crate::files::normalize_line_endings;
use crate::report::format_count;
use crate::runner::api::Runner;
use crate::runner::check::list_diagnostics;
use crate::runner::load::{LoadPurpose, load_origins};
use crate::runner::pause::{EventSink, PauseSlot};
use crate::runner::selection::Selection;
use crate::script::ScriptOrigin;
use crate::secret::Secrets;

const DEFAULT_SNAPSHOT_BYTES: usize = 12_000;
const DISCONNECTED_NOTICE: &str =
    "The browser is gone, so the session was reset. Run the steps again, from `open`.";
const PAUSED_NOTICE: &str = "Paused: steps and snapshots now use the failed test's page. Try a \
    fix there, edit the file, and run it again.";

type ToolResult = Result<ToolReply, Box<Diagnostic>>;

pub struct Tools {
    /// `None` until a call needs a session. It is dropped before `runner`.
    page: Option<PageTools>,
    runner: Runner,
    /// The secrets of all sessions and runs so far.
    secrets: Secrets,
    log: Arc<Mutex<CallLog>>,
}

impl Tools {
    /// Confines file access to the directory of `runner`.
    pub fn new(runner: &Runner) -> Self {
        let secrets = Secrets::default();
        let runner = runner.fork(|settings| {
            settings.extensions.confinement = Confinement::new(&settings.directory);
            settings.shared_secrets = Some(secrets.clone());
        });
        Self { page: None, runner, secrets, log: Arc::default() }
    }

    pub fn call_tool(
        &mut self,
        request: ToolRequest,
        cancel: &Cancel,
        progress: Progress,
    ) -> ToolReply {
        self.log.lock().progress = progress;
        let mut reply = self.dispatch_request(request, cancel).unwrap_or_else(|diagnostic| {
            let text = format_diagnostics(std::slice::from_ref(&diagnostic)).join("\n");
            ToolReply { exit_status: diagnostic.exit_status(), ..ToolReply::from_text(text) }
        });
        let secrets = self.page.as_mut().map(|page| page.session.session_mut().secrets());
        let text = secrets.unwrap_or(&self.secrets).redact(&reply.text);
        reply.text = escape_control_characters(&text).into();
        if self.page.take_if(|page| page.is_disconnected).is_some() {
            reply.text += &format!("\n{DISCONNECTED_NOTICE}");
        }
        // The next call then reads `tdscript.toml` and `.env` again.
        self.page.take_if(|page| page.is_unused);
        reply
    }

    fn dispatch_request(&mut self, request: ToolRequest, cancel: &Cancel) -> ToolResult {
        if cancel.is_cancelled() {
            return Err(Error::script("The call was cancelled before it started.").into());
        }
        match request {
            ToolRequest::RunSteps { code, reset, explore } => {
                self.page.take_if(|_| reset);
                let code = normalize_line_endings(code.trim());
                Ok(self.get_page()?.run_steps(&code, explore, cancel))
            }
            ToolRequest::GetSnapshot { within, filter, max_bytes } => {
                let (within, filter) = (get_non_empty(&within), get_non_empty(&filter));
                let max_bytes = max_bytes.unwrap_or(DEFAULT_SNAPSHOT_BYTES);
                let query = OutlineQuery { within, filter, max_bytes };
                let result = self.get_page()?.get_snapshot(&query, cancel);
                self.log.lock().discard_steps();
                Ok(result?)
            }
            ToolRequest::TakeScreenshot { within } => {
                let result = self.get_page()?.take_screenshot(get_non_empty(&within), cancel);
                self.log.lock().discard_steps();
                Ok(result?)
            }
            ToolRequest::SaveTest { path, name } => self.save_test(&path, name.trim(), cancel),
            ToolRequest::RunTests { paths, grep, pause_on_failure } => {
                let grep = get_non_empty(&grep).into_iter().map(Into::into).collect();
                let selection = Selection { grep, ..Selection::default() };
                self.run_tests(&paths, selection, pause_on_failure, cancel)
            }
            ToolRequest::CheckScript { code, paths } => self.check_script(code, &paths),
            ToolRequest::GetReference { topic } => Ok(ToolReply::from_text(find_topic(&topic)?)),
        }
    }

    /// Starts a session if there is none.
    fn get_page(&mut self) -> Result<&mut PageTools, Box<Diagnostic>> {
        if let Some(page) = self.page.take() {
            return Ok(self.page.insert(page));
        }
        self.log.lock().take_lines();
        let session = InteractiveSession::start(&self.runner.create_run(), self.create_sink())?;
        // A script can read any variable with `env`, and `.env` with `read_text`.
        for (name, value) in session.project().environment.iter() {
            if is_secret_name(name) && !value.starts_with('/') {
                self.secrets.add_key(name, value);
            }
        }
        Ok(self.page.insert(PageTools::new(session, self.log.clone(), false)))
    }

    fn create_sink(&self) -> EventSink {
        let log = self.log.clone();
        Arc::new(move |event| log.lock().add_event(event))
    }

    fn save_test(&mut self, path: &Path, name: &str, cancel: &Cancel) -> ToolResult {
        if name.is_empty() || name.contains(char::is_control) {
            return Err(Error::script("`name` must be one line of text.").into());
        }
        let root = self.runner.directory().to_owned();
        let file = TestFile::open(&root, path)?;
        let page = self.get_page()?;
        let failed_count = page.failed_assertion_count;
        let (draft, variables) = page.build_draft(&root, file.get_root_prefix())?;
        file.append_test(&self.runner, name, &draft, || append_variables(&root, &variables))?;
        let saved_count = format_count(draft.steps.len(), "statement");
        let omitted_note = match draft.omitted_count {
            0 => String::new(),
            count => format!(", without {count} that only read or explored"),
        };
        let mut lines = vec![format!("Saved {saved_count} to {}{omitted_note}.", file.name)];
        lines.extend(variables.iter().map(|(name, _)| {
            format!("A typed password is now {name} in .env. Set that variable in CI too.")
        }));
        if !draft.has_assertion {
            lines.push("Warning: the test asserts nothing, so it passes on a broken app.".into());
        }
        if failed_count > 0 {
            let assertions = format_count(failed_count, "failed assertion");
            lines.push(format!(
                "Warning: {assertions} left out. Report any that shows a bug in the app."
            ));
        }
        self.page = None;
        let only = Some([(file.name, self.secrets.redact(name))].into());
        let selection = Selection { only, ..Selection::default() };
        let reply = self.run_tests(&[file.path], selection, true, cancel)?;
        lines.push(format!("Run from a clean start:\n{}", reply.text));
        lines.extend((reply.exit_status == 0).then(|| "The session was reset.".into()));
        Ok(ToolReply { text: lines.join("\n"), ..reply })
    }

    fn run_tests(
        &mut self,
        paths: &[PathBuf],
        mut selection: Selection,
        should_pause: bool,
        cancel: &Cancel,
    ) -> ToolResult {
        self.check_paths(paths)?;
        selection.fail_fast = should_pause;
        let pause_slot = should_pause.then(|| Arc::new(PauseSlot::new(self.create_sink())));
        let progress = self.log.lock().progress.clone();
        let runner = self.runner.fork(|settings| settings.pause_slot.clone_from(&pause_slot));
        let mut runner =
            runner.select(selection).cancel_with(cancel.clone()).on_event(move |event| {
                if let Event::TestStarted { test, .. } = event {
                    *progress.lock() = test.title();
                }
            });
        let result = runner.run(paths);
        self.log.lock().take_lines();
        let paused_test = pause_slot.and_then(|slot| slot.take_test());
        let result = result?;
        let mut lines = format_run_result(&result);
        if let Some(test) = paused_test
            && test.session.drivers.has_active_driver()
            && !result.interrupted
        {
            let session =
                InteractiveSession::resume(&self.runner.create_run(), test, self.create_sink());
            let page = self.page.insert(PageTools::new(session, self.log.clone(), true));
            // If the page is gone, the failure above states why.
            if let Ok(Some(outline)) = page.describe_changes(cancel) {
                lines.extend([PAUSED_NOTICE.into(), outline]);
            }
        }
        Ok(ToolReply {
            exit_status: result.exit_status(),
            ..ToolReply::from_text(lines.join("\n"))
        })
    }

    fn check_script(&mut self, code: Option<String>, paths: &[PathBuf]) -> ToolResult {
        self.check_paths(paths)?;
        let (diagnostics, summary) = match code {
            Some(_) if !paths.is_empty() => {
                return Err(Error::script("Pass `code` or `paths`, not both.").into());
            }
            Some(code) => {
                let path = self.runner.directory().join(SESSION_NAME);
                let origin = ScriptOrigin { path, text: Some(normalize_line_endings(&code)) };
                let scripts =
                    load_origins(&self.runner.create_run(), &[origin], LoadPurpose::Check)?;
                (list_diagnostics(&scripts[0]).cloned().collect(), "No problems.".into())
            }
            None => {
                let checked = self.runner.check(paths)?;
                let summary = format!("No problems in {}.", format_count(checked.files, "file"));
                (checked.diagnostics, summary)
            }
        };
        let has_error = diagnostics.iter().any(|diagnostic| diagnostic.level == Level::Error);
        let text = if diagnostics.is_empty() {
            summary
        } else {
            format_diagnostics(&diagnostics).join("\n")
        };
        Ok(ToolReply { exit_status: if has_error { 2 } else { 0 }, ..ToolReply::from_text(text) })
    }

    /// Fails if one of `paths` is outside the project. Also starts a session, which registers the
    /// project's secrets.
    fn check_paths(&mut self, paths: &[PathBuf]) -> Result<(), Box<Diagnostic>> {
        let root = self.runner.directory();
        paths.iter().try_for_each(|path| Confinement::new(root).check_path(&root.join(path)))?;
        self.get_page().map(drop)
    }
}

/// Some clients send an empty string for an argument that they omit.
fn get_non_empty(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().filter(|text| !text.trim().is_empty())
}
