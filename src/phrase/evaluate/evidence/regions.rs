//! Containers that a title or the text of one of their parts names.

use super::candidates::Candidate;
use super::content_types::match_type;
use super::label_match::{contains_unnegated, match_title_part};
use super::names::find_name_hits;
use super::quality::{MatchQuality, NameRank};
use crate::phrase::evaluate::context::{Context, HitSource, NameHit};
use crate::phrase::grammar::{ElementType, Name};
use crate::phrase::words::to_words;
use crate::tree::State;
use crate::tree::structure::index::Support;
use crate::tree::structure::items::{find_item, find_similar_siblings, has_parts};
use crate::tree::structure::panels::{
    Section, find_panel, find_section, find_title, find_titled_section, is_leading_text,
    is_single_line,
};

/// Returns the container of `element_type` that the text of `hit` names.
pub(super) fn find_named_container(
    context: &Context,
    hit: &NameHit,
    name: &Name,
    element_type: ElementType,
) -> Option<Candidate> {
    let node = hit.node;
    let is_title = find_title(context, node).is_some();
    let match_part = |label: &str| match_title_part(name, label).unwrap_or(hit.quality);
    let has_name = hit.source == HitSource::Attribute
        || match_title_part(name, &context[node].name).is_some() && context.count_runs(node) > 1;
    if has_name && !is_title && !context[node].role.is_control() {
        let quality =
            if hit.quality.is_supported() { hit.quality } else { match_part(&context[node].name) };
        let is_banner =
            element_type == ElementType::Alert && context[node].state.contains(State::PINNED);
        let type_quality = match_type(context, node, element_type, false)
            .or(is_banner.then_some(MatchQuality::PARTIAL))?;
        return Some(Candidate::new(context, node, quality.and(type_quality)));
    }
    if context.count_lines(node) > 1 && !is_title || context.is_field(node) {
        return None;
    }
    let find_typed_ancestor = || {
        context
            .walk_up(node)
            .find_map(|outer| Some((outer, match_type(context, outer, element_type, false)?)))
    };
    let title_quality = |is_leading: bool| match hit.quality.is_supported() {
        false if is_title || is_leading => match_part(context.get_text(node)),
        _ => hit.quality,
    };
    let (section, quality) = match element_type {
        ElementType::Row | ElementType::Item => {
            let row = find_row(context, node)?;
            let type_quality = match_type(context, row, element_type, false);
            let type_quality = type_quality.unwrap_or(MatchQuality::DEFINITE.demote_type(3));
            (Section::from_container(context, row), hit.quality.and(type_quality))
        }
        ElementType::Card => {
            let is_certain = |(_, quality): &(usize, MatchQuality)| quality.is_definite();
            let typed = find_typed_ancestor().filter(is_certain).map(|(card, _)| card);
            let card =
                typed.or_else(|| find_panel(context, node)).or_else(|| find_item(context, node))?;
            let is_leading = is_leading_text(context, card, node);
            let is_one_of_several = || {
                !name.is_lowercase()
                    && context[node]
                        .text
                        .split_whitespace()
                        .all(|word| word.starts_with(char::is_uppercase))
                    && context
                        .walk_wrappers(card)
                        .any(|outer| find_similar_siblings(context, outer).next().is_some())
            };
            let is_small = context.count_lines(card) <= 10;
            let quality = match () {
                // Among cards of one kind, "Pro" and "Pro Plus" are different names.
                () if is_leading && is_one_of_several() => hit.quality,
                () if is_leading => title_quality(true),
                () if is_small || is_title => hit.quality.demote_name(NameRank::Title),
                () => hit.quality.limit_to(MatchQuality::REMOTE),
            };
            (Section::from_container(context, card), quality.demote_type(u8::from(typed.is_none())))
        }
        ElementType::Section => {
            let (section, support) = find_titled_section(context, node)?;
            let is_leading = is_leading_text(context, section.nodes.start, node);
            let support = if is_leading { support } else { Support::Guessed };
            let is_link = !is_title && context.find_control(node).is_some();
            (
                section,
                title_quality(
                    is_leading
                        && !is_link
                        && context.get_subtree(node).all(|inner| !context[inner].role.is_control()),
                )
                .and(MatchQuality::from_support(support))
                .demote_type(u8::from(is_link)),
            )
        }
        ElementType::Column => {
            let (section, _) = find_titled_section(context, node)?;
            let bounds = context.get_bounds(section.node);
            let is_column = section.nodes.start < node
                && is_leading_text(context, section.node, node)
                && bounds.width < context.get_viewport().width * 0.55
                && !is_single_line(context, section.node);
            (section, is_column.then(|| hit.quality.demote_type(1))?)
        }
        _ => {
            let outer = find_typed_ancestor().filter(|&(outer, _)| {
                let is_labeled = element_type.is_notice();
                is_labeled
                    || is_leading_text(context, outer, node)
                        && (is_title || element_type == ElementType::Dialog)
                    || is_title && context.get_lines(outer..node).nth(1).is_none()
            });
            let (container, type_quality) =
                outer.or_else(|| find_container_under(context, node, element_type))?;
            (
                Section::from_container(context, container),
                title_quality(outer.is_some()).and(type_quality),
            )
        }
    };
    context.is_in_scope(section.node).then(|| Candidate::from_section(section, quality))
}

/// Returns the container of `element_type` in the section of the title `node`.
fn find_container_under(
    context: &Context,
    node: usize,
    element_type: ElementType,
) -> Option<(usize, MatchQuality)> {
    let is_title = find_title(context, node).is_some();
    if context.find_control(node).is_some() && !is_title {
        return None;
    }
    let section = find_section(context, node)?;
    let mut containers = (context.get_end(node)..section.nodes.end).filter_map(|inner| {
        Some((
            inner,
            match_type(context, inner, element_type, false)
                .filter(|quality| quality.is_supported())?,
        ))
    });
    let (first, quality) = containers.next()?;
    let is_adjacent = context.get_runs(context.get_end(node)..first).is_empty();
    let is_only = is_title && containers.all(|(other, _)| context.contains(first, other));
    let quality = if is_adjacent || is_only { quality } else { MatchQuality::REMOTE };
    Some((first, quality.demote_type(1)))
}

/// Returns the item around `node`, or else the widest element with parts on its line, which is the
/// row of a list that has only one.
pub(super) fn find_row(context: &Context, node: usize) -> Option<usize> {
    let is_line =
        |&outer: &usize| is_single_line(context, outer) && context.get_bounds(outer).height < 120.0;
    find_item(context, node).or_else(|| {
        context.walk_up(node).take_while(is_line).last().filter(|&line| has_parts(context, line))
    })
}

/// Returns the sections and items whose title has the words of `name`.
pub fn find_qualified_sections(context: &Context, name: &Name) -> Vec<Candidate> {
    let hits = find_name_hits(context, name);
    let labels = hits.iter().filter(|hit| hit.source != HitSource::Prefix);
    let sections = labels.filter_map(|hit| {
        find_named_container(context, hit, name, ElementType::Section)
            .filter(|section| section.quality.is_supported())
            .or_else(|| find_named_container(context, hit, name, ElementType::Row))
    });
    sections.filter(|section| section.quality.is_supported()).collect()
}

/// Returns the lines of text that have the words of `name`, for "the row containing Carlos".
pub fn find_mentions(context: &Context, name: &Name) -> Vec<Candidate> {
    let is_mention = |hit: &&NameHit| {
        hit.source == HitSource::Text
            && !hit.quality.is_remote()
            && !context[hit.node].text.is_empty()
            && contains_unnegated(&to_words(context.get_text(hit.node)), &name.words)
    };
    let to_candidate = |hit: &NameHit| Candidate::new(context, hit.node, MatchQuality::DEFINITE);
    find_name_hits(context, name).iter().filter(is_mention).map(to_candidate).collect()
}
