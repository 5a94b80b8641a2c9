//! Removes the machine-specific parts of a URL (host, port and directory) before it is hashed.

use url::{Position, Url};

use crate::text;

/// Whether `phrase` refers to the page's URL. Only then is the URL sent to a model and compared.
pub fn mentions_url(phrase: &str) -> bool {
    const URL_WORDS: [&str; 8] =
        ["url", "address", "path", "route", "query", "fragment", "redirected", "https"];
    phrase.contains(" /") || text::split_words(phrase).any(|word| URL_WORDS.contains(&&*word))
}

/// Returns `reference` relative to the host or directory of `page_url`. A URL on another host loses
/// only its port.
pub fn make_portable(reference: &str, page_url: Option<&Url>) -> String {
    let Some(page_url) = page_url.filter(|_| !reference.is_empty()) else {
        return reference.into();
    };
    let Ok(mut url) = page_url.join(reference) else { return reference.into() };
    if url.scheme() == "file" {
        let directory = page_url.join(".").ok();
        return directory
            .and_then(|directory| directory.make_relative(&url))
            .unwrap_or_else(|| reference.into());
    }
    if url.has_host() && url.host() == page_url.host() {
        return url[Position::BeforePath..].into();
    }
    // This fails for a URL that cannot have a port, such as `data:`.
    let _ = url.set_port(None);
    url.into()
}

/// Applies [`make_portable`] to each `url("...")` in `css`.
pub fn make_css_portable(css: &str, page_url: Option<&Url>) -> String {
    let mut segments = css.split("url(\"");
    let prefix = segments.next().unwrap_or_default().to_owned();
    segments.fold(prefix, |output, segment| {
        let (reference, rest) = segment.split_once('"').unwrap_or((segment, ""));
        format!("{output}<{}>{rest}", make_portable(reference, page_url))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn port_and_directory_are_removed() {
        for (url, page_url, expected) in [
            ("http://localhost:1/a.png?v=2", "http://localhost:1/x/", "</a.png?v=2>)"),
            ("file:///one/img/a.png", "file:///one/app/index.html", "<../img/a.png>)"),
            ("http://cdn:8/a.png", "http://localhost:1/", "<http://cdn/a.png>)"),
        ] {
            let (css, page_url) = (format!("url(\"{url}\")"), Url::parse(page_url).unwrap());
            assert_eq!(make_css_portable(&css, Some(&page_url)), expected);
        }
    }
}
