//! One execution of a script: its blocks, their shared scope and the failures they produce.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rhai::{
    Caches, EvalAltResult, EvalContext, Expr, FnPtr, GlobalRuntimeState, Module, Position, Scope,
};

use super::captured_scope::CapturedScope;
use super::context::{AbortReason, ExecutionMode, ScriptContext};
use super::declared_blocks::{DeclaredGroup, ExpectedFailure};
use super::deferred_call::DeferredCall;
use super::engine::ScriptEngine;
use super::failure;
use super::handler_state::HandlerState;
use super::outline::NamedBlock;
use super::program::Program;
use super::shared_variables::SharedVariables;
use super::top_level::TopLevelState;
use super::undo_log::UndoLog;
use crate::agent::RecordingStore;
use crate::commands::{self, Session};
use crate::config::{Options, Project};
use crate::deadline::Deadline;
use crate::error::{Error, ErrorKind, FailureClass};
use crate::event::{Diagnostic, StepEvent};

/// Maximum timeout of a hook or a deferred call that starts after the deadline has expired.
const MAX_CLEANUP_TIMEOUT: Duration = Duration::from_secs(30);

/// The outcome of one test.
pub struct TestOutcome {
    /// The test's browser stays open until the session is dropped.
    pub session: Session,
    /// The recordings to commit if the test has passed.
    pub replays: RecordingStore,
    pub failures: Vec<Diagnostic>,
    pub skip_reason: Option<String>,
    /// The reason given to `expect_failure`, if the test failed as expected.
    pub expected_failure: Option<String>,
}

/// The state that `before_all` leaves for `after_all`.
pub struct SuspendedExecution {
    pub program: Rc<Program>,
    scope: Scope<'static>,
    global: GlobalRuntimeState,
    options: Options,
    thrown_errors: Vec<(Error, Position)>,
    modules: BTreeMap<usize, Rc<Module>>,
    closures: Vec<FnPtr>,
    deferred_calls: Vec<DeferredCall>,
}

impl SuspendedExecution {
    pub fn has_deferred_calls(&self) -> bool {
        !self.deferred_calls.is_empty()
    }
}

pub struct Execution<'a> {
    engine: &'a ScriptEngine,
    context: Rc<ScriptContext>,
    scope: Scope<'static>,
    global: GlobalRuntimeState,
    failures: Vec<Diagnostic>,
    skip_reason: Option<String>,
    expected_failure: Option<String>,
    /// Whether a failure or a skip has ended a block, which may have left variables undeclared.
    has_aborted_block: bool,
    is_cleaning_up: bool,
}

impl<'a> Execution<'a> {
    /// Creates a context, which stays active on `engine` until [`finish`](Self::finish).
    pub fn new(
        engine: &'a ScriptEngine,
        program: &Rc<Program>,
        project: &Arc<Project>,
        mut session: Session,
        purpose: ExecutionMode,
    ) -> Self {
        session.drivers.logs_requests |= program.reads_requests;
        let context = Rc::new(ScriptContext {
            program: program.clone(),
            project: project.clone(),
            extensions: engine.extensions().clone(),
            mode: purpose,
            emitter: session.config().emitter.clone(),
            session: session.into(),
            replays: Default::default(),
            is_in_test: false.into(),
            has_called_command: false.into(),
            abort_reason: None.into(),
            thrown_errors: Default::default(),
            modules: Default::default(),
            tests: Default::default(),
            mock_handlers: HandlerState::new(engine.rhai()),
            deferred_calls: Default::default(),
            expected_failure: None.into(),
            closures: Default::default(),
            remaining_deadline_checks: u64::MAX.into(),
            top_level_effects: Default::default(),
            undo_log: None.into(),
        });
        engine.set_context(Some(context.clone()));
        let mut global = engine.rhai().new_global_runtime_state();
        global.lib.push(program.asts[0].shared_lib().clone());
        Self {
            engine,
            context,
            scope: Scope::new(),
            global,
            failures: Vec::new(),
            skip_reason: None,
            expected_failure: None,
            has_aborted_block: false,
            is_cleaning_up: false,
        }
    }

    pub fn context(&self) -> &ScriptContext {
        &self.context
    }

    pub fn global(&self) -> &GlobalRuntimeState {
        &self.global
    }

    pub fn scope(&self) -> &Scope<'static> {
        &self.scope
    }

    /// Runs the top-level code, or restores its state from an earlier test. Returns `None` if that
    /// code fails or skips the test.
    pub fn prepare_top_level_state(&mut self, program: &Program) -> Option<Rc<TopLevelState>> {
        if let Some(state) = program.top_level_cache.get_state() {
            self.restore_top_level_state(&state);
            return Some(state);
        }
        self.run_block(&program.outline.top_level).then(|| {
            let state = Rc::new(self.capture_top_level_state(program));
            program.top_level_cache.store_state(&state);
            state
        })
    }

    fn capture_top_level_state(&self, program: &Program) -> TopLevelState {
        let (context, outline) = (&self.context, &program.outline);
        let constants = self.global.constants.as_ref().map(|constants| constants.borrow());
        let shadowed_constants = outline.test_time_usage.constants.iter().map(|name| {
            (name.clone(), constants.as_ref().and_then(|constants| constants.get(name).cloned()))
        });
        let mut declared = context.tests.take();
        declared.end_group(CapturedScope::capture_final_scope(outline, &self.scope));
        TopLevelState {
            declared,
            is_deterministic: program.top_level_cache.is_enabled(),
            global: self.global.clone(),
            shadowed_constants: shadowed_constants.collect(),
            options: context.session.borrow().options().clone(),
            thrown_errors: context.thrown_errors.borrow().clone(),
            modules: context.modules.borrow().clone(),
            closures: context.closures.borrow().clone(),
            effects: context.top_level_effects.take(),
        }
    }

    fn restore_top_level_state(&self, state: &TopLevelState) {
        let context = &self.context;
        self.replace_options(state.options.clone());
        context.thrown_errors.replace(state.thrown_errors.clone());
        context.modules.replace(state.modules.clone());
        context.closures.replace(state.closures.clone());
        for line in &state.effects.printed_lines {
            context.emitter.emit(StepEvent::Print(line.clone()));
        }
    }

    /// Takes the options and the variables of `groups`, outermost first, and of the test in the
    /// last one, if any. Returns false if one of them is skipped or has invalid options.
    pub fn enter_groups(
        &mut self,
        state: &TopLevelState,
        groups: &[&DeclaredGroup],
        test: Option<(&NamedBlock, &CapturedScope)>,
        shared_variables: &[Arc<SharedVariables>],
    ) -> bool {
        if let Some(reason) = groups.iter().find_map(|group| group.skip_reason.as_ref()) {
            self.skip_reason = Some(self.context.emitter.secrets().redact(reason));
            return false;
        }
        if let Err((error, position)) = self.apply_group_options(groups) {
            self.add_failure(error, position);
            return false;
        }
        let (program, (test_block, test_scope)) = (&self.context.program, test.unzip());
        let is_used = |name: &str| test_block.is_none_or(|block| block.uses_variable(name));
        (self.scope, self.global) = (Scope::new(), state.create_global_state());
        for scope in groups.iter().map(|group| &group.scope).chain(test_scope) {
            scope.restore(is_used, &mut self.scope, &mut self.global);
        }
        let block = test_block.or_else(|| program.outline.groups.get(&groups.last()?.position));
        let is_visible = |name: &str, depth: usize| {
            let shadowing_names = block.and_then(|block| block.shadowing_variables.get(depth));
            is_used(name) && shadowing_names.is_none_or(|names| !names.contains(name))
        };
        let mut undo_log = UndoLog::default();
        for variables in shared_variables {
            variables.restore(is_visible, &mut self.scope, &mut self.global, &mut undo_log);
        }
        self.context.undo_log.replace(program.top_level_cache.is_enabled().then_some(undo_log));
        self.context.is_in_test.set(true);
        true
    }

    fn apply_group_options(&self, groups: &[&DeclaredGroup]) -> Result<(), (Error, Position)> {
        let mut session = self.context.session.borrow_mut();
        let config = session.config_mut();
        for group in groups {
            group.apply_options(&self.context.project, &mut config.options)?;
        }
        config.deadline = config.deadline.with_timeout(config.options.run.test_timeout);
        Ok(())
    }

    /// Reverts the test's changes to the state of the top-level code, which the next test reuses.
    pub fn roll_back_variables(&self) {
        self.context.undo_log.take().into_iter().for_each(UndoLog::roll_back);
    }

    /// Moves the variables and the deferred calls out, for a later execution with `options`.
    pub fn suspend(&mut self, options: Options) -> SuspendedExecution {
        let context = &self.context;
        SuspendedExecution {
            program: context.program.clone(),
            scope: std::mem::take(&mut self.scope),
            global: self.global.clone(),
            options,
            thrown_errors: context.thrown_errors.borrow().clone(),
            modules: context.modules.take(),
            closures: context.closures.take(),
            deferred_calls: context.deferred_calls.take(),
        }
    }

    pub fn resume(&mut self, suspended: SuspendedExecution) {
        let context = &self.context;
        (self.scope, self.global) = (suspended.scope, suspended.global);
        self.replace_options(suspended.options);
        context.thrown_errors.replace(suspended.thrown_errors);
        context.modules.replace(suspended.modules);
        context.closures.replace(suspended.closures);
        context.deferred_calls.replace(suspended.deferred_calls);
        context.is_in_test.set(true);
    }

    fn replace_options(&self, options: Options) {
        let mut session = self.context.session.borrow_mut();
        let config = session.config_mut();
        config.deadline = config.deadline.with_timeout(options.run.test_timeout);
        config.options = options;
    }

    pub fn count_deferred_calls(&self) -> usize {
        self.context.deferred_calls.borrow().len()
    }

    /// Runs the deferred calls, newest first, until `remaining_count` are left.
    pub fn run_deferred_calls(&mut self, remaining_count: usize) {
        while self.count_deferred_calls() > remaining_count {
            let call = self.context.deferred_calls.borrow_mut().pop();
            if let Some(call) = call.filter(|_| self.begin_cleanup()) {
                self.record_block_result(call.run(self.engine.rhai()));
            }
        }
    }

    /// Runs an `after_each` or `after_all` hook.
    pub fn run_cleanup_block(&mut self, block: &Expr) {
        if self.begin_cleanup() {
            self.run_block(block);
        }
    }

    /// Renews an expired deadline. Returns false if the run is cancelled.
    fn begin_cleanup(&mut self) -> bool {
        // Cleanup may close the page or delete the data that a pending request uses.
        if !std::mem::replace(&mut self.is_cleaning_up, true) {
            self.wait_for_action_requests();
        }
        let mut session = self.context.session.borrow_mut();
        session.deferred_failures.begin_cleanup();
        let timeout = session.options().run.test_timeout.min(MAX_CLEANUP_TIMEOUT);
        let deadline = &mut session.config_mut().deadline;
        if deadline.remaining().is_zero() {
            *deadline = Deadline::new(timeout, deadline.cancel().clone());
        }
        !deadline.cancel().is_cancelled()
    }

    /// Inverts the result so far, if the script has called `expect_failure`. An invalid script, a
    /// missing model, a lost browser and `test_timeout` say nothing about the app, so they stand.
    pub fn resolve_expected_failure(&mut self) {
        let expected_failure = self.context.expected_failure.take();
        let Some(ExpectedFailure { reason, position }) = expected_failure else { return };
        if self.skip_reason.is_some() {
            return;
        }
        self.collect_app_errors();
        self.collect_deferred_failures();
        let is_expected = |failure: &Diagnostic| {
            failure.exit_status() == 1 && failure.name != "ModelRequiredError"
        };
        let is_in_time = self.context.session.borrow().config().deadline.check().is_ok();
        if self.failures.is_empty() {
            let message = format!("The test passed, but was expected to fail: {reason}");
            let error = Error::new(ErrorKind::Assertion { claim: None }, message);
            self.add_failure(error.with_help("If that is fixed, remove this call."), position);
        } else if is_in_time && self.failures.iter().all(is_expected) {
            for failure in self.failures.drain(..) {
                let headline = failure.message.lines().next().unwrap_or_default();
                self.context.emitter.emit_notice(format!("Expected failure: {headline}"));
            }
            self.expected_failure = Some(reason);
        }
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn add_failure(&mut self, error: Error, position: Position) {
        self.failures.push(failure::attach_frames(&self.context, error.into(), &[position]));
    }

    /// Runs `block`, leaving its variables in scope. Returns whether the test may continue.
    pub fn run_block(&mut self, block: &Expr) -> bool {
        let (engine, caches) = (self.engine.rhai(), &mut Caches::new());
        let mut rhai = EvalContext::new(engine, &mut self.global, caches, &mut self.scope, None);
        let thrown = rhai.eval_expression_tree_raw(&block.into(), false).err();
        self.record_block_result(thrown)
    }

    /// Records the failure or the skip that ended a block. Returns whether the test may continue.
    pub fn record_block_result(&mut self, thrown: Option<Box<EvalAltResult>>) -> bool {
        let thrown = thrown.filter(|thrown| !matches!(**thrown, EvalAltResult::Return(..)));
        let abort_reason = self.context.abort_reason.take();
        let follows_abort = self.has_aborted_block;
        self.has_aborted_block |= abort_reason.is_some() || thrown.is_some();
        let diagnostic = match (abort_reason, thrown) {
            (None, None) => return true,
            (None, Some(ref thrown))
                if follows_abort
                    && let EvalAltResult::ErrorVariableNotFound(name, position) =
                        thrown.unwrap_inner() =>
            {
                let location = self.context.program.sources.to_location(*position);
                self.context.emitter.emit_notice(format!(
                    "Cleanup stopped at {location}: the code that declares `{name}` did not run."
                ));
                return false;
            }
            (None, Some(thrown)) => failure::diagnose_thrown(&self.context, &thrown),
            (Some(AbortReason::Failed(error, position)), thrown) => {
                failure::diagnose_fatal(&self.context, error, position, thrown.as_deref())
            }
            (Some(AbortReason::HandlerFailed(diagnostic)), _) => *diagnostic,
            (Some(AbortReason::Skipped(reason)), _) => {
                self.skip_reason = Some(self.context.emitter.secrets().redact(&reason));
                return false;
            }
            (Some(AbortReason::Listed), _) => return false,
        };
        commands::record_thrown_failure(&mut self.context.session.borrow_mut(), &diagnostic);
        // After a browser crash, `after_each` fails with the same message. Report it once.
        if self.failures.last().is_none_or(|last| last.message != diagnostic.message) {
            self.failures.push(diagnostic);
        }
        false
    }

    /// Waits for the last action's requests, then adds the app errors. They precede the test's other
    /// failures, which they may have caused, unless those have another exit status.
    pub fn collect_app_errors(&mut self) {
        self.wait_for_action_requests();
        let errors = commands::take_app_errors(&mut self.context.session.borrow_mut());
        if errors.is_empty() {
            return;
        }
        commands::take_failure_screenshot(&mut self.context.session.borrow_mut());
        let diagnostics = errors.into_iter().map(|(error, location)| {
            let position = self.context.program.sources.to_position(&location);
            failure::attach_frames(&self.context, error.into(), &[position])
        });
        let keeps_priority = self
            .failures
            .first()
            .is_some_and(|first| first.exit_status() != 1 || first.name == "AppError");
        let index = if keeps_priority { self.failures.len() } else { 0 };
        self.failures.splice(index..index, diagnostics);
    }

    fn wait_for_action_requests(&mut self) {
        if !self.failures.is_empty() {
            return;
        }
        let result = commands::wait_for_action_requests(&mut self.context.session.borrow_mut());
        if let Err(error) = result {
            self.failures.push(failure::attach_frames(&self.context, error.into(), &[]));
        }
    }

    /// Adds the failures of soft assertions and mock handlers, of locators whose result was never checked, and of an
    /// `expect_failure` call that no test's body follows.
    pub fn collect_deferred_failures(&mut self) {
        if let Some(ExpectedFailure { position, .. }) = self.context.expected_failure.take() {
            let error = Error::script("`expect_failure` has no effect here.")
                .with_help("Call it in a test, in `before_each`, or outside the blocks.");
            self.add_failure(error, position);
        }
        let errors = self.context.session.borrow_mut().deferred_failures.take_errors();
        for (error, location) in errors {
            let is_repeated = error.class() == FailureClass::Infrastructure
                && self.failures.iter().any(|other| other.class == FailureClass::Infrastructure);
            if !is_repeated {
                self.add_failure(error, self.context.program.sources.to_position(&location));
            }
        }
        let handler_failures = self.context.mock_handlers.take_new_failures(&self.failures);
        self.failures.extend(handler_failures);
    }

    /// Adds the remaining failures, deactivates the context and releases the session.
    pub fn finish(mut self) -> TestOutcome {
        self.collect_deferred_failures();
        let Self { engine, context, failures, skip_reason, expected_failure, .. } = self;
        engine.set_context(None);
        let context = Rc::into_inner(context).expect("no script value references the context");
        TestOutcome {
            session: context.session.into_inner(),
            replays: context.replays.into_inner(),
            failures,
            skip_reason,
            expected_failure,
        }
    }
}
