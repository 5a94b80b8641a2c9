//! HTTP client for the `connect` endpoint. Errors name only its host: the rest may be a credential.

use std::error::Error as _;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::{CONNECTION, HOST, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use url::Url;

use super::socket::Socket;
use crate::config::Endpoint;
use crate::error::{Error, Result};
use crate::runtime::Runtime;

/// Timeout for a request that does not start a browser.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Server {
    pub endpoint: Endpoint,
    pub runtime: Runtime,
    http: Client,
    connect_timeout: Duration,
    /// Chromium rejects a `Host` header that is neither an IP address nor `localhost`.
    requires_localhost_header: AtomicBool,
}

impl Server {
    pub fn new(endpoint: &Endpoint, runtime: &Runtime, connect_timeout: Duration) -> Result<Self> {
        // A WebSocket upgrade needs HTTP/1.1, and a redirect would send the credentials to another host.
        let mut http = Client::builder().http1_only().redirect(reqwest::redirect::Policy::none());
        if matches!(endpoint.0.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            http = http.no_proxy();
        }
        let http = http.connect_timeout(REQUEST_TIMEOUT).build();
        let http = http.map_err(|cause| {
            Error::infrastructure(format!("Cannot create an HTTP client: {cause}."))
        })?;
        let (endpoint, runtime) = (endpoint.clone(), runtime.clone());
        Ok(Self {
            endpoint,
            runtime,
            http,
            connect_timeout,
            requires_localhost_header: false.into(),
        })
    }

    /// `reason` completes "Cannot connect to ...: ".
    pub fn build_error(&self, reason: &str) -> Error {
        let reason = reason.trim_end_matches('.');
        Error::infrastructure(format!("Cannot connect to {}: {reason}.", self.endpoint))
    }

    pub async fn run_with_timeout<T>(&self, future: impl Future<Output = Result<T>>) -> Result<T> {
        let timeout = self.connect_timeout;
        tokio::time::timeout(timeout, future)
            .await
            .map_err(|_| self.build_timeout_error(timeout))?
    }

    /// Returns the response to `request`, and the messages that preceded it.
    pub async fn send_message(
        &self,
        socket: &mut Socket,
        request: &Value,
    ) -> Result<(Value, Vec<Value>)> {
        socket.send_request(request).await.map_err(|reason| self.build_error(&reason))
    }

    /// `path` is relative to the endpoint's path.
    pub fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        let mut url = self.endpoint.0.clone();
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        self.build_request_to_url(method, url)
    }

    /// Returns the response body as JSON, or as a string value if it is not JSON.
    pub async fn fetch_json(&self, request: RequestBuilder) -> Result<(StatusCode, Value)> {
        let response = self.send(request).await?;
        let status = response.status();
        let body = response.text().await.map_err(|error| self.convert_error(error))?;
        Ok((status, serde_json::from_str(&body).unwrap_or(body.into())))
    }

    pub async fn get_json(&self, path: &str) -> Result<(StatusCode, Value)> {
        let timeout = self.connect_timeout.min(REQUEST_TIMEOUT);
        let response = self.fetch_json(self.build_request(Method::GET, path));
        tokio::time::timeout(timeout, response)
            .await
            .map_err(|_| self.build_timeout_error(timeout))?
    }

    /// Returns `None` if the server is not a CDP endpoint.
    pub async fn open_devtools_socket(&self) -> Result<Option<Socket>> {
        let (_, mut version) = self.get_json("json/version").await?;
        if version.as_str().is_some_and(|message| message.starts_with("Host header")) {
            self.requires_localhost_header.store(true, Ordering::Relaxed);
            version = self.get_json("json/version").await?.1;
        }
        match version["webSocketDebuggerUrl"].as_str().and_then(|url| Url::parse(url).ok()) {
            Some(url) => self.open_socket(&url, Some("/devtools/browser")).await.map(Some),
            None => Ok(None),
        }
    }

    /// A server often advertises a host that is reachable only in its own network. So if the path of
    /// `url` contains `proxied_path`, it is requested from the endpoint, with the endpoint's credentials.
    pub async fn open_socket(&self, url: &Url, proxied_path: Option<&str>) -> Result<Socket> {
        let mut url = url.clone();
        if proxied_path.is_some_and(|path| url.path().contains(path)) {
            let advertised_url = std::mem::replace(&mut url, self.endpoint.0.clone());
            url.set_path(advertised_url.path());
            url.set_query(advertised_url.query().or(self.endpoint.0.query()));
        }
        let request = self
            .build_request_to_url(Method::GET, url)
            .header(CONNECTION, "Upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_KEY, generate_key())
            // `playwright run-server` starts the browser that this header names.
            .header("x-playwright-browser", "chromium");
        self.run_with_timeout(async {
            let response = self.send(request).await?;
            if response.status() != StatusCode::SWITCHING_PROTOCOLS {
                let reason = format!("the WebSocket upgrade failed with status {}", response.status());
                return Err(self.build_error(&reason).with_help(
                    "Check the path: a browser and a Playwright server generate a new one at each start.",
                ));
            }
            let stream = response.upgrade().await.map_err(|error| self.convert_error(error))?;
            Ok(Socket::from_upgraded(stream).await)
        })
        .await
    }

    fn build_request_to_url(&self, method: Method, mut url: Url) -> RequestBuilder {
        let scheme = url.scheme().replace("ws", "http");
        // This fails only for a scheme that the HTTP client also rejects.
        let _ = url.set_scheme(&scheme);
        let request = self.http.request(method, url);
        match self.requires_localhost_header.load(Ordering::Relaxed) {
            true => request.header(HOST, "localhost"),
            false => request,
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| self.convert_error(error))?;
        match response.status() {
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => Err(self
                .build_error(&format!("the server rejected the credentials with status {status}"))
                .with_help("Write them in the URL of `connect`, as in `user:password@host`.")),
            status @ (StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE) => {
                Err(self.build_error(&format!("the server responded with status {status}")))
            }
            _ => Ok(response),
        }
    }

    fn build_timeout_error(&self, timeout: Duration) -> Error {
        self.build_error(&format!("timed out after {} ms", timeout.as_millis()))
    }

    fn convert_error(&self, error: reqwest::Error) -> Error {
        if error.is_timeout() {
            return self.build_timeout_error(REQUEST_TIMEOUT);
        }
        let error = error.without_url();
        let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
        self.build_error(&cause.map_or(error.to_string(), ToString::to_string))
    }
}
