//! The backend for Chromium, over the Chrome DevTools Protocol.

mod browser;
mod commands;
mod connection;
mod editing_commands;
mod emulation;
mod event_translator;
mod events;
mod input;
mod keyboard;
mod network;
mod page;
mod proxy;
mod remote;
mod remote_files;
mod runtime;
mod targets;
mod workers;

pub use browser::CdpBrowser;
pub use proxy::CdpProxy;
pub use remote::{RemoteConnection, connect};
