//! A compact text form of a page, and of its changes, in which each control is a locator.
//!
//! Building the lines is linear in the page's size. A locator is evaluated against the whole page,
//! so it is computed only for a line that is rendered.

mod builder;
mod changes;
mod line;
mod observe;
mod renderer;

pub use builder::Outline;
pub use changes::format_changes;
pub use observe::{OutlineQuery, capture_page, format_outline, observe_page};
