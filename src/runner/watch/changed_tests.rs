//! Compares two versions of a script, so that the edited tests run first or alone.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::event::join_names;
use crate::runner::job::{Job, SerialGroup};
use crate::runner::loaded_script::LoadedScript;
use crate::script::TestCase;

/// The edited tests of each script that has any, by path and project name.
#[derive(Default)]
pub struct ChangedTests(HashMap<(PathBuf, Option<String>), ScriptChanges>);

struct ScriptChanges {
    /// Full names, which include the groups.
    test_names: HashSet<String>,
    affects_other_tests: bool,
}

impl ChangedTests {
    /// `has_other_changes` is whether a file other than the script and its imports affects it.
    pub fn add_script(&mut self, old: &LoadedScript, new: &LoadedScript, has_other_changes: bool) {
        let (Ok(old_list), Ok(new_list)) = (&old.test_list, &new.test_list) else { return };
        let get_name = |test: &TestCase| join_names(&test.group.names, &test.name);
        let old_tests: HashSet<_> =
            old_list.tests.iter().map(|test| (get_name(test), test.source_hash)).collect();
        let changed_tests = new_list
            .tests
            .iter()
            .filter(|test| !old_tests.contains(&(get_name(test), test.source_hash)));
        let test_names: HashSet<_> = changed_tests.map(get_name).collect();
        let affects_other_tests = has_other_changes
            || old_list.shared_source_hash != new_list.shared_source_hash
            || old_list.file_options() != new_list.file_options();
        if !test_names.is_empty() {
            self.0.insert(build_key(new), ScriptChanges { test_names, affects_other_tests });
        }
    }

    /// Removes the groups that no change affects, and moves those with an edited test to the front.
    pub fn prioritize_groups(&self, groups: &mut Vec<SerialGroup>) {
        let is_edited = |job: &Job| {
            let (changes, name) = (
                self.0.get(&build_key(&job.script)),
                join_names(job.get_group_names(), &job.unredacted_name),
            );
            changes.is_some_and(|changes| changes.test_names.contains(&name))
        };
        let is_affected = |job: &Job| {
            is_edited(job)
                || self
                    .0
                    .get(&build_key(&job.script))
                    .is_none_or(|changes| changes.affects_other_tests)
        };
        // `--grep` may exclude every edited test.
        if groups.iter().flatten().any(is_edited) {
            groups.retain(|group| group.iter().any(is_affected));
            groups.sort_by_key(|group| !group.iter().any(is_edited));
        }
    }
}

pub fn build_key(script: &LoadedScript) -> (PathBuf, Option<String>) {
    (script.path.clone(), script.project_name.clone())
}
