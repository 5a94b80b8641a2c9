//! The URL forms that a recording stores. They do not depend on the app's origin or directory.

use std::path::Path;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::pattern::WILDCARD;

/// Decodes `url`, removes its origin and `volatile_params`, and sorts its query. A `file:` URL
/// becomes relative to `base_directory`.
pub fn normalize_url(url: &str, volatile_params: &[String], base_directory: &Path) -> String {
    let Ok(url) = Url::parse(url) else { return url.into() };
    let base_url = Url::from_directory_path(base_directory).ok();
    let relative_file = base_url.and_then(|base_url| base_url.make_relative(&url));
    let relative_url = relative_file.as_deref().unwrap_or(&url[Position::BeforePath..]);
    let (path_and_query, fragment) = relative_url.split_once('#').unwrap_or((relative_url, ""));
    let normalize_part = |part: &str| {
        // An identity provider may put its parameters in the fragment, without a route.
        let unseparated = if part.contains('=') { ("", part) } else { (part, "") };
        let (route, query) = part.split_once('?').unwrap_or(unseparated);
        let mut pairs: Vec<_> = url::form_urlencoded::parse(query.as_bytes())
            .filter(|(name, _)| !volatile_params.iter().any(|param| param == name))
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        pairs.sort();
        let route = percent_decode_str(route).decode_utf8_lossy();
        format!("{route}?{}", pairs.join("&")).trim_end_matches('?').to_owned()
    };
    let fragment = normalize_part(fragment.trim_end_matches('/'));
    format!("{}#{fragment}", normalize_part(path_and_query)).trim_end_matches('#').into()
}

/// Replaces each id in the path of `url` with a wildcard, because ids differ between databases.
pub fn mask_path_ids(url: &str) -> String {
    let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let is_id = |segment: &str| {
        let is_digit = |character: char| character.is_ascii_digit();
        let is_token = segment.len() >= 16
            && segment.chars().all(|character| character.is_ascii_hexdigit() || character == '-');
        segment.contains(is_digit) && (is_token || segment.chars().all(is_digit))
    };
    let segments: Vec<_> =
        path.split('/').map(|segment| if is_id(segment) { WILDCARD } else { segment }).collect();
    segments.join("/") + query
}

pub fn strip_query(url: &str) -> &str {
    url.split('?').next().unwrap_or_default()
}

/// Removes the origin of `url` if it is that of `page_url`, so that an `open` step replays on
/// another port. Any other URL is unchanged, because the replay must navigate to it.
pub fn strip_same_origin(url: &str, page_url: &str) -> String {
    match (Url::parse(url), Url::parse(page_url)) {
        (Ok(url), Ok(page_url)) if url.scheme() == "file" => page_url.make_relative(&url),
        (Ok(url), Ok(page_url)) if url.origin() == page_url.origin() => {
            Some(url[Position::BeforePath..].into())
        }
        _ => None,
    }
    .unwrap_or_else(|| url.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalization_ignores_origin_parameter_order_and_volatile_parameters() {
        let volatile_params = ["state".into(), "code".into()];
        for (url, expected) in [
            ("http://a:1/cart?state=x&b=2&a=Blue+hat", "/cart?a=Blue hat&b=2"),
            ("https://b/back#code=1&state=2", "/back"),
            ("https://b/#/active?code=1&tab=2", "/#/active?tab=2"),
            ("https://b/#/", "/"),
            ("file:///app/pages/a%20b.html#top", "pages/a b.html#top"),
            ("", ""),
        ] {
            assert_eq!(normalize_url(url, &volatile_params, Path::new("/app")), expected);
        }
        assert_eq!(mask_path_ids("/v2/user/17/change/?page=2"), "/v2/user/{*}/change/?page=2");
    }
}
