//! The test that receives the recorded statements: a new one, or the end of an existing one.

use std::path::{Path, PathBuf};

use crate::config::Project;
use crate::error::Error;
use crate::event::{Diagnostic, join_names};
use crate::runner::api::Runner;
use crate::runner::discover::is_script;
use crate::runner::interactive::test_file::TestFile;
use crate::script::{TestCase, TestDraft, find_test_body};

const DEFAULT_TEST_NAME: &str = "recording";
const INDENT: &str = "    ";

pub struct Destination {
    pub project_root: PathBuf,
    pub path: PathBuf,
    /// For an existing test, it includes the names of its groups.
    pub test_name: String,
    is_existing_test: bool,
}

/// A script with new statements.
pub struct EditedScript {
    pub file: TestFile,
    pub content: String,
    /// The 1-based line of the last new statement.
    pub last_line: u32,
}

impl Destination {
    /// Without `test_name`, a new test gets an unused name.
    pub fn new(
        runner: &Runner,
        path: &Path,
        test_name: Option<&str>,
        should_append: bool,
    ) -> Result<Self, Box<Diagnostic>> {
        let directory = runner.directory();
        if !is_script(path) {
            let message =
                format!("`--output` must be a .rhai file, not {:?}.", path.display().to_string());
            return Err(Error::script(message).into());
        }
        if test_name.is_some_and(|name| name.trim().is_empty() || name.contains(char::is_control)) {
            return Err(Error::script("`--name` must be one line of text.").into());
        }
        let path = directory.join(path);
        let project_root =
            Project::find_root(path.parent().unwrap_or(directory), directory).to_owned();
        let file = TestFile::open(&project_root, &path)?;
        let names: Vec<_> = list_tests(runner, &file)?.iter().map(get_full_name).collect();
        let test_name = match (test_name, &names[..]) {
            (Some(name), _) => name.to_owned(),
            (None, [only]) if should_append => only.clone(),
            (None, _) if should_append => String::new(),
            (None, _) => [DEFAULT_TEST_NAME.to_owned()]
                .into_iter()
                .chain((2..).map(|number: u32| format!("{DEFAULT_TEST_NAME} {number}")))
                .find(|name| !names.contains(name))
                .expect("the sequence of names is infinite"),
        };
        let error = match (should_append, names.contains(&test_name)) {
            (true, false) if names.is_empty() => {
                Error::script(format!("{} has no test to append to.", file.name))
            }
            (true, false) => {
                Error::script(format!("`--append` needs the `--name` of a test in {}.", file.name))
                    .with_help(format!("Its tests are: {names:?}."))
            }
            (false, true) => {
                Error::script(format!("{} already has a test named {test_name:?}.", file.name))
                    .with_help("Pass `--append` to continue that test, or choose another `--name`.")
            }
            _ => {
                return Ok(Self {
                    project_root,
                    path: file.path,
                    test_name,
                    is_existing_test: should_append,
                });
            }
        };
        Err(error.into())
    }

    /// Reads the file, which the user may have edited meanwhile, and adds `statements` to the test.
    pub fn insert_statements(
        &self,
        runner: &Runner,
        statements: &[String],
    ) -> Result<EditedScript, Box<Diagnostic>> {
        let file = TestFile::open(&self.project_root, &self.path)?;
        let tests = list_tests(runner, &file)?;
        let has_only_top_level_code =
            matches!(&tests[..], [only] if find_test_body(&file.content, only.line).is_none());
        if !self.is_existing_test && has_only_top_level_code {
            let error =
                Error::script(format!("{} is one test, without a `test` block.", file.name));
            return Err(error
                .with_help("Pass `--append` to continue it, or choose another `--output`.")
                .into());
        }
        if !self.is_existing_test {
            let draft = TestDraft { steps: statements.into(), ..TestDraft::default() };
            let content = file.add_test(runner, &self.test_name, &draft)?;
            return Ok(EditedScript {
                last_line: content.lines().count() as u32 - 1,
                content,
                file,
            });
        }
        let line =
            tests.iter().find(|test| get_full_name(test) == self.test_name).map(|test| test.line);
        let is_only_test_of_block =
            |line: &u32| tests.iter().filter(|test| test.line == *line).count() == 1;
        let (prefix, suffix) = match line.filter(is_only_test_of_block) {
            Some(_) if has_only_top_level_code => Some(append_to_file(&file.content, statements)),
            line => line.and_then(|line| append_to_block(&file.content, line, statements)),
        }
        .ok_or_else(|| {
            Error::script(format!(
                "{} has no `test` block that declares only {:?}.",
                file.name, self.test_name
            ))
        })?;
        Ok(EditedScript {
            last_line: prefix.lines().count() as u32,
            content: prefix + suffix.as_str(),
            file,
        })
    }
}

fn list_tests(runner: &Runner, file: &TestFile) -> Result<Vec<TestCase>, Box<Diagnostic>> {
    if file.content.trim().is_empty() {
        return Ok(Vec::new());
    }
    let list = file.list_tests(runner, &file.content)?;
    match list.is_module {
        true => {
            Err(Error::script(format!("{} is a module, so it cannot contain a test.", file.name))
                .into())
        }
        false => Ok(list.tests),
    }
}

fn get_full_name(test: &TestCase) -> String {
    join_names(&test.group.names, &test.name)
}

/// Returns the new content up to the end of `statements`, and the rest.
fn append_to_file(content: &str, statements: &[String]) -> (String, String) {
    let (body, line_break) = (format!("test \"\" {{{content}\n}}"), get_line_break(content));
    let prefix_length = body.len() - content.len() - 2;
    let token_end = find_test_body(&body, 1).map_or(content.len(), |(end, _)| end - prefix_length);
    (extend_statements(content.trim_end(), token_end, statements, line_break), line_break.into())
}

/// Like [`append_to_file`], for the `test` block on `line`.
fn append_to_block(content: &str, line: u32, statements: &[String]) -> Option<(String, String)> {
    // Rhai's lexer does not skip a byte order mark.
    let mark_length = content.len() - content.trim_start_matches('\u{feff}').len();
    let (token_end, brace_offset) = find_test_body(&content[mark_length..], line)?;
    let (body, rest) = content.split_at(mark_length + brace_offset);
    let header = content.lines().nth(line as usize - 1)?;
    let indent = &header[..header.len() - header.trim_start().len()];
    let separator = format!("{}{indent}", get_line_break(content));
    let prefix = extend_statements(
        body.trim_end(),
        mark_length + token_end,
        statements,
        &format!("{separator}{INDENT}"),
    );
    Some((prefix, separator + rest))
}

/// Terminates the statement of `code` that ends at `token_end`, and appends `statements`.
fn extend_statements(
    code: &str,
    token_end: usize,
    statements: &[String],
    separator: &str,
) -> String {
    let (last_statement, comments) = code.split_at(token_end.min(code.len()));
    let terminator = if last_statement.ends_with([';', '{']) { "" } else { ";" };
    format!("{last_statement}{terminator}{comments}{separator}{}", statements.join(separator))
}

fn get_line_break(content: &str) -> &'static str {
    if content.contains("\r\n") { "\r\n" } else { "\n" }
}
