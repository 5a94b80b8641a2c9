//! The reports, and the recorders of their artifacts.

mod ci;
mod contexts;
mod html;
mod merge;
mod pages;
mod preview;
mod recorders;
mod secret_leaks;
mod secret_masks;
mod stats;
mod trace;

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::support::Project;

/// Markup and control characters that a report must escape.
const UNSAFE_TEXT: &str = "</script><script>document.title='pwned'</script> ]]> & \u{1b}[31m";

/// Creates a project with a small viewport, since image processing is slow in a debug build.
fn create_project() -> Project {
    let project = Project::default();
    project.write_file("tdscript.toml", "resolution = '400x300'\n");
    project
}

/// Returns `text` as a Rhai string literal.
fn quote_string(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

/// Returns every file under `directory`, sorted.
fn list_files(directory: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// Returns the name and content of each file in a ZIP archive.
fn read_zip_entries(path: &Path) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap();
    let entries = (0..zip.len()).map(|index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.enclosed_name().unwrap().display().to_string(), bytes)
    });
    entries.collect()
}

/// Counts the pixels that match `color` within the tolerance of JPEG compression.
fn count_pixels(color: [u8; 3], encoded_image: &[u8]) -> usize {
    let is_near = |pixel: &&image::Rgb<u8>| {
        (0..3).all(|channel| pixel[channel].abs_diff(color[channel]) < 30)
    };
    tdscript::internals::vision::decode_image(encoded_image)
        .unwrap()
        .pixels()
        .filter(is_near)
        .count()
}

/// Opens `url` in a new project, and asserts that `steps` pass.
#[track_caller]
fn check_page(url: &str, steps: &str) {
    Project::default()
        .run_script(&format!("open({});\n{steps}", quote_string(url)))
        .assert_passed();
}
