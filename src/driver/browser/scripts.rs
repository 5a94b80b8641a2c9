//! The scripts that a backend injects into every document.

pub const UTILITY_WORLD_NAME: &str = "tdscript";

/// The utility world calls this binding when the page creates state that a tab reset cannot clear.
pub const PERSISTENT_STATE_BINDING: &str = "tdscriptReportPersistentState";

/// The utility world calls this binding with the new content of the test's clipboard.
pub const CLIPBOARD_BINDING: &str = "tdscriptReportClipboard";

/// The utility world and workers call this binding with the cause of the code that is running.
pub const CAUSE_BINDING: &str = "tdscriptReportCause";

/// The recorder calls this binding, in the utility world, with each message for the driver.
pub const RECORDER_BINDING: &str = "tdscriptReportRecorderMessage";

macro_rules! bundle_scripts {
    ($directory:literal, $prelude:literal: $($file:literal),+) => {
        concat!("(() => {\"use strict\";", $prelude, $(include_str!(concat!($directory, "/", $file, ".js")),)+ "})()")
    };
}

/// The prelude shadows the globals that a page may replace with their original values.
pub const MAIN_WORLD_SCRIPT: &str = bundle_scripts!("injected/main", "const { Element, Event, JSON, Map, Math, Node, Number, Object, Promise, Proxy, Reflect, Set, String, Symbol, URL, WeakMap, WeakSet } = window;":
    "natives", "async_context", "pending_work", "clock", "timers", "unread_responses", "mocked_streams", "requests", "resource_loads", "channels", "clipboard", "async_apis", "effects", "evaluate", "widgets", "style_sheets", "actions", "shadow_roots", "persistent_state", "canvas_text", "causes");

pub const WORKER_SCRIPT: &str = bundle_scripts!("injected/worker", "if (globalThis.tdscriptMockedUrls) return;": "causes", "mocks");

/// Follows axe-core in the utility world, on first use.
pub const AXE_ADAPTER_SCRIPT: &str = bundle_scripts!("injected/axe", "": "adapter");

/// Runs in the utility world of each document while a user controls the page.
pub const RECORDER_SCRIPT: &str = bundle_scripts!("injected/recorder", "if (globalThis.tdscriptRecorder) return; const { STATE, containsFlat, enableGeneratedContent, getElementAt, getFocusedElement, getRenderedEntry, iterateFlatAncestors, listRenderedEntries, readFieldText, readTree, recorderHooks, walkTree } = tdscript.getRecorderSupport();":
    "messages", "hover", "field_input", "keys", "pointer", "toolbar", "recorder");

pub const RECORDER_MAIN_WORLD_SCRIPT: &str = bundle_scripts!("injected/recorder", "": "main_world");

pub const UTILITY_WORLD_SCRIPT: &str = bundle_scripts!(
    "injected/utility", "if (globalThis.tdscript?.call) return;":
    "dom",
    "cross_world",
    "changes",
    "selector_triggers",
    "style_index",
    "style_invalidation",
    "property_changes",
    "roles",
    "layout",
    "names",
    "attributes",
    "facts",
    "pixel_digest",
    "computed_style",
    "entries",
    "generated_content",
    "svg",
    "ligatures",
    "internals",
    "field_labels",
    "dropdowns",
    "editors",
    "segmented_fields",
    "fading",
    "native_popups",
    "screen_order",
    "occlusion",
    "subtree_cache",
    "walk",
    "delta",
    "pending_work",
    "activity",
    "early_timers",
    "input_ack",
    "transforms",
    "touch",
    "hit_offset",
    "hit_target",
    "effects",
    "late_effects",
    "change_events",
    "fields",
    "uploads",
    "clipboard",
    "properties",
    "emulation",
    "painted_text",
    "instrumentation",
    "recorder_support",
    "api"
);

pub const FIREFOX_MAIN_WORLD_FILES: &[&str] = &[
    include_str!("injected/main/firefox/reports.js"),
    include_str!("injected/main/firefox/exceptions.js"),
    include_str!("injected/main/firefox/dialogs.js"),
    include_str!("injected/main/firefox/popups.js"),
    include_str!("injected/main/firefox/file_choosers.js"),
];

pub const FIREFOX_UTILITY_WORLD_FILES: &[&str] = &[
    include_str!("injected/utility/firefox/text_input.js"),
    include_str!("injected/utility/firefox/drag.js"),
    include_str!("injected/utility/firefox/hidden_content.js"),
    include_str!("injected/utility/firefox/announcement.js"),
];

/// Returns `bundle` with `files` at the end of its scope.
pub fn extend_bundle(bundle: &str, files: &[&str]) -> String {
    let (body, end) = bundle.split_at(bundle.rfind('}').expect("a bundle is a function call"));
    format!("{body}{}{end}", files.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One other character doubles a script's size in the browser, which slows each document.
    #[test]
    fn scripts_for_every_document_are_ascii() {
        let lines = MAIN_WORLD_SCRIPT.lines().chain(UTILITY_WORLD_SCRIPT.lines());
        let non_ascii_lines: Vec<_> = lines.filter(|line| !line.is_ascii()).collect();
        assert!(non_ascii_lines.is_empty(), "use \\u escapes in {non_ascii_lines:#?}");
    }
}
