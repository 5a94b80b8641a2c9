//! The difference between two outlines.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use similar::DiffTag;

use super::builder::Outline;
use super::line::Line;
use super::renderer::{OutputLimits, enclose_content, format_text, render_lines};
use crate::commands::context::CallContext;
use crate::diff::diff_lines;
use crate::error::Result;

const ADDED_LINE_LIMITS: OutputLimits = OutputLimits { max_bytes: 4000, max_rows: 5 };
const MAX_REMOVED_LINES: usize = 10;
const MAX_REMOVED_LINE_CHARS: usize = 60;
/// After this time the algorithm returns a correct difference that may not be minimal.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

/// Formats the lines that were removed (`-`), added (`+`), modified (`~`) and moved (`>`) since `previous`.
/// Returns an empty string if nothing has changed.
pub fn format_changes(
    previous: Option<&Outline>,
    outline: &Outline,
    context: &CallContext,
) -> Result<String> {
    let content = match previous {
        Some(previous) if Arc::ptr_eq(&previous.tree, &outline.tree) => String::new(),
        Some(previous) => format_difference(previous, outline, context)?,
        None => {
            let lines = outline.lines.iter().filter(|line| !line.is_obscured(&outline.tree));
            let lines: Vec<_> = lines.map(|line| ("", line)).collect();
            render_lines(&outline.tree, &lines, ADDED_LINE_LIMITS, context)?
        }
    };
    Ok(enclose_content(outline, previous, &content, context.secrets()))
}

fn format_difference(old: &Outline, new: &Outline, context: &CallContext) -> Result<String> {
    let (mut removed, mut added) = compare_lines(old, new);
    added.retain(|line| !line.is_obscured(&new.tree));
    let old_keys: HashMap<_, _> =
        removed.iter().map(|line| (line.get_node_id(&old.tree), line.get_key(&old.tree))).collect();
    let added_ids: HashSet<_> = added.iter().map(|line| line.get_node_id(&new.tree)).collect();
    removed.retain(|line| !added_ids.contains(&line.get_node_id(&old.tree)));
    // The lines of a page that was left are only counted.
    let listed_count = if old.tree.url == new.tree.url { MAX_REMOVED_LINES } else { 0 };
    let mut output = String::new();
    for line in removed.iter().take(listed_count) {
        let text = line.format_labels(&old.tree);
        output += &format!("- {}\n", format_text(&text, MAX_REMOVED_LINE_CHARS, context.secrets()));
    }
    if let Some(omitted_count @ 1..) = removed.len().checked_sub(listed_count) {
        output += &format!("- (lines: {omitted_count})\n");
    }
    let get_marker = |line: &Line| match old_keys.get(&line.get_node_id(&new.tree)) {
        None => "+ ",
        Some(old_key) if *old_key == line.get_key(&new.tree) => "> ",
        Some(_) => "~ ",
    };
    let added: Vec<_> = added.into_iter().map(|line| (get_marker(line), line)).collect();
    output += &render_lines(&new.tree, &added, ADDED_LINE_LIMITS, context)?;
    Ok(output)
}

/// Returns the lines that only `old` has, and those that only `new` has.
fn compare_lines<'a>(old: &'a Outline, new: &'a Outline) -> (Vec<&'a Line>, Vec<&'a Line>) {
    let [old_keys, new_keys] = [old, new].map(|outline| {
        outline.lines.iter().map(|line| line.get_key(&outline.tree)).collect::<Vec<_>>()
    });
    let operations = diff_lines(&old_keys, &new_keys, DIFF_TIMEOUT);
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for operation in operations.iter().filter(|operation| operation.tag() != DiffTag::Equal) {
        removed.extend(&old.lines[operation.old_range()]);
        added.extend(&new.lines[operation.new_range()]);
    }
    (removed, added)
}
