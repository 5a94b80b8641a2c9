//! Selects the browser's cookies for a URL, and parses the cookies of a response, as RFC 6265 does.

use std::cmp::Reverse;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use url::Url;

use crate::driver::Cookie;
use crate::url_pattern::get_site;

/// Whether a request to `url` carries `cookie`.
pub fn matches_cookie(cookie: &Cookie, url: &Url) -> bool {
    let matches_path = url
        .path()
        .strip_prefix(&cookie.path)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || cookie.path.ends_with('/'));
    let is_secure = url.scheme() == "https" || crate::runtime::is_loopback(url);
    matches_domain(&cookie.domain, url) && matches_path && (is_secure || !cookie.secure)
}

/// Returns `None` if none of `cookies` is for `url`.
pub fn format_cookie_header(mut cookies: Vec<Cookie>, url: &Url) -> Option<String> {
    cookies.retain(|cookie| matches_cookie(cookie, url));
    cookies.sort_by_key(|cookie| Reverse(cookie.path.len()));
    let pairs: Vec<_> =
        cookies.iter().map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect();
    (!pairs.is_empty()).then(|| pairs.join("; "))
}

/// Returns `None` if `header` is malformed, or if `url` may not set a cookie for its `Domain`.
pub fn parse_set_cookie(header: &str, url: &Url) -> Option<Cookie> {
    let mut parts = header.split(';');
    let (name, value) = parts.next()?.split_once('=')?;
    let directory = url.path().rsplit_once('/').map_or("", |(directory, _)| directory);
    let mut cookie = Cookie {
        name: name.trim().into(),
        value: value.trim().into(),
        domain: url.host_str()?.into(),
        path: if directory.is_empty() { "/" } else { directory }.into(),
        ..Cookie::default()
    };
    let (mut max_age, mut expires) = (None, None);
    for part in parts {
        let (key, value) = part.split_once('=').unwrap_or((part, ""));
        match (key.trim().to_lowercase().as_str(), value.trim()) {
            // An IP address has no subdomains.
            ("domain", domain) if !domain.is_empty() => {
                let prefix = if url.domain().is_some() { "." } else { "" };
                cookie.domain =
                    format!("{prefix}{}", domain.trim_start_matches('.').to_lowercase());
            }
            ("path", path) if path.starts_with('/') => cookie.path = path.into(),
            ("max-age", seconds) => max_age = seconds.parse::<i64>().ok(),
            ("expires", date) => expires = parse_date(date),
            ("httponly", _) => cookie.http_only = true,
            ("secure", _) => cookie.secure = true,
            ("samesite", mode) => {
                let mut modes = ["Strict", "Lax", "None"].into_iter();
                cookie.same_site =
                    modes.find(|known| known.eq_ignore_ascii_case(mode)).map(Into::into);
            }
            _ => {}
        }
    }
    let max_age = max_age
        .map(|age| if age > 0 { Timestamp::now().as_second().saturating_add(age) } else { 0 });
    cookie.expires = max_age.or(expires).map(|seconds| seconds.try_into().unwrap_or_default());
    let is_within_site = cookie.domain.ends_with(&get_site(url)?);
    (is_within_site && matches_domain(&cookie.domain, url)).then_some(cookie)
}

/// `domain` includes its subdomains if it starts with a dot.
fn matches_domain(domain: &str, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == domain || domain.starts_with('.') && format!(".{host}").ends_with(domain)
}

/// Returns seconds since 1970. Servers also write `01-Jan-1970`, and a weekday that does not match.
fn parse_date(text: &str) -> Option<i64> {
    let date = text.rsplit(',').next()?.trim().replacen('-', " ", 2).replace("UTC", "GMT");
    DateTimeParser::new().parse_timestamp(date).ok().map(Timestamp::as_second)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_cookie(header: &str) -> Option<Cookie> {
        parse_set_cookie(header, &Url::parse("https://www.shop.co.uk/account/login").unwrap())
    }

    #[test]
    fn cookie_is_sent_only_within_its_scope() {
        for (header, url, expected) in [
            ("id=1", "https://www.shop.co.uk/account", true),
            ("id=1", "https://www.shop.co.uk/accounts", false),
            ("id=1; Path=/", "https://api.www.shop.co.uk/", false),
            ("id=1; path=/; Domain=Shop.co.uk", "http://api.shop.co.uk/", true),
            ("id=1; Path=/; Domain=.shop.co.uk", "https://myshop.co.uk/", false),
            ("id=1; Path=/; Secure", "http://www.shop.co.uk/", false),
        ] {
            let (cookie, url) = (parse_cookie(header).unwrap(), Url::parse(url).unwrap());
            assert_eq!(matches_cookie(&cookie, &url), expected, "{header} {url}");
        }
    }

    #[test]
    fn cookie_for_another_domain_is_rejected() {
        for header in ["id=1; Domain=co.uk", "id=1; Domain=api.shop.co.uk", "id"] {
            assert!(parse_cookie(header).is_none(), "{header}");
        }
    }

    #[test]
    fn max_age_overrides_expires() {
        for (attributes, expected) in [
            ("", None),
            ("Expires=Thu, 01 Jan 1970 00:01:00 GMT", Some(60)),
            ("expires=Thursday, 01-Jan-1970 00:01:00 UTC", Some(60)),
            ("Max-Age=0; Expires=Fri, 01 Jan 2100 00:00:00 GMT", Some(0)),
        ] {
            let cookie = parse_cookie(&format!("id=1; {attributes}")).unwrap();
            assert_eq!(cookie.expires, expected, "{attributes}");
        }
    }
}
