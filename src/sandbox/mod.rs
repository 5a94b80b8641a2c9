//! The environments in which desktop applications run. A sandbox provides a display and runs
//! commands; a driver reads and controls what is on the display.

mod cloud;
mod display_lock;
mod local;
mod machine;
mod machine_spec;
mod registry;
mod remote;
mod service;

pub use cloud::CloudAccount;
pub use local::LocalDesktop;
pub use machine::RemoteMachine;
pub use machine_spec::MachineSpec;
pub use registry::{SandboxLocation, SandboxRecord, SandboxRegistry};
