//! Which elements the word for a control covers.

use super::icons::{get_icon_name, is_icon};
use super::quality::MatchQuality;
use crate::phrase::evaluate::context::Context;
use crate::phrase::grammar::ElementType;
use crate::phrase::words::{contains_words, is_listed, split_identifiers, starts_with_words};
use crate::tree::structure::index::is_same_line;
use crate::tree::structure::labels::find_labels;
use crate::tree::structure::regions::{
    PAGINATION_WORDS, classify_by_name, classify_header, classify_navigation,
};
use crate::tree::{Role, State};

/// The rank of a control that only substitutes for the requested type.
const SUBSTITUTE_RANK: u8 = 3;

const DROPDOWN_WORDS: &str = "dropdown dropdown-toggle select";

/// Returns the best of three levels: `is_exact`, `is_equivalent`, and `is_possible`.
pub(super) fn grade(
    is_exact: bool,
    is_equivalent: impl FnOnce() -> bool,
    is_possible: impl FnOnce() -> bool,
) -> Option<MatchQuality> {
    if is_exact {
        Some(MatchQuality::DEFINITE)
    } else if is_equivalent() {
        Some(MatchQuality::DEFINITE.demote_type(1))
    } else {
        is_possible().then_some(MatchQuality::REMOTE.demote_type(2))
    }
}

/// Matches `node` with a control type. A name (`is_named`) allows a looser use of the word.
pub(super) fn match_control_type(
    context: &Context,
    node: usize,
    element_type: ElementType,
    is_named: bool,
) -> Option<MatchQuality> {
    use Role::*;
    let (facts, role) = (&context[node], context[node].role);
    let (is_field, is_pressable) = (context.is_field(node), context.is_pressable(node));
    if !is_field && !is_pressable && facts.tag != "a" && !facts.state.contains(State::EDITABLE) {
        return None;
    }
    let is_text_field =
        matches!(role, Textbox | Searchbox | SpinButton) || facts.state.contains(State::EDITABLE);
    let is_generic = is_pressable && (!role.is_control() || matches!(role, Button | Link));
    let is_custom = is_pressable && !role.is_control();
    let has_popup = facts.state.intersects(State::EXPANDED | State::COLLAPSED | State::HAS_POPUP);
    let is_menu_entry = matches!(role, MenuItem | MenuItemCheckbox | MenuItemRadio | TreeItem);
    let never = || false;
    let is_styled_as = |word| is_named && is_custom && has_wrapper_identifier(context, node, word);
    let quality = match element_type {
        ElementType::Button => grade(
            role == Button || is_generic && context.has_identifier(node, "btn button"),
            || is_named && is_generic,
            || is_custom || role == Link && facts.state.contains(State::BOXED),
        ),
        ElementType::Link => grade(
            role == Link,
            || is_named && (is_generic || facts.tag == "a"),
            || facts.tag == "a",
        ),
        ElementType::PageLink => return grade(is_page_link(context, node, is_named), never, never),
        ElementType::Field => grade(
            is_text_field,
            || is_named && is_field && !role.is_checkable(),
            || role == Combobox,
        ),
        ElementType::TextArea => {
            grade(is_text_field && facts.tag != "input", || is_named && is_text_field, never)
        }
        ElementType::Editor => grade(
            facts.editor.is_some(),
            || is_text_field && (is_named || facts.tag != "input"),
            never,
        ),
        ElementType::SearchBox => {
            let is_filter = || is_text_field && is_filter_field(context, node);
            let quality =
                grade(is_text_field && is_search_field(context, node), never, || is_text_field);
            quality
                .filter(|quality| quality.is_definite() || !is_filter())
                .or_else(|| is_filter().then(|| MatchQuality::PARTIAL.demote_type(2)))
        }
        ElementType::Dropdown => grade(
            role == Combobox,
            || {
                role == Listbox
                    || is_pressable
                        && (is_named && has_popup || context.has_identifier(node, DROPDOWN_WORDS))
                    || is_custom
                        && !context.get_text(node).is_empty()
                        && has_wrapper_identifier(context, node, "select")
            },
            || is_pressable && has_popup,
        ),
        ElementType::Checkbox => grade(
            matches!(role, Checkbox | MenuItemCheckbox),
            || {
                is_named && role == Switch
                    || is_styled_as("checkbox")
                    || is_custom && context.has_identifier(node, "checkbox")
            },
            || is_custom && context.get_text(node).is_empty() && facts.state.contains(State::BOXED),
        ),
        ElementType::Radio => {
            grade(matches!(role, Radio | MenuItemRadio), || is_styled_as("radio"), never)
        }
        ElementType::Switch => grade(
            role == Switch || context.is_styled_switch(node),
            || role == Checkbox || is_named && role == Button,
            || is_custom && context.get_text(node).is_empty(),
        ),
        ElementType::Slider => grade(role == Slider, never, never),
        ElementType::Tab => return match_tab(context, node, is_named, is_generic),
        ElementType::Option => grade(
            matches!(role, Option | Radio | MenuItemRadio),
            || is_named && (role.is_checkable() || is_menu_entry || is_generic),
            || is_menu_entry,
        ),
        _ => {
            let is_in_menu = || {
                context.walk_up(node).any(|outer| {
                    context[outer].role == Menu || classify_navigation(context, outer).is_some()
                })
            };
            let is_entry = (is_pressable || facts.tag == "a") && (role == Option || is_in_menu());
            return grade(is_menu_entry, || is_entry, never).or_else(|| {
                (is_named && is_pressable).then(|| MatchQuality::DEFINITE.demote_type(2))
            });
        }
    };
    let substitute = || match_substitute(context, node, element_type);
    match quality {
        Some(quality) if quality.is_supported() || !is_named => Some(quality),
        _ if is_named => substitute().or(quality),
        _ => None,
    }
}

/// Matches a named control that has an explicit role of another type. It is definite only if no
/// control of the requested type is possible.
fn match_substitute(
    context: &Context,
    node: usize,
    element_type: ElementType,
) -> Option<MatchQuality> {
    let role = context[node].role;
    let is_menu_bar_entry = || {
        context.walk_up(node).take(3).any(|outer| context[outer].role == Role::MenuBar)
            && context[node].tag != "a"
    };
    let is_substitute = match element_type {
        ElementType::Button | ElementType::Link => match role {
            Role::MenuItem => !is_menu_bar_entry(),
            Role::Option | Role::TreeItem => true,
            Role::Combobox => element_type == ElementType::Button && context[node].tag == "button",
            Role::Tab => matches!(&*context[node].tag, "a" | "button"),
            _ => element_type == ElementType::Button && role.is_checkable(),
        },
        ElementType::Field => role.is_checkable(),
        ElementType::Dropdown => {
            role == Role::Button && context[node].tag != "input"
                || role == Role::MenuItem
                || role == Role::Textbox
                    && context[node].state.intersects(State::READ_ONLY | State::HAS_POPUP)
        }
        _ => false,
    };
    let quality = if is_substitute { MatchQuality::PARTIAL } else { MatchQuality::REMOTE };
    let is_comparable = context.is_field(node) == element_type.is_field()
        || !role.is_control()
        || role == Role::Button;
    (is_substitute || is_comparable).then(|| quality.demote_type(SUBSTITUTE_RANK))
}

/// On a page that has tabs, only a link in a tab strip can be one too.
fn match_tab(
    context: &Context,
    node: usize,
    is_named: bool,
    is_generic: bool,
) -> Option<MatchQuality> {
    if context[node].role == Role::Tab {
        return Some(MatchQuality::DEFINITE);
    }
    let is_in_tab_strip = context.walk_up(node).take(5).any(|outer| {
        context.has_identifier(outer, "tab tabs tabular tablist tabbar tabnav")
            && context.get_bounds(outer).height < 100.0
    });

    if !is_generic {
        None
    } else if is_in_tab_strip {
        Some(MatchQuality::DEFINITE.demote_type(1))
    } else if !is_named || context.get_text(node).is_empty() || context[node].role == Role::Menu {
        None
    } else if context.has_tabs() {
        (context[node].role == Role::Link).then(|| MatchQuality::REMOTE.demote_type(2))
    } else {
        let is_in_header =
            context.walk_up(node).any(|outer| classify_header(context, outer).is_some());
        Some(MatchQuality::DEFINITE.demote_type(2 + u8::from(is_in_header)))
    }
}

/// Whether `node`, or an ancestor that adds no text to it, has an identifier that ends in `word`.
fn has_wrapper_identifier(context: &Context, node: usize, word: &str) -> bool {
    context.walk_wrappers(node).take(4).any(|wrapper| context.has_identifier(wrapper, word))
}

/// Whether the text field `field` prompts for a filter, which a tester also calls a search.
fn is_filter_field(context: &Context, field: usize) -> bool {
    let prompt = split_identifiers(&context[field].placeholder);
    starts_with_words(&prompt, "filter") || starts_with_words(&prompt, "find")
}

/// Whether `node` is a control of a pagination, or among other page numbers.
fn is_page_link(context: &Context, node: usize, is_named: bool) -> bool {
    let is_pagination = |outer: usize| {
        let text = context.get_text(outer);
        let numbers = text.split_whitespace().take(20).filter_map(|word| word.parse::<u32>().ok());
        let numbers: Vec<u32> = numbers.collect();
        classify_by_name(context, outer, PAGINATION_WORDS).is_some()
            || text.len() < 80
                && numbers.windows(2).any(|pair| pair[0].checked_add(1) == Some(pair[1]))
    };
    let is_number = context.get_text(node).parse::<u32>().is_ok();
    context.is_pressable(node)
        && if is_number {
            context.walk_up(node).skip(1).take(4).any(is_pagination)
        } else {
            is_named
        }
}

fn is_search_field(context: &Context, field: usize) -> bool {
    let facts = &context[field];
    let has_search = |text: &str| contains_words(&split_identifiers(text), "search");
    facts.role == Role::Searchbox
        || has_search(&facts.name)
        || has_search(&facts.placeholder)
        || facts.name.is_empty() && has_search(&facts.hints)
        || context.walk_up(field).take(5).any(|outer| context[outer].role == Role::Search)
        || find_labels(context, field).any(|label| has_search(context.get_text(label)))
        || has_search_icon(context, field)
}

/// Whether a magnifying glass is drawn in the text field `field`, or directly before it.
fn has_search_icon(context: &Context, field: usize) -> bool {
    let area = context.get_bounds(field).inflate(24.0);
    let mut nearby = field.saturating_sub(4)..(field + 4).min(context.tree().nodes().len());
    nearby.any(|node| {
        is_icon(context, node)
            && area.contains(context.get_bounds(node).center())
            && is_same_line(context.get_bounds(field), context.get_bounds(node))
            && get_icon_name(context, node)
                .is_some_and(|name| is_listed(&name, "search magnify magnifier"))
    })
}
