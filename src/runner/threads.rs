//! Threads that parse and run scripts.

use std::num::NonZeroUsize;
use std::thread::{Builder, Scope, ScopedJoinHandle};

use crate::error::{Error, Result};
use crate::script::STACK_BYTES;

pub fn get_core_count() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Runs `task` on a thread with the stack size that the interpreter needs.
pub fn spawn_script_thread<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    task: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    let builder = Builder::new().name("tdscript-worker".into()).stack_size(STACK_BYTES);
    let handle = builder.spawn_scoped(scope, task);
    handle.map_err(|cause| Error::infrastructure(format!("Cannot start a worker thread: {cause}.")))
}

/// Returns the thread's result, or resumes its panic on the calling thread.
pub fn join_thread<T>(handle: ScopedJoinHandle<T>) -> T {
    handle.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}
