//! Commands for the page's network, and `http`.

mod cookie_jar;
pub(super) mod cookies;
pub(super) mod http;
mod idle;
mod messages;
pub(super) mod mocks;
pub(super) mod offline;
pub(super) mod requests;
