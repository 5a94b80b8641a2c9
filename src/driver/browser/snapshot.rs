//! Takes snapshots of the current tab: waits across navigations, reads every frame in one round trip,
//! and caches the merged tree.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;

use super::backend::{COMMAND_TIMEOUT, FrameId, unresponsive_error};
use super::deep_scan::scan_hidden_content;
use super::execution_context::InjectedCall;
use super::frame_manager::Navigation;
use super::frame_tree::{FrameOwner, FrameTree};
use super::page_session::PageSession;
use super::page_state::PageState;
use super::snapshot_request::{
    DocumentSet, SnapshotRequest, SnapshotResponse, WaitCondition, WaitStatus,
};
use crate::config::WaitOptions;
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::{Detail, Limits, Observation, PageStatus, PendingWork, Wait};
use crate::error::{Error, Result};
use crate::tree::{NodeId, Tree};

/// Commands take snapshots back to back. If nothing was sent to the page since, a snapshot is reused
/// for as long as it took, within these bounds: a new one would be equally old when it arrived.
const MIN_CACHE_TTL: Duration = Duration::from_millis(5);
const MAX_CACHE_TTL: Duration = Duration::from_millis(50);

/// A call can be rejected before the event that reports the next document. This bounds the wait for it.
const CONTEXT_EVENT_TIMEOUT: Duration = Duration::from_millis(20);

pub struct Snapshotter {
    page: Arc<PageSession>,
    /// The current tab's documents.
    frame_trees: HashMap<FrameId, FrameTree>,
    cached: Option<CachedSnapshot>,
    /// The end of the last input, until the next snapshot has applied `min_wait`.
    last_input_time: Option<Instant>,
    /// The actions that have made a positive assertion true.
    confirmed_action_ids: HashSet<u64>,
}

/// An in-flight snapshot call to each document.
pub struct PendingSnapshot {
    documents: DocumentSet,
    calls: Vec<InjectedCall>,
    request: SnapshotRequest,
    start_time: Instant,
}

struct CachedSnapshot {
    tree: Arc<Tree>,
    /// The serials of the execution contexts that `tree` was merged from.
    context_serials: Vec<u32>,
    status: WaitStatus,
    detail: Detail,
    /// The options that `status` was evaluated with.
    wait_options: WaitOptions,
    generation: u64,
    /// `None` once anything has been sent to the page.
    expiry: Option<Instant>,
}

impl PendingSnapshot {
    pub fn is_main_frame_ready_by(&mut self, expiry: Instant) -> bool {
        self.calls[0].is_ready_by(expiry)
    }
}

impl Snapshotter {
    pub fn new(page: Arc<PageSession>) -> Self {
        let (frame_trees, confirmed_action_ids) = Default::default();
        Self { page, frame_trees, cached: None, last_input_time: None, confirmed_action_ids }
    }

    /// The documents of the last snapshot.
    pub fn frame_trees(&self) -> &HashMap<FrameId, FrameTree> {
        &self.frame_trees
    }

    /// The frame that contains `node_id`, and the node's id in that frame's injected script.
    pub fn find_owner_frame(&self, node_id: NodeId) -> Option<(&FrameId, &FrameTree, u32)> {
        self.frame_trees
            .iter()
            .find_map(|(id, frame)| Some((id, frame, frame.context.to_local_id(node_id)?)))
    }

    /// Calls an injected function without arguments in each document, ignoring the results.
    pub fn notify_frames(&self, function_name: &'static str) {
        for frame in self.frame_trees.values() {
            frame.context.call_api(self.page.backend(), function_name, json!([]));
        }
    }

    /// Makes each document attribute the asynchronous work that follows to an action.
    pub fn begin_action(&self) {
        self.notify_frames("beginAction");
    }

    /// Marks the last action of the last snapshot as confirmed.
    pub fn confirm_action(&mut self) {
        let action_ids = self.cached.iter().flat_map(|snapshot| &snapshot.status.action_ids);
        self.confirmed_action_ids.extend(action_ids);
    }

    pub fn take_page_status(&mut self) -> PageStatus {
        let http_status = self.cached.as_ref().map(|snapshot| snapshot.status.http_status);
        PageStatus {
            pending_work: self.find_pending_work(),
            http_status: http_status.filter(|&status| status != 0),
            alerts: self.page.lock_state().dialogs.take_alerts(),
        }
    }

    /// Must be called before sending anything that may change the page.
    pub fn invalidate_cache(&mut self) {
        if let Some(snapshot) = &mut self.cached {
            snapshot.expiry = None;
        }
    }

    /// Whether the last snapshot found the page ready, and nothing has been sent to it since.
    pub fn was_ready(&self) -> bool {
        self.cached
            .as_ref()
            .is_some_and(|snapshot| snapshot.status.ready && snapshot.expiry.is_some())
    }

    /// Whether the last snapshot found the page idle, and it has had no input or navigation since.
    pub fn was_idle(&self, limits: Limits) -> bool {
        let Some(snapshot) = &self.cached else { return false };
        self.was_ready()
            && snapshot.status.settled
            && snapshot.wait_options == *limits.wait
            && limits.wait.app_profile.settle.min_wait.is_zero()
            && self.find_pending_work().is_none()
            && snapshot.generation == self.page.lock_state().get_generation()
    }

    /// Whether the last snapshot found unfinished work of the last action, such as a debounce timer,
    /// and no positive assertion has confirmed that action.
    pub fn has_unconfirmed_work(&self) -> bool {
        self.cached.as_ref().is_some_and(|CachedSnapshot { status, .. }| {
            status.pending_work.iter().any(|item| {
                status.action_ids.contains(&item.action_id)
                    && !self.confirmed_action_ids.contains(&item.action_id)
                    && !item.work.is_overdue
            })
        })
    }

    /// Whether the last snapshot found unfinished work of any action, confirmed or not.
    pub fn has_pending_work(&self) -> bool {
        self.cached.as_ref().is_some_and(|snapshot| !snapshot.status.pending_work.is_empty())
    }

    pub fn record_input_time(&mut self) {
        self.last_input_time = Some(Instant::now());
    }

    pub fn take_snapshot(
        &mut self,
        wait: Wait,
        detail: Detail,
        limits: Limits,
    ) -> Result<Observation> {
        let condition = match wait {
            Wait::Nothing => WaitCondition::Nothing,
            Wait::Change => WaitCondition::Change,
            Wait::Ready => WaitCondition::Ready,
            Wait::Settled => WaitCondition::Settled,
        };
        if let Some(input_time) = self.last_input_time.take() {
            let min_wait = limits.wait.app_profile.settle.min_wait;
            limits.deadline.sleep(min_wait.saturating_sub(input_time.elapsed()))?;
        }
        if !self.is_cache_valid(condition, detail, limits) {
            self.wait_and_snapshot(condition, detail, limits)?;
        }
        // The scan costs a round trip, so it runs only when a locator has missed or could miss.
        let is_ready = self.cached.as_ref().is_some_and(|snapshot| snapshot.status.ready);
        if is_ready
            && matches!(wait, Wait::Change | Wait::Settled)
            && scan_hidden_content(
                self.page.backend(),
                self.frame_trees.values_mut(),
                limits.deadline,
            )?
        {
            self.wait_and_snapshot(condition, detail, limits)?;
        }
        if let Some(url) = self.page.lock_state().frames.take_unreachable_url() {
            return Err(Error::app(format!("The page navigated to {url}, which did not load.")));
        }
        let request_pending = self.find_pending_work().is_some();
        let CachedSnapshot { tree, status, .. } =
            self.cached.as_mut().expect("a snapshot was just taken");
        Ok(Observation {
            tree: tree.clone(),
            settled: status.settled,
            request_pending,
            gave_up_on: status.timed_out_condition.take(),
        })
    }

    /// Retries across navigations until one document has satisfied `condition` and has been read.
    pub fn wait_and_snapshot(
        &mut self,
        mut condition: WaitCondition,
        detail: Detail,
        limits: Limits,
    ) -> Result<()> {
        let expiry = get_instant_after(limits.wait.app_profile.settle.max_wait);
        let retry_expiry = expiry + COMMAND_TIMEOUT;
        let mut timed_out_condition = None;
        while Instant::now() < retry_expiry {
            timed_out_condition = self
                .wait_for_navigation(condition, expiry, limits.deadline)?
                .or(timed_out_condition);
            let find_documents = |state: &mut PageState| {
                state
                    .frames
                    .get_current_tab_id()
                    .map(|_| DocumentSet::from_state(state))
                    .transpose()
            };
            let documents = self
                .page
                .wait_until(retry_expiry, limits.deadline, find_documents)?
                .ok_or_else(unresponsive_error)??;
            let request = SnapshotRequest { condition, detail, expiry, expected_input: None };
            // Each frame responds as soon as it is idle, so only a second pass reads them all idle.
            let needs_two_passes =
                documents.contexts.len() > 1 && condition > WaitCondition::Change;
            let first_pass =
                needs_two_passes.then_some(SnapshotRequest { detail: Detail::Plain, ..request });
            let mut has_snapshot = false;
            for request in first_pass.into_iter().chain([request]) {
                let pending = self.begin_snapshot(documents.clone(), request, limits);
                let status = self.finish_snapshot(pending, limits)?;
                has_snapshot = status.is_some();
                timed_out_condition = status
                    .and_then(|status| status.timed_out_condition.take())
                    .or(timed_out_condition);
            }
            if !has_snapshot {
                let has_advanced = |state: &mut PageState| {
                    (state.get_generation() != documents.generation).then_some(())
                };
                self.page.wait_until(
                    get_instant_after(CONTEXT_EVENT_TIMEOUT),
                    limits.deadline,
                    has_advanced,
                )?;
            } else if self.is_document_current(&documents, condition) {
                let snapshot = self.cached.as_mut().expect("a snapshot was just taken");
                snapshot.status.timed_out_condition = timed_out_condition;
                return Ok(());
            }
            if condition == WaitCondition::Change {
                condition = WaitCondition::Nothing;
            }
        }
        Err(unresponsive_error())
    }

    /// Sends the snapshot call to each of `documents`, without waiting.
    pub fn begin_snapshot(
        &mut self,
        documents: DocumentSet,
        request: SnapshotRequest,
        limits: Limits,
    ) -> PendingSnapshot {
        self.frame_trees.retain(|frame_id, frame| {
            documents
                .contexts
                .iter()
                .any(|(id, context)| (id, context) == (frame_id, &frame.context))
        });
        let backend = self.page.backend();
        let (start_time, mut calls) = (Instant::now(), Vec::new());
        for (index, (frame_id, context)) in documents.contexts.iter().enumerate() {
            let create_tree = || FrameTree::new(context.clone(), backend.get_document(&context.id));
            let frame = self.frame_trees.entry(frame_id.clone()).or_insert_with(create_tree);
            // Only the main frame waits for a change.
            let skips_wait = index > 0 && request.condition == WaitCondition::Change;
            let condition = if skips_wait { WaitCondition::Nothing } else { request.condition };
            let wait_options =
                SnapshotRequest { condition, ..request }.to_wait_options(&self.page, limits);
            let arguments = json!([wait_options, frame.walk_id(), request.expected_input]);
            calls.push(context.call_api(backend, "takeSnapshot", arguments));
        }
        PendingSnapshot { documents, calls, request, start_time }
    }

    /// Merges and caches the responses. Returns `None` if the main frame's document was destroyed.
    pub fn finish_snapshot(
        &mut self,
        pending: PendingSnapshot,
        limits: Limits,
    ) -> Result<Option<&mut WaitStatus>> {
        let PendingSnapshot { documents, calls, request, start_time } = pending;
        let (mut statuses, mut frame_ids, mut has_changed) = (Vec::new(), Vec::new(), false);
        for (index, (call, (frame_id, _))) in calls.into_iter().zip(&documents.contexts).enumerate()
        {
            let is_main_frame = index == 0;
            let SnapshotResponse { status, tree } =
                match request.wait_for_response(call, is_main_frame, limits)? {
                    Some(response) => response,
                    None if is_main_frame => return Ok(None),
                    None => continue,
                };
            let frame = self.frame_trees.get_mut(frame_id).expect("begin_snapshot added it");
            has_changed |= frame.apply_delta(tree)?;
            if !is_main_frame && frame.owner.is_none() {
                frame.owner = resolve_frame_owner(&self.page, frame_id, limits.deadline)?;
                has_changed = true;
            }
            statuses.push(status);
            frame_ids.push(frame_id);
        }
        let mut status =
            statuses.into_iter().reduce(WaitStatus::merge).expect("the main frame responded");
        let state = self.page.lock_state();
        status.settled &= WaitCondition::Settled.find_blocker(&state).is_none();
        // A single document reports its own `pushState` before it responds, so the snapshot includes it.
        let is_same_single_document = |current: &DocumentSet| {
            current.contexts.len() == 1 && current.contexts == documents.contexts
        };
        let current = DocumentSet::from_state(&state).filter(is_same_single_document);
        let generation = current.as_ref().unwrap_or(&documents).generation;
        drop(state);
        let frames: Vec<_> =
            frame_ids.into_iter().map(|frame_id| &self.frame_trees[frame_id]).collect();
        let context_serials: Vec<_> = frames.iter().map(|frame| frame.context.serial).collect();
        let tree = match self.cached.take() {
            Some(snapshot) if !has_changed && snapshot.context_serials == context_serials => {
                snapshot.tree
            }
            _ => Arc::new(frames[0].merge_frames(&frames[1..])?),
        };
        let snapshot = self.cached.insert(CachedSnapshot {
            tree,
            context_serials,
            status,
            detail: request.detail,
            wait_options: limits.wait.clone(),
            generation,
            expiry: Some(get_instant_after(
                start_time.elapsed().clamp(MIN_CACHE_TTL, MAX_CACHE_TTL),
            )),
        });
        Ok(Some(&mut snapshot.status))
    }

    /// Prefers work that has not had its `max_wait` yet.
    fn find_pending_work(&self) -> Option<PendingWork> {
        (self.cached.as_ref()?.status.pending_work.iter())
            .filter(|item| item.is_required || !self.confirmed_action_ids.contains(&item.action_id))
            .map(|item| item.work.clone())
            .min_by_key(|work| work.is_overdue)
            .or_else(|| self.page.lock_state().network.imports.find_overdue_work())
    }

    fn is_cache_valid(&self, condition: WaitCondition, detail: Detail, limits: Limits) -> bool {
        let Some(snapshot @ CachedSnapshot { status, .. }) = &self.cached else { return false };
        let satisfies_condition = match condition {
            WaitCondition::Nothing => true,
            WaitCondition::Change => false,
            WaitCondition::Load | WaitCondition::Ready => status.ready,
            WaitCondition::Settled => status.settled,
        };
        let state = self.page.lock_state();
        satisfies_condition
            && snapshot.wait_options == *limits.wait
            && snapshot.expiry.is_some_and(|expiry| Instant::now() < expiry)
            && (snapshot.detail, snapshot.generation) == (detail, state.get_generation())
            && condition.find_blocker(&state).is_none()
    }

    /// Whether the main frame still has the document in `documents`, and is not about to replace it.
    fn is_document_current(&self, documents: &DocumentSet, condition: WaitCondition) -> bool {
        let state = self.page.lock_state();
        state.frames.get_top_utility_context().as_ref() == Some(&documents.contexts[0].1)
            && condition.find_blocker(&state).is_none()
    }

    /// Returns the blocker that was still pending at `expiry`, if any.
    fn wait_for_navigation(
        &self,
        condition: WaitCondition,
        expiry: Instant,
        deadline: &Deadline,
    ) -> Result<Option<String>> {
        let is_unblocked =
            |state: &mut PageState| condition.find_blocker(state).is_none().then_some(());
        if self.page.wait_until(expiry, deadline, is_unblocked)?.is_some() {
            return Ok(None);
        }
        // The browser delivers no commands to a tab whose navigation has started but not committed.
        let is_committed = |state: &mut PageState| {
            (state.frames.get_top_navigation() != Some(Navigation::Started)).then_some(())
        };
        self.page
            .wait_until(expiry + COMMAND_TIMEOUT, deadline, is_committed)?
            .ok_or_else(unresponsive_error)?;
        let mut state = self.page.lock_state();
        let blocker = condition.find_blocker(&state);
        tracing::debug!(blocker, "stopped waiting at max_wait");
        state.frames.cancel_pending_popups();
        state.frames.cancel_navigations();
        state.network.imports.mark_overdue();
        Ok(blocker.map(Into::into))
    }
}

pub fn resolve_frame_owner(
    page: &PageSession,
    frame_id: &str,
    deadline: &Deadline,
) -> Result<Option<FrameOwner>> {
    let parent = page.lock_state().frames.get_parent_utility_context(frame_id);
    let Some(parent) = parent else { return Ok(None) };
    let response =
        page.backend().get_frame_owner(&parent.id, frame_id).wait_for_response(deadline)?;
    let Ok(node) = response else { return Ok(None) };
    let call = parent.call_api_with_node(page.backend(), "describeFrameOwner", &node, deadline)?;
    let Some(call) = call else { return Ok(None) };
    let mut owner = call.wait::<FrameOwner>(deadline)?;
    if let Some(owner) = &mut owner {
        owner.context_serial = parent.serial;
    }
    Ok(owner)
}
