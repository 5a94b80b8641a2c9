//! Emulates a screencast with screenshots, because Firefox has no command for one.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::commands::{CaptureScreenshot, Screenshot};
use super::connection::Connection;
use crate::driver::browser::backend::{PageEvent, PageListener, ScreencastFrame};

/// Each screenshot occupies the browser's main thread, which also runs the test's commands.
const FRAME_INTERVAL: Duration = Duration::from_millis(200);

/// Holds the guard of the running capture, if any.
#[derive(Default)]
pub struct ScreenshotLoop(Mutex<Option<DropGuard>>);

impl ScreenshotLoop {
    pub fn start(
        &self,
        connection: &Arc<Connection>,
        tab_id: &str,
        listener: Arc<dyn PageListener>,
    ) {
        let token = CancellationToken::new();
        let frames = capture_frames(connection.clone(), tab_id.into(), listener);
        connection.run_in_background(token.clone().run_until_cancelled_owned(frames));
        *self.0.lock() = Some(token.drop_guard());
    }

    pub fn stop(&self) {
        self.0.lock().take();
    }
}

async fn capture_frames(
    connection: Arc<Connection>,
    tab_id: String,
    listener: Arc<dyn PageListener>,
) {
    let mut previous_data = String::new();
    while connection.is_open() {
        let format = Some(json!({ "type": "image/jpeg", "quality": 0.7 }));
        let call = connection.call(CaptureScreenshot { context: &tab_id, format });
        if let Ok(Screenshot { data }) = call.await
            && data != previous_data
        {
            previous_data.clone_from(&data);
            let frame = ScreencastFrame { tab_id: tab_id.clone(), ack_id: 0, base64_jpeg: data };
            listener.on_event(PageEvent::ScreencastFrame(frame));
        }
        tokio::time::sleep(FRAME_INTERVAL).await;
    }
}
