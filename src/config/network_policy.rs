//! Decides which credentials and extra headers a URL receives.

use std::collections::BTreeMap;

use url::Url;

use super::error::ConfigError;
use super::network::{Credentials, HttpOrigin, NetworkOptions};
use crate::url_pattern::get_site;

/// The network options, with the `base_url` that limits their scope.
#[derive(Clone, Default)]
pub struct NetworkPolicy {
    pub options: NetworkOptions,
    base_url: Option<Url>,
}

impl NetworkPolicy {
    /// Fails if an option names no origin and there is no `base_url`.
    pub fn new(options: &NetworkOptions, base_url: Option<Url>) -> Result<Self, ConfigError> {
        let unscoped_options = [
            ("http_credentials", options.http_credentials.iter().any(|item| item.origin.is_none())),
            ("extra_headers", options.extra_headers.0.iter().any(|(origin, ..)| origin.is_none())),
        ];
        match unscoped_options.iter().find(|(_, is_unscoped)| *is_unscoped && base_url.is_none()) {
            Some((key, _)) => Err(ConfigError::new("needs `base_url`, or an origin")
                .with_help("It applies only to `base_url`'s site, unless it names an origin.")
                .with_parent_key(key)),
            None => Ok(Self { options: options.clone(), base_url }),
        }
    }

    pub fn get_credentials(&self, url: &Url) -> Option<Credentials> {
        let credentials = self.options.http_credentials.as_ref()?;
        self.is_in_scope(&credentials.origin, url)
            .then(|| Credentials::new(&credentials.username, &credentials.password))
    }

    pub fn get_extra_headers(&self, url: &Url) -> BTreeMap<String, String> {
        let headers = self.options.extra_headers.0.iter();
        let headers = headers.filter(|(origin, ..)| self.is_in_scope(origin, url));
        headers.map(|(_, name, value)| (name.clone(), value.clone())).collect()
    }

    /// The site of an `https:` `base_url` excludes its `http:` URLs, which are not encrypted.
    fn is_in_scope(&self, origin: &Option<HttpOrigin>, url: &Url) -> bool {
        match (origin, &self.base_url) {
            (Some(HttpOrigin(origin)), _) => *origin == url.origin(),
            (None, Some(base_url)) => {
                get_site(url).is_some_and(|site| Some(site) == get_site(base_url))
                    && [base_url.scheme(), "https"].contains(&url.scheme())
            }
            (None, None) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::json;

    use super::*;
    use crate::config::Setting;

    #[test]
    fn headers_apply_to_the_base_site_or_the_named_origin() {
        let mut options = NetworkOptions::default();
        let headers = json!({ "X-Site": 1, "https://api.other.test": { "X-Origin": 2 } });
        options.assign(&json!({ "extra_headers": headers }), Path::new("")).unwrap();
        let base_url = Url::parse("https://www.shop.co.uk/app").ok();
        let policy = NetworkPolicy::new(&options, base_url).unwrap();
        for (url, expected) in [
            ("https://api.shop.co.uk:8443/", "x-site"),
            ("http://www.shop.co.uk/", ""),
            ("https://ads.co.uk/", ""),
            ("https://www.shop.co.uk.other.test/", ""),
            ("https://api.other.test/items", "x-origin"),
            ("https://api.other.test:8443/", ""),
        ] {
            let names: String =
                policy.get_extra_headers(&Url::parse(url).unwrap()).into_keys().collect();
            assert_eq!(names, expected, "{url}");
        }
    }
}
