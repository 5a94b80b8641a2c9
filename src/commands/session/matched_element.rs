//! Names the elements that a step matched, for its reports.

use crate::commands::element::{ElementTarget, ResolvedElement};
use crate::event::ResolutionSource;
use crate::phrase;
use crate::secret::Secrets;
use crate::tree::{Tree, structure, truncate_text};

const MAX_LISTED_ELEMENTS: usize = 3;
const MAX_TEXT_CHARS: usize = 40;

/// Formats `elements` as `button "Delete" in row "Ada Lovelace Delete"`, separated by commas.
pub fn format_elements(elements: &[ResolvedElement], secrets: &Secrets) -> String {
    let format_element = |element: &ResolvedElement| match &element.target {
        ElementTarget::Node { tree, index } => format_node_with_row(tree, *index, secrets),
        ElementTarget::Region(bounds) => {
            format!("region at {:.0}, {:.0}", bounds.center().x, bounds.center().y)
        }
    };
    let mut names: Vec<_> = elements.iter().take(MAX_LISTED_ELEMENTS).map(format_element).collect();
    if let Some(omitted_count @ 1..) = elements.len().checked_sub(MAX_LISTED_ELEMENTS) {
        names.push(format!("and {omitted_count} more"));
    }
    names.join(", ")
}

/// Returns a locator that needs no model, for an element that a model or the cache resolved.
pub fn find_local_phrase(element: &ResolvedElement) -> Option<String> {
    let ElementTarget::Node { tree, index } = &element.target else { return None };
    matches!(element.source, ResolutionSource::Model | ResolutionSource::Cache)
        .then(|| phrase::describe_nodes(tree, &[*index]).pop()?)?
}

fn format_node_with_row(tree: &Tree, index: usize, secrets: &Secrets) -> String {
    // Redacted first, because truncation could leave part of a secret.
    let quote_text = |text: String| match text.is_empty() {
        true => text,
        false => format!(" \"{}\"", truncate_text(&secrets.redact(&text), MAX_TEXT_CHARS)),
    };
    let row = structure::find_identifying_row(tree, index);
    let row = row.map(|row| format!(" in row{}", quote_text(tree.get_text(row))));
    let (role, label) = (tree[index].role.as_str(), quote_text(tree.get_label(index)));
    format!("{role}{label}{}", row.unwrap_or_default())
}
