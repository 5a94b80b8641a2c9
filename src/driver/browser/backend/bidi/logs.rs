//! Translates console calls and exceptions.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::events::{CallFrame, LogEntry};
use crate::driver::ConsoleLevel;
use crate::driver::browser::backend::{PageEvent, UncaughtException};

static REJECTION_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\w*(Error|Exception)|uncaught exception)(: |$)").expect("the pattern is valid")
});

const MAX_REPORTED_MESSAGES: usize = 200;

/// As many as Chromium's preview of an object has.
const MAX_PROPERTY_COUNT: usize = 5;
const MAX_ITEM_COUNT: usize = 100;

/// From `injected/main/firefox/exceptions.js`.
#[derive(Deserialize)]
pub struct ExceptionReport {
    id: String,
    message: String,
    /// One `function@url:line:column` for each frame.
    stack: String,
    url: Option<String>,
    is_rejection: bool,
}

/// A page cannot observe the exceptions of cross-origin scripts, or the rejections of workers. The
/// log has those, and also repeats the ones that the page has reported.
#[derive(Default)]
pub struct LogTranslator {
    /// The messages of the reported exceptions that the log has not repeated yet.
    reported_messages: VecDeque<String>,
}

impl LogTranslator {
    pub fn translate_report(
        &mut self,
        frame_id: &str,
        report: ExceptionReport,
    ) -> PageEvent<'static> {
        let ExceptionReport { id, message, stack, url, is_rejection } = report;
        if self.reported_messages.len() == MAX_REPORTED_MESSAGES {
            self.reported_messages.pop_front();
        }
        self.reported_messages.push_back(message.clone());
        let frames = stack.lines().filter_map(|line| line.split_once('@'));
        let stack: String =
            frames.map(|(function, location)| format_stack_frame(function, location)).collect();
        PageEvent::ExceptionThrown(UncaughtException {
            id,
            source_id: frame_id.into(),
            description: format!("{message}{stack}"),
            script_url: url,
            is_rejection,
        })
    }

    pub fn translate_entry(
        &mut self,
        frame_id: &str,
        entry: LogEntry,
    ) -> Option<PageEvent<'static>> {
        if entry.r#type == "console" {
            return Some(translate_console_call(entry));
        }
        let (text, frames) = (entry.text?, entry.stack_trace.map(|stack| stack.call_frames));
        let frames = frames.unwrap_or_default();
        let script_url = frames.first().map(|frame| frame.url.clone());
        // A rejection has no stack, and neither has a message of the browser, such as a blocked request.
        let is_rejection = script_url.is_none();
        if is_rejection && !REJECTION_TEXT.is_match(&text) {
            return None;
        }
        let message = text.trim_start_matches("uncaught exception: ");
        let is_repeated =
            |reported: &String| reported.ends_with(message) || message.starts_with(reported);
        if let Some(index) = self.reported_messages.iter().position(is_repeated) {
            self.reported_messages.remove(index);
            return None;
        }
        let format_frame =
            |CallFrame { function_name, url, line_number, column_number }: CallFrame| {
                format_stack_frame(
                    &function_name,
                    &format!("{url}:{}:{}", line_number + 1, column_number + 1),
                )
            };
        Some(PageEvent::ExceptionThrown(UncaughtException {
            id: String::new(),
            source_id: frame_id.into(),
            description: format!(
                "{message}{}",
                String::from_iter(frames.into_iter().map(format_frame))
            ),
            script_url,
            is_rejection,
        }))
    }
}

/// In V8's format, which the driver and the reports expect.
fn format_stack_frame(function_name: &str, location: &str) -> String {
    match function_name {
        "" => format!("\n    at {location}"),
        _ => format!("\n    at {function_name} ({location})"),
    }
}

fn translate_console_call(entry: LogEntry) -> PageEvent<'static> {
    let level = match (entry.level.as_str(), entry.method.as_deref()) {
        ("error", _) => ConsoleLevel::Error,
        ("warn", _) => ConsoleLevel::Warning,
        (_, Some("info")) => ConsoleLevel::Info,
        (_, Some("debug")) => ConsoleLevel::Debug,
        _ => ConsoleLevel::Log,
    };
    // The serialized form of an error has no message, which only the entry's text has.
    let has_error = entry.args.iter().any(|argument| argument["type"] == "error");
    let text = entry.text.filter(|_| has_error || entry.args.is_empty());
    let text =
        text.unwrap_or_else(|| Vec::from_iter(entry.args.iter().map(format_argument)).join(" "));
    PageEvent::Console { level, text }
}

fn format_argument(argument: &Value) -> String {
    let join_members = |max_count: usize, format_member: fn(&Value) -> String| {
        let members = argument["value"].as_array().map_or(&[][..], Vec::as_slice);
        let ellipsis = (members.len() > max_count).then(|| "…".to_owned());
        Vec::from_iter(members.iter().take(max_count).map(format_member).chain(ellipsis)).join(", ")
    };
    let format_property = |pair: &Value| {
        format!("{}: {}", pair[0].as_str().unwrap_or_default(), format_primitive(&pair[1]))
    };
    match argument["type"].as_str() {
        Some("array") => format!("[{}]", join_members(MAX_ITEM_COUNT, format_primitive)),
        Some("object") => format!("{{{}}}", join_members(MAX_PROPERTY_COUNT, format_property)),
        _ => format_primitive(argument),
    }
}

/// An object is represented by its type.
fn format_primitive(remote_value: &Value) -> String {
    match (remote_value["type"].as_str().unwrap_or_default(), &remote_value["value"]) {
        (_, Value::String(text)) => text.clone(),
        (_, value @ (Value::Number(_) | Value::Bool(_))) => value.to_string(),
        ("array", Value::Array(items)) => format!("Array({})", items.len()),
        ("object", _) => "Object".into(),
        (type_name, _) => type_name.into(),
    }
}
