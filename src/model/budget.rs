//! Enforces `max_model_calls` and `max_tokens` across the tests of a run.

use std::sync::Arc;

use parking_lot::Mutex;

use super::interface::error;
use crate::config::ModelOptions;
use crate::error::Result;

#[derive(Default)]
pub struct Usage {
    call_count: u64,
    token_count: u64,
}

/// One test's limits, applied to the usage of the whole run.
#[derive(Clone)]
pub struct Budget {
    usage: Arc<Mutex<Usage>>,
    max_calls: Option<u64>,
    max_tokens: Option<u64>,
}

impl Budget {
    pub fn new(usage: Arc<Mutex<Usage>>, options: &ModelOptions) -> Self {
        Self { usage, max_calls: options.max_model_calls, max_tokens: options.max_tokens }
    }

    /// Counts a call before it is sent, so that parallel tests cannot together exceed the limit.
    pub fn reserve_call(&self) -> Result<()> {
        let mut usage = self.usage.lock();
        for (option, limit, used) in [
            ("max_model_calls", self.max_calls, usage.call_count),
            ("max_tokens", self.max_tokens, usage.token_count),
        ] {
            if let Some(limit) = limit.filter(|limit| used >= *limit) {
                let message = format!(
                    "The model budget is exhausted: `{option}` is {limit}, and the run has used {used}."
                );
                return Err(error(None, message).with_help(format!(
                    "Increase `{option}`, or rephrase the steps that `tdscript check` reports as requiring a model."
                )));
            }
        }
        usage.call_count += 1;
        Ok(())
    }

    pub fn record_tokens(&self, token_count: u64) {
        let mut usage = self.usage.lock();
        usage.token_count = usage.token_count.saturating_add(token_count);
    }
}
