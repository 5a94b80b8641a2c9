//! Creates the artifact recorder of each attempt, and saves its artifacts.

use std::path::PathBuf;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use super::event_log::AttemptLog;
use super::job::Job;
use super::run::Run;
use super::source_lines::add_source_lines;
use crate::artifacts::{ArtifactRecorder, ArtifactWriter, RawArtifacts, redact_log};
use crate::deadline::Deadline;
use crate::event::{Attempt, Event};
use crate::files::DATA_DIRECTORY;
use crate::secret::Secrets;

/// Deletes the attempt's previous artifacts and returns its recorder. `attempt_number` is 1-based.
pub fn create_recorder(
    run: &Run,
    job: &Job,
    attempt_number: u32,
    log: &AttemptLog,
    events: SyncSender<Event>,
) -> Box<ArtifactRecorder> {
    create_writer(run, job, attempt_number, log.secrets()).remove_stale_artifacts();
    let (feed, emitter) = (run.services.preview.begin_attempt(job, log), log.create_emitter());
    let services = run.services.clone();
    let open_preview = move |mode| {
        match services.preview.start_server(&services.runtime, mode) {
            Ok(event) => event.into_iter().for_each(|event| drop(events.send(event))),
            Err(error) => emitter.emit_notice(error.message()),
        }
        services.preview.is_serving().then_some(feed)
    };
    Box::new(ArtifactRecorder::new(Box::new(open_preview), run.settings.needs_step_screenshots))
}

/// Adds the redacted source lines of its steps to `attempt`, and writes `raw_artifacts` to disk.
pub fn save_artifacts(
    run: &Run,
    job: &Job,
    attempt_number: u32,
    raw_artifacts: Option<RawArtifacts>,
    secrets: &Secrets,
    attempt: &mut Attempt,
) {
    let writer = create_writer(run, job, attempt_number, secrets);
    redact_log(&mut attempt.log, secrets);
    add_source_lines(attempt, &job.script.sources, secrets);
    if let Some(raw_artifacts) = raw_artifacts {
        writer.write_artifacts(raw_artifacts, attempt);
    }
}

fn create_writer<'a>(
    run: &'a Run,
    job: &'a Job,
    attempt_number: u32,
    secrets: &'a Secrets,
) -> ArtifactWriter<'a> {
    let project = &job.script.project;
    let get_directory = |kind: &str| -> PathBuf {
        let directory = project.root.join(DATA_DIRECTORY).join(kind).join(&job.slug);
        match attempt_number {
            ..=1 => directory,
            _ => directory.join(format!("retry-{}", attempt_number - 1)),
        }
    };
    ArtifactWriter {
        test: &job.test,
        results_directory: get_directory("results"),
        screenshots_directory: get_directory("screenshots"),
        sources: job.script.sources.texts().collect(),
        secrets,
        environment: &project.environment,
        deadline: Deadline::new(Duration::MAX, run.cancel.clone()),
    }
}
