//! Adds a test to a scenario file, without changing what the file already contains.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::literals::quote_text;
use crate::confinement::{Confinement, resolve_links};
use crate::error::{Error, Result, map_to_infrastructure_error};
use crate::event::Diagnostic;
use crate::files::{
    format_relative_path, normalize_line_endings, open_private_for_append, write_atomically,
};
use crate::runner::api::Runner;
use crate::runner::discover::{is_ignored_name, is_script};
use crate::runner::load::{LoadPurpose, load_origins};
use crate::script::{ScriptOrigin, TestDraft, TestList};

pub struct TestFile {
    /// A canonical path.
    pub path: PathBuf,
    /// The path relative to the project's root.
    pub name: String,
    /// Empty if the file does not exist.
    pub content: String,
}

impl TestFile {
    /// Fails unless `path` is a script inside `root` that a run would discover.
    pub fn open(root: &Path, path: &Path) -> Result<Self> {
        let path = root.join(path);
        Confinement::new(root).check_path(&path)?;
        let path = resolve_links(&path).unwrap_or(path);
        let relative_path = path.strip_prefix(root).unwrap_or(&path);
        let name = format_relative_path(&path, root);
        if !is_script(&path) || relative_path.iter().any(is_ignored_name) {
            let message = format!("`path` must be a .rhai file that is not hidden, not {name:?}.");
            return Err(Error::script(message).with_help("Use a path such as tests/login.rhai."));
        }
        let content = match path.exists() {
            true => std::fs::read_to_string(&path)
                .map_err(|cause| Error::script(format!("Cannot read {name}: {cause}.")))?,
            false => String::new(),
        };
        Ok(Self { path, name, content })
    }

    /// Returns the path from the file's directory to the project's root, such as `../`.
    pub fn get_root_prefix(&self) -> String {
        "../".repeat(Path::new(&self.name).components().count() - 1)
    }

    /// Appends `draft` as the test `test_name`, if the file then has no error. Only in that case,
    /// and before writing, it calls `before_write`.
    pub fn append_test(
        &self,
        runner: &Runner,
        test_name: &str,
        draft: &TestDraft,
        before_write: impl FnOnce() -> Result<()>,
    ) -> Result<(), Box<Diagnostic>> {
        let content = self.add_test(runner, test_name, draft)?;
        self.write_content(runner, &content, before_write)
    }

    /// Returns the file's content, followed by `draft` as the new test `test_name`.
    pub fn add_test(
        &self,
        runner: &Runner,
        test_name: &str,
        draft: &TestDraft,
    ) -> Result<String, Box<Diagnostic>> {
        if !self.content.trim().is_empty() {
            let list = self.list_tests(runner, &self.content)?;
            let reason = match list
                .tests
                .iter()
                .any(|test| test.group.names.is_empty() && test.name == test_name)
            {
                _ if list.is_module => Some("is a module".into()),
                true => Some(format!("already has a test named {test_name:?}")),
                false => None,
            };
            if let Some(reason) = reason {
                let error = Error::script(format!("{} {reason}.", self.name));
                return Err(error.with_help("Choose another `path` or `name`.").into());
            }
        }
        Ok(format!("{}{}", self.content, self.format_addition(test_name, draft)))
    }

    /// Replaces the file's content, if `content` has no error. Only in that case, and before
    /// writing, it calls `before_write`.
    pub fn write_content(
        &self,
        runner: &Runner,
        content: &str,
        before_write: impl FnOnce() -> Result<()>,
    ) -> Result<(), Box<Diagnostic>> {
        self.list_tests(runner, content).map_err(|mut diagnostic| {
            diagnostic
                .message
                .insert_str(0, "Nothing was saved, since the file would be invalid. ");
            diagnostic
        })?;
        before_write()?;
        Ok(write_atomically(&self.path, content.as_bytes())?)
    }

    fn format_addition(&self, test_name: &str, draft: &TestDraft) -> String {
        let existing_text = normalize_line_endings(&self.content);
        let declarations = draft.declarations.iter().filter(|text| !existing_text.contains(*text));
        let mut blocks: Vec<String> = declarations.cloned().collect();
        let indent = |step: &String| match step.contains('`') {
            // Indenting the lines of a template string would change its value.
            true => format!("    {step}\n"),
            false => format!("    {}\n", step.replace('\n', "\n    ")),
        };
        let body: String = draft.steps.iter().map(indent).collect();
        blocks.push(format!("test {} {{\n{body}}}\n", quote_text(test_name)));
        let separator = match existing_text.chars().last() {
            None => "",
            Some('\n') => "\n",
            Some(_) => "\n\n",
        };
        let text = format!("{separator}{}", blocks.join("\n\n"));
        if self.content.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
    }

    pub fn list_tests(&self, runner: &Runner, content: &str) -> Result<TestList, Box<Diagnostic>> {
        let text = Some(normalize_line_endings(content.trim_start_matches('\u{feff}')));
        let origin = ScriptOrigin { path: self.path.clone(), text };
        let script = load_origins(&runner.create_run(), &[origin], LoadPurpose::Check)?.remove(0);
        let script = std::sync::Arc::into_inner(script).expect("no job references the script");
        script.test_list.map_err(|mut errors| errors.remove(0).into())
    }
}

/// Appends `variables` to the `.env` file in `root`. A new file is readable by its owner only.
pub fn append_variables(root: &Path, variables: &[(String, String)]) -> Result<()> {
    let path = root.join(".env");
    for (name, value) in variables {
        let is_plain = !value.contains(['\n', '\r', '\\']) && !value.contains("${");
        let quote = ['\'', '`'].into_iter().find(|quote| is_plain && !value.contains(*quote));
        let quote = quote.ok_or_else(|| {
            Error::script("A typed password has characters that .env cannot store literally.")
                .with_help("Put it in an environment variable, and type `secret(\"NAME\")`.")
        })?;
        Confinement::new(root).check_path(&path)?;
        let append = || {
            let mut file = open_private_for_append(&path)?;
            let is_terminated = std::fs::read(&path)?.last().is_none_or(|byte| *byte == b'\n');
            let separator = if is_terminated { "" } else { "\n" };
            writeln!(file, "{separator}{name}={quote}{value}{quote}")
        };
        append().map_err(map_to_infrastructure_error("write .env"))?;
    }
    Ok(())
}
