//! What an element stands for as a container: a title for its section, a name for its row.

use super::context::Context;
use super::evidence::candidates::Candidate;
use super::evidence::quality::MatchQuality;
use crate::tree::structure::index::Support;
use crate::tree::structure::items::{is_item, may_be_record_part};
use crate::tree::structure::notices::find_notice_frame;
use crate::tree::structure::panels::{Section, find_section, find_title, find_titled_section};
use crate::tree::structure::tables::{find_cell, get_column_cells, is_column_header};
use crate::tree::{Role, State};

/// Returns the containers that `candidate` stands for. A column has one for each cell.
pub fn to_containers(context: &Context, candidate: &Candidate) -> Vec<Candidate> {
    let node = candidate.node;
    let from_section = |section| Candidate::from_section(section, candidate.quality);
    if let Some(header) = find_cell(context, node).filter(|&cell| is_column_header(context, cell)) {
        let cells = std::iter::once(header).chain(get_column_cells(context, header));
        return cells.map(|cell| from_section(Section::from_container(context, cell))).collect();
    }
    to_container(context, candidate).into_iter().collect()
}

/// Returns `None` for a tab or a link, which names content that is somewhere else.
pub fn to_container(context: &Context, candidate: &Candidate) -> Option<Candidate> {
    let node = candidate.node;
    let is_title = find_title(context, node).is_some();
    let is_text = candidate.nodes == context.get_subtree(node)
        && (context.count_lines(node) == 1
            || context[node].role == Role::Heading
            || context.is_pressable(node))
        && !is_item(context, node)
        && context.get_fields(context.get_subtree(node)).is_empty();
    // The button of an accordion stands for its panel.
    if context[node].state.contains(State::EXPANDED) && context[node].role == Role::Button {
        return Some(Candidate::from_section(find_section(context, node)?, candidate.quality));
    }
    if let Some(frame) = find_notice_frame(context, node).filter(|_| !candidate.is_bare_name) {
        return Some(Candidate::new(context, frame, candidate.quality));
    }
    if context.is_field(node)
        || !candidate.is_bare_name && context[node].role != Role::Heading
        || !is_text && !context.is_pressable(node)
    {
        return Some(candidate.clone());
    }
    if context[node].role == Role::Tab || context.get_text(node).is_empty() {
        return None;
    }
    let (mut section, support) = find_titled_section(context, node)?;
    section.is_bounded &= !context.walk_up(node).any(|outer| may_be_record_part(context, outer));
    let is_only_link = !is_title
        && context.is_pressable(node)
        && context.get_text(section.node) == context.get_text(node);
    let quality = match support {
        Support::Declared | Support::Inferred => candidate.quality,
        Support::Guessed => candidate.quality.limit_to(MatchQuality::RELATED),
    };
    (!is_only_link).then(|| Candidate::from_section(section, quality))
}
