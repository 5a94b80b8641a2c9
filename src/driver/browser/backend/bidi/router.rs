//! Routes each event to the test whose tab or frame it is about.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::events::CONTEXT_CREATED;
use crate::driver::browser::backend::wire::parse_event;

/// The events of a closed tab also enter the backlog, and are never claimed.
const MAX_BACKLOG_LENGTH: usize = 1000;

pub struct Event {
    pub method: String,
    /// The id of the browsing context.
    pub frame_id: String,
    params: Box<RawValue>,
}

/// Called on the transport thread. It may send commands, but must never wait for a response.
pub trait Listener: Send + Sync {
    /// Returns whether the event belongs to this listener. If so, no other listener receives it.
    fn on_event(&self, event: &Event) -> bool;

    fn on_close(&self);
}

#[derive(Default)]
pub struct Router {
    listeners: Mutex<Vec<Weak<dyn Listener>>>,
    /// Unclaimed events. Firefox reports a tab only after the first events of its document.
    backlog: Mutex<VecDeque<Event>>,
}

#[derive(Deserialize)]
struct EventSource {
    context: Option<String>,
    source: Option<Box<EventSource>>,
}

impl Router {
    pub fn add_listener(&self, listener: Weak<dyn Listener>) {
        let mut listeners = self.listeners.lock();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(listener);
    }

    pub fn route_event(&self, method: &str, params: &RawValue) {
        let Some(EventSource { context, source }) = parse_event(method, params) else { return };
        let Some(frame_id) = context.or_else(|| source?.context) else { return };
        self.dispatch_event(Event { method: method.into(), frame_id, params: params.to_owned() });
    }

    pub fn notify_close(&self) {
        self.get_live_listeners().iter().for_each(|listener| listener.on_close());
    }

    fn dispatch_event(&self, event: Event) {
        if !self.get_live_listeners().iter().any(|listener| listener.on_event(&event)) {
            let mut backlog = self.backlog.lock();
            if backlog.len() == MAX_BACKLOG_LENGTH {
                backlog.pop_front();
            }
            backlog.push_back(event);
        } else if event.method == CONTEXT_CREATED {
            let backlog = std::mem::take(&mut *self.backlog.lock());
            let (earlier_events, others): (VecDeque<_>, _) =
                backlog.into_iter().partition(|other| other.frame_id == event.frame_id);
            *self.backlog.lock() = others;
            earlier_events.into_iter().for_each(|event| self.dispatch_event(event));
        }
    }

    fn get_live_listeners(&self) -> Vec<Arc<dyn Listener>> {
        self.listeners.lock().iter().filter_map(Weak::upgrade).collect()
    }
}

impl Event {
    /// Returns `None` if the parameters do not match `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        parse_event(&self.method, &self.params)
    }
}
