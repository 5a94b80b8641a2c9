//! The browser driver. Everything outside `backend` is independent of the automation protocol.

mod backend;
mod clipboard;
mod context;
mod deep_scan;
mod dialogs;
mod downloads;
mod driver;
mod element;
mod evaluate;
mod execution_context;
mod fields;
mod file_transfer;
mod frame_manager;
mod frame_tree;
mod handle;
mod input;
mod instance;
mod instrumentation;
mod launch;
mod mocks;
mod navigation;
mod network_manager;
mod network_recorder;
mod page_session;
mod page_state;
mod persistent;
mod screencast;
mod scripts;
mod snapshot;
mod snapshot_request;
mod storage;
mod tab_pool;

pub use backend::cdp::CdpProxy;
pub use handle::{BlankPage, Browser};
pub use launch::LaunchOptions;
pub use persistent::{AttachMode, OpenTabs, TabTracker};
