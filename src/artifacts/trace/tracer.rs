//! Collects the DOM snapshots and network entries of a trace.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use crate::artifacts::context::RecorderContext;
use crate::config::TraceMode;
use crate::deadline::Deadline;
use crate::driver::{FrameSnapshot, NetworkEntry, NetworkRecording};
use crate::geometry::Size;

/// Above this total size, later steps get no DOM snapshots.
const MAX_SNAPSHOT_BYTES: usize = 256 << 20;
const SNAPSHOT_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Tracer {
    /// By the name of the browser context. The default context has `None`.
    network_recorders: BTreeMap<Option<String>, Box<dyn NetworkRecording>>,
    context_name: Option<String>,
    snapshots: Vec<Snapshot>,
    byte_count: usize,
}

/// The data of a trace other than the attempt's steps, log and frames. It is not redacted.
pub struct RawTrace {
    pub(super) snapshots: Vec<Snapshot>,
    pub(super) network_entries: Vec<NetworkEntry>,
    pub(super) viewport: Size,
}

pub(super) struct Snapshot {
    pub step: usize,
    pub is_before: bool,
    pub timestamp: Timestamp,
    pub documents: Vec<FrameSnapshot>,
}

impl Tracer {
    pub fn reconfigure(&mut self, context: &mut RecorderContext) {
        if context.options.artifacts.trace != TraceMode::Off
            && !self.network_recorders.contains_key(&self.context_name)
        {
            let network_recorder = context.with_driver(|driver, limits| {
                Some(driver.instrumentation()?.start_network_recording(limits.deadline))
            });
            let entry =
                network_recorder.flatten().map(|recorder| (self.context_name.clone(), recorder));
            self.network_recorders.extend(entry);
        }
    }

    pub fn switch_context(&mut self, name: Option<&str>) {
        self.context_name = name.map(Into::into);
    }

    pub fn take_snapshot(&mut self, context: &mut RecorderContext, step: usize, is_before: bool) {
        if context.options.artifacts.trace == TraceMode::Off || self.byte_count > MAX_SNAPSHOT_BYTES
        {
            return;
        }
        let Some(instrumentation) =
            context.driver.as_mut().and_then(|driver| driver.instrumentation())
        else {
            return;
        };
        let deadline = Deadline::new(SNAPSHOT_TIMEOUT, context.deadline.cancel().clone());
        let documents = instrumentation.capture_frame_snapshots(&deadline);
        self.byte_count +=
            documents.iter().map(|document| document.content.get().len()).sum::<usize>();
        self.snapshots.push(Snapshot { step, is_before, timestamp: Timestamp::now(), documents });
    }

    pub fn finish(self, context: &RecorderContext) -> RawTrace {
        let mut network_entries: Vec<_> = (self.network_recorders.into_values())
            .flat_map(|network_recorder| network_recorder.finish(&context.create_deadline()))
            .collect();
        network_entries.sort_by_key(|entry| entry.started);
        RawTrace {
            snapshots: self.snapshots,
            network_entries,
            viewport: context.options.browser.resolution,
        }
    }
}
