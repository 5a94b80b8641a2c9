//! The artifacts of a test: its video, screenshots, trace and live preview.
//!
//! While a test runs, the recorders only collect data. Masking, encoding and writing happen when it
//! ends, once every secret is known, and only for the artifacts that are retained.

mod capture;
mod context;
mod frame;
mod preview_feed;
mod recorder;
mod redact;
mod screenshot;
mod step_screenshots;
mod trace;
mod video;
mod webm;
mod writer;

pub use capture::Capture;
pub use context::RecorderContext;
pub use preview_feed::PreviewFeed;
pub use recorder::{ArtifactRecorder, RawArtifacts, StepInfo};
pub use redact::redact_log;
pub use step_screenshots::StepKind;
pub use writer::ArtifactWriter;
