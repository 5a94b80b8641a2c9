//! The browser contexts of a test other than the current one, whose state is in the session itself.

use std::sync::Arc;
use std::time::Instant;

use super::action_targets::ActionTargets;
use super::auth_redirect::AuthRedirectDetector;
use super::canvas::CanvasReader;
use super::drivers::ParkedBrowser;
use crate::config::BrowserOptions;
use crate::driver::Page;
use crate::tree::Tree;

/// The context in which a test starts.
pub const DEFAULT_CONTEXT: &str = "default";

pub struct BrowserContexts {
    current_name: Arc<str>,
    parked: Vec<ParkedContext>,
}

/// The part of a session's state that belongs to one context.
pub(super) struct ParkedContext {
    pub name: Arc<str>,
    pub options: BrowserOptions,
    /// Its page when the test left it, and the time of that. `None` if it had no readable page.
    pub last_page: Option<(Arc<Tree>, Instant)>,
    pub browser: ParkedBrowser,
    pub auth_redirects: AuthRedirectDetector,
    pub action_targets: ActionTargets,
    pub canvases: CanvasReader,
}

impl Default for BrowserContexts {
    fn default() -> Self {
        Self { current_name: DEFAULT_CONTEXT.into(), parked: Vec::new() }
    }
}

impl BrowserContexts {
    pub fn current_name(&self) -> &Arc<str> {
        &self.current_name
    }

    /// Whether the test has left its first context.
    pub fn has_switched(&self) -> bool {
        !self.parked.is_empty()
    }

    /// Returns the options of the context `name`, unless it is current or does not exist.
    pub(in crate::commands) fn find_options(&self, name: &str) -> Option<&BrowserOptions> {
        self.parked.iter().find(|context| *context.name == *name).map(|context| &context.options)
    }

    /// Makes `name` current. Returns the entry that holds its state, which the caller must swap with
    /// the session's. The entry already has the name of the previous context.
    pub(super) fn select_context(&mut self, name: &str) -> &mut ParkedContext {
        let index = self.parked.iter().position(|context| *context.name == *name);
        let context = match index {
            Some(index) => &mut self.parked[index],
            None => self.parked.push_mut(ParkedContext {
                name: name.into(),
                options: Default::default(),
                last_page: None,
                browser: Default::default(),
                auth_redirects: Default::default(),
                action_targets: Default::default(),
                canvases: Default::default(),
            }),
        };
        std::mem::swap(&mut self.current_name, &mut context.name);
        context
    }

    pub(super) fn iter_pages(&mut self) -> impl Iterator<Item = &mut dyn Page> {
        self.parked.iter_mut().filter_map(|context| context.browser.find_page())
    }

    pub(super) fn close_parked(&mut self) {
        self.parked.clear();
    }
}
