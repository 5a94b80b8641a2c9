//! Parses a phrase into a typed query, without a page.
//!
//! Names contain the grammar's own words ("Sign in", "Last name"), so a query keeps every
//! interpretation that covers all of its words.

mod ast;
mod coverage;
mod display;
mod element_type;
mod name;
mod noun_phrases;
mod nouns;
mod predicates;
mod statements;
pub mod synonyms;
mod terminals;
mod tokens;
pub mod vocabulary;

pub use ast::*;
pub use coverage::{find_judgment_word, is_parsed_phrase, is_parsed_statement, mentions_color};
pub use element_type::ElementType;
pub use name::Name;
pub use noun_phrases::parse_locator;
pub use statements::parse_assertion;
