//! Finds the installed browsers, and validates `browser_path`.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, Xdg};

use crate::config::{BrowserName, BrowserOptions, Environment};
use crate::error::{Error, Result};

/// The headless shell starts three times faster than the full browser.
const HEADLESS_SHELLS: [&str; 3] =
    ["chromium-headless-shell", "chrome-headless-shell", "headless_shell"];

/// Where one family of browsers is installed, in order of preference.
struct Locations {
    /// Names on `PATH`, and absolute paths.
    programs: &'static [&'static str],
    /// Relative to an `Applications` directory on macOS.
    bundles: &'static [&'static str],
    /// Relative to a program directory on Windows.
    executables: &'static [&'static str],
}

const CHROMIUM: Locations = Locations {
    programs: &[
        "chromium",
        "chromium-browser",
        "google-chrome-stable",
        "google-chrome",
        "chrome",
        "microsoft-edge",
        "/opt/google/chrome/chrome",
    ],
    bundles: &[
        "Google Chrome.app/Contents/MacOS/Google Chrome",
        "Chromium.app/Contents/MacOS/Chromium",
        "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    ],
    executables: &[
        "Google/Chrome/Application/chrome.exe",
        "Chromium/Application/chrome.exe",
        "Microsoft/Edge/Application/msedge.exe",
    ],
};

const FIREFOX: Locations = Locations {
    programs: &["firefox", "firefox-esr", "/opt/firefox/firefox"],
    bundles: &["Firefox.app/Contents/MacOS/firefox"],
    executables: &["Mozilla Firefox/firefox.exe"],
};

const WINDOWS_DIRECTORY_VARIABLES: [&str; 3] =
    ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"];

/// The directory where `tdscript install-browser` puts the headless shell.
pub fn get_install_directory() -> Option<PathBuf> {
    // `Xdg` on every platform: existing installations on macOS are under `~/.cache` too.
    Some(Xdg::new().ok()?.cache_dir().join("tdscript").join("chrome-headless-shell"))
}

/// The name of the executable in that directory.
pub fn get_shell_file_name() -> String {
    format!("chrome-headless-shell{EXE_SUFFIX}")
}

pub fn is_headless_shell(program: &Path) -> bool {
    HEADLESS_SHELLS.iter().any(|name| program.ends_with(format!("{name}{EXE_SUFFIX}")))
}

pub fn find_program(options: &BrowserOptions, environment: &Environment) -> Result<PathBuf> {
    if let Some(path) = &options.browser_path {
        return validate_program(path, options.browser).map(|()| path.clone());
    }
    iter_programs(options, environment).next().ok_or_else(|| {
        let (name, help) = match (options.browser, options.headless) {
            (BrowserName::Firefox, _) => ("Firefox", "Install Firefox, or set TD_BROWSER to its path."),
            (_, Some(false)) => ("Chromium or Chrome", "`headless: false` needs the full browser: install Chromium, or set TD_BROWSER to its path."),
            _ => ("Chromium or Chrome", "Run `tdscript install-browser`, install Chromium, or set TD_BROWSER to a browser's path."),
        };
        Error::infrastructure(format!("No {name} was found.")).with_help(help)
    })
}

/// Yields the installed browsers that suit `options`, in order of preference.
pub fn iter_programs<'a>(
    options: &BrowserOptions,
    environment: &'a Environment,
) -> impl Iterator<Item = PathBuf> + use<'a> {
    let is_chromium = options.browser == BrowserName::Chromium;
    let Locations { programs, bundles, executables } = if is_chromium { CHROMIUM } else { FIREFOX };
    let search_path = move |names: &'static [&'static str]| {
        names.iter().filter_map(move |name| environment.find_program(name))
    };
    let shells = (is_chromium && options.headless != Some(false)).then(|| {
        let installed_shell =
            get_install_directory().map(|directory| directory.join(get_shell_file_name()));
        search_path(&HEADLESS_SHELLS).chain(installed_shell)
    });
    // Windows ignores the case of a variable's name.
    let get_directory = move |name: &str| {
        environment
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| Path::new(value))
    };
    let bundle_paths = bundles.iter().flat_map(move |bundle| {
        let roots = [Some(Path::new("/")), get_directory("HOME")].into_iter().flatten();
        roots.map(move |root| root.join("Applications").join(bundle))
    });
    let executable_paths = executables.iter().flat_map(move |executable| {
        let directories = WINDOWS_DIRECTORY_VARIABLES.into_iter().filter_map(get_directory);
        directories.map(move |directory| directory.join(executable))
    });
    let paths = shells.into_iter().flatten().chain(search_path(programs));
    paths.chain(bundle_paths).chain(executable_paths).filter(|path| path.is_file())
}

fn validate_program(path: &Path, browser: BrowserName) -> Result<()> {
    if !path.is_file() {
        let help =
            "Give `browser_path` or TD_BROWSER the program's path, or unset it to search PATH.";
        let message = format!("There is no browser at {}.", path.display());
        return Err(Error::infrastructure(message).with_help(help));
    }
    let Some(family) = detect_family(path).filter(|family| *family != browser) else {
        return Ok(());
    };
    let (expected, actual) = (browser.as_str(), family.as_str());
    let message = format!(
        "Option `browser` is {expected:?}, but {} is a {actual} executable.",
        path.display()
    );
    Err(Error::script(message).with_help(format!(
        "Set `browser` to {actual:?}, or change or unset `browser_path` and TD_BROWSER."
    )))
}

/// Returns `None` for a program that neither its name nor its directory identifies, such as a wrapper.
fn detect_family(path: &Path) -> Option<BrowserName> {
    let program = dunce::canonicalize(path).ok()?;
    let name = program.file_name()?.to_string_lossy().to_lowercase();
    if name.contains("firefox") || program.with_file_name("omni.ja").is_file() {
        return Some(BrowserName::Firefox);
    }
    let is_chromium = ["chrom", "edge", "headless_shell"].iter().any(|part| name.contains(part));
    is_chromium.then_some(BrowserName::Chromium)
}
