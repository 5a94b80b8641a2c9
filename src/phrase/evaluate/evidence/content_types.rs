//! Which elements each type word covers.

use super::control_types::{grade, match_control_type};
use super::icons::{is_icon, is_icon_control};
use super::quality::MatchQuality;
use crate::phrase::evaluate::context::Context;
use crate::phrase::grammar::ElementType;
use crate::phrase::grammar::synonyms::STATUS_WORDS;
use crate::phrase::words::{
    CURRENCIES, contains_ignoring_case, count_words, has_digit, is_listed, to_words,
};
use crate::tree::structure::index::Support;
use crate::tree::structure::items::{classify_item, has_parts};
use crate::tree::structure::notices::{Severity, classify_notice, get_severity, is_error_message};
use crate::tree::structure::panels::{classify_card, find_panel, is_leading_text, is_panel};
use crate::tree::structure::tables::{
    find_body, find_cell, get_cells, is_cell, is_column_header, is_table,
};
use crate::tree::structure::{calendars, collections, regions};
use crate::tree::{Role, State};

/// Matches `node` with `element_type`. A name (`is_named`) allows a looser use of the word.
pub(super) fn match_type(
    context: &Context,
    node: usize,
    element_type: ElementType,
    is_named: bool,
) -> Option<MatchQuality> {
    use ElementType as Type;
    let (facts, role) = (&context[node], context[node].role);
    // Text that was read by OCR has no role, so any type may be true of it.
    if is_named
        && role == Role::Text
        && context.get_parent(node).is_none_or(|parent| context.is_unreadable(parent))
    {
        return Some(MatchQuality::DEFINITE.demote_type(2));
    }
    let get_text = || context.get_text(node);
    let is_line = || context.count_lines(node) == 1;
    let is_plain_text = || is_line() && context.find_control(node).is_none();
    let is_named_text = || is_named && is_line();
    let has_class = |words| context.has_identifier(node, words);
    let never = || false;
    let from_support = |support: Option<Support>| support.map(MatchQuality::from_support);
    let by_name = |words| from_support(regions::classify_by_name(context, node, words));
    let by_severity = |severity| {
        classify_notice(context, node)?;
        let actual = get_severity(context, node);
        grade(actual == Some(severity), never, || actual.is_none())
    };
    match element_type {
        Type::Button
        | Type::Checkbox
        | Type::Dropdown
        | Type::Editor
        | Type::Field
        | Type::Link
        | Type::MenuItem
        | Type::Option
        | Type::PageLink
        | Type::Radio
        | Type::SearchBox
        | Type::Slider
        | Type::Switch
        | Type::Tab
        | Type::TextArea => match_control_type(context, node, element_type, is_named),
        Type::Element => is_named
            .then_some(MatchQuality::DEFINITE)
            .or_else(|| grade(role.is_control(), never, never)),
        Type::Page => None,
        Type::Heading => match_heading(context, node, is_named),
        Type::MainHeading => match_heading(context, node, is_named).map(|quality| {
            quality.demote_type(if role == Role::Heading { facts.level } else { 8 })
        }),
        Type::Header if is_named => grade(is_column_header(context, node), never, never)
            .or_else(|| match_heading(context, node, true)),
        Type::Column | Type::ColumnHeader => {
            let is_in_footer =
                || context.walk_up(node).take(3).any(|outer| context[outer].tag == "tfoot");
            let is_header = is_column_header(context, node);
            let is_lane =
                || element_type == Type::Column && collections::is_board_column(context, node);
            grade(is_header && !is_in_footer(), || is_header && is_named || is_lane(), never)
        }
        Type::HeaderRow => grade(
            role == Role::Row
                && get_cells(context, node).any(|cell| is_column_header(context, cell))
                && context.get_parent(node).is_some_and(|group| context[group].tag != "tfoot"),
            never,
            never,
        ),
        Type::Cell => grade(
            matches!(role, Role::Cell | Role::GridCell | Role::RowHeader),
            || {
                role == Role::Generic
                    && !is_named
                    && has_class("cell")
                    && context.get_subtree(node).len() > 2
                    && find_cell(context, node).is_none()
            },
            never,
        ),
        Type::Day => grade(calendars::is_day(context, node), never, never),
        Type::Label => grade(role == Role::Label, is_named_text, never),
        Type::Text => grade(
            role == Role::Paragraph || is_named && is_plain_text(),
            || is_named || is_plain_text(),
            never,
        ),
        Type::Message if is_named => {
            grade(is_plain_text(), || !get_text().is_empty() && !context.is_pressable(node), never)
        }
        Type::Message => from_support(classify_notice(context, node))
            .map(MatchQuality::clear_rank)
            .or_else(|| {
                grade(
                    is_error_message(context, node),
                    || is_plain_text() && has_class("message msg"),
                    never,
                )
            }),
        Type::Alert => from_support(classify_notice(context, node)).map(MatchQuality::clear_rank),
        Type::Error => grade(is_error_message(context, node), never, || {
            classify_notice(context, node).is_some() && get_severity(context, node).is_none()
        }),
        Type::Warning => by_severity(Severity::Warning),
        Type::Success => by_severity(Severity::Success),
        Type::Info => by_severity(Severity::Info),
        Type::Tooltip => grade(role == Role::Tooltip, || is_line() && has_class("tooltip"), never),
        Type::Image => grade(
            role == Role::Image && (facts.tag == "img" || !is_icon(context, node)),
            || is_named && is_icon(context, node),
            never,
        ),
        Type::Logo if is_named => match_type(context, node, Type::Image, true)
            .or_else(|| is_wordmark(context, node).then(|| MatchQuality::PARTIAL.demote_type(2))),
        Type::Logo => {
            grade(role == Role::Image && is_logo(context, node), never, || role == Role::Image)
        }
        Type::Avatar => grade(
            has_class("avatar") && context.count_lines(node) <= 1,
            || role == Role::Image && (is_named || facts.name.to_lowercase().contains("avatar")),
            || role == Role::Image,
        ),
        Type::Icon => grade(
            is_icon(context, node) || is_named && is_icon_control(context, node),
            || is_named && role == Role::Image || is_icon_control(context, node),
            never,
        ),
        Type::Chart => grade(
            role == Role::Canvas,
            || has_class("chart graph plot") && context.get_bounds(node).height > 80.0,
            never,
        ),
        Type::Badge | Type::Tag => {
            let is_short =
                !get_text().is_empty() && get_text().len() < 60 && context.count_lines(node) <= 2;
            let classes = if element_type == Type::Tag {
                "tag chip pill token"
            } else {
                "badge counter count"
            };
            let is_pill = || {
                facts.state.contains(State::BOXED) && !role.is_control() && is_line() && {
                    let bounds = context.get_bounds(node);
                    bounds.height < 36.0 && bounds.width < 200.0
                }
            };
            let is_labeled = || has_class("tag chip pill badge label") && role != Role::Label;
            grade(
                is_short && has_class(classes),
                || is_short && (is_pill() && (is_named || is_labeled())),
                || is_short && is_pill(),
            )
            .or_else(|| {
                (is_named
                    && is_line()
                    && context
                        .walk_wrappers(node)
                        .any(|outer| context[outer].state.contains(State::BOXED)))
                .then(|| MatchQuality::PARTIAL.demote_type(2))
            })
        }
        Type::StatusBadge => grade(
            is_listed(get_text(), STATUS_WORDS)
                && facts.state.contains(State::BOXED)
                && context.find_control(node).is_none(),
            never,
            never,
        ),
        Type::ProgressBar => grade(
            matches!(role, Role::ProgressBar | Role::Meter),
            || has_class("progress") && context.get_bounds(node).height < 40.0,
            never,
        ),
        Type::Spinner => grade(
            has_class("spinner loader spin") && facts.has_visual_content(),
            || role == Role::ProgressBar && facts.value.is_none(),
            never,
        ),
        Type::UploadArea => {
            grade(has_class("dropzone drop-zone"), || facts.input_type == "file", never)
        }
        Type::Amount => is_number(context, node)
            .then_some(())
            .and_then(|()| grade(false, || get_text().contains(CURRENCIES), || true)),
        Type::Number => grade(false, || is_number(context, node), never),
        Type::Menu if is_named => grade(
            matches!(role, Role::Menu | Role::MenuBar | Role::MenuItem | Role::Combobox)
                || context.is_pressable(node)
                    && facts
                        .state
                        .intersects(State::EXPANDED | State::COLLAPSED | State::HAS_POPUP),
            || context.is_pressable(node) || role == Role::Navigation,
            never,
        ),
        Type::Menu => {
            grade(role == Role::Menu && !facts.state.contains(State::COLLAPSED), never, never)
                .or_else(|| {
                    from_support(regions::classify_navigation(context, node))
                        .map(|quality| quality.demote_type(1))
                })
        }
        Type::Row | Type::Item => match_item(context, node, element_type),
        Type::Card => from_support(classify_card(context, node)),
        Type::Section => grade(is_panel(context, node), never, never),
        Type::Table => grade(is_table(role) && find_body(context, node) == node, never, || {
            !is_table(role) && has_class("table") && context.count_lines(node) > 3
        }),
        Type::List => match_list(context, node),
        Type::Form => grade(
            role == Role::Form || facts.tag == "form",
            || has_class("form") && context.get_subtree(node).len() > 2,
            never,
        ),
        Type::Terminal => grade(
            has_class("xterm"),
            || has_class("terminal") && context.get_bounds(node).height > 80.0,
            never,
        ),
        Type::Accordion
            if is_named
                && context.is_pressable(node)
                && !facts.state.intersects(State::EXPANDED | State::COLLAPSED) =>
        {
            (role != Role::Link && role != Role::Tab).then(|| MatchQuality::PARTIAL.demote_type(2))
        }
        Type::Accordion => grade(
            role == Role::Button
                && facts.state.intersects(State::EXPANDED | State::COLLAPSED)
                && !facts.state.contains(State::HAS_POPUP)
                && !get_text().is_empty()
                && !context
                    .walk_up(node)
                    .any(|outer| matches!(context[outer].role, Role::Navigation | Role::Banner)),
            never,
            never,
        ),
        Type::MainContent => grade(role == Role::Main, never, never),
        Type::Dialog => from_support(regions::classify_dialog(context, node)),
        Type::Sidebar => from_support(regions::classify_sidebar(context, node)),
        Type::Navigation => from_support(regions::classify_navigation(context, node)),
        Type::Header => {
            from_support(regions::classify_header(context, node)).map(MatchQuality::clear_rank)
        }
        Type::Footer => from_support(regions::classify_footer(context, node)),
        Type::StatusBar => from_support(regions::classify_status_bar(context, node)),
        Type::Toolbar => from_support(regions::classify_toolbar(context, node)),
        Type::Breadcrumb => by_name("breadcrumb breadcrumbs crumbs"),
        Type::Pagination => by_name(regions::PAGINATION_WORDS),
        Type::Calendar => grade(calendars::is_calendar(context, node), never, never),
    }
}

/// A table is also called a list. The list of a navigation is meant only where there is no other.
fn match_list(context: &Context, node: usize) -> Option<MatchQuality> {
    let role = context[node].role;
    let quality = grade(
        matches!(role, Role::List | Role::Listbox | Role::Tree)
            || is_table(role) && find_body(context, node) == node,
        || context.get_subtree(node).len() > 1 && context.has_identifier(node, "list"),
        || false,
    )?;
    let is_navigation = |outer: usize| {
        regions::classify_navigation(context, outer).is_some()
            || regions::classify_by_name(context, outer, regions::PAGINATION_WORDS).is_some()
    };
    let is_in_navigation = role == Role::List && context.walk_up(node).any(is_navigation);
    Some(if is_in_navigation { MatchQuality::PARTIAL.demote_type(3) } else { quality })
}

/// Whether `node` is a link in the top left corner, where a site displays its name as a logo.
fn is_wordmark(context: &Context, node: usize) -> bool {
    let bounds = context.get_bounds(node);
    context[node].role == Role::Link && bounds.x < 48.0 && (0.0..32.0).contains(&bounds.y)
}

fn is_logo(context: &Context, image: usize) -> bool {
    let has_word = |text: &String| {
        contains_ignoring_case(text, "logo") && !contains_ignoring_case(text, "logout")
    };
    let mut wrappers = context.walk_wrappers(image).take(3).map(|wrapper| &context[wrapper]);
    wrappers.any(|facts| [&facts.name, &facts.url, &facts.hints].into_iter().any(has_word))
}

fn match_heading(context: &Context, node: usize, is_named: bool) -> Option<MatchQuality> {
    let role = context[node].role;
    let is_line = context.count_lines(node) == 1 && context.find_control(node).is_none();
    // The class "title" of a cell names its column.
    let is_styled =
        || is_line && context.has_identifier(node, "title heading") && (is_named || !is_cell(role));
    let leads_panel =
        || find_panel(context, node).is_some_and(|other| is_leading_text(context, other, node));
    grade(role == Role::Heading, || is_named && role == Role::Caption || is_styled(), || false)
        .or_else(|| {
            (is_named && is_line && leads_panel()).then(|| MatchQuality::PARTIAL.demote_type(2))
        })
}

fn match_item(context: &Context, node: usize, element_type: ElementType) -> Option<MatchQuality> {
    let role = context[node].role;
    let is_menu_entry =
        matches!(role, Role::MenuItem | Role::MenuItemCheckbox | Role::MenuItemRadio);
    let support = classify_item(context, node).or(is_menu_entry.then_some(Support::Declared))?;
    let rank = match element_type {
        ElementType::Row if role == Role::Row => 0,
        ElementType::Row => 2 - u8::from(has_parts(context, node)),
        _ if context.get_text(node).is_empty() && context.get_subtree(node).len() == 1 => {
            return None;
        }
        _ => u8::from(support != Support::Declared),
    };
    Some(MatchQuality::DEFINITE.demote_type(rank))
}

/// Whether the text of `node` is one number, with at most a unit.
fn is_number(context: &Context, node: usize) -> bool {
    let text = context.get_text(node);
    text.len() < 40 && has_digit(text) && context.count_lines(node) == 1 && {
        let words = to_words(text);
        let first = words.split(' ').find(|word| word.contains(char::is_alphanumeric));
        first.is_some_and(has_digit) && count_words(&words) <= 3
    }
}
