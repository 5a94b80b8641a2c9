//! End-to-end tests for browsers and desktops, written in Rhai and plain phrases.
//!
//! A [`Runner`] runs scripts. It prints nothing, never exits, and shares nothing with other runners.
//!
//! ```
//! use tdscript::{Capability, Runner};
//!
//! let mut runner = Runner::new(".", std::env::vars())
//!     .function("answer", 0, |_| Ok(42.into()))
//!     .deny(Capability::Exec);
//! let run = runner.run_text("answer.rhai", "assert_eq(answer(), 42);")?;
//! assert!(run.passed());
//! # Ok::<(), Box<tdscript::Diagnostic>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Run files, or a string | [`Runner::run`], [`Runner::run_text`] |
//! | Add functions, or deny some | [`Runner::function`], [`Runner::deny`] |
//! | Follow a run, or stop it | [`Reporter`], [`Runner::on_event`], [`Runner::cancel_with`] |
//! | Use a custom driver | [`Driver`], [`Runner::driver`] |
//! | Bring your own model | [`Model`], [`Runner::model`] |
//! | Run scenarios under `cargo test` | [`harness()`] |
//!
//! The crate's `examples/` directory has a program for each.

// Without a default feature, code that only that feature calls is unused.
#![cfg_attr(
    not(all(feature = "cli", feature = "desktop", feature = "providers")),
    allow(dead_code, unused_imports)
)]

pub mod driver;
pub mod error;
pub mod event;
pub mod geometry;
#[doc(hidden)]
pub mod internals;
pub mod model;
pub mod report;
pub mod tree;

mod agent;
mod artifacts;
mod cache;
#[cfg(feature = "cli")]
mod cli;
mod commands;
mod config;
mod confinement;
mod daemon;
mod deadline;
mod diff;
mod files;
mod harness;
mod http_retry;
#[cfg(feature = "cli")]
mod lsp;
#[cfg(feature = "cli")]
mod mcp;
mod ocr;
mod phrase;
mod process;
mod runner;
mod runtime;
mod sandbox;
mod script;
mod secret;
mod text;
mod url_pattern;
mod vision;
mod wait_hook;

pub use config::Options;
pub use deadline::{Cancel, Deadline};
pub use driver::Driver;
pub use error::{Error, Result};
pub use event::{Diagnostic, Event, Reporter, RunResult, Status, TestResult};
pub use harness::harness;
pub use model::Model;
pub use runner::{Checked, LastFailed, Runner, Selection, Shard};
pub use script::Capability;
