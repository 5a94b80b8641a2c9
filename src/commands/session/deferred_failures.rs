//! Failures that are reported at the end of a test.

use crate::commands::context::CallContext;
use crate::commands::element::{Element, LocateFailure, ResolvedElement};
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Location, StepEvent};

#[derive(Default)]
pub struct DeferredFailures {
    /// Failed soft assertions, and driver failures during cleanup.
    errors: Vec<(Error, Location)>,
    failed_locators: Vec<(Element, Location)>,
    is_cleaning_up: bool,
}

impl DeferredFailures {
    /// Takes the deferred errors, and the failed locators whose result was never checked.
    pub fn take_errors(&mut self) -> Vec<(Error, Location)> {
        let unchecked = self
            .failed_locators
            .drain(..)
            .filter_map(|(element, location)| Some((element.get_unchecked_error()?, location)));
        self.errors.drain(..).chain(unchecked).collect()
    }

    /// Returns `result`, except that an assertion failure is deferred if `is_soft`.
    pub(in crate::commands) fn defer_soft_failure(
        &mut self,
        context: &CallContext,
        result: Result<()>,
        is_soft: bool,
    ) -> Result<()> {
        match result {
            Err(error) if is_soft && matches!(error.kind(), ErrorKind::Assertion { .. }) => {
                self.errors.push((error, context.location().clone()));
                Ok(())
            }
            result => result,
        }
    }

    pub(in crate::commands) fn add_errors(&mut self, errors: Vec<(Error, Location)>) {
        self.errors.extend(errors);
    }

    /// Call it before the `after_each` hooks.
    pub fn begin_cleanup(&mut self) {
        self.is_cleaning_up = true;
    }

    /// Returns `result`, except that the loss of the browser or desktop is deferred during cleanup,
    /// so that `exec` and `http` can delete the test's data.
    pub(in crate::commands) fn defer_driver_failure(
        &mut self,
        context: &CallContext,
        result: Result<()>,
    ) -> Result<()> {
        match result {
            Err(error)
                if self.is_cleaning_up && matches!(error.kind(), ErrorKind::Infrastructure) =>
            {
                self.errors.push((error, context.location().clone()));
                Ok(())
            }
            result => result,
        }
    }

    /// Creates the handle for `result`. If it is a failure that the script never checks, the test
    /// fails.
    pub(in crate::commands) fn track_element(
        &mut self,
        context: &CallContext,
        locator: &str,
        result: Result<ResolvedElement, LocateFailure>,
    ) -> Element {
        if let Err(failure) = &result {
            let error = failure.to_error().message().into();
            context.emitter().emit(StepEvent::ElementNotFound { error });
        }
        let element = Element::from_result(locator, result);
        if element.is_failure() {
            self.failed_locators.push((element.clone(), context.location().clone()));
        }
        element
    }
}
