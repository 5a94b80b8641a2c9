//! Creates the browser's one session.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::Shared;
use serde_json::json;

use super::commands::{AddIntercept, NewSession, Subscribe};
use super::connection::{Call, Connection};
use super::events::SUBSCRIBED_EVENTS;
use super::preload::{build_main_script, build_utility_script};
use super::transport::exchange_messages;
use crate::runtime::Runtime;

/// The oldest major version that has every command in use and has been tested.
const MIN_VERSION: u32 = 153;

/// Resolves to the browser's version when the session is ready for tabs.
pub type SessionSetup = Shared<Call<String>>;

/// Returns at once. `endpoint` resolves to the browser's WebSocket address, or to `None` if it exits.
pub fn start_session(
    runtime: &Runtime,
    endpoint: impl Future<Output = Option<String>> + Send + 'static,
    accepts_invalid_certificates: bool,
) -> (Arc<Connection>, SessionSetup) {
    let (connection, queue) = Connection::new(runtime.handle().clone());
    let capabilities = json!({ "alwaysMatch": {
        "acceptInsecureCerts": accepts_invalid_certificates,
        "unhandledPromptBehavior": { "default": "ignore", "beforeUnload": "ignore" },
    } });
    let creation = connection.call(NewSession { capabilities });
    let version = async { Ok::<_, String>(creation.await?.capabilities.browser_version) }.shared();
    let subscription = connection.call(Subscribe { events: SUBSCRIBED_EVENTS });
    let scripts =
        [build_utility_script(), build_main_script()].map(|script| connection.call(script));
    // Otherwise the browser opens a login dialog.
    let intercept = connection.call(AddIntercept { phases: ["authRequired"] });

    let (weak_connection, session_creation) = (Arc::downgrade(&connection), version.clone());
    connection.run_in_background(async move {
        if let Some(address) = endpoint.await {
            let url = format!("{address}/session");
            exchange_messages(url, queue, session_creation, weak_connection.clone()).await;
        }
        weak_connection.upgrade().inspect(|connection| connection.close());
    });
    let setup = async move {
        let version = version.await?;
        check_version(&version)?;
        subscription.await?;
        for script in scripts {
            script.await?;
        }
        intercept.await?;
        Ok::<_, String>(version)
    };
    (connection, setup.boxed().shared())
}

fn check_version(version: &str) -> Result<(), String> {
    match version.split('.').next().and_then(|major| major.parse().ok()) {
        Some(..MIN_VERSION) => {
            Err(format!("it is Firefox {version}, and tdscript needs {MIN_VERSION} or later"))
        }
        _ => Ok(()),
    }
}
