//! Options that apply to the page's requests and to `http`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderName, HeaderValue};
use serde_json::Value;
use url::{Origin, Url};

use super::error::ConfigError;
use super::macros::options;
use super::setting::{OptionDoc, ScalarSetting, Setting, Text};
use crate::secret::Secrets;

options! {
    pub struct NetworkOptions {
        /// The credentials for HTTP authentication, for the page and for `http`.
        http_credentials: Option<HttpCredentials> = None,
        /// Headers that are added to the requests to `base_url`'s site, for the page and for `http`.
        /// A key that is an origin, such as `"https://api.example.com"`, has a map of headers for that origin.
        extra_headers: ExtraHeaders = ExtraHeaders::default(),
        /// Whether the page and `http` accept an invalid TLS certificate, such as a self-signed one.
        ignore_https_errors: bool = false,
        /// The HTTP proxy for the page and for `http`.
        proxy: ProxyOptions = ProxyOptions::default(),
        /// Slows the page's network.
        network_throttling: Option<Throttling> = None,
    }
}

options! {
    pub struct HttpCredentials {
        /// The user name.
        username: Option<Text> = None,
        /// The password. It is redacted like a typed password.
        password: Option<Text> = None,
        /// The only origin that receives the credentials. Defaults to every origin of `base_url`'s site.
        origin: Option<HttpOrigin> = None,
    }
}

options! {
    pub struct ProxyOptions or server {
        /// The proxy's address. It also receives the requests to loopback addresses.
        server: Option<ProxyUrl> = None,
        /// The user name for the proxy. Defaults to that in the URL of `server`.
        username: Option<Text> = None,
        /// The password for the proxy. Defaults to that in the URL of `server`.
        password: Option<Text> = None,
        /// The hosts that are reached directly, such as `"localhost"` or `"*.example.com"`.
        bypass: Vec<String> = Vec::new(),
    }
}

options! {
    pub struct Throttling {
        /// The minimum time from a request to its response.
        latency: Duration = Duration::ZERO,
        /// The download rate, in kilobits per second.
        download_kbps: Option<NonZeroU32> = None,
        /// The upload rate, in kilobits per second.
        upload_kbps: Option<NonZeroU32> = None,
    }
}

/// Follows the cause of a certificate error in its message.
pub const CERTIFICATE_HINT: &str = " (`ignore_https_errors` accepts the certificate)";

/// Each name with its latency in milliseconds, and its download and upload rates.
const THROTTLING_PRESETS: [(&str, u64, u32, u32); 3] =
    [("3g", 2000, 400, 400), ("slow-4g", 560, 1440, 675), ("fast-4g", 165, 8100, 1350)];
const THROTTLING_TYPE: &str = r#""3g", "slow-4g", "fast-4g" or a map"#;
const PROXY_URL_TYPE: &str = r#"an http or https URL, such as "http://localhost:3128""#;
const CREDENTIALS_TYPE: &str = "a map with `username` and `password`";
const HEADERS_TYPE: &str = "a map of header names to values, or of origins to such maps";

/// A user name and a password.
#[derive(Clone)]
pub struct Credentials {
    pub username: String,
    pub password: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ProxyUrl(pub Url);

#[derive(Debug, Clone, PartialEq)]
pub struct HttpOrigin(pub Origin);

/// Each header with its origin. Without one, it is for `base_url`'s site. Names are in lowercase.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ExtraHeaders(pub Vec<(Option<HttpOrigin>, String, String)>);

impl NetworkOptions {
    pub fn register_secrets(&self, secrets: &Secrets) {
        let password = self.http_credentials.as_ref().and_then(|item| item.password.clone());
        let proxy_password = self.proxy.get_credentials().map(|item| item.password);
        for password in password.map(|text| text.0).into_iter().chain(proxy_password) {
            secrets.add_password(&password);
        }
        for (_, name, value) in &self.extra_headers.0 {
            secrets.add_header(name, value);
        }
    }
}

impl Credentials {
    pub fn new(username: &Option<Text>, password: &Option<Text>) -> Self {
        let get_text = |text: &Option<Text>| text.clone().map(|text| text.0).unwrap_or_default();
        Self { username: get_text(username), password: get_text(password) }
    }
}

impl ProxyOptions {
    pub fn get_credentials(&self) -> Option<Credentials> {
        let ProxyUrl(url) = self.server.as_ref()?;
        let decode = |text| Some(Text(percent_decode_str(text).decode_utf8_lossy().into()));
        let username = self.username.clone().or_else(|| decode(url.username()));
        let password = self.password.clone().or_else(|| decode(url.password()?));
        Some(Credentials::new(&username, &password)).filter(|found| !found.username.is_empty())
    }

    /// The address of `server` without its credentials.
    pub fn get_origin(&self) -> Option<String> {
        self.server.as_ref().map(|ProxyUrl(url)| url.origin().ascii_serialization())
    }
}

/// Returns the reason why `name` and `value` are not a valid header, without quoting `value`.
pub fn find_header_error(name: &str, value: &str) -> Option<String> {
    if HeaderName::from_bytes(name.as_bytes()).is_err() {
        return Some(format!("has the invalid header name {name:?}"));
    }
    let is_invalid = HeaderValue::from_bytes(value.as_bytes()).is_err();
    is_invalid.then(|| format!("has a line break or a control character in the header {name:?}"))
}

fn parse_http_url(value: &Value) -> Option<Url> {
    Url::parse(value.as_str()?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Not a `ScalarSetting`, whose error message would include the URL's credentials.
impl Setting for Option<ProxyUrl> {
    fn assign(&mut self, value: &Value, _: &Path) -> Result<(), ConfigError> {
        *self = parse_http_url(value).map(ProxyUrl);
        match self.is_some() || value.is_null() {
            true => Ok(()),
            false => Err(ConfigError::new(format!("must be {PROXY_URL_TYPE}"))),
        }
    }

    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc> {
        let (key, expected_type, doc) = (key.into(), PROXY_URL_TYPE.into(), doc.into());
        vec![OptionDoc { key, expected_type, default: String::new(), doc }]
    }
}

impl ScalarSetting for HttpOrigin {
    fn describe_type() -> String {
        "an origin without a path, such as \"https://api.example.com\"".into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        let url = parse_http_url(value)?;
        (url.path() == "/").then(|| Self(url.origin()))
    }

    fn format_value(&self) -> String {
        self.0.ascii_serialization().format_value()
    }
}

/// Returns the reference rows of a group that is unset by default.
pub(super) fn describe_optional_group<T: Setting + Default>(
    key: &str,
    expected_type: &str,
    doc: &str,
) -> Vec<OptionDoc> {
    let mut docs = T::default().describe(key, doc);
    docs[0].expected_type = expected_type.into();
    docs
}

/// Parses a group that replaces the previous layer's. The error does not quote `value`, which may
/// contain a password.
pub(super) fn parse_optional_group<T: Setting + Default>(
    value: &Value,
    base_directory: &Path,
    expected_type: &str,
    is_complete: fn(&T) -> bool,
) -> Result<Option<T>, ConfigError> {
    let mut group = T::default();
    if value.is_object() {
        group.assign(value, base_directory)?;
    }
    match value {
        Value::Null => Ok(None),
        Value::Object(_) if is_complete(&group) => Ok(Some(group)),
        _ => Err(ConfigError::new(format!("must be {expected_type}"))),
    }
}

impl Setting for Option<HttpCredentials> {
    fn assign(&mut self, value: &Value, base_directory: &Path) -> Result<(), ConfigError> {
        let is_complete =
            |group: &HttpCredentials| group.username.is_some() && group.password.is_some();
        *self = parse_optional_group(value, base_directory, CREDENTIALS_TYPE, is_complete)?;
        Ok(())
    }

    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc> {
        describe_optional_group::<HttpCredentials>(key, CREDENTIALS_TYPE, doc)
    }
}

impl Setting for Option<Throttling> {
    fn assign(&mut self, value: &Value, base_directory: &Path) -> Result<(), ConfigError> {
        *self = match THROTTLING_PRESETS.into_iter().find(|(name, ..)| value == name) {
            Some((_, latency, download, upload)) => Some(Throttling {
                latency: Duration::from_millis(latency),
                download_kbps: NonZeroU32::new(download),
                upload_kbps: NonZeroU32::new(upload),
            }),
            None => parse_optional_group(value, base_directory, THROTTLING_TYPE, |_| true)?,
        };
        Ok(())
    }

    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc> {
        describe_optional_group::<Throttling>(key, THROTTLING_TYPE, doc)
    }
}

/// Not a `ScalarSetting`, whose error message would include the values.
impl Setting for ExtraHeaders {
    fn assign(&mut self, value: &Value, base_directory: &Path) -> Result<(), ConfigError> {
        let build_type_error = || ConfigError::new(format!("must be {HEADERS_TYPE}"));
        let entries = Option::<BTreeMap<String, Value>>::parse(value, base_directory);
        let mut headers = Vec::new();
        for (key, value) in entries.ok_or_else(build_type_error)?.unwrap_or_default() {
            let origin = HttpOrigin::parse(&key.as_str().into(), base_directory);
            let map = if origin.is_some() { value } else { [(key, value)].into_iter().collect() };
            let map = BTreeMap::<String, Text>::parse(&map, base_directory);
            for (name, Text(value)) in map.ok_or_else(build_type_error)? {
                if let Some(reason) = find_header_error(&name, &value) {
                    return Err(ConfigError::new(reason));
                }
                headers.push((origin.clone(), name.to_lowercase(), value));
            }
        }
        // A named origin's header overrides the site's.
        headers.sort_by_key(|(origin, ..)| origin.is_some());
        self.0 = headers;
        Ok(())
    }

    fn describe(&self, key: &str, doc: &str) -> Vec<OptionDoc> {
        let (key, expected_type, doc) = (key.into(), HEADERS_TYPE.into(), doc.into());
        vec![OptionDoc { key, expected_type, default: "#{}".into(), doc }]
    }
}
