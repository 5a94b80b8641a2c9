//! The phrases that the last run of each test suggested, stored in `.tdscript/suggestions.json`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::commands::parse_suggestions;
use crate::config::Project;
use crate::error::Result;
use crate::event::{Event, Location, Reporter, TestResult};
use crate::files::{self, DATA_DIRECTORY};
use crate::script::analysis::ParsedFile;
use crate::script::{ModulePath, UnsavedTexts};
use crate::secret::REDACTED;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct SuggestionFile {
    version: u32,
    suggestions: Vec<Suggestion>,
}

/// The replacements for one string literal.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    test_path: PathBuf,
    test_name: String,
    test_line: u32,
    literal: LiteralAnchor,
    /// One line that says what happened to the phrase.
    pub reason: String,
    pub replacements: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct LiteralPosition {
    /// Starts at 1.
    line: u32,
    /// In bytes, from the start of the line.
    offset: usize,
}

/// Identifies a string literal, also after the lines around it are edited.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct LiteralAnchor {
    path: PathBuf,
    value: String,
    position: LiteralPosition,
    /// Among the file's literals that have this `value`.
    occurrence_index: usize,
    occurrence_count: usize,
}

/// A reporter that updates the file of each project whose tests ran.
pub struct SuggestionWriter {
    directory: PathBuf,
    unsaved_texts: UnsavedTexts,
}

impl SuggestionWriter {
    /// `directory` is the runner's.
    pub fn new(directory: &Path, unsaved_texts: UnsavedTexts) -> Self {
        let directory = dunce::canonicalize(directory).unwrap_or_else(|_| directory.into());
        Self { directory, unsaved_texts }
    }

    fn update_file(&self, path: &Path, results: &[&TestResult]) {
        let previous = read_suggestions(path);
        let mut suggestions = previous.clone();
        // A renamed test still has its line, and a moved test its name.
        suggestions.retain(|old| {
            !results.iter().any(|TestResult { test, .. }| {
                (test.line == old.test_line || test.qualified_name() == old.test_name)
                    && self.directory.join(&test.file) == old.test_path
            })
        });
        suggestions.extend(results.iter().flat_map(|result| self.collect_suggestions(result)));
        if suggestions != previous
            && let Ok(json) = serde_json::to_vec(&SuggestionFile { version: VERSION, suggestions })
        {
            // A read-only directory must not change the run's result.
            let _ = files::write_atomically(path, &json);
        }
    }

    fn collect_suggestions(
        &self,
        TestResult { test, attempts, .. }: &TestResult,
    ) -> Vec<Suggestion> {
        let Some(attempt) = attempts.last() else { return Vec::new() };
        let failures = attempt.failures.iter().filter_map(|failure| {
            let (phrase, replacements) = parse_suggestions(&failure.message)?;
            let frames = failure.frames.iter().map(|frame| &frame.location);
            let step = attempt.steps.iter().rfind(|step| step.description == phrase);
            let locations: Vec<_> =
                step.map(|step| &step.location).into_iter().chain(frames).collect();
            let reason = format!("The last run failed: {}", failure.message.lines().next()?);
            Some((phrase, locations, reason, replacements))
        });
        let model_steps = attempt.steps.iter().filter_map(|step| {
            let replacement = step.local_phrase.clone()?;
            let reason = format!("The last run needed a model. \"{replacement}\" needs none.");
            Some((step.description.as_str(), vec![&step.location], reason, vec![replacement]))
        });
        let suggestions = failures.chain(model_steps).filter_map(
            |(phrase, locations, reason, mut replacements)| {
                replacements.retain(|replacement| !replacement.contains(REDACTED));
                replacements.first()?;
                Some(Suggestion {
                    test_path: self.directory.join(&test.file),
                    test_name: test.qualified_name(),
                    test_line: test.line,
                    literal: self.find_literal(phrase, &locations)?,
                    reason,
                    replacements,
                })
            },
        );
        suggestions.collect()
    }

    /// Returns the literal with the value `phrase` that is nearest to one of `locations`. The phrase
    /// may be in a variable, or be an argument of a function that failed.
    fn find_literal(&self, phrase: &str, locations: &[&Location]) -> Option<LiteralAnchor> {
        let candidates = locations.iter().filter_map(|location| {
            let path = self.directory.join(&location.file);
            let file = ParsedFile::read(ModulePath::File(path.clone()), &self.unsaved_texts)?;
            let occurrences = list_occurrences(&file, phrase);
            let get_distance = |position: &LiteralPosition| position.line.abs_diff(location.line);
            let positions = occurrences.iter().map(|(_, position)| *position).enumerate();
            let (occurrence_index, position) =
                positions.min_by_key(|(_, position)| get_distance(position))?;
            let (value, occurrence_count) = (phrase.into(), occurrences.len());
            let anchor =
                LiteralAnchor { path, value, position, occurrence_index, occurrence_count };
            Some((get_distance(&position), anchor))
        });
        candidates.min_by_key(|(distance, _)| *distance).map(|(_, anchor)| anchor)
    }
}

impl Reporter for SuggestionWriter {
    fn report(&mut self, event: &Event) -> Result<()> {
        let Event::RunFinished(run) = event else { return Ok(()) };
        let (mut paths_by_file, mut results_by_path) =
            (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for result in run.iter_results().filter(|result| !result.attempts.is_empty()) {
            let path = paths_by_file.entry(&result.test.file).or_insert_with(|| {
                find_suggestion_file(&self.directory, &self.directory.join(&result.test.file))
            });
            results_by_path.entry(path.clone()).or_default().push(result);
        }
        results_by_path.iter().for_each(|(path, results)| self.update_file(path, results));
        Ok(())
    }
}

/// Returns each suggestion for `file`, which is at `path`, with the current range of its literal.
pub fn locate_suggestions(
    directory: &Path,
    path: &Path,
    file: &ParsedFile,
) -> Vec<(Range<usize>, Suggestion)> {
    let suggestions = read_suggestions(&find_suggestion_file(directory, path)).into_iter();
    let located =
        suggestions.filter(|suggestion| suggestion.literal.path == path).filter_map(|suggestion| {
            let (anchor, occurrences) =
                (&suggestion.literal, list_occurrences(file, &suggestion.literal.value));
            let (range, _) = match occurrences.len() == anchor.occurrence_count {
                true => occurrences.get(anchor.occurrence_index),
                false => occurrences.iter().find(|(_, position)| *position == anchor.position),
            }?;
            Some((range.clone(), suggestion))
        });
    // Several tests may fail at one literal: the latest suggestion is kept.
    let by_start: BTreeMap<_, _> = located.map(|entry| (entry.0.start, entry)).collect();
    by_start.into_values().collect()
}

/// Returns the range and the position of each literal in `file` that has `value`.
fn list_occurrences(file: &ParsedFile, value: &str) -> Vec<(Range<usize>, LiteralPosition)> {
    let literals = file.list_string_literals().filter(|(_, actual)| actual == value);
    let add_position = |(range, _): (Range<usize>, String)| {
        let prefix = &file.text()[..range.start];
        let line = prefix.matches('\n').count() as u32 + 1;
        let offset = prefix.rsplit('\n').next().map_or(0, str::len);
        (range, LiteralPosition { line, offset })
    };
    literals.map(add_position).collect()
}

fn find_suggestion_file(directory: &Path, script_path: &Path) -> PathBuf {
    let root = Project::find_root(script_path.parent().unwrap_or(directory), directory);
    root.join(DATA_DIRECTORY).join("suggestions.json")
}

fn read_suggestions(path: &Path) -> Vec<Suggestion> {
    let bytes = std::fs::read(path).ok();
    let file = bytes.and_then(|bytes| serde_json::from_slice::<SuggestionFile>(&bytes).ok());
    file.filter(|file| file.version == VERSION).map(|file| file.suggestions).unwrap_or_default()
}
