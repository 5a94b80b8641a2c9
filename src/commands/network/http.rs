//! `http`: sends a request from the script, for setup and verification.
//!
//! It follows redirects itself, because each hop has its own cookies, credentials and extra headers.

use std::collections::BTreeMap;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, LOCATION, SET_COOKIE};
use reqwest::{Client, Method, Proxy, StatusCode, redirect};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::cookie_jar::{format_cookie_header, parse_set_cookie};
use super::messages::{Headers, convert_headers, format_response, reject_conflicts};
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::navigate::resolve_url;
use crate::commands::session::Session;
use crate::config::{
    CERTIFICATE_HINT, Credentials, HttpAuth, HttpOptions, NetworkOptions, NetworkPolicy, Text,
};
use crate::deadline::get_instant_after;
use crate::error::{Error, Result, format_root_cause};
use crate::url_pattern::matches_wildcard;

const MAX_BODY_BYTES: usize = 64 << 20;
const MAX_REDIRECT_COUNT: usize = 10;

/// One hop of a request.
struct Request {
    method: Method,
    url: Url,
    /// Those that the call sets.
    headers: Headers,
    body: Option<String>,
}

struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

/// Returns `{ status, headers, body, json }`, also for an error status.
pub fn send_request(
    session: &mut Session,
    context: &CallContext,
    method: &str,
    url: &str,
    options: &HttpOptions,
) -> Result<Value> {
    session.run_step(context, Command::Http, &format!("{method} {url}"), |session| {
        let url = resolve_url(session, context, url)?;
        let mut request = Request::from_options(context, method, url, options)?;
        let policy = session.drivers.build_network_policy(context)?;
        session.wait_for_previous_action(context)?;
        let expiry = get_instant_after(options.timeout);
        for _ in 0..=MAX_REDIRECT_COUNT {
            let mut headers = build_default_headers(&policy, &request.url);
            if options.cookies {
                let cookies =
                    session.drivers.get_network(context)?.get_cookies(context.limits())?;
                let header = format_cookie_header(cookies, &request.url);
                headers.extend(header.map(|value| ("cookie".into(), value)));
            }
            let response = session.drivers.record_during(context, |_| {
                request.send(context, &policy.options, headers, expiry)
            })?;
            for header in response.headers.get_all(SET_COOKIE).iter().filter(|_| options.cookies) {
                let text = String::from_utf8_lossy(header.as_bytes());
                if let Some(cookie) = parse_set_cookie(&text, &request.url) {
                    session.drivers.get_network(context)?.set_cookie(&cookie, context.limits())?;
                }
            }
            match response.find_redirect_url(&request.url).filter(|_| options.follow_redirects) {
                Some(url) => request.redirect_to(url, response.status),
                None => return Ok(response.to_json()),
            }
        }
        let url = request.url;
        Err(Error::app(format!("The request to {url} failed: too many redirects.")))
    })
}

impl Request {
    fn from_options(
        context: &CallContext,
        method: &str,
        mut url: Url,
        options: &HttpOptions,
    ) -> Result<Self> {
        let HttpOptions { body, json, form, query, auth, .. } = options;
        let method = Method::from_bytes(method.to_uppercase().as_bytes())
            .map_err(|_| Error::script(format!("{method:?} is not an HTTP method.")))?;
        reject_conflicts(&[
            ("body", body.is_some()),
            ("json", json.is_some()),
            ("form", form.is_some()),
        ])?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(iter_pairs(query));
        }
        let mut headers = convert_headers(&options.headers)?;
        headers.iter().for_each(|(name, value)| context.secrets().add_header(name, value));
        headers
            .extend(auth.as_ref().map(|auth| ("authorization".into(), format_auth(context, auth))));
        let typed_body = match (json, form) {
            (Some(json), _) => Some(("application/json", json.to_string())),
            (_, Some(form)) => Some((
                "application/x-www-form-urlencoded",
                form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(iter_pairs(form))
                    .finish(),
            )),
            _ => None,
        };
        if let Some((content_type, _)) = typed_body {
            headers.entry("content-type".into()).or_insert(content_type.into());
        }
        let body = typed_body.map(|(_, text)| text).or(body.clone());
        Ok(Self { method, url, headers, body })
    }

    /// The request's own headers override `default_headers`.
    fn send(
        &self,
        context: &CallContext,
        options: &NetworkOptions,
        mut default_headers: Headers,
        expiry: Instant,
    ) -> Result<Response> {
        let url = &self.url;
        default_headers.extend(self.headers.clone());
        let response = async {
            let timeout = expiry.saturating_duration_since(Instant::now());
            let client = build_client(options, url)?;
            let mut request = client.request(self.method.clone(), url.clone()).timeout(timeout);
            for (name, value) in default_headers {
                request = request.header(name, value);
            }
            if let Some(body) = self.body.clone() {
                request = request.body(body);
            }
            read_response(request.send().await?).await
        };
        let response = context.config().runtime.block_on(context.deadline(), response)?;
        response.map_err(|cause| convert_error(options, url, &cause))?.ok_or_else(|| {
            Error::app(format!("The response from {url} exceeds the limit of 64 MiB."))
        })
    }

    fn redirect_to(&mut self, url: Url, status: StatusCode) {
        let becomes_get = match status {
            StatusCode::SEE_OTHER => self.method != Method::HEAD,
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => self.method == Method::POST,
            _ => false,
        };
        if becomes_get {
            (self.method, self.body) = (Method::GET, None);
            self.headers.retain(|name, _| !name.starts_with("content-"));
        }
        if url.origin() != self.url.origin() {
            let origin_headers = ["authorization", "cookie", "host", "proxy-authorization"];
            self.headers.retain(|name, _| !origin_headers.contains(&name.as_str()));
        }
        self.url = url;
    }
}

impl Response {
    fn find_redirect_url(&self, request_url: &Url) -> Option<Url> {
        let is_redirect = matches!(self.status.as_u16(), 301..=303 | 307 | 308);
        let location = self.headers.get(LOCATION).filter(|_| is_redirect)?;
        request_url.join(&String::from_utf8_lossy(location.as_bytes())).ok()
    }

    fn to_json(&self) -> Value {
        let join_values = |name| {
            let values = self.headers.get_all(name).iter();
            values
                .map(|value| String::from_utf8_lossy(value.as_bytes()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let headers =
            self.headers.keys().map(|name| (name.to_string(), join_values(name))).collect();
        format_response(self.status.as_u16(), &headers, &self.body)
    }
}

fn iter_pairs(map: &BTreeMap<String, Text>) -> impl Iterator<Item = (&String, &String)> {
    map.iter().map(|(name, Text(value))| (name, value))
}

/// Returns the `Authorization` header for `auth`, and registers its credential as a secret.
fn format_auth(context: &CallContext, auth: &HttpAuth) -> String {
    let credentials = Credentials::new(&auth.username, &auth.password);
    let token = auth.bearer.as_ref().map(|Text(token)| token);
    context.secrets().add_password(token.unwrap_or(&credentials.password));
    token.map_or_else(|| format_basic_auth(&credentials), |token| format!("Bearer {token}"))
}

fn format_basic_auth(Credentials { username, password }: &Credentials) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}")))
}

/// The headers that `extra_headers` and `http_credentials` add to a request to `url`.
fn build_default_headers(policy: &NetworkPolicy, url: &Url) -> Headers {
    // Credentials in the URL take precedence.
    let credentials = policy.get_credentials(url).filter(|_| url.username().is_empty());
    let header = credentials.map(|found| ("authorization".into(), format_basic_auth(&found)));
    header.into_iter().chain(policy.get_extra_headers(url)).collect()
}

/// Returns `None` if the `proxy` option is unset, or is bypassed for `url`.
fn find_proxy_origin(options: &NetworkOptions, url: &Url) -> Option<String> {
    let host = url.host_str().unwrap_or_default();
    let is_bypassed = options.proxy.bypass.iter().any(|pattern| matches_wildcard(pattern, host));
    options.proxy.get_origin().filter(|_| !is_bypassed)
}

fn build_client(options: &NetworkOptions, url: &Url) -> reqwest::Result<Client> {
    let builder = Client::builder()
        .redirect(redirect::Policy::none())
        .tls_danger_accept_invalid_certs(options.ignore_https_errors);
    match find_proxy_origin(options, url) {
        Some(origin) => builder.proxy(match options.proxy.get_credentials() {
            Some(found) => Proxy::all(origin)?.basic_auth(&found.username, &found.password),
            None => Proxy::all(origin)?,
        }),
        None if options.proxy.server.is_some() => builder.no_proxy(),
        None if !crate::runtime::is_loopback(url) => builder,
        // Loading the system's certificates takes longer than a local request.
        None if url.scheme() == "http" => builder.no_proxy().tls_certs_only([]),
        None => builder.no_proxy(),
    }
    .build()
}

/// Returns `None` if the body exceeds `MAX_BODY_BYTES`.
async fn read_response(mut response: reqwest::Response) -> reqwest::Result<Option<Response>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BODY_BYTES {
            return Ok(None);
        }
    }
    Ok(Some(Response { status: response.status(), headers: response.headers().clone(), body }))
}

fn convert_error(options: &NetworkOptions, url: &Url, error: &reqwest::Error) -> Error {
    let cause = format_root_cause(error);
    if error.is_builder() {
        return Error::script(format!("Cannot build the request to {url}: {cause}."));
    }
    let hint = if cause.contains("invalid peer certificate") { CERTIFICATE_HINT } else { "" };
    let route =
        find_proxy_origin(options, url).map(|origin| format!(" through the proxy {origin}"));
    Error::app(format!("The request to {url}{} failed: {cause}{hint}.", route.unwrap_or_default()))
}
