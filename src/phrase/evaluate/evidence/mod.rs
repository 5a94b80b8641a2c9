//! The rules that can make a match definite: roles, names, rendered text, table structure, listed
//! synonyms, known icons, and inferred structure that has only one interpretation.

pub mod candidates;
mod content_types;
mod control_types;
pub mod entities;
mod field_groups;
pub mod heads;
pub mod icons;
mod identifiers;
pub mod label_match;
pub mod names;
pub mod quality;
pub mod regions;
