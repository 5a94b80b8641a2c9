//! Starts processes, and controls which handles they inherit.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// A child inherits every inheritable handle, so handles are inheritable only under this lock.
static SPAWN_LOCK: Mutex<()> = Mutex::new(());

/// Spawns `command` so that it does not receive the console's Ctrl-C, and can outlive this process.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    spawn_with_handles(command, 0, Vec::new())
}

/// Spawns `command` with a hidden console of its own and the additional `creation_flags`. The child
/// inherits `handles` with the same values, and this process closes them.
pub fn spawn_with_handles(
    command: &mut Command,
    creation_flags: u32,
    handles: Vec<OwnedHandle>,
) -> io::Result<Child> {
    let _guard = SPAWN_LOCK.lock();
    // Declared after the guard, so that they are closed before the lock is released.
    let inherited_handles = handles;
    // Otherwise a daemon would hold the caller's pipes open, and the caller would never read EOF.
    let standard_handles =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for handle in standard_handles {
        // This fails if the process has no such stream.
        let _ = set_inheritable(handle, false);
    }
    for handle in &inherited_handles {
        set_inheritable(handle.as_raw_handle(), true)?;
    }
    command.creation_flags(CREATE_NO_WINDOW | creation_flags).spawn()
}

/// Converts the `BOOL` that a Win32 function has just returned.
pub fn check_success(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn set_inheritable(handle: RawHandle, is_inheritable: bool) -> io::Result<()> {
    let flags = if is_inheritable { HANDLE_FLAG_INHERIT } else { 0 };
    // SAFETY: the function dereferences no pointer, and fails for an invalid handle.
    check_success(unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, flags) })
}
