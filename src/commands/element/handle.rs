//! The element handle that `find` returns.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::not_found::{LocateFailure, NotFoundReport};
use super::region::RegionTemplate;
use super::relocate::{get_action_signature, is_same_item, relocate};
use crate::cache::HitDetails;
use crate::error::{Error, Result};
use crate::event::ResolutionSource;
use crate::geometry::Rect;
use crate::tree::{State, Tree};

/// Clones refer to the same element.
#[derive(Clone)]
pub struct Element(Arc<ElementState>);

struct ElementState {
    locator: String,
    result: Result<Mutex<ResolvedElement>, LocateFailure>,
    /// Whether the script has read `result`.
    was_checked: AtomicBool,
    /// The node whose name an action requires. `None` while the element's own action may rename it.
    named_target: Mutex<Option<ElementTarget>>,
    /// Set if the locator can be evaluated again without a model.
    query: OnceLock<LocatorQuery>,
    /// Set if `locator` is a CSS selector for exactly one element.
    selector_scope: OnceLock<Scope>,
    /// The name of the browser context in which the script found it.
    context_name: OnceLock<Arc<str>>,
}

/// Evaluates an element's locator on a later tree.
pub(in crate::commands) struct LocatorQuery {
    /// The number of the step that found the element.
    pub step_number: u64,
    pub find_match: Box<FindMatch>,
}

/// Returns the index of the only match.
type FindMatch = dyn Fn(&Arc<Tree>) -> Option<usize> + Send + Sync;

#[derive(Clone)]
pub struct ResolvedElement {
    pub target: ElementTarget,
    pub source: ResolutionSource,
    pub confidence: f64,
    pub reasoning: String,
    /// The cache hit, or the reason for the miss. `None` if there was no cache lookup.
    pub cache_result: Option<Result<HitDetails, String>>,
    /// The reference image of a region, for later actions on it.
    pub region_template: Option<Arc<RegionTemplate>>,
}

/// The last known location of an element.
#[derive(Clone)]
pub enum ElementTarget {
    Node {
        tree: Arc<Tree>,
        index: usize,
    },
    /// A screen region with no node, as in a canvas.
    Region(Rect),
}

/// The `within` and `ignore` options of a call.
#[derive(Clone, Default)]
pub struct Scope {
    pub within: Option<Element>,
    pub ignore: Vec<Element>,
}

impl Scope {
    /// Returns the index of `within` in `tree`.
    pub(in crate::commands) fn find_root(&self, tree: &Arc<Tree>) -> Result<Option<usize>> {
        self.within.as_ref().map(|within| within.find_index(tree)).transpose()
    }

    /// Returns the indices of the `ignore` elements that are in `tree`.
    pub(in crate::commands) fn find_ignored(&self, tree: &Arc<Tree>) -> Vec<usize> {
        self.ignore.iter().filter_map(|element| element.find_index(tree).ok()).collect()
    }
}

impl ElementTarget {
    pub fn get_bounds(&self) -> Rect {
        match self {
            Self::Node { tree, index } => tree[*index].rect,
            Self::Region(bounds) => *bounds,
        }
    }
}

impl ResolvedElement {
    /// A node that the local resolver or a selector matched.
    pub fn from_node(tree: &Arc<Tree>, index: usize) -> Self {
        Self {
            target: ElementTarget::Node { tree: tree.clone(), index },
            source: ResolutionSource::Local,
            confidence: 1.0,
            reasoning: format!("Matched {}.", tree.format_node(index)),
            cache_result: None,
            region_template: None,
        }
    }
}

impl Element {
    pub fn new(locator: &str, resolved: ResolvedElement) -> Self {
        Self::from_result(locator, Ok(resolved))
    }

    pub(in crate::commands) fn from_result(
        locator: &str,
        result: Result<ResolvedElement, LocateFailure>,
    ) -> Self {
        Self(Arc::new(ElementState {
            locator: locator.into(),
            named_target: Mutex::new(result.as_ref().ok().map(|resolved| resolved.target.clone())),
            result: result.map(Mutex::new),
            was_checked: AtomicBool::new(false),
            query: OnceLock::new(),
            selector_scope: OnceLock::new(),
            context_name: OnceLock::new(),
        }))
    }

    /// The locator, selector or image path that the element was found by.
    pub fn description(&self) -> &str {
        &self.0.locator
    }

    /// Only the first call has an effect.
    pub fn assign_context(&self, name: &Arc<str>) {
        self.0.context_name.get_or_init(|| name.clone());
    }

    pub(in crate::commands) fn get_context_name(&self) -> Option<&Arc<str>> {
        self.0.context_name.get()
    }

    /// False only if the element is known to be absent. An inconclusive result is an error.
    pub fn is_found(&self) -> Result<bool> {
        match self.check_result() {
            Ok(_) => Ok(true),
            Err(failure) => failure.require_absence().map(|()| false),
        }
    }

    /// Fails if the element was not found.
    pub fn require_resolved(&self) -> Result<ResolvedElement> {
        self.check_result().map(|resolved| resolved.lock().clone()).map_err(LocateFailure::to_error)
    }

    /// Returns the last known bounding box.
    pub fn get_bounds(&self) -> Result<Rect> {
        Ok(self.require_resolved()?.target.get_bounds())
    }

    /// Returns the index of the element's node in `tree`, by its identity or else by its locator.
    /// Fails if the element was not found, is a region, or is detached.
    pub fn find_index(&self, tree: &Arc<Tree>) -> Result<usize> {
        self.relocate_node(tree).or_else(|error| {
            self.find_match(tree).filter(|&index| self.adopt_match(tree, index)).ok_or(error)
        })
    }

    /// Makes the element refer to `index`, a new match of its locator, unless that is in another
    /// row. Returns whether it did.
    pub(in crate::commands) fn adopt_match(&self, tree: &Arc<Tree>, index: usize) -> bool {
        let is_same_item = self.is_same_item(tree, index);
        if is_same_item {
            self.set_node(tree, index);
        }
        is_same_item
    }

    /// [`find_index`](Self::find_index) by identity alone.
    pub(in crate::commands) fn relocate_node(&self, tree: &Arc<Tree>) -> Result<usize> {
        let ElementTarget::Node { tree: old_tree, index } = self.require_resolved()?.target else {
            let locator = self.description();
            let message = format!("\"{locator}\" is a screen region, not an element.");
            return Err(Error::action(locator, message));
        };
        let index = relocate(&old_tree, index, tree).ok_or_else(|| {
            let node = old_tree.format_node(index);
            self.build_stale_error(&format!("It was found as {node}, and is no longer attached."))
        })?;
        self.set_node(tree, index);
        Ok(index)
    }

    /// [`find_index`](Self::find_index) for the action of step `step_number`. A read follows a node
    /// whose name changes. An action does so only if the element's own action caused the change, as
    /// when Play becomes Pause. The locator is evaluated again only if `is_settled`.
    pub(in crate::commands) fn find_action_index(
        &self,
        tree: &Arc<Tree>,
        step_number: u64,
        is_settled: bool,
    ) -> Result<usize> {
        let index = if is_settled { self.find_index(tree) } else { self.relocate_node(tree) };
        let result = index.and_then(|index| self.require_same_name(tree, index));
        // With no step in between, the result equals that of a later `find`.
        let follows_find =
            self.0.query.get().is_some_and(|query| query.step_number + 1 == step_number);
        if result.is_err()
            && is_settled
            && follows_find
            && let Some(index) = self.find_match(tree)
        {
            self.set_node(tree, index);
            self.bind_name(tree);
            return Ok(index);
        }
        result
    }

    pub fn to_json(&self) -> Value {
        let mut json = json!({
            "description": self.description(),
            "found": self.check_result().is_ok(),
            "cache": { "hit": false, "strategy": null, "age": null, "diff": null },
        });
        let Ok(resolved) = self.require_resolved() else { return json };
        let bounds = resolved.target.get_bounds();
        let node = match &resolved.target {
            ElementTarget::Node { tree, index } => Some(&tree[*index]),
            ElementTarget::Region(_) => None,
        };
        let properties = [
            ("x", json!(bounds.x.round() as i64)),
            ("y", json!(bounds.y.round() as i64)),
            ("width", json!(bounds.width.round() as i64)),
            ("height", json!(bounds.height.round() as i64)),
            ("center_x", json!(bounds.center().x.round() as i64)),
            ("center_y", json!(bounds.center().y.round() as i64)),
            ("confidence", json!(resolved.confidence)),
            ("reasoning", json!(resolved.reasoning)),
            ("by", json!(resolved.source)),
            ("role", json!(node.map(|node| node.role))),
            ("editable", json!(node.is_some_and(|node| node.state.contains(State::EDITABLE)))),
        ];
        for (key, value) in properties {
            json[key] = value;
        }
        match resolved.cache_result {
            Some(Ok(HitDetails { strategy, age, diff_ratio: diff })) => {
                let age = age.as_millis() as i64;
                json["cache"] =
                    json!({ "hit": true, "strategy": strategy, "age": age, "diff": diff });
            }
            Some(Err(reason)) => json["cache"]["reason"] = reason.into(),
            None => {}
        }
        json
    }

    /// Whether the locator failed. This does not count as the script checking the result.
    pub(in crate::commands) fn is_failure(&self) -> bool {
        self.0.result.is_err()
    }

    /// Returns the error of a failed locator whose result the script never checked.
    pub(in crate::commands) fn get_unchecked_error(&self) -> Option<Error> {
        let failure = self.0.result.as_ref().err()?;
        (!self.0.was_checked.load(Ordering::Relaxed)).then(|| failure.to_error())
    }

    pub(in crate::commands) fn set_query(&self, query: LocatorQuery) {
        self.0.query.get_or_init(|| query);
    }

    pub(in crate::commands) fn set_selector_scope(&self, scope: &Scope) {
        self.0.selector_scope.get_or_init(|| scope.clone());
    }

    /// The scope of the `css` call that returned the element.
    pub(in crate::commands) fn selector_scope(&self) -> Option<&Scope> {
        self.0.selector_scope.get()
    }

    /// Lets actions follow a change of the name, until [`bind_name`](Self::bind_name).
    pub(in crate::commands) fn allow_renaming(&self) {
        *self.0.named_target.lock() = None;
    }

    /// Makes later actions require the name that the element has in `tree`, or last had.
    pub(in crate::commands) fn bind_name(&self, tree: &Arc<Tree>) {
        // A detached element keeps its last node.
        let _ = self.relocate_node(tree);
        *self.0.named_target.lock() = self.require_resolved().ok().map(|resolved| resolved.target);
    }

    /// Builds the error "Cannot {action_name} "{locator}": {reason}."
    pub(in crate::commands) fn build_action_error(&self, action_name: &str, reason: &str) -> Error {
        let locator = self.description();
        Error::action(locator, format!("Cannot {action_name} \"{locator}\": {reason}."))
    }

    fn require_same_name(&self, tree: &Tree, index: usize) -> Result<usize> {
        if let Some(ElementTarget::Node { tree: old_tree, index: old_index }) =
            &*self.0.named_target.lock()
            && get_action_signature(old_tree, *old_index) != get_action_signature(tree, index)
        {
            let (previous, current) = (old_tree.format_node(*old_index), tree.format_node(index));
            let details = format!("It was found as {previous}, and has become {current}.");
            return Err(self.build_stale_error(&details));
        }
        Ok(index)
    }

    fn find_match(&self, tree: &Arc<Tree>) -> Option<usize> {
        (self.0.query.get()?.find_match)(tree)
    }

    fn is_same_item(&self, tree: &Tree, index: usize) -> bool {
        matches!(
            self.require_resolved().map(|resolved| resolved.target),
            Ok(ElementTarget::Node { tree: old_tree, index: old_index })
                if is_same_item(self.description(), &old_tree, old_index, tree, index)
        )
    }

    fn set_node(&self, tree: &Arc<Tree>, index: usize) {
        if let Ok(resolved) = &self.0.result {
            resolved.lock().target = ElementTarget::Node { tree: tree.clone(), index };
        }
    }

    fn check_result(&self) -> Result<&Mutex<ResolvedElement>, &LocateFailure> {
        self.0.was_checked.store(true, Ordering::Relaxed);
        self.0.result.as_ref()
    }

    fn build_stale_error(&self, details: &str) -> Error {
        NotFoundReport::new(self.description())
            .into_error(details)
            .with_help("Call `find` again after the step that changes this part of the page.")
    }
}
