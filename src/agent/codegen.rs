//! Exports recordings as Rhai statements that can replace their `ai()` calls.

use std::path::Path;

use serde_json::Value;

use super::action::{is_built_in, requires_text};
use super::pattern::{WILDCARD, has_letters};
use super::recording::{Recording, Step};
use super::store::{RecordingFile, find_secret_placeholders};
use super::target::Target;
use super::text_snapshot::TextItem;
use super::vars::{Vars, restore_numbers};
use crate::error::Result;
use crate::tree::Role;

/// Returns a (task, script) pair for each recording in the file at `path`. Each script uses the
/// recorded values of its variables.
pub fn export_scripts(path: &Path) -> Result<Vec<(String, String)>> {
    let RecordingFile { test_name, recordings, .. } = RecordingFile::read(path)?;
    let export_recording =
        |recording: &Recording| (recording.task.clone(), format_script(&test_name, recording));
    Ok(recordings.iter().map(export_recording).collect())
}

fn format_script(test_name: &str, recording: &Recording) -> String {
    let Recording { steps, postcondition, .. } =
        Vars::new(recording.vars.clone()).expand_all(recording);
    let mut lines = vec![format!("// {test_name:?}: ai({:?})", recording.task)];
    lines.extend(steps.iter().map(format_step));
    let present = postcondition.present.iter().filter_map(|item| format_assertion(item, true));
    let absent = postcondition.absent.iter().filter_map(|item| format_assertion(item, false));
    lines.extend(present.chain(absent).map(|text| format!("assert({});", format_string(&text))));
    if let Some(path) = postcondition.url.split(['{', '?']).next()
        && has_letters(path)
        && path.is_ascii()
        && !path.contains(' ')
    {
        lines.push(format!("assert(url().contains({}));", format_string(path)));
    }
    lines.join("\n")
}

fn format_step(step: &Step) -> String {
    let format_find = |target: &Target| format!("find({})", format_string(&format_locator(target)));
    let Step { command, text, .. } = step;
    let argument = match &step.drop_target {
        Some(drop_target) => format_find(drop_target),
        None if !is_built_in(command) => format_literal(&restore_numbers(step.args.clone())),
        None if command == "scroll" => {
            let direction = if text.is_empty() { "down" } else { text };
            format!("{}, #{{ pages: 0.8 }}", format_string(direction))
        }
        None if requires_text(command) => format_string(text),
        None => String::new(),
    };
    match &step.target {
        Some(target) if step.optional => format!(
            "let overlay = find({}, #{{ timeout: 0 }});\nif overlay.found() {{ overlay.{command}(); }}",
            format_string(&format_locator(target))
        ),
        Some(target) => format!("{}.{command}({argument});", format_find(target)),
        None if is_built_in(command) => format!("{command}({argument});"),
        None => format!("{command}({argument}); // The function in `actions`."),
    }
}

fn format_locator(target: &Target) -> String {
    if !target.locator.is_empty() {
        return target.locator.clone();
    }
    let row = target.get_row_keys().first().map(|key| format!(" in the row for {}", quote(key)));
    let name = if target.name.is_empty() { String::new() } else { quote(&target.name) + " " };
    format!("{name}{}{}", get_role_noun(target.role), row.unwrap_or_default())
}

/// Returns `None` if no assertion can express `item`, as when its text is only a wildcard.
fn format_assertion(item: &TextItem, is_present: bool) -> Option<String> {
    let find_longest_literal = |pattern: &str| {
        Some(pattern.split(WILDCARD).max_by_key(|literal| literal.len())?.trim().to_owned())
    };
    let (text, label) = (find_longest_literal(&item.text)?, find_longest_literal(&item.label)?);
    let is_full_text = text == item.text;
    let state = item.state.split(' ').next().unwrap_or_default();
    let subject = match item.role {
        Some(role) if is_full_text => {
            let target =
                Target { role, name: text, container: Some(vec![label]), ..Target::default() };
            format!("the {}", format_locator(&target))
        }
        _ if text.is_empty() || (!is_present && !is_full_text) => return None,
        _ if is_present => return Some(format!("{} is visible", quote(&text))),
        _ => return Some(format!("{} is not visible", quote(&text))),
    };
    match (is_present, item.value.as_str(), state) {
        (true, "", "" | "current") => Some(format!("{subject} is visible")),
        (false, "", "") if !item.role?.is_checkable() => Some(format!("{subject} is not visible")),
        (true, "", state) => Some(format!("{subject} is {state}")),
        (true, value, _) if value != crate::secret::REDACTED => {
            Some(format!("{subject} has the value {}", quote(value)))
        }
        _ => None,
    }
}

/// Quotes `text` for a locator or an assertion, with a delimiter that it does not contain.
fn quote(text: &str) -> String {
    let delimiter = ['\'', '"', '`'].into_iter().find(|&delimiter| !text.contains(delimiter));
    let delimiter = delimiter.unwrap_or('\'');
    format!("{delimiter}{text}{delimiter}")
}

/// Formats `text` as a Rhai expression, with a `secret()` call for each secret placeholder.
fn format_string(text: &str) -> String {
    // Rhai accepts all JSON escapes except `\b` and `\f`.
    let escape = |text: &str| Value::from(text.replace(['\u{8}', '\u{c}'], " ")).to_string();
    let (mut parts, mut rest) = (Vec::new(), text);
    for placeholder in find_secret_placeholders(text) {
        let (before, after) = rest.split_once(placeholder).unwrap_or((rest, ""));
        let name = placeholder["{{secret:".len()..].split(['}', '|', '#']).next();
        parts.extend((!before.is_empty()).then(|| escape(before)));
        parts.push(format!("secret({})", escape(name.unwrap_or_default())));
        rest = after;
    }
    parts.extend((!rest.is_empty() || parts.is_empty()).then(|| escape(rest)));
    parts.join(" + ")
}

fn format_literal(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => format_string(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(format_literal).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let format_field = |(key, value): (&String, &Value)| match value {
                Value::Null => format!("{}: ()", format_string(key)),
                value => format!("{}: {}", format_string(key), format_literal(value)),
            };
            format!("#{{ {} }}", fields.iter().map(format_field).collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// Returns the noun for `role` in a locator.
fn get_role_noun(role: Role) -> &'static str {
    match role {
        Role::MenuItem | Role::TreeItem => "menu item",
        Role::SpinButton => "field",
        role if role.is_control() || role == Role::Image => role.as_str(),
        _ => "element",
    }
}
