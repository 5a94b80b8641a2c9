//! The scripts that run before each document's own, and the channels on which they report.

use serde_json::{Value, json};

use super::commands::AddPreloadScript;
use crate::driver::browser::scripts::{
    CAUSE_BINDING, CLIPBOARD_BINDING, FIREFOX_MAIN_WORLD_FILES, FIREFOX_UTILITY_WORLD_FILES,
    MAIN_WORLD_SCRIPT, PERSISTENT_STATE_BINDING, UTILITY_WORLD_NAME, UTILITY_WORLD_SCRIPT,
    extend_bundle,
};

// The `channels.d.ts` files of `injected` describe these.
pub const UTILITY_WORLD_CHANNEL: &str = "announceUtilityWorld";
pub const MAIN_WORLD_CHANNEL: &str = "announceMainWorld";
pub const PAGE_REPORT_CHANNEL: &str = "sendPageReport";

/// Otherwise the scripts' stack frames would have the document's URL.
const SOURCE_URL_COMMENT: &str = "\n//# sourceURL=tdscript\n";

pub fn build_utility_script() -> AddPreloadScript<'static> {
    let bindings = [PERSISTENT_STATE_BINDING, CAUSE_BINDING, CLIPBOARD_BINDING];
    let names = bindings.join(", ");
    let bundle = extend_bundle(UTILITY_WORLD_SCRIPT, FIREFOX_UTILITY_WORLD_FILES);
    let body = format!("Object.assign(globalThis, {{ {names} }}); {bundle}");
    let script = build_script(UTILITY_WORLD_CHANNEL, &bindings, &body);
    AddPreloadScript { sandbox: Some(UTILITY_WORLD_NAME), ..script }
}

pub fn build_main_script() -> AddPreloadScript<'static> {
    let bundle = extend_bundle(MAIN_WORLD_SCRIPT, FIREFOX_MAIN_WORLD_FILES);
    build_script(MAIN_WORLD_CHANNEL, &[PAGE_REPORT_CHANNEL], &bundle)
}

/// A script of `add_init_script`, or one that sets the clock.
pub fn build_init_script(source: &str) -> AddPreloadScript<'static> {
    let function_declaration = format!("() => {{ {source}{SOURCE_URL_COMMENT}}}");
    AddPreloadScript { function_declaration, arguments: Vec::new(), sandbox: None }
}

/// Each channel is a parameter of the script. A message on `world_channel` has a handle.
fn build_script(world_channel: &str, channels: &[&str], body: &str) -> AddPreloadScript<'static> {
    let build_argument = |channel: &str, ownership: &str| -> Value {
        json!({ "type": "channel", "value": { "channel": channel, "ownership": ownership } })
    };
    let arguments = channels.iter().map(|channel| build_argument(channel, "none"));
    let parameters = channels.join(", ");
    AddPreloadScript {
        function_declaration: format!(
            "({parameters}, {world_channel}) => {{ {body}{SOURCE_URL_COMMENT}}}"
        ),
        arguments: arguments.chain([build_argument(world_channel, "root")]).collect(),
        sandbox: None,
    }
}
