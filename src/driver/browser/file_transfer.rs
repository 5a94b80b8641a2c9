//! Uploads through a file chooser, and downloads.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::backend::{COMMAND_TIMEOUT, DownloadBehavior, Evaluation, FileChooser};
use super::context::{BrowserContext, ContextKind};
use super::downloads::{ExpectedDownload, StartedDownload};
use super::page_session::PageSession;
use super::page_state::PageState;
use super::snapshot::Snapshotter;
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::{Detail, Limits, Wait};
use crate::error::{Error, Result};

const DOWNLOAD_EMPTY_FILE: &str = "(download) => {
    const href = URL.createObjectURL(new Blob([], { type: 'application/octet-stream' }));
    Object.assign(document.createElement('a'), { href, download }).click();
}";

/// Returns the file chooser that the last click has opened by the time that the page is ready.
pub fn take_file_chooser(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    limits: Limits,
) -> Result<Option<FileChooser>> {
    if page.lock_state().file_chooser.is_none() {
        snapshotter.take_snapshot(Wait::Ready, Detail::Plain, limits)?;
    }
    Ok(page.lock_state().file_chooser.take())
}

/// Selects `files` in `chooser`, or else in the next file chooser that opens.
pub fn choose_files(
    page: &PageSession,
    mut chooser: Option<FileChooser>,
    files: &[PathBuf],
    limits: Limits,
) -> Result<()> {
    let timeout = limits.wait.app_profile.settle.max_wait;
    let chooser = page.wait_until(get_instant_after(timeout), limits.deadline, |state| {
        chooser.take().or_else(|| state.file_chooser.take())
    })?;
    let chooser = chooser.ok_or_else(|| {
        Error::action(
            "",
            format!("clicking it opened no file chooser within {} ms", timeout.as_millis()),
        )
    })?;
    if files.len() > 1 && !chooser.allows_multiple {
        return Err(Error::action(
            "",
            format!("it accepts only one file, but {} were given", files.len()),
        ));
    }
    page.backend().set_input_files(&chooser, files, limits.deadline)
}

pub fn expect_download(page: &PageSession, deadline: &Deadline) -> Result<()> {
    let download =
        ExpectedDownload::new(page.context().browser().get_remote_temp_directory(deadline)?)?;
    let directory = download.remote_directory().unwrap_or(download.local_directory()).to_owned();
    start_tracking(page, download, DownloadBehavior::SaveById(&directory), deadline)
}

/// Saves the expected download in `directory`. Returns `None` if none starts before `expiry`.
pub fn save_download(
    page: &PageSession,
    directory: &Path,
    expiry: Instant,
    deadline: &Deadline,
) -> Result<Option<PathBuf>> {
    let started =
        page.wait_until(expiry, deadline, |state| state.download.as_ref()?.started().cloned())?;
    let Some(StartedDownload { id, suggested_name }) = started else { return Ok(None) };
    let download =
        page.wait_until(get_instant_after(deadline.remaining()), deadline, take_finished_download)?;
    let Some(download) = download.filter(|download| download.is_successful() == Some(true)) else {
        return Err(Error::app(format!("The download of \"{suggested_name}\" failed.")));
    };
    let temporary_path = download.local_directory().join(&id);
    if let Some(remote_directory) = download.remote_directory() {
        page.context().reset_download_behavior();
        move_remote_download(page, remote_directory, &id, &temporary_path, deadline)?;
    }
    // The page controls the name, so any directory components are dropped.
    let path =
        directory.join(Path::new(&suggested_name).file_name().unwrap_or("download".as_ref()));
    std::fs::create_dir_all(directory)
        .and_then(|()| std::fs::copy(temporary_path, &path))
        .map_err(|cause| {
            Error::infrastructure(format!("Cannot save {}: {cause}.", path.display()))
        })?;
    Ok(Some(path))
}

/// Copies the file `download_id` in `remote_directory` to `local_path`, and empties the remote file.
fn move_remote_download(
    page: &PageSession,
    remote_directory: &Path,
    download_id: &str,
    local_path: &Path,
    deadline: &Deadline,
) -> Result<()> {
    let context = BrowserContext::create(
        page.context().browser(),
        ContextKind::Isolated,
        &Default::default(),
        deadline,
    )?;
    let helper = PageSession::open(context, &Default::default(), deadline)?;
    // `remote_directory` ends with its own platform's separator.
    let remote_path = format!("{}{download_id}", remote_directory.display());
    helper.backend().copy_remote_file(
        &helper.get_current_tab_id()?,
        &remote_path,
        local_path,
        deadline,
    )?;

    // No command deletes a file, so an empty download overwrites it.
    start_tracking(
        &helper,
        ExpectedDownload::new(None)?,
        DownloadBehavior::Overwrite(remote_directory),
        deadline,
    )?;
    let context = helper.wait_for(deadline, |state| state.frames.get_top_main_context())?;
    let pending =
        helper.backend().call_function(&context.id, DOWNLOAD_EMPTY_FILE, &[download_id.into()]);
    if let Evaluation::Threw(exception) = pending.wait(deadline)? {
        return Err(Error::action("", exception));
    }
    helper
        .wait_until(get_instant_after(COMMAND_TIMEOUT), deadline, take_finished_download)
        .map(drop)
}

fn start_tracking(
    page: &PageSession,
    download: ExpectedDownload,
    behavior: DownloadBehavior,
    deadline: &Deadline,
) -> Result<()> {
    page.lock_state().download = Some(download);
    page.context().browser().set_download_behavior(page.context().id(), behavior).wait(deadline)
}

fn take_finished_download(state: &mut PageState) -> Option<ExpectedDownload> {
    state.download.take_if(|download| download.is_successful().is_some())
}
