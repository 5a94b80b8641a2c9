//! Runs commands on a remote machine and connects to its ports.

pub(super) mod connect;
pub(super) mod script;
pub(super) mod ssh;
pub(super) mod transport;
