//! Decides which of a tab's navigations the user started, and whether the user closed it.

use std::time::{Duration, Instant};

use crate::driver::TabEvent;
use crate::driver::browser::backend::SessionHistory;
use crate::driver::browser::observed_event::NavigationEvent;

/// A pop-up that closes this soon after it loads, or after input in another tab, was closed by a script.
const SCRIPTED_CLOSE_WINDOW: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct TabTracker {
    is_popup: bool,
    /// Whether the page started the navigation that is in progress.
    is_page_navigation: bool,
    /// The URL of that navigation's first request.
    requested_url: Option<String>,
    /// Set from the commit of the user's navigation until the history is read. It contains
    /// `requested_url`.
    user_navigation: Option<Option<String>>,
    history: Option<SessionHistory>,
    /// The last event after which a script may close the tab.
    close_trigger_time: Option<Instant>,
}

impl TabTracker {
    pub fn new(is_popup: bool) -> Self {
        Self { is_popup, is_page_navigation: is_popup, ..Self::default() }
    }

    pub fn handle_navigation(&mut self, event: NavigationEvent) {
        match event {
            NavigationEvent::Requested => self.is_page_navigation = true,
            NavigationEvent::RequestStarted(url) => self.requested_url = Some(url),
            NavigationEvent::Committed { is_error_page } => {
                let requested_url = self.requested_url.take();
                if !std::mem::take(&mut self.is_page_navigation) && !is_error_page {
                    self.user_navigation = Some(requested_url);
                }
                self.expect_close();
            }
            // The response was a download or had no content.
            NavigationEvent::LoadingStopped if self.requested_url.take().is_some() => {
                self.is_page_navigation = false;
            }
            NavigationEvent::LoadingStopped => {}
        }
    }

    pub fn handle_same_document_navigation(&mut self, is_by_user: bool) {
        self.is_page_navigation &= self.requested_url.is_some();
        if is_by_user {
            self.user_navigation = Some(None);
        }
    }

    /// Stores `history`, and returns the user's navigation that led to it, if any.
    pub fn update_history(&mut self, history: SessionHistory) -> Option<TabEvent> {
        let previous = self.history.replace(history);
        let requested_url = self.user_navigation.take()?;
        let history = self.history.as_ref()?;
        let entry =
            history.entries.get(history.current_index).filter(|entry| is_app_url(&entry.url))?;
        let offset = previous.and_then(|previous| {
            let index = previous.entries.iter().position(|other| other.id == entry.id)?;
            is_app_url(&previous.entries.get(previous.current_index)?.url)
                .then(|| index.checked_signed_diff(previous.current_index))?
        });
        // A request's URL has no fragment, and the entry's is that of the last redirect.
        let redirected_url = requested_url.filter(|url| entry.url.split('#').next() != Some(url));
        Some(match offset {
            Some(offset) => TabEvent::Traversed(offset),
            None => TabEvent::Navigated(redirected_url.unwrap_or_else(|| entry.url.clone())),
        })
    }

    pub fn expect_close(&mut self) {
        self.close_trigger_time = Some(Instant::now());
    }

    pub fn is_closed_by_page(&self) -> bool {
        let is_recent = |time: Instant| time.elapsed() < SCRIPTED_CLOSE_WINDOW;
        self.is_popup && self.close_trigger_time.is_some_and(is_recent)
    }
}

/// Excludes `about:blank` and the browser's own pages.
fn is_app_url(url: &str) -> bool {
    url.starts_with("http") || url.starts_with("file:")
}
