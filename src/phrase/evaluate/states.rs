//! Whether an element is in a state. `None` where the tree does not say.

use super::colors::has_color;
use super::context::Context;
use super::evidence::candidates::Candidate;
use super::field_context::{
    has_text_below, has_text_in_frame, may_be_required, walk_field_wrappers,
};
use crate::phrase::grammar::ElementState;
use crate::phrase::words::{contains_words, is_listed, to_words};
use crate::tree::structure::items::{find_item, is_item};

use crate::tree::structure::panels::classify_card;
use crate::tree::structure::tables::{get_data_rows, is_table};
use crate::tree::{Role, RoleSource, State};

pub fn has_state(context: &Context, candidate: &Candidate, state: ElementState) -> Option<bool> {
    let node = find_state_holder(context, candidate, state);
    let facts = &context[node];
    let has_flag = |flag| facts.state.contains(flag);
    let is_field = context.is_field(node) && facts.role.is_control();
    // A flag that is not set says something only on an element that could have it.
    let read_flag =
        |flag, is_applicable: bool| (has_flag(flag) || is_applicable).then(|| has_flag(flag));
    match state {
        ElementState::Visible => Some(true),
        ElementState::InView => {
            let is_in_viewport =
                context.get_bounds(node).intersection(context.get_viewport()).is_some();
            Some(is_in_viewport && !has_flag(State::SCROLLED_AWAY))
        }
        ElementState::Colored(color) => has_color(context, candidate.node, color),
        ElementState::Checked if has_flag(State::MIXED) => None,
        ElementState::Checked if has_flag(State::PRESSED) => Some(true),
        ElementState::Checked => read_flag(
            State::CHECKED,
            facts.role.is_checkable() && has_native_state(context, node)
                || (facts.role.is_checkable() || facts.role == Role::Button)
                    && has_flag(State::UNSELECTED),
        ),
        ElementState::Indeterminate => read_flag(State::MIXED, facts.role.is_checkable()),
        ElementState::Disabled => is_disabled(context, node),
        ElementState::Focused => {
            let has_focus = context
                .get_subtree(node)
                .any(|inner| context[inner].state.contains(State::FOCUSED));
            (facts.role.is_control() || has_flag(State::CLICKABLE) || has_flag(State::FOCUSED))
                .then_some(has_focus)
        }
        ElementState::ReadOnly if has_flag(State::DISABLED) => None,
        ElementState::ReadOnly => read_flag(State::READ_ONLY, is_field),
        ElementState::Masked => read_flag(State::PASSWORD, is_field),
        ElementState::StruckThrough => {
            let runs = context.get_runs(context.get_subtree(node));
            let is_struck = |run: usize| {
                context
                    .walk_up(run)
                    .take(4)
                    .any(|outer| context[outer].state.contains(State::STRUCK))
            };
            (context.count_lines(node) == 1).then(|| runs.iter().all(|run| is_struck(run.node)))
        }
        // An asterisk in the label, or an error class, may say these without the attribute.
        ElementState::Required => {
            read_flag(State::REQUIRED, is_field && !may_be_required(context, node))
        }
        ElementState::Invalid => read_flag(
            State::INVALID,
            is_field
                && !has_text_below(context, node)
                && !has_state_class(context, node, "invalid error"),
        ),
        ElementState::Empty => is_empty(context, candidate, node),
        ElementState::Open if facts.role == Role::Tab => is_selected(context, node),
        ElementState::Open => is_open(context, node),
        ElementState::Selected => is_selected(context, node),
    }
}

/// Whether the platform keeps the checked or selected state of `node`. A page that declares a role
/// may show the state with a style alone.
fn has_native_state(context: &Context, node: usize) -> bool {
    context[node].role_source != RoleSource::Explicit
        || matches!(&*context[node].tag, "input" | "option")
}

/// Returns the control that has `state` for `candidate`: the one around a text, or the only
/// checkbox of a row.
fn find_state_holder(context: &Context, candidate: &Candidate, state: ElementState) -> usize {
    let node = candidate.node;
    let control = context
        .find_control(node)
        .or_else(|| context.walk_up(node).take(4).find(|&outer| context.is_custom_control(outer)));
    let find_checkbox = || {
        let item = find_item(context, node).filter(|_| candidate.is_bare_name).unwrap_or(node);
        let mut checkboxes = context
            .get_fields(context.get_subtree(item))
            .iter()
            .filter(|&&inner| context[inner].role.is_checkable());
        checkboxes.next().copied().filter(|_| checkboxes.next().is_none() && is_item(context, item))
    };
    match state {
        ElementState::Checked
            if !control.is_some_and(|node| {
                context[node].role.is_checkable()
                    || context[node].role == Role::Button && !is_item(context, node)
            }) =>
        {
            find_checkbox().or(control).unwrap_or(node)
        }
        ElementState::Selected
            if is_item(context, node) && !context[node].state.contains(State::SELECTED) =>
        {
            find_checkbox().unwrap_or(node)
        }
        ElementState::StruckThrough | ElementState::InView => node,
        _ => control.unwrap_or(node),
    }
}

/// Whether `node`, or a wrapper of only `node`, has a class such as "active" or "tab--active".
fn has_state_class(context: &Context, node: usize, words: &str) -> bool {
    let is_state_class = |class: &str| {
        let last_word = class.rsplit(['-', '_']).next().unwrap_or(class);
        let is_utility = class.contains(':')
            || ["text-", "bg-", "border-", "fill-", "not-", "no-", "non-"]
                .iter()
                .any(|prefix| class.starts_with(prefix));
        is_listed(last_word, words) && !is_utility && context.get_text(node) != class
    };
    let has_class = |wrapper: usize| {
        let facts = &context[wrapper];
        facts.hints.split(' ').any(|class| class != facts.identifiers.id && is_state_class(class))
    };
    match context.is_field(node) {
        true => walk_field_wrappers(context, node).any(has_class),
        false => context.walk_wrappers(node).take(2).any(has_class),
    }
}

fn is_disabled(context: &Context, node: usize) -> Option<bool> {
    let facts = &context[node];
    let is_native = matches!(&*facts.tag, "button" | "input" | "select" | "textarea");
    if facts.state.contains(State::DISABLED) {
        return Some(true);
    }
    // A link that is only styled as disabled has no pointer cursor.
    let has_pointer =
        context.walk_up(node).take(3).any(|outer| context[outer].state.contains(State::CLICKABLE));
    let is_operable = is_native || facts.role.is_control() && facts.tag != "a" || has_pointer;
    // A class decides only where nothing else does.
    let has_class = has_state_class(context, node, "disabled");
    (has_class != is_operable).then_some(has_class)
}

fn is_empty(context: &Context, candidate: &Candidate, node: usize) -> Option<bool> {
    let facts = &context[node];
    let is_blank = context.get_subtree(node).len() == 1 && context.get_text(node).is_empty();
    match facts.role {
        Role::Textbox | Role::Searchbox | Role::SpinButton => {
            Some(facts.value.as_deref().unwrap_or(context.get_text(node)).is_empty())
                .filter(|&is_empty| !is_empty || !has_text_in_frame(context, node))
        }
        // A select may display a prompt, and a combo box its choice beside its input.
        Role::Combobox => {
            (facts.tag == "select" && facts.value.as_deref() == Some("")).then_some(true)
        }
        role if is_table(role) => Some(get_data_rows(context, node).next().is_none()),
        Role::List if context.tree().children(node).nth(1).is_some() => Some(false),
        Role::List => is_blank.then_some(true),
        Role::Cell | Role::GridCell => Some(is_blank),
        _ if candidate.is_bare_name || facts.role.is_control() => None,
        _ => {
            let is_entry = |inner: usize| {
                context[inner].role == Role::Row && is_item(context, inner)
                    || is_item(context, inner) && context.count_lines(inner) > 1
                    || classify_card(context, inner)
                        .is_some_and(|_| context.count_lines(inner) + 2 < context.count_lines(node))
            };
            let has_entries = candidate.nodes.clone().skip(1).any(is_entry);
            let has_notice = context.get_lines(candidate.nodes.clone()).any(|line| {
                let words = to_words(context.text().get_text(line));
                words.starts_with("no ")
                    || words.starts_with("nothing ")
                    || contains_words(&words, "is empty")
            });
            (has_entries != has_notice
                && (has_entries || context.get_lines(candidate.nodes.clone()).count() <= 5))
                .then_some(has_notice)
        }
    }
}

fn is_open(context: &Context, node: usize) -> Option<bool> {
    let has_expansion =
        |&node: &usize| context[node].state.intersects(State::EXPANDED | State::COLLAPSED);
    if matches!(context[node].role, Role::Dialog | Role::AlertDialog | Role::Menu)
        && !has_expansion(&node)
    {
        return Some(true);
    }
    let is_leading = |&candidate: &usize| {
        context.get_runs(node..candidate).is_empty() && !context.get_text(candidate).is_empty()
    };
    let inner = context.get_subtree(node).take(6).filter(is_leading);
    let toggle = context.walk_wrappers(node).chain(inner).find(has_expansion);
    // An entry of a menu is open when its own list is displayed under it.
    let entry = context.walk_up(node).take(2).find(|&entry| context[entry].role == Role::ListItem);
    let has_submenu = entry.is_some_and(|entry| {
        context.tree().children(entry).any(|node| context[node].role == Role::List)
    });
    let is_expanded = toggle.map(|toggle| context[toggle].state.contains(State::EXPANDED));
    // Some pages mark an entry as expanded and display nothing under it.
    let is_bare_entry =
        entry.is_some_and(|entry| context.get_text(entry) == context.get_text(node));
    is_expanded
        .filter(|&is_expanded| !is_expanded || !is_bare_entry)
        .or(has_submenu.then_some(true))
}

fn is_selected(context: &Context, node: usize) -> Option<bool> {
    const MARKS: State =
        State::SELECTED.union(State::CHECKED).union(State::PRESSED).union(State::CURRENT);
    let facts = &context[node];
    if facts.role.is_checkable() {
        let is_stated = has_native_state(context, node)
            || facts.state.intersects(State::CHECKED | State::UNSELECTED);
        return (is_stated && !facts.state.contains(State::MIXED))
            .then(|| facts.state.contains(State::CHECKED));
    }
    let has_mark = |node: usize| {
        let inner = context
            .get_subtree(node)
            .take(3)
            .filter(|&inner| context.get_text(inner) == context.get_text(node));
        context
            .walk_wrappers(node)
            .take(3)
            .chain(inner)
            .any(|node| context[node].state.intersects(MARKS))
    };
    if has_mark(node) {
        return Some(true);
    }
    if facts.state.contains(State::UNSELECTED)
        || facts.role == Role::Option && has_native_state(context, node)
    {
        return Some(false);
    }
    // An unmarked element is unselected only where a peer shows how selection is marked.
    let depth = context.walk_up(node).count();
    let is_peer = |&other: &usize| {
        other != node
            && context[other].role == facts.role
            && context[other].tag == facts.tag
            && !context.get_text(other).is_empty()
            && context.walk_up(other).count() == depth
    };
    let find_peers = |group: usize| context.get_subtree(group).take(600).filter(is_peer);
    let group =
        context.walk_up(node).skip(1).take(4).find(|&outer| find_peers(outer).next().is_some());
    let peers: Vec<usize> = group.into_iter().flat_map(find_peers).collect();
    if peers.iter().any(|&peer| has_mark(peer)) {
        return Some(false);
    }
    // A class is evidence only where ARIA says nothing.
    let has_class = |node: usize| has_state_class(context, node, "active selected current");
    match (has_class(node), peers.iter().filter(|&&peer| has_class(peer)).count()) {
        (true, count) if count == 0 || count < peers.len() => Some(true),
        (false, 1..) => Some(false),
        _ => None,
    }
}
