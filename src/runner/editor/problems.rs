//! The diagnostics of `check` and the suggestions of the last run, as ranges of one file's text.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use super::suggestions::locate_suggestions;
use super::workspace::Snapshot;
use crate::event::{Diagnostic, Excerpt, Level, Location};
use crate::runner::check::check_file;
use crate::script::ModulePath;
use crate::script::analysis::{ParsedFile, find_word_range};

/// The prefix and the suffix of each help line that names the correct spelling of a name.
const SPELLING_HELP_FORMATS: [(&str, &str); 2] =
    [("Did you mean `", "`?"), ("Write `", "` instead.")];

pub struct Problem {
    pub range: Range<usize>,
    pub level: Level,
    pub message: String,
    /// The frames of the diagnostic, apart from the one at `range`.
    pub related_locations: Vec<Location>,
    pub fixes: Vec<Fix>,
}

pub struct Fix {
    pub range: Range<usize>,
    pub replacement: String,
}

/// Returns what `check` reports for the script at `path`, followed by its suggestions.
pub fn list_problems(snapshot: &Snapshot, path: &Path) -> Vec<Problem> {
    let Some(file) = ParsedFile::read(ModulePath::File(path.into()), &snapshot.unsaved_texts)
    else {
        return Vec::new();
    };
    let directory = snapshot.runner.directory();
    let diagnostics = check_file(&snapshot.runner.create_run(), path);
    let problems =
        diagnostics.iter().map(|diagnostic| build_problem(directory, path, &file, diagnostic));
    problems.chain(list_suggestion_problems(directory, path, &file)).collect()
}

/// Returns a problem for each literal of `file` that the last run suggested other phrases for.
pub fn list_suggestion_problems(directory: &Path, path: &Path, file: &ParsedFile) -> Vec<Problem> {
    let problems =
        locate_suggestions(directory, path, file).into_iter().map(|(range, suggestion)| {
            let fixes = suggestion.replacements.into_iter().map(|phrase| Fix {
                range: range.clone(),
                replacement: Value::from(phrase).to_string(),
            });
            let (message, fixes) = (suggestion.reason, fixes.collect());
            Problem { range, level: Level::Info, message, related_locations: Vec::new(), fixes }
        });
    problems.collect()
}

fn build_problem(
    directory: &Path,
    path: &Path,
    file: &ParsedFile,
    diagnostic: &Diagnostic,
) -> Problem {
    let Diagnostic { level, message, help, frames, .. } = diagnostic;
    let own_index = frames.iter().position(|frame| directory.join(&frame.location.file) == path);
    let range = match own_index {
        Some(index) => find_excerpt_range(file.text(), &frames[index]),
        None => find_import_range(directory, file, diagnostic.location()),
    };
    let is_local = own_index == Some(0);
    let prefix =
        diagnostic.location().filter(|_| !is_local).map(|location| format!("{location}: "));
    let suffix = help.as_ref().map(|help| format!("\n{help}"));
    let related_frames = frames.iter().enumerate().filter(|(index, _)| Some(*index) != own_index);
    let local_help = help.as_deref().filter(|_| is_local);
    Problem {
        level: *level,
        message: [prefix.as_ref(), Some(message), suffix.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect(),
        related_locations: related_frames.map(|(_, frame)| frame.location.clone()).collect(),
        fixes: Vec::from_iter(
            local_help.and_then(|help| find_spelling_fix(file.text(), range.start, help)),
        ),
        range,
    }
}

fn find_excerpt_range(text: &str, Excerpt { location, underlined, .. }: &Excerpt) -> Range<usize> {
    let preceding_lines = text.split_inclusive('\n').take(location.line.saturating_sub(1) as usize);
    let line_start: usize = preceding_lines.map(str::len).sum();
    let line = text[line_start..].lines().next().unwrap_or_default();
    let preceding_characters = line.chars().take(location.column.saturating_sub(1) as usize);
    let start = line_start + preceding_characters.map(char::len_utf8).sum::<usize>();
    // `underlined` differs from the text if it contained a secret.
    match text[start..].starts_with(underlined.as_str()) {
        true => start..start + underlined.len(),
        false => start..line_start + line.len(),
    }
}

/// Returns where to show a diagnostic whose `location` is in another file: at the `import` of that
/// file, or else on the first line.
fn find_import_range(
    directory: &Path,
    file: &ParsedFile,
    location: Option<&Location>,
) -> Range<usize> {
    let module = location.map(|location| ModulePath::File(directory.join(&location.file)));
    let import = file.list_imports().find(|(_, imported)| Some(imported) == module.as_ref());
    import.map_or(0..file.text().lines().next().map_or(0, str::len), |(range, _)| range)
}

/// Returns the fix that `help` describes, if it respells the name at the offset `start`.
fn find_spelling_fix(text: &str, start: usize, help: &str) -> Option<Fix> {
    let replacement = SPELLING_HELP_FORMATS
        .iter()
        .find_map(|(prefix, suffix)| help.strip_prefix(prefix)?.strip_suffix(suffix))?;
    let range = find_word_range(text, start);
    let is_name = find_word_range(replacement, 0).len() == replacement.len();
    // The help for an option is at its key only if the map is a literal.
    let is_at_name = !help.starts_with("Write") || text[range.end..].trim_start().starts_with(':');
    (is_name && is_at_name && !range.is_empty())
        .then(|| Fix { range, replacement: replacement.into() })
}
