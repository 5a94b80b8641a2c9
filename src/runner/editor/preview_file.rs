//! Tells an editor the URL of the live page, for `preview: "ide"`.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::event::{Event, Reporter};
use crate::files::{self, DATA_DIRECTORY};

/// A reporter that keeps the URL in `.tdscript/preview-url`, which the VS Code extension watches.
pub struct PreviewFile {
    path: PathBuf,
    is_written: bool,
}

impl PreviewFile {
    pub fn new(directory: &Path) -> Self {
        Self { path: directory.join(DATA_DIRECTORY).join("preview-url"), is_written: false }
    }
}

impl Reporter for PreviewFile {
    fn report(&mut self, event: &Event) -> Result<()> {
        if let Event::PreviewStarted { url, opens: false } = event {
            // The URL has the page's access token. A read-only directory must not fail the run.
            self.is_written = files::write_private(&self.path, url.as_bytes()).is_ok();
        }
        Ok(())
    }
}

impl Drop for PreviewFile {
    fn drop(&mut self) {
        if self.is_written {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}
