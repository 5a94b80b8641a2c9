//! One test's tabs and frames, with their navigation state and execution contexts.

use std::collections::{BTreeSet, HashMap};

use super::backend::{FrameEvent, FrameId, NewTab, TabId, World};
use super::execution_context::ExecutionContext;
use crate::error::{Error, Result};

/// URLs with other schemes, such as `mailto:` and `javascript:`, do not replace the document.
const NAVIGABLE_URL_PREFIXES: [&str; 4] = ["http", "file:", "about:", "blob:"];

#[derive(Default)]
pub struct FrameManager {
    /// In the order of opening.
    tabs: Vec<TabState>,
    current_tab_id: TabId,
    frames: HashMap<FrameId, Frame>,
    /// Incremented whenever the current tab may show different documents.
    generation: u64,
    context_count: u32,
    /// The driver has requested a tab, which is the next one that opens without an opener.
    is_tab_requested: bool,
    /// The URLs of pop-ups that were requested and have not opened yet.
    pending_popup_urls: Vec<String>,
    /// Every origin that a frame has committed, and that may therefore have storage.
    visited_origins: BTreeSet<String>,
}

struct TabState {
    id: TabId,
    opener_id: Option<TabId>,
    is_uncommitted_popup: bool,
}

#[derive(Default)]
struct Frame {
    tab_id: TabId,
    parent_id: Option<FrameId>,
    navigation: Navigation,
    /// The URL that failed to load, until it is reported to the test.
    unreachable_url: Option<String>,
    utility_context: Option<ExecutionContext>,
    main_context: Option<ExecutionContext>,
}

/// A frame's current document.
pub struct FrameDocument {
    pub tab_id: TabId,
    pub frame_id: FrameId,
    pub utility_context: ExecutionContext,
    pub main_context: Option<ExecutionContext>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Navigation {
    #[default]
    Idle,
    /// Requested by the page. It may be canceled before it starts.
    Requested,
    Started,
    /// A child frame is loading its `src`, without a link or a form having caused it.
    Loading,
    /// A child frame has a new document, which cannot be read until it has a utility context.
    Committed,
}

impl FrameManager {
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn visited_origins(&self) -> &BTreeSet<String> {
        &self.visited_origins
    }

    /// The id of each tab with that of its opener, in the order of opening.
    pub fn list_tabs(&self) -> Vec<(TabId, Option<TabId>)> {
        self.tabs.iter().map(|tab| (tab.id.clone(), tab.opener_id.clone())).collect()
    }

    pub fn has_tabs(&self) -> bool {
        !self.tabs.is_empty()
    }

    pub fn has_tab(&self, tab_id: &str) -> bool {
        self.tabs.iter().any(|tab| tab.id == tab_id)
    }

    pub fn is_current_tab(&self, tab_id: &str) -> bool {
        self.current_tab_id == tab_id
    }

    pub fn get_current_tab_id(&self) -> Result<TabId> {
        self.has_tab(&self.current_tab_id).then(|| self.current_tab_id.clone()).ok_or_else(|| {
            Error::app("Every tab is closed.").with_help("`open` creates a new tab.")
        })
    }

    pub fn set_current_tab(&mut self, tab_id: TabId) {
        self.current_tab_id = tab_id;
        self.generation += 1;
    }

    pub fn expect_tab(&mut self) {
        self.is_tab_requested = true;
    }

    pub fn is_tab_requested(&self) -> bool {
        self.is_tab_requested
    }

    pub fn expect_popup(&mut self, url: String) {
        self.pending_popup_urls.push(url);
    }

    pub fn has_pending_popups(&self) -> bool {
        !self.pending_popup_urls.is_empty()
    }

    pub fn is_uncommitted_popup(&self, frame_id: &str) -> bool {
        self.tabs.iter().any(|tab| tab.is_uncommitted_popup && tab.id == frame_id)
    }

    /// Whether the driver requested `tab`, or one of this test's tabs opened it.
    pub fn is_own_tab(&self, tab: &NewTab) -> bool {
        tab.opener_id.as_ref().map_or(self.is_tab_requested, |opener_id| self.has_tab(opener_id))
    }

    /// The new tab becomes current.
    pub fn add_tab(&mut self, NewTab { id, opener_id }: NewTab) {
        let is_requested = opener_id.is_none() && std::mem::take(&mut self.is_tab_requested);
        // A pop-up is blank until its first navigation commits, and the test targets that document.
        let stays_blank = is_requested
            || self
                .pending_popup_urls
                .pop()
                .is_some_and(|url| url.is_empty() || url.starts_with("about:"));
        let navigation = if stays_blank { Navigation::Idle } else { Navigation::Requested };
        self.frames
            .insert(id.clone(), Frame { tab_id: id.clone(), navigation, ..Frame::default() });
        let opener_id = opener_id
            .filter(|opener_id| self.has_tab(opener_id))
            .or_else(|| Some(self.current_tab_id.clone()));
        self.tabs.push(TabState { id: id.clone(), opener_id, is_uncommitted_popup: !stays_blank });
        self.set_current_tab(id);
    }

    /// If the current tab closes, its opener becomes current, or else the newest tab.
    pub fn remove_tab(&mut self, tab_id: &str) {
        let Some(index) = self.tabs.iter().position(|tab| tab.id == tab_id) else { return };
        let closed_tab = self.tabs.remove(index);
        self.frames.retain(|_, frame| frame.tab_id != tab_id);
        self.generation += 1;
        if self.is_current_tab(tab_id) {
            let opener_id = closed_tab.opener_id.filter(|opener_id| self.has_tab(opener_id));
            let next_id = opener_id.or_else(|| Some(self.tabs.last()?.id.clone()));
            self.set_current_tab(next_id.unwrap_or_default());
        }
    }

    /// Restores the openers and the current tab after attaching to tabs that were already open.
    pub fn restore_tabs(&mut self, saved_tabs: &[(TabId, Option<TabId>)], current_tab_id: &str) {
        self.cancel_navigations();
        for tab in &mut self.tabs {
            let saved_tab = saved_tabs.iter().find(|(id, _)| *id == tab.id);
            tab.opener_id = saved_tab.and_then(|(_, opener_id)| opener_id.clone());
        }
        if self.has_tab(current_tab_id) {
            self.set_current_tab(current_tab_id.into());
        }
    }

    pub fn get_main_context(&self, frame_id: &str) -> Option<ExecutionContext> {
        self.frames.get(frame_id)?.main_context.clone()
    }

    pub fn get_top_main_context(&self) -> Option<ExecutionContext> {
        self.get_main_context(&self.current_tab_id)
    }

    pub fn get_top_utility_context(&self) -> Option<ExecutionContext> {
        self.frames.get(&self.current_tab_id)?.utility_context.clone()
    }

    pub fn get_parent_utility_context(&self, frame_id: &str) -> Option<ExecutionContext> {
        self.frames.get(self.frames.get(frame_id)?.parent_id.as_ref()?)?.utility_context.clone()
    }

    /// The utility contexts of the current tab: the main frame's first, then in order of creation.
    pub fn list_utility_contexts(&self) -> Vec<(FrameId, ExecutionContext)> {
        let mut contexts: Vec<_> = self
            .iter_current_frames()
            .filter_map(|(id, frame)| Some((id.clone(), frame.utility_context.clone()?)))
            .collect();
        contexts.sort_by_key(|(id, context)| (!self.is_current_tab(id), context.serial));
        contexts
    }

    /// The main contexts of all tabs.
    pub fn list_main_contexts(&self) -> Vec<ExecutionContext> {
        self.frames.values().filter_map(|frame| frame.main_context.clone()).collect()
    }

    /// The documents of all tabs.
    pub fn list_documents(&self) -> Vec<FrameDocument> {
        let to_document = |(frame_id, frame): (&FrameId, &Frame)| {
            Some(FrameDocument {
                tab_id: frame.tab_id.clone(),
                frame_id: frame_id.clone(),
                utility_context: frame.utility_context.clone()?,
                main_context: frame.main_context.clone(),
            })
        };
        self.frames.iter().filter_map(to_document).collect()
    }

    pub fn remove_contexts(&mut self, context_ids: &[String]) {
        self.generation += 1;
        for frame in self.frames.values_mut() {
            frame.utility_context.take_if(|context| context_ids.contains(&context.id));
            frame.main_context.take_if(|context| context_ids.contains(&context.id));
        }
    }

    /// The navigation state of the current tab's main frame.
    pub fn get_top_navigation(&self) -> Option<Navigation> {
        Some(self.frames.get(&self.current_tab_id)?.navigation)
    }

    /// Whether one of the current tab's child frames is in one of `states`.
    pub fn has_child_navigation(&self, states: &[Navigation]) -> bool {
        self.iter_current_frames()
            .any(|(id, frame)| !self.is_current_tab(id) && states.contains(&frame.navigation))
    }

    /// The browser acknowledges some navigation commands before it reports the navigation's start.
    pub fn expect_navigation(&mut self) {
        if let Some(frame) = self.frames.get_mut(&self.current_tab_id) {
            frame.navigation = Navigation::Requested;
        }
    }

    /// Returns whether `frame_id` belongs to this test.
    pub fn cancel_navigation(&mut self, frame_id: &str) -> bool {
        self.frames.get_mut(frame_id).map(|frame| frame.navigation = Navigation::Idle).is_some()
    }

    pub fn cancel_navigations(&mut self) {
        self.frames.values_mut().for_each(|frame| frame.navigation = Navigation::Idle);
    }

    pub fn cancel_pending_popups(&mut self) {
        self.pending_popup_urls.clear();
    }

    /// The URL that the current tab failed to load since the last call.
    pub fn take_unreachable_url(&mut self) -> Option<String> {
        self.frames.get_mut(&self.current_tab_id)?.unreachable_url.take()
    }

    pub fn clear_unreachable_urls(&mut self) {
        self.frames.values_mut().for_each(|frame| frame.unreachable_url = None);
    }

    /// Keeps only the state that describes the current tab's main frame.
    pub fn reset(&mut self) {
        self.visited_origins.clear();
        self.frames.retain(|id, _| *id == self.current_tab_id);
    }

    pub fn handle_event(&mut self, tab_id: TabId, frame_id: FrameId, event: FrameEvent) {
        self.generation += 1;
        // These two may refer to a frame that was already removed, and must not recreate it.
        let is_update_only =
            matches!(event, FrameEvent::LoadingStopped | FrameEvent::Discovered { .. });
        if is_update_only && !self.frames.contains_key(&frame_id) {
            return;
        }
        let frame = self
            .frames
            .entry(frame_id.clone())
            .or_insert_with(|| Frame { tab_id, ..Frame::default() });
        let is_main_frame = frame.parent_id.is_none();
        let is_requested = frame.navigation == Navigation::Requested;
        match event {
            FrameEvent::Attached { parent_id } => {
                frame.parent_id = parent_id.or(frame.parent_id.take())
            }
            FrameEvent::Discovered { parent_id, origin } => {
                frame.parent_id = parent_id.or(frame.parent_id.take());
                self.visited_origins.insert(origin);
            }
            FrameEvent::Removed => drop(self.frames.remove(&frame_id)),
            FrameEvent::ProcessSwapped => frame.navigation = Navigation::Idle,
            FrameEvent::NavigationRequested { url, is_link_or_form } => {
                let is_navigable =
                    NAVIGABLE_URL_PREFIXES.iter().any(|prefix| url.starts_with(prefix));
                if (is_main_frame || is_link_or_form)
                    && is_navigable
                    && frame.navigation != Navigation::Started
                {
                    frame.navigation = Navigation::Requested;
                }
            }
            FrameEvent::NavigationStarted if is_main_frame || is_requested => {
                frame.navigation = Navigation::Started
            }
            FrameEvent::NavigationStarted => frame.navigation = Navigation::Loading,
            FrameEvent::NavigationCommitted { origin, unreachable_url } => {
                let is_error_page = unreachable_url.is_some();
                tracing::debug!(origin, is_main_frame, is_error_page, "navigation committed");
                frame.navigation =
                    if is_main_frame { Navigation::Idle } else { Navigation::Committed };
                frame.unreachable_url = unreachable_url;
                self.visited_origins.insert(origin);
                if let Some(tab) = self.tabs.iter_mut().find(|tab| tab.id == frame_id) {
                    tab.is_uncommitted_popup = false;
                }
            }
            // `pushState` does not end a navigation that has started.
            FrameEvent::SameDocumentNavigation { is_history_api: true } if !is_requested => {}
            // While a navigation is only requested, this event ends the previous load.
            FrameEvent::LoadingStopped if is_requested => {}
            FrameEvent::SameDocumentNavigation { .. } | FrameEvent::LoadingStopped => {
                frame.navigation = Navigation::Idle;
            }
            FrameEvent::ExecutionContextCreated { context_id, world } => {
                self.context_count += 1;
                let context = Some(ExecutionContext { id: context_id, serial: self.context_count });
                match world {
                    World::Main => frame.main_context = context,
                    World::Utility => frame.utility_context = context,
                }
                if matches!(world, World::Utility) && frame.navigation == Navigation::Committed {
                    frame.navigation = Navigation::Idle;
                }
            }
        }
    }

    fn iter_current_frames(&self) -> impl Iterator<Item = (&FrameId, &Frame)> {
        self.frames.iter().filter(|(_, frame)| frame.tab_id == self.current_tab_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_manager() -> FrameManager {
        let mut manager = FrameManager::default();
        manager.expect_tab();
        manager.add_tab(NewTab { id: "first".into(), opener_id: None });
        manager
    }

    #[test]
    fn main_frame_navigation_state_follows_events() {
        use FrameEvent::{LoadingStopped, NavigationStarted, SameDocumentNavigation};
        let request =
            |url: &str| FrameEvent::NavigationRequested { url: url.into(), is_link_or_form: true };
        let cases = [
            (vec![request("mailto:user@example.com")], Navigation::Idle),
            (vec![request("http://app/"), LoadingStopped], Navigation::Requested),
            (
                vec![request("http://app/"), SameDocumentNavigation { is_history_api: true }],
                Navigation::Idle,
            ),
            (
                vec![NavigationStarted, SameDocumentNavigation { is_history_api: true }],
                Navigation::Started,
            ),
            (vec![NavigationStarted, request("http://app/")], Navigation::Started),
            (vec![NavigationStarted, LoadingStopped], Navigation::Idle),
        ];
        for (index, (events, expected)) in cases.into_iter().enumerate() {
            let mut manager = create_manager();
            for event in events {
                manager.handle_event("first".into(), "first".into(), event);
            }
            assert_eq!(manager.get_top_navigation(), Some(expected), "case {index}");
        }
    }

    #[test]
    fn closing_the_current_tab_selects_its_opener() {
        let mut manager = create_manager();
        for id in ["second", "third"] {
            manager.add_tab(NewTab { id: id.into(), opener_id: Some("first".into()) });
        }
        manager.remove_tab("third");
        assert_eq!(manager.get_current_tab_id().unwrap(), "first");
    }
}
