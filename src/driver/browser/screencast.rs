//! Captures video frames of the current tab on a dedicated thread, so the test never waits for one.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::backend::{PageBackend, ScreencastFrame, TabId};
use super::page_session::PageSession;
use super::page_state::PageMonitor;
use crate::driver::ScreencastOptions;

/// The maximum delay before the screencast follows a tab switch.
const TAB_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Dropping it stops the screencast.
pub struct Screencast(Sender<Option<ScreencastFrame>>);

/// Does not hold the browser context, which must close when its driver is dropped.
struct FrameCapturer {
    backend: Arc<dyn PageBackend>,
    monitor: Arc<PageMonitor>,
    options: ScreencastOptions,
    /// `None` is the stop signal.
    receiver: Receiver<Option<ScreencastFrame>>,
}

impl Screencast {
    pub fn start(page: &PageSession, options: ScreencastOptions) -> Self {
        let (sender, receiver) = channel();
        let (backend, monitor) = page.clone_handles();
        let capturer = FrameCapturer { backend, monitor, options, receiver };
        let frame_sender = sender.clone();
        // If the thread cannot be created, the test runs without video.
        let _ = std::thread::Builder::new().name("tdscript-screencast".into()).spawn(move || {
            if capturer.receiver.recv_timeout(capturer.options.delay).is_err() {
                capturer.monitor.lock_state().screencast_sender = Some(frame_sender);
                while capturer.capture_frames().is_continue() {}
            }
        });
        Self(sender)
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        let _ = self.0.send(None);
    }
}

impl FrameCapturer {
    fn get_current_tab_id(&self) -> Option<TabId> {
        self.monitor.lock_state().frames.get_current_tab_id().ok()
    }

    /// Captures the current tab until the tab changes, or for one frame if `interval` is set.
    fn capture_frames(&self) -> ControlFlow<()> {
        let mut pause = self.options.interval.max(TAB_POLL_INTERVAL);
        if let Some(tab_id) = self.get_current_tab_id() {
            self.backend.start_screencast(&tab_id);
            let flow = loop {
                match self.receiver.recv_timeout(TAB_POLL_INTERVAL) {
                    Ok(None) | Err(RecvTimeoutError::Disconnected) => break ControlFlow::Break(()),
                    _ if self.get_current_tab_id().as_ref() != Some(&tab_id) => {
                        pause = Duration::ZERO;
                        break ControlFlow::Continue(());
                    }
                    Ok(Some(frame)) if frame.tab_id == tab_id => {
                        self.backend.acknowledge_screencast_frame(&tab_id, frame.ack_id);
                        BASE64_STANDARD
                            .decode(frame.base64_jpeg)
                            .into_iter()
                            .for_each(&*self.options.sink);
                        // A running screencast copies every rendered frame, even those it never sends.
                        if !self.options.interval.is_zero() {
                            break ControlFlow::Continue(());
                        }
                    }
                    _ => {}
                }
            };
            self.backend.stop_screencast(&tab_id);
            flow?;
        }
        // Discards the frames that were already in flight.
        while let Ok(message) = self.receiver.recv_timeout(pause) {
            if message.is_none() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }
}
