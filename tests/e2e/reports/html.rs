//! The HTML report, in a real browser.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::ci::FLAKY_TEST;
use super::{UNSAFE_TEXT, check_page, create_project, list_files, quote_string};
use crate::support::{Project, ScriptedModel};

#[track_caller]
fn check_report(project: &Project, steps: &str) {
    // The report must be self-contained, so it is moved and the original artifacts are deleted.
    std::fs::rename(project.get_path("report"), project.get_path("moved")).unwrap();
    let _ = std::fs::remove_dir_all(project.get_path(".tdscript"));
    check_page(&format!("file://{}", project.get_path("moved/index.html").display()), steps);
}

#[test]
fn report_shows_failure_steps_logs_and_video_and_filters_tests() {
    let model =
        ScriptedModel::start(|_| json!({ "holds": true, "evidence": [], "reasoning": "Yes" }));
    let project = model.configure_project(create_project());
    let page = r#"<button onclick="console.error('Out of stock'); fetch('gone.json'); this.after('Sorry')">Buy now</button>"#;
    let tests = r#"
        test "judges" { open("page.html"); assert("the shop looks cheerful"); }
        test "buys" {
            options(#{ dashcam: true });
            open("page.html"); wait(200);
            find("Buy now button").click(); // the marked line
            find("'Buy later' button", #{ timeout: 0 }).click();
        }
        test "waits" { skip("not today"); }"#;
    project.write_page("page.html", page).write_file("a.rhai", format!("{tests}\n{FLAKY_TEST}"));
    project
        .run(&["--html", "report", "--retries", "1", "--set", "web_server.dir=."])
        .assert_exit_code(1);
    let steps = r#"
        fn assert_contains(selector, expected) { let actual = css(selector).text(); assert(actual.contains(expected), actual); }
        assert_eq(title(), "1 failed, 1 flaky, 1 passed, 1 skipped · tdscript");
        assert_contains("main h2", "buys");
        assert_contains("section.failed", "ElementNotFoundError");
        assert_contains("section.failed", "Buy now");
        assert_contains("mark", "Buy later");
        assert_contains("[aria-label='Console and network']", "Out of stock");
        assert_contains("[aria-label='Console and network']", "gone.json");
        css("[aria-label=Steps] li:nth-child(4) summary").click();
        assert_contains("details[open]", "// the marked line");

        // Selecting a step changed the video's position.
        css("input[type=range]").fill(0);
        css("[id=caption]").js(`caption => {
            window.played = [caption.textContent];
            new MutationObserver(() => played.push(caption.textContent)).observe(caption, { childList: true });
        }`);
        find("Play button").click();
        assert("the Pause button is not visible", #{ timeout: 20000 });
        let frames = css("input[type=range]").js("slider => Number(slider.max) + 1");
        assert(frames > 1);
        assert_eq(js("played.length"), frames);
        assert_eq(css("img.screen").js("image => image.decode().then(() => image.naturalWidth)"), 400);

        find("'1 flaky' button").click();
        assert_eq(css("nav a").text().contains("intermittent"), true);
        css("nav a").click();
        find("'Attempt 1: failed' button").click();
        assert_contains("section.failed", "ExecError");
        find("'All 4' button").click();
        find("Search tests field").fill("judg");
        css("nav a").click();
        assert("'model' is visible");
        assert_contains("[aria-label=Steps]", "100 tokens in, 10 out");

        let background = "getComputedStyle(document.body).backgroundColor";
        let light = js(background);
        find("Switch theme button").click();
        assert(js(background) != light);"#;
    check_report(&project, steps);
}

#[test]
fn markup_and_control_characters_are_escaped() {
    let (project, text) = (create_project(), quote_string(UNSAFE_TEXT));
    let body =
        format!("js(\"text => console.log(text)\", {text}); print({text}); assert(false, {text});");
    project
        .write_page("page.html", "")
        .write_file("a.rhai", format!("test {text} {{ open(\"page.html\"); {body} }}"));
    project.run(&["--html", "report"]).assert_exit_code(1);
    let steps = format!(
        r#"let expected = {};
        assert_eq(title(), "1 failed · tdscript");
        assert_eq(js("document.scripts.length"), 2);
        for selector in ["nav a", "main h2", ".headline", "[aria-label=Steps]", "[aria-label='Console and network']"] {{
            assert(css(selector).text().contains(expected), selector);
        }}"#,
        quote_string(&UNSAFE_TEXT.replace('\u{1b}', "␛"))
    );
    check_report(&project, &steps);
}

#[test]
fn report_overwrites_only_its_own_files() {
    let project = create_project();
    project.write_page("site/index.html", "Mine").write_file("report/notes.txt", "Mine");
    project.write_file("a.rhai", r#"open("site/index.html"); assert(false);"#);
    project
        .run(&["--html", "site"])
        .assert_exit_code(2)
        .assert_output_contains("The report would replace");
    project.run(&["--html", "report"]).assert_exit_code(1);
    assert!(list_files(&project.get_path("report")).len() > 3);
    project.write_file("a.rhai", "print(1);").run(&["--html", "report"]).assert_passed();
    assert_eq!(list_files(&project.get_path("report")).len(), 3);
    assert!(
        project.read_file("site/index.html").ends_with("Mine")
            && project.read_file("report/notes.txt") == "Mine"
    );
}

/// Sets `BROWSER` to a mock that writes its process group to `group` and its URL to `opened`.
pub fn with_mock_browser(project: Project) -> Project {
    let script = "cut -d' ' -f5 /proc/$$/stat > group; echo \"$1\" > opening; mv opening opened";
    project.write_file("browser", format!("#!/bin/sh\n{script}\n"));
    let path = project.get_path("browser");
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    project.env("BROWSER", path.to_str().unwrap())
}

pub fn wait_for_opened_url(project: &Project) -> String {
    crate::runner::wait_until("the browser has opened a URL", || {
        project.get_path("opened").exists()
    });
    project.read_file("opened").trim().into()
}

#[test]
fn report_open_opens_the_last_report() {
    let project = with_mock_browser(create_project());
    project
        .run_cli(&["report", "open"])
        .assert_exit_code(2)
        .assert_output_contains("There is no report");
    project.write_file("a.rhai", "print(1);").run(&["--html", "my report"]).assert_passed();
    project.run_cli(&["report", "open"]).assert_passed();
    assert!(wait_for_opened_url(&project).ends_with("/my%20report/index.html"));
}
