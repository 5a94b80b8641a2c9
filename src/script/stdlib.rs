//! The `std/` modules, embedded in the binary.

use include_dir::{Dir, include_dir};

static STDLIB: Dir = include_dir!("$CARGO_MANIFEST_DIR/stdlib");

/// Returns the source text of `file_name`, such as `forms.rhai`.
pub fn get_module_text(file_name: &str) -> Option<&'static str> {
    STDLIB.get_file(file_name)?.contents_utf8()
}

/// Returns the text that cache keys hash for `module_name`, such as `std/forms.rhai`. It is frozen, so
/// that editing a module does not invalidate users' cache entries.
pub fn get_cache_key_input(module_name: &str) -> Option<&'static str> {
    let stem = module_name.strip_prefix("std/")?.strip_suffix(".rhai")?;
    STDLIB.get_file(format!("cache_key_inputs/{stem}.txt"))?.contents_utf8()
}

/// Returns the import path and the source text of each module.
pub fn list_modules() -> impl Iterator<Item = (String, &'static str)> {
    STDLIB.files().filter_map(|file| {
        let name = file.path().to_str()?.strip_suffix(".rhai")?;
        Some((format!("std/{name}"), file.contents_utf8()?))
    })
}
