//! What else a noun may refer to. Nothing here can construct a definite match.

use super::context::{Context, HitSource};
use super::evidence::candidates::Candidate;
use super::evidence::heads::{find_by_type, match_head};
use super::evidence::icons::{is_known_icon, is_unknown_icon};
use super::evidence::names::find_name_hits;
use super::evidence::quality::MatchQuality;
use super::text_search::find_text;
use crate::phrase::grammar::{ElementType, Head, Name, NameSource, Noun};
use crate::phrase::words::{contains_words, count_words, starts_with_words, to_words};
use crate::tree::structure::items::find_item;
use crate::tree::structure::labels::find_labels;
use crate::tree::structure::panels::{find_section, find_title, is_single_line};
use crate::tree::{Role, State};

/// Whether the candidates of `noun` include every element that it can refer to.
pub fn is_exhaustive(noun: &Noun) -> bool {
    use ElementType::*;
    match &noun.head {
        Head::Subject => true,
        Head::Name(name) => name.is_quoted,
        Head::Entity(_, name) => name.as_ref().is_some_and(|name| name.is_distinctive()),
        Head::NamedType(_, name, _) if name.is_quoted => noun.is_literal,
        Head::NamedType(element_type, name, _) => {
            let shows_name = matches!(
                element_type,
                Option
                    | Card
                    | Cell
                    | Column
                    | Heading
                    | Item
                    | Row
                    | Tag
                    | Badge
                    | Table
                    | Section
            );
            let is_notice_word = ["error", "warning", "success", "loading"].contains(&&*name.words);
            noun.is_literal
                && (element_type.is_control() && *element_type != Option
                    || *element_type == ColumnHeader
                    || shows_name
                        && name.is_proper()
                        && !is_notice_word
                        && (!matches!(element_type, Table | Section) || name.is_distinctive()))
        }
        // Pages often draw the other types with nothing to identify them by.
        Head::Type(element_type) => {
            matches!(
                element_type,
                Button | Checkbox | Field | Link | Radio | TextArea | Dialog | Item | Row | Table
            )
        }
    }
}

/// Returns the elements that `noun` may refer to although no evidence says so.
/// If `has_definite`, the page labels such controls, so an unlabeled one is not among them.
pub fn guess_candidates(context: &Context, noun: &Noun, has_definite: bool) -> Vec<Candidate> {
    let is_dialog = matches!(noun.head, Head::Type(ElementType::Dialog));
    let may_show_dialog =
        |&node: &usize| context.get_bounds(node).area() > context.get_viewport().area() / 4.0;
    let unreadable = context.get_unreadable_nodes().iter().copied();
    let mut nodes: Vec<usize> =
        unreadable.filter(|node| !is_dialog || may_show_dialog(node)).collect();
    match &noun.head {
        Head::NamedType(element_type, name, _) if element_type.is_control() => {
            nodes.extend(guess_from_text(context, *element_type, name));
            if *element_type == ElementType::Option {
                nodes.extend(find_dropdowns_offering(context, name));
            }
            if noun.is_literal && !name.is_quoted {
                nodes.extend(guess_from_related_names(context, *element_type, name));
                if !has_definite {
                    nodes.extend(guess_unlabeled(context, *element_type, name));
                }
            }
        }
        Head::NamedType(_, name, _) | Head::Entity(_, Some(name)) | Head::Name(name)
            if name.is_proper() =>
        {
            let hits = find_name_hits(context, name);
            let is_typed = !matches!(noun.head, Head::Name(_));
            let lines = hits.iter().filter(|hit| {
                hit.source != HitSource::Prefix && is_typed && context.count_lines(hit.node) <= 1
            });
            nodes.extend(lines.map(|hit| hit.node));
            if hits.is_empty() && (name.is_quoted || name.is_distinctive()) {
                nodes.extend(guess_from_substring(context, name));
            }
        }
        Head::NamedType(..) | Head::Entity(..) | Head::Name(_) | Head::Type(_) | Head::Subject => {}
    }
    let to_candidate = |node| Candidate::new(context, node, MatchQuality::REMOTE.demote_type(8));
    nodes.into_iter().filter(|&node| context.is_in_scope(node)).map(to_candidate).collect()
}

/// Returns the fields that hold `name`, and the text nodes if it spans several elements.
fn guess_from_substring(context: &Context, name: &Name) -> Vec<usize> {
    let presence = find_text(context, name, context.get_scope());
    let mut nodes = presence.definite;
    if presence.possible_count > 0 && nodes.is_empty() {
        let has_text = |&&field: &&usize| {
            find_text(context, name, context.get_subtree(field)).is_visible() != Some(false)
        };
        nodes.extend(context.get_fields(context.get_scope()).iter().filter(has_text));
        nodes.extend(nodes.is_empty().then_some(context.get_scope().start));
    }
    nodes
}

/// Plain text with the words of `name` may be a control whose handler is on an ancestor, the label
/// of a custom control, or the title of a group of controls.
fn guess_from_text(context: &Context, element_type: ElementType, name: &Name) -> Vec<usize> {
    if element_type == ElementType::Tab && context.has_tabs() {
        return Vec::new();
    }
    let mut nodes = Vec::new();
    for hit in find_name_hits(context, name).iter() {
        let (node, facts) = (hit.node, &context[hit.node]);
        if hit.source == HitSource::Prefix
            || context.find_control(node).is_some()
            || context.count_lines(node) > 1
        {
            continue;
        }
        let is_box_with_name = || {
            let words = to_words(context.get_text(node));
            facts.state.contains(State::BOXED)
                && starts_with_words(&words, &name.words)
                && count_words(&words) <= count_words(&name.words) + 2
        };
        let is_title = find_title(context, node).is_some();
        if element_type.is_field() || element_type == ElementType::Option {
            let is_label = hit.quality.is_supported() || facts.role == Role::Label;
            nodes.extend(
                (is_label && (!is_title || element_type != ElementType::Field)).then_some(node),
            );
            let section = find_section(context, node).filter(|_| {
                is_title && count_words(&name.words) == 1 && element_type != ElementType::Field
            });
            let members = find_by_type(context, element_type);
            nodes.extend(
                section
                    .iter()
                    .flat_map(|section| members.get_in(&section.nodes))
                    .map(|candidate| candidate.node),
            );
        } else if !is_title && (hit.quality.is_definite() || is_box_with_name()) {
            let is_content =
                matches!(facts.role, Role::Paragraph | Role::ColumnHeader | Role::Label);
            let is_fragment = facts.role == Role::Text
                && context
                    .get_parent(node)
                    .is_some_and(|parent| context[parent].role == Role::Paragraph);
            nodes.extend((!is_content && !is_fragment).then_some(node));
        }
    }
    nodes
}

fn guess_from_related_names(
    context: &Context,
    element_type: ElementType,
    name: &Name,
) -> Vec<usize> {
    let mut nodes = Vec::new();
    for related in name.get_related_names() {
        let texts = guess_from_text(context, element_type, &related);
        let head = Head::NamedType(element_type, related.clone(), NameSource::Any);
        let hits = find_name_hits(context, &related);
        let is_prefix = |node: usize| {
            hits.iter().any(|hit| hit.node == node && hit.source == HitSource::Prefix)
        };
        nodes.extend(
            match_head(context, &head)
                .into_iter()
                .map(|candidate| candidate.node)
                .filter(|&node| !is_prefix(node)),
        );
        nodes.extend(texts);
    }
    nodes
}

/// Returns the controls that nothing names, which a tester must call by their purpose.
fn guess_unlabeled(context: &Context, element_type: ElementType, name: &Name) -> Vec<usize> {
    if matches!(element_type, ElementType::Button | ElementType::Link) {
        let may_be_icon = name.is_lowercase() || is_known_icon(&name.words);
        let is_unlabeled = |&node: &usize| {
            !context[node].name.contains(char::is_alphabetic) && is_unknown_icon(context, node)
        };
        return context.walk_scope().take_while(|_| may_be_icon).filter(is_unlabeled).collect();
    }
    if !element_type.is_field() || contains_words(&name.words, "password") {
        return Vec::new();
    }
    // The text beside a quantity field names its row, not the field.
    let is_in_row = |field| {
        find_item(context, field)
            .is_some_and(|row| is_single_line(context, row) && context.count_runs(row) > 2)
    };
    let is_unlabeled = |&field: &usize| {
        context[field].name.is_empty()
            && context[field].placeholder.is_empty()
            && (find_labels(context, field).next().is_none() || is_in_row(field))
    };
    find_by_type(context, element_type)
        .iter()
        .map(|candidate| candidate.node)
        .filter(is_unlabeled)
        .collect()
}

fn find_dropdowns_offering(context: &Context, name: &Name) -> Vec<usize> {
    let offers_name = |&field: &usize| {
        let facts = &context[field];
        facts
            .options
            .iter()
            .chain(&facts.value)
            .any(|option| contains_words(&to_words(option), &name.words))
    };
    context.get_fields(context.get_scope()).iter().copied().filter(offers_name).collect()
}
