//! A WebSocket that carries JSON messages.

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub struct Socket(Box<WebSocketStream<reqwest::Upgraded>>);

impl Socket {
    pub async fn from_upgraded(stream: reqwest::Upgraded) -> Self {
        let limit = Some(MAX_MESSAGE_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        Self(Box::new(WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await))
    }

    /// Returns the response with the `id` of `request`, and the messages that preceded it.
    pub async fn send_request(&mut self, request: &Value) -> Result<(Value, Vec<Value>), String> {
        let mut preceding_messages = Vec::new();
        // If the server has already closed the socket, its close reason can still be read.
        let _ = self.0.send(Message::text(request.to_string())).await;
        loop {
            match self.0.next().await {
                Some(Ok(Message::Text(text))) => {
                    let message: Value = serde_json::from_str(&text).unwrap_or_default();
                    if message["id"] == request["id"] {
                        return Ok((message, preceding_messages));
                    }
                    preceding_messages.push(message);
                }
                Some(Ok(Message::Close(Some(frame)))) if !frame.reason.is_empty() => {
                    return Err(format!("the server closed the WebSocket: {}", frame.reason));
                }
                Some(Ok(_)) => {}
                _ => return Err("the server closed the WebSocket".into()),
            }
        }
    }

    pub fn into_stream(self) -> WebSocketStream<reqwest::Upgraded> {
        *self.0
    }
}
