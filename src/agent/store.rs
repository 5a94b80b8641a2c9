//! A test's recordings: one file in `replays/` next to its script, written only after it passes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::recording::Recording;
use super::serialization::{iter_strings, map_strings, to_json};
use super::vars::map_literals;
use crate::diff::format_unified_diff;
use crate::error::{Error, Result};
use crate::event::{Emitter, StepEvent};
use crate::files;
use crate::secret::Secrets;

pub const REPLAYS_DIRECTORY: &str = "replays";
const FORMAT_VERSION: u64 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;

static SECRET_PLACEHOLDER_REGEX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{secret:[^{}]+\}\}").expect("the pattern is valid"));

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordingFile {
    version: u64,
    #[serde(rename = "test")]
    pub test_name: String,
    #[serde(rename = "tasks")]
    pub recordings: Vec<Recording>,
}

/// Reads and writes the recordings of one test. The default value has no script, and does neither.
#[derive(Default)]
pub struct RecordingStore {
    /// The script's path and the test's name.
    test: Option<(PathBuf, String)>,
    /// The number of calls so far, by task.
    occurrence_counts: HashMap<String, u32>,
    pending_recordings: Vec<Recording>,
}

impl RecordingFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, MAX_FILE_BYTES)?;
        let build_error =
            |reason: String| Error::script(format!("The recording {} {reason}.", path.display()));
        let build_parse_error = |cause| {
            build_error(format!("is corrupt: {cause}"))
                .with_help("Restore it, or delete it to record the test's tasks again.")
        };
        if text.lines().any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
            return Err(build_error("has a merge conflict".into())
                .with_help("Resolve it, or delete the file to record the test's tasks again."));
        }
        match serde_json::from_str::<Value>(&text).map_err(build_parse_error)?["version"].as_u64() {
            Some(version) if version != FORMAT_VERSION => {
                let reason = format!(
                    "has format version {version}, but this tdscript supports version {FORMAT_VERSION}"
                );
                Err(build_error(reason).with_help("Update tdscript."))
            }
            _ => serde_json::from_str(&text).map_err(build_parse_error),
        }
    }

    fn to_json_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a recording is serializable") + "\n"
    }
}

impl RecordingStore {
    pub fn new(script_path: &Path, test_name: &str) -> Self {
        Self { test: Some((script_path.into(), test_name.into())), ..Self::default() }
    }

    /// Counts a call with `task`, and returns its 1-based occurrence number.
    pub(super) fn count_occurrence(&mut self, task: &str) -> u32 {
        let count = self.occurrence_counts.entry(task.into()).or_default();
        *count += 1;
        *count
    }

    /// Returns the recording of a call, with its secret placeholders expanded.
    pub(super) fn find_recording(
        &self,
        task: &str,
        occurrence: u32,
        secrets: &Secrets,
    ) -> Result<Option<Recording>> {
        let Some(path) = self.resolve_path(secrets).filter(|path| path.exists()) else {
            return Ok(None);
        };
        Ok(RecordingFile::read(&path)?.recordings.iter().find_map(|recording| {
            let inline_secrets = match_call(recording, task, occurrence, secrets)?;
            inline_secrets.iter().for_each(|(_, value)| secrets.add_password(value));
            let expand_secrets = |text: &str| {
                let substitute = |text: String, (placeholder, value): &(&str, &str)| {
                    text.replace(placeholder, value)
                };
                secrets
                    .expand_placeholders(&inline_secrets.iter().fold(text.to_owned(), substitute))
            };
            Some(map_strings(recording, &expand_secrets))
        }))
    }

    /// Queues `recording` for [`commit`](Self::commit).
    pub(super) fn queue_recording(&mut self, recording: Recording) {
        self.pending_recordings.push(recording);
    }

    /// Writes the new and healed recordings. Call it only after the test has passed.
    pub fn commit(&mut self, emitter: &Emitter) {
        if let Err(error) = self.write_pending(emitter) {
            emitter.emit_notice(format!("The recording was not updated. {error}"));
        }
    }

    fn write_pending(&mut self, emitter: &Emitter) -> Result<()> {
        let (secrets, pending) = (emitter.secrets(), std::mem::take(&mut self.pending_recordings));
        let Some((_, test_name)) = self.test.as_ref().filter(|_| !pending.is_empty()) else {
            return Ok(());
        };
        let Some(path) = self.resolve_path(secrets) else { return Ok(()) };
        let existing_file = path.exists().then(|| RecordingFile::read(&path)).transpose()?;
        let old_text = existing_file.as_ref().map(RecordingFile::to_json_text);
        let mut file = existing_file.unwrap_or_else(|| RecordingFile {
            version: FORMAT_VERSION,
            test_name: secrets.redact(test_name),
            recordings: Vec::new(),
        });
        for recording in pending {
            let is_var = |name: &str| recording.vars.contains_key(name);
            let redacted = map_strings(&recording, &|text| {
                map_literals(text, is_var, |literal| secrets.insert_placeholders(literal))
            });
            let is_same_call = |stored: &&mut Recording| {
                match_call(stored, &recording.task, recording.occurrence, secrets).is_some()
            };
            match file.recordings.iter_mut().find(is_same_call) {
                Some(stored) => *stored = redacted,
                None => file.recordings.push(redacted),
            }
        }
        let new_text = file.to_json_text();
        if old_text.as_ref() != Some(&new_text) {
            files::write_atomically(&path, new_text.as_bytes())?;
            let diff = old_text.map(|old_text| format_unified_diff(&old_text, &new_text));
            emitter.emit(StepEvent::Recorded { path, diff: diff.unwrap_or_default() });
        }
        Ok(())
    }

    /// `cart.json` for a script that is a single test, otherwise `cart.adds-a-shirt.5f3a9c1e.json`.
    fn resolve_path(&self, secrets: &Secrets) -> Option<PathBuf> {
        let (script_path, test_name) = self.test.as_ref()?;
        let directory = script_path.with_file_name(REPLAYS_DIRECTORY);
        let stem = script_path.file_stem()?.to_string_lossy();
        if *test_name == stem {
            return Some(directory.join(format!("{stem}.json")));
        }
        let hash = hex::encode(&Sha256::digest(format!("{stem}\n{test_name}"))[..4]);
        let suffix = format!(".{hash}.json");
        // Match on the suffix: the slug depends on which secrets were known at the time of writing.
        let mut entries = std::fs::read_dir(&directory).into_iter().flatten().flatten();
        let existing = entries.find(|entry| entry.file_name().to_string_lossy().ends_with(&suffix));
        let build_name =
            || format!("{stem}.{}{suffix}", files::slugify(&secrets.redact(test_name)));
        Some(existing.map_or_else(|| directory.join(build_name()), |entry| entry.path()))
    }
}

/// Returns the sorted paths of the recording files of the script at `script_path`.
pub fn list_recording_files(script_path: &Path) -> Vec<PathBuf> {
    let prefix = format!("{}.", script_path.file_stem().unwrap_or_default().to_string_lossy());
    let is_match = |name: &str| name.starts_with(&prefix) && name.ends_with(".json");
    let entries =
        std::fs::read_dir(script_path.with_file_name(REPLAYS_DIRECTORY)).into_iter().flatten();
    let mut paths: Vec<_> = (entries.flatten())
        .filter(|entry| is_match(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// Whether any test of the script at `script_path` has a recording of `task`.
pub fn is_recorded(script_path: &Path, task: &str) -> Result<bool> {
    let paths = list_recording_files(script_path);
    let files = paths.iter().map(|path| RecordingFile::read(path)).collect::<Result<Vec<_>>>()?;
    Ok(files.iter().flat_map(|file| &file.recordings).any(|recording| {
        match_call(recording, task, recording.occurrence, &Secrets::default()).is_some()
    }))
}

pub fn find_secret_placeholders(text: &str) -> impl Iterator<Item = &str> {
    SECRET_PLACEHOLDER_REGEX.find_iter(text).map(|placeholder| placeholder.as_str())
}

/// If `recording` belongs to this `occurrence` of `task`, returns the task's inline secrets as
/// (placeholder, value) pairs. A password that is a literal in `task` is not in `secrets` yet, so
/// its value is extracted from `task`.
fn match_call<'a>(
    recording: &'a Recording,
    task: &'a str,
    occurrence: u32,
    secrets: &Secrets,
) -> Option<Vec<(&'a str, &'a str)>> {
    if recording.occurrence != occurrence {
        return None;
    }
    if secrets.expand_placeholders(&recording.task) == task {
        return Some(Vec::new());
    }
    let literals: Vec<_> =
        SECRET_PLACEHOLDER_REGEX.split(&recording.task).map(regex::escape).collect();
    let pattern = (literals.len() > 1).then(|| format!("^{}$", literals.join("([^ ]+)")))?;
    let captures = Regex::new(&pattern).ok()?.captures(task)?;
    let values = captures.iter().skip(1).flatten().map(|value| value.as_str());
    let mut inline_secrets: Vec<_> =
        find_secret_placeholders(&recording.task).zip(values).collect();
    inline_secrets
        .retain(|(placeholder, value)| secrets.expand_placeholders(placeholder) != *value);
    let is_typed = |placeholder: &str| recording.steps.iter().any(|step| step.text == placeholder);
    inline_secrets.iter().all(|(placeholder, _)| is_typed(placeholder)).then_some(inline_secrets)
}

/// Returns the placeholder of a secret that `recording` requires and this run has not read.
pub fn find_unresolved_secret(recording: &Recording) -> Option<String> {
    let required_parts = to_json(&(&recording.steps, &recording.postcondition));
    iter_strings(&required_parts).flat_map(find_secret_placeholders).next().map(Into::into)
}
