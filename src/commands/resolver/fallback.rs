//! The fallback for a query that the local resolver leaves unresolved: the cache, then the model.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::fallback_result::FallbackResult;
use super::model_query::ModelQuery;
use super::query::Query;
use super::screen_capture::{ScreenCapture, compute_fingerprint};
use crate::cache::{CacheBucket, QueryKind, QueryResponse, TreeFingerprint};
use crate::commands::capture::scroll_for_capture;
use crate::commands::context::CallContext;
use crate::commands::element::RegionTemplate;
use crate::commands::session::Session;
use crate::commands::waiting::{Attempt, Completeness, Snapshot};
use crate::driver::{Detail, Wait};
use crate::error::{Error, ErrorKind, Result};
use crate::event::ResolutionSource;
use crate::model::ModelClient;
use crate::phrase::UnresolvedReason;

/// How long the page must be unchanged before each model call of a step. Without these delays, a
/// page that renders incrementally would use up all calls before it finishes.
const MODEL_CALL_DELAYS: [Duration; 3] =
    [Duration::ZERO, Duration::from_millis(150), Duration::from_secs(1)];

/// The interval between snapshots while a model call is in flight.
const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(100);

/// The cache and model state of one step.
pub struct Fallback<'a> {
    query: &'a Query<'a>,
    is_initialized: bool,
    /// `None` if the cache is disabled.
    bucket: Option<CacheBucket>,
    has_model: bool,
    is_offline: bool,
    /// Created by the first model call.
    client: Option<ModelClient>,
    /// The last capture that has a result.
    last_resolved: Option<(ScreenCapture, FallbackResult)>,
    /// The last capture that has no result, and the time since which it is unchanged.
    last_unresolved: Option<(ScreenCapture, Instant)>,
    /// A capture taken during a model call, and not yet evaluated.
    pending_capture: Option<ScreenCapture>,
    /// Completes "The cache missed because ...".
    cache_miss_reason: String,
}

impl<'a> Fallback<'a> {
    pub fn new(query: &'a Query<'a>) -> Self {
        Self {
            query,
            is_initialized: false,
            bucket: None,
            has_model: false,
            is_offline: false,
            client: None,
            last_resolved: None,
            last_unresolved: None,
            pending_capture: None,
            cache_miss_reason: String::new(),
        }
    }

    /// Opens the cache bucket on the first call. Returns [`is_active`](Self::is_active).
    pub fn enable(&mut self, session: &Session, context: &CallContext) -> bool {
        if !self.is_initialized {
            self.is_initialized = true;
            self.has_model = session.models.has_model(&context.options().model);
            self.is_offline = session.models.is_offline();
            self.bucket = self.query.open_cache_bucket(&session.cache, context, self.has_model);
            self.cache_miss_reason = self
                .bucket
                .as_ref()
                .map_or("it is turned off", CacheBucket::get_empty_reason)
                .into();
        }
        self.is_active()
    }

    /// Whether the fallback is enabled, and a model or a cache entry is available.
    pub fn is_active(&self) -> bool {
        self.has_model || self.has_cache_entries()
    }

    pub fn has_model(&self) -> bool {
        self.has_model
    }

    pub fn cache_miss_reason(&self) -> &str {
        &self.cache_miss_reason
    }

    /// Returns the result for an earlier snapshot of this step.
    pub fn get_last_result(&self) -> Option<&FallbackResult> {
        self.last_resolved.as_ref().map(|(_, result)| result)
    }

    /// Returns a snapshot from during the last model call, to evaluate before the current page.
    pub fn get_pending_snapshot(&self) -> Option<Snapshot> {
        let capture = self.pending_capture.as_ref()?;
        Some(Snapshot::from_stale_tree(capture.fingerprint.tree.clone()))
    }

    pub fn discard_pending_snapshot(&mut self) {
        self.pending_capture = None;
    }

    /// Builds the error of a step that neither the cache nor a model resolved.
    pub fn build_model_required_error(
        &self,
        unresolved: &UnresolvedReason,
        suggestions: &str,
    ) -> Error {
        let (phrase, UnresolvedReason { words, explanation }) = (self.query.text, unresolved);
        let message = format!(
            "\"{phrase}\" needs a model for the words \"{words}\". {explanation}{suggestions}"
        );
        if !self.is_offline && !self.is_active() {
            return Error::new(ErrorKind::ModelRequired, message).with_help(
                "Rephrase it with a name and a role, or with quoted text (grammar-docs/phrases.md), \
                 or configure a model: TD_MODEL=provider/name, or the `model` option.",
            );
        }
        let offline = if self.is_offline { " The run is `--offline`." } else { "" };
        let message =
            format!("{message}\nThe cache missed because {}.{offline}", self.cache_miss_reason);
        Error::new(ErrorKind::ModelRequired, message).with_help(
            "If the app is correct, run the test once with a model to cache the new response.",
        )
    }

    /// Resolves the query on the snapshot of `attempt`, which must be settled and have styles.
    /// Returns `None` if the cache misses and no model call is due.
    pub fn resolve(
        &mut self,
        session: &mut Session,
        context: &CallContext,
        attempt: &mut Attempt,
    ) -> Result<Option<FallbackResult>> {
        let query = self.query;
        let was_pending = self.pending_capture.is_some();
        let capture = match self.pending_capture.take() {
            Some(capture) => capture,
            None => {
                let (within, tree) = (query.scope.within.as_ref(), &attempt.snapshot.tree);
                let tree = scroll_for_capture(session, context, within, tree, Detail::Look)?;
                let fingerprint = compute_fingerprint(session, context, query, &tree)?;
                let bucket = self.bucket.as_ref();
                if let Some(hit) = bucket.and_then(|bucket| bucket.lookup_by_tree(&fingerprint)) {
                    session.cache.record_hit(&hit);
                    session.steps.set_resolution_source(ResolutionSource::Cache);
                    let tree = fingerprint.tree.clone();
                    return Ok(Some(FallbackResult::new(hit.response, tree, Ok(hit.details))));
                }
                ScreenCapture::take(session, context, query, fingerprint)?
            }
        };
        if let Some((previous, result)) = &self.last_resolved
            && previous.is_equivalent(&capture)
        {
            return Ok(Some(result.clone()));
        }
        let unchanged_since = self
            .last_unresolved
            .take()
            .filter(|(previous, _)| previous.is_equivalent(&capture))
            .map(|(_, since)| since);
        if let (Some(bucket), None) = (&self.bucket, unchanged_since) {
            match bucket.lookup(&capture.fingerprint, &capture.cached_screenshot) {
                Ok(hit) => {
                    session.cache.record_hit(&hit);
                    let tree = capture.fingerprint.tree.clone();
                    let result = FallbackResult::new(hit.response, tree, Ok(hit.details));
                    return Ok(Some(self.store_result(session, capture, result)));
                }
                Err(reason) => self.cache_miss_reason = reason,
            }
        }
        let unchanged_since = unchanged_since.unwrap_or_else(Instant::now);
        let call_count = self.client.as_ref().map_or(0, ModelClient::call_count);
        let delay = MODEL_CALL_DELAYS.get(call_count as usize).filter(|_| self.has_model);
        let is_call_due = delay.is_some_and(|delay| {
            attempt.is_timed_out || was_pending || unchanged_since.elapsed() >= *delay
        });
        if !is_call_due {
            self.last_unresolved = Some((capture, unchanged_since));
            return Ok(None);
        }
        let capture = match was_pending {
            true => capture,
            false => capture.recapture_until_stable(session, context, query)?,
        };
        let start_time = Instant::now();
        let result = self.resolve_with_model(session, context, &capture, attempt.is_timed_out)?;
        attempt.extend_deadline(start_time.elapsed());
        Ok(Some(self.store_result(session, capture, result)))
    }

    fn has_cache_entries(&self) -> bool {
        self.bucket.as_ref().is_some_and(|bucket| !bucket.is_empty())
    }

    /// Calls the model, and stages an accepted response in the cache.
    fn resolve_with_model(
        &mut self,
        session: &mut Session,
        context: &CallContext,
        capture: &ScreenCapture,
        is_last_attempt: bool,
    ) -> Result<FallbackResult> {
        let query = self.query;
        context.log("cache miss; calling the model");
        if self.has_cache_entries() && self.last_resolved.is_none() {
            context
                .emitter()
                .emit_notice(format!("The cache missed because {}.", self.cache_miss_reason));
        }
        session.steps.set_resolution_source(ResolutionSource::Model);
        let (response, mut rejection_reason) =
            self.call_model(session, context, capture, is_last_attempt)?;
        // Unlike a node, a region cannot be re-resolved if the page changed during the call.
        if let (Some(region), None) = (response.region, &rejection_reason) {
            let tree = session.take_snapshot(context, Wait::Nothing, Detail::Look)?.tree;
            let fingerprint = compute_fingerprint(session, context, query, &tree)?;
            let current = ScreenCapture::take(session, context, query, fingerprint)?;
            if !capture.cached_screenshot.is_region_unchanged(region, &current.cached_screenshot) {
                rejection_reason = Some("The screen region changed during the model call.".into());
            }
        }
        if let (Some(bucket), None) = (&self.bucket, &rejection_reason) {
            let ScreenCapture { fingerprint, cached_screenshot, .. } = capture;
            session.cache.queue_response(bucket, &response, fingerprint, cached_screenshot)?;
        }
        let (tree, cache_miss) = (capture.fingerprint.tree.clone(), self.cache_miss_reason.clone());
        Ok(FallbackResult {
            rejection_reason,
            ..FallbackResult::new(response, tree, Err(cache_miss))
        })
    }

    /// Runs the model query on another thread. For an assertion, this thread keeps taking
    /// snapshots, so that a slow model does not miss a transient message.
    fn call_model(
        &mut self,
        session: &mut Session,
        context: &CallContext,
        capture: &ScreenCapture,
        is_last_attempt: bool,
    ) -> Result<(QueryResponse, Option<String>)> {
        if self.client.is_none() {
            self.client = session.create_model_client(context, None)?;
        }
        let Self { query, client, pending_capture, .. } = self;
        let (query, client) = (*query, client.as_mut().expect("`has_model` is true"));
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move || {
                sender.send(ModelQuery::new(context, query, client, capture).execute()).ok()
            });
            loop {
                match receiver.recv_timeout(SNAPSHOT_INTERVAL) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Disconnected) => {
                        let message = "The model thread exited without a result.";
                        return Err(Error::infrastructure(message));
                    }
                    Err(_) if query.kind == QueryKind::Assert && !is_last_attempt => {
                        update_pending_capture(session, context, query, capture, pending_capture);
                    }
                    Err(_) => {}
                }
            }
        })
    }

    fn store_result(
        &mut self,
        session: &mut Session,
        capture: ScreenCapture,
        mut result: FallbackResult,
    ) -> FallbackResult {
        result.region_template = result.response.region.and_then(|region| {
            let bounds = region.scale(result.tree.get_scale_factor(&capture.screenshot));
            RegionTemplate::crop_from(&capture.screenshot, bounds, session.steps.step_count())
        });
        // A step that called the model is attributed to it, even after a later cache hit.
        if self.client.is_none() {
            session.steps.set_resolution_source(result.get_source());
        }
        self.last_resolved = Some((capture, result.clone()));
        result
    }
}

/// Captures the page if it differs from `submitted` and has more nodes than `pending_capture`.
/// Errors are ignored here, because the step's next snapshot reports them.
fn update_pending_capture(
    session: &mut Session,
    context: &CallContext,
    query: &Query,
    submitted: &ScreenCapture,
    pending_capture: &mut Option<ScreenCapture>,
) {
    let Ok(snapshot) = session.take_snapshot(context, Wait::Nothing, Detail::Look) else { return };
    let count_nodes = |fingerprint: &TreeFingerprint| fingerprint.tree.nodes().len();
    if snapshot.get_completeness() == Completeness::Complete
        && let Ok(fingerprint) = compute_fingerprint(session, context, query, &snapshot.tree)
        && !fingerprint.is_equivalent(&submitted.fingerprint)
        && pending_capture
            .as_ref()
            .is_none_or(|pending| count_nodes(&fingerprint) > count_nodes(&pending.fingerprint))
    {
        *pending_capture = ScreenCapture::take_with_text(session, context, query, fingerprint).ok();
    }
}
