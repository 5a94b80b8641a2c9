//! Helpers for the end-to-end tests.

mod app_server;
mod browser;
mod django;
mod model;
mod project;
mod server;
mod store;

use std::path::{Path, PathBuf};

pub use app_server::AppServer;
pub use browser::{build_browser_options, is_firefox};
pub use django::Django;
pub use model::{ModelRequest, ScriptedModel};
pub use project::{Project, Run, check_fails, check_passes};
pub use server::Server;
pub use store::create_store_router;

/// A path in the checkout.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path under `target/components`, where `scripts/setup` installs third-party apps.
#[track_caller]
pub fn get_component_path(path: &str) -> PathBuf {
    let path = get_repository_path("target/components").join(path);
    assert!(path.exists(), "{} is missing: run scripts/setup", path.display());
    path
}
