//! Messages from the application: alerts, toasts, flash messages and validation errors.

use super::index::{Support, TreeIndex};
use crate::tree::{Role, State};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    Success,
    Info,
}

const SEVERITY_WORDS: [(Severity, &str); 4] = [
    (Severity::Error, "error errors errorlist errornote danger negative invalid critical"),
    (Severity::Warning, "warning warn caution"),
    (Severity::Success, "success positive"),
    (Severity::Info, "info"),
];

const NOTICE_WORDS: &str = "alert toast notification snackbar flash callout notice banner";
const ERROR_WORDS: &str = "error errors errorlist errornote error-message errormessage error-text \
    error-msg invalid-feedback validation-message";

/// Whether `node` is an alert, a toast or a flash message.
pub fn classify_notice(index: &TreeIndex, node: usize) -> Option<Support> {
    let facts = &index[node];
    if index.get_text(node).is_empty() || facts.role.is_control() {
        return None;
    }
    Support::from_conditions(matches!(facts.role, Role::Alert | Role::Status), || {
        let is_flash_message =
            || index.has_identifier(node, "message msg") && get_own_severity(index, node).is_some();
        !facts.hints.is_empty()
            && (index.has_identifier(node, NOTICE_WORDS) || is_flash_message())
            && index.count_lines(node) < 8
            && index.get_text(node).contains(char::is_alphabetic)
            && index.find_control(node).is_none()
    })
}

/// Returns the box that has only the live region `node` and its buttons, as a toast with Undo does.
pub fn find_notice_frame(index: &TreeIndex, node: usize) -> Option<usize> {
    let is_live_region = matches!(index[node].role, Role::Alert | Role::Status);
    let adds_only_controls = |&outer: &usize| {
        let mut runs = index.get_runs(index.get_subtree(outer)).iter();
        index.get_bounds(outer).height < index.get_bounds(node).height + 64.0
            && runs
                .all(|run| index.contains(node, run.node) || index.find_control(run.node).is_some())
    };
    let ancestors = index.walk_up(node).take_while(|_| is_live_region).take(4);
    ancestors
        .take_while(adds_only_controls)
        .find(|&outer| index[outer].state.contains(State::BOXED))
}

/// Whether `node` is a message that is marked as an error, or the message of an invalid field.
pub fn is_error_message(index: &TreeIndex, node: usize) -> bool {
    let is_marked = index.has_identifier(node, ERROR_WORDS)
        || classify_notice(index, node).is_some()
            && (get_severity(index, node) == Some(Severity::Error)
                || index[node].role == Role::Alert && follows_invalid_field(index, node));
    is_marked
        && index.get_text(node).contains(char::is_alphabetic)
        && !matches!(index[node].role, Role::Label | Role::Row | Role::Cell | Role::Caption)
        && index[node].role != Role::Heading
        && !index.has_identifier(node, "header")
        && index.find_control(node).is_none()
        && index.get_fields(index.get_subtree(node)).is_empty()
        && !is_label_of_invalid_field(index, node)
        && (index[node].role == Role::Alert
            || index.count_lines(node) <= 8 && !has_action_buttons(index, node))
}

/// Whether `node` is a panel of dangerous actions, which has the same classes as an error.
fn has_action_buttons(index: &TreeIndex, node: usize) -> bool {
    let is_action =
        |inner: usize| index[inner].role == Role::Button && index.get_text(inner).len() > 12;
    index.get_subtree(node).any(is_action)
}

fn follows_invalid_field(index: &TreeIndex, node: usize) -> bool {
    let field = index.get_fields(node.saturating_sub(16)..node).last();
    field.is_some_and(|&field| index[field].state.contains(State::INVALID))
}

/// Component libraries give the label of an invalid field the same class as its message.
fn is_label_of_invalid_field(index: &TreeIndex, node: usize) -> bool {
    let end = (index.get_end(node) + 8).min(index.tree().nodes().len());
    let text = index.get_text(node);
    let mut fields = index.get_fields(node.saturating_sub(8)..end).iter();
    fields.any(|&field| index[field].name.eq_ignore_ascii_case(text))
}

/// Returns the severity that the classes of the notice `node`, its wrapper or its parts state.
pub fn get_severity(index: &TreeIndex, node: usize) -> Option<Severity> {
    let parts = index.get_subtree(node).skip(1).take(6).filter(|&part| {
        index.get_text(part).len() == index.get_text(node).len() || index.get_text(part).is_empty()
    });
    let parts = parts.filter(|&part| index.find_control(part).is_none());
    index.walk_wrappers(node).take(3).chain(parts).find_map(|part| get_own_severity(index, part))
}

fn get_own_severity(index: &TreeIndex, node: usize) -> Option<Severity> {
    let has_word = |(_, words): &&(Severity, &str)| index.has_identifier(node, words);
    SEVERITY_WORDS.iter().find(has_word).map(|&(severity, _)| severity)
}
