//! Finds a browser on this machine, and starts it.

mod chromium;
mod discovery;
mod firefox;
mod options;
mod process;

pub use chromium::list_grid_arguments;
pub use discovery::{get_install_directory, get_shell_file_name};
pub use options::LaunchOptions;
pub use process::{BrowserProcess, is_sandbox_error};
