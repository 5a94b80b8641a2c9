//! Sends messages to the editor, from any thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use gen_lsp_types::{
    MessageType, Notification, Request, ShowMessageNotification, ShowMessageParams,
};
use lsp_server::{Connection, ErrorCode, Message, RequestId, Response};
use serde::Serialize;

use super::uris::UriMapper;

/// The error code and the message of a request that failed.
pub type RequestError = (ErrorCode, String);

#[derive(Clone)]
pub struct Client {
    connection: Arc<Connection>,
    request_count: Arc<AtomicI32>,
    pub uris: Arc<UriMapper>,
}

impl Client {
    pub fn new(connection: Arc<Connection>, uris: UriMapper) -> Self {
        Self { connection, request_count: Arc::default(), uris: uris.into() }
    }

    pub fn send_notification<N: Notification>(&self, parameters: N::Params) {
        self.send_message(lsp_server::Notification::new(N::METHOD.into(), parameters));
    }

    /// The response is ignored.
    pub fn send_request<R: Request>(&self, parameters: R::Params) {
        let id = self.request_count.fetch_add(1, Ordering::Relaxed).into();
        self.send_message(lsp_server::Request::new(id, R::METHOD.into(), parameters));
    }

    pub fn send_response(&self, id: RequestId, result: Result<impl Serialize, RequestError>) {
        self.send_message(match result {
            Ok(value) => Response::new_ok(id, value),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    pub fn show_message(&self, kind: MessageType, message: String) {
        self.send_notification::<ShowMessageNotification>(ShowMessageParams { kind, message });
    }

    /// An error means that the editor has closed the connection, which ends the main loop too.
    fn send_message(&self, message: impl Into<Message>) {
        let _ = self.connection.sender.send(message.into());
    }
}
