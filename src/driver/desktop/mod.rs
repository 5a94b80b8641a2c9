//! The driver for desktop applications, on any [`DisplayBackend`]. Nodes come from an application's
//! accessibility tree, or from OCR if it has none.

mod applications;
#[cfg(all(feature = "desktop", target_os = "linux"))]
mod atspi;
mod backend;
mod double_click;
mod driver;
mod hit_target;
mod idle;
mod keysym;
mod process;
mod session;
mod snapshot;
#[cfg(feature = "desktop")]
pub mod vnc;
mod window_detection;
#[cfg(all(feature = "desktop", target_os = "linux"))]
mod x11;

use socket2::Socket;

pub use backend::DisplayBackend;
pub use driver::DesktopDriver;

use crate::config::Environment;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::runtime::Runtime;

/// Connects to the X11 display and the accessibility bus that `environment` specifies.
pub fn connect_local_display(
    environment: &Environment,
    runtime: &Runtime,
    deadline: &Deadline,
) -> Result<Box<dyn DisplayBackend>> {
    cfg_select! {
        all(feature = "desktop", target_os = "linux") => { Ok(Box::new(x11::X11Backend::connect(environment, runtime, deadline)?)) }
        _ => {
            let _ = (environment, runtime, deadline);
            Err(crate::error::Error::infrastructure("A local desktop requires Linux and the `desktop` Cargo feature."))
        }
    }
}

/// Performs the VNC handshake on `socket`. `machine_name` is for error messages.
pub fn connect_vnc_display(
    socket: Socket,
    machine_name: &str,
    password: Option<&str>,
    deadline: &Deadline,
) -> Result<Box<dyn DisplayBackend>> {
    cfg_select! {
        feature = "desktop" => { Ok(Box::new(vnc::VncBackend::connect(socket, machine_name, password, deadline)?)) }
        _ => {
            let _ = (socket, machine_name, password, deadline);
            Err(crate::error::Error::infrastructure("A remote desktop requires the `desktop` Cargo feature."))
        }
    }
}
