//! Child processes that never outlive the run, and the other calls that differ between operating
//! systems. `unix` and `windows` export the same items.

mod exec;
mod socket;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use exec::{ExecRequest, Output, Shell, run_to_completion};
pub use socket::{bind_local_socket, connect_local_socket, wait_until_readable};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
