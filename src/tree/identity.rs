//! The properties that identify an element across re-renders, runs and builds of the app.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::nodes::Tree;
use super::role::Role;
use super::structure::find_row;

/// An element's role, its name, and the row or card that contains it. It never includes a position.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub role: Role,
    pub name: String,
    /// The text of its row or card; empty if it has none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub container: String,
}

impl Tree {
    pub fn get_identity(&self, index: usize) -> Identity {
        Identity {
            role: self[index].role,
            name: self.get_label(index),
            container: find_row(self, index).map(|row| self.get_text(row)).unwrap_or_default(),
        }
    }

    /// Returns every node with `identity`. Callers may act only on a single match.
    pub fn find_by_identity(&self, identity: &Identity) -> Vec<usize> {
        // Many nodes may share one row, and a row may be most of the page.
        let mut results_by_row = HashMap::new();
        let has_container = |&index: &usize| {
            *results_by_row.entry(find_row(self, index)).or_insert_with_key(|row| {
                row.map(|row| self.get_text(row)).unwrap_or_default() == identity.container
            })
        };
        (0..self.nodes().len())
            .filter(|&index| {
                self[index].role == identity.role && self.has_label(index, &identity.name)
            })
            .filter(has_container)
            .collect()
    }

    /// Whether [`Tree::get_label`] is `label`, without building the text of a subtree that differs.
    fn has_label(&self, index: usize, label: &str) -> bool {
        match self[index].name.as_str() {
            "" => self.has_characters(index, label) && self.get_text(index) == label,
            name => name == label,
        }
    }
}
