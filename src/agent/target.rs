//! How a recording identifies an element, so that a replay finds it after the app has changed.

use serde::{Deserialize, Serialize};

use super::pattern;
use super::serialization::is_default;
use super::vars::Vars;
use crate::tree::structure::{self, find_identifying_row, get_adjacent_texts};
use crate::tree::{Role, State, Tree};

/// The number of leading texts that identify a row without a title.
const LEADING_TEXT_COUNT: usize = 2;

/// An ancestor with more texts than this is a page section, not a card.
const MAX_CARD_TEXTS: usize = 12;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub role: Role,
    pub name: String,
    /// Texts that the element's row or card must have. An empty list matches any row, and `None`
    /// requires that the element is not in a row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub container: Option<Vec<String>>,
    /// The title of the enclosing dialog, form or region.
    #[serde(default, skip_serializing_if = "is_default")]
    pub section: String,
    /// One result of [`build_disambiguators`], if the other fields match several elements.
    #[serde(rename = "clue", default, skip_serializing_if = "is_default")]
    pub disambiguator: String,
    /// A locator for `find`, used only to export the recording as a script.
    #[serde(rename = "phrase", default, skip_serializing_if = "is_default")]
    pub locator: String,
}

impl Target {
    /// Returns `None` if only its position distinguishes `node` from another element. With
    /// `is_overlay_button`, the target always includes the text of its container.
    pub fn from_node(
        tree: &Tree,
        node: usize,
        vars: &Vars,
        is_overlay_button: bool,
    ) -> Option<Self> {
        let name = get_element_name(tree, node);
        let containers = build_container_candidates(tree, node, vars, is_overlay_button);
        let [landmark, preceding_text, identifiers] = build_disambiguators(tree, node);
        let is_identified_by_row = tree[node].role.is_checkable() && containers[0].is_some();
        let disambiguators = match name.is_empty() && !is_identified_by_row {
            false => vec![String::new(), landmark, preceding_text, identifiers],
            true if is_field(tree, node) => vec![preceding_text, identifiers, String::new()],
            true => vec![identifiers, preceding_text, String::new()],
        };
        let base = Self {
            role: tree[node].role,
            name: vars.parameterize(&name),
            section: vars.parameterize(&get_section_title(tree, node)),
            ..Self::default()
        };
        let mut candidates = disambiguators.iter().flat_map(|disambiguator| {
            let base = Self { disambiguator: vars.parameterize(disambiguator), ..base.clone() };
            containers.iter().map(move |texts| Self { container: texts.clone(), ..base.clone() })
        });
        let is_equivalent = |found: usize| {
            tree.subtree(node).contains(&found) || are_equivalent_links(tree, found, node)
        };
        let mut target = candidates.find(|candidate| {
            let nodes = vars.expand_all(candidate).find_nodes(tree);
            matches!(nodes[..], [found] if is_equivalent(found))
        })?;
        let locator = crate::phrase::describe_nodes(tree, &[node]).remove(0).unwrap_or_default();
        if !locator.starts_with(|character: char| character.is_ascii_digit()) {
            target.locator = vars.parameterize(&locator);
        }
        Some(target)
    }

    /// Returns every matching node. A step may run only if there is exactly one.
    pub fn find_nodes(&self, tree: &Tree) -> Vec<usize> {
        let mut nodes: Vec<_> = (tree.get_node_range(None))
            .filter(|&node| tree[node].role == self.role)
            .filter(|&node| pattern::matches(&self.name, &get_element_name(tree, node)))
            .filter(|&node| self.matches_container(tree, node))
            .filter(|&node| pattern::matches(&self.section, &get_section_title(tree, node)))
            .filter(|&node| {
                let is_match = |actual: &String| pattern::matches(&self.disambiguator, actual);
                self.disambiguator.is_empty()
                    || build_disambiguators(tree, node).iter().any(is_match)
            })
            .collect();
        // A wrapper has the same name as the text inside it. Keep the innermost node.
        nodes.reverse();
        nodes.dedup_by(|outer, inner| tree.subtree(*outer).contains(inner));
        nodes.reverse();
        nodes.dedup_by(|current, previous| are_equivalent_links(tree, *previous, *current));
        let is_interactive = |&node: &usize| !tree[node].state.contains(State::INERT);
        if nodes.iter().any(is_interactive) {
            nodes.retain(is_interactive);
        }
        nodes
    }

    pub fn matches_container(&self, tree: &Tree, node: usize) -> bool {
        let Some(expected_texts) = &self.container else {
            return find_identifying_row(tree, node).is_none();
        };
        let Some(card) = structure::find_card(tree, node, MAX_CARD_TEXTS) else {
            return expected_texts.is_empty();
        };
        let texts = get_adjacent_texts(tree, card, node);
        expected_texts.iter().enumerate().all(|(index, expected)| {
            let is_match = |(_, actual): &(usize, &str)| pattern::matches(expected, actual);
            match tree[card].role {
                _ if expected.is_empty() => true,
                // In a table row, the text must be in the same column.
                Role::Row => texts.get(index).is_some_and(is_match),
                _ => texts.iter().any(is_match),
            }
        })
    }

    /// Returns the non-empty texts of `container`.
    pub fn get_row_keys(&self) -> Vec<&str> {
        let texts = self.container.iter().flatten().map(String::as_str);
        texts.filter(|text| !text.is_empty()).collect()
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let role = if self.role == Role::Generic { "text" } else { self.role.as_str() };
        formatter.write_str(role)?;
        let row = self.get_row_keys().join(" ");
        for (prefix, text) in [("", &self.name), (" in the row for", &row), (" in", &self.section)]
        {
            if !text.is_empty() {
                write!(formatter, "{prefix} \"{text}\"")?;
            }
        }
        if !self.disambiguator.is_empty() {
            write!(formatter, " ({})", self.disambiguator)?;
        }
        Ok(())
    }
}

/// Returns the label, placeholder or tooltip of `node`. A field's value is never included.
pub fn get_element_name(tree: &Tree, node: usize) -> String {
    let facts = &tree[node];
    let label = if is_field(tree, node) { facts.name.clone() } else { tree.get_label(node) };
    let names = [&label, &facts.placeholder, &facts.tooltip];
    names.into_iter().find(|name| !name.is_empty()).cloned().unwrap_or_default()
}

/// Returns the other texts in the row or card of `node`, joined with ` | `.
pub fn get_row_text(tree: &Tree, node: usize) -> String {
    let card = structure::find_card(tree, node, MAX_CARD_TEXTS);
    let texts = card.into_iter().flat_map(|card| get_adjacent_texts(tree, card, node));
    texts.map(|(_, text)| text).collect::<Vec<_>>().join(" | ")
}

fn get_section_title(tree: &Tree, node: usize) -> String {
    structure::find_section_title(tree, node).unwrap_or_default()
}

/// Returns the candidate values of [`Target::container`] for `node`, the most stable first.
fn build_container_candidates(
    tree: &Tree,
    node: usize,
    vars: &Vars,
    is_overlay_button: bool,
) -> Vec<Option<Vec<String>>> {
    let Some(card) = structure::find_card(tree, node, MAX_CARD_TEXTS) else { return vec![None] };
    let texts = get_adjacent_texts(tree, card, node);
    let has_var = |index: usize| vars.has_value_in(texts[index].1);
    let card_has_var = (0..texts.len()).any(has_var);
    // A card without similar siblings is a container only if it has a variable's value.
    if find_identifying_row(tree, node).is_none()
        && !is_overlay_button
        && (!card_has_var || is_field(tree, node))
    {
        return vec![None];
    }
    let select_texts = |is_selected: &dyn Fn(usize) -> bool| {
        let build_text = |index: usize| match vars.parameterize(texts[index].1) {
            _ if !is_selected(index) => String::new(),
            text if has_var(index) => pattern::mask_prices(&text),
            text => text,
        };
        let mut selected: Vec<_> = (0..texts.len()).map(build_text).collect();
        while selected.pop_if(|text| text.is_empty()).is_some() {}
        selected.retain(|text| !text.is_empty() || tree[card].role == Role::Row);
        selected
    };
    let is_title = |&(text_node, text): &(usize, &str)| {
        pattern::has_letters(text)
            && (std::iter::once(text_node).chain(tree.ancestors(text_node)))
                .take_while(|&ancestor| ancestor != card)
                .any(|ancestor| matches!(tree[ancestor].role, Role::Heading | Role::RowHeader))
    };
    let is_stable = |index: usize| pattern::mask_timestamps(texts[index].1) == texts[index].1;
    let preferred = match texts.iter().position(is_title) {
        _ if card_has_var => select_texts(&has_var),
        _ if vars.has_value_in(&get_element_name(tree, node)) => Vec::new(),
        Some(title_index) => select_texts(&|index| index == title_index),
        None => {
            select_texts(&|index| index == 0 || (index < LEADING_TEXT_COUNT && is_stable(index)))
        }
    };
    let prefixes = (LEADING_TEXT_COUNT..=texts.len().min(MAX_CARD_TEXTS))
        .map(|count| select_texts(&|index| index < count || has_var(index)));
    std::iter::once(preferred).chain(prefixes).chain([select_texts(&|_| true)]).map(Some).collect()
}

/// Describes `node` by its ARIA landmark, its preceding text, and its tag and identifiers.
/// Recordings store these strings, so their wording is part of the format.
fn build_disambiguators(tree: &Tree, node: usize) -> [String; 3] {
    use Role::*;
    let is_landmark = |role: &Role| {
        matches!(role, Banner | Complementary | ContentInfo | Dialog | Main | Navigation | Search)
    };
    let landmark = tree.ancestors(node).map(|ancestor| tree[ancestor].role).find(is_landmark);
    let mut preceding_texts = (0..node).rev().map(|index| tree[index].text.trim());
    let preceding_text = preceding_texts.find(|text| pattern::has_letters(text));
    let identifiers: Vec<_> =
        tree.subtree(node).map(|index| tree[index].hints.as_str()).take(3).collect();
    [
        format!("in the {}", landmark.unwrap_or(Document).as_str()),
        format!("after {}", preceding_text.unwrap_or_default()),
        format!("marked <{}> {}", tree[node].tag, identifiers.join(" ").trim()),
    ]
}

fn is_field(tree: &Tree, node: usize) -> bool {
    tree[node].state.contains(State::EDITABLE) || !tree[node].options.is_empty()
}

/// Whether `left` and `right` link to the same URL. `#` and `javascript:` links act as buttons, so
/// they are never equivalent.
fn are_equivalent_links(tree: &Tree, left: usize, right: usize) -> bool {
    let href = &tree[left].url;
    tree[left].role == Role::Link
        && *href == tree[right].url
        && !matches!(href.as_str(), "" | "#")
        && !href.starts_with("javascript:")
}
