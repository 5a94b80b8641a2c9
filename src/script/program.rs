//! A compiled script with its imports.

use std::sync::Arc;

use rhai::AST;

use super::outline::Outline;
use super::source::Sources;
use super::top_level::TopLevelCache;

/// A compiled script with its imports. It is not `Send`: other threads recompile its `sources`.
pub struct Program {
    pub sources: Arc<Sources>,
    /// One syntax tree per source, in the same order.
    pub(super) asts: Vec<AST>,
    pub(super) outline: Outline,
    pub(super) top_level_cache: TopLevelCache,
    /// Whether it may call a function that reads the page's earlier requests, which are logged only then.
    pub(super) reads_requests: bool,
}

impl Program {
    pub(super) fn new(sources: Arc<Sources>, asts: Vec<AST>) -> Self {
        let (outline, top_level_cache) = (Outline::from_asts(&asts), TopLevelCache::default());
        if outline.has_dynamic_access {
            top_level_cache.disable();
        }
        let reads_requests = sources.iter().any(|source| {
            ["wait_for_request", "get_requests"].iter().any(|name| source.text.contains(name))
        });
        Self { sources, asts, outline, top_level_cache, reads_requests }
    }
}
