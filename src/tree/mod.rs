//! The driver-neutral element tree. The DOM, AT-SPI and OCR each produce it; the phrase resolver,
//! the cache, the model prompts and replay each consume it.
//!
//! It contains only rendered elements, inside or outside the viewport.

mod facts;
mod identity;
mod nodes;
mod role;
pub(crate) mod structure;

pub use facts::{
    ComputedStyle, EditorKind, Facts, Identifiers, MarkupFacts, Rgb, RoleSource, SortDirection,
    State,
};
pub use identity::Identity;
pub use nodes::{MAX_NODES, Node, NodeId, Tree, truncate_text};
pub use role::Role;
