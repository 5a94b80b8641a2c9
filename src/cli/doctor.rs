//! `tdscript check_dependencies`: checks the dependencies of a run, and explains how to install missing ones.

use std::time::{Duration, Instant};

use anstyle::AnsiColor;

use super::invocation::{CommandResult, Invocation, OptionFlags};
use super::output::print_output;
use crate::config::{BrowserOptions, CONFIG_FILE, Environment, Project};
use crate::deadline::{Cancel, Deadline};
use crate::driver::browser::{Browser, LaunchOptions};
use crate::driver::desktop::connect_local_display;
use crate::error::{Error, Result};
use crate::event::escape_control_characters;
use crate::ocr::Tesseract;
use crate::report::format_duration;
use crate::runtime::Runtime;
use crate::sandbox::LocalDesktop;

const STARTUP_TIMEOUT: Duration = Duration::from_secs(30);

/// Programs that only some tests need, each with the feature that needs it.
const OPTIONAL_PROGRAMS: [(&str, &str); 3] = [
    ("ffmpeg", "dashcam video files"),
    ("pwsh", "exec(\"pwsh\", ...)"),
    ("ssh", "remote machines"),
];

#[derive(Clone, Copy)]
enum CheckStatus {
    Available,
    Missing,
    Failed,
}

pub fn check_dependencies(option_flags: &OptionFlags, invocation: &Invocation) -> CommandResult {
    print_row(CheckStatus::Available, "tdscript", env!("CARGO_PKG_VERSION"));
    let project = invocation.load_project(option_flags)?;
    match project.root.join(CONFIG_FILE) {
        file if file.is_file() => {
            print_row(CheckStatus::Available, "options", &file.display().to_string())
        }
        _ => print_row(
            CheckStatus::Missing,
            "options",
            "defaults; `tdscript init` creates a tdscript.toml",
        ),
    }
    let browser = check_browser(&project.options.browser, &project.environment);
    match &browser {
        Ok(description) => print_row(CheckStatus::Available, "browser", description),
        Err(error) => print_row(CheckStatus::Failed, "browser", &format_error(error)),
    }
    let other_browser = check_other_browser(&project);
    if let Some((name, result)) = &other_browser {
        match result {
            Ok(description) => print_row(CheckStatus::Available, name, description),
            Err(error) => print_row(CheckStatus::Failed, name, &format_error(error)),
        }
    }
    match &project.options.model.model {
        Some(model) => print_row(
            CheckStatus::Available,
            "model",
            &format!("{model} (not called by this check)"),
        ),
        None => print_row(
            CheckStatus::Missing,
            "model",
            "not configured; plain phrases need no model, and TD_MODEL selects one",
        ),
    }
    for (component, result) in [("desktop", check_desktop(&project)), ("OCR", check_ocr(&project))]
    {
        match result {
            Ok(description) => print_row(CheckStatus::Available, component, &description),
            Err(error) => print_row(CheckStatus::Missing, component, &format_error(&error)),
        }
    }
    for (program, purpose) in OPTIONAL_PROGRAMS {
        match project.environment.find_program(program) {
            Some(path) => print_row(CheckStatus::Available, program, &path.display().to_string()),
            None => print_row(
                CheckStatus::Missing,
                program,
                &format!("not found; needed only for {purpose}"),
            ),
        }
    }
    Ok(if browser.is_ok() && other_browser.is_none_or(|(_, result)| result.is_ok()) {
        0
    } else {
        3
    })
}

/// Checks the browser of the first named project that does not use the shared one.
fn check_other_browser(project: &Project) -> Option<(&'static str, Result<String>)> {
    let mut candidates = project.named_projects.iter().map(|named| &named.options.browser);
    let options = candidates.find(|options| options.browser != project.options.browser.browser)?;
    Some((options.browser.as_str(), check_browser(options, &project.environment)))
}

/// Starts the browser and opens a page. Returns its version, path and startup time.
pub fn check_browser(options: &BrowserOptions, environment: &Environment) -> Result<String> {
    let (start_instant, deadline) = (Instant::now(), Deadline::new(STARTUP_TIMEOUT, Cancel::new()));
    let mut launch = LaunchOptions::new(options, environment)?;
    let (browser, version) = loop {
        let browser = Browser::launch(&launch)?;
        match browser.get_version(&deadline) {
            Ok(version) => break (browser, version),
            Err(error) => launch = browser.find_fallback(options, environment).ok_or(error)?,
        }
    };
    browser.new_page(options, None, &deadline)?;
    let elapsed = format_duration(start_instant.elapsed().as_secs_f64() * 1000.0);
    Ok(format!("{version} at {}, ready in {elapsed}", launch.program.display()))
}

/// Starts a desktop and connects to its display and its accessibility bus.
fn check_desktop(project: &Project) -> Result<String> {
    let (start_instant, deadline) = (Instant::now(), Deadline::new(STARTUP_TIMEOUT, Cancel::new()));
    let desktop = LocalDesktop::start(&project.options, &project.environment, &deadline)?;
    let size = connect_local_display(desktop.environment(), &Runtime::default(), &deadline)?.size();
    let elapsed = format_duration(start_instant.elapsed().as_secs_f64() * 1000.0);
    Ok(format!("{}x{} with AT-SPI, ready in {elapsed}", size.width, size.height))
}

fn check_ocr(project: &Project) -> Result<String> {
    let languages = &project.options.desktop.ocr_languages;
    Tesseract::find(&project.environment, languages)?
        .check_installation(&Deadline::new(STARTUP_TIMEOUT, Cancel::new()))?;
    Ok(format!("Tesseract, for {}", languages.join(", ")))
}

fn format_error(error: &Error) -> String {
    format!("{error}\n{}", error.help().unwrap_or(""))
}

fn print_row(status: CheckStatus, component: &str, text: &str) {
    let (style, symbol) = match status {
        CheckStatus::Available => (AnsiColor::Green.on_default(), '✓'),
        CheckStatus::Missing => (anstyle::Style::new().dimmed(), '○'),
        CheckStatus::Failed => (AnsiColor::Red.on_default(), '✗'),
    };
    let text = escape_control_characters(text.trim_end()).replace('\n', &format!("\n{:13}", ""));
    print_output(&format!("{style}{symbol}{style:#} {component:10} {text}"));
}
