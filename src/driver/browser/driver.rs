//! Implements the driver traits for one test's pages, by delegating to the module for each subject.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use image::RgbImage;
use serde_json::{Value, json};
use url::Url;

use super::emulation::{EmulationState, PageEmulation};
use super::fields::Field;
use super::gestures::GestureAction;
use super::input_state::InputState;
use super::inspection::PageInspection;
use super::instance::BrowserInstance;
use super::long_polls::LongPollTracker;
use super::network_control::NetworkControl;
use super::screencast::Screencast;
use super::snapshot::Snapshotter;
use super::tab_pool::LeasedPage;
use super::user_observer::PageObserver;
use super::{
    element, evaluate, file_transfer, final_wait, input, instrumentation, navigation, storage,
};
use crate::deadline::Deadline;
use crate::driver::{
    Aim, Delivery, Detail, Dialog, DialogAction, Driver, Emulation, FrameSnapshot, Gesture,
    HistoryAction, Input, Inspection, Instrumentation, Limits, NavigationFilter, Network,
    NetworkRecording, Observation, Page, PageError, PageStatus, ScreencastOptions, Tab,
    ToolbarState, UserObserver, Wait,
};
use crate::error::Result;
use crate::event::Emitter;
use crate::geometry::Point;
use crate::secret::PaintedText;
use crate::tree::NodeId;

pub struct BrowserDriver {
    lease: LeasedPage,
    snapshotter: Snapshotter,
    input_state: InputState,
    emulation: EmulationState,
    /// Keeps the process alive, so it is dropped last.
    browser: Arc<BrowserInstance>,
}

impl BrowserDriver {
    pub fn new(browser: Arc<BrowserInstance>, lease: LeasedPage) -> Self {
        lease.page.lock_state().network.long_polls =
            LongPollTracker::new(browser.hold_durations().clone());
        Self {
            snapshotter: Snapshotter::new(lease.page.clone()),
            lease,
            input_state: InputState::default(),
            emulation: EmulationState::default(),
            browser,
        }
    }

    pub fn browser(&self) -> &Arc<BrowserInstance> {
        &self.browser
    }

    pub fn set_emitter(&self, emitter: Option<Emitter>) {
        self.lease.page.lock_state().emitter = emitter;
    }

    fn get_field<'a>(&'a mut self, node_id: NodeId, limits: Limits<'a>) -> Field<'a> {
        let Self { lease, snapshotter, input_state, .. } = self;
        Field { page: &lease.page, snapshotter, input_state, node_id, limits }
    }
}

impl Drop for BrowserDriver {
    fn drop(&mut self) {
        self.set_emitter(None);
        self.lease.page.lock_state().network.long_polls.finish_document();
        self.browser.tab_pool().release_page(&self.lease, self.input_state.is_button_pressed());
        self.lease.page.close_shared_tabs();
    }
}

impl Driver for BrowserDriver {
    fn observe(&mut self, wait: Wait, detail: Detail, limits: Limits) -> Result<Observation> {
        self.snapshotter.take_snapshot(wait, detail, limits)
    }

    fn screenshot(&mut self, limits: Limits) -> Result<RgbImage> {
        instrumentation::take_screenshot(&self.lease.page, &mut self.snapshotter, limits.deadline)
    }

    fn aim(&mut self, target: NodeId, limits: Limits) -> Result<Aim> {
        let Self { lease, snapshotter, .. } = self;
        element::find_hit_point(&lease.page, snapshotter, target, None, limits.deadline)
    }

    fn aim_at(&mut self, target: NodeId, offset: Point, limits: Limits) -> Result<Aim> {
        let Self { lease, snapshotter, .. } = self;
        element::find_hit_point(&lease.page, snapshotter, target, Some(offset), limits.deadline)
    }

    fn input(
        &mut self,
        inputs: &[Input],
        target: Option<NodeId>,
        limits: Limits,
    ) -> Result<Delivery> {
        let Self { lease, snapshotter, input_state, .. } = self;
        input::send_input(&lease.page, snapshotter, input_state, inputs, target.is_some(), limits)
    }

    fn perform_gesture(
        &mut self,
        gesture: &Gesture,
        target: Option<NodeId>,
        limits: Limits,
    ) -> Result<Delivery> {
        let Self { lease, snapshotter, input_state, .. } = self;
        GestureAction { page: &lease.page, snapshotter, input_state, target, limits }
            .perform(gesture)
    }

    fn pointer_position(&self) -> Option<Point> {
        Some(self.input_state.position())
    }

    fn focus(&mut self, target: NodeId, limits: Limits) -> Result<Delivery> {
        self.get_field(target, limits).focus()
    }

    fn fill(&mut self, target: NodeId, text: &str, limits: Limits) -> Result<Delivery> {
        self.get_field(target, limits).fill(text)
    }

    fn choose(&mut self, target: NodeId, options: &[usize], limits: Limits) -> Result<Delivery> {
        self.get_field(target, limits).select_options(options)
    }

    fn find_missing_effect(&mut self, target: NodeId, limits: Limits) -> Result<Option<String>> {
        self.get_field(target, limits).find_missing_effect()
    }

    fn watch_checked_state(&mut self, target: NodeId) {
        if let Some((_, frame, local_id)) = self.snapshotter.find_owner_frame(target) {
            frame.context.call_api(
                self.lease.page.backend(),
                "watchCheckedState",
                json!([local_id]),
            );
        }
    }

    fn take_page_status(&mut self) -> PageStatus {
        self.snapshotter.take_page_status()
    }

    fn confirm_action(&mut self) {
        self.snapshotter.confirm_action();
    }

    fn instrumentation(&mut self) -> Option<&mut dyn Instrumentation> {
        Some(self)
    }

    fn page(&mut self) -> Option<&mut dyn Page> {
        Some(self)
    }
}

impl Page for BrowserDriver {
    fn navigate(&mut self, url: &Url, limits: Limits) -> Result<()> {
        self.lease.page.lock_state().errors.causes.is_opening = true;
        let result = navigation::navigate(&self.lease.page, &mut self.snapshotter, url, limits);
        self.lease.page.lock_state().errors.causes.is_opening = false;
        result
    }

    fn traverse_history(&mut self, action: HistoryAction, limits: Limits) -> Result<()> {
        navigation::traverse_history(&self.lease.page, &mut self.snapshotter, action, limits)
    }

    fn evaluate(
        &mut self,
        source: &str,
        element: Option<NodeId>,
        argument: &Value,
        limits: Limits,
    ) -> Result<Option<Value>> {
        let Self { lease, snapshotter, .. } = self;
        evaluate::evaluate_script(
            &lease.page,
            snapshotter,
            source,
            element,
            argument,
            limits.deadline,
        )
    }

    fn emulation(&mut self) -> Result<Box<dyn Emulation + '_>> {
        let Self { lease, snapshotter, emulation, .. } = self;
        Ok(Box::new(PageEmulation { page: &lease.page, snapshotter, state: emulation }))
    }

    fn inspection(&mut self) -> Result<Box<dyn Inspection + '_>> {
        Ok(Box::new(PageInspection { page: &self.lease.page, snapshotter: &mut self.snapshotter }))
    }

    fn select_css(&mut self, selector: &str, limits: Limits) -> Result<Vec<NodeId>> {
        evaluate::query_selector_all(&self.lease.page, &self.snapshotter, selector, limits.deadline)
    }

    fn upload(
        &mut self,
        target: NodeId,
        click: &[Input],
        files: &[PathBuf],
        limits: Limits,
    ) -> Result<Delivery> {
        self.get_field(target, limits).upload(click, files)
    }

    fn expect_download(&mut self, limits: Limits) -> Result<()> {
        file_transfer::expect_download(&self.lease.page, limits.deadline)
    }

    fn finish_download(
        &mut self,
        directory: &Path,
        expiry: Instant,
        limits: Limits,
    ) -> Result<Option<PathBuf>> {
        file_transfer::save_download(&self.lease.page, directory, expiry, limits.deadline)
    }

    fn set_dialog_action(&mut self, action: DialogAction) {
        self.lease.page.lock_state().dialogs.set_action(action);
    }

    fn get_last_dialog(&mut self) -> Option<Dialog> {
        self.lease.page.lock_state().dialogs.last_dialog().cloned()
    }

    fn list_tabs(&mut self, limits: Limits) -> Result<Vec<Tab>> {
        navigation::list_tabs(&self.lease.page, limits.deadline)
    }

    fn open_tab(&mut self, limits: Limits) -> Result<()> {
        self.lease.page.open_tab(limits.deadline)
    }

    fn switch_tab(&mut self, index: usize, _: Limits) -> Result<()> {
        navigation::switch_tab(&self.lease.page, index)
    }

    fn close_tab(&mut self, limits: Limits) -> Result<()> {
        self.lease.page.close_current_tab(limits.deadline)
    }

    fn network(&mut self) -> Option<Box<dyn Network + '_>> {
        Some(Box::new(NetworkControl {
            page: &self.lease.page,
            snapshotter: &mut self.snapshotter,
        }))
    }

    fn set_navigation_filter(
        &mut self,
        filter: Option<NavigationFilter>,
        limits: Limits,
    ) -> Result<()> {
        self.lease.page.set_navigation_filter(filter, limits.deadline)
    }

    fn export_state(&mut self, limits: Limits) -> Result<Value> {
        storage::export_state(&self.lease.page, &mut self.snapshotter, limits)
    }

    fn import_state(&mut self, state: &Value, limits: Limits) -> Result<()> {
        storage::import_state(&self.lease.page, &mut self.snapshotter, state, limits)
    }

    fn observe_user(&mut self, toolbar: ToolbarState) -> Result<Box<dyn UserObserver>> {
        Ok(Box::new(PageObserver::start(self.lease.page.clone(), toolbar)?))
    }

    fn get_console_errors(&mut self) -> Vec<String> {
        self.lease.page.lock_state().console.list_errors()
    }

    fn wait_for_action_requests(
        &mut self,
        last_action_time: Instant,
        limits: Limits,
    ) -> Result<Option<String>> {
        let Self { lease, snapshotter, .. } = self;
        final_wait::wait_for_action_requests(&lease.page, snapshotter, last_action_time, limits)
    }

    fn take_errors(&mut self) -> Vec<PageError> {
        self.lease.page.lock_state().errors.take_errors()
    }
}

impl Instrumentation for BrowserDriver {
    fn start_screencast(&mut self, options: ScreencastOptions) -> Box<dyn Send> {
        Box::new(Screencast::start(&self.lease.page, options))
    }

    fn take_screenshot_with_text(
        &mut self,
        deadline: &Deadline,
    ) -> Result<(RgbImage, Option<Vec<Vec<PaintedText>>>)> {
        instrumentation::take_screenshot_with_text(
            &self.lease.page,
            &mut self.snapshotter,
            deadline,
        )
    }

    fn capture_frame_snapshots(&mut self, deadline: &Deadline) -> Vec<FrameSnapshot> {
        instrumentation::capture_documents(&self.lease.page, &self.snapshotter, deadline)
    }

    fn start_network_recording(&mut self, deadline: &Deadline) -> Box<dyn NetworkRecording> {
        Box::new(instrumentation::start_network_recording(&self.lease.page, deadline))
    }
}
