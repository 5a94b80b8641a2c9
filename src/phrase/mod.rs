//! Resolves a tester's phrases against the element tree, with no model. A phrase resolves only if
//! every word is accounted for and the evidence is definite; otherwise it is unresolved.

mod assertion;
mod claim;
mod describe;
mod describer;
mod evaluate;
mod grammar;
mod locator;
mod similarity;
#[cfg(test)]
mod tests;
mod unresolved;
mod words;

pub use assertion::{Assertion, AssertionResult, AssertionScope};
pub use claim::{Claim, PropertyQuery, PropertyValue, PropertyValues, compile_regex};
pub use describe::describe_nodes;
pub use describer::Describer;
pub use locator::{LocateResult, Locator};
pub use unresolved::UnresolvedReason;

pub use crate::tree::structure::folding::fold_text;
