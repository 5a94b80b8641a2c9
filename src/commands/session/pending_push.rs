//! An update that another user's action may still push to the current context's page.

use std::time::{Duration, Instant};

use crate::deadline::get_instant_after;
use crate::driver::PendingWork;
use crate::tree::{NodeId, Tree};

/// The page cannot tell that such an update is coming, so it counts as pending for a fixed time.
pub struct PendingPush {
    /// The root node of the document that was open during the action. A later one is up to date.
    root_id: Option<NodeId>,
    expiry: Instant,
}

impl PendingPush {
    /// `tree` is the page before the other user's action.
    pub fn new(tree: &Tree, horizon: Duration) -> Self {
        Self { root_id: get_root_id(tree), expiry: get_instant_after(horizon) }
    }

    /// Returns `None` once it has expired, and for the `tree` of another document.
    pub fn to_pending_work(&self, tree: &Tree) -> Option<PendingWork> {
        (Instant::now() < self.expiry && get_root_id(tree) == self.root_id).then(|| PendingWork {
            description: "an update from another context's action".into(),
            url_pattern: None,
            is_overdue: false,
        })
    }
}

fn get_root_id(tree: &Tree) -> Option<NodeId> {
    tree.nodes().first().map(|root| root.id)
}
