//! The commands that send input.

mod actionability;
mod dispatch;
pub mod drag;
mod effects;
pub mod fields;
pub mod keyboard;
pub mod options;
pub mod pointer;
pub mod select;
pub mod touch;
mod virtual_list;
