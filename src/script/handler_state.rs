//! The state of a script's mock handlers.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use rhai::{Engine, NativeCallContextStore};

use crate::commands::{CallContext, HandlerCalls, Session};
use crate::event::Diagnostic;

pub struct HandlerState {
    pub engine: Weak<Engine>,
    /// Set while a handler runs, because the command that it interrupts has borrowed the test's session.
    pub session: RefCell<Option<Session>>,
    /// The failures that have not aborted a block yet.
    pub failures: RefCell<Vec<Diagnostic>>,
    pub soft_failures: RefCell<Vec<Diagnostic>>,
    /// `None` until the test has a handler.
    pub caller: RefCell<Option<Rc<Caller>>>,
}

/// What a handler inherits from the test's latest call.
pub struct Caller {
    pub calls: HandlerCalls,
    pub context: CallContext,
    pub rhai: NativeCallContextStore,
}

impl HandlerState {
    pub fn new(engine: &Rc<Engine>) -> Self {
        let (session, failures, soft_failures, caller) = Default::default();
        Self { engine: Rc::downgrade(engine), session, failures, soft_failures, caller }
    }

    /// Takes the failures that are not in `reported`. A handler may fail alike for each request.
    pub fn take_new_failures(&self, reported: &[Diagnostic]) -> Vec<Diagnostic> {
        let mut failures = [self.failures.take(), self.soft_failures.take()].concat();
        failures.retain(|failure| !reported.contains(failure));
        failures.dedup();
        failures
    }
}
