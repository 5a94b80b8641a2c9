//! Reads and writes a browser context's cookies, which a backend has in the format of a saved state.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::BrowserContext;
use crate::deadline::Deadline;
use crate::driver::Cookie;
use crate::error::{Result, map_to_infrastructure_error};

/// An expiry time in the past. Zero would mean a session cookie.
const EXPIRED_TIME: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredCookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    /// Meaningless if `session` is set.
    expires: Option<f64>,
    session: bool,
    http_only: bool,
    secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
}

pub fn get_cookies(context: &BrowserContext, deadline: &Deadline) -> Result<Vec<Cookie>> {
    let values = context.browser().get_cookies(context.id()).wait(deadline)?;
    let stored: Vec<StoredCookie> = serde_json::from_value(values.into())
        .map_err(map_to_infrastructure_error("parse the browser's cookies"))?;
    let convert = |stored: StoredCookie| Cookie {
        expires: stored.expires.filter(|_| !stored.session).map(|seconds| seconds as u64),
        name: stored.name,
        value: stored.value,
        domain: stored.domain,
        path: stored.path,
        http_only: stored.http_only,
        secure: stored.secure,
        same_site: stored.same_site,
    };
    Ok(stored.into_iter().map(convert).collect())
}

pub fn set_cookie(context: &BrowserContext, cookie: &Cookie, deadline: &Deadline) -> Result<()> {
    let Cookie { name, value, domain, path, expires, http_only, secure, same_site } =
        cookie.clone();
    let (session, expires) =
        (expires.is_none(), expires.map(|seconds| seconds.max(EXPIRED_TIME) as f64));
    let stored =
        StoredCookie { name, value, domain, path, expires, session, http_only, secure, same_site };
    let pending = context.browser().set_cookies(context.id(), vec![json!(stored)]);
    pending.wait_for_response(deadline).map(drop)
}

pub fn clear_cookies(
    context: &BrowserContext,
    name: Option<&str>,
    deadline: &Deadline,
) -> Result<()> {
    let mut cookies = context.browser().get_cookies(context.id()).wait(deadline)?;
    cookies.retain(|cookie| name.is_none_or(|name| cookie["name"] == name));
    for cookie in &mut cookies {
        (cookie["expires"], cookie["session"]) = (EXPIRED_TIME.into(), false.into());
    }
    context.browser().set_cookies(context.id(), cookies).wait(deadline)
}
