//! The entry point of the script layer: loads a script, lists its tests and runs one of them.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::context::ExecutionMode;
use super::declared_blocks::DeclaredTest;
use super::engine::ScriptEngine;
use super::execution::{Execution, TestOutcome};
use super::extensions::Extensions;
use super::keywords::{AFTER_ALL, BEFORE_ALL};
use super::lifecycle::{self, PendingCleanup, SharedFixture};
use super::lint::{LintMode, find_empty_loops};
use super::loader::{self, LoadError, ScriptOrigin};
use super::module_detection::is_module;
use super::program::Program;
use super::shared_variables::SharedVariables;
use super::source::Sources;
use super::source_hashes::compute_source_hashes;
use super::test_list::{TestCase, TestList, build_groups};
use crate::agent::RecordingStore;
use crate::commands::{self, Session};
use crate::config::Project;
use crate::event::{Diagnostic, join_names};

/// The thread stack size needed to parse and run a script at the maximum nesting depth.
pub const STACK_BYTES: usize = 64 << 20;

/// Limits how much of a file without `test` blocks runs while listing, to collect its `options`.
const MAX_LISTING_DEADLINE_CHECKS: u64 = 1000;

/// What a test or a hook runs with.
pub struct ExecutionInput<'a> {
    pub program: &'a Rc<Program>,
    pub project: &'a Arc<Project>,
    pub session: Session,
    pub replays: RecordingStore,
    /// The names of the enclosing groups, outermost first.
    pub group_names: &'a [String],
    /// The variables of the `before_all` hooks of the file and those groups, outermost first.
    pub variables: &'a [Arc<SharedVariables>],
}

/// Loads, lints and runs scripts. It requires a thread with a stack of [`STACK_BYTES`].
pub struct Interpreter {
    engine: ScriptEngine,
}

impl Interpreter {
    pub fn new(extensions: &Extensions) -> Self {
        Self { engine: ScriptEngine::new(extensions) }
    }

    /// Compiles and lints a script and its imports. Diagnostics name files relative to `directory`.
    pub fn load_program(
        &self,
        origin: &ScriptOrigin,
        directory: &Path,
    ) -> Result<Program, LoadError> {
        loader::load_program(&self.engine, origin, directory, LintMode::Script)
    }

    /// Compiles `sources` that were loaded on another thread.
    pub fn recompile_program(&self, sources: &Arc<Sources>) -> Program {
        let asts = sources.iter().map(|source| {
            self.engine.compile_source(source).expect("the source compiled when it was loaded")
        });
        Program::new(sources.clone(), asts.collect())
    }

    /// Runs the top-level code to discover the tests. With `allow_missing_secrets`, `secret(name)`
    /// returns a placeholder for an unset variable.
    pub fn list_tests(
        &self,
        program: &Rc<Program>,
        project: &Arc<Project>,
        session: Session,
        allow_missing_secrets: bool,
    ) -> Result<TestList, Vec<Diagnostic>> {
        let purpose = ExecutionMode::List { allow_missing_secrets };
        let mut execution = Execution::new(&self.engine, program, project, session, purpose);
        let is_single_test = program.outline.tests.is_empty();
        if is_single_test {
            execution.context().remaining_deadline_checks.set(MAX_LISTING_DEADLINE_CHECKS);
        }
        execution.run_block(&program.outline.top_level);
        let declared = execution.context().tests.take();
        let groups =
            build_groups(execution.context(), &declared).unwrap_or_else(|(error, position)| {
                execution.add_failure(error, position);
                Vec::new()
            });
        let TestOutcome { session, failures, .. } = execution.finish();
        let hashes = compute_source_hashes(program);
        let warnings =
            find_empty_loops(program, &declared.tests.iter().map(|test| test.position).collect());
        let tests = if is_single_test {
            // `failures` are ignored here: they are reported when the test runs.
            let file_stem = program.sources.paths().next().and_then(|path| path.file_stem());
            let name = file_stem.unwrap_or_default().to_string_lossy().into();
            vec![TestCase {
                name,
                line: 1,
                source_hash: hashes.shared_hash,
                group: groups[0].clone(),
            }]
        } else if failures.is_empty() {
            let to_test_case = |test: DeclaredTest| TestCase {
                name: test.name,
                line: program.sources.to_location(test.position).line,
                source_hash: hashes.test_hashes[&test.position],
                group: groups[test.group_index].clone(),
            };
            declared.tests.into_iter().map(to_test_case).collect()
        } else {
            return Err(failures);
        };
        Ok(TestList {
            tests,
            groups,
            is_module: is_module(&program.asts[0]),
            opens_pages: program.outline.opens_pages,
            shared_source_hash: hashes.shared_hash,
            warnings: warnings
                .into_iter()
                .map(|warning| warning.into_redacted(session.secrets()))
                .collect(),
        })
    }

    /// Runs the top-level code, then the test `name` with its hooks. In a file without `test`
    /// blocks, the top-level code is the test.
    pub fn run_test(&self, input: ExecutionInput, name: &str) -> TestOutcome {
        let ExecutionInput { program, variables, .. } = input;
        let full_name = join_names(input.group_names, name);
        let mut execution = self.begin_execution(input, name);
        match program.outline.tests.is_empty() {
            true => lifecycle::run_whole_file(&mut execution, program),
            false => lifecycle::run_test_block(&mut execution, program, &full_name, variables),
        }
        end_execution(execution)
    }

    /// Runs the top-level code, then the `before_all` hooks of the innermost group. They change the
    /// state of that code, so no test may use the same `program`.
    pub fn run_before_all(&self, input: ExecutionInput) -> (TestOutcome, Option<SharedFixture>) {
        let ExecutionInput { program, group_names, variables, .. } = input;
        let mut execution = self.begin_execution(input, BEFORE_ALL);
        let fixture = lifecycle::run_before_all(&mut execution, program, group_names, variables);
        // The app errors of hooks that passed are already collected, and a late one would prevent cleanup.
        (if fixture.is_some() { execution.finish() } else { end_execution(execution) }, fixture)
    }

    /// Runs the `after_all` hooks of the innermost group, and then the calls that its `before_all`
    /// hooks deferred. `cleanup` is `None` if it has no `before_all` hook.
    pub fn run_after_all(
        &self,
        input: ExecutionInput,
        cleanup: Option<PendingCleanup>,
    ) -> TestOutcome {
        let ExecutionInput { group_names, variables, .. } = input;
        let program = cleanup.as_ref().map_or(input.program, |cleanup| &cleanup.execution.program);
        let program = &program.clone();
        let mut execution = self.begin_execution(ExecutionInput { program, ..input }, AFTER_ALL);
        match cleanup {
            Some(PendingCleanup { execution: suspended, group_position }) => {
                execution.resume(suspended);
                lifecycle::clean_up_group(&mut execution, &program.outline, group_position);
            }
            None => lifecycle::run_after_all(&mut execution, program, group_names, variables),
        }
        end_execution(execution)
    }

    fn begin_execution(&self, input: ExecutionInput, name: &str) -> Execution<'_> {
        let ExecutionInput { program, project, session, replays, group_names, .. } = input;
        let purpose = ExecutionMode::Run(join_names(group_names, name));
        let execution = Execution::new(&self.engine, program, project, session, purpose);
        execution.context().replays.replace(replays);
        execution
    }
}

fn end_execution(mut execution: Execution) -> TestOutcome {
    execution.collect_app_errors();
    commands::warn_about_unmatched_mocks(&mut execution.context().session.borrow_mut());
    execution.finish()
}
