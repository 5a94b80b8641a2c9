//! Runs a BiDi connection over a WebSocket on loopback.

use std::sync::Weak;

use futures_util::{SinkExt, StreamExt};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_tungstenite::connect_async_with_config;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};

use super::connection::Connection;

const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Runs until the socket closes. The first message of `queue` creates the session, and the others
/// wait for `session_creation`, because the browser would reject them until then.
pub async fn exchange_messages(
    url: String,
    mut queue: UnboundedReceiver<String>,
    session_creation: impl Future,
    connection: Weak<Connection>,
) -> Option<()> {
    let limit = Some(MAX_MESSAGE_BYTES);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    let log_error = |error: &Error| tracing::debug!(%error, "cannot connect to the browser");
    let result = connect_async_with_config(url, Some(config), true).await;
    let (mut sink, mut stream) = result.inspect_err(log_error).ok()?.0.split();
    let write_messages = async {
        sink.send(Message::text(queue.recv().await?)).await.ok()?;
        session_creation.await;
        while let Some(message) = queue.recv().await {
            sink.feed(Message::text(message)).await.ok()?;
            if queue.is_empty() {
                sink.flush().await.ok()?;
            }
        }
        Some(())
    };
    let read_messages = async {
        while let Some(Ok(message)) = stream.next().await {
            if let Message::Text(text) = message {
                connection.upgrade()?.receive(text.as_bytes());
            }
        }
        Some(())
    };
    tokio::select! {
        result = write_messages => result,
        result = read_messages => result,
    }
}
