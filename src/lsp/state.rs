//! The open documents, and what the server needs to answer a request about one.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types::{Position, TextDocumentPositionParams, Uri};
use tempfile::TempDir;

use super::client::Client;
use super::diagnostics::DiagnosticPublisher;
use super::document::{Document, LineIndex};
use super::uris::to_path;
use crate::runner::editor::Workspace;
use crate::script::analysis::ParsedFile;
use crate::script::{ModulePath, UnsavedTexts};

pub struct State {
    pub client: Client,
    pub workspace: Workspace,
    pub supports_code_lens: bool,
    documents: HashMap<Uri, (Arc<Document>, DiagnosticPublisher)>,
    /// Holds copies of the `std/` modules, for the editor to open.
    standard_module_directory: OnceCell<Option<TempDir>>,
}

impl State {
    pub fn new(client: Client, workspace: Workspace, supports_code_lens: bool) -> Self {
        let (documents, standard_module_directory) = Default::default();
        Self { client, workspace, supports_code_lens, documents, standard_module_directory }
    }

    /// Opens or updates a document. It is ignored unless `uri` is a file that may be a script.
    pub fn set_document(&mut self, uri: Uri, version: i32, text: &str) {
        let Some(path) = to_path(&uri).filter(|_| !uri.path().ends_with(".d.rhai")) else { return };
        let publisher = match self.documents.remove(&uri) {
            Some((_, publisher)) => publisher,
            None => DiagnosticPublisher::new(self.client.clone(), uri.clone()),
        };
        let document = Document { uri: uri.clone(), path, version, lines: LineIndex::new(text) };
        self.documents.insert(uri.clone(), (document.into(), publisher));
        self.schedule_checks(|document| document.uri == uri);
        self.schedule_checks(|document| document.uri != uri && may_import_file(document));
    }

    pub fn close_document(&mut self, uri: &Uri) {
        if let Some((_, publisher)) = self.documents.remove(uri) {
            publisher.clear_diagnostics();
        }
        self.schedule_checks(may_import_file);
    }

    /// Checks each open document that `is_affected` again.
    pub fn schedule_checks(&self, is_affected: impl Fn(&Document) -> bool) {
        let texts = self.get_unsaved_texts();
        for (document, publisher) in
            self.documents.values().filter(|(document, _)| is_affected(document))
        {
            publisher.schedule_check(document.clone(), |cancel| {
                self.workspace.create_analysis_snapshot(texts.clone(), cancel)
            });
        }
    }

    pub fn get_unsaved_texts(&self) -> UnsavedTexts {
        let documents = self.documents.values();
        documents
            .map(|(document, _)| (document.path.clone(), document.lines.text.clone()))
            .collect()
    }

    /// Returns `None` unless `uri` is open.
    pub fn parse_document(&self, uri: &Uri) -> Option<(&Document, ParsedFile)> {
        let (document, _) = self.documents.get(uri)?;
        let path = ModulePath::File(document.path.clone());
        Some((document, ParsedFile::read(path, &self.get_unsaved_texts())?))
    }

    /// [`parse_document`](Self::parse_document), with the byte offset of the position.
    pub fn parse_at(
        &self,
        parameters: &TextDocumentPositionParams,
    ) -> Option<(&Document, ParsedFile, usize)> {
        let (document, file) = self.parse_document(&parameters.text_document.uri)?;
        Some((document, file, document.lines.to_offset(parameters.position)))
    }

    /// Returns the URI of `module`, and the position of the byte `offset` in it.
    pub fn locate_offset(&self, module: &ModulePath, offset: usize) -> Option<(Uri, Position)> {
        let mut documents = self.documents.values().map(|(document, _)| document);
        if let Some(document) = documents.find(|document| module.as_file() == Some(&document.path))
        {
            return Some((document.uri.clone(), document.lines.to_position(offset)));
        }
        let file = ParsedFile::read(module.clone(), &UnsavedTexts::default())?;
        let uri = match module {
            ModulePath::File(path) => self.client.uris.to_uri(path),
            ModulePath::Standard(name) => {
                self.client.uris.to_uri(self.write_standard_module(name, file.text())?)
            }
        };
        Some((
            uri?,
            LineIndex::new(file.text()).to_position(file.text().floor_char_boundary(offset)),
        ))
    }

    fn write_standard_module(&self, file_name: &str, text: &str) -> Option<PathBuf> {
        let directory =
            self.standard_module_directory.get_or_init(|| TempDir::with_prefix("tdscript-").ok());
        let path = directory.as_ref()?.path().join("std").join(file_name);
        if !path.exists() {
            crate::files::write_atomically(&path, text.as_bytes()).ok()?;
        }
        Some(path)
    }
}

fn may_import_file(document: &Document) -> bool {
    let mut operands = document.lines.text.split("import").skip(1);
    operands.any(|operand| !operand.trim_start().starts_with("\"std/"))
}
