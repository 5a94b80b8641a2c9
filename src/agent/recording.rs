//! The stored format of a recording. In its strings, `{name}` is a placeholder for a variable, and
//! `{*}` is a wildcard for a timestamp or an id.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::occurrences::OccurrenceCount;
use super::pattern;
use super::serialization::{is_default, iter_strings, to_json};
use super::target::{Target, get_element_name, get_row_text};
use super::text_snapshot::TextItem;
use super::vars::{Vars, find_placeholder_names};
use crate::phrase::fold_text;
use crate::tree::Tree;

/// A value of up to this many characters may occur in a row's text by coincidence.
const MAX_AMBIGUOUS_VALUE_CHARS: usize = 2;

/// Longer row text is a page section, which is too likely to change.
const MAX_ROW_BYTES: usize = 400;

const MAX_SIBLING_NAMES: usize = 8;

/// From this version on, the tree includes `ElementInternals` and recognized widgets.
pub const TREE_VERSION: u32 = 1;

/// One passing run of a task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    pub task: String,
    /// The 1-based index of this call among the test's calls with the same task.
    pub occurrence: u32,
    /// The rules by which its elements were read: [`TREE_VERSION`], or 0 for their markup alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tree_version: u32,
    /// The variables at the time of recording.
    #[serde(default, skip_serializing_if = "is_default")]
    pub vars: BTreeMap<String, String>,
    pub steps: Vec<Step>,
    /// Every part must be satisfied after the last step.
    #[serde(rename = "check")]
    pub postcondition: Postcondition,
    /// Patterns for the `alert` dialogs that the last step opened. `None` in format version 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alerts: Option<Vec<String>>,
    /// The `criteria` that required the judge.
    #[serde(default, skip_serializing_if = "is_default")]
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "do")]
    pub command: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<Target>,
    /// The destination of `drag_to`.
    #[serde(rename = "to", default, skip_serializing_if = "is_default")]
    pub drop_target: Option<Target>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Value,
    /// Whether the step only dismissed an overlay, which may be absent in a replay.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    #[serde(rename = "before", default, skip_serializing_if = "is_default")]
    pub precondition: Precondition,
    /// The URL and at least one item must be satisfied.
    #[serde(rename = "after", default, skip_serializing_if = "is_default")]
    pub postcondition: Postcondition,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Precondition {
    #[serde(skip_serializing_if = "is_default")]
    pub url: String,
    /// The full text of the target's row or card.
    #[serde(rename = "row", skip_serializing_if = "is_default")]
    pub row_text: String,
    /// The names of the nearest other elements with the target's role. Healing never selects them.
    #[serde(rename = "others", skip_serializing_if = "is_default")]
    pub sibling_names: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Postcondition {
    #[serde(skip_serializing_if = "is_default")]
    pub url: String,
    #[serde(rename = "shows", skip_serializing_if = "is_default")]
    pub present: Vec<TextItem>,
    #[serde(rename = "hides", skip_serializing_if = "is_default")]
    pub absent: Vec<TextItem>,
    /// Items that the task reordered, in their expected order.
    #[serde(skip_serializing_if = "is_default")]
    pub order: Vec<TextItem>,
    #[serde(skip_serializing_if = "is_default")]
    pub counts: Vec<OccurrenceCount>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    #[serde(rename = "claim")]
    pub assertion: String,
    /// `None` if the assertion was false when recorded.
    #[serde(rename = "check")]
    pub postcondition: Option<Postcondition>,
}

impl Recording {
    /// Returns the reason why the recording cannot be replayed with `current_vars`, if any.
    pub fn find_vars_mismatch(&self, current_vars: &BTreeMap<String, String>) -> Option<String> {
        let names = self.vars.keys().chain(current_vars.keys());
        let has_changed = |name: &&String| self.vars.get(*name) != current_vars.get(*name);
        names.filter(has_changed).find_map(|name| {
            let conflict = self.find_binding_conflict(name, current_vars)?;
            Some(format!("the value of `{name}` has changed, and {conflict}"))
        })
    }

    /// Returns the reason why the variable `name` cannot take a new value, if any.
    fn find_binding_conflict(
        &self,
        name: &str,
        current_vars: &BTreeMap<String, String>,
    ) -> Option<&'static str> {
        let (Some(recorded), Some(current)) = (self.vars.get(name), current_vars.get(name)) else {
            return Some("it is defined in only one of the recording and this call");
        };
        let has_placeholder = |part: Value| {
            iter_strings(&part).flat_map(find_placeholder_names).any(|found| found == name)
        };
        let is_in_steps = |select_part: fn(&Step) -> Value| {
            self.steps.iter().map(select_part).any(has_placeholder)
        };
        let is_in_input = is_in_steps(|step| to_json(&(&step.text, &step.args)));
        let is_in_target = is_in_steps(|step| to_json(&(&step.target, &step.drop_target)));
        let is_diverging_duplicate = |(other_name, value): (&String, &String)| {
            other_name != name
                && fold_text(value) == fold_text(recorded)
                && current_vars.get(other_name) != Some(current)
        };
        let literal_task = self.task.replace(&format!("{{{name}}}"), " ");
        if !is_in_input && !is_in_target && !has_placeholder(to_json(&self.postcondition)) {
            Some("the recording has no placeholder for it")
        } else if self.vars.iter().any(is_diverging_duplicate)
            || Vars::new([(name.into(), recorded.clone())]).has_value_in(&literal_task)
            || (is_in_input
                && is_in_target
                && recorded.chars().count() <= MAX_AMBIGUOUS_VALUE_CHARS)
        {
            Some("its recorded value is ambiguous: it may also have matched unrelated text")
        } else {
            None
        }
    }
}

impl Precondition {
    /// Builds the precondition of a step whose `target` is `node`. The caller sets `url`.
    pub fn new(target: &Target, tree: &Tree, node: usize, vars: &Vars) -> Self {
        let mut row_text = get_row_text(tree, node);
        let is_specific_row = target.container.as_ref().is_some_and(|texts| !texts.is_empty());
        // If the row contains a variable, another value selects a row whose text is unknown.
        if !is_specific_row || row_text.len() > MAX_ROW_BYTES || vars.has_value_in(&row_text) {
            row_text.clear();
        }
        let mut siblings: Vec<_> =
            tree.get_node_range(None).filter(|&index| tree[index].role == target.role).collect();
        siblings.sort_by_key(|sibling| sibling.abs_diff(node));
        let mut sibling_names = Vec::new();
        for sibling in siblings.into_iter().take(4 * MAX_SIBLING_NAMES) {
            let name = vars.parameterize(&get_element_name(tree, sibling));
            let is_new = !name.is_empty() && name != target.name && !sibling_names.contains(&name);
            if is_new && target.role.is_control() && sibling_names.len() < MAX_SIBLING_NAMES {
                sibling_names.push(name);
            }
        }
        sibling_names.sort();
        Self { url: String::new(), row_text: pattern::mask_timestamps(&row_text), sibling_names }
    }
}

impl Postcondition {
    /// Whether every page satisfies it.
    pub fn is_empty(&self) -> bool {
        is_default(self)
    }
}
