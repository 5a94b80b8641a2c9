//! Lists and runs tests on background threads, and reports to the editor.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use gen_lsp_types::{
    LogMessageNotification, LogMessageParams, MessageType, ShowDocumentParams, ShowDocumentRequest,
    Uri,
};
use lsp_server::{ErrorCode, RequestId};
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::client::{Client, RequestError};
use super::extensions::{TestEvent, TestEventNotification, TestFailure, TestInfo};
use crate::deadline::Cancel;
use crate::event::{
    Diagnostic, Event, LogMessage, RunResult, Status, TestId, TestResult, escape_control_characters,
};
use crate::report::format_duration;
use crate::runner::editor::{self, Snapshot, TestTarget};

pub struct RunJob {
    /// The `tdscript/runTests` request. Without one, the result is shown as a message.
    pub request_id: Option<RequestId>,
    pub targets: Vec<TestTarget>,
    pub options: Map<String, Value>,
}

/// The request of a job, and its cancellation token.
type JobCancel = (Option<RequestId>, Cancel);

/// Runs one job at a time. Dropping it interrupts the jobs, and waits for their cleanup.
pub struct RunQueue {
    jobs: Option<mpsc::Sender<(RunJob, Snapshot)>>,
    /// One for each unfinished job, oldest first.
    cancels: Arc<Mutex<Vec<JobCancel>>>,
    thread: Option<JoinHandle<()>>,
}

impl RunQueue {
    pub fn new(client: Client, on_run_finished: impl Fn() + Send + 'static) -> Self {
        let (jobs, receiver) = mpsc::channel();
        let cancels = Arc::new(Mutex::new(Vec::new()));
        let thread_cancels = cancels.clone();
        let thread = std::thread::spawn(move || {
            for (job, snapshot) in receiver {
                run_job(&client, job, snapshot);
                thread_cancels.lock().remove(0);
                on_run_finished();
            }
        });
        Self { jobs: Some(jobs), cancels, thread: Some(thread) }
    }

    pub fn push_job(&self, job: RunJob, create_snapshot: impl FnOnce(Cancel) -> Snapshot) {
        let cancel = Cancel::new();
        self.cancels.lock().push((job.request_id.clone(), cancel.clone()));
        if let Some(jobs) = &self.jobs {
            let _ = jobs.send((job, create_snapshot(cancel)));
        }
    }

    /// Interrupts the job of `request_id`, or all jobs if it is `None`.
    pub fn cancel_jobs(&self, request_id: Option<&RequestId>) {
        for (id, cancel) in self.cancels.lock().iter() {
            if request_id.is_none() || request_id == id.as_ref() {
                cancel.cancel();
            }
        }
    }
}

impl Drop for RunQueue {
    fn drop(&mut self) {
        self.cancel_jobs(None);
        self.jobs = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

pub fn list_tests(
    client: &Client,
    snapshot: &Snapshot,
    paths: &[PathBuf],
) -> Result<Vec<TestInfo>, RequestError> {
    let tests = editor::list_tests(snapshot, paths).map_err(|error| to_request_error(&error))?;
    let infos = tests.iter().filter_map(|listed| {
        let load_error = listed.load_errors.first().map(format_summary_line);
        Some(TestInfo { load_error, ..convert_test(client, &listed.test)? })
    });
    Ok(infos.collect())
}

fn run_job(client: &Client, RunJob { request_id, targets, options }: RunJob, snapshot: Snapshot) {
    let (listener_client, sends_events) = (client.clone(), request_id.is_some());
    let result = editor::run_tests(snapshot, &targets, options, move |event| {
        for event in convert_event(&listener_client, event) {
            match sends_events {
                true => listener_client.send_notification::<TestEventNotification>(event),
                false => show_event(&listener_client, event),
            }
        }
    });
    match (request_id, result) {
        (Some(id), result) => {
            client.send_response(id, result.map(drop).map_err(|error| to_request_error(&error)));
        }
        (None, Ok(run)) => show_result(client, &run),
        (None, Err(error)) => client.show_message(MessageType::Error, format_summary_line(&error)),
    }
}

fn convert_event(client: &Client, event: &Event) -> Vec<TestEvent> {
    match event {
        Event::TestStarted { test, .. } => {
            Vec::from_iter(convert_test(client, test).map(|test| TestEvent::Started { test }))
        }
        Event::TestFinished { result, .. } => {
            let output = TestEvent::Output { text: format_output(result) };
            [output].into_iter().chain(convert_result(client, result)).collect()
        }
        Event::Notice(notice) => vec![TestEvent::Output { text: notice.render(false) }],
        Event::PreviewStarted { url, opens } => {
            vec![TestEvent::Preview { url: url.clone(), is_external: *opens }]
        }
        _ => Vec::new(),
    }
}

fn convert_test(client: &Client, test: &TestId) -> Option<TestInfo> {
    Some(TestInfo {
        uri: client.uris.to_uri(&test.file)?,
        qualified_name: test.qualified_name(),
        name: test.name.clone(),
        groups: test.groups.clone(),
        project: test.project.clone(),
        line: test.line.saturating_sub(1),
        load_error: None,
    })
}

fn convert_result(client: &Client, result: &TestResult) -> Option<TestEvent> {
    let convert_failure =
        |Diagnostic { name, message, help, frames, .. }: &Diagnostic| TestFailure {
            message: format!("{name}: {message}\n\n{}", help.as_deref().unwrap_or_default())
                .trim_end()
                .into(),
            locations: frames
                .iter()
                .filter_map(|frame| client.uris.to_line_location(&frame.location))
                .collect(),
        };
    let failures = result.attempts.last().into_iter().flat_map(|attempt| &attempt.failures);
    Some(TestEvent::Finished {
        test: convert_test(client, &result.test)?,
        status: result.status,
        duration_ms: result.duration_ms(),
        failures: failures.map(convert_failure).collect(),
    })
}

/// Formats the status, the output and the failures of a test's last attempt.
fn format_output(result: &TestResult) -> String {
    let detail =
        result.skip_reason.clone().unwrap_or_else(|| format_duration(result.duration_ms()));
    let mut lines = vec![format!("{:?}: {} ({detail})", result.status, result.test.title())];
    let attempt = result.attempts.last();
    lines.extend(attempt.iter().flat_map(|attempt| &attempt.log).filter_map(|entry| {
        match &entry.message {
            LogMessage::Print { text } | LogMessage::Notice { text } => Some(text.clone()),
            LogMessage::Attachment { label, path } => Some(format!("{label}: {}", path.display())),
            _ => None,
        }
    }));
    lines.extend(
        attempt.iter().flat_map(|attempt| &attempt.failures).map(|failure| failure.render(false)),
    );
    escape_control_characters(&lines.join("\n")).into()
}

/// Presents `event` with standard messages only.
fn show_event(client: &Client, event: TestEvent) {
    match event {
        TestEvent::Output { text } => {
            let parameters = LogMessageParams { kind: MessageType::Info, message: text };
            client.send_notification::<LogMessageNotification>(parameters);
        }
        TestEvent::Preview { url, is_external } => {
            if is_external && let Ok(uri) = Uri::parse(&url) {
                let parameters = ShowDocumentParams {
                    uri,
                    external: Some(true),
                    take_focus: None,
                    selection: None,
                };
                client.send_request::<ShowDocumentRequest>(parameters);
            }
            client.show_message(MessageType::Info, format!("Preview: {url}"));
        }
        TestEvent::Started { .. } | TestEvent::Finished { .. } => {}
    }
}

fn show_result(client: &Client, run: &RunResult) {
    let counts = [Status::Failed, Status::Flaky, Status::Passed, Status::Skipped].map(|status| {
        let count = run.count_tests(status);
        (count > 0).then(|| format!("{count} {status:?}").to_lowercase())
    });
    let counts = counts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let summary = format!("{counts} in {}.", format_duration(run.duration_ms));
    match run.tests.iter().find_map(TestResult::failure) {
        _ if run.interrupted => {
            client.show_message(MessageType::Warning, "The run was interrupted.".into())
        }
        Some(failure) => {
            client.show_message(
                MessageType::Error,
                format!("{summary} {}", format_summary_line(failure)),
            );
        }
        None => client.show_message(MessageType::Info, summary),
    }
}

/// Formats the location of `diagnostic` and the first line of its message.
fn format_summary_line(diagnostic: &Diagnostic) -> String {
    let prefix = diagnostic.location().map(|location| format!("{location}: ")).unwrap_or_default();
    prefix + diagnostic.message.lines().next().unwrap_or_default()
}

fn to_request_error(diagnostic: &Diagnostic) -> RequestError {
    (ErrorCode::RequestFailed, format_summary_line(diagnostic))
}
