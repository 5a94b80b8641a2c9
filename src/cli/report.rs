//! The flags that select report outputs, and `tdscript report`.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use url::Url;

use super::invocation::{CommandResult, Invocation};
use super::output::{print_output, print_status};
use crate::error::{Error, Result, format_root_cause};
use crate::event::{Event, Reporter, escape_control_characters};
use crate::files::write_atomically;
use crate::process::spawn_detached;
use crate::report::{
    GithubReporter, HtmlReporter, JsonReporter, JunitReporter, TerminalReporter, check_replaceable,
    merge_shards,
};

/// The file that stores the directory of the last `--html` report.
const LAST_REPORT_FILE: &str = ".tdscript/last-report";

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Write the results as JSON to this file
    #[arg(long, value_name = "FILE", value_parser = parse_output_path)]
    json: Option<PathBuf>,
    /// Write JUnit XML to this file
    #[arg(long, value_name = "FILE", value_parser = parse_output_path)]
    junit: Option<PathBuf>,
    /// Write an HTML report with steps, screenshots and videos to this directory
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Open an HTML report in the default browser
    Open {
        /// The report directory [default: the last `--html` directory]
        directory: Option<PathBuf>,
    },
    /// Merge the results of all shards of a run, and exit with the exit code of the merged run
    Merge {
        /// Each shard's `--json` file or `--html` directory, or a directory that contains them
        #[arg(required = true)]
        results: Vec<PathBuf>,
        #[command(flatten)]
        outputs: OutputFlags,
    },
    /// Open a URL in the default browser (internal)
    #[command(hide = true)]
    OpenUrl { url: String },
}

/// Rejects a script path, since `--json login.rhai` would overwrite the script.
fn parse_output_path(path: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(path);
    match path.extension().is_some_and(|extension| extension == "rhai") {
        true => Err("expected a report path, but this would overwrite a .rhai script"),
        false => Ok(path),
    }
}

impl OutputFlags {
    pub fn create_reporters(&self, invocation: &Invocation) -> Result<Vec<Box<dyn Reporter>>> {
        let mut reporters = Vec::<Box<dyn Reporter>>::new();
        if self.json.is_some() && self.json == self.junit {
            return Err(Error::script("`--json` and `--junit` must name different files."));
        }
        if let Some(path) = &self.json {
            check_replaceable(&invocation.directory.join(path), "--json")?;
            reporters.push(Box::new(JsonReporter::new(invocation.directory.join(path))));
        }
        if let Some(path) = &self.junit {
            check_replaceable(&invocation.directory.join(path), "--junit")?;
            let gitlab_directory = invocation.environment.get("CI_PROJECT_DIR").map(PathBuf::from);
            let reporter = JunitReporter::new(invocation.directory.join(path));
            reporters.push(Box::new(reporter.with_attachment_root(gitlab_directory)));
        }
        if let Some(directory) = self.html.as_ref().map(|path| invocation.directory.join(path)) {
            reporters.push(Box::new(HtmlReporter::new(&directory)?));
            // A write error is ignored, since only `report open` without an argument reads the file.
            let _ = write_atomically(
                &invocation.directory.join(LAST_REPORT_FILE),
                directory.as_os_str().as_encoded_bytes(),
            );
        }
        Ok(reporters)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.json, &self.junit, &self.html].into_iter().flatten()
    }
}

/// Returns `None` outside GitHub Actions.
pub fn create_github_reporter(invocation: &Invocation) -> Option<GithubReporter> {
    let workspace =
        invocation.environment.get("GITHUB_WORKSPACE").map_or(&*invocation.directory, Path::new);
    let is_github_actions = invocation.environment.get("GITHUB_ACTIONS") == Some("true");
    is_github_actions.then(|| GithubReporter::new(workspace, &invocation.directory))
}

/// Prints the URL of a preview that has started, and opens it if `preview` is `"browser"`.
pub fn announce_preview(event: &Event) {
    if let Event::PreviewStarted { url, opens } = event {
        print_status(&format!("Preview: {url}"));
        if *opens && let Err(cause) = open_url_detached(url) {
            print_status(&format!("Cannot open {url}: {cause}."));
        }
    }
}

pub fn execute_command(command: &Command, invocation: &Invocation) -> CommandResult {
    match command {
        Command::Open { directory } => {
            Ok(open_report(directory.as_deref(), invocation).map(|()| 0)?)
        }
        Command::OpenUrl { url } => Ok(open_url(url).map(|()| 0)?),
        Command::Merge { results, outputs } => {
            let mut reporters = outputs.create_reporters(invocation)?;
            let run = merge_shards(results)?;
            let (exit_code, event) = (run.exit_status(), Event::RunFinished(run));
            reporters.push(Box::new(TerminalReporter::default()));
            reporters.iter_mut().try_for_each(|reporter| reporter.report(&event))?;
            Ok(exit_code)
        }
    }
}

fn open_report(directory: Option<&Path>, invocation: &Invocation) -> Result<()> {
    let read_last_path = || {
        std::fs::read_to_string(invocation.directory.join(LAST_REPORT_FILE)).ok().map(PathBuf::from)
    };
    let mut directory = invocation
        .directory
        .join(directory.map(Into::into).or_else(read_last_path).unwrap_or_default());
    if directory.is_file() {
        directory.pop();
    }
    let report = HtmlReporter::new(&directory).ok().filter(HtmlReporter::is_written);
    let url = report
        .and_then(|report| Url::from_file_path(dunce::canonicalize(report.page()).ok()?).ok());
    let url = url.ok_or_else(|| {
        Error::script(format!(
            "There is no report in {}.",
            escape_control_characters(&directory.to_string_lossy())
        ))
        .with_help("Create one with `tdscript run --html DIR`.")
    })?;
    print_output(url.as_str());
    open_url(url.as_str())
}

fn open_url(url: &str) -> Result<()> {
    opener::open_browser(url).map_err(|error| {
        Error::infrastructure(format!(
            "Cannot open {url} in a browser: {}.",
            format_root_cause(&error)
        ))
        .with_help("Open the URL manually, or set BROWSER to a browser's executable.")
    })
}

/// Opens `url` from a detached process, so that Ctrl-C in this terminal does not reach the
/// user's browser. `opener` starts the browser in its caller's group.
fn open_url_detached(url: &str) -> std::io::Result<()> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    command.args(["report", "open-url", url]).stdin(Stdio::null()).stdout(Stdio::null());
    let mut child = spawn_detached(&mut command)?;
    std::thread::spawn(move || child.wait());
    Ok(())
}
