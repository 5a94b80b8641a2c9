//! The credentials in a URL.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::bytes::Regex;

/// A password, or an HTTP user name without one, which is a token if it is long enough.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)://[^\s/?#"`:]*:([^\s/?#"`]+)@|\b(?:http|ws)s?://([^\s/?#"`:@]{8,})@"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Returns the byte range of the credential of each URL in `text`, in order.
pub fn find_credential_ranges(text: &str) -> Vec<Range<usize>> {
    if !text.contains('@') || !text.contains("://") {
        return Vec::new();
    }
    let matches = CREDENTIAL.captures_iter(text.as_bytes());
    matches.filter_map(|captures| Some(captures.get(1).or(captures.get(2))?.range())).collect()
}

/// Returns the decoded credential of each URL in `text`.
pub fn find_credentials(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let ranges = find_credential_ranges(text).into_iter();
    ranges.map(|range| percent_decode_str(&text[range]).decode_utf8_lossy())
}

/// Whether `name`, of a header or a query parameter, suggests that its value is a credential.
pub fn is_credential_name(name: &str) -> bool {
    let name = name.to_lowercase();
    ["token", "key", "secret", "pass", "auth", "cookie"].iter().any(|marker| name.contains(marker))
}
