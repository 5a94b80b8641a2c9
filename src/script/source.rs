//! The source text of a script and its imports.
//!
//! A Rhai `Position` has no file, and Rhai loses the file name inside closures. Each source is
//! therefore compiled at its own range of line numbers, so that a line number identifies the file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};

use rhai::Position;
use sha2::{Digest, Sha256};

use super::span::{measure_call, to_byte_offset};
use super::stdlib;
use crate::config::Environment;
use crate::event::{Excerpt, Location};
use crate::secret::{Secrets, register_script_secrets};

#[derive(Debug)]
pub struct Source {
    /// The file name in diagnostics.
    pub name: String,
    /// `None` for a `std/` module.
    pub path: Option<PathBuf>,
    pub text: String,
    /// The difference between Rhai's line numbers and the file's.
    pub line_offset: usize,
    /// Maps each `import` path to the index of its source.
    pub imports: BTreeMap<String, usize>,
}

/// A script at index 0, followed by its imports. Unlike a compiled script, it is `Send`.
#[derive(Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// The paths of the files that were read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|source| source.path.as_deref())
    }

    /// The name and the text of each source.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|source| (&*source.name, &*source.text))
    }

    /// Returns the hexadecimal SHA-256 of all texts. It is independent of paths, line endings, byte
    /// order marks and edits to `std/` modules.
    pub fn compute_digest(&self) -> String {
        let mut hasher = Sha256::new();
        for source in &self.0 {
            let frozen_text = stdlib::get_cache_key_input(&source.name);
            let text = frozen_text.filter(|_| source.path.is_none()).unwrap_or(&source.text);
            hasher.update((text.len() as u64).to_le_bytes());
            hasher.update(text);
        }
        hex::encode(hasher.finalize())
    }

    /// Registers the secrets that the sources mention, with their values from `environment`.
    pub fn register_secrets(&self, environment: &Environment, secrets: &Secrets) {
        for source in &self.0 {
            register_script_secrets(&source.text, |name| environment.get(name), secrets);
        }
    }

    pub(super) fn iter(&self) -> std::slice::Iter<'_, Source> {
        self.0.iter()
    }

    /// Returns the `line_offset` for the next source.
    pub(super) fn get_next_line_offset(&self) -> usize {
        self.0.last().map_or(0, |last| last.line_offset + last.text.lines().count() + 1)
    }

    /// Appends `source` and returns its index.
    pub(super) fn push(&mut self, source: Source) -> usize {
        self.0.push(source);
        self.0.len() - 1
    }

    pub(super) fn add_import(
        &mut self,
        importer_index: usize,
        path: String,
        imported_index: usize,
    ) {
        self.0[importer_index].imports.insert(path, imported_index);
    }

    /// Returns `root_index` and the indices of its transitive imports.
    pub(super) fn list_reachable_indices(&self, root_index: usize) -> BTreeSet<usize> {
        let (mut visited, mut pending) = (BTreeSet::new(), vec![root_index]);
        while let Some(index) = pending.pop() {
            if visited.insert(index) {
                pending.extend(self[index].imports.values());
            }
        }
        visited
    }

    /// Returns the source that contains `position`.
    pub(super) fn find_source(&self, position: Position) -> Option<&Source> {
        let line = position.line()?;
        self.0.iter().rfind(|source| source.line_offset < line)
    }

    /// Converts a Rhai position to a file, a line and a column.
    pub(super) fn to_location(&self, position: Position) -> Location {
        self.find_source(position).map_or_else(Location::default, |source| Location {
            file: source.name.clone(),
            line: (position.line().unwrap_or(1) - source.line_offset) as u32,
            column: position.position().unwrap_or(1) as u32,
        })
    }

    /// The inverse of `to_location`.
    pub(super) fn to_position(&self, location: &Location) -> Position {
        let source = self.0.iter().find(|source| source.name == location.file);
        source.map_or(Position::NONE, |source| {
            let line = source.line_offset as u32 + location.line;
            Position::new(line as u16, location.column as u16)
        })
    }

    /// Returns an excerpt that underlines the call, or else the token, that starts at `position`.
    pub(super) fn build_excerpt(&self, position: Position) -> Option<Excerpt> {
        self.build_excerpt_from(position, position)
    }

    /// Like [`build_excerpt`](Self::build_excerpt), but extends the underline back to `start`.
    pub(super) fn build_excerpt_from(
        &self,
        start: Position,
        position: Position,
    ) -> Option<Excerpt> {
        let source = self.find_source(position)?;
        let span = source.find_span(position);
        let extended_start = (start < position).then(|| source.to_byte_offset(start));
        let start = extended_start.unwrap_or(span.start).min(span.start);
        Some(Excerpt::new(&source.name, &source.text, start..span.end))
    }
}

impl Index<usize> for Sources {
    type Output = Source;

    fn index(&self, index: usize) -> &Source {
        &self.0[index]
    }
}

impl Source {
    /// Returns the text from `position` to the end of the file.
    pub(super) fn get_text_from(&self, position: Position) -> &str {
        &self.text[self.to_byte_offset(position)..]
    }

    pub(super) fn get_text_before(&self, position: Position) -> &str {
        &self.text[..self.to_byte_offset(position)]
    }

    fn to_byte_offset(&self, position: Position) -> usize {
        to_byte_offset(&self.text, self.line_offset, position)
    }

    /// Returns the byte range of the call, or else the token, that starts at `position`.
    fn find_span(&self, position: Position) -> Range<usize> {
        let start = self.to_byte_offset(position);
        let rest_of_line = self.text[start..].split('\n').next().unwrap_or_default();
        if rest_of_line.trim().is_empty() {
            // A token is missing at `position`: use the last non-whitespace character before it.
            let prefix = self.text[..start].trim_end();
            return prefix.char_indices().last().map_or(0, |(offset, _)| offset)..prefix.len();
        }
        let start = start + rest_of_line.len() - rest_of_line.trim_start().len();
        start..start + measure_call(&self.text[start..])
    }
}
