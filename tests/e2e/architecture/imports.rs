//! Resolves the paths in each source file to the files that define their items.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::get_repository_path;

/// The segments of a path, such as `["crate", "tree", "Tree"]`.
type Segments = Vec<String>;

/// The Rust files of `src/` without their comments and tests, by module path.
pub struct SourceTree(BTreeMap<Segments, SourceFile>);

struct SourceFile {
    name: String,
    code: String,
    /// The path of each name that a `use` declaration binds.
    bindings: Vec<(String, Segments)>,
}

impl SourceTree {
    pub fn read() -> Self {
        let root = get_repository_path("src");
        let declaration =
            Regex::new(r"(?m-u)^\s*(?:pub(?:\([a-z_:]+\))? )?use (?u:([^;]+));").unwrap();
        let read_file = |path: std::path::PathBuf| {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            let stem = name.strip_suffix(".rs").filter(|stem| !stem.contains("tests"))?;
            let module = stem.split('/').filter(|segment| !["mod", "lib"].contains(segment));
            let module = module.map(String::from).collect();
            let text = std::fs::read_to_string(path).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests {").next()?.lines();
            let lines: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            // The path in `pub(in crate::module)` is not an import.
            let code = lines.join("\n").replace("pub(in crate::", "pub(");
            let trees = declaration.captures_iter(&code);
            let bindings = trees.flat_map(|tree| expand_use_tree(&tree[1])).collect();
            Some((module, SourceFile { name, code, bindings }))
        };
        let entries = walkdir::WalkDir::new(&root).into_iter();
        Self(entries.filter_map(|entry| read_file(entry.unwrap().into_path())).collect())
    }

    /// Returns each file's name and code.
    pub fn list_files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.values().map(|file| (&*file.name, &*file.code))
    }

    /// Returns, for each file, the other files whose items it names.
    pub fn build_import_graph(&self) -> BTreeMap<String, BTreeSet<String>> {
        let inline_path = Regex::new("[[:word:]]+(?:::[[:word:]]+)+").unwrap();
        let list_imports = |(module, file): (&Segments, &SourceFile)| {
            let statements = file.code.split(';').filter(|statement| !statement.contains("use "));
            let inline_paths = statements
                .flat_map(|statement| inline_path.find_iter(statement))
                .map(|path| split_path(path.as_str()));
            let paths = file.bindings.iter().map(|(_, path)| path.clone()).chain(inline_paths);
            let imports = paths.filter_map(|path| self.resolve_path(module, &path));
            (file.name.clone(), imports.filter(|name| *name != file.name).collect())
        };
        self.0.iter().map(list_imports).collect()
    }

    /// Returns the file that defines `path`, following re-exports, or `None` for another crate's item.
    fn resolve_path(&self, origin: &Segments, path: &[String]) -> Option<String> {
        let mut module = origin.clone();
        for (index, segment) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if index == 0 => return None,
                _ => {
                    let binding = self.0[&module].bindings.iter().find(|(name, _)| name == segment);
                    let Some((_, target)) = binding else { break };
                    return self
                        .resolve_path(&module, target)
                        .or(Some(self.0[&module].name.clone()));
                }
            }
        }
        Some(self.0[&module].name.clone())
    }
}

fn split_path(path: &str) -> Segments {
    path.split("::").map(|segment| segment.trim().to_owned()).collect()
}

/// Expands `a::{b, c::{d as e}}` to the bindings `b` and `e` with their paths.
fn expand_use_tree(tree: &str) -> Vec<(String, Segments)> {
    let (mut prefixes, mut bindings) = (vec![String::new()], Vec::new());
    for token in tree.split_inclusive(['{', '}', ',']) {
        let text = token.trim_end_matches(['{', '}', ',']).trim();
        let path = format!("{}{text}", prefixes.last().unwrap());
        if token.ends_with('{') {
            prefixes.push(path);
        } else if !text.is_empty() {
            let name = path.rsplit([':', ' ']).next().unwrap().to_owned();
            bindings.push((name, split_path(path.split(" as ").next().unwrap())));
        }
        if token.ends_with('}') {
            prefixes.pop();
        }
    }
    bindings
}
