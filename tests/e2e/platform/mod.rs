//! The behavior that depends on the operating system. These tests use only portable APIs and
//! `Project`, so that `tests/platform` builds them on Windows and macOS.

mod browser;
mod daemons;
mod paths;
mod processes;
mod unsupported;
