//! The state of one execution of a script, shared by all bindings and engine callbacks.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rhai::{EvalAltResult, FnPtr, Module, Position};

use super::declared_blocks::{DeclaredTests, ExpectedFailure};
use super::deferred_call::DeferredCall;
use super::handler_state::HandlerState;
use super::top_level::TopLevelEffects;
use super::undo_log::UndoLog;
use super::{Extensions, Program, values};
use crate::agent::RecordingStore;
use crate::commands::Session;
use crate::config::Project;
use crate::error::{Error, Result};
use crate::event::{Diagnostic, Emitter};

#[derive(Debug, Clone, PartialEq)]
pub enum ExecutionMode {
    /// Collects the test names and the file's options.
    List {
        /// Whether `secret(name)` returns a placeholder for an unset variable.
        allow_missing_secrets: bool,
    },
    /// Runs the test or the hook with this full name, or the whole file if it has no `test` block.
    Run(String),
}

/// Why the current block must stop. `try` cannot catch it.
pub enum AbortReason {
    Failed(Error, Position),
    HandlerFailed(Box<Diagnostic>),
    Skipped(String),
    /// Listing a file without `test` blocks has reached its first command or its budget.
    Listed,
}

pub struct ScriptContext {
    pub program: Rc<Program>,
    pub project: Arc<Project>,
    pub extensions: Extensions,
    pub mode: ExecutionMode,
    pub session: RefCell<Session>,
    /// The test's `ai()` recordings.
    pub replays: RefCell<RecordingStore>,
    pub emitter: Emitter,
    /// False in the top-level code of a file with `test` blocks.
    pub is_in_test: Cell<bool>,
    pub has_called_command: Cell<bool>,
    pub abort_reason: RefCell<Option<AbortReason>>,
    /// Each error thrown into the script, with its position. The script value's tag is the index
    /// plus one, so that a rethrow keeps the position.
    pub thrown_errors: RefCell<Vec<(Error, Position)>>,
    pub modules: RefCell<BTreeMap<usize, Rc<Module>>>,
    pub tests: RefCell<DeclaredTests>,
    pub mock_handlers: HandlerState,
    /// Oldest first.
    pub deferred_calls: RefCell<Vec<DeferredCall>>,
    /// Set from the call of `expect_failure` until the end of the test's body.
    pub expected_failure: RefCell<Option<ExpectedFailure>>,
    /// The closures that options and mocks refer to by index.
    pub closures: RefCell<Vec<FnPtr>>,
    /// The number of deadline checks after which listing stops.
    pub remaining_deadline_checks: Cell<u64>,
    pub top_level_effects: RefCell<TopLevelEffects>,
    /// `None` unless a later test may reuse the state of the top-level code.
    pub undo_log: RefCell<Option<UndoLog>>,
}

/// The context of the script that an engine is running. Clones share it.
#[derive(Clone, Default)]
pub struct ActiveContext(pub Rc<RefCell<Option<Rc<ScriptContext>>>>);

impl ActiveContext {
    pub fn get(&self) -> Rc<ScriptContext> {
        self.0.borrow().clone().expect("Rhai calls back only while a script runs")
    }
}

impl ScriptContext {
    /// The session of the mock handler that is running, or else that of the test.
    pub fn borrow_session(&self) -> RefMut<'_, Session> {
        let handler_session = self.mock_handlers.session.borrow_mut();
        RefMut::filter_map(handler_session, Option::as_mut).unwrap_or_else(|unused| {
            drop(unused);
            self.session.borrow_mut()
        })
    }

    /// Converts `error` to a script exception. A fatal error also aborts the block.
    pub fn throw_error(&self, error: Error, position: Position) -> Box<EvalAltResult> {
        if error.is_fatal() {
            self.abort_block(AbortReason::Failed(error.clone(), position));
        }
        let mut value = values::from_json(&error.fields().into());
        let mut thrown_errors = self.thrown_errors.borrow_mut();
        thrown_errors.push((error, position));
        value.set_tag(thrown_errors.len().try_into().unwrap_or_default());
        EvalAltResult::ErrorRuntime(value, position).into()
    }

    /// Aborts the current block. Only the first `reason` is kept.
    pub fn abort_block(&self, reason: AbortReason) {
        self.abort_reason.borrow_mut().get_or_insert(reason);
    }

    pub fn is_aborting(&self) -> bool {
        self.abort_reason.borrow().is_some()
    }

    pub fn is_listing(&self) -> bool {
        matches!(self.mode, ExecutionMode::List { .. })
    }

    /// Whether a command has been called, or a `test` block or one of its hooks is running.
    pub fn has_test_begun(&self) -> bool {
        self.has_called_command.get()
            || (self.is_in_test.get() && !self.program.outline.tests.is_empty())
    }

    /// Aborts the block on cancellation, on `test_timeout`, or at the end of the listing budget.
    pub fn check_deadline(&self) {
        let check = |session: &Session| session.config().deadline.check().err();
        let handler_session = self.mock_handlers.session.try_borrow().ok();
        let error = handler_session.and_then(|session| check(session.as_ref()?));
        if let Some(error) = error.or_else(|| check(&*self.session.try_borrow().ok()?)) {
            self.abort_block(AbortReason::Failed(error, Position::NONE));
        }
        match self.remaining_deadline_checks.get().checked_sub(1) {
            Some(remaining) => self.remaining_deadline_checks.set(remaining),
            None => self.abort_block(AbortReason::Listed),
        }
    }

    /// Records a call of the command `name`. Fails outside a test.
    pub fn begin_command(&self, name: &str) -> Result<()> {
        if self.is_in_test.get() {
            self.has_called_command.set(true);
            return Ok(());
        }
        if self.program.outline.tests.is_empty() {
            self.abort_block(AbortReason::Listed);
        }
        Err(Error::script(format!("`{name}` cannot be called outside a test.")).with_help(
            "Code outside the `test` blocks runs once for each test, and to list them. \
             Move the call into `before_each { }`.",
        ))
    }

    /// Calls `record` unless a test is running.
    pub fn record_top_level_effect(&self, record: impl FnOnce(&mut TopLevelEffects)) {
        if !self.is_in_test.get() {
            record(&mut self.top_level_effects.borrow_mut());
        }
    }

    /// Records that the script has read the clock or a random number.
    pub fn record_nondeterministic_call(&self) {
        self.record_top_level_effect(|_| self.program.top_level_cache.disable());
    }
}
