//! A temporary project directory, and the result of running `tdscript` in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Project {
    directory: TempDir,
    variables: Vec<(String, String)>,
}

pub struct Run {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The `--json` report, or null.
    pub json: Value,
}

impl Default for Project {
    fn default() -> Self {
        Self { directory: TempDir::new().unwrap(), variables: Vec::new() }
    }
}

impl Project {
    /// Writes a file, and creates its parent directories.
    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.get_path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// Writes an HTML file with this body.
    pub fn write_page(&self, name: &str, body: &str) -> &Self {
        self.write_file(name, format!("<!doctype html><meta charset=utf-8>{body}"))
    }

    /// Copies the demo shop and its scenarios into `scenarios/`.
    pub fn copy_scenarios(&self) -> &Self {
        let paths = [super::get_repository_path("scenarios"), self.root().into()];
        assert!(Command::new("cp").arg("-r").args(paths).status().unwrap().success());
        self
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// Builds a command for the binary in this directory, without the developer's own settings.
    pub fn build_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tdscript"));
        for (name, _) in std::env::vars() {
            // scripts/test-wine selects its browser with TD_CONNECT.
            let selects_browser =
                name.starts_with("TD_BROWSER") || cfg!(windows) && name == "TD_CONNECT";
            let is_setting = name.starts_with("TD_") && !selects_browser;
            if is_setting || name.ends_with("_API_KEY") || name.starts_with("GITHUB_") {
                command.env_remove(name);
            }
        }
        command.args(args).current_dir(self.root()).stdin(Stdio::null()).env("NO_COLOR", "1");
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Runs any subcommand to completion.
    pub fn run_cli(&self, args: &[&str]) -> Run {
        let output = self.build_command(args).output().unwrap();
        let decode = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (decode(output.stdout), decode(output.stderr));
        Run { status: output.status.code(), stdout, stderr, json: Value::Null }
    }

    /// Runs `tdscript run` with `args`, and reads its JSON report.
    pub fn run(&self, args: &[&str]) -> Run {
        let reports = TempDir::new().unwrap();
        let report = reports.path().join("report.json");
        let run = self.run_cli(&[&["run", "--json", report.to_str().unwrap()], args].concat());
        let json = std::fs::read(report)
            .map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap());
        Run { json, ..run }
    }

    /// Saves `script` as `test.rhai` and runs it.
    pub fn run_script(&self, script: &str) -> Run {
        self.write_file("test.rhai", script).run(&["test.rhai"])
    }
}

impl Run {
    pub fn get_output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn assert_exit_code(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.get_output());
        self
    }

    #[track_caller]
    pub fn assert_passed(&self) -> &Self {
        self.assert_exit_code(0)
    }

    /// The first failed test's `error` in the JSON report.
    #[track_caller]
    pub fn get_error(&self) -> &Value {
        let mut tests = self.json["tests"].as_array().into_iter().flatten();
        let failed = tests.find(|test| test["status"] == "failed");
        &failed.unwrap_or_else(|| panic!("no test failed:\n{}", self.get_output()))["error"]
    }

    /// Asserts exit code 1, and an error named `name` whose message contains `text`.
    #[track_caller]
    pub fn assert_failed_with(&self, name: &str, text: &str) -> &Self {
        let error = self.assert_exit_code(1).get_error();
        let message = error["message"].as_str().unwrap();
        assert!(error["name"] == name && message.contains(text), "{}", self.get_output());
        self
    }

    /// Asserts that standard output or standard error contains `text`.
    #[track_caller]
    pub fn assert_output_contains(&self, text: &str) -> &Self {
        assert!(self.get_output().contains(text), "{text:?} is not in:\n{}", self.get_output());
        self
    }
}

/// Opens a page with this body and runs `steps`, with `timeout_ms` for `find` and `assert`.
fn run_on_page(body: &str, timeout_ms: u32, steps: &str) -> Run {
    let options = format!("find_timeout: {timeout_ms}, assert_timeout: {timeout_ms}");
    let script = format!("options(#{{ {options} }}); open(\"page.html\");\n{steps}");
    Project::default().write_page("page.html", body).run_script(&script)
}

/// Asserts that `steps` pass on a page with `body`.
#[track_caller]
pub fn check_passes(body: &str, steps: &str) -> Run {
    let run = run_on_page(body, 10_000, steps);
    run.assert_passed();
    run
}

/// Asserts that `steps` fail on a page with `body`, with an error `name` that contains `text`.
#[track_caller]
pub fn check_fails(body: &str, steps: &str, name: &str, text: &str) -> Run {
    let run = run_on_page(body, 400, steps);
    run.assert_failed_with(name, text);
    run
}
