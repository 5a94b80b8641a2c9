//! The tokens and the declarations of one file.

use std::ops::Range;

use super::declarations::{Declaration, DeclarationKind, list_declarations};
use super::lexer::Tokens;
use crate::script::module_path::{ModulePath, UnsavedTexts};
use crate::script::stdlib;

pub struct ParsedFile {
    pub(super) path: ModulePath,
    pub(super) tokens: Tokens,
    pub(super) declarations: Vec<Declaration>,
    unsaved_texts: UnsavedTexts,
}

impl ParsedFile {
    /// Returns `None` if `path` cannot be read. Imports are read through `unsaved_texts` too.
    pub fn read(path: ModulePath, unsaved_texts: &UnsavedTexts) -> Option<Self> {
        let tokens = Tokens::new(match &path {
            ModulePath::File(path) => unsaved_texts.read_text(path).ok()?,
            ModulePath::Standard(file_name) => stdlib::get_module_text(file_name)?.into(),
        });
        let declarations = list_declarations(&tokens);
        Some(Self { path, tokens, declarations, unsaved_texts: unsaved_texts.clone() })
    }

    pub fn text(&self) -> &str {
        &self.tokens.text
    }

    /// Returns the range of each `import` statement, with the module that it names.
    pub fn list_imports(&self) -> impl Iterator<Item = (Range<usize>, ModulePath)> {
        self.declarations.iter().filter_map(|declaration| {
            let DeclarationKind::Import { path } = &declaration.kind else { return None };
            Some((declaration.range.clone(), self.resolve_import(path)))
        })
    }

    /// Returns the range and the value of each string literal that has no interpolation.
    pub fn list_string_literals(&self) -> impl Iterator<Item = (Range<usize>, String)> {
        self.tokens.list.iter().enumerate().filter_map(|(index, token)| {
            Some((token.range.clone(), self.tokens.get_string_value(index)?))
        })
    }

    pub(super) fn read_import(&self, import_path: &str) -> Option<Self> {
        Self::read(self.resolve_import(import_path), &self.unsaved_texts)
    }

    fn resolve_import(&self, import_path: &str) -> ModulePath {
        match ModulePath::from_import(self.path.as_file(), import_path) {
            ModulePath::File(path) => ModulePath::File(dunce::canonicalize(&path).unwrap_or(path)),
            standard => standard,
        }
    }

    /// Returns the text of the comment lines that directly precede the line of `offset`.
    pub(super) fn get_doc_before(&self, offset: usize) -> String {
        let preceding_text = self.text()[..offset].rsplit_once('\n').unwrap_or_default().0;
        let lines = preceding_text.rsplit('\n').map_while(|line| {
            line.trim().strip_prefix("//").filter(|comment| !comment.starts_with('!'))
        });
        let mut lines: Vec<_> = lines.map(|line| line.trim_start_matches('/').trim()).collect();
        lines.reverse();
        lines.join("\n")
    }

    /// Returns the text of the `//!` lines at the start of the file.
    pub(super) fn get_module_doc(&self) -> String {
        let lines = self.text().lines().map_while(|line| line.strip_prefix("//!"));
        lines.map(str::trim).collect::<Vec<_>>().join("\n")
    }
}
