//! The intercepted requests that wait for a mock's handler. A handler is a script closure, so it can
//! run only on the test's thread.

use std::sync::Arc;

use parking_lot::Mutex;
use url::Url;

use super::environment::TestEnvironment;
use crate::commands::context::CallContext;
use crate::config::Options;
use crate::deadline::Deadline;
use crate::driver::{Driver, MockCallback, MockReply, MockSource, NetworkEntry};
use crate::error::{Error, Result};
use crate::event::{Emitter, Location};

/// A queue. Clones share it.
#[derive(Clone, Default)]
pub struct HandlerCalls(Option<Arc<Mutex<Vec<HandlerCall>>>>);

pub struct HandlerCall {
    pub closure_index: usize,
    /// The position of the `mock` call.
    pub location: Location,
    pub request: NetworkEntry,
    pub reply: MockCallback,
    /// For the handler's own session. It has no page, because the test is using that.
    pub environment: Box<dyn TestEnvironment>,
}

/// An environment without a page.
#[derive(Default)]
pub(super) struct HandlerEnvironment {
    base_url: Option<Url>,
}

impl HandlerCalls {
    pub fn has_handlers(&self) -> bool {
        self.0.is_some()
    }

    /// Takes the oldest call.
    pub fn take_call(&self) -> Option<HandlerCall> {
        let mut calls = self.0.as_ref()?.lock();
        (!calls.is_empty()).then(|| calls.remove(0))
    }

    /// Returns a source that queues a call for each request, and aborts those that outlive the queue.
    pub(in crate::commands) fn create_source(
        &mut self,
        context: &CallContext,
        closure_index: usize,
        base_url: Option<Url>,
    ) -> MockSource {
        let calls = Arc::downgrade(self.0.get_or_insert_default());
        let location = context.location().clone();
        MockSource::Handler(Arc::new(move |request, reply| {
            let Some(calls) = calls.upgrade() else { return reply(Some(MockReply::ABORT)) };
            let environment = Box::new(HandlerEnvironment { base_url: base_url.clone() });
            let location = location.clone();
            calls.lock().push(HandlerCall { closure_index, location, request, reply, environment });
        }))
    }
}

impl TestEnvironment for HandlerEnvironment {
    fn start_browser(&mut self, _: &Options, _: &Emitter, _: &Deadline) -> Result<Box<dyn Driver>> {
        Err(Error::script(
            "A mock's handler cannot use the page, which is waiting for its response.",
        )
        .with_help("Store what it needs in a variable, before the request."))
    }

    fn get_base_url(&mut self, _: &Options, _: &Deadline) -> Result<Option<Url>> {
        Ok(self.base_url.clone())
    }
}
