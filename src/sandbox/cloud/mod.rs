//! Cloud sandboxes. Each is created with a TTL, so that it terminates even if tdscript is killed.

mod account;
mod e2b;
mod e2b_http;
mod ec2;
mod envd;
mod lease;
mod provider;

pub use account::CloudAccount;
pub(super) use lease::{Lease, ProvisionRequest};
pub(super) use provider::Cloud;
