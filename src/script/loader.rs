//! Reads, compiles and lints a script and its transitive imports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rhai::{AST, ASTNode, Expr, Position, Stmt};

use super::engine::ScriptEngine;
use super::extensions::Capability;
use super::lint::LintMode;
use super::module_path::{MAX_FILE_BYTES, ModulePath, to_file_name};
use super::program::Program;
use super::source::{Source, Sources};
use super::syntax::{self, MAX_NESTING_DEPTH};
use super::{lint, stdlib};
use crate::error::{Error, Result};
use crate::event::Diagnostic;
use crate::files::format_relative_path;

/// Rhai stores line numbers in 16 bits, and all sources of a script share one range of them.
const MAX_TOTAL_LINES: usize = u16::MAX as usize;

/// The script to load.
#[derive(Debug, Clone)]
pub struct ScriptOrigin {
    /// Absolute. Imports and other relative paths resolve against its directory.
    pub path: PathBuf,
    /// If set, it is used instead of the file's content.
    pub text: Option<String>,
}

/// A script that could not be read, compiled or linted.
#[derive(Debug)]
pub struct LoadError {
    pub diagnostics: Vec<Diagnostic>,
    /// The files that loading depended on, missing ones included.
    pub paths: Vec<PathBuf>,
    /// The sources that were read before the error.
    pub sources: Arc<Sources>,
}

/// Compiles and lints a script and its imports. Diagnostics name files relative to `directory`.
pub fn load_program(
    engine: &ScriptEngine,
    origin: &ScriptOrigin,
    directory: &Path,
    lint_mode: LintMode,
) -> Result<Program, LoadError> {
    let mut loader = Loader {
        engine,
        directory,
        sources: Sources::default(),
        asts: Vec::new(),
        paths: Vec::new(),
        import_stack: Vec::new(),
    };
    if let Err((error, position)) = loader.load_file(&origin.path, origin.text.clone()) {
        let import_positions = loader.import_stack.iter().rev().map(|(_, position)| *position);
        let positions = [position].into_iter().chain(import_positions);
        let frames = positions.filter_map(|position| loader.sources.build_excerpt(position));
        let diagnostic = Diagnostic::from(error).with_frames(frames);
        let (paths, sources) = (loader.paths, Arc::new(loader.sources));
        return Err(LoadError { diagnostics: vec![diagnostic], paths, sources });
    }
    let program = Program::new(Arc::new(loader.sources), loader.asts);
    let errors = lint::find_errors(&program, engine.extensions(), lint_mode);
    tracing::debug!(
        path = %origin.path.display(),
        source_count = program.asts.len(),
        lint_error_count = errors.len(),
        "compiled script"
    );
    if errors.is_empty() {
        Ok(program)
    } else {
        Err(LoadError { diagnostics: errors, paths: loader.paths, sources: program.sources })
    }
}

struct Loader<'a> {
    engine: &'a ScriptEngine,
    directory: &'a Path,
    sources: Sources,
    asts: Vec<AST>,
    paths: Vec<PathBuf>,
    /// The `import` statements in progress, outermost first: the source index and the position.
    import_stack: Vec<(usize, Position)>,
}

/// The index of the loaded source, or an error with its position.
type LoadResult = Result<usize, (Error, Position)>;

impl Loader<'_> {
    fn load_file(&mut self, path: &Path, text: Option<String>) -> LoadResult {
        self.paths.push(path.into());
        let text = text
            .map_or_else(|| self.engine.extensions().unsaved_texts.read_text(path), Ok)
            .map_err(without_position)?;
        let name = format_relative_path(path, self.directory);
        self.load_source(name, Some(path.into()), text)
    }

    fn load_source(&mut self, name: String, path: Option<PathBuf>, text: String) -> LoadResult {
        let line_offset = self.sources.get_next_line_offset();
        if text.len() as u64 > MAX_FILE_BYTES {
            let message = format!("{name} exceeds the size limit of 2 MiB.");
            return Err(without_position(Error::script(message)));
        }
        if line_offset + text.lines().count() > MAX_TOTAL_LINES {
            let message =
                format!("{name} exceeds the limit of 65,535 lines for a script and its imports.");
            let error = Error::script(message).with_help("Split it into several scripts.");
            return Err(without_position(error));
        }
        let index = self.sources.push(Source {
            name,
            path,
            text,
            line_offset,
            imports: Default::default(),
        });
        let source = &self.sources[index];
        let ast = self.engine.compile_source(source).map_err(|error| {
            let remaining_text = source.get_text_from(error.position()).trim_start();
            (syntax::convert_parse_error(&error, remaining_text), error.position())
        })?;
        let imports = list_imports(&ast);
        self.asts.push(ast);
        for (import_path, position) in imports {
            self.import_stack.push((index, position));
            let import_path = import_path.ok_or_else(|| {
                without_position(Error::script("An import path must be a string literal."))
            })?;
            let imported_index = self.load_import(index, &import_path)?;
            self.sources.add_import(index, import_path, imported_index);
            self.import_stack.pop();
        }
        Ok(index)
    }

    fn load_import(&mut self, importer_index: usize, import_path: &str) -> LoadResult {
        if self.import_stack.len() > MAX_NESTING_DEPTH {
            let message = format!("The import depth exceeds the limit of {MAX_NESTING_DEPTH}.");
            return Err(without_position(Error::script(message)));
        }
        let importer_path = self.sources[importer_index].path.as_deref();
        let requested_path = match ModulePath::from_import(importer_path, import_path) {
            ModulePath::File(path) => path,
            ModulePath::Standard(file_name) => return self.load_standard_module(&file_name),
        };
        let extensions = self.engine.extensions();
        extensions
            .check_allowed(Capability::Files, "Importing a file")
            .map_err(without_position)?;
        extensions.confinement.check_path(&requested_path).map_err(without_position)?;
        let Ok(path) = dunce::canonicalize(&requested_path) else {
            self.paths.push(requested_path);
            let file_name = to_file_name(import_path);
            let help = format!(
                "Import paths are relative to the importing file, and {file_name} does not exist there."
            );
            let error = Error::script(format!("There is no module \"{import_path}\"."));
            return Err(without_position(error.with_help(help)));
        };
        let loaded_index =
            self.sources.iter().position(|source| source.path.as_ref() == Some(&path));
        match loaded_index {
            Some(index) => self.check_acyclic(index),
            None => self.load_file(&path, None),
        }
    }

    fn load_standard_module(&mut self, file_name: &str) -> LoadResult {
        let name = format!("std/{file_name}");
        let is_requested = |source: &Source| source.path.is_none() && source.name == name;
        if let Some(index) = self.sources.iter().position(is_requested) {
            return self.check_acyclic(index);
        }
        let Some(text) = stdlib::get_module_text(file_name) else {
            let names = stdlib::list_modules().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            let message = format!("There is no module \"{}\".", name.trim_end_matches(".rhai"));
            let help = format!("The standard modules are: {names}.");
            return Err(without_position(Error::script(message).with_help(help)));
        };
        self.load_source(name, None, text.into())
    }

    /// Returns `index`, or an error if that source is on the import stack.
    fn check_acyclic(&self, index: usize) -> LoadResult {
        let importers = self.import_stack.iter().map(|(importer, _)| *importer);
        let cycle = importers.skip_while(|importer| *importer != index).chain([index]);
        let names: Vec<_> = cycle.map(|index| &*self.sources[index].name).collect();
        if names.len() == 1 {
            return Ok(index);
        }
        let error = Error::script(format!("The imports form a cycle: {}.", names.join(" → ")));
        Err(without_position(error.with_help("Move the shared code into a separate module.")))
    }
}

/// An error without a position is reported at the innermost `import` in progress, if there is one.
fn without_position(error: Error) -> (Error, Position) {
    (error, Position::NONE)
}

/// Returns the path and the position of each `import`. The path is `None` unless it is a literal.
fn list_imports(ast: &AST) -> Vec<(Option<String>, Position)> {
    let mut imports = Vec::new();
    ast.walk(&mut |path: &[ASTNode]| {
        if let Some(ASTNode::Stmt(Stmt::Import(import, _))) = path.last() {
            let import_path = match &import.0 {
                Expr::StringConstant(literal, _) => Some(literal.to_string()),
                _ => None,
            };
            imports.push((import_path, import.0.start_position()));
        }
        true
    });
    imports
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::extensions::Extensions;

    /// The digest is part of the default cache key, so stored entries depend on this value.
    #[test]
    fn digest_of_standard_module_imports_is_stable() {
        let text = ["auth", "data", "forms", "provision", "tables", "wait"]
            .map(|name| format!("import \"std/{name}\" as {name};\n"))
            .concat();
        let origin = ScriptOrigin { path: "/project/test.rhai".into(), text: Some(text) };
        let engine = ScriptEngine::new(&Extensions::default());
        let program =
            load_program(&engine, &origin, Path::new("/project"), LintMode::Script).unwrap();
        assert_eq!(
            program.sources.compute_digest(),
            "9b5d51c86dc16b9b0222adb20614031490450378dfb6f8e33670ad597e57de5e"
        );
    }
}
