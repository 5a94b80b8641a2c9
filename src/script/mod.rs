//! Loads, lints and runs Rhai scripts. No other layer depends on Rhai.

mod ast;
mod blocks;
mod builtins;
mod captured_scope;
mod context;
mod engine;
mod execution;
mod extensions;
mod failure;
mod functions;
mod interpreter;
mod keywords;
mod lint;
mod loader;
mod module_detection;
mod module_resolver;
mod outline;
mod program;
mod reference;
mod repl_session;
mod source;
mod span;
mod stdlib;
mod syntax;
mod values;
mod variables;

pub use execution::TestOutcome;
pub use extensions::{Capability, Extensions};
pub use interpreter::{Interpreter, STACK_BYTES, TestList};
pub use lint::find_warnings;
pub use loader::ScriptOrigin;
pub use program::Program;
pub use reference::build_editor_definitions;
pub use repl_session::{ReplSession, is_incomplete_entry};
pub use source::Sources;
