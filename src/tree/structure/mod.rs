//! Structure that is inferred from a [`Tree`](super::Tree), shared by the phrase resolver, element
//! re-resolution, the cache and replay.

pub(crate) mod calendars;
pub(crate) mod collections;
pub(crate) mod folding;
pub(crate) mod index;
pub(crate) mod items;
pub(crate) mod labels;
pub(crate) mod notices;
pub(crate) mod panels;
pub(crate) mod regions;
mod rows;
mod sections;
pub(crate) mod tables;
pub(crate) mod text_buffer;

pub use rows::{
    find_card, find_explicit_row, find_identifying_row, find_row, find_row_or_self,
    get_adjacent_texts, is_explicit_row, is_row_or_table,
};
pub use sections::{find_section_title, is_dialog};
