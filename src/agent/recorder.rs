//! Converts executed actions into recorded steps, and the judge's evidence into postconditions.

use super::action::{ExecutedAction, has_visible_effect};
use super::occurrences::{OccurrenceCount, count_added};
use super::overlay::{has_dismiss_label, is_overlay_dismissal};
use super::recording::{Postcondition, Precondition, Step};
use super::serialization::map_argument_strings;
use super::target::Target;
use super::task::TaskContext;
use super::text_snapshot::{TextItem, TextSnapshot};
use super::vars::{Vars, parameterize_numbers};
use super::{pattern, urls};
use crate::cache::timestamps;
use crate::commands::Element;
use crate::tree::Tree;

/// Maximum number of added items, and of removed items, in a postcondition.
const MAX_CHANGED_ITEMS: usize = 3;

/// Maximum number of added lines, besides the evidence, whose occurrences are counted.
const MAX_COUNTED_LINES: usize = 6;

/// An evidence node with more lines than this is a list or a panel. Only its new lines are recorded.
const MAX_EVIDENCE_LINES: usize = 4;

/// Returns one step per action. The error completes "The task was not recorded, because ...".
pub fn build_steps(
    context: &mut TaskContext,
    actions: &[ExecutedAction],
) -> Result<Vec<Step>, String> {
    let predecessors = std::iter::once(None).chain(actions.iter().map(Some));
    let pairs = actions.iter().zip(predecessors);
    pairs.map(|(executed, previous)| build_step(context, executed, previous)).collect()
}

fn build_step(
    context: &mut TaskContext,
    executed: &ExecutedAction,
    previous: Option<&ExecutedAction>,
) -> Result<Step, String> {
    let ExecutedAction { action, node, drop_node, vars, before, after } = executed;
    let optional = is_overlay_dismissal(executed, previous);
    let build_target = |element: &Option<Element>, node: Option<usize>| {
        let target = node.map(|node| {
            Target::from_node(before, node, vars, optional || has_dismiss_label(before, node))
        });
        match (element, target) {
            (Some(_), None) => Err("an action targeted coordinates, not an element".to_owned()),
            (Some(element), Some(None)) => {
                Err(format!("{} can be identified only by its position", element.description()))
            }
            (_, target) => Ok(target.flatten()),
        }
    };
    let args = map_argument_strings(&action.args, &|text| vars.parameterize_with_case(text));
    let mut step = Step {
        command: action.command.clone(),
        target: build_target(&action.element, *node)?,
        drop_target: build_target(&action.drop_target, *drop_node)?,
        text: match action.command.as_str() {
            "press" | "scroll" => action.text.clone(),
            "open" => {
                vars.parameterize_with_case(&urls::strip_same_origin(&action.text, &before.url))
            }
            _ => vars.parameterize_with_case(&action.text),
        },
        args: parameterize_numbers(args, vars),
        optional,
        ..Step::default()
    };
    if let (Some(target), Some(node)) = (&step.target, *node) {
        step.precondition = Precondition::new(target, before, node, vars);
    }
    if has_visible_effect(&action.command, &action.text) && !optional {
        let (before, after) = (TextSnapshot::new(before), TextSnapshot::new(after));
        step.postcondition.present = collect_changed_items(context, &after, &before, vars);
        step.postcondition.absent = collect_changed_items(context, &before, &after, vars);
    }
    let [url_before, url_after] =
        [before, after].map(|tree| build_url_pattern(context, &tree.url, vars));
    if url_after != url_before {
        step.postcondition.url = url_after;
    }
    if action.command != "open" {
        step.precondition.url = url_before;
    }
    Ok(step)
}

/// Builds the final postcondition from the judge's `evidence` nodes in `end_tree`. Evidence that was
/// already present at the start proves nothing, so the task's changes are added to it.
pub fn build_postcondition(
    context: &mut TaskContext,
    end_tree: &Tree,
    evidence: &[usize],
) -> Postcondition {
    let (start_tree, vars) = (context.start_tree().clone(), context.vars().clone());
    let (start, end) = (TextSnapshot::new(&start_tree), TextSnapshot::new(end_tree));
    let added_lines = end.difference(&start);
    let evidence_lines = find_evidence_lines(&end, evidence, &added_lines);
    let qualify_line = |line: usize| qualify_item(&start, &end, line, &vars);
    let generalize = |item: &TextItem| generalize_item(context, item, &vars);

    let mut condition = Postcondition::default();
    let evidence_items = evidence_lines.iter().map(|&line| end.get_item(line));
    let existing_items: Vec<_> =
        evidence_items.filter(|item| start.contains(item)).cloned().collect();
    if start_tree.url == end_tree.url && !start.contains_in_order(&existing_items) {
        condition.order = existing_items.iter().map(generalize).collect();
    }
    condition.present.extend(evidence_lines.iter().map(|&line| generalize(&qualify_line(line))));
    if evidence_lines.iter().all(|&line| start.contains(&qualify_line(line))) {
        let lines = select_significant_lines(&end, added_lines.clone(), &vars).into_iter();
        condition.present.extend(lines.map(|line| generalize(&qualify_line(line))));
        condition.absent = collect_changed_items(context, &start, &end, &vars);
        condition.absent.retain(|item| !end.contains(&vars.expand_all(item)));
    }
    // An error page would also satisfy a condition that has only absent items.
    if condition.present.is_empty() && !condition.absent.is_empty() {
        condition.present.extend(find_anchor_item(&start, &end).map(generalize));
    }
    // The judge may cite a confirmation and omit the list that a doubled request would change.
    let is_stable =
        |line: &usize| vars.values().is_empty() || vars.has_value_in(&end.get_item(*line).text);
    let other_lines = added_lines.iter().copied().filter(is_stable);
    let other_items = other_lines
        .filter(|_| start_tree.url == end_tree.url)
        .map(|line| generalize_item(context, &qualify_line(line), &vars));
    let counted_items =
        condition.present.iter().cloned().chain(other_items.take(MAX_COUNTED_LINES));
    for item in counted_items.filter(|_| !condition.present.is_empty()) {
        let added = count_added(&vars.expand_all(&item), &start, &end);
        let count = OccurrenceCount { item, added };
        if !condition.counts.contains(&count) {
            condition.counts.push(count);
        }
    }
    let end_url = build_url_pattern(context, &end_tree.url, &vars);
    if end_url != build_url_pattern(context, &start_tree.url, &vars) {
        condition.url = end_url;
    }
    condition
}

/// Returns a pattern for each `alert` dialog that the last action opened.
pub fn build_alert_patterns(context: &mut TaskContext) -> Vec<String> {
    let (alerts, vars) = (context.session().drivers.alerts().to_vec(), context.vars().clone());
    let items = alerts.into_iter().map(|text| TextItem { text, ..TextItem::default() });
    items.map(|item| generalize_item(context, &item, &vars).text).collect()
}

/// Normalizes `url`, with placeholders for `vars` and wildcards for ids.
pub fn build_url_pattern(context: &mut TaskContext, url: &str, vars: &Vars) -> String {
    urls::mask_path_ids(&vars.parameterize(&context.normalize_url(url)))
}

/// Returns the sorted indices of the lines that the `evidence` nodes cover.
fn find_evidence_lines(
    snapshot: &TextSnapshot,
    evidence: &[usize],
    added_lines: &[usize],
) -> Vec<usize> {
    let mut evidence_lines = Vec::new();
    for mut lines in evidence.iter().map(|&node| snapshot.find_overlapping_lines(node)) {
        if lines.len() > MAX_EVIDENCE_LINES {
            lines.retain(|line| added_lines.binary_search(line).is_ok());
            lines.truncate(MAX_EVIDENCE_LINES);
        }
        evidence_lines.extend(lines);
    }
    evidence_lines.sort_unstable();
    evidence_lines.dedup();
    evidence_lines
}

/// Returns the item at `line` of `end`, with the label and group title that identify it.
fn qualify_item(start: &TextSnapshot, end: &TextSnapshot, line: usize, vars: &Vars) -> TextItem {
    let labels = end.find_labels(line);
    let label = labels.iter().find(|text| vars.has_value_in(text)).or(labels.first());
    // Text that contains a variable's value needs no label.
    let item = end.get_item(line);
    let is_unambiguous = vars.has_value_in(&item.text) && pattern::has_letters(&item.text);
    let label = label.filter(|_| !is_unambiguous).copied().unwrap_or_default().into();
    TextItem { label, group_title: find_new_group_title(start, end, line).into(), ..item.clone() }
}

/// Returns the most significant items of `snapshot` that are not in `other`, generalized.
fn collect_changed_items(
    context: &TaskContext,
    snapshot: &TextSnapshot,
    other: &TextSnapshot,
    vars: &Vars,
) -> Vec<TextItem> {
    let lines = select_significant_lines(snapshot, snapshot.difference(other), vars).into_iter();
    lines.map(|line| generalize_item(context, snapshot.get_item(line), vars)).collect()
}

/// Replaces the values of `vars` with placeholders, and timestamps and new ids with wildcards.
fn generalize_item(context: &TaskContext, item: &TextItem, vars: &Vars) -> TextItem {
    let is_known_id = |id: &str| {
        context.task().contains(id)
            || context.start_tree().nodes().iter().any(|node| node.text.contains(id))
    };
    let task_has_timestamp = timestamps::has_timestamp(context.task());
    let generalize_text = |text: &String| {
        let text = vars.parameterize(text);
        // A wildcard inside a secret would prevent its redaction.
        if vars.has_secret_in(&text) {
            return text;
        }
        let text = pattern::mask_new_ids(&text, is_known_id);
        if task_has_timestamp { text } else { pattern::mask_timestamps(&text) }
    };
    let value = vars.parameterize(&item.value);
    let [text, label, group_title] =
        [&item.text, &item.label, &item.group_title].map(generalize_text);
    TextItem { text, label, group_title, value, ..item.clone() }
}

/// If the item at `line` of `end` was in another group in `start`, returns the title of its new
/// group. Otherwise returns an empty string.
fn find_new_group_title<'a>(start: &TextSnapshot, end: &'a TextSnapshot, line: usize) -> &'a str {
    let item = end.get_item(line);
    let is_new_group = |title: &&TextItem| {
        start.contains(title)
            && !start.contains(&TextItem { group_title: title.text.clone(), ..item.clone() })
    };
    let leading_lines = end.find_leading_lines(line).into_iter();
    let title_lines = leading_lines.filter(|&title_line| end.find_labels(title_line).is_empty());
    let title = title_lines.map(|title_line| end.get_item(title_line)).rfind(is_new_group);
    title.filter(|_| start.contains(item)).map_or("", |title| &title.text)
}

/// Returns the static item nearest to the first removed line that is present in both snapshots.
fn find_anchor_item<'a>(start: &'a TextSnapshot, end: &TextSnapshot) -> Option<&'a TextItem> {
    let removed_line = *start.difference(end).first()?;
    let mut candidates = (0..removed_line).rev().chain(removed_line..start.lines().len());
    let line = candidates
        .find(|&line| start.is_static_line(line) && end.contains(start.get_item(line)))?;
    Some(start.get_item(line))
}

/// Keeps at most [`MAX_CHANGED_ITEMS`] of `lines`: those with a value of `vars` if there are any,
/// and lines with letters first.
fn select_significant_lines(
    snapshot: &TextSnapshot,
    mut lines: Vec<usize>,
    vars: &Vars,
) -> Vec<usize> {
    let has_var = |line: &usize| vars.has_value_in(&snapshot.get_item(*line).text);
    if lines.iter().any(has_var) {
        lines.retain(has_var);
    }
    lines.sort_by_key(|line| !pattern::has_letters(&snapshot.get_item(*line).text));
    lines.dedup_by_key(|line| snapshot.get_item(*line));
    lines.truncate(MAX_CHANGED_ITEMS);
    lines
}
