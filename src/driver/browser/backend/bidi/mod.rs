//! The backend for Firefox, over WebDriver BiDi.

mod browser;
mod commands;
mod connection;
mod cookies;
mod emulation;
mod event_translator;
mod events;
mod frames;
mod input;
mod interception;
mod logs;
mod network;
mod page;
mod permissions;
mod preload;
mod realms;
mod router;
mod screencast;
mod session;
mod transport;
mod values;

pub use browser::BidiBrowser;
