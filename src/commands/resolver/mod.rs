//! Resolves a locator or an assertion: locally, then with canvas OCR, then from the cache, and
//! then with a model.

mod assertion;
mod fallback;
mod fallback_result;
mod locator;
mod matcher;
mod model_query;
mod properties;
mod query;
mod resolve;
mod screen_capture;
mod subject;

pub(super) use assertion::{AssertionMatcher, AssertionOutcome, describe_failed_document};
pub(super) use locator::{LocatorMatch, LocatorMatcher};
pub(super) use query::Query;
pub(super) use resolve::Resolver;
