//! The top document's in-flight dynamic imports, such as a lazy route, which the injected scripts
//! cannot observe.

use std::collections::BTreeMap;

use url::{Position, Url};

use super::backend::RequestInfo;
use crate::driver::PendingWork;
use crate::url_pattern::matches_url;

#[derive(Default)]
pub struct ImportTracker {
    /// The URLs that the next action waits for, by request id.
    pending_urls: BTreeMap<String, Url>,
    /// The URLs that an action imported and that a wait has timed out on, by request id.
    overdue_urls: BTreeMap<String, Url>,
    /// `app_profile.background_requests` at the last input. `None` before the first one.
    background_patterns: Option<Vec<String>>,
}

impl ImportTracker {
    pub fn has_pending(&self) -> bool {
        !self.pending_urls.is_empty()
    }

    pub fn begin_action(&mut self, background_patterns: &[String]) {
        self.pending_urls.clear();
        self.background_patterns = Some(background_patterns.to_vec());
    }

    /// Stops waiting for the pending imports. Those of the document's own load are forgotten.
    pub fn mark_overdue(&mut self) {
        let urls = std::mem::take(&mut self.pending_urls);
        if self.background_patterns.is_some() {
            self.overdue_urls.extend(urls);
        }
    }

    pub fn find_overdue_work(&self) -> Option<PendingWork> {
        self.overdue_urls.values().next().map(|url| PendingWork {
            description: format!("the script {}", &url[Position::BeforePath..]),
            url_pattern: Some(url.path().into()),
            is_overdue: true,
        })
    }

    /// Returns whether `request` is a same-origin import that was not tracked yet.
    pub fn track_request(&mut self, request_id: &str, request: &RequestInfo) -> bool {
        if !request.is_dynamic_script {
            return false;
        }
        let (Ok(url), Ok(document_url)) =
            (Url::parse(&request.url), Url::parse(&request.document_url))
        else {
            return false;
        };
        let mut patterns = self.background_patterns.iter().flatten();
        url.origin() == document_url.origin()
            && !patterns.any(|pattern| matches_url(pattern, &request.url))
            && self.pending_urls.insert(request_id.into(), url).is_none()
    }

    /// Returns whether the request was tracked.
    pub fn finish_request(&mut self, request_id: &str) -> bool {
        self.pending_urls.remove(request_id).or(self.overdue_urls.remove(request_id)).is_some()
    }
}
