//! Launches applications and switches between them.

use std::process::Command;
use std::time::Duration;

use super::backend::{DisplayBackend, InputStatus, Window, is_placeholder_list};
use super::process::AppProcess;
use super::session::DesktopSession;
use super::window_detection::WindowDetector;
use crate::deadline::get_instant_after;
use crate::driver::{Limits, Wait};
use crate::error::{Error, ErrorKind, Result};
use crate::text;

/// Timeout for a window to open after the launched process has exited, as a launcher does when it
/// delegates to a daemon.
const WINDOW_TIMEOUT_AFTER_EXIT: Duration = Duration::from_secs(3);

/// Timeout for a toolkit to publish the accessibility tree of a new window.
const TREE_TIMEOUT: Duration = Duration::from_secs(1);

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Spawns `command` and waits up to `timeout` for a new window. Errors refer to it as `name`.
pub(super) fn launch_application(
    session: &mut DesktopSession,
    name: &str,
    command: &mut Command,
    timeout: Duration,
    limits: Limits,
) -> Result<()> {
    let detector = WindowDetector::new(session.display())?;
    let mut process = AppProcess::spawn(name, command)?;
    let (mut expires_at, mut has_exited) = (get_instant_after(timeout), false);
    let window = loop {
        if let Some(window) = detector.find_new_window(session.display())? {
            break window;
        }
        process.check_exit_status()?;
        if !has_exited && !process.is_running() {
            (expires_at, has_exited) =
                (expires_at.min(get_instant_after(WINDOW_TIMEOUT_AFTER_EXIT)), true);
        }
        if limits.deadline.get_poll_interval(expires_at)?.is_none() {
            return Err(match has_exited {
                true => process.build_error("exited without opening a window"),
                false => process
                    .build_error(&format!("opened no window in {} ms", timeout.as_millis()))
                    .with_help("Increase the call's `timeout`, or use `exec` for a command that has no window."),
            });
        }
        std::thread::sleep(POLL_INTERVAL);
    };
    tracing::debug!(
        window = window.id.0,
        pid = window.pid,
        "detected the launched application's window"
    );
    session.add_process(process);
    wait_for_tree(session.display(), window, limits)?;
    session.wait_for_idle(Wait::Ready, limits)
}

/// Activates the topmost window whose application name or title matches `name`.
pub(super) fn focus_application(
    session: &mut DesktopSession,
    name: &str,
    timeout: Duration,
    limits: Limits,
) -> Result<()> {
    session.wait_for_idle(Wait::Ready, limits)?;
    let expires_at = get_instant_after(timeout);
    loop {
        let windows = session.display().list_windows()?;
        if is_placeholder_list(&windows) {
            return Err(Error::script(
                "This display provides only pixels and cannot list windows.",
            )
            .with_help("Click the window's title, or press alt+Tab."));
        }
        let matches = find_matching_windows(&windows, name);
        let is_ambiguous = matches.iter().any(|window| window.pid != matches[0].pid);
        let failure_reason = match matches.last() {
            Some(target) if !is_ambiguous => {
                session.include_process(target.pid);
                let is_focused = |window: &Window| {
                    window.active
                        && (window.id == target.id || window.modal && window.pid == target.pid)
                };
                if windows.iter().any(is_focused) {
                    return Ok(());
                }
                session.activate_window(target.id, limits)?;
                if session.display().list_windows()?.iter().any(is_focused) {
                    return Ok(());
                }
                "did not become active"
            }
            Some(_) => "is ambiguous",
            None => "not found",
        };
        session.check_processes()?;
        if is_ambiguous || limits.deadline.get_poll_interval(expires_at)?.is_none() {
            let candidates = if is_ambiguous { matches } else { windows.iter().collect() };
            return Err(build_focus_error(name, failure_reason, &candidates));
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Waits for the accessibility tree of `window`, so that a slightly late tree does not trigger OCR.
fn wait_for_tree(display: &mut dyn DisplayBackend, window: Window, limits: Limits) -> Result<()> {
    let Limits { deadline, wait } = limits;
    // A toolkit that publishes a tree also replies to pings.
    if display.sync_input(get_instant_after(wait.app_profile.settle.max_wait), deadline)?
        == InputStatus::Unknown
    {
        return Ok(());
    }
    let (expires_at, windows) = (get_instant_after(TREE_TIMEOUT), [window]);
    while deadline.get_poll_interval(expires_at)?.is_some() {
        let window_nodes =
            display.read_nodes(&windows, &[windows[0].rect], expires_at, deadline)?;
        if window_nodes.is_none_or(|window_nodes| !window_nodes.is_empty()) {
            break;
        }
        std::thread::sleep(4 * POLL_INTERVAL);
    }
    Ok(())
}

/// Returns the matches of the highest precedence: application name, whole title, then part of either.
fn find_matching_windows<'a>(windows: &'a [Window], name: &str) -> Vec<&'a Window> {
    let split_words = |title: &str| text::split_words(title).collect::<Vec<_>>();
    let expected = split_words(name);
    let contains_name = |text: &str| {
        !expected.is_empty()
            && split_words(text).windows(expected.len()).any(|words| words == expected)
    };
    let predicates: [&dyn Fn(&Window) -> bool; 3] = [
        &|window| window.application_names.iter().any(|actual| split_words(actual) == expected),
        &|window| !expected.is_empty() && split_words(&window.title) == expected,
        &|window| {
            contains_name(&window.title)
                || window.application_names.iter().any(|actual| contains_name(actual))
        },
    ];
    let mut match_sets = predicates.iter().map(|is_match| {
        windows
            .iter()
            .filter(|window| window.is_top_level() && is_match(window))
            .collect::<Vec<_>>()
    });
    match_sets.find(|matches| !matches.is_empty()).unwrap_or_default()
}

fn build_focus_error(name: &str, failure_reason: &str, windows: &[&Window]) -> Error {
    let lines = windows.iter().filter(|window| window.is_top_level()).map(|window| {
        let application = window.application_names.first().map_or("?", String::as_str);
        format!("\n  {:?} of {application}", window.title)
    });
    let window_list = match lines.collect::<String>() {
        lines if lines.is_empty() => "No window is open.".into(),
        lines => format!("The windows are:{lines}"),
    };
    let kind = ErrorKind::ElementNotFound { description: name.into(), ai_response: None };
    Error::new(kind, format!("Application {name:?} {failure_reason}. {window_list}"))
        .with_help("Pass the name of one application, or words from the title of one window.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn application_name_takes_precedence_over_title() {
        let create_window = |title: &str, application: &str| Window {
            title: title.into(),
            application_names: vec![application.into()],
            ..Window::default()
        };
        let windows =
            [create_window("xterm.txt - Mousepad", "mousepad"), create_window("bash", "XTerm")];
        let find_titles = |name| {
            find_matching_windows(&windows, name)
                .iter()
                .map(|window| window.title.clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(find_titles("xterm"), ["bash"]);
        assert_eq!(find_titles("xterm.txt"), ["xterm.txt - Mousepad"]);
        assert!(find_titles("mouse").is_empty());
        assert!(find_titles("").is_empty());
    }
}
