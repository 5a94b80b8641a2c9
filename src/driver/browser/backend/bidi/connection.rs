//! BiDi message framing, and the matching of responses to commands.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::router::Router;
use crate::driver::browser::backend::pending::{Pending, Response};
use crate::driver::browser::backend::wire::{Command, replace_lone_surrogates};

/// Precedes a script's exception, if Firefox fails the command instead of returning it.
const MISSING_STACK_ERROR: &str = "unable to build exceptionDetails for exception: ";

/// The response to a command that has been sent, for a task on the transport thread.
pub type Call<T> = BoxFuture<'static, Response<T>>;

type Responder = Box<dyn FnOnce(Response<Box<RawValue>>) + Send>;

pub struct Connection {
    pub router: Router,
    outgoing: UnboundedSender<String>,
    next_id: AtomicU64,
    /// By message id. `None` once the connection has closed.
    in_flight: Mutex<Option<HashMap<u64, Responder>>>,
    runtime: Handle,
}

#[derive(Serialize)]
struct OutgoingMessage<C> {
    id: u64,
    method: &'static str,
    params: C,
}

#[derive(Deserialize)]
struct IncomingMessage<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    error: Option<String>,
    #[serde(default)]
    message: String,
}

impl Connection {
    /// The transport sends the receiver's messages, calls [`receive`](Self::receive) for each
    /// incoming message, and [`close`](Self::close) at the end of the stream.
    pub fn new(runtime: Handle) -> (Arc<Self>, UnboundedReceiver<String>) {
        let (outgoing, receiver) = unbounded_channel();
        let (next_id, in_flight) = (AtomicU64::new(1), Mutex::new(Some(HashMap::new())));
        (
            Arc::new(Self { router: Router::default(), outgoing, next_id, in_flight, runtime }),
            receiver,
        )
    }

    pub fn is_open(&self) -> bool {
        self.in_flight.lock().is_some()
    }

    /// Sends without waiting.
    pub fn send<C: Command>(&self, command: C) -> Pending<C::Output> {
        let (sender, pending) = Pending::new(C::METHOD);
        self.transmit(command, Box::new(move |response| drop(sender.send(response))));
        pending
    }

    /// Sends at once, even if the result is never polled.
    pub fn call<C: Command>(&self, command: C) -> Call<C::Output> {
        let (sender, receiver) = oneshot::channel();
        self.transmit(command, Box::new(move |response| drop(sender.send(response))));
        receive_response(receiver).boxed()
    }

    /// Runs `task`, which awaits other commands, as one command named `name`.
    pub fn spawn<T: Serialize + DeserializeOwned + 'static>(
        self: &Arc<Self>,
        name: &'static str,
        task: impl Future<Output = Response<T>> + Send + 'static,
    ) -> Pending<T> {
        let ((sender, pending), connection) = (Pending::new(name), Arc::downgrade(self));
        self.run_in_background(async move {
            let encode = |value: T| to_raw_value(&value).map_err(|cause| cause.to_string());
            let response = task.await.and_then(encode);
            if connection.upgrade().is_some_and(|connection| connection.is_open()) {
                // The caller may have dropped its `Pending`.
                let _ = sender.send(response);
            }
        });
        pending
    }

    /// Awaits `calls` as one command named `name`, which the first rejection fails.
    pub fn join_calls(
        self: &Arc<Self>,
        name: &'static str,
        calls: Vec<Call<IgnoredAny>>,
    ) -> Pending<()> {
        self.spawn(name, async {
            for call in calls {
                call.await?;
            }
            Ok(())
        })
    }

    pub fn run_in_background(&self, task: impl Future<Output: Send> + Send + 'static) {
        self.runtime.spawn(task.map(drop));
    }

    pub fn receive(&self, message: &[u8]) {
        let message = replace_lone_surrogates(message);
        let Ok(message) = serde_json::from_slice::<IncomingMessage>(&message) else { return };
        let params = message.params.unwrap_or(RawValue::NULL);
        if let Some(method) = message.method {
            tracing::trace!(method, "BiDi event");
            self.router.route_event(method, params);
        } else if let Some(id) = message.id {
            tracing::trace!(id, error = message.error, "BiDi response");
            let response = match message.error {
                None => Ok(params.to_owned()),
                Some(_)
                    if let Some((_, text)) = message.message.split_once(MISSING_STACK_ERROR) =>
                {
                    to_raw_value(&json!({ "exceptionDetails": { "text": text } }))
                        .map_err(|cause| cause.to_string())
                }
                Some(code) if message.message.is_empty() => Err(code),
                Some(_) => Err(message.message),
            };
            self.resolve_command(id, response);
        }
    }

    pub fn close(&self) {
        self.in_flight.lock().take();
        self.router.notify_close();
    }

    fn transmit<C: Command>(&self, params: C, responder: Responder) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        // Parameters are never logged: they contain typed text, cookies and headers.
        tracing::trace!(id, method = C::METHOD, "BiDi command");
        if let Some(in_flight) = self.in_flight.lock().as_mut() {
            in_flight.insert(id, responder);
        }
        match serde_json::to_string(&OutgoingMessage { id, method: C::METHOD, params }) {
            // If the transport has ended, it closes the connection.
            Ok(message) => drop(self.outgoing.send(message)),
            // A path that is not UTF-8 has no JSON form.
            Err(cause) => self.resolve_command(id, Err(cause.to_string())),
        }
    }

    fn resolve_command(&self, id: u64, response: Response<Box<RawValue>>) {
        let responder = self.in_flight.lock().as_mut().and_then(|in_flight| in_flight.remove(&id));
        if let Some(respond) = responder {
            respond(response);
        }
    }
}

async fn receive_response<T: DeserializeOwned>(
    receiver: oneshot::Receiver<Response<Box<RawValue>>>,
) -> Response<T> {
    let json = receiver.await.map_err(|_| "the connection closed".to_owned())??;
    serde_json::from_str(json.get()).map_err(|cause| format!("its response is invalid: {cause}"))
}
