//! `tdscript record`: converts a user's input to the statements of a test.

mod destination;
mod record;
mod render;
mod step;
mod step_list;
mod uploads;

pub use record::{RecordRequest, RecordingOutcome, record_test};
