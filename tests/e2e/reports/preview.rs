//! `preview`.

use std::process::Stdio;

use super::html::{wait_for_opened_url, with_mock_browser};
use super::{check_page, create_project};

#[test]
fn preview_shows_screenshot_and_step_and_requires_its_token() {
    let project = with_mock_browser(create_project()).env("KEY", "hunter2");
    let script = r#"options(#{ preview: "browser", test_timeout: 60000 });
        test "<b>live</b>" {
            open("page.html"); find("Key field").fill(secret("KEY")); title();
            step(`holding ${secret("KEY")}`, || exec("until [ -e resume ]; do sleep 0.05; done # hunter2"));
        }"#;
    project.write_page("page.html", "<input aria-label=Key>").write_file("a.rhai", script);
    let run = project.build_command(&["run"]).stderr(Stdio::piped()).spawn().unwrap();
    let url = wait_for_opened_url(&project);
    let origin = url.rsplitn(3, '/').last().unwrap();
    // Ctrl-C in the run's terminal must not reach the user's browser.
    let run_group = rustix::process::getpgrp().as_raw_nonzero().get();
    assert_ne!(project.read_file("group").trim().parse::<i32>().unwrap(), run_group);
    let steps = format!(
        r#"assert("'done # ****' is visible");
        assert_eq([css("nav h2").text(), css("main h2").text()], ["a.rhai", "<b>live</b>"]);
        assert(!js("document.body.textContent").contains("hunter2"));
        // Only `watch` can run a test again.
        assert("the 'Run again' button is not visible");
        let headers = #{{ "X-Requested-With": "tdscript" }};
        assert_eq(http("POST", "{url}run/all", #{{ headers: headers }}).status, 409);
        assert_eq(css("img").js("image => image.naturalWidth"), 400);
        for path in ["/", "/updates", "/tests/1", "/tests/1/screen", "/0123/updates"] {{
            assert_eq(http("GET", "{origin}" + path).status, 404);
        }}"#
    );
    check_page(&url, &steps);
    project.write_file("resume", "");
    let output = run.wait_with_output().unwrap();
    assert!(output.status.success() && origin.starts_with("http://127.0.0.1:"));
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("Preview: {url}")));
}
