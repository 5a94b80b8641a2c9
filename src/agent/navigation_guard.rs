//! Blocks navigation outside the allowlist during a task, before the request leaves the browser.

use std::sync::Arc;

use parking_lot::Mutex;
use url::Url;

use super::allowlist::DomainAllowlist;
use crate::commands::matches_provider_pattern;
use crate::driver::NavigationFilter;

/// Clones share the state with the filter that the browser calls.
#[derive(Clone, Default)]
pub struct NavigationGuard(Arc<Mutex<GuardState>>);

#[derive(Default)]
struct GuardState {
    is_suspended: bool,
    blocked_url: Option<Url>,
}

impl NavigationGuard {
    /// The filter allows `provider_patterns`, so that an auth redirect can still be recovered from.
    pub fn create_filter(
        &self,
        allowlist: DomainAllowlist,
        provider_patterns: Vec<String>,
    ) -> NavigationFilter {
        let state = self.0.clone();
        Arc::new(move |url| {
            let mut state = state.lock();
            let is_allowed = state.is_suspended
                || !allowlist.is_external(url)
                || matches_provider_pattern(&provider_patterns, url.as_str());
            if !is_allowed {
                state.blocked_url = Some(url.clone());
            }
            is_allowed
        })
    }

    /// Runs `operation` without the restriction. The script's own functions may navigate anywhere.
    pub fn run_suspended<T>(&self, operation: impl FnOnce() -> T) -> T {
        self.0.lock().is_suspended = true;
        let result = operation();
        self.0.lock().is_suspended = false;
        result
    }

    /// Returns the most recently blocked URL, if one was blocked since the last call.
    pub fn take_blocked_url(&self) -> Option<Url> {
        self.0.lock().blocked_url.take()
    }
}
