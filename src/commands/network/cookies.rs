//! Reading, setting and deleting the browser's cookies.

use jiff::Timestamp;
use url::Url;

use super::cookie_jar::matches_cookie;
use super::idle::wait_unless_idle;
use super::messages::reject_conflicts;
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::navigate::resolve_url;
use crate::commands::session::Session;
use crate::config::CookieOptions;
use crate::driver::{Cookie, Wait};
use crate::error::{Error, Result};

/// Returns the cookies that a request to `url` carries, or all cookies, sorted by name.
pub fn get_cookies(
    session: &mut Session,
    context: &CallContext,
    url: Option<&str>,
) -> Result<Vec<Cookie>> {
    session.run_step(context, Command::GetCookies, url.unwrap_or_default(), |session| {
        let url = url.map(|url| resolve_url(session, context, url)).transpose()?;
        wait_unless_idle(session, context, Wait::Settled)?;
        let mut cookies = session.drivers.get_network(context)?.get_cookies(context.limits())?;
        cookies.retain(|cookie| url.as_ref().is_none_or(|url| matches_cookie(cookie, url)));
        cookies.sort_by_key(|cookie| {
            (cookie.name.clone(), cookie.domain.clone(), cookie.path.clone())
        });
        cookies.iter().for_each(|cookie| context.secrets().add_cookie(&cookie.name, &cookie.value));
        Ok(cookies)
    })
}

/// Fails if the browser does not store the cookie.
pub fn set_cookie(
    session: &mut Session,
    context: &CallContext,
    options: &CookieOptions,
) -> Result<()> {
    let (Some(name), Some(value)) = (&options.name, &options.value) else {
        return Err(Error::script("The cookie of `set_cookie` needs a `name` and a `value`."));
    };
    context.secrets().add_cookie(name, &value.0);
    session.run_step(context, Command::SetCookie, name, |session| {
        reject_conflicts(&[("url", options.url.is_some()), ("domain", options.domain.is_some())])?;
        wait_unless_idle(session, context, Wait::Ready)?;
        let domain = match &options.domain {
            Some(domain) => domain.to_lowercase(),
            None => find_cookie_host(session, context, options.url.as_deref())?,
        };
        let cookie = Cookie {
            name: name.clone(),
            value: value.0.clone(),
            domain,
            path: options.path.clone(),
            expires: options.expires,
            http_only: options.http_only,
            secure: options.secure,
            same_site: options.same_site.map(|mode| mode.as_str().into()),
        };
        let mut network = session.drivers.get_network(context)?;
        network.set_cookie(&cookie, context.limits())?;
        let now = Timestamp::now().as_second().unsigned_abs();
        let is_stored = network.get_cookies(context.limits())?.iter().any(|stored| {
            (&stored.name, &stored.value, &stored.path) == (name, &cookie.value, &cookie.path)
                && stored.domain.trim_start_matches('.') == cookie.domain.trim_start_matches('.')
        });
        if is_stored || cookie.expires.is_some_and(|expires| expires <= now) {
            return Ok(());
        }
        Err(Error::script(format!("The browser rejected the cookie {name:?}.")).with_help(
            "A name or value cannot contain `;`, a `domain` has no scheme or port, and \
             `same_site: \"None\"` and the prefixes `__Secure-` and `__Host-` need `secure: true`.",
        ))
    })
}

/// Deletes the cookies called `name`, or all cookies.
pub fn clear_cookies(
    session: &mut Session,
    context: &CallContext,
    name: Option<&str>,
) -> Result<()> {
    session.run_step(context, Command::ClearCookies, name.unwrap_or_default(), |session| {
        wait_unless_idle(session, context, Wait::Ready)?;
        session.drivers.get_network(context)?.clear_cookies(name, context.limits())
    })
}

/// Returns the host of `url`. The default is the current page, and then `base_url`.
fn find_cookie_host(
    session: &mut Session,
    context: &CallContext,
    url: Option<&str>,
) -> Result<String> {
    let get_host = |url: Url| Some(url.host_str()?.to_owned());
    let host = match url {
        Some(url) => get_host(resolve_url(session, context, url)?),
        None => {
            let tabs = session.drivers.get_page(context)?.list_tabs(context.limits())?;
            let page_url =
                tabs.iter().find(|tab| tab.current).and_then(|tab| Url::parse(&tab.url).ok());
            let base_url = session.drivers.get_base_url(context)?;
            page_url.into_iter().chain(base_url).find_map(get_host)
        }
    };
    host.ok_or_else(|| {
        Error::script("The cookie of `set_cookie` has no host.")
            .with_help("Give it an HTTP `url` or a `domain`, or open an HTTP page first.")
    })
}
