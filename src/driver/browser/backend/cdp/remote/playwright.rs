//! CDP through a Playwright server. The server exposes a CDP session, but does not forward the
//! messages of that session's children. So a non-flattened browser session is nested in it, whose
//! messages, including its children's, are tunneled as strings. Its command is deprecated, but the
//! server offers no other way to address a child session.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::server::Server;
use super::socket::Socket;
use crate::driver::browser::backend::cdp::commands::{
    AttachToTarget, GetBrowserContexts, GetTargetInfo, SendMessageToTarget,
};
use crate::driver::browser::backend::cdp::connection::Connection;
use crate::driver::browser::backend::cdp::events::ReceivedMessageFromTarget;
use crate::driver::browser::backend::wire::Command;
use crate::error::Result;

pub struct Tunnel {
    /// The Playwright object of the outer CDP session.
    session_guid: String,
    nested_session_id: String,
    /// The first browser context that existed before this connection.
    pub first_context_id: Option<String>,
    next_id: AtomicU64,
}

/// The result of a Playwright method that creates an object.
#[derive(Deserialize)]
struct CreatedObject {
    #[serde(alias = "session", alias = "context", alias = "page")]
    object: ObjectReference,
}

#[derive(Deserialize)]
struct ObjectReference {
    guid: String,
}

/// The result of a Playwright session's `send` method.
#[derive(Deserialize)]
struct CommandResult<T> {
    result: T,
}

/// Makes the Playwright calls that set up a tunnel.
struct Handshake<'a> {
    socket: &'a mut Socket,
    server: &'a Server,
    next_id: AtomicU64,
}

impl Tunnel {
    pub async fn open(socket: &mut Socket, server: &Server) -> Result<Self> {
        let mut handshake = Handshake { socket, server, next_id: 1.into() };
        let browser_guid = handshake.find_chromium().await?;
        let browser_session =
            handshake.create_object(&browser_guid, "newBrowserCDPSession", json!({})).await?;
        let browser_target =
            handshake.send_command(&browser_session, GetTargetInfo { target_id: None }).await?;
        let contexts = handshake.send_command(&browser_session, GetBrowserContexts {}).await?;

        // The server never detaches a browser session, so this one would keep pausing every client's
        // new pages. It does close a client's pages, so the session is nested in a blank page's.
        let context_guid = handshake.create_object(&browser_guid, "newContext", json!({})).await?;
        let page_guid = handshake.create_object(&context_guid, "newPage", json!({})).await?;
        let params = json!({ "page": { "guid": page_guid } });
        let session_guid = handshake.create_object(&context_guid, "newCDPSession", params).await?;
        let attach =
            AttachToTarget { target_id: &browser_target.target_info.target_id, flatten: false };
        let nested_session_id = handshake.send_command(&session_guid, attach).await?.session_id;
        let first_context_id = contexts.browser_context_ids.into_iter().next();
        Ok(Self { session_guid, nested_session_id, first_context_id, next_id: handshake.next_id })
    }

    pub fn wrap_message(&self, message: &str) -> String {
        let params =
            wrap_command(SendMessageToTarget { session_id: &self.nested_session_id, message });
        build_request(&self.next_id, &self.session_guid, "send", params).to_string()
    }

    /// Passes the nested session's message in `text`, if any, to `connection`. Returns `None` once
    /// the session has closed.
    pub fn forward_message(&self, text: &str, connection: &Connection) -> Option<()> {
        let message: Value = serde_json::from_str(text).unwrap_or_default();
        let (is_own_session, event) = (message["guid"] == self.session_guid, &message["params"]);
        if is_own_session
            && event["method"] == ReceivedMessageFromTarget::METHOD
            && let Ok(nested) = ReceivedMessageFromTarget::deserialize(&event["params"])
        {
            connection.receive(nested.message.as_bytes());
        }
        let is_closed =
            message.get("error").is_some() || is_own_session && message["method"] != "event";
        (!is_closed).then_some(())
    }
}

impl Handshake<'_> {
    /// Returns the guid of the server's Chromium.
    async fn find_chromium(&mut self) -> Result<String> {
        let params = json!({ "sdkLanguage": "javascript" });
        let (IgnoredAny, events) = self.call_method("", "initialize", params).await?;
        let browser =
            events.iter().map(|event| &event["params"]).find(|object| object["type"] == "Browser");
        browser
            .filter(|browser| browser["initializer"]["name"] == "chromium")
            .and_then(|browser| Some(browser["guid"].as_str()?.to_owned()))
            .ok_or_else(|| self.server.build_error("the Playwright server has no Chromium browser"))
    }

    /// Returns the guid of the new object.
    async fn create_object(&mut self, guid: &str, method: &str, params: Value) -> Result<String> {
        let (CreatedObject { object }, _) = self.call_method(guid, method, params).await?;
        Ok(object.guid)
    }

    async fn send_command<C: Command>(
        &mut self,
        session_guid: &str,
        command: C,
    ) -> Result<C::Output> {
        let (CommandResult { result }, _) =
            self.call_method(session_guid, "send", wrap_command(command)).await?;
        Ok(result)
    }

    /// Returns the result and the events that preceded it.
    async fn call_method<T: DeserializeOwned>(
        &mut self,
        guid: &str,
        method: &str,
        params: Value,
    ) -> Result<(T, Vec<Value>)> {
        let request = build_request(&self.next_id, guid, method, params);
        let (response, events) = self.server.send_message(self.socket, &request).await?;
        let reason = match (response.get("result"), response["error"]["error"]["message"].as_str())
        {
            (Some(result), _) => match T::deserialize(result) {
                Ok(result) => return Ok((result, events)),
                Err(cause) => {
                    format!("cannot parse the Playwright server's response to {method}: {cause}")
                }
            },
            (None, Some(message)) => format!("the Playwright server returned an error: {message}"),
            (None, None) => "its protocol is neither CDP nor Playwright's".into(),
        };
        Err(self.server.build_error(&reason))
    }
}

fn wrap_command<C: Command>(command: C) -> Value {
    json!({ "method": C::METHOD, "params": command })
}

fn build_request(next_id: &AtomicU64, guid: &str, method: &str, params: Value) -> Value {
    let id = next_id.fetch_add(1, Ordering::Relaxed);
    json!({ "id": id, "guid": guid, "method": method, "params": params, "metadata": {} })
}
