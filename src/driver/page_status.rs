//! What a driver knows about a snapshot besides its tree.

#[derive(Debug, Clone, Default)]
pub struct PageStatus {
    /// Work of an earlier action that keeps the page from being idle.
    pub pending_work: Option<PendingWork>,
    /// The HTTP status of the top document.
    pub http_status: Option<u16>,
    /// The messages of the `alert` dialogs that opened since the previous status.
    pub alerts: Vec<String>,
}

/// Unfinished work that an action started.
#[derive(Debug, Clone, serde::Deserialize)]
pub struct PendingWork {
    /// A noun phrase, such as "the request to /api/orders".
    pub description: String,
    /// The entry of `app_profile.background_requests` that would declare it background traffic.
    pub url_pattern: Option<String>,
    /// A wait for it has already timed out at `max_wait`.
    pub is_overdue: bool,
}
