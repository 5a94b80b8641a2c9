//! The options of `http`, `mock`, `wait_for_request` and `set_cookie`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::error::ConfigError;
use super::macros::{choices, options};
use super::network::{describe_optional_group, parse_optional_group};
use super::setting::{OptionDoc, ScalarSetting, Setting, Text};

const AUTH_TYPE: &str = "a map with `username` and `password`, or with `bearer`";

options! {
    /// Options of `http`.
    pub struct HttpOptions {
        /// Request headers.
        headers: BTreeMap<String, Text> = BTreeMap::new(),
        /// Parameters that are encoded and appended to the URL's query.
        query: BTreeMap<String, Text> = BTreeMap::new(),
        /// The request body, as text.
        body: Option<String> = None,
        /// The request body, serialized as JSON.
        json: Option<Value> = None,
        /// The request body, as the URL-encoded fields of a form.
        form: Option<BTreeMap<String, Text>> = None,
        /// The `Authorization` header. It overrides `http_credentials`.
        auth: Option<HttpAuth> = None,
        /// Whether to send the browser's cookies, and to store the response's cookies in the browser.
        cookies: bool = false,
        /// Whether to follow up to 10 redirects. If not, the redirect is returned.
        follow_redirects: bool = true,
        /// Timeout for the request, including its redirects.
        timeout: Duration = Duration::from_secs(30),
    }
}

options! {
    pub struct HttpAuth {
        /// The user name, for Basic authentication.
        username: Option<Text> = None,
        /// The password, for Basic authentication.
        password: Option<Text> = None,
        /// A bearer token.
        bearer: Option<Text> = None,
    }
}

options! {
    /// The response of a `mock`, or of its handler.
    pub struct MockResponse {
        /// The HTTP status code.
        status: u32 = 200,
        /// Response headers.
        headers: BTreeMap<String, Text> = BTreeMap::new(),
        /// The response body, as text.
        body: Option<String> = None,
        /// The response body, serialized as JSON.
        json: Option<Value> = None,
        /// A file that is the response body. Its extension sets the content type.
        file: Option<PathBuf> = None,
        /// Server-sent events, which the page receives one at a time.
        events: Option<Vec<ServerEvent>> = None,
        /// The time between two `events`, unless the later one has a `delay`.
        interval: Duration = Duration::from_millis(50),
        /// Whether the request fails with a network error.
        abort: bool = false,
        /// Whether the request goes to the server. `headers` and a body then change the request.
        passthrough: bool = false,
        /// The time before the response.
        delay: Duration = Duration::ZERO,
    }
}

options! {
    /// Options of `mock`.
    pub struct MockOptions {
        ..response: MockResponse,
        /// The only HTTP method that the mock matches.
        method: Option<HttpMethod> = None,
        /// The number of requests after which the mock no longer matches.
        times: Option<NonZeroU32> = None,
    }
}

options! {
    /// Options of `get_requests`.
    pub struct RequestOptions {
        /// The only HTTP method that matches.
        method: Option<HttpMethod> = None,
    }
}

options! {
    /// Options of `wait_for_request`.
    pub struct WaitForRequestOptions {
        ..request: RequestOptions,
        /// Overrides `assert_timeout`.
        timeout: Option<Duration> = None,
    }
}

options! {
    /// The argument of `set_cookie`.
    pub struct CookieOptions {
        /// The cookie's name. It is required.
        name: Option<String> = None,
        /// The cookie's value. It is required.
        value: Option<Text> = None,
        /// A URL of the host that receives the cookie. Defaults to the current page's, or else to `base_url`.
        url: Option<String> = None,
        /// The host that receives the cookie, instead of `url`. A leading dot includes its subdomains.
        domain: Option<String> = None,
        /// The path prefix of the requests that carry the cookie.
        path: String = "/".into(),
        /// The expiry time, in seconds since 1970. By default it is a session cookie.
        expires: Option<u64> = None,
        /// Whether the cookie is hidden from the page's scripts.
        http_only: bool = false,
        /// Whether the cookie is sent only over HTTPS and to loopback addresses.
        secure: bool = false,
        /// The `SameSite` attribute.
        same_site: Option<SameSite> = None,
    }
}

choices! {
    pub enum SameSite {
        Strict = "Strict",
        Lax = "Lax",
        None = "None",
    }
}

/// In uppercase.
#[derive(Debug, Clone, PartialEq)]
pub struct HttpMethod(pub String);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ServerEvent {
    pub data: String,
    pub name: Option<String>,
    pub id: Option<String>,
    /// The time since the previous event.
    pub delay: Option<Duration>,
}

impl ScalarSetting for HttpMethod {
    fn describe_type() -> String {
        "an HTTP method, such as \"POST\"".into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        let method = reqwest::Method::from_bytes(value.as_str()?.to_uppercase().as_bytes()).ok()?;
        Some(Self(method.to_string()))
    }

    fn format_value(&self) -> String {
        self.0.format_value()
    }
}

impl ScalarSetting for ServerEvent {
    fn describe_type() -> String {
        "a string, or a map with `data` and optionally `event`, `id` and `delay`".into()
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        let Some(fields) = value.as_object() else {
            return Some(Self { data: value.as_str()?.into(), ..Self::default() });
        };
        let parse_line = |value| {
            let Text(text) = Text::parse(value, base_directory)?;
            (!text.is_empty() && !text.contains(['\r', '\n', '\0'])).then_some(text)
        };
        let data = fields.get("data")?;
        let data = data.as_str().map_or_else(|| data.to_string(), Into::into);
        let mut event = Self { data, ..Self::default() };
        for (key, value) in fields {
            match key.as_str() {
                "data" => {}
                "event" => event.name = Some(parse_line(value)?),
                "id" => event.id = Some(parse_line(value)?),
                "delay" => event.delay = Some(Duration::parse(value, base_directory)?),
                _ => return None,
            }
        }
        Some(event)
    }

    fn format_value(&self) -> String {
        self.data.format_value()
    }
}

impl Setting for Option<HttpAuth> {
    fn assign(&mut self, value: &Value, base_directory: &Path) -> Result<(), ConfigError> {
        let is_complete = |auth: &HttpAuth| {
            [&auth.username, &auth.password]
                .iter()
                .all(|part| part.is_some() != auth.bearer.is_some())
        };
        *self = parse_optional_group(value, base_directory, AUTH_TYPE, is_complete)?;
        Ok(())
    }

    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc> {
        describe_optional_group::<HttpAuth>(key, AUTH_TYPE, doc)
    }
}
