//! Reading text files, writing files atomically, and portable access to paths and permissions.

use std::fs::{File, Metadata};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{MAIN_SEPARATOR, Path};

use tempfile::TempDir;

use crate::error::{Error, Result, map_to_infrastructure_error};

/// The directory, relative to the project root, that holds the output of runs.
pub const DATA_DIRECTORY: &str = ".tdscript";

/// Reads UTF-8, or UTF-16 that starts with a byte order mark. Line endings become `\n`.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let name = path.display();
    let to_error = |cause| Error::script(format!("Cannot read {name}: {cause}."));
    let metadata = std::fs::metadata(path).map_err(to_error)?;
    // Reading a pipe or a device may never reach EOF.
    if !metadata.is_file() {
        return Err(Error::script(format!("Cannot read {name}: it is not a regular file.")));
    }
    if metadata.len() > max_bytes {
        let limit = max_bytes >> 20;
        return Err(Error::script(format!("{name} exceeds the limit of {limit} MiB.")));
    }
    let bytes = std::fs::read(path).map_err(to_error)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(normalize_line_endings(&text)),
        (_, _, true) => Err(Error::script(format!("{name} is not UTF-8 or UTF-16 text."))
            .with_help("Save it as UTF-8.")),
    }
}

/// Replaces every line ending with `\n`.
pub fn normalize_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Writes through a rename, so that no reader sees a partial file. Creates the parent directory.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o666)
}

/// Writes to a user-supplied path: a symlink, a pipe or `/dev/stdout` is written to, not replaced.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes)
            .map_err(map_to_infrastructure_error(&format!("write {}", path.display())));
    }
    write_atomically(path, bytes)
}

/// Like [`write_atomically`], with mode 0600.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o600)
}

fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || {
        let directory = path.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(directory)?;
        let mut file = create_temp_builder(mode).tempfile_in(directory)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(map_to_infrastructure_error(&format!("write {}", path.display())))
}

/// Creates a temporary directory with mode 0700.
pub fn create_private_directory(prefix: &str) -> io::Result<TempDir> {
    create_temp_builder(0o700).prefix(prefix).tempdir()
}

/// Windows ignores `mode`: a new file inherits the access control list of its directory.
#[cfg_attr(windows, expect(unused_mut, unused_variables))]
fn create_temp_builder<'a>(mode: u32) -> tempfile::Builder<'a, 'a> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::fs::Permissions::from_mode(mode));
    builder
}

/// Opens `path` for appending. A new file has mode 0600.
pub fn open_private_for_append(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    options.create(true).append(true).open(path)
}

/// Returns a number that changes when a file is replaced: its inode, or on Windows its creation time.
pub fn get_inode(metadata: &Metadata) -> u64 {
    cfg_select! {
        unix => { metadata.ino() }
        _ => { std::os::windows::fs::MetadataExt::creation_time(metadata) }
    }
}

/// Formats `path` with `/` as its separator, so that names in reports and filters are the same on
/// every operating system.
pub fn format_portable_path(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Like [`format_portable_path`], relative to `base_directory` if `path` is inside it.
pub fn format_relative_path(path: &Path, base_directory: &Path) -> String {
    format_portable_path(path.strip_prefix(base_directory).unwrap_or(path))
}

/// Converts `text` to a safe file name component: `Submit button!` becomes `submit-button`.
pub fn slugify(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    let words: Vec<_> = crate::text::split_words(text).collect();
    match words.join("-").chars().take(MAX_CHARS).collect::<String>() {
        slug if slug.is_empty() => "unnamed".into(),
        slug => slug,
    }
}
