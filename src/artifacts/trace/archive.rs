//! Version 8 of Playwright's trace format, which later viewers also read. Times are milliseconds
//! since the attempt started.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use sha1::{Digest, Sha1};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::network;
use super::resources::{PAGE_ID, Resources};
use super::tracer::{RawTrace, Snapshot};
use crate::artifacts::frame::{MaskedFrame, get_offset_ms};
use crate::artifacts::redact::redact_dom_node;
use crate::error::{Result, map_to_infrastructure_error};
use crate::event::{Attempt, Level, LogEntry, LogMessage, Step};
use crate::secret::Secrets;

const VERSION: u32 = 8;

pub struct TraceMetadata<'a> {
    pub title: String,
    /// The name and text of each script.
    pub sources: &'a [(&'a str, &'a str)],
    pub attempt: &'a Attempt,
}

/// Returns the redacted trace as a zip archive.
pub fn build_archive(
    trace: RawTrace,
    metadata: &TraceMetadata,
    frames: &[MaskedFrame],
    secrets: &Secrets,
) -> Result<Vec<u8>> {
    let (attempt, mut resources) = (metadata.attempt, Resources::default());
    let mut events = vec![json!({
        "type": "context-options", "version": VERSION, "origin": "library",
        "browserName": "chromium", "sdkLanguage": "javascript", "title": metadata.title,
        "platform": std::env::consts::OS, "options": { "viewport": trace.viewport },
        "wallTime": attempt.started.as_millisecond(), "monotonicTime": 0,
    })];
    events.extend(build_action_events(&attempt.steps));
    events.extend(attempt.log.iter().filter_map(build_log_event));
    events.extend(
        trace
            .snapshots
            .iter()
            .flat_map(|snapshot| build_snapshot_events(snapshot, attempt, secrets)),
    );
    for (index, frame) in frames.iter().enumerate() {
        let name = frame.format_file_name(index);
        events.push(json!({
            "type": "screencast-frame", "pageId": PAGE_ID, "sha1": name,
            "timestamp": frame.offset_ms,
            "width": trace.viewport.width, "height": trace.viewport.height,
        }));
        resources.insert(name, frame.bytes.to_vec());
    }
    for (file, text) in metadata.sources {
        let name = format!("src@{}.txt", hex::encode(Sha1::digest(file)));
        resources.insert(name, secrets.redact(text).into());
    }
    let build_request = |entry| network::build_event(entry, attempt, secrets, &mut resources);
    let requests: Vec<_> = trace.network_entries.into_iter().map(build_request).collect();
    let logs = [("trace.trace", events), ("trace.network", requests)].map(|(name, events)| {
        let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
        (name.into(), lines.into())
    });
    zip_files(logs.into_iter().chain(resources.into_files()))
        .map_err(map_to_infrastructure_error("write the trace"))
}

fn zip_files(files: impl Iterator<Item = (String, Vec<u8>)>) -> zip::result::ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        let is_compressed = image::guess_format(&bytes).is_ok();
        let method =
            if is_compressed { CompressionMethod::Stored } else { CompressionMethod::Deflated };
        zip.start_file(name, SimpleFileOptions::default().compression_method(method))?;
        zip.write_all(&bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn format_call_id(step: usize) -> String {
    format!("call@{}", step + 1)
}

fn format_snapshot_name(step: usize, is_before: bool) -> String {
    format!("{}@{}", if is_before { "before" } else { "after" }, format_call_id(step))
}

fn build_action_events(steps: &[Step]) -> impl Iterator<Item = Value> {
    let mut open_steps = Vec::new();
    steps.iter().enumerate().flat_map(move |(index, step)| {
        open_steps.truncate(step.depth as usize);
        let parent = open_steps.last().copied().map(format_call_id);
        open_steps.push(index);
        let element = step.element.as_ref().map(|element| format!(" → {element}")).unwrap_or_default();
        let before = json!({
            "type": "before", "callId": format_call_id(index), "parentId": parent, "pageId": PAGE_ID,
            "startTime": step.start_ms, "title": format!("{} {}{element}", step.action, step.description),
            "class": "tdscript", "method": step.action,
            "params": { "description": step.description, "by": step.resolution_source,
                "local_phrase": step.local_phrase },
            "stack": [step.location], "beforeSnapshot": format_snapshot_name(index, true),
        });
        let mut after = json!({
            "type": "after", "callId": format_call_id(index), "endTime": step.start_ms + step.duration_ms,
            "afterSnapshot": format_snapshot_name(index, false),
        });
        if let Some(message) = &step.error {
            after["error"] = json!({ "name": "Error", "message": message });
        }
        [before, after]
    })
}

fn build_log_event(
    LogEntry { offset_ms: at_ms, step_index: step, message: note }: &LogEntry,
) -> Option<Value> {
    match note {
        LogMessage::Console { level, text } => {
            let kind = match level {
                Level::Info => "log",
                Level::Warning => "warning",
                Level::Error => "error",
            };
            Some(json!({
                "type": "console", "time": at_ms, "pageId": PAGE_ID, "messageType": kind, "text": text,
                "location": { "url": "", "lineNumber": 0, "columnNumber": 0 },
            }))
        }
        LogMessage::Print { text } | LogMessage::CommandOutput { text } => {
            Some(json!({ "type": "stdout", "timestamp": at_ms, "text": text }))
        }
        LogMessage::Notice { text } => Some(
            json!({ "type": "log", "callId": format_call_id((*step)?), "time": at_ms, "message": text }),
        ),
        _ => None,
    }
}

fn build_snapshot_events(snapshot: &Snapshot, attempt: &Attempt, secrets: &Secrets) -> Vec<Value> {
    let Snapshot { step, is_before, timestamp, documents } = snapshot;
    let events = documents.iter().filter_map(|document| {
        let mut content: Value = serde_json::from_str(document.content.get()).ok()?;
        redact_dom_node(&mut content["html"], secrets);
        let mut text = |key: &str| content[key].take().as_str().map(|text| secrets.redact(text));
        let (url, doctype) = (text("url"), text("doctype"));
        let mut event = json!({ "type": "frame-snapshot", "snapshot": {
            "callId": format_call_id(*step), "snapshotName": format_snapshot_name(*step, *is_before),
            "pageId": PAGE_ID, "frameId": document.frame_id, "isMainFrame": document.is_main,
            "frameUrl": url, "doctype": doctype, "viewport": content["viewport"],
            "timestamp": get_offset_ms(attempt, *timestamp), "collectionTime": 0,
            "resourceOverrides": [],
        }});
        event["snapshot"]["html"] = content["html"].take();
        Some(event)
    });
    events.collect()
}
