//! The tests and groups of a script, as the runner schedules them.

use std::sync::Arc;

use rhai::{Expr, Position};

use super::context::ScriptContext;
use super::declared_blocks::DeclaredTests;
use crate::config::Options;
use crate::error::Error;
use crate::event::Diagnostic;

/// The tests and the options of one script.
pub struct TestList {
    pub tests: Vec<TestCase>,
    /// The file, followed by its groups.
    pub groups: Vec<Arc<TestGroup>>,
    /// Whether the file contains only declarations, and so is imported instead of run.
    pub is_module: bool,
    /// Whether the script or one of its imports calls `open` or `new_tab`.
    pub opens_pages: bool,
    /// Changes if the code outside the `test` blocks, or a module that it uses, is edited.
    pub shared_source_hash: u64,
    /// One warning for each `test` block whose loop declared no test.
    pub warnings: Vec<Diagnostic>,
}

/// A test that a script declares.
pub struct TestCase {
    pub name: String,
    pub line: u32,
    /// Changes if the `test` block or a module that it uses is edited.
    pub source_hash: u64,
    /// The innermost group, or the file.
    pub group: Arc<TestGroup>,
}

/// A file, or one evaluation of a `describe` block.
pub struct TestGroup {
    /// The names of the enclosing groups, followed by its own. Empty for the file.
    pub names: Vec<String>,
    /// The parent's options, or else the project's, with the group's `options(...)` calls applied.
    pub options: Options,
    /// The number of `names` that identify the group that last set `browser_session`.
    pub session_depth: usize,
    /// The number of `names` that identify the outermost group that is `serial`, if this one is.
    pub serial_depth: Option<usize>,
    /// The line of its first `before_all` hook.
    pub before_all_line: Option<u32>,
    /// The line of its first `after_all` hook.
    pub after_all_line: Option<u32>,
    pub parent: Option<Arc<TestGroup>>,
}

impl TestList {
    /// Returns the project's options, with the file's top-level `options(...)` calls applied.
    pub fn file_options(&self) -> &Options {
        &self.groups[0].options
    }
}

/// Converts the groups of `declared`, after the top-level code has run in `context`.
pub(super) fn build_groups(
    context: &ScriptContext,
    declared: &DeclaredTests,
) -> Result<Vec<Arc<TestGroup>>, (Error, Position)> {
    let mut groups = Vec::<Arc<TestGroup>>::new();
    let get_first_line = |bodies: &[Expr]| {
        bodies.first().map(|body| context.program.sources.to_location(body.position()).line)
    };
    for group in &declared.groups {
        let parent = group.parent_index.map(|index| groups[index].clone());
        let (mut options, mut session_depth) = match &parent {
            Some(parent) => (parent.options.clone(), parent.session_depth),
            None => (context.session.borrow().options().clone(), 0),
        };
        group.apply_options(&context.project, &mut options)?;
        if group.option_layers.iter().any(|layer| layer.map.contains_key("browser_session")) {
            session_depth = group.names.len();
        }
        let parent_serial_depth = parent.as_ref().and_then(|parent| parent.serial_depth);
        let serial_depth =
            options.run.serial.then(|| parent_serial_depth.unwrap_or(group.names.len()));
        let hooks = context.program.outline.hooks.get(&group.position);
        groups.push(Arc::new(TestGroup {
            names: group.names.clone(),
            options,
            session_depth,
            serial_depth,
            before_all_line: hooks.and_then(|hooks| get_first_line(&hooks.before_all)),
            after_all_line: hooks.and_then(|hooks| get_first_line(&hooks.after_all)),
            parent,
        }));
    }
    Ok(groups)
}
