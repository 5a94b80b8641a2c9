//! The identity of a test, and the names that reports and filters derive from it.

use serde::{Deserialize, Serialize};

/// Separates a file, its groups and a test in a title.
const SEPARATOR: &str = " › ";

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestId {
    /// Relative to the working directory if the file is inside it.
    pub file: String,
    /// For a file without `test` blocks, the file name without `.rhai`.
    pub name: String,
    /// The names of the enclosing `describe` blocks, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// The name of the `[projects.NAME]` table that the test runs with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub line: u32,
    /// The repetition number under `--repeat`, starting at 1.
    pub repeat: u32,
    /// Set if this is not a test, but the hooks of its file or innermost group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook: Option<Hook>,
}

/// A kind of hook that runs once for all tests of a file or a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    BeforeAll,
    AfterAll,
}

impl Hook {
    /// The keyword of its block.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::BeforeAll => "before_all",
            Self::AfterAll => "after_all",
        }
    }
}

impl TestId {
    /// Returns `[mobile] cart.rhai › guests › adds a shirt`, with the project and the groups that it
    /// has. A file without `test` blocks has only its file name.
    pub fn title(&self) -> String {
        let is_whole_file = self.groups.is_empty()
            && self.file.rsplit('/').next() == Some(&format!("{}.rhai", self.name));
        let title = self.add_project_prefix(&match is_whole_file {
            true => self.file.clone(),
            false => format!("{}{SEPARATOR}{}", self.file, join_names(&self.groups, &self.name)),
        });
        if self.repeat > 1 { format!("{title} (repeat {})", self.repeat) } else { title }
    }

    /// Returns `[mobile] guests › adds a shirt`, which is unique in the file.
    pub fn qualified_name(&self) -> String {
        self.add_project_prefix(&join_names(&self.groups, &self.name))
    }

    /// Whether `test` is in the file, the project and the groups of this test or hook.
    pub(crate) fn encloses(&self, test: &Self) -> bool {
        self.file == test.file
            && self.project == test.project
            && test.groups.starts_with(&self.groups)
    }

    pub(crate) fn add_project_prefix(&self, text: &str) -> String {
        self.project.as_ref().map_or_else(|| text.into(), |project| format!("[{project}] {text}"))
    }
}

/// Returns the full name of the test or group `name` in `groups`, such as `guests › adds a shirt`.
pub(crate) fn join_names(groups: &[String], name: &str) -> String {
    groups.iter().map(String::as_str).chain([name]).collect::<Vec<_>>().join(SEPARATOR)
}
