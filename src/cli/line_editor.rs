//! The REPL's prompt, with completion and history.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use reedline::{
    ColumnarMenu, Completer, CompletionResult, DefaultPrompt, DefaultPromptSegment, EditCommand,
    Emacs, FileBackedHistory, KeyCode, KeyModifiers, MenuBuilder, Reedline, ReedlineEvent,
    ReedlineMenu, Signal, Span, Suggestion, ValidationResult, Validator, default_emacs_keybindings,
};

use crate::error::{Error, Result};
use crate::files::{DATA_DIRECTORY, write_atomically, write_private};
use crate::script::is_incomplete_entry;

const MAX_HISTORY_ENTRIES: usize = 1000;
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const MENU_NAME: &str = "completions";

pub struct LineEditor {
    editor: Reedline,
    candidates: Candidates,
}

/// A completion candidate: its name and its description.
type Candidate = (String, String);

/// Index 0 holds the candidates at the start of an expression, and index 1 those after a dot.
#[derive(Clone, Default)]
struct Candidates(Arc<Mutex<[Vec<Candidate>; 2]>>);

struct BracketValidator;

impl LineEditor {
    pub fn new(project_root: &Path) -> Result<Self> {
        let history = &project_root.join(DATA_DIRECTORY).join("repl/history");
        // The history file is private, since an entry may contain a password.
        if !history.exists() {
            write_atomically(&history.with_file_name(".gitignore"), b"*\n")?;
            write_private(history, b"")?;
        }
        let history =
            FileBackedHistory::with_file(MAX_HISTORY_ENTRIES, history.into()).map_err(|cause| {
                Error::infrastructure(format!("Cannot read {}: {cause}.", history.display()))
            })?;
        let mut keybindings = default_emacs_keybindings();
        let complete = vec![ReedlineEvent::Menu(MENU_NAME.into()), ReedlineEvent::MenuNext];
        keybindings.add_binding(
            KeyModifiers::NONE,
            KeyCode::Tab,
            ReedlineEvent::UntilFound(complete),
        );
        let (candidates, menu) =
            (Candidates::default(), ColumnarMenu::default().with_name(MENU_NAME));
        let editor = Reedline::create()
            .with_history(Box::new(history))
            .with_completer(Box::new(candidates.clone()))
            .with_quick_completions(true)
            .with_partial_completions(true)
            .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
            .with_validator(Box::new(BracketValidator))
            .use_bracketed_paste(true)
            .with_edit_mode(Box::new(Emacs::new(keybindings)));
        Ok(Self { editor, candidates })
    }

    /// Calls `poll` periodically while it waits for a key. The wait ends if that returns true.
    pub fn with_interruption(self, mut poll: impl FnMut() -> bool + Send + 'static) -> Self {
        let signal = Arc::new(AtomicBool::new(false));
        let editor =
            self.editor.with_poll_interval(POLL_INTERVAL).with_break_signal(signal.clone());
        let callback = Box::new(move || _ = signal.fetch_or(poll(), Ordering::Relaxed));
        Self { editor: editor.with_idle_callback(callback), candidates: self.candidates }
    }

    /// Inserts `text` at the cursor of the next prompt.
    pub fn insert_text(&mut self, text: String) {
        self.editor.run_edit_commands(&[EditCommand::InsertString(text)]);
    }

    /// Returns `None` when the user exits, and an empty entry after an interruption.
    /// `list_completions` receives whether the cursor follows a dot.
    pub fn read_entry(
        &mut self,
        list_completions: impl Fn(bool) -> Vec<Candidate>,
    ) -> Result<Option<String>> {
        *self.candidates.0.lock() = [false, true].map(list_completions);
        let prompt = DefaultPrompt::new(
            DefaultPromptSegment::Basic("tdscript".into()),
            DefaultPromptSegment::Empty,
        );
        let to_terminal_error =
            |cause| Error::infrastructure(format!("Cannot use the terminal: {cause}."));
        loop {
            match self.editor.read_line(&prompt).map_err(to_terminal_error)? {
                Signal::Success(entry) if !["exit", "quit"].contains(&entry.trim()) => {
                    // Saved now, since evaluating the entry may never return.
                    let _ = self.editor.sync_history();
                    return Ok(Some(entry));
                }
                Signal::CtrlC(_) => {}
                Signal::ExternalBreak(_) => return Ok(Some(String::new())),
                _ => return Ok(None),
            }
        }
    }
}

impl Completer for Candidates {
    fn complete(&mut self, line: &str, cursor: usize) -> CompletionResult {
        let prefix = line[..cursor]
            .trim_end_matches(|character: char| character.is_alphanumeric() || character == '_');
        let candidates = &self.0.lock()[usize::from(prefix.ends_with('.'))];
        let matching =
            candidates.iter().filter(|(name, _)| name.starts_with(&line[prefix.len()..cursor]));
        let to_suggestion = |(name, description): &Candidate| Suggestion {
            value: name.clone(),
            description: Some(description.clone()),
            span: Span::new(prefix.len(), cursor),
            ..Suggestion::default()
        };
        CompletionResult::fresh(matching.map(to_suggestion).collect::<Vec<_>>())
    }
}

impl Validator for BracketValidator {
    fn validate(&self, line: &str) -> ValidationResult {
        if is_incomplete_entry(line) {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Complete
        }
    }
}
