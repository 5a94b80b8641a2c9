//! The `test` and `describe` blocks that the top-level code has reached.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use rhai::{Dynamic, Position};
use serde_json::{Map, Value};

use super::captured_scope::{CapturedScope, ScopeCapturer};
use super::outline::FILE_POSITION;
use crate::config::{Options, Project};
use crate::error::{Error, Result};
use crate::event::join_names;

pub struct DeclaredTests {
    /// In the order of declaration.
    pub tests: Vec<DeclaredTest>,
    /// The file, followed by its groups in the order of declaration.
    pub groups: Vec<DeclaredGroup>,
    pub capturer: ScopeCapturer,
    /// Indices in `tests`, by full name.
    test_indices: HashMap<String, usize>,
    group_names: HashSet<String>,
    /// The index of the innermost group whose body is running.
    current_group_index: usize,
}

pub struct DeclaredTest {
    pub name: String,
    pub position: Position,
    pub group_index: usize,
    /// Empty unless this worker may run the test.
    pub scope: CapturedScope,
}

/// A file, or one evaluation of a `describe` block.
#[derive(Default)]
pub struct DeclaredGroup {
    /// The names of the enclosing groups, followed by its own. Empty for the file.
    pub names: Vec<String>,
    /// Its key in the outline.
    pub position: Position,
    pub parent_index: Option<usize>,
    /// The variables at the end of its body. Empty unless this worker may run one of its tests.
    pub scope: CapturedScope,
    /// Its `options(...)` calls. Those of the file apply directly, and are not listed.
    pub option_layers: Vec<OptionLayer>,
    pub skip_reason: Option<String>,
    pub expected_failure: Option<ExpectedFailure>,
}

/// One call of `options(...)`.
pub struct OptionLayer {
    pub map: Map<String, Value>,
    pub base_directory: PathBuf,
    pub position: Position,
}

/// One call of `expect_failure(reason)`.
#[derive(Clone)]
pub struct ExpectedFailure {
    pub reason: String,
    pub position: Position,
}

impl Default for DeclaredTests {
    fn default() -> Self {
        Self {
            tests: Vec::new(),
            groups: vec![DeclaredGroup { position: FILE_POSITION, ..DeclaredGroup::default() }],
            capturer: ScopeCapturer::default(),
            test_indices: HashMap::new(),
            group_names: HashSet::new(),
            current_group_index: 0,
        }
    }
}

impl DeclaredTests {
    /// Adds a test to the current group, and returns its full name.
    pub fn add_test(&mut self, name: Dynamic, position: Position) -> Result<String> {
        let (name, group_index) = (convert_name(name, "test")?, self.current_group_index);
        let full_name = join_names(&self.groups[group_index].names, &name);
        if self.test_indices.contains_key(&full_name) {
            return Err(Error::script(format!("Two tests are named \"{full_name}\"."))
                .with_help("In a loop, put the data in the name: test `buys ${item}` { }."));
        }
        self.test_indices.insert(full_name.clone(), self.tests.len());
        self.tests.push(DeclaredTest { name, position, group_index, scope: Default::default() });
        Ok(full_name)
    }

    /// Adds a group to the current one, makes it current, and returns its full name.
    pub fn begin_group(&mut self, name: Dynamic, position: Position) -> Result<String> {
        let (name, parent_index) = (convert_name(name, "group")?, self.current_group_index);
        let mut names = self.groups[parent_index].names.clone();
        let full_name = join_names(&names, &name);
        if !self.group_names.insert(full_name.clone()) {
            return Err(Error::script(format!("Two groups are named \"{full_name}\"."))
                .with_help("In a loop, put the data in the name: describe `as ${role}` { }."));
        }
        names.push(name);
        self.current_group_index = self.groups.len();
        let parent_index = Some(parent_index);
        self.groups.push(DeclaredGroup { names, position, parent_index, ..Default::default() });
        Ok(full_name)
    }

    /// Makes the parent of the current group current. `scope` has the group's variables.
    pub fn end_group(&mut self, scope: CapturedScope) {
        let group = self.get_current_group();
        group.scope = scope;
        self.current_group_index = group.parent_index.unwrap_or_default();
    }

    /// Returns the file outside every `describe` block.
    pub fn get_current_group(&mut self) -> &mut DeclaredGroup {
        &mut self.groups[self.current_group_index]
    }

    /// Returns the group whose `describe` block is running, if any.
    pub fn find_open_group(&mut self) -> Option<&mut DeclaredGroup> {
        Some(self.get_current_group()).filter(|group| group.parent_index.is_some())
    }

    pub fn find_test(&self, full_name: &str) -> Option<&DeclaredTest> {
        self.test_indices.get(full_name).map(|&index| &self.tests[index])
    }

    /// Returns the file, the groups that enclose the group at `group_index`, and that group.
    pub fn list_group_chain(&self, group_index: usize) -> Vec<&DeclaredGroup> {
        let indices =
            std::iter::successors(Some(group_index), |&index| self.groups[index].parent_index);
        let mut groups: Vec<_> = indices.map(|index| &self.groups[index]).collect();
        groups.reverse();
        groups
    }
}

impl DeclaredGroup {
    /// Applies the group's `options(...)` calls to `options`, which are those of its parent.
    pub fn apply_options(
        &self,
        project: &Project,
        options: &mut Options,
    ) -> Result<(), (Error, Position)> {
        self.option_layers.iter().try_for_each(|OptionLayer { map, base_directory, position }| {
            let result = project.apply_script_options(options, map, base_directory);
            result.map_err(|error| (error.into(), *position))
        })
    }
}

fn convert_name(name: Dynamic, noun: &str) -> Result<String> {
    let name = name.flatten().into_string().ok().filter(|name| !name.trim().is_empty());
    name.ok_or_else(|| Error::script(format!("A {noun}'s name must be a non-empty string.")))
}
