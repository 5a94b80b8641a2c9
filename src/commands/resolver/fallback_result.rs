//! A response from the cache or the model, and its meaning for `find`, `extract` and `assert`.

use std::sync::Arc;

use serde_json::json;

use crate::cache::{HitDetails, QueryResponse};
use crate::commands::element::{
    ElementTarget, LocateFailure, NotFoundReport, RegionTemplate, ResolvedElement,
};
use crate::event::ResolutionSource;
use crate::phrase::AssertionResult;
use crate::text;
use crate::tree::Tree;

/// "t" is the last word of a contraction such as "isn't".
const NEGATION_WORDS: [&str; 9] =
    ["no", "not", "t", "none", "nothing", "never", "without", "gone", "empty"];

#[derive(Clone)]
pub struct FallbackResult {
    pub response: QueryResponse,
    /// The tree that `response.nodes` index.
    pub tree: Arc<Tree>,
    /// The cache hit, or the reason for the miss.
    pub cache_result: Result<HitDetails, String>,
    /// Why the location in `response` must not be used.
    pub rejection_reason: Option<String>,
    /// The reference image of `response.area`.
    pub region_template: Option<Arc<RegionTemplate>>,
}

impl FallbackResult {
    pub fn new(
        response: QueryResponse,
        tree: Arc<Tree>,
        cache_result: Result<HitDetails, String>,
    ) -> Self {
        Self { response, tree, cache_result, rejection_reason: None, region_template: None }
    }

    pub fn get_source(&self) -> ResolutionSource {
        if self.cache_result.is_ok() { ResolutionSource::Cache } else { ResolutionSource::Model }
    }

    /// Empty if nothing was found or the location was rejected.
    pub fn to_elements(&self) -> Vec<ResolvedElement> {
        if self.rejection_reason.is_some() {
            return Vec::new();
        }
        let to_target = |&index| ElementTarget::Node { tree: self.tree.clone(), index };
        let to_element = |target| ResolvedElement {
            target,
            source: self.get_source(),
            confidence: self.response.confidence.unwrap_or(0.0),
            reasoning: self.response.reasoning.clone(),
            cache_result: Some(self.cache_result.clone()),
            region_template: self.region_template.clone(),
        };
        let region = self.response.region.map(ElementTarget::Region);
        self.response.nodes.iter().map(to_target).chain(region).map(to_element).collect()
    }

    /// A verdict counts as true by absence if it cites no node or `assertion` has a negation.
    pub fn to_verdict(&self, assertion: &str) -> AssertionResult {
        if self.response.value != true {
            let reasoning = self.get_reasoning_or("The model evaluated the assertion as false.");
            let source = if self.cache_result.is_ok() { " (From the cache.)" } else { "" };
            return AssertionResult::False { actual: format!("{reasoning}{source}") };
        }
        let has_negation =
            text::split_words(assertion).any(|word| NEGATION_WORDS.contains(&&*word));
        AssertionResult::True { depends_on_absence: has_negation || self.response.nodes.is_empty() }
    }

    /// `inconclusive_reason` is why this result cannot prove that the element is absent now.
    pub fn to_locate_failure(
        &self,
        locator: &str,
        candidates: &str,
        inconclusive_reason: Option<&str>,
    ) -> LocateFailure {
        let cache_status = match &self.cache_result {
            Ok(HitDetails { strategy, age, diff_ratio: diff }) => {
                let diff = diff
                    .map(|diff| format!(", pixel difference {:.3}%", diff * 100.0))
                    .unwrap_or_default();
                format!("HIT (strategy {}, age {} s{diff})", json!(strategy), age.as_secs())
            }
            Err(reason) => format!("MISS ({reason})"),
        };
        let nodes = &self.response.nodes[..];
        let ai_response = json!({
            "cache_hit": self.cache_result.is_ok(),
            "confidence": self.response.confidence,
            "reasoning": self.response.reasoning,
            "elements": nodes.iter().map(|&node| self.tree.format_node(node)).collect::<Vec<_>>(),
        });
        let reasoning = self.get_reasoning_or("The response has no reasoning.");
        let report = NotFoundReport {
            locator,
            cache_status: format!("{cache_status}\n\nAI Response:\n{reasoning}"),
            ai_response: Some(ai_response),
        };
        match self.rejection_reason.as_deref().or(inconclusive_reason) {
            Some(reason) => LocateFailure::from_inconclusive(
                report.into_error(&format!("{reason}\n{candidates}")),
            ),
            None if nodes.len() > 1 && self.response.value.is_null() => {
                report.into_ambiguous(&self.tree, nodes, "")
            }
            None => report.into_absent(candidates),
        }
    }

    fn get_reasoning_or<'a>(&'a self, default: &'a str) -> &'a str {
        if self.response.reasoning.is_empty() { default } else { &self.response.reasoning }
    }
}
