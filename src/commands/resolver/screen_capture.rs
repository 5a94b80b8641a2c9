//! The input of the cache and the model: a tree and its screenshot.

use std::sync::Arc;

use image::RgbImage;

use super::query::Query;
use crate::cache::{QueryKind, QueryScreenshot, TreeFingerprint};
use crate::commands::capture::MaskedScreenshot;
use crate::commands::context::CallContext;
use crate::commands::session::Session;
use crate::driver::{Detail, Wait};
use crate::error::Result;
use crate::tree::{Facts, Node, NodeId, Role, Tree};

/// How many times a capture is repeated because the tree changed during the screenshot.
const MAX_RECAPTURES: usize = 2;

pub struct ScreenCapture {
    pub fingerprint: TreeFingerprint,
    /// The whole viewport, with secrets and ignored elements masked.
    pub screenshot: RgbImage,
    pub cached_screenshot: QueryScreenshot,
}

impl ScreenCapture {
    /// Takes the screenshot for `fingerprint`.
    pub fn take(
        session: &mut Session,
        context: &CallContext,
        query: &Query,
        fingerprint: TreeFingerprint,
    ) -> Result<Self> {
        let screenshot = MaskedScreenshot::take(session, context, context.secrets())?;
        Ok(Self::new(screenshot, query, fingerprint))
    }

    /// Also reads the text that the cache needs to mask a password that the test types later. A
    /// cache hit does not need it, so a run without secrets reads it only for a model call.
    pub fn take_with_text(
        session: &mut Session,
        context: &CallContext,
        query: &Query,
        fingerprint: TreeFingerprint,
    ) -> Result<Self> {
        let screenshot = MaskedScreenshot::take_with_text(session, context, context.secrets())?;
        Ok(Self::new(screenshot, query, fingerprint))
    }

    fn new(screenshot: MaskedScreenshot, query: &Query, fingerprint: TreeFingerprint) -> Self {
        let MaskedScreenshot { image, ignored_regions, text, .. } =
            screenshot.mask_elements(&query.scope.ignore, &fingerprint.tree);
        let mut cached_screenshot = QueryScreenshot::new(&fingerprint, &image, &ignored_regions);
        cached_screenshot.text = text;
        Self { fingerprint, screenshot: image, cached_screenshot }
    }

    /// Whether the captures differ at most in volatile timestamps.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        self.fingerprint.is_equivalent(&other.fingerprint)
            && self.cached_screenshot.is_equivalent(&other.cached_screenshot)
    }

    /// Returns a capture with text, and repeats it if the tree changed during the screenshot.
    pub fn recapture_until_stable(
        mut self,
        session: &mut Session,
        context: &CallContext,
        query: &Query,
    ) -> Result<Self> {
        if self.cached_screenshot.text.is_none() {
            self = Self::take_with_text(session, context, query, self.fingerprint)?;
        }
        for _ in 0..MAX_RECAPTURES {
            let tree = session.take_snapshot(context, Wait::Nothing, Detail::Look)?.tree;
            match compute_fingerprint(session, context, query, &tree) {
                Ok(fingerprint) if !fingerprint.is_equivalent(&self.fingerprint) => {
                    self = Self::take_with_text(session, context, query, fingerprint)?;
                }
                _ => break,
            }
        }
        Ok(self)
    }
}

/// Computes the fingerprint of the part of `tree` that is in the scope of `query`. For an assertion,
/// that includes the `alert` dialogs of the previous action.
pub fn compute_fingerprint(
    session: &Session,
    context: &CallContext,
    query: &Query,
    tree: &Arc<Tree>,
) -> Result<TreeFingerprint> {
    let (root, ignored) = (query.scope.find_root(tree)?, query.scope.find_ignored(tree));
    let secrets = context.secrets().exclude_other_tests();
    let tree = match session.drivers.alerts() {
        alerts @ [_, ..] if query.kind == QueryKind::Assert => append_alerts(tree, alerts)?.into(),
        _ => tree.clone(),
    };
    Ok(TreeFingerprint::new(tree, root, &ignored, query.text, &secrets))
}

/// Returns `tree` with a node for each of `alerts`. A native dialog is in neither the tree nor a screenshot.
fn append_alerts(tree: &Tree, alerts: &[String]) -> Result<Tree> {
    let alert_nodes = (0..).zip(alerts).map(|(index, message)| Node {
        id: NodeId(u64::MAX - index),
        parent: None,
        rect: tree.viewport.into(),
        facts: Arc::new(Facts { role: Role::Alert, text: message.clone(), ..Facts::default() }),
    });
    tree.with_nodes(tree.nodes().iter().cloned().chain(alert_nodes).collect())
}
