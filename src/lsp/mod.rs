//! The language server. It only converts between the protocol and `script::analysis` or
//! `runner::editor`.

mod client;
mod diagnostics;
mod document;
mod extensions;
mod queries;
mod server;
mod state;
mod test_runs;
mod uris;

pub use server::serve_stdio;
