//! The `trace` option: a zip archive for Playwright's trace viewer.

mod archive;
mod network;
mod resources;
mod tracer;

pub use archive::{TraceMetadata, build_archive};
pub use tracer::{RawTrace, Tracer};
