//! The URL patterns of `mock` and of options, and the site of a URL.

use url::{Host, Position, Url};
use wildmatch::WildMatchPattern;

/// Whether `pattern` matches all of `text`. `*` is the only wildcard, because `?` is literal in a URL.
pub fn matches_wildcard(pattern: &str, text: &str) -> bool {
    WildMatchPattern::<'*', '\0'>::new(pattern).matches(text)
}

/// `pattern` may match the whole URL or its path, each with or without the query.
pub fn matches_url(pattern: &str, url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let matches = |text: &str| matches_wildcard(pattern, text);
    let matches_path = |path: &str| matches(path) || path.strip_prefix('/').is_some_and(matches);
    [Position::AfterPath, Position::AfterQuery]
        .into_iter()
        .any(|end| matches(&url[..end]) || matches_path(&url[Position::BeforePath..end]))
}

/// Returns a regular expression, for code in the browser, that accepts the URLs of [`matches_url`].
pub fn build_url_regex(pattern: &str) -> String {
    let literals: Vec<_> = pattern.split('*').map(regex::escape).collect();
    let separator = if pattern.starts_with('/') { "" } else { "/" };
    format!(r"^(?:[a-z]+://[^/]*{separator})?{}(?:[?#].*)?$", literals.join(".*"))
}

/// Returns the registrable domain of an HTTP URL, or its host if it has none.
pub fn get_site(url: &Url) -> Option<String> {
    Some(match url.host().filter(|_| matches!(url.scheme(), "http" | "https"))? {
        Host::Domain(domain) => psl::domain_str(domain).unwrap_or(domain).into(),
        address => address.to_string(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pattern_matches_the_url_or_its_path() {
        let url = "http://127.0.0.1:8000/api/items?page=2#top";
        let check_pattern = |pattern: &str, expected: bool| {
            assert_eq!(matches_url(pattern, url), expected, "{pattern}");
            let regex =
                regex::bytes::RegexBuilder::new(&build_url_regex(pattern)).unicode(false).build();
            assert_eq!(regex.unwrap().is_match(url.as_bytes()), expected, "{pattern}");
        };
        for pattern in [
            "/api/items",
            "api/items",
            "**/api/items",
            "/api/*",
            "*/items?page=2",
            "http://*/api/items",
        ] {
            check_pattern(pattern, true);
        }
        for pattern in ["/api", "/items", "/api/items?page=3", "/api/item?", "8000/api/items"] {
            check_pattern(pattern, false);
        }
    }
}
