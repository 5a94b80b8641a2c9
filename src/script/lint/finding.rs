//! The result of a lint.

use rhai::Position;

use crate::error::Error;

/// A lint error or warning, with the position that it refers to.
pub type Finding = (Error, Position);

/// Returns a "Did you mean ...?" help line if one of `known_names` is similar to `name`.
pub fn suggest_name<'a>(
    name: &str,
    known_names: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    crate::text::find_similar_name(name, known_names)
        .map(|nearest| format!("Did you mean `{nearest}`?"))
}
