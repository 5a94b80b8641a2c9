//! The URLs that the agent may visit.

use url::{Position, Url};

use crate::url_pattern::matches_wildcard;

#[derive(Clone, Default)]
pub struct DomainAllowlist {
    /// `host` or `host:port` patterns from `allowed_domains`.
    host_patterns: Vec<String>,
    /// The start URL, the base URL and the URLs in the task's text.
    app_urls: Vec<Url>,
}

impl DomainAllowlist {
    pub fn new(allowed_domains: &[String], app_urls: Vec<Url>) -> Self {
        let extract_host = |entry: &String| {
            let entry = entry.split_once("://").map_or(entry.as_str(), |(_, rest)| rest);
            entry.split('/').next().unwrap_or_default().trim().to_lowercase()
        };
        Self { host_patterns: allowed_domains.iter().map(extract_host).collect(), app_urls }
    }

    /// Whether the agent may `open` `url`.
    pub fn is_allowed(&self, url: &Url) -> bool {
        match (url.scheme(), url.host_str()) {
            ("http" | "https", Some(host)) => {
                let host_and_port = format!("{host}:{}", url.port_or_known_default().unwrap_or(0));
                let matches_host = |pattern: &String| {
                    matches_wildcard(pattern, host) || matches_wildcard(pattern, &host_and_port)
                };
                let is_same_host =
                    |app_url: &Url| (app_url.host(), app_url.port()) == (url.host(), url.port());
                self.host_patterns.iter().any(matches_host)
                    || self.app_urls.iter().any(is_same_host)
            }
            // For a `file:` app, only HTML files under its directory are allowed.
            ("file", _) => {
                let is_in_app_directory = |app_url: &Url| {
                    let directory = app_url.join(".");
                    directory.is_ok_and(|directory| url.as_str().starts_with(directory.as_str()))
                };
                (url.path().ends_with(".html") || url.path().ends_with(".htm"))
                    && self.app_urls.iter().any(is_in_app_directory)
            }
            _ => false,
        }
    }

    /// Whether a link to `url`, or a page at `url`, is outside the allowlist. `mailto:` links and
    /// blank tabs are not.
    pub fn is_external(&self, url: &Url) -> bool {
        let is_same_page =
            |app_url: &Url| app_url[..Position::AfterPath] == url[..Position::AfterPath];
        matches!(url.scheme(), "http" | "https" | "file" | "chrome-error")
            && !self.is_allowed(url)
            && !self.app_urls.iter().any(is_same_page)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_hosts_and_app_pages_are_allowed() {
        let parse_url = |text| Url::parse(text).unwrap();
        let app_urls = ["http://localhost:3000/", "file:///app/index.html"].map(parse_url);
        let allowed_domains = ["*.pay.test".into(), "https://Docs.test/a".into()];
        let allowlist = DomainAllowlist::new(&allowed_domains, app_urls.into());
        for (url, expected) in [
            ("http://localhost:3000/cart", true),
            ("https://eu.pay.test/", true),
            ("http://docs.test:81/", true),
            ("file:///app/cart.html", true),
            ("http://localhost:3001/", false),
            ("https://eu.pay.test.other.test/", false),
            ("https://docs.test@other.test/", false),
            ("file:///app/.env", false),
            ("file:///app/../other.html", false),
            ("javascript:alert(1)", false),
        ] {
            assert_eq!(allowlist.is_allowed(&parse_url(url)), expected, "{url}");
        }
    }
}
