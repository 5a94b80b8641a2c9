//! The Model Context Protocol server: an adapter between MCP on stdio and the runner's tools.

mod schemas;
mod server;

pub use server::serve_stdio;
