//! A WebDriver session on a Selenium Grid, used only to obtain a browser and its CDP URL.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::json;
use url::Url;

use super::server::Server;
use super::socket::Socket;
use crate::config::BrowserOptions;
use crate::driver::browser::launch::list_grid_arguments;
use crate::error::Result;

const RELEASE_TIMEOUT: Duration = Duration::from_secs(10);

/// Dropping it releases the slot. It blocks, so it must not be dropped in async code.
pub struct GridSession {
    server: Arc<Server>,
    id: String,
    cdp_url: Option<Url>,
}

impl GridSession {
    /// Has no timeout of its own: the grid would still serve an abandoned request, and that session
    /// would never be released.
    pub async fn create(server: &Arc<Server>, options: &BrowserOptions) -> Result<Self> {
        let arguments =
            list_grid_arguments().chain(options.browser_args.iter().map(String::as_str));
        let capabilities = json!({
            "browserName": "chrome",
            "goog:chromeOptions": { "args": arguments.collect::<Vec<_>>() },
            "se:name": "tdscript",
        });
        // A grid rejects JSON without an explicit charset.
        let request = server
            .build_request(Method::POST, "session")
            .header(CONTENT_TYPE, "application/json; charset=utf-8");
        let request = request.json(&json!({ "capabilities": { "alwaysMatch": capabilities } }));
        let (status, response) = server.fetch_json(request).await?;
        let session = &response["value"];
        let Some(id) = session["sessionId"].as_str() else {
            let lines = session["message"].as_str().into_iter().flat_map(str::lines);
            // The remaining lines describe the grid's machine.
            let lines = lines.take_while(|line| !line.contains(" info: "));
            let reason = lines.take(3).map(str::trim).collect::<Vec<_>>().join(" ");
            let reason = if reason.is_empty() { status.to_string() } else { reason };
            return Err(server.build_error(&format!("the grid did not create a session: {reason}")));
        };
        let cdp_url =
            session["capabilities"]["se:cdp"].as_str().and_then(|url| Url::parse(url).ok());
        Ok(Self { server: server.clone(), id: id.into(), cdp_url })
    }

    pub async fn open_socket(&self) -> Result<Socket> {
        let cdp_url = self.cdp_url.as_ref().ok_or_else(|| {
            self.server
                .build_error("the grid session has no `se:cdp` URL")
                .with_help("It must be Selenium Grid 4, with Chrome nodes that have CDP enabled.")
        })?;
        self.server.open_socket(cdp_url, Some(&format!("/session/{}/se/cdp", self.id))).await
    }
}

impl Drop for GridSession {
    fn drop(&mut self) {
        let request = self.server.build_request(Method::DELETE, &format!("session/{}", self.id));
        let response = self.server.fetch_json(request.timeout(RELEASE_TIMEOUT));
        // This fails if the node has exited, which also ends the session.
        let _ = self.server.runtime.handle().block_on(response);
    }
}
