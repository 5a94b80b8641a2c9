//! Persistent sandboxes and the REPL.

mod browser;
mod desktop;
mod repl;

use std::ops::Deref;

use crate::support::{Project, Run};

/// A project that stops its sandboxes when it is dropped.
#[derive(Default)]
struct SandboxProject(Project);

impl SandboxProject {
    fn read_last_id(&self) -> String {
        self.read_file(".tdscript/last-sandbox").trim().into()
    }

    fn list_sandboxes(&self) -> Vec<String> {
        self.run_cli(&["sandbox", "list"]).assert_passed().stdout.lines().map(Into::into).collect()
    }

    fn run_with_options(&self, options: &str, steps: &str) -> Run {
        self.run_script(&format!("options(#{{ {options} }});\n{steps}"))
    }
}

impl Deref for SandboxProject {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Drop for SandboxProject {
    fn drop(&mut self) {
        self.run_cli(&["sandbox", "stop", "--all"]);
    }
}

/// Returns the names of the processes whose environment contains `marker`. A daemon inherits it.
fn find_marked_processes(marker: &str) -> Vec<String> {
    let directories = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let names = directories.filter_map(|directory| {
        let read = |name| {
            Some(String::from_utf8_lossy(&std::fs::read(directory.join(name)).ok()?).into_owned())
        };
        read("environ")?.contains(marker).then(|| read("comm"))?
    });
    names.map(|name| name.trim().into()).collect()
}
