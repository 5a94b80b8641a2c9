//! Runs a CDP connection over a WebSocket, directly or through a Playwright tunnel.

use std::io;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::{Sink, SinkExt, Stream, StreamExt};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_tungstenite::tungstenite::{self, Message};

use super::playwright::Tunnel;
use super::socket::Socket;
use crate::driver::browser::backend::cdp::commands::GetVersion;
use crate::driver::browser::backend::cdp::connection::{BROWSER_SESSION, Connection};
use crate::runtime::Runtime;

/// A network failure may leave the socket open, so an idle connection is probed at this interval.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
const MAX_MISSED_HEARTBEATS: u32 = 3;

pub fn start_connection(
    socket: Socket,
    tunnel: Option<Tunnel>,
    runtime: &Runtime,
) -> Arc<Connection> {
    let (sender, receiver) = unbounded_channel();
    let connection = Connection::new(move |message| sender.send(message).map_err(io::Error::other));
    let weak_connection = Arc::downgrade(&connection);
    let (sink, stream) = socket.into_stream().split();
    runtime.handle().spawn(async move {
        tokio::select! {
            _ = write_messages(sink, receiver, tunnel.as_ref()) => {}
            _ = read_messages(stream, &weak_connection, tunnel.as_ref()) => {}
        }
        weak_connection.upgrade().inspect(|connection| connection.close());
    });
    connection
}

async fn write_messages(
    mut sink: impl Sink<Message> + Unpin,
    mut queue: UnboundedReceiver<String>,
    tunnel: Option<&Tunnel>,
) -> Option<()> {
    loop {
        let message = queue.recv().await?;
        let message = match tunnel {
            Some(tunnel) => tunnel.wrap_message(&message),
            None => message,
        };
        sink.feed(Message::text(message)).await.ok()?;
        if queue.is_empty() {
            sink.flush().await.ok()?;
        }
    }
}

async fn read_messages(
    mut stream: impl Stream<Item = tungstenite::Result<Message>> + Unpin,
    connection: &Weak<Connection>,
    tunnel: Option<&Tunnel>,
) -> Option<()> {
    let mut missed_heartbeats = 0;
    while missed_heartbeats < MAX_MISSED_HEARTBEATS {
        let Ok(message) = tokio::time::timeout(HEARTBEAT_INTERVAL, stream.next()).await else {
            missed_heartbeats += 1;
            connection.upgrade()?.send(BROWSER_SESSION, GetVersion {});
            continue;
        };
        let Message::Text(text) = message?.ok()? else { continue };
        missed_heartbeats = 0;
        match tunnel {
            None => connection.upgrade()?.receive(text.as_bytes()),
            Some(tunnel) => tunnel.forward_message(&text, &*connection.upgrade()?)?,
        }
    }
    None
}
