//! The Rust API of a test. Each command is a function of a [`Session`], which holds the state of
//! the test, and a [`CallContext`], which holds the options and time limits of one call. Nothing
//! here depends on a particular driver.
//!
//! Each row imports only from the rows below it:
//!
//! | Modules | Responsibility |
//! |---|---|
//! | `actions`, `find`, `assert`, `navigate`, ... | The commands |
//! | `resolver` | Evaluates a locator or an assertion: locally, then by OCR, the cache and the model |
//! | `session` | The drivers, the step log and auth redirect detection |
//! | `element` | Element handles, and their re-resolution in later snapshots |
//! | `waiting` | The retry loop, and the rules for settled and complete snapshots |
//! | `context`, `command` | The arguments that all commands share |

mod accessibility;
mod actions;
mod app_errors;
mod assert;
mod auth_recovery;
mod baseline;
mod baseline_path;
mod capture;
mod command;
mod console;
mod context;
mod css;
mod csv_table;
mod data;
mod desktop;
mod element;
mod emulation;
mod exec;
mod failures;
mod find;
mod find_image;
mod idle;
mod inspect;
mod masked_text;
mod navigate;
mod network;
mod options;
mod outline;
mod page;
mod pause;
mod read;
mod resolver;
mod session;
mod tabs;
#[cfg(test)]
mod tests;
mod totp;
mod use_context;
mod value_assertions;
mod waiting;

pub use accessibility::{AccessibilityOptions, assert_accessible};
pub use actions::drag::drag_to;
pub use actions::fields::{clear, fill, set_checked, upload};
pub use actions::keyboard::{key_down, key_up, press, press_keys, press_on, type_into, type_text};
pub use actions::options::{
    DragOptions, LongPressOptions, MouseOptions, PointerOptions, PositionOptions, SwipeOptions,
    TypeOptions,
};
pub use actions::pointer::{
    MouseAction, click, scroll, scroll_in, scroll_into_view, use_mouse, use_mouse_at,
};
pub use actions::select::select;
pub use actions::touch::{long_press, swipe, tap};
pub use app_errors::{take_app_errors, wait_for_action_requests, warn_about_unmatched_mocks};
pub use assert::{assert, assert_element, evaluate_assertion};
pub use auth_recovery::{begin_auth_recovery, end_auth_recovery};
pub use baseline::assert_screenshot;
pub use capture::{capture_masked, save_screenshot};
pub use command::Command;
pub use console::get_console_messages;
pub use context::{CallContext, SessionConfig};
pub use css::{find_all_by_css, find_by_css};
pub use csv_table::parse_csv;
pub use data::{decode_base64, format_date, generate_random_id};
pub use desktop::{focus_application, launch, use_browser, use_desktop};
pub use element::{Element, ElementTarget, ResolvedElement, Scope, parse_suggestions};
pub use emulation::{
    AdvanceClockOptions, add_init_script, advance_clock, read_clipboard, set_clock,
    set_geolocation, set_viewport, write_clipboard,
};
pub use exec::exec;
pub use failures::{record_thrown_failure, take_failure_screenshot};
pub use find::{extract, find, find_all};
pub use find_image::find_image;
pub use inspect::inspect;
pub use navigate::{
    get_title, get_url, open, resolve_url, set_navigation_filter, sleep, traverse_history,
};
pub use network::cookies::{clear_cookies, get_cookies, set_cookie};
pub use network::http::send_request;
pub use network::mocks::{add_handler_mock, add_mock, build_mock_reply, remove_mock};
pub use network::offline::set_offline;
pub use network::requests::{format_request, get_requests, wait_for_request};
pub use options::{TestPhase, set_options};
pub use outline::{
    Outline, OutlineQuery, capture_page, format_changes, format_outline, observe_page,
};
pub use page::{
    evaluate, evaluate_on, expect_download, finish_download, get_last_dialog, save_state,
    set_dialog_handler,
};
pub use pause::{observe_user, pause};
pub use read::{get_attribute, get_text, get_value, list_elements};
pub use session::{
    HandlerCall, HandlerCalls, SandboxRelease, Session, TestEnvironment, matches_provider_pattern,
};
pub use tabs::{TabSelector, close_tab, list_tabs, new_tab, switch_tab};
pub use totp::generate_totp;
pub use use_context::{get_context_options, require_current_context, use_context};
pub use value_assertions::{assert_equal, assert_true, matches_regex};
pub use waiting::{Attempt, Poll, Snapshot, SnapshotSource, retry_until};
