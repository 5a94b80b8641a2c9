//! Something that a name in a script can refer to.

use std::ops::Range;

use crate::script::functions::Function;
use crate::script::module_path::ModulePath;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ItemKind {
    Variable,
    Module,
    Directory,
    Function,
    Method,
    Property,
    Option,
    Value,
    Keyword,
}

#[derive(Clone)]
pub struct Item {
    pub kind: ItemKind,
    pub name: String,
    /// One line of code, such as `element.text() -> String`.
    pub signature: String,
    /// Each is a substring of `signature`. The receiver of a method is excluded.
    pub parameters: Vec<String>,
    /// Markdown.
    pub doc: String,
    /// The file and the range of its name, if a script declares it.
    pub definition: Option<(ModulePath, Range<usize>)>,
    /// Whether it is one of Rhai's standard functions, which an editor lists last.
    pub is_from_rhai: bool,
    /// The type of its value, or of a function's result, in the notation of signatures.
    pub(super) value_type: Option<&'static str>,
    pub(super) function: Option<&'static Function>,
}

impl Item {
    pub(super) fn new(kind: ItemKind, name: &str, signature: String, doc: &str) -> Self {
        Self {
            kind,
            name: name.into(),
            signature,
            parameters: Vec::new(),
            doc: doc.into(),
            definition: None,
            is_from_rhai: false,
            value_type: None,
            function: None,
        }
    }
}
