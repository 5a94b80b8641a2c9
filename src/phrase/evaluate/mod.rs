//! Evaluates a query against an element tree.
//!
//! A noun phrase evaluates to a set of candidates, each definite or only possible. An element is
//! present if a candidate is definite, and absent if the set is complete and has no candidate at
//! all. Only [`evidence`] can construct a definite match. Everything else can narrow a set or add
//! possible candidates, so a wrong guess makes a phrase unresolved and never wrong.

mod attributes;
mod choices;
mod colors;
mod compare;
mod containers;
mod context;
mod counts;
mod evidence;
mod existence;
mod field_context;
mod guesses;
mod ordinals;
mod page_properties;
mod predicates;
mod quantifiers;
mod refutation;
mod relations;
mod select;
mod sorting;
mod spatial;
mod statements;
mod states;
mod text_search;
mod truth;
mod value_predicates;
mod values;

pub use context::Context;
pub use evidence::candidates::Candidate;
pub use evidence::icons::get_icon_name;
pub use evidence::names::find_name_hits;
pub use predicates::get_names;
pub use select::{choose_targets, narrow_to_cell, select, select_collection};
pub use statements::evaluate_assertion;
pub use text_search::is_form_input;
pub use truth::{Truth, Uncertainty};
pub use values::{find_value_nodes, strip_label};
