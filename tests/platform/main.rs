//! The end-to-end tests that build on every operating system. On Linux they also run in `e2e`.

#[path = "../e2e/platform/mod.rs"]
mod platform;
#[path = "../e2e/support/project.rs"]
#[expect(dead_code, reason = "the other helpers serve the rest of `e2e`")]
mod support;

fn get_repository_path(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
