//! CDP message framing and routing, over any transport.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::commands::{DetachFromTarget, RunIfWaitingForDebugger};
use super::events::{AttachedToTarget, DetachedFromTarget, TARGET_CRASHED};
use crate::driver::browser::backend::pending::{Pending, ResponseSender};
use crate::driver::browser::backend::wire::{Command, parse_event, replace_lone_surrogates};

/// The session id of the browser target.
pub const BROWSER_SESSION: &str = "";

pub const TARGET_CLOSED: &str = "Target closed";

pub struct Event<'a> {
    pub session_id: &'a str,
    pub method: &'a str,
    params: &'a RawValue,
}

/// Called on the transport thread. It may send commands, but must never wait for a response.
pub trait Listener: Send + Sync {
    /// Returns whether the event belongs to this listener. If so, no other listener receives it.
    fn on_event(&self, event: &Event) -> bool;

    fn on_close(&self);
}

type Transmit = Box<dyn FnMut(String) -> io::Result<()> + Send>;

pub struct Connection {
    transmit: Mutex<Transmit>,
    next_id: AtomicU64,
    /// By message id. `None` once the connection has closed.
    in_flight: Mutex<Option<HashMap<u64, InFlightCommand>>>,
    listeners: Mutex<Vec<Weak<dyn Listener>>>,
}

struct InFlightCommand {
    session_id: String,
    sender: ResponseSender,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OutgoingMessage<'a, C> {
    id: u64,
    method: &'static str,
    params: C,
    #[serde(skip_serializing_if = "str::is_empty")]
    session_id: &'a str,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IncomingMessage<'a> {
    id: Option<u64>,
    #[serde(default)]
    session_id: &'a str,
    method: Option<&'a str>,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    error: Option<ProtocolError>,
}

#[derive(Deserialize)]
struct ProtocolError {
    message: String,
}

impl<'a, C: Command> OutgoingMessage<'a, C> {
    pub fn new(id: u64, session_id: &'a str, params: C) -> Self {
        Self { id, method: C::METHOD, params, session_id }
    }
}

impl Connection {
    /// `transmit` sends one message. The transport calls [`receive`](Self::receive) for each
    /// incoming message, and [`close`](Self::close) at the end of the stream.
    pub fn new(transmit: impl FnMut(String) -> io::Result<()> + Send + 'static) -> Arc<Self> {
        Arc::new(Self {
            transmit: Mutex::new(Box::new(transmit)),
            next_id: AtomicU64::new(1),
            in_flight: Mutex::new(Some(HashMap::new())),
            listeners: Mutex::default(),
        })
    }

    /// Uses a stream of NUL-terminated messages, such as the browser's pipe.
    pub fn from_stream(
        mut writer: impl Write + Send + 'static,
        reader: impl Read + Send + 'static,
    ) -> Arc<Self> {
        let connection = Self::new(move |mut message| {
            message.push('\0');
            writer.write_all(message.as_bytes())
        });
        let weak_connection = Arc::downgrade(&connection);
        std::thread::spawn(move || {
            for message in read_messages(reader) {
                let Some(connection) = weak_connection.upgrade() else { return };
                connection.receive(&message);
            }
            if let Some(connection) = weak_connection.upgrade() {
                connection.close();
            }
        });
        connection
    }

    pub fn is_open(&self) -> bool {
        self.in_flight.lock().is_some()
    }

    pub fn add_listener(&self, listener: Weak<dyn Listener>) {
        let mut listeners = self.listeners.lock();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.insert(0, listener);
    }

    /// Sends without waiting. The browser processes one session's commands in order.
    pub fn send<C: Command>(&self, session_id: &str, command: C) -> Pending<C::Output> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, pending) = Pending::new(C::METHOD);
        // Parameters are never logged: they contain typed text, cookies and headers.
        tracing::trace!(id, method = C::METHOD, "CDP command");
        if let Some(in_flight) = self.in_flight.lock().as_mut() {
            in_flight.insert(id, InFlightCommand { session_id: session_id.into(), sender });
        }
        match serde_json::to_string(&OutgoingMessage::new(id, session_id, command)) {
            Ok(message) => self.transmit_message(message),
            // A path that is not UTF-8 has no JSON form.
            Err(cause) => self.resolve_command(id, Err(cause.to_string())),
        }
        pending
    }

    pub fn receive(&self, message: &[u8]) {
        let message = replace_lone_surrogates(message);
        let Ok(message) = serde_json::from_slice::<IncomingMessage>(&message) else { return };
        let params = message.params.unwrap_or(RawValue::NULL);
        if let Some(method) = message.method {
            tracing::trace!(method, "CDP event");
            self.dispatch_event(&Event { session_id: message.session_id, method, params });
        } else if let Some(id) = message.id {
            let response =
                message.error.map_or_else(|| Ok(params.to_owned()), |error| Err(error.message));
            self.resolve_command(id, response);
        }
    }

    pub fn close(&self) {
        self.in_flight.lock().take();
        self.get_live_listeners().iter().for_each(|listener| listener.on_close());
    }

    fn transmit_message(&self, message: String) {
        if (self.transmit.lock())(message).is_err() {
            self.in_flight.lock().take();
        }
    }

    fn resolve_command(&self, id: u64, response: Result<Box<RawValue>, String>) {
        let command = self.in_flight.lock().as_mut().and_then(|in_flight| in_flight.remove(&id));
        if let Some(command) = command {
            // The caller may have dropped its `Pending`.
            let _ = command.sender.send(response);
        }
    }

    fn get_live_listeners(&self) -> Vec<Arc<dyn Listener>> {
        self.listeners.lock().iter().filter_map(Weak::upgrade).collect()
    }

    fn dispatch_event(&self, event: &Event) {
        let is_claimed = self.get_live_listeners().iter().any(|listener| listener.on_event(event));
        match event.method {
            DetachedFromTarget::METHOD
                if let Some(DetachedFromTarget { session_id }) = event.parse() =>
            {
                self.reject_session_commands(&session_id);
            }
            TARGET_CRASHED => self.reject_session_commands(event.session_id),
            // Every new target starts paused, including workers and other clients' pages.
            AttachedToTarget::METHOD
                if !is_claimed && let Some(AttachedToTarget { session_id, .. }) = event.parse() =>
            {
                self.send(&session_id, RunIfWaitingForDebugger {});
                self.send(event.session_id, DetachFromTarget { session_id: &session_id });
            }
            _ => {}
        }
    }

    /// A detached or crashed target never responds to its in-flight commands.
    fn reject_session_commands(&self, session_id: &str) {
        let mut in_flight = self.in_flight.lock();
        let Some(commands) = in_flight.as_mut() else { return };
        for (_, command) in commands.extract_if(|_, command| command.session_id == session_id) {
            let _ = command.sender.send(Err(TARGET_CLOSED.into()));
        }
    }
}

impl Event<'_> {
    /// Returns `None` if the parameters do not match `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        parse_event(self.method, self.params)
    }
}

/// Splits a stream into NUL-terminated messages, until EOF or an I/O error.
pub fn read_messages(reader: impl Read) -> impl Iterator<Item = Vec<u8>> {
    BufReader::with_capacity(1 << 16, reader).split(0).map_while(io::Result::ok)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::deadline::Deadline;
    use crate::driver::browser::backend::cdp::commands::{CreateBrowserContext, Reload};

    #[test]
    fn missing_result_field_is_an_error_that_names_the_field() {
        let connection = Connection::new(|_| Ok(()));
        let pending = connection.send(
            BROWSER_SESSION,
            CreateBrowserContext {
                dispose_on_detach: true,
                proxy_server: None,
                proxy_bypass_list: None,
            },
        );
        connection.receive(br#"{"id":1,"result":{}}"#);
        let error = pending.wait(&Deadline::unlimited()).err().unwrap().to_string();
        assert!(error.contains("missing field `browserContextId`"), "{error}");
    }

    #[test]
    fn detaching_a_session_rejects_only_its_commands() {
        let connection = Connection::new(|_| Ok(()));
        let [detached, attached] =
            ["A", "B"].map(|session_id| connection.send(session_id, Reload {}));
        connection.receive(br#"{"method":"Target.detachedFromTarget","params":{"sessionId":"A"}}"#);
        connection.receive(br#"{"id":2,"sessionId":"B","result":{}}"#);
        let deadline = Deadline::unlimited();
        assert_eq!(detached.wait_for_response(&deadline).unwrap().unwrap_err(), TARGET_CLOSED);
        assert!(attached.wait_for_response(&deadline).unwrap().is_ok());
    }
}
