//! Formatting of durations, counts and user text for reports.

use crate::event::escape_control_characters;

/// Formats `milliseconds` as `12 ms`, `1.2 s` or `2 min 5 s`.
pub fn format_duration(milliseconds: f64) -> String {
    match milliseconds.round() as u64 {
        rounded @ ..1000 => format!("{rounded} ms"),
        ..59_950 => format!("{:.1} s", milliseconds / 1000.0),
        rounded => format!("{} min {} s", (rounded + 500) / 60_000, (rounded + 500) / 1000 % 60),
    }
}

/// Formats `count` and `noun` as `1 test` or `2 tests`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Escapes the control characters and newlines in `text`, and truncates it to `max_chars`.
pub fn format_single_line(text: &str, max_chars: usize) -> String {
    let text = text.trim_end();
    let end = text.char_indices().nth(max_chars).map_or(text.len(), |(offset, _)| offset);
    escape_control_characters(&text[..end]).replace('\n', "⏎")
        + if end == text.len() { "" } else { "…" }
}
