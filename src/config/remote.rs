//! Options for connecting to an externally managed browser.

use std::path::Path;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::error::ConfigError;
use super::macros::{choices, options};
use super::setting::{OptionDoc, Setting};
use crate::secret::{Secrets, is_credential_name};

const EXPECTED_TYPE: &str = "an http, https, ws or wss URL";

options! {
    pub struct RemoteOptions {
        /// The URL of a running browser to use instead of launching one: a CDP endpoint, a Selenium
        /// Grid or a Playwright server. tdscript never closes it. Environment variable: `TD_CONNECT`.
        connect: Option<Endpoint> = None,
        /// The protocol of `connect`. `"auto"` detects it; `"server"` is a Playwright server.
        connect_type: ConnectType = ConnectType::Auto,
        /// Timeout for connecting to the browser, including the time in a grid's queue.
        connect_timeout: Duration = Duration::from_secs(60),
        /// Whether to open tabs in the connected browser's existing context. Tests then share its cookies
        /// and storage, and are not isolated.
        reuse_existing_context: bool = false,
    }
}

choices! {
    pub enum ConnectType {
        Auto = "auto",
        Cdp = "cdp",
        Server = "server",
        WebDriver = "webdriver",
    }
}

/// A URL that is displayed as its origin only, because its user, path and query may contain credentials.
#[derive(Clone, PartialEq)]
pub struct Endpoint(pub Url);

impl RemoteOptions {
    /// Returns `None` for a locally launched browser, or an error if an option requires `connect`.
    pub fn get_endpoint(&self) -> Result<Option<&Endpoint>, ConfigError> {
        let dependent_options = [
            ("connect_type", self.connect_type != ConnectType::Auto),
            ("reuse_existing_context", self.reuse_existing_context),
        ];
        match dependent_options.iter().find(|(_, is_set)| *is_set && self.connect.is_none()) {
            Some((key, _)) => Err(ConfigError::new("needs `connect`").with_parent_key(key)),
            None => Ok(self.connect.as_ref()),
        }
    }
}

impl Endpoint {
    /// Registers the URL's credentials as secrets, because source excerpts and server errors may
    /// contain them.
    pub fn register_credentials(&self, secrets: &Secrets) {
        let Self(url) = self;
        // A user name without a password is a token.
        let encoded = url.password().unwrap_or(url.username());
        let query_values =
            url.query_pairs().filter(|(key, _)| is_credential_name(key)).map(|(_, value)| value);
        let user_info_values = [encoded.into(), percent_decode_str(encoded).decode_utf8_lossy()];
        for value in query_values.chain(user_info_values).filter(|value| !value.is_empty()) {
            secrets.add("connect", &value);
        }
    }
}

impl std::fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0.origin().ascii_serialization())
    }
}

impl std::fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

/// Not a `ScalarSetting`, whose error message would include the value.
impl Setting for Option<Endpoint> {
    fn assign(&mut self, value: &Value, _: &Path) -> Result<(), ConfigError> {
        let url = value.as_str().and_then(|text| Url::parse(text).ok());
        *self =
            url.filter(|url| ["http", "https", "ws", "wss"].contains(&url.scheme())).map(Endpoint);
        match self.is_some() || value.is_null() {
            true => Ok(()),
            false => Err(ConfigError::new(format!(
                "must be {EXPECTED_TYPE}, such as \"http://localhost:9222\""
            ))),
        }
    }

    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc> {
        let (key, expected_type, doc) = (key.into(), EXPECTED_TYPE.into(), doc.into());
        vec![OptionDoc { key, expected_type, default: String::new(), doc }]
    }
}
