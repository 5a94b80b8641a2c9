//! Checks each open document on a thread of its own, because its top-level code may run for long.

use std::sync::{Arc, mpsc};

use gen_lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsNotification,
    PublishDiagnosticsParams, TextEdit, Uri,
};
use parking_lot::Mutex;

use super::client::Client;
use super::document::Document;
use crate::deadline::Cancel;
use crate::event::Level;
use crate::runner::editor::{Fix, Problem, Snapshot, list_problems};

/// Publishes the diagnostics of one document. Dropping it cancels its check.
pub struct DiagnosticPublisher {
    client: Client,
    uri: Uri,
    jobs: mpsc::Sender<(Arc<Document>, Snapshot)>,
    /// Cancels the latest job. It is locked while publishing, so a cancelled job publishes nothing.
    latest_cancel: Arc<Mutex<Cancel>>,
}

impl DiagnosticPublisher {
    pub fn new(client: Client, uri: Uri) -> Self {
        let (jobs, receiver) = mpsc::channel::<(Arc<Document>, Snapshot)>();
        let latest_cancel = Arc::<Mutex<Cancel>>::default();
        let (thread_client, publish_lock) = (client.clone(), latest_cancel.clone());
        std::thread::spawn(move || {
            for (document, snapshot) in receiver.iter().filter(|(_, job)| !job.is_cancelled()) {
                let problems = list_problems(&snapshot, &document.path);
                let convert = |problem| convert_problem(&thread_client, &document, problem);
                let parameters = PublishDiagnosticsParams {
                    uri: document.uri.clone(),
                    version: Some(document.version),
                    diagnostics: problems.iter().map(convert).collect(),
                };
                let _guard = publish_lock.lock();
                if !snapshot.is_cancelled() {
                    thread_client.send_notification::<PublishDiagnosticsNotification>(parameters);
                }
            }
        });
        Self { client, uri, jobs, latest_cancel }
    }

    /// Cancels the previous check, and queues one of `document`.
    pub fn schedule_check(
        &self,
        document: Arc<Document>,
        create_snapshot: impl FnOnce(Cancel) -> Snapshot,
    ) {
        let cancel = Cancel::new();
        std::mem::replace(&mut *self.latest_cancel.lock(), cancel.clone()).cancel();
        let _ = self.jobs.send((document, create_snapshot(cancel)));
    }

    pub fn clear_diagnostics(self) {
        self.latest_cancel.lock().cancel();
        let (uri, diagnostics) = (self.uri.clone(), Vec::new());
        let parameters = PublishDiagnosticsParams { uri, version: None, diagnostics };
        self.client.send_notification::<PublishDiagnosticsNotification>(parameters);
    }
}

impl Drop for DiagnosticPublisher {
    fn drop(&mut self) {
        self.latest_cancel.lock().cancel();
    }
}

/// The diagnostic's `data` is the edits of its fixes, which the editor returns in a request for actions.
pub fn convert_problem(client: &Client, document: &Document, problem: &Problem) -> Diagnostic {
    let related_information = problem.related_locations.iter().filter_map(|location| {
        let message = location.to_string();
        Some(DiagnosticRelatedInformation {
            location: client.uris.to_line_location(location)?,
            message,
        })
    });
    let edits = problem.fixes.iter().map(|Fix { range, replacement }| TextEdit {
        range: document.lines.to_range(range),
        new_text: replacement.clone(),
    });
    Diagnostic {
        range: document.lines.to_range(&problem.range),
        severity: Some(match problem.level {
            Level::Error => DiagnosticSeverity::Error,
            Level::Warning => DiagnosticSeverity::Warning,
            Level::Info => DiagnosticSeverity::Information,
        }),
        source: Some("tdscript".into()),
        message: problem.message.clone().into(),
        related_information: Some(related_information.collect()),
        data: serde_json::to_value(edits.collect::<Vec<_>>()).ok(),
        ..Diagnostic::default()
    }
}
