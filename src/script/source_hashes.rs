//! Hashes that tell `watch` which tests an edit affects.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use rhai::{ASTNode, Expr, Position, Stmt};

use super::module_detection::is_module;
use super::program::Program;

pub struct SourceHashes {
    /// Covers a `test` block and the modules that only tests use. Keyed like `Outline::tests`.
    pub test_hashes: BTreeMap<Position, u64>,
    /// Covers the code outside the `test` blocks, and the modules that this code uses.
    pub shared_hash: u64,
}

/// One `import` of the script.
struct Import {
    /// The alias followed by `::`.
    prefix: String,
    /// Covers the module and its transitive imports.
    hash: u64,
    has_side_effects: bool,
}

pub fn compute_source_hashes(program: &Program) -> SourceHashes {
    let text = &program.sources[0].text;
    let line_starts: Vec<_> =
        [0].into_iter().chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect();
    let to_offset = |position: Position| {
        let line_start = line_starts[position.line().unwrap_or(1) - 1];
        let column_index = position.position().unwrap_or(1) - 1;
        let offset = text[line_start..].char_indices().nth(column_index);
        offset.map_or(text.len(), |(offset, _)| line_start + offset)
    };
    let imports = list_imports(program);
    let hash_code = |code: &str, is_shared: bool| {
        let compact_code: String = code.split_whitespace().collect();
        let used_imports = imports.iter().filter(|import| {
            compact_code.contains(&import.prefix) || is_shared && import.has_side_effects
        });
        let lines: Vec<_> = code.lines().filter(|line| !line.trim().is_empty()).collect();
        compute_hash((lines, used_imports.map(|import| import.hash).collect::<Vec<_>>()))
    };
    let (mut test_hashes, mut shared_code, mut previous_end) = (BTreeMap::new(), String::new(), 0);
    for (position, block) in &program.outline.tests {
        let Expr::Stmt(body) = &block.body else { continue };
        let start = to_offset(block.keyword_position).max(previous_end);
        let end = text.ceil_char_boundary(to_offset(body.end_position()) + 1).max(start);
        shared_code += &text[previous_end..start];
        test_hashes.insert(*position, hash_code(&text[start..end], false));
        previous_end = end;
    }
    shared_code += &text[previous_end..];
    SourceHashes { test_hashes, shared_hash: hash_code(&shared_code, true) }
}

fn list_imports(program: &Program) -> Vec<Import> {
    let mut imports = Vec::new();
    program.asts[0].walk(&mut |path: &[ASTNode]| {
        if let Some(ASTNode::Stmt(Stmt::Import(parts, _))) = path.last()
            && let (Expr::StringConstant(import_path, _), alias) = &**parts
        {
            let root_index = program.sources[0].imports[import_path.as_str()];
            let indices = program.sources.list_reachable_indices(root_index);
            let texts: BTreeSet<_> =
                indices.iter().map(|&index| &program.sources[index].text).collect();
            imports.push(Import {
                prefix: format!("{}::", alias.name),
                hash: compute_hash(texts),
                has_side_effects: indices.iter().any(|&index| !is_module(&program.asts[index])),
            });
        }
        true
    });
    imports
}

fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
