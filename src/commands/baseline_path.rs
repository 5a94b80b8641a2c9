//! Maps the name of a baseline to its file. Different names can have the same slug, such as
//! "total +1" and "total -1"; a hash suffix gives each its own file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::context::CallContext;
use crate::files::slugify;
use crate::geometry::Size;

/// The hash of the name that has updated each file without a suffix. Parallel tests share it.
static OWNER_HASHES: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());

/// Fonts differ between operating systems, so each has its own baselines, as each project does.
pub fn resolve_baseline_path(
    context: &CallContext,
    name: &str,
    size: Size,
    is_updating: bool,
) -> PathBuf {
    let script = Path::new(&context.location().file).file_stem().unwrap_or_default();
    let script = script.to_string_lossy();
    let name = context.secrets().redact(name.strip_suffix(".png").unwrap_or(name));
    let (slug, hash) =
        (slugify(&name), hex::encode(&Sha256::digest(format!("{script}/{name}"))[..4]));
    let platform = context.options().format_platform();
    let mut directory = context.config().script_directory.join("baselines").join(slugify(&script));
    directory.extend(context.config().project_name.as_deref().map(slugify));
    let build_path = |stem: &str| {
        directory.join(format!("{stem}-{platform}-{}x{}.png", size.width, size.height))
    };
    let (plain_path, hashed_path) = (build_path(&slug), build_path(&format!("{slug}-{hash}")));
    let is_slug_lossy = name.to_lowercase().replace([' ', '_'], "-") != slug;
    let mut owner_hashes = OWNER_HASHES.lock();
    let needs_suffix = hashed_path.exists()
        || is_slug_lossy && !plain_path.exists()
        || is_updating && *owner_hashes.entry(plain_path.clone()).or_insert(hash.clone()) != hash;
    if needs_suffix { hashed_path } else { plain_path }
}
