//! A callback that a thread runs while it blocks in a wait. It lets a test's thread run script
//! closures, which cannot move to another thread, in the middle of a command.

use std::cell::Cell;

use crate::error::Result;

/// Returns whether it must be called again. An error ends the wait.
type WaitHook = Box<dyn Fn() -> Result<bool>>;

thread_local! {
    static HOOK: Cell<Option<WaitHook>> = const { Cell::new(None) };
}

/// Replaces the current thread's hook.
pub fn set_wait_hook(hook: impl Fn() -> Result<bool> + 'static) {
    HOOK.set(Some(Box::new(hook)));
}

/// Returns whether the current thread has a hook. A wait inside the hook does not run it again.
pub fn run_wait_hook() -> Result<bool> {
    let Some(hook) = HOOK.take() else { return Ok(false) };
    let result = hook();
    if !matches!(result, Ok(false)) {
        HOOK.set(Some(hook));
    }
    result
}
