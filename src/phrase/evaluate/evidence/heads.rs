//! The candidates for the head of a noun phrase, before its modifiers and relations.

use std::rc::Rc;

use super::candidates::{Candidate, CandidateSet};
use super::content_types::match_type;
use super::entities::{find_entities, find_named_entities, is_attested};
use super::field_groups::find_by_group_label;
use super::icons::{find_icon_owner, find_icons, is_icon, is_icon_control};
use super::identifiers::{find_by_identifier, is_unlabeled_control};
use super::label_match::{LabelKind, match_label, match_title_part};
use super::names::{find_name_hits, is_displayed_nearby};
use super::quality::{MatchQuality, NameRank};
use super::regions::{find_named_container, find_row};
use crate::phrase::evaluate::context::{Context, HitSource, NameHit};
use crate::phrase::grammar::{ElementType, Head, Name, NameSource};
use crate::phrase::words::{count_words, is_listed, starts_with_words, to_singular};
use crate::tree::Role;
use crate::tree::structure::collections::find_collections;
use crate::tree::structure::find_explicit_row;
use crate::tree::structure::folding::fold_text;
use crate::tree::structure::items::{find_collection, find_item, has_parts, is_item};
use crate::tree::structure::labels::{LABEL_SEARCH_RADIUS, find_labels};
use crate::tree::structure::panels::is_leading_text;
use crate::tree::structure::tables::{find_cell, is_column_header, is_table};

pub fn match_head(context: &Context, head: &Head) -> Vec<Candidate> {
    let to_root = |node| vec![Candidate::new(context, node, MatchQuality::DEFINITE)];
    match head {
        _ if context.get_scope().is_empty() => Vec::new(),
        Head::Subject => to_root(context.subject.unwrap_or(context.get_scope().start)),
        Head::Type(ElementType::Page) => {
            let root = Candidate::new(context, context.get_scope().start, MatchQuality::DEFINITE);
            vec![Candidate { nodes: context.get_scope(), ..root }]
        }
        Head::Type(element_type) => find_by_type(context, *element_type).as_slice().to_vec(),
        Head::Name(name) => find_by_name(context, name),
        Head::NamedType(element_type, name, NameSource::Any) => {
            find_by_type_and_name(context, *element_type, name)
        }
        Head::NamedType(element_type, name, source) => {
            find_by_property(context, *element_type, name, *source)
        }
        Head::Entity(noun, None) => find_entities(context, &noun.words).as_slice().to_vec(),
        Head::Entity(noun, Some(name)) => find_named_entities(context, noun, name),
    }
}

pub fn find_by_type(context: &Context, element_type: ElementType) -> Rc<CandidateSet> {
    context.elements_by_type.get_or_compute(element_type, || {
        let mut candidates: Vec<Candidate> = Vec::new();
        // The parts of a region or a notice often repeat its class.
        let is_outermost_only = element_type.is_notice()
            || element_type.is_region()
                && !matches!(
                    element_type,
                    ElementType::Card
                        | ElementType::Section
                        | ElementType::Table
                        | ElementType::Menu
                )
            || matches!(
                element_type,
                ElementType::Tag | ElementType::Badge | ElementType::Avatar | ElementType::Spinner
            );
        let mut outer: Option<Candidate> = None;
        for node in context.walk_scope() {
            let Some(quality) = match_type(context, node, element_type, false) else { continue };
            let node = if element_type == ElementType::Icon {
                find_icon_owner(context, node)
            } else {
                node
            };
            let candidate = Candidate::new(context, node, quality);
            let is_repeat = outer.as_ref().is_some_and(|outer| {
                outer.nodes.contains(&node) && outer.quality.rank() <= quality.rank()
            });
            let is_same_text = || {
                outer.as_ref().is_some_and(|candidate| {
                    context.get_text(candidate.node) == context.get_text(node)
                })
            };
            if is_repeat
                && is_outermost_only
                && (!element_type.is_notice() || is_same_text() || !quality.is_definite())
            {
                continue;
            }
            if quality.is_definite() && !is_repeat {
                outer = Some(candidate.clone());
            }
            candidates.push(candidate);
        }
        if element_type == ElementType::List {
            let collections = find_collections(context, context.get_scope());
            let lists =
                collections.iter().filter(|list| list.is_content && context.is_in_scope(list.node));
            let quality = MatchQuality::PARTIAL.demote_type(2);
            candidates.extend(lists.map(|list| Candidate::new(context, list.node, quality)));
        }
        CandidateSet::new(candidates, false)
    })
}

/// A control is preferred to plain text, and that to a container's accessible name.
fn find_by_name(context: &Context, name: &Name) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let hits = find_name_hits(context, name);
    // The tab of an open document is no better a match than the document's entry in a list.
    let has_tab =
        hits.iter().any(|hit| hit.quality.is_definite() && context[hit.node].role == Role::Tab);
    let is_entry_name = |node: usize| {
        context.find_control(node).is_none()
            && find_explicit_row(context.tree(), node)
                .is_some_and(|row| is_leading_text(context, row, node))
    };
    for (position, hit) in
        hits.iter().enumerate().filter(|(_, hit)| hit.source != HitSource::Prefix)
    {
        let node = hit.node;
        // A clickable label is not a second control beside its field.
        let is_field_label = context[node].role == Role::Label
            && hits[position.saturating_sub(2)..].iter().take(5).any(|other| {
                context.is_field(other.node)
                    && other.quality.is_definite()
                    && other.node.abs_diff(node) < LABEL_SEARCH_RADIUS
            });
        let is_control = context.is_field(node)
            || context.is_pressable(node) && !is_field_label
            || context[node].role.is_control();
        // The text beside a row's unnamed checkbox names the row: a click on it does not toggle.
        let is_row_checkbox = context[node].role.is_checkable()
            && !context[node].name.contains(char::is_alphanumeric)
            && find_explicit_row(context.tree(), node).is_some();
        let quality = match hit.source {
            HitSource::Text if is_row_checkbox => hit.quality.demote_type(2),
            // "Select invoice-9" is the checkbox of that row, and not the invoice.
            HitSource::Attribute
                if context[node].role.is_checkable()
                    && name.is_proper()
                    && hit.quality.is_partial()
                    && !is_displayed_nearby(context, node, &fold_text(&context[node].name)) =>
            {
                hit.quality.limit_to(MatchQuality::REMOTE)
            }
            HitSource::Text if has_tab && is_entry_name(node) => hit.quality,
            _ if is_control => hit.quality,
            HitSource::Attribute
                if context.count_lines(node) == 1 && context[node].name.is_empty() =>
            {
                hit.quality.limit_to(MatchQuality::REMOTE)
            }
            // The toolbar of a panel may repeat the panel's name.
            HitSource::Attribute
                if candidates.iter().rev().take(8).any(|outer: &Candidate| {
                    outer.is_definite()
                        && outer.nodes.contains(&node)
                        && context[outer.node].name.len() >= name.raw.len()
                }) =>
            {
                continue;
            }
            HitSource::Attribute => hit.quality.demote_type(2),
            HitSource::Text | HitSource::Prefix => hit.quality.demote_type(1),
        };
        let candidate = Candidate { is_bare_name: true, ..Candidate::new(context, node, quality) };
        candidates.push(candidate.with_group(get_label_key(context, node)));
    }
    // The label of a field matches no better than the field does.
    let partial_fields: Vec<usize> = candidates
        .iter()
        .filter(|candidate| {
            candidate.quality.is_partial()
                && candidate.quality.rank().name == NameRank::Part
                && context.is_field(candidate.node)
        })
        .map(|candidate| candidate.node)
        .collect();
    for field in partial_fields.into_iter().take(8) {
        let labels: Vec<usize> = find_labels(context, field).collect();
        candidates.retain(|candidate| {
            candidate.node == field
                || !labels.iter().any(|&label| {
                    context.get_text(candidate.node) == context.get_text(label)
                        && context.is_nested(label, candidate.node)
                })
        });
    }
    let demote = |icon: Candidate| {
        let rank = 2 * u8::from(!is_icon_control(context, icon.node));
        // The icon of "the cart" does not contain what the cart does.
        Candidate { quality: icon.quality.demote_type(rank + 1), is_bounded: false, ..icon }
    };
    candidates.extend(find_icons(context, name, false).into_iter().map(demote));
    if !candidates.iter().any(Candidate::is_definite) {
        let is_eligible = |node: usize| {
            is_unlabeled_control(context, node)
                || name.is_lowercase()
                    && !context[node].role.is_control()
                    && !is_icon(context, node)
        };
        let matches = find_by_identifier(context, name).filter(|&(node, _)| is_eligible(node));
        candidates.extend(
            matches.map(|(node, quality)| Candidate::new(context, node, quality.demote_type(3))),
        );
    }
    candidates
}

fn get_label_key<'a>(context: &'a Context, node: usize) -> (&'a str, &'a str) {
    (&context[node].name, context.get_text(node))
}

fn find_by_type_and_name(
    context: &Context,
    element_type: ElementType,
    name: &Name,
) -> Vec<Candidate> {
    use ElementType::*;
    let is_container = element_type.is_region()
        || element_type.is_item()
        || element_type.is_notice() && element_type != Message;
    let mut candidates = Vec::new();
    for hit in find_name_hits(context, name).iter() {
        if hit.source == HitSource::Prefix && !element_type.is_control() {
            continue;
        }
        // "The Home breadcrumb" is one link of the trail.
        if element_type == Breadcrumb
            && context[hit.node].role == Role::Link
            && context.walk_up(hit.node).take(5).any(|outer| {
                match_type(context, outer, Breadcrumb, false).is_some_and(MatchQuality::is_definite)
            })
        {
            candidates.push(Candidate::new(context, hit.node, hit.quality));
            continue;
        }
        let own_type = if element_type == Item { MenuItem } else { element_type };
        if !is_container || matches!(element_type, Header | Item | Menu) {
            // The text of a tag or a header may be one of several parts of it.
            let depth = if matches!(element_type, Tag | Column | ColumnHeader | Header | Heading)
                && hit.source == HitSource::Text
                && !context.is_field(hit.node)
            {
                6
            } else {
                1
            };
            let mut wrappers = context.walk_wrappers(hit.node).take(depth);
            let typed =
                wrappers.find_map(|node| Some((node, match_type(context, node, own_type, true)?)));
            candidates.extend(typed.map(|(node, quality)| {
                // The tab "My orders" does not substitute for an Orders link.
                let first_word = context.get_text(node).split(' ').next().unwrap_or_default();
                let is_loose = element_type.is_control()
                    && quality.rank().element_type > 0
                    && is_listed(first_word, "my your")
                    && !starts_with_words(&name.words, first_word);
                // A checkbox with "email" in its label does not substitute for an Email field.
                let is_loose = is_loose
                    || element_type == Field
                        && context[node].role.is_checkable()
                        && !hit.quality.is_definite();
                let quality =
                    if is_loose { quality.limit_to(MatchQuality::REMOTE) } else { quality };
                let mut candidate = Candidate::new(context, node, hit.quality.and(quality));
                // "The Welcome message" may be the whole entry that has that subject.
                candidate.is_bounded &= element_type != Message
                    || !find_item(context, node).is_some_and(|item| has_parts(context, item));
                candidate.with_group(get_label_key(context, node))
            }));
        }
        if (is_container || element_type == Column) && hit.source != HitSource::Prefix {
            let container = find_named_container(context, hit, name, element_type);
            candidates.extend(container.map(|candidate| {
                let rank = 2 * u8::from(element_type == Menu);
                Candidate { quality: candidate.quality.demote_type(rank), ..candidate }
                    .with_group(context.get_text(hit.node))
            }));
        }
    }
    let is_graphic_match = matches!(
        element_type,
        Icon | Image | Logo | Button | Link | Menu | Element | Switch | Dropdown
    );
    if is_graphic_match {
        let rank =
            2 * u8::from(element_type != Icon && candidates.iter().any(Candidate::is_definite));
        for icon in find_icons(context, name, matches!(element_type, Icon | Image | Logo)) {
            let type_quality = match_type(context, icon.node, element_type, true)
                .filter(|quality| quality.is_supported());
            let is_in_control =
                context.walk_up(icon.node).take(4).any(|outer| context.is_pressable(outer));
            let fallback = (element_type == Icon || is_in_control)
                .then(|| MatchQuality::PARTIAL.demote_type(4));
            let quality = type_quality
                .or(fallback)
                .map(|quality| icon.quality.and(quality).demote_type(rank));
            candidates.extend(quality.map(|quality| Candidate { quality, ..icon }));
        }
    }
    if element_type == Checkbox && name.words == "select all" {
        let checkboxes = find_by_type(context, Checkbox);
        let in_header = checkboxes.iter().filter(|candidate| {
            find_cell(context, candidate.node).is_some_and(|cell| is_column_header(context, cell))
        });
        candidates.extend(in_header.map(|candidate| candidate.limit_to(MatchQuality::PARTIAL)));
    }
    if element_type == Dropdown {
        candidates.extend(find_dropdowns_by_value(context, name));
        candidates.extend(find_custom_selects(context, name));
    }
    if element_type == Editor {
        candidates.extend(find_editors_by_heading(context, name));
    }
    if matches!(element_type, List | Table) && count_words(&name.words) == 1 {
        candidates.extend(find_entity_collections(
            context,
            &to_singular(&name.words),
            element_type,
        ));
    }
    let is_unmatched = |candidates: &[Candidate]| {
        !candidates.iter().any(|candidate| candidate.quality.is_supported())
    };
    if element_type.is_field() && is_unmatched(&candidates) {
        candidates.extend(find_by_group_label(context, element_type, name));
    }
    if element_type == Icon && is_unmatched(&candidates) {
        candidates.extend(find_icons_by_label(context, name));
    }
    if is_unmatched(&candidates) {
        for (node, quality) in find_by_identifier(context, name) {
            let is_eligible = !element_type.is_control() || is_unlabeled_control(context, node);
            let limit = if is_eligible { quality } else { MatchQuality::REMOTE };
            let quality = match_type(context, node, element_type, false)
                .map(|quality| quality.and(limit).demote_type(3));
            candidates.extend(quality.map(|quality| Candidate::new(context, node, quality)));
        }
    }
    candidates
}

/// The only icon of a control is known by the control's label.
fn find_icons_by_label(context: &Context, name: &Name) -> Vec<Candidate> {
    let find_icon = |hit: &NameHit| {
        let mut icons = context.get_subtree(hit.node).filter(|&inner| is_icon(context, inner));
        let icon = icons.next().filter(|_| icons.next().is_none())?;
        Some(Candidate::new(
            context,
            icon,
            hit.quality.limit_to(MatchQuality::PARTIAL).demote_type(2),
        ))
    };
    let is_control = |hit: &&NameHit| hit.quality.is_definite() && context.is_pressable(hit.node);
    find_name_hits(context, name).iter().filter(is_control).filter_map(find_icon).collect()
}

/// An editor with no label is known by words of the heading directly before it.
fn find_editors_by_heading(context: &Context, name: &Name) -> Vec<Candidate> {
    let match_editor = |editor: &Candidate| {
        let node = editor.node;
        let &heading = context.get_headings(0..node).last().filter(|&&heading| {
            context[node].editor.is_some()
                && context[node].name.is_empty()
                && context.get_lines(heading..node).nth(2).is_none()
        })?;
        let quality = match_title_part(name, context.get_text(heading))?;
        Some(Candidate::new(context, node, quality.demote_type(1)))
    };
    find_by_type(context, ElementType::Editor).iter().filter_map(match_editor).collect()
}

/// A dropdown with no label is known by its prompt or its choice: "All assignees".
fn find_dropdowns_by_value(context: &Context, name: &Name) -> Vec<Candidate> {
    let match_dropdown = |dropdown: &Candidate| {
        let (node, facts) = (dropdown.node, &context[dropdown.node]);
        let labels: Vec<String> = match facts.role {
            Role::Combobox => facts
                .value
                .iter()
                .chain(facts.options.first())
                .map(|label| fold_text(label))
                .collect(),
            Role::Generic if dropdown.is_definite() && context.count_lines(node) == 1 => {
                vec![context.get_text(node).to_owned()]
            }
            _ => return None,
        };
        let quality = labels
            .iter()
            .filter_map(|label| match_label(name, label, LabelKind::Placeholder))
            .find(|quality| quality.is_supported())?;
        Some(Candidate::new(context, node, quality.limit_to(MatchQuality::PARTIAL).demote_type(1)))
    };
    find_by_type(context, ElementType::Dropdown).iter().filter_map(match_dropdown).collect()
}

/// Returns the custom elements, such as `<ion-select>`, that have no role and start with the label `name`.
fn find_custom_selects(context: &Context, name: &Name) -> Vec<Candidate> {
    let find_select = |hit: &NameHit| {
        let select = context
            .walk_up(hit.node)
            .take(6)
            .find(|&outer| context[outer].tag.ends_with("-select"))?;
        let is_label = hit.quality.is_definite()
            && is_leading_text(context, select, hit.node)
            && context.get_fields(context.get_subtree(select)).is_empty();
        is_label.then(|| {
            Candidate::new(
                context,
                select,
                hit.quality.limit_to(MatchQuality::PARTIAL).demote_type(1),
            )
        })
    };
    find_name_hits(context, name).iter().filter_map(find_select).collect()
}

/// Returns the lists or tables whose items are called `noun`: "the users table".
pub fn find_entity_collections(
    context: &Context,
    noun: &str,
    element_type: ElementType,
) -> Vec<Candidate> {
    let mut collections: Vec<Candidate> = Vec::new();
    for item in find_entities(context, noun)
        .iter()
        .filter(|item| is_attested(item) || element_type == ElementType::Table)
    {
        let node = find_collection(context, item.node);
        let is_typed = element_type == ElementType::List || is_table(context[node].role);
        if is_typed
            && context.is_in_scope(node)
            && collections.last().is_none_or(|last| last.node != node)
        {
            collections.push(Candidate::new(context, node, item.quality));
        }
    }
    collections
}

/// Returns the row around the text `anchor` in a list that has only one entry.
pub fn find_single_row(context: &Context, anchor: &Candidate) -> Option<Candidate> {
    let row = find_row(context, anchor.node)
        .filter(|&row| !is_item(context, row) && context[row].role != Role::Row)?;
    let quality = anchor.quality.clear_rank().demote_type(3);
    context.is_in_scope(row).then(|| Candidate::new(context, row, quality))
}

fn find_by_property(
    context: &Context,
    element_type: ElementType,
    name: &Name,
    source: NameSource,
) -> Vec<Candidate> {
    let match_node = |node: usize| {
        let facts = &context[node];
        let property = match source {
            NameSource::Any => &facts.name,
            NameSource::Placeholder => &facts.placeholder,
            NameSource::Tooltip => &facts.tooltip,
            NameSource::Value => facts.value.as_ref()?,
        };
        let quality = match_label(name, &fold_text(property), LabelKind::Link)
            .filter(|_| !property.is_empty())?;
        let quality = quality.and(match_type(context, node, element_type, true)?);
        Some(Candidate::new(context, node, quality))
    };
    context.walk_scope().filter_map(match_node).collect()
}
