//! `tdscript lsp`, over standard input and output.

mod client;
mod diagnostics;
mod protocol;
mod queries;
mod runs;
