//! The failure screenshot, `dashcam` and `auto_screenshots`.

use std::process::Command;

use super::{count_pixels, create_project, list_files};
use crate::support::Project;

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const COLOR_CHANGE_PAGE: &str = r#"<body bgcolor=red><button onclick="document.body.bgColor = 'blue'; this.after('Done')">Paint</button>"#;

fn is_mostly_color(color: [u8; 3], screenshot: &std::path::Path) -> bool {
    count_pixels(color, &std::fs::read(screenshot).unwrap()) > 100_000
}

fn list_file_names(project: &Project, directory: &str) -> Vec<String> {
    let directory = project.get_path(directory);
    let name =
        |path: &std::path::PathBuf| path.strip_prefix(&directory).unwrap().display().to_string();
    list_files(&directory).iter().map(name).collect()
}

#[test]
fn failure_screenshot_precedes_after_each_and_passed_test_has_no_artifacts() {
    let project = create_project();
    let script = |condition| {
        format!(
            r#"after_each {{ find("Paint button").click(); }}
            test "a" {{ open("page.html"); assert({condition}); }}"#
        )
    };
    project
        .write_page("page.html", COLOR_CHANGE_PAGE)
        .run_script(&script(false))
        .assert_exit_code(1)
        .assert_output_contains("test-a/failure.png");
    assert!(is_mostly_color(RED, &project.get_path(".tdscript/results/test-a/failure.png")));
    project.run_script(&script(true)).assert_passed();
    assert_eq!(list_file_names(&project, ".tdscript"), ["history.jsonl", "last-failed.json"]);
}

#[test]
fn unresponsive_page_or_unwritable_directory_does_not_change_the_result() {
    let project = create_project();
    project.write_page("page.html", COLOR_CHANGE_PAGE).write_file(".tdscript", "a file");
    let recorder_options = "options(#{ dashcam: true, trace: \"on\", auto_screenshots: true });";
    project.run_script(&format!(r#"{recorder_options} open("page.html");"#)).assert_passed();
    let blocking_steps =
        r#"open("page.html"); js("void setTimeout(() => { for (;;); }, 600)"); wait(900);"#;
    project
        .run_script(&format!(r#"{blocking_steps} assert(false, "mine");"#))
        .assert_failed_with("AssertionError", "mine");
}

#[test]
fn recorder_does_not_suppress_a_navigation_error() {
    let project = create_project();
    let script = r#"options(#{ auto_screenshots: true });
        open("page.html"); find("Away link").click(); wait(300); title();"#;
    project
        .write_page("page.html", "<a href=gone.html>Away</a>")
        .run_script(script)
        .assert_exit_code(1)
        .assert_output_contains("did not load");
}

#[test]
fn default_dashcam_records_the_frames_before_a_failure() {
    let project = create_project();
    let script = r#"open("page.html"); wait(2500); find("Paint button").click(); assert(false);"#;
    project.write_page("page.html", COLOR_CHANGE_PAGE).run_script(script).assert_exit_code(1);
    let frames = list_files(&project.get_path(".tdscript/results/test/dashcam"));
    assert!(
        is_mostly_color(RED, &frames[0]) && is_mostly_color(BLUE, frames.last().unwrap()),
        "{frames:?}"
    );
    project.run(&["--set", "dashcam=false"]).assert_exit_code(1);
    assert_eq!(list_file_names(&project, ".tdscript/results"), ["test/failure.png"]);
}

#[test]
fn enabled_dashcam_follows_tabs_and_encodes_a_video() {
    let project = create_project();
    let animated_page =
        "<body bgcolor=blue><marquee scrolldelay=16 truespeed>On the move</marquee>";
    project
        .write_page("first.html", "<body bgcolor=red><a href=second.html target=_blank>Next</a>");
    let script = r#"options(#{ dashcam: true });
        open("first.html"); wait(400); find("Next link").click(); wait(1200);"#;
    project.write_page("second.html", animated_page).run_script(script).assert_passed();
    let frames = list_files(&project.get_path(".tdscript/results/test/dashcam"));
    assert!(frames.len() > 8 && is_mostly_color(BLUE, &frames[frames.len() - 3]), "{frames:?}");
    assert!(frames.iter().any(|frame| is_mostly_color(RED, frame)));
    let arguments = [
        "-v",
        "error",
        "-of",
        "csv=p=0",
        "-show_entries",
        "stream=codec_name,width:format=duration",
    ];
    let video = project.get_path(".tdscript/results/test/dashcam.webm");
    let probe_output = Command::new("ffprobe").args(arguments).arg(video).output().unwrap().stdout;
    let probe_output = String::from_utf8(probe_output).unwrap();
    let seconds =
        probe_output.strip_prefix("vp8,400\n").unwrap_or_else(|| panic!("{probe_output}"));
    assert!(seconds.trim().parse::<f64>().unwrap() > 2.0, "{probe_output}");
}

#[test]
fn auto_screenshots_are_named_after_their_steps() {
    let project = create_project();
    let script = r#"options(#{ auto_screenshots: true });
        open("page.html");
        find("Paint button").click();
        assert("'Bye' is visible", #{ timeout: 0 });"#;
    project.write_page("page.html", COLOR_CHANGE_PAGE).run_script(script).assert_exit_code(1);
    let expected = [
        "001-open-after-L2-page-html.png",
        "002-find-before-L3-paint-button.png",
        "003-find-after-L3-paint-button.png",
        "004-click-before-L3-paint-button.png",
        "005-click-after-L3-paint-button.png",
        "006-assert-before-L4-bye-is-visible.png",
        "007-assert-error-L4-bye-is-visible.png",
    ];
    assert_eq!(list_file_names(&project, ".tdscript/screenshots/test"), expected);
    let screenshots = list_files(&project.get_path(".tdscript/screenshots/test"));
    assert!(is_mostly_color(RED, &screenshots[3]) && is_mostly_color(BLUE, &screenshots[4]));
}

#[test]
fn desktop_is_recorded_with_its_secret_masked() {
    let project = Project::default().env("KEY", "canary-8f3a1c77");
    let script = r#"options(#{ resolution: "640x480", dashcam: true, trace: "on" });
        launch("mousepad");
        type(secret("KEY"));
        assert(false);"#;
    project.run_script(script).assert_failed_with("AssertionError", "");
    let file_names = list_file_names(&project, ".tdscript/results/test");
    assert!(
        ["dashcam.webm", "trace.zip"].iter().all(|name| file_names.contains(&name.to_string())),
        "{file_names:?}"
    );
    let screenshot = std::fs::read(project.get_path(".tdscript/results/test/failure.png")).unwrap();
    assert!(count_pixels(tdscript::internals::secret::MASK_COLOR, &screenshot) > 50_000);
}
