//! Determines which action caused a request or an exception, from the injected scripts' reports.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;

use serde::Deserialize;
use url::Url;

use super::backend::{FrameEvent, SourceId};
use crate::url_pattern::get_site;

/// The time at which the causing action reached the page. `None` is the page's own work.
pub type Cause = Option<Instant>;

/// The serial of a document's load or a worker's startup.
const LOAD_SERIAL: u32 = 1;

/// A request that is never sent, such as a blocked one, leaves its announcement unused.
const MAX_ANNOUNCED_REQUESTS: usize = 1000;

#[derive(Default)]
pub struct CauseTracker {
    /// Whether `open` is running. What its document does while it loads is the page's own work.
    pub is_opening: bool,
    sources: HashMap<SourceId, SourceCauses>,
    /// The cause of each frame's next document, if the page requested it.
    navigation_causes: HashMap<SourceId, Cause>,
    /// The sites that the test has opened or sent input to.
    app_sites: HashSet<String>,
    /// The cause of the last worker's creation.
    worker_start_cause: Cause,
    /// The cause of the last message to a worker.
    worker_message_cause: Cause,
    /// How many messages a document has reported sending and no worker has reported receiving.
    in_transit_message_count: usize,
    /// A message that a worker reported before its sender did. Their reports are not ordered.
    unmatched_message: Option<(SourceId, u32)>,
    has_unflushed_worker_message: bool,
    has_action_in_document: bool,
    /// The requests that scripts have made and the browser has not reported, with their source and URL.
    announced_requests: VecDeque<(SourceId, String, RequestCause)>,
}

pub struct RequestCause {
    pub cause: Cause,
    /// Whether the load of its document started the request.
    pub is_load: bool,
}

#[derive(Default)]
struct SourceCauses {
    by_serial: HashMap<u32, Cause>,
    current: Cause,
    /// Lags behind `current`, because a rejection is reported in a later task.
    rejection: Cause,
    /// Whether `current` is the load of a document.
    is_load: bool,
}

#[derive(Deserialize)]
struct CauseReport {
    kind: ReportKind,
    /// Numbers a document's load and actions, or a worker's startup and messages. Background work has 0.
    serial: u32,
    /// `None` for a worker.
    origin: Option<String>,
    #[serde(default)]
    has_input: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ReportKind {
    Current,
    Rejection,
    WorkerStart,
    WorkerMessage,
}

impl CauseTracker {
    pub fn get_current_cause(&self, source_id: &str) -> Cause {
        self.sources.get(source_id)?.current
    }

    pub fn get_rejection_cause(&self, source_id: &str) -> Cause {
        self.sources.get(source_id)?.rejection
    }

    pub fn get_cause_by_serial(&self, source_id: &str, serial: u32) -> Cause {
        *self.sources.get(source_id)?.by_serial.get(&serial)?
    }

    /// Saves the current cause for the next request of `source_id` to `url`.
    pub fn announce_request(&mut self, source_id: SourceId, mut url: String) {
        if self.announced_requests.len() == MAX_ANNOUNCED_REQUESTS {
            self.announced_requests.pop_front();
        }
        url.truncate(url.find('#').unwrap_or(url.len()));
        let cause = self.get_running_cause(&source_id);
        self.announced_requests.push_back((source_id, url, cause));
    }

    /// Returns the cause that was announced for the request, or else the current one.
    pub fn take_request_cause(&mut self, source_id: &str, url: &str) -> RequestCause {
        let url = url.split('#').next().unwrap_or_default();
        let mut requests = self.announced_requests.iter();
        let index = requests.position(|request| request.0 == source_id && request.1 == url);
        let announced = index.and_then(|index| self.announced_requests.remove(index));
        announced.map_or_else(|| self.get_running_cause(source_id), |(_, _, cause)| cause)
    }

    fn get_running_cause(&self, source_id: &str) -> RequestCause {
        let is_load = self.sources.get(source_id).is_some_and(|source| source.is_load);
        RequestCause { cause: self.get_current_cause(source_id), is_load }
    }

    pub fn get_navigation_cause(&self, frame_id: &str) -> Cause {
        *self.navigation_causes.get(frame_id)?
    }

    pub fn add_app_site(&mut self, url: &str) {
        self.app_sites.extend(parse_site(url));
    }

    pub fn is_app_url(&self, url: &str) -> bool {
        parse_site(url).is_some_and(|site| self.app_sites.contains(&site))
    }

    /// Whether an action has opened the last page that a tab loaded, or has reached a page since.
    pub fn has_action_in_document(&self) -> bool {
        self.has_action_in_document
    }

    /// Whether an action has sent a message to a worker since the last call.
    pub fn take_worker_message(&mut self) -> bool {
        std::mem::take(&mut self.has_unflushed_worker_message)
    }

    pub fn handle_report(&mut self, source_id: SourceId, is_main_frame: bool, json: &str) {
        // The page can dispatch a malformed report.
        let Ok(CauseReport { kind, serial, origin, has_input }) = serde_json::from_str(json) else {
            return;
        };
        let is_target = serial > LOAD_SERIAL && (has_input || is_main_frame);
        let is_load = serial == LOAD_SERIAL && origin.is_some();
        let new_cause = match &origin {
            Some(_) if is_load => None,
            Some(origin) => {
                if is_target {
                    self.add_app_site(origin);
                }
                Some(Instant::now())
            }
            None if serial == LOAD_SERIAL => self.worker_start_cause,
            None => self.receive_worker_message(&source_id, serial),
        };
        let is_app = serial > 0 && (is_target || origin.is_none_or(|url| self.is_app_url(&url)));
        let source = self.sources.entry(source_id).or_default();
        let mut cause = None;
        if is_app {
            self.has_action_in_document |= is_target && !source.by_serial.contains_key(&serial);
            cause = *source.by_serial.entry(serial).or_insert(new_cause);
        }
        match kind {
            ReportKind::Current => (source.current, source.is_load) = (cause, is_load),
            ReportKind::Rejection => source.rejection = cause,
            ReportKind::WorkerStart => self.worker_start_cause = cause,
            ReportKind::WorkerMessage => self.send_worker_message(cause),
        }
        self.has_unflushed_worker_message |=
            cause.is_some() && matches!(kind, ReportKind::WorkerStart | ReportKind::WorkerMessage);
    }

    /// Returns the cause of a worker's message. If its sender has not reported it yet, a running
    /// action is the provisional cause.
    fn receive_worker_message(&mut self, source_id: &SourceId, serial: u32) -> Cause {
        let source = self.sources.get(source_id);
        if serial == 0 || source.is_some_and(|source| source.by_serial.contains_key(&serial)) {
            return None;
        }
        if let Some(count) = self.in_transit_message_count.checked_sub(1) {
            self.in_transit_message_count = count;
            return self.worker_message_cause;
        }
        self.unmatched_message = Some((source_id.clone(), serial));
        self.sources.values().filter_map(|source| source.current).max()
    }

    fn send_worker_message(&mut self, cause: Cause) {
        self.worker_message_cause = cause;
        let Some((source_id, serial)) = self.unmatched_message.take() else {
            self.in_transit_message_count += 1;
            return;
        };
        if let Some(source) = self.sources.get_mut(&source_id) {
            source.by_serial.insert(serial, cause);
            (source.current, source.rejection) = (cause, cause);
        }
    }

    pub fn handle_frame_event(&mut self, tab_id: &str, frame_id: &str, event: &FrameEvent) {
        match event {
            // The browser process reports a document's request, out of order with the causes.
            FrameEvent::Attached { .. } | FrameEvent::NavigationRequested { .. } => {
                let cause = self.get_current_cause(frame_id).max(self.get_current_cause(tab_id));
                self.navigation_causes.insert(frame_id.into(), cause);
            }
            FrameEvent::NavigationCommitted { origin, .. } => {
                self.begin_load(frame_id, frame_id == tab_id, origin);
            }
            FrameEvent::Removed => {
                self.sources.remove(frame_id);
                self.navigation_causes.remove(frame_id);
            }
            _ => {}
        }
    }

    /// The load of a document of the app has the cause of its navigation.
    fn begin_load(&mut self, frame_id: &str, is_main_frame: bool, origin: &str) {
        // A frame without a site, such as one with `srcdoc` or a `data:` URL, has the page's own content.
        let is_app = self.is_app_url(origin) || (!is_main_frame && parse_site(origin).is_none());
        // No request of the page precedes a history traversal or the first document of a pop-up.
        let cause = (self.navigation_causes.remove(frame_id))
            .unwrap_or_else(|| is_main_frame.then(Instant::now))
            .filter(|_| !self.is_opening && is_app);
        self.announced_requests.retain(|request| request.0 != frame_id);
        let by_serial = HashMap::from([(LOAD_SERIAL, cause)]);
        let source = SourceCauses { by_serial, current: cause, rejection: cause, is_load: true };
        self.sources.insert(frame_id.into(), source);
        if is_main_frame {
            self.has_action_in_document = cause.is_some();
        }
    }
}

fn parse_site(url: &str) -> Option<String> {
    get_site(&Url::parse(url).ok()?)
}

#[cfg(test)]
mod tests {
    use super::CauseTracker;

    #[test]
    fn worker_message_has_its_senders_cause_in_either_report_order() {
        for (serial, is_sender_first) in [(2, true), (2, false), (0, true), (0, false)] {
            let sent = format!(
                r#"{{"kind":"worker_message","serial":{serial},"origin":"http://localhost"}}"#
            );
            let received = r#"{"kind":"current","serial":2}"#;
            let mut reports = [("page", sent.as_str()), ("worker", received)];
            if !is_sender_first {
                reports.reverse();
            }
            let mut causes = CauseTracker::default();
            for (source_id, json) in reports {
                causes.handle_report(source_id.into(), source_id == "page", json);
            }
            assert_eq!(causes.get_current_cause("worker").is_some(), serial > 0, "{reports:?}");
        }
    }

    #[test]
    fn site_is_the_registrable_domain_or_the_host() {
        for (opened, requested, expected) in [
            ("https://www.shop.co.uk/", "https://api.shop.co.uk/pay", true),
            ("https://www.shop.co.uk/", "https://ads.co.uk/", false),
            ("https://shop.github.io/", "https://other.github.io/", false),
            ("http://localhost:3000/", "http://localhost:8080/", true),
            ("http://127.0.0.1/", "http://localhost/", false),
            ("http://127.0.0.1/", "http://127.1.0.1/", false),
            ("file:///index.html", "file:///logo.png", false),
        ] {
            let mut causes = CauseTracker::default();
            causes.add_app_site(opened);
            assert_eq!(causes.is_app_url(requested), expected, "{opened} {requested}");
        }
    }
}
