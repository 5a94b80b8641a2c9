//! The state of the download that a test waits for.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::{Error, Result};

pub struct ExpectedDownload {
    local_directory: TempDir,
    /// Where a remote browser saves the file.
    remote_directory: Option<PathBuf>,
    started: Option<StartedDownload>,
    /// `None` until the download ends.
    is_successful: Option<bool>,
}

#[derive(Clone)]
pub struct StartedDownload {
    /// Also the name of the file that the browser writes.
    pub id: String,
    pub suggested_name: String,
}

impl ExpectedDownload {
    pub fn new(remote_directory: Option<PathBuf>) -> Result<Self> {
        let local_directory = tempfile::tempdir().map_err(|cause| {
            Error::infrastructure(format!(
                "Cannot create a temporary directory for downloads: {cause}."
            ))
        })?;
        Ok(Self { local_directory, remote_directory, started: None, is_successful: None })
    }

    pub fn local_directory(&self) -> &Path {
        self.local_directory.path()
    }

    pub fn remote_directory(&self) -> Option<&Path> {
        self.remote_directory.as_deref()
    }

    pub fn started(&self) -> Option<&StartedDownload> {
        self.started.as_ref()
    }

    pub fn is_successful(&self) -> Option<bool> {
        self.is_successful
    }

    /// Only the first download is tracked.
    pub fn mark_started(&mut self, download: StartedDownload) {
        self.started.get_or_insert(download);
    }

    pub fn mark_finished(&mut self, download_id: &str, is_successful: bool) {
        if self.started.as_ref().is_some_and(|download| download.id == download_id) {
            self.is_successful = Some(is_successful);
        }
    }
}
