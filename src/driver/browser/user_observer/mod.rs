//! Observes a user's input, through `injected/recorder` and the backend's events.

mod documents;
mod event_loop;
mod observer;
mod tab_tracker;

pub use observer::PageObserver;
