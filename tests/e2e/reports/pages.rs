//! What the HTML report and the live page show, checked by the scripts in `tests/pages`.

use std::process::Command;

use super::count_pixels;
use crate::runner::WatchProcess;
use crate::support::{Project, get_repository_path};

const LIME: [u8; 3] = [0, 255, 0];

fn copy_pages_project() -> Project {
    let project = Project::default();
    let paths = [get_repository_path("tests/pages/."), project.root().into()];
    assert!(Command::new("cp").arg("-r").args(paths).status().unwrap().success());
    project
}

#[test]
fn report_shows_the_true_screen_and_state_of_each_step() {
    let project = copy_pages_project();
    project.run(&["suite", "--grep", "looks different", "--update"]).assert_passed();
    let project = project.env("PAINT", "1");
    project.run(&["suite/steps.rhai", "--html", "suite/full"]).assert_exit_code(1);

    // Without `--html`, only failures and the default video are captured.
    let selection = ["suite", "--grep", "softly|long line|signed_in", "--shard", "1/1"];
    project
        .run_cli(&[&["run", "--json", "shard.json"], &selection[..]].concat())
        .assert_exit_code(1);
    let screenshot = project.get_path("suite/.tdscript/results/steps-fails-softly/failure.png");
    assert!(count_pixels(LIME, &std::fs::read(screenshot).unwrap()) > 50_000);

    let old_shards = get_repository_path("tests/formats/v1/shards");
    for (shards, report) in
        [("shard.json", "suite/plain"), (old_shards.to_str().unwrap(), "suite/v1")]
    {
        project.run_cli(&["report", "merge", shards, "--html", report]).assert_exit_code(1);
    }
    project.run(&["report.rhai"]).assert_passed();
}

#[test]
fn live_page_shows_the_true_state_of_watch() {
    let project = copy_pages_project();
    let mut command = project.build_command(&["watch", "--workers", "1", "--set", "preview=ide"]);
    command.current_dir(project.get_path("watched"));
    let watch = WatchProcess::spawn(command);
    let output = watch.read_until("Watching for changes");
    let url = output.lines().find_map(|line| line.strip_prefix("Preview: ")).unwrap();
    project.env("LIVE_URL", url).run(&["live.rhai"]).assert_passed();
}

#[test]
fn step_screenshots_can_be_disabled() {
    let project = copy_pages_project();
    let count_screenshots = |option: &str| {
        let arguments = ["suite", "--grep", "passes", "--html", "report", "--set", option];
        project.run(&arguments).assert_passed();
        super::list_files(&project.get_path("suite/.tdscript/results/steps-passes/steps")).len()
    };
    assert!(count_screenshots("step_screenshots=true") >= 2);
    assert_eq!(count_screenshots("step_screenshots=false"), 0);
}
