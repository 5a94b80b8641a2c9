//! The elements of the last action, which may have renamed them, as when Play becomes Pause.

use std::sync::Arc;

use crate::commands::element::Element;
use crate::tree::Tree;

#[derive(Default)]
pub struct ActionTargets {
    step_number: u64,
    elements: Vec<Element>,
}

impl ActionTargets {
    /// Lets the name of `element` change until a later step than `step_number` acts.
    pub fn add_element(&mut self, step_number: u64, element: &Element) {
        element.allow_renaming();
        self.step_number = step_number;
        self.elements.push(element.clone());
    }

    /// Binds the elements of earlier steps to the names that they have in `tree`.
    pub fn bind_names(&mut self, step_number: u64, tree: &Arc<Tree>) {
        if step_number != self.step_number {
            self.elements.drain(..).for_each(|element| element.bind_name(tree));
        }
    }
}
