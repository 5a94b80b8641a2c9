//! Tests that run the binary or a real program. They share one test binary, which links once.

mod agent;
mod architecture;
mod browser;
mod cache;
mod cases;
mod corpus;
mod desktop;
mod formats;
mod lsp;
mod mcp;
mod model;
mod pixels;
mod platform;
mod recording;
mod remote;
mod reports;
mod runner;
mod sandboxes;
pub mod support;
