//! The chosen option of a dropdown or of a group of radio buttons.

use std::ops::Range;

use super::compare::compare_text;
use super::context::Context;
use super::evidence::names::find_name_hits;
use super::truth::Truth;
use crate::phrase::grammar::{Comparison, Name};
use crate::tree::structure::folding::fold_text;
use crate::tree::{Role, State};

/// Evaluates "Norway is selected" on the dropdowns in `nodes` that offer `option`.
pub fn is_option_chosen(context: &Context, option: &Name, nodes: Range<usize>) -> Truth {
    let is_option =
        |label: &str| compare_text(&fold_text(label), Comparison::Equals, option) == Some(true);
    let evaluate = |&field: &usize| {
        let facts = &context[field];
        let is_dropdown =
            matches!(facts.role, Role::Combobox | Role::Listbox) && context.is_in_scope(field);
        let value = facts.value.as_deref().filter(|_| is_dropdown)?;
        let is_chosen = is_option(value)
            || facts.state.contains(State::MULTIPLE) && value.split(", ").any(is_option);
        (is_chosen || facts.options.iter().any(|label| is_option(label))).then(|| {
            Truth::new(
                is_chosen,
                format!("The {} has the value \"{value}\".", context.tree().format_node(field)),
            )
        })
    };
    Truth::require_agreement(context.get_fields(nodes).iter().filter_map(evaluate))
}

/// Evaluates "Account type is Personal" on the radio buttons in `nodes`.
pub fn is_radio_chosen(context: &Context, option: &Name, nodes: &Range<usize>) -> Truth {
    let hits = find_name_hits(context, option);
    let radios = hits.iter().filter(|hit| {
        hit.quality.is_supported()
            && nodes.contains(&hit.node)
            && context[hit.node].role == Role::Radio
    });
    Truth::require_agreement(radios.map(|radio| {
        let is_checked = context[radio.node].state.contains(State::CHECKED);
        let negation = if is_checked { "" } else { "not " };
        Truth::new(
            is_checked,
            format!("The {} is {negation}checked.", context.tree().format_node(radio.node)),
        )
    }))
}
