//! The order in which a test, its hooks and its deferred calls run.

use std::rc::Rc;
use std::sync::Arc;

use rhai::Position;

use super::declared_blocks::DeclaredGroup;
use super::execution::{Execution, SuspendedExecution};
use super::outline::{Hooks, Outline};
use super::program::Program;
use super::shared_variables::SharedVariables;
use super::top_level::TopLevelState;
use crate::error::Error;

/// The result of `before_all` hooks that passed.
pub struct SharedFixture {
    pub variables: SharedVariables,
    pub cleanup: PendingCleanup,
}

/// The `after_all` hooks and the deferred calls that follow `before_all` hooks. They run on the
/// same thread, with the same variables.
pub struct PendingCleanup {
    pub(super) execution: SuspendedExecution,
    /// The group's key in the outline.
    pub(super) group_position: Position,
}

impl PendingCleanup {
    pub fn has_deferred_calls(&self) -> bool {
        self.execution.has_deferred_calls()
    }
}

/// Runs a file without `test` blocks.
pub fn run_whole_file(execution: &mut Execution, program: &Program) {
    execution.context().is_in_test.set(true);
    execution.run_block(&program.outline.top_level);
    execution.resolve_expected_failure();
    execution.run_deferred_calls(0);
}

/// Runs the test `full_name` between the `before_each` and `after_each` hooks of its groups.
pub fn run_test_block(
    execution: &mut Execution,
    program: &Program,
    full_name: &str,
    variables: &[Arc<SharedVariables>],
) {
    let Some(state) = execution.prepare_top_level_state(program) else { return };
    let Some(test) = state.declared.find_test(full_name) else {
        return report_missing_name(execution, program, "test", full_name);
    };
    let block = &program.outline.tests[&test.position];
    let groups = state.declared.list_group_chain(test.group_index);
    if !execution.enter_groups(&state, &groups, Some((block, &test.scope)), variables) {
        return;
    }
    let expected_failure = groups.iter().rev().find_map(|group| group.expected_failure.clone());
    execution.context().expected_failure.replace(expected_failure);

    // Each level has the number of deferred calls that precede its `before_each` hooks.
    let (mut levels, mut is_ready) = (Vec::new(), true);
    for hooks in groups.iter().filter_map(|group| program.outline.hooks.get(&group.position)) {
        levels.push((hooks, execution.count_deferred_calls()));
        is_ready = is_ready && hooks.before_each.iter().all(|hook| execution.run_block(hook));
    }
    if is_ready {
        let deferred_count = execution.count_deferred_calls();
        execution.run_block(&block.body);
        execution.resolve_expected_failure();
        execution.run_deferred_calls(deferred_count);
    } else {
        execution.context().expected_failure.take();
    }
    for (hooks, deferred_count) in levels.into_iter().rev() {
        hooks.after_each.iter().for_each(|hook| execution.run_cleanup_block(hook));
        execution.run_deferred_calls(deferred_count);
    }
    execution.roll_back_variables();
}

/// Runs the `before_all` hooks of the group `group_names`. If they fail or skip, this cleans up at
/// once and returns `None`.
pub fn run_before_all(
    execution: &mut Execution,
    program: &Program,
    group_names: &[String],
    variables: &[Arc<SharedVariables>],
) -> Option<SharedFixture> {
    let (state, group_position) = enter_group(execution, program, group_names, variables)?;
    let hooks = &program.outline.hooks[&group_position];
    let options = execution.context().session.borrow().options().clone();
    let is_complete = hooks.before_all.iter().all(|hook| execution.run_block(hook));
    execution.collect_app_errors();
    execution.collect_deferred_failures();
    if !is_complete || execution.has_failed() {
        clean_up_group(execution, &program.outline, group_position);
        return None;
    }
    let (scope, global) = (execution.scope(), execution.global());
    let (depth, usage) = (group_names.len(), &hooks.before_all_usage);
    let variables = SharedVariables::capture(depth, usage, state.is_deterministic, scope, global);
    let cleanup = PendingCleanup { execution: execution.suspend(options), group_position };
    Some(SharedFixture { variables, cleanup })
}

/// Runs the `after_all` hooks of the group `group_names`, which has no `before_all` hook.
pub fn run_after_all(
    execution: &mut Execution,
    program: &Program,
    group_names: &[String],
    variables: &[Arc<SharedVariables>],
) {
    if let Some((_, position)) = enter_group(execution, program, group_names, variables) {
        clean_up_group(execution, &program.outline, position);
    }
}

/// Runs the `after_all` hooks of the group at `position`, and then all deferred calls.
pub fn clean_up_group(execution: &mut Execution, outline: &Outline, position: Position) {
    let Hooks { after_all, .. } = &outline.hooks[&position];
    after_all.iter().for_each(|hook| execution.run_cleanup_block(hook));
    execution.run_deferred_calls(0);
}

/// Runs the top-level code, and enters the scope of the group `names`. Returns `None` if that fails,
/// or if the group is skipped.
fn enter_group(
    execution: &mut Execution,
    program: &Program,
    names: &[String],
    variables: &[Arc<SharedVariables>],
) -> Option<(Rc<TopLevelState>, Position)> {
    let state = execution.prepare_top_level_state(program)?;
    let is_requested = |group: &DeclaredGroup| {
        group.names == names && program.outline.hooks.contains_key(&group.position)
    };
    let Some(index) = state.declared.groups.iter().position(is_requested) else {
        report_missing_name(execution, program, "group", names.last()?);
        return None;
    };
    let (groups, position) =
        (state.declared.list_group_chain(index), state.declared.groups[index].position);
    execution.enter_groups(&state, &groups, None, variables).then(|| (state.clone(), position))
}

fn report_missing_name(execution: &mut Execution, program: &Program, noun: &str, name: &str) {
    let error = Error::script(format!("The script no longer declares a {noun} named \"{name}\"."))
        .with_help("Test names must be deterministic: do not include the time or a random value.");
    let position = program.outline.tests.keys().next().copied();
    execution.add_failure(error, position.unwrap_or_default());
}
