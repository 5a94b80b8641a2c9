//! Finds a path for each uploaded file. A page knows only a file's name and content.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::driver::UploadedFile;
use crate::error::Result;
use crate::files::write_atomically;
use crate::runner::discover::build_walker;

/// The directory, beside the test, for the files that are not in the project.
pub const UPLOAD_DIRECTORY: &str = "uploads";

#[derive(Default)]
pub struct UploadStore {
    /// By file name and size.
    contents: BTreeMap<(String, u64), Vec<u8>>,
    /// The files to copy into the project, by destination.
    pending_copies: RefCell<BTreeMap<PathBuf, (String, u64)>>,
}

impl UploadStore {
    pub fn add_content(&mut self, name: String, base64: &str) {
        // A file whose content is missing is reported when its path is resolved.
        if let Ok(content) = BASE64_STANDARD.decode(base64) {
            self.contents.insert((name, content.len() as u64), content);
        }
    }

    /// Returns the path of an identical file under `root`, or else of a copy under `test_directory`,
    /// which [`write_copies`](Self::write_copies) creates.
    pub fn resolve_path(
        &self,
        file: &UploadedFile,
        root: &Path,
        test_directory: &Path,
    ) -> Option<PathBuf> {
        let key = (file.name.clone(), file.size);
        let (name, content) = (Path::new(&file.name).file_name()?, self.contents.get(&key));
        let is_identical = |path: &PathBuf| {
            path.file_name() == Some(name)
                && path
                    .metadata()
                    .is_ok_and(|metadata| metadata.is_file() && metadata.len() == file.size)
                && content.is_none_or(|content| {
                    std::fs::read(path).is_ok_and(|actual| actual == *content)
                })
        };
        let mut paths = build_walker(root).build().flatten().map(|entry| entry.into_path());
        paths.find(is_identical).or_else(|| {
            content?;
            let mut copies = self.pending_copies.borrow_mut();
            // The page must see the same name, so a conflict is resolved with a directory.
            let subdirectories =
                [String::new()].into_iter().chain((2..).map(|number: u32| number.to_string()));
            let path = subdirectories
                .map(|subdirectory| {
                    test_directory.join(UPLOAD_DIRECTORY).join(subdirectory).join(name)
                })
                .find(|path| {
                    !path.exists() && copies.get(path).is_none_or(|other| *other == key)
                })?;
            copies.insert(path.clone(), key);
            Some(path)
        })
    }

    /// Returns the paths of the new files.
    pub fn write_copies(&self) -> Result<Vec<PathBuf>> {
        let copies = self.pending_copies.take().into_iter();
        copies
            .map(|(path, key)| write_atomically(&path, &self.contents[&key]).map(|()| path))
            .collect()
    }
}
