//! The tools that act on the page of one session, and the state that they keep between calls.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::call_log::CallLog;
use super::format::format_diagnostics;
use super::literals::LiteralRewriter;
use super::protocol::ToolReply;
use super::session::InteractiveSession;
use crate::commands::{self, Outline, OutlineQuery};
use crate::config::Options;
use crate::deadline::Cancel;
use crate::error::{Error, ErrorKind, FailureClass, Result, map_to_infrastructure_error};
use crate::event::Diagnostic;
use crate::script::{
    CompletedStatement, EntryOutcome, TestDraft, build_test_draft, list_string_literals,
};

const MAX_VALUE_BYTES: usize = 8000;
/// Replaces the default `find_timeout` of a single locator that is tried on an idle page.
const TRIAL_FIND_TIMEOUT: Duration = Duration::from_secs(3);
const INTERPOLATION_WARNING: &str =
    "Warning: `${...}` in double quotes is literal text. Use backticks to interpolate.";

pub struct PageTools {
    pub session: InteractiveSession,
    log: Arc<Mutex<CallLog>>,
    /// The statements that `save_test` writes. `None` if the session continues a paused test.
    transcript: Option<Vec<CompletedStatement>>,
    /// The page as the client last received it.
    outline: Option<Outline>,
    /// The number of assertions that failed outside exploratory steps.
    pub failed_assertion_count: usize,
    /// Whether a new session would differ from this one only by a reloaded configuration.
    pub is_unused: bool,
    /// Whether the browser or the desktop has disconnected.
    pub is_disconnected: bool,
}

impl PageTools {
    pub fn new(session: InteractiveSession, log: Arc<Mutex<CallLog>>, is_paused: bool) -> Self {
        let transcript = (!is_paused).then(Vec::new);
        Self {
            session,
            log,
            transcript,
            outline: None,
            failed_assertion_count: 0,
            is_unused: !is_paused,
            is_disconnected: false,
        }
    }

    /// Runs `code`, and describes its steps, its value or failure, and the page's changes.
    pub fn run_steps(&mut self, code: &str, is_exploratory: bool, cancel: &Cancel) -> ToolReply {
        let mut outcome = self.evaluate_code(code, cancel);
        let failures = outcome.failures.iter().filter(|_| !is_exploratory);
        self.failed_assertion_count +=
            failures.filter(|failure| failure.class == FailureClass::Assertion).count();
        self.is_unused &= outcome.statements.is_empty();
        if let Some(transcript) = &mut self.transcript {
            let statements = outcome.statements.drain(..);
            transcript.extend(statements.map(|item| CompletedStatement { is_exploratory, ..item }));
        }
        let changes = self.describe_changes(cancel).unwrap_or_else(|error| {
            if outcome.failures.is_empty() {
                outcome.failures.push(error.into());
            }
            None
        });
        let mut lines = self.log.lock().take_lines();
        let changes = changes.and_then(|changes| match changes.is_empty() {
            true => (!lines.is_empty()).then(|| "(page unchanged)".into()),
            false => Some(changes),
        });
        lines.extend(outcome.value.filter(|_| !outcome.is_element).map(format_value));
        let needs_warning = !outcome.is_rejected && has_literal_interpolation(code);
        lines.extend(needs_warning.then(|| INTERPOLATION_WARNING.into()));
        lines.extend(format_diagnostics(&outcome.failures));
        lines.extend(outcome.is_rejected.then(|| "Nothing ran.".into()));
        lines.extend(changes);
        lines
            .extend(self.transcript.is_none().then(|| "(paused test: steps are not saved)".into()));
        let text = if lines.is_empty() { "ok".into() } else { lines.join("\n") };
        let exit_status = outcome.failures.first().map_or(0, Diagnostic::exit_status);
        ToolReply { exit_status, ..ToolReply::from_text(text) }
    }

    fn evaluate_code(&mut self, code: &str, cancel: &Cancel) -> EntryOutcome {
        let default_timeout = Options::default().run.find_timeout;
        let is_trial = code.starts_with("find(")
            && !code.trim_end_matches(';').contains(';')
            && self.outline.as_ref().is_some_and(Outline::is_idle)
            && self.session.session_mut().options().run.find_timeout == default_timeout;
        if !is_trial {
            return self.session.evaluate_entry(code, cancel.clone());
        }
        self.session.session_mut().config_mut().options.run.find_timeout = TRIAL_FIND_TIMEOUT;
        let outcome = self.session.evaluate_entry(code, cancel.clone());
        self.session.session_mut().config_mut().options.run.find_timeout = default_timeout;
        outcome
    }

    /// Formats the changes since the client last received the page. `None` if no page is open.
    pub fn describe_changes(&mut self, cancel: &Cancel) -> Result<Option<String>> {
        let Some(outline) = self.observe_page(cancel)? else { return Ok(None) };
        let (_, context) = self.session.begin_call(cancel.clone());
        let changes = commands::format_changes(self.outline.as_ref(), &outline, &context)?;
        self.outline = Some(outline);
        Ok(Some(changes))
    }

    pub fn get_snapshot(&mut self, query: &OutlineQuery, cancel: &Cancel) -> Result<ToolReply> {
        let outline = self.observe_page(cancel)?.ok_or_else(build_no_page_error)?;
        let (session, context) = self.session.begin_call(cancel.clone());
        let text = commands::format_outline(session, &context, &outline, query)?;
        if query.within.is_none() && query.filter.is_none() {
            self.outline = Some(outline);
        }
        Ok(ToolReply::from_text(text))
    }

    pub fn take_screenshot(&mut self, within: Option<&str>, cancel: &Cancel) -> Result<ToolReply> {
        let outline = self.observe_page(cancel)?.ok_or_else(build_no_page_error)?;
        let (session, context) = self.session.begin_call(cancel.clone());
        let path = commands::capture_page(session, &context, &outline, within)?;
        let image = std::fs::read(&path).map_err(map_to_infrastructure_error("read the image"))?;
        Ok(ToolReply { image: Some(image), ..ToolReply::from_text(path.display().to_string()) })
    }

    /// Returns the recorded steps for a file from which `path_prefix` leads to `directory`, and the
    /// variables that they need in `.env`.
    pub fn build_draft(
        &mut self,
        directory: &Path,
        path_prefix: String,
    ) -> Result<(TestDraft, Vec<(String, String)>)> {
        let transcript = self.transcript.as_ref().ok_or_else(|| {
            Error::script("The session continues a failed test, so its steps are not a whole test.")
                .with_help("Edit that test's file, or reset the session to start a new one.")
        })?;
        let mut draft = build_test_draft(transcript);
        if draft.steps.is_empty() {
            let error = Error::script("There is no step to save.");
            return Err(error.with_help("Run the test's actions and assertions first."));
        }
        let (project, log) = (self.session.project().clone(), self.log.lock());
        let session = self.session.session_mut();
        let options = &session.options().run;
        let mut rewriter = LiteralRewriter {
            secrets: session.secrets(),
            environment: &project.environment,
            local_phrases: &log.local_phrases,
            session_directory: directory,
            path_prefix,
            has_base_url: options.base_url.is_some()
                || options.web_server.url.is_some()
                || options.web_server.dir.is_some(),
            new_variables: Vec::new(),
        };
        for statement in draft.declarations.iter_mut().chain(&mut draft.steps) {
            *statement = rewriter.rewrite_statement(statement);
        }
        Ok((draft, rewriter.new_variables))
    }

    fn observe_page(&mut self, cancel: &Cancel) -> Result<Option<Outline>> {
        let (session, context) = self.session.begin_call(cancel.clone());
        let result = commands::observe_page(session, &context, self.outline.as_ref());
        self.is_unused &= matches!(result, Ok(None));
        result.inspect_err(|error| {
            self.is_disconnected = matches!(error.kind(), ErrorKind::Infrastructure);
        })
    }
}

/// Whether a double-quoted string of `code` contains `${`, outside the source of another language.
fn has_literal_interpolation(code: &str) -> bool {
    code.contains("${")
        && list_string_literals(code).iter().any(|literal| {
            literal.value.contains("${")
                && !matches!(literal.owner.as_deref(), Some("add_init_script" | "exec" | "js"))
        })
}

fn format_value(mut value: String) -> String {
    if value.len() > MAX_VALUE_BYTES {
        let end = value.floor_char_boundary(MAX_VALUE_BYTES);
        let suffix = format!("… (cut: {} more bytes)", value.len() - end);
        value.replace_range(end.., &suffix);
    }
    format!("=> {value}")
}

fn build_no_page_error() -> Error {
    Error::script("No page is open.").with_help("Run `open(url)` first.")
}
