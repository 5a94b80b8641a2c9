//! `tdscript mcp`, `tdscript eval` and `tdscript init --agents`.

mod client;
mod clients;
mod guards;
mod outline;
mod protocol;
mod saving;
mod shell;
