//! Desktop applications on a real X server.

mod canvas;
mod failures;
mod machines;
mod model;
mod programs;
mod provision;
mod sandbox;
mod support;
