//! `tdscript install-browser`: installs Chrome for Testing's headless shell in the user's cache directory.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use url::Url;

use super::invocation::{CommandResult, Invocation};
use super::output::print_status;
use super::{doctor, signals};
use crate::config::BrowserOptions;
use crate::deadline::Deadline;
use crate::driver::browser::{get_install_directory, get_shell_file_name, is_sandbox_error};
use crate::error::{Error, Result, format_root_cause};
use crate::event::escape_control_characters;
use crate::runtime::Runtime;

const DEFAULT_INDEX_URL: &str = "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const DOWNLOAD_NAME: &str = "chrome-headless-shell";
const NETWORK_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Arguments {
    /// URL of the version index, for use with a mirror
    #[arg(long, value_name = "URL", default_value = DEFAULT_INDEX_URL)]
    index: Url,
}

/// Replaces an existing installation only after the new browser has started successfully.
pub fn install_browser(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let install_directory = get_install_directory().ok_or_else(|| {
        Error::infrastructure("Cannot determine the installation directory: set HOME.")
    })?;
    let to_write_error = |cause| {
        Error::infrastructure(format!("Cannot write {}: {cause}.", install_directory.display()))
    };
    let cache_directory = install_directory.parent().unwrap_or(&install_directory);
    let temporary_directory = std::fs::create_dir_all(cache_directory)
        .and_then(|()| tempfile::tempdir_in(cache_directory));
    let temporary_directory = temporary_directory.map_err(to_write_error)?;
    let mut archive = tempfile::tempfile_in(&temporary_directory).map_err(to_write_error)?;

    let deadline = Deadline::new(Duration::MAX, signals::cancel_on_signal()?);
    match Runtime::default().block_on(&deadline, download_browser(&arguments.index, &mut archive)) {
        Err(_interrupted) => return Ok(signals::INTERRUPTED_EXIT_CODE),
        Ok(downloaded) => downloaded?,
    }
    let extracted = temporary_directory.path().join("new");
    extract_archive(archive, &extracted)?;
    let options = BrowserOptions {
        browser_path: Some(extracted.join(get_shell_file_name())),
        ..Default::default()
    };
    doctor::check_browser(&options, &invocation.environment).map_err(|error| {
        if is_sandbox_error(&error) {
            return error;
        }
        error.with_help(
            "System libraries may be missing. Installing your system's Chromium package provides them.",
        )
    })?;
    if install_directory.exists() {
        std::fs::rename(&install_directory, temporary_directory.path().join("old"))
            .map_err(to_write_error)?;
    }
    std::fs::rename(&extracted, &install_directory).map_err(to_write_error)?;
    print_status(&format!(
        "Installed {}",
        escape_control_characters(
            &install_directory.join(get_shell_file_name()).display().to_string()
        )
    ));
    Ok(0)
}

async fn download_browser(index: &Url, archive: &mut File) -> Result<()> {
    let to_download_error = |cause: reqwest::Error| {
        let url = cause.url().unwrap_or(index);
        Error::infrastructure(format!("Cannot download {url}: {}.", format_root_cause(&cause)))
    };
    let client =
        reqwest::Client::builder().connect_timeout(NETWORK_TIMEOUT).read_timeout(NETWORK_TIMEOUT);
    let client = client.https_only(index.scheme() == "https").build().map_err(to_download_error)?;
    let get = async |url: &str| client.get(url).send().await?.error_for_status();

    let versions: Value = get(index.as_str())
        .await
        .map_err(to_download_error)?
        .json()
        .await
        .map_err(to_download_error)?;
    let (stable, platform) = (&versions["channels"]["Stable"], get_platform());
    let mut builds = stable["downloads"][DOWNLOAD_NAME].as_array().into_iter().flatten();
    let url =
        builds.find(|build| build["platform"] == platform).and_then(|build| build["url"].as_str());
    let url = url.ok_or_else(|| {
        Error::infrastructure(format!("{index} lists no headless shell for {platform}."))
            .with_help("Install Chromium with your system's package manager.")
    })?;
    let version = escape_control_characters(stable["version"].as_str().unwrap_or_default());
    print_status(&format!(
        "Downloading Chrome for Testing's headless shell {version} for {platform}"
    ));

    let mut response = get(url).await.map_err(to_download_error)?;
    let style = ProgressStyle::with_template("{bar:24.cyan/dim} {bytes}/{total_bytes}");
    let progress = ProgressBar::new(response.content_length().unwrap_or_default())
        .with_style(style.expect("the template is valid"));
    while let Some(chunk) = response.chunk().await.map_err(to_download_error)? {
        let written = archive.write_all(&chunk);
        written.map_err(|cause| {
            Error::infrastructure(format!("Cannot save the download: {cause}."))
        })?;
        progress.inc(chunk.len() as u64);
    }
    Ok(())
}

fn extract_archive(archive: File, directory: &Path) -> Result<()> {
    let extracted = zip::ZipArchive::new(archive).and_then(|mut zip| {
        zip.extract_unwrapped_root_dir(directory, zip::read::root_dir_common_filter)
    });
    extracted
        .map_err(|cause| Error::infrastructure(format!("Cannot unpack the download: {cause}.")))
}

/// Returns the platform's name in the Chrome for Testing index.
fn get_platform() -> &'static str {
    match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => "linux64",
        ("linux", "aarch64") => "linux-arm64",
        ("macos", "aarch64") => "mac-arm64",
        ("macos", "x86_64") => "mac-x64",
        ("windows", "x86") => "win32",
        ("windows", _) => "win64",
        (os, _) => os,
    }
}
