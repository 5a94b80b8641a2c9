//! A phrase to resolve, with the options of its call.

use serde_json::json;

use crate::cache::{CacheBucket, CacheKey, CacheStore, CacheTransaction, QueryKind, Thresholds};
use crate::commands::context::CallContext;
use crate::commands::element::{Element, Scope};
use crate::config::FallbackOptions;
use crate::model::ValueSchema;
use crate::phrase::UnresolvedReason;

pub struct Query<'a> {
    pub kind: QueryKind,
    pub text: &'a str,
    pub options: &'a FallbackOptions,
    pub scope: &'a Scope,
    pub verify: bool,
    pub zoom: bool,
    pub min_confidence: Option<f64>,
    pub schema: Option<ValueSchema>,
}

impl<'a> Query<'a> {
    pub fn new(
        kind: QueryKind,
        text: &'a str,
        options: &'a FallbackOptions,
        scope: &'a Scope,
    ) -> Self {
        let (min_confidence, schema) = (None, None);
        Self { kind, text, options, scope, verify: false, zoom: false, min_confidence, schema }
    }

    /// Returns the reason why the local resolver is skipped, if `local` is false.
    pub(super) fn get_local_skip_reason(&self, context: &CallContext) -> Option<UnresolvedReason> {
        let is_enabled = self.options.local.unwrap_or(context.options().model.local);
        (!is_enabled).then(|| UnresolvedReason::new(self.text, "`local` is false."))
    }

    /// Opens the cache bucket of this query. Returns `None` if the cache is disabled.
    pub(super) fn open_cache_bucket(
        &self,
        transaction: &CacheTransaction,
        context: &CallContext,
        has_model: bool,
    ) -> Option<CacheBucket> {
        let (test_options, call_options) = (&context.options().cache, &self.options.cache);
        if transaction.is_disabled() || !call_options.enabled.unwrap_or(test_options.cache.enabled)
        {
            return None;
        }
        let defaults = &test_options.cache.thresholds;
        let (screen, element) = match self.kind {
            QueryKind::Find | QueryKind::FindAll => (defaults.find.screen, defaults.find.element),
            QueryKind::Assert | QueryKind::Extract => (defaults.assert, None),
        };
        let thresholds = Thresholds {
            screen: call_options.thresholds.screen.or(screen).map(|fraction| fraction.0),
            element: call_options.thresholds.element.or(element).map(|fraction| fraction.0),
        };
        let secrets = context.secrets();
        let get_locator = |element: &Element| secrets.insert_placeholders(element.description());
        let key = CacheKey {
            kind: self.kind,
            phrase: secrets.insert_placeholders(self.text),
            options: json!({
                "within": self.scope.within.as_ref().map(get_locator),
                "ignore": self.scope.ignore.iter().map(get_locator).collect::<Vec<_>>(),
                "schema": self.schema,
                "verify": self.verify,
                "zoom": self.zoom,
            }),
            os: context.options().format_platform(),
            resolution: context.options().browser.resolution,
        };
        let store = CacheStore::new(test_options.get_directory(&context.config().data_directory));
        let namespace = self.options.cache_key.as_deref().or(test_options.cache_key.as_deref());
        let mut bucket = transaction.open_bucket(store, namespace, key, thresholds, has_model);
        if let Some(min_confidence) = self.min_confidence {
            bucket.require_confidence(min_confidence);
        }
        Some(bucket)
    }
}
