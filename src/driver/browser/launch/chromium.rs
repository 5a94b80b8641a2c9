//! The command line of Chromium.

use std::path::Path;
use std::process::Command;

use super::options::LaunchOptions;
use crate::process::is_root;

const ARGUMENTS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-quic",
    // A container's /dev/shm has 64 MB by default, and a tab crashes when it is full.
    "--disable-dev-shm-usage",
    // The headless shell blocks no pop-up either.
    "--disable-popup-blocking",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
    "--force-color-profile=srgb",
    // A background tab must keep running its timers and animation frames.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    // A page restored from that cache keeps its old scripts, and reports no new execution context.
    "--disable-back-forward-cache",
    // Otherwise input that arrives before a page's first frame is dropped.
    "--allow-pre-commit-input",
    "--disable-smooth-scrolling",
    // Unbranded builds otherwise enable experiments that release builds do not.
    "--disable-field-trial-config",
];

const DISABLED_FEATURES: &[&str] = &[
    // It defers every task after input until the next frame, which doubles a click's duration.
    "DeferRendererTasksAfterInput",
    // It keeps displaying the previous page while the next one already receives input.
    "PaintHolding",
    // The spare process is created for the previous browser context, and the next test has a new one.
    "SpareRendererForSitePerProcess",
    // It creates a new widget and compositor for each document in a tab.
    "RenderDocument",
];

/// Saves starting a process, and an IPC hop for each request.
const ENABLED_FEATURES: &[&str] = &["NetworkServiceInProcess2"];

pub fn add_arguments(command: &mut Command, options: &LaunchOptions, profile: &Path) {
    command.args(ARGUMENTS).arg(format!("--user-data-dir={}", profile.display()));
    if options.headless {
        command.args(["--headless", "--disable-gpu", "--hide-scrollbars", "--mute-audio"]);
        // Without a mouse device, the `hover` and `pointer` media queries would report none.
        command.arg("--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4");
    }
    if is_root() {
        command.arg("--no-sandbox");
    }
    command.args(&options.arguments);
    if options.ignores_https_errors {
        // A tab's own setting does not cover the script of a service worker.
        command.arg("--ignore-certificate-errors");
    }
    // If a switch is repeated, the browser reads only the last occurrence.
    for (switch, default_features) in
        [("--disable-features=", DISABLED_FEATURES), ("--enable-features=", ENABLED_FEATURES)]
    {
        let user_features =
            options.arguments.iter().filter_map(|argument| argument.strip_prefix(switch));
        let features: Vec<_> = user_features.chain(default_features.iter().copied()).collect();
        command.arg(format!("{switch}{}", features.join(",")));
    }
}

/// The default arguments that also apply to a browser that a grid starts.
pub fn list_grid_arguments<'a>() -> impl Iterator<Item = &'a str> {
    let local_only = ["--remote-debugging-pipe", "--no-startup-window"];
    ARGUMENTS.iter().copied().filter(move |argument| !local_only.contains(argument))
}
