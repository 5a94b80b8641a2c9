//! The tests, groups, hooks and functions of a file, as a tree.

use std::iter::Peekable;
use std::ops::Range;

use super::declarations::DeclarationKind;
use super::parsed_file::ParsedFile;

/// Limits the recursion on deeply nested text. Deeper entries are listed as siblings.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum OutlineKind {
    Test,
    Group,
    Hook,
    Function,
}

pub struct OutlineEntry {
    pub kind: OutlineKind,
    pub name: String,
    pub name_range: Range<usize>,
    /// The whole block.
    pub range: Range<usize>,
    pub children: Vec<OutlineEntry>,
}

pub fn build_outline(file: &ParsedFile) -> Vec<OutlineEntry> {
    let entries = file.declarations.iter().filter_map(|declaration| {
        let kind = match declaration.kind {
            DeclarationKind::Test => OutlineKind::Test,
            DeclarationKind::Group => OutlineKind::Group,
            DeclarationKind::Hook => OutlineKind::Hook,
            DeclarationKind::Function { .. } => OutlineKind::Function,
            DeclarationKind::Variable(_) | DeclarationKind::Import { .. } => return None,
        };
        let (name_range, range) = (declaration.name_range.clone(), declaration.range.clone());
        let name = declaration.name.clone();
        Some(OutlineEntry { kind, name, name_range, range, children: Vec::new() })
    });
    nest_entries(&mut entries.peekable(), usize::MAX, 0)
}

/// Consumes the entries that start before `end_offset`.
fn nest_entries(
    entries: &mut Peekable<impl Iterator<Item = OutlineEntry>>,
    end_offset: usize,
    depth: usize,
) -> Vec<OutlineEntry> {
    let mut siblings = Vec::new();
    while let Some(mut entry) = entries.next_if(|entry| entry.range.start < end_offset) {
        if depth < MAX_DEPTH {
            entry.children = nest_entries(entries, entry.range.end, depth + 1);
        }
        siblings.push(entry);
    }
    siblings
}

/// Whether `file` has a top-level statement that is not a declaration, as a module has none.
pub fn has_top_level_steps(file: &ParsedFile) -> bool {
    let mut previous_text = "";
    file.tokens.list_siblings(0).any(|index| {
        let text = file.tokens.get_text(index);
        matches!(std::mem::replace(&mut previous_text, text), "" | ";" | "{")
            && !matches!(
                text,
                ";" | "fn" | "private" | "import" | "export" | "let" | "const" | "else"
            )
    })
}
