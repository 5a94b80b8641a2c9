//! Helpers for the desktop tests.

use crate::support::{Project, Run};

/// A window with no accessibility tree. Each Delete button shows its row's name below the list.
pub const TK_LIST: &str = r#"
wm title . People
option add *font {{DejaVu Sans} 12}
foreach name $argv {
    grid [label .name$name -text $name -width 14] [button .delete$name -text Delete -command ".status configure -text {Deleted $name}"] -pady 6 -padx 10
}
grid [label .status -text Ready] - -pady 10
"#;

/// Runs `steps`, then `false_assertion`, which must fail without a model call.
#[track_caller]
pub fn check_scenario(project: &Project, steps: &str, false_assertion: &str) -> Run {
    let run =
        project.run_script(&format!("{steps}\nassert({false_assertion:?}, #{{ timeout: 200 }});"));
    run.assert_failed_with("AssertionError", false_assertion);
    assert_eq!(run.json["model_calls"], 0);
    run
}

/// Returns the command lines of the processes whose `TMPDIR` is under `directory`.
pub fn list_processes(directory: &std::path::Path) -> Vec<String> {
    let marker = format!("TMPDIR={}", directory.display());
    let processes = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let read_file = |path: std::path::PathBuf| {
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
    };
    processes
        .filter(|process| read_file(process.join("environ")).contains(&marker))
        .map(|process| read_file(process.join("cmdline")))
        .collect()
}

/// A project whose runs put their temporary files, including their desktops, in a separate directory.
pub struct MonitoredProject {
    pub project: Project,
    pub temp_directory: tempfile::TempDir,
}

impl MonitoredProject {
    pub fn new() -> Self {
        let temp_directory = tempfile::tempdir().unwrap();
        Self {
            project: Project::default().env("TMPDIR", temp_directory.path().to_str().unwrap()),
            temp_directory,
        }
    }

    /// Retries, because services that the bus activated exit shortly after the bus.
    #[track_caller]
    pub fn assert_no_leaks(&self) {
        let list_files = || {
            std::fs::read_dir(&self.temp_directory)
                .unwrap()
                .flatten()
                .map(|file| file.path())
                .collect::<Vec<_>>()
        };
        let find_leaks = || (list_processes(self.temp_directory.path()), list_files());
        for _ in 0..200 {
            if find_leaks() == Default::default() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        panic!("leaked processes and files: {:?}", find_leaks());
    }
}

/// Writes `script` to the project's `bin` directory, and returns a `PATH` that starts with that directory.
pub fn install_executable(project: &Project, name: &str, script: &str) -> String {
    use std::os::unix::fs::PermissionsExt;
    let file = format!("bin/{name}");
    project.write_file(&file, script);
    std::fs::set_permissions(project.get_path(&file), std::fs::Permissions::from_mode(0o755))
        .unwrap();
    format!("{}:{}", project.get_path("bin").display(), std::env::var("PATH").unwrap())
}
