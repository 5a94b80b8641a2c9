//! The parameters and the response of the injected snapshot call, and the conditions that it waits for.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::backend::{COMMAND_TIMEOUT, FrameId, unresponsive_error};
use super::execution_context::{ExecutionContext, InjectedCall};
use super::frame_manager::Navigation;
use super::frame_tree::Delta;
use super::page_session::PageSession;
use super::page_state::PageState;
use crate::driver::{Detail, Limits, PendingWork};
use crate::error::Result;
use crate::url_pattern::build_url_regex;

/// An out-of-process frame may be busy, and must not block the snapshot of its page for long.
const CHILD_FRAME_TIMEOUT: Duration = Duration::from_secs(2);

/// What the injected script waits for before it takes a snapshot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WaitCondition {
    Nothing,
    Change,
    Load,
    Ready,
    Settled,
}

#[derive(Clone, Copy)]
pub struct SnapshotRequest {
    pub condition: WaitCondition,
    pub detail: Detail,
    /// When waiting for `condition` times out.
    pub expiry: Instant,
    /// In-flight input, which the injected script waits for first.
    pub expected_input: Option<ExpectedInput>,
}

/// Describes in-flight input to the injected script.
#[derive(Clone, Copy, Serialize)]
pub struct ExpectedInput {
    pub kind: InputKind,
    /// The type of the input's last DOM event, and the number of events of that type.
    pub last_event: Option<(&'static str, usize)>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    Press,
    Text,
    Wheel,
    Other,
}

#[derive(Deserialize)]
pub struct SnapshotResponse {
    pub status: WaitStatus,
    pub tree: Delta,
}

#[derive(Deserialize)]
pub struct WaitStatus {
    /// The input did not reach its target.
    pub missed_target: bool,
    pub ready: bool,
    pub settled: bool,
    pub pending_work: Vec<ActionWork>,
    /// The id of the last action in each document.
    pub action_ids: Vec<u64>,
    /// 0 if the document did not come from an HTTP response.
    pub http_status: u16,
    pub timed_out_condition: Option<String>,
}

#[derive(Deserialize)]
pub struct ActionWork {
    #[serde(flatten)]
    pub work: PendingWork,
    pub action_id: u64,
    /// It counts even if its action is confirmed.
    pub is_required: bool,
}

/// The current tab's documents at one generation.
#[derive(Clone)]
pub struct DocumentSet {
    /// Utility contexts, with the main frame's first.
    pub contexts: Vec<(FrameId, ExecutionContext)>,
    pub generation: u64,
}

impl DocumentSet {
    /// Returns `None` while the current tab's main frame has no document.
    pub fn from_state(state: &PageState) -> Option<Self> {
        let contexts = state.frames.list_utility_contexts();
        let has_main_frame = state.frames.is_current_tab(&contexts.first()?.0);
        has_main_frame.then(|| Self { contexts, generation: state.get_generation() })
    }
}

impl WaitCondition {
    /// Names the activity outside the document that this condition must still wait for, if any.
    pub fn find_blocker(self, state: &PageState) -> Option<&'static str> {
        let PageState { frames, network, .. } = state;
        if frames.has_pending_popups() {
            Some("a new tab")
        } else if self >= Self::Ready && network.imports.has_pending() {
            Some("a script")
        } else if frames
            .get_top_navigation()
            .is_some_and(|navigation| navigation != Navigation::Idle)
        {
            Some("a navigation")
        } else if self >= Self::Ready
            && frames.has_child_navigation(&[Navigation::Requested, Navigation::Started])
        {
            Some("a frame's navigation")
        } else if self == Self::Settled
            && frames.has_child_navigation(&[Navigation::Loading, Navigation::Committed])
        {
            Some("a frame to load")
        } else {
            None
        }
    }
}

impl SnapshotRequest {
    pub fn to_wait_options(self, page: &PageSession, limits: Limits) -> Value {
        let (redraw, profile) = (&limits.wait.redraw, &limits.wait.app_profile);
        let long_polls =
            page.lock_state().network.long_polls.list_endpoints(profile.settle.network_idle_cap);
        json!({
            "condition": self.condition,
            "max_wait": self.expiry.saturating_duration_since(Instant::now()).as_millis() as u64,
            "redraw": redraw.enabled,
            "max_duration": profile.settle.max_wait.as_millis() as u64,
            "horizon": profile.settle.horizon.as_millis() as u64,
            "waits_for_network": redraw.thresholds.network,
            "network_idle_cap": profile.settle.network_idle_cap.as_millis() as u64,
            "long_polls": long_polls,
            "background_requests": Vec::from_iter(profile.background_requests.iter().map(|pattern| build_url_regex(pattern))),
            "beacon": profile.readiness_beacon,
            "busy_markers": profile.busy_markers,
            "include_styles": self.detail == Detail::Look,
        })
    }

    /// Returns `None` if the document was destroyed, or if a child frame timed out.
    pub fn wait_for_response(
        self,
        call: InjectedCall,
        is_main_frame: bool,
        limits: Limits,
    ) -> Result<Option<SnapshotResponse>> {
        let wait_end =
            if self.condition > WaitCondition::Change { self.expiry } else { Instant::now() };
        if is_main_frame {
            return call
                .wait_until(wait_end + COMMAND_TIMEOUT, limits.deadline)?
                .ok_or_else(unresponsive_error);
        }
        Ok(call.wait_until(wait_end + CHILD_FRAME_TIMEOUT, limits.deadline)?.flatten())
    }
}

impl WaitStatus {
    /// The status of a page that contains both frames. `self` includes the main frame.
    pub fn merge(self, other: Self) -> Self {
        Self {
            missed_target: self.missed_target || other.missed_target,
            ready: self.ready && other.ready,
            settled: self.settled && other.settled,
            pending_work: self.pending_work.into_iter().chain(other.pending_work).collect(),
            action_ids: [self.action_ids, other.action_ids].concat(),
            http_status: self.http_status,
            timed_out_condition: self.timed_out_condition.or(other.timed_out_condition),
        }
    }
}
