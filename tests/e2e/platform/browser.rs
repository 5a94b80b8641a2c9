//! Scenarios in a browser.

use crate::support::Project;

#[test]
fn generated_project_passes_check() {
    let project = Project::default();
    project.run_cli(&["init"]).assert_passed();
    project.run_cli(&["check"]).assert_passed();
}

#[test]
fn generated_project_opens_a_file_url() {
    let project = Project::default();
    project.run_cli(&["init"]).assert_passed();
    let run = project.run(&[]);
    assert_eq!(run.assert_passed().json["tests"][0]["status"], "passed");
}

#[test]
fn scenario_edits_uploads_and_downloads() {
    let project = Project::default();
    let page = r#"<label>Name <input></label> <label>Copy <input></label>
        <label>Avatar <input type=file onchange="files[0].text().then(text => result.textContent = text)"></label>
        <h1 id=result>Empty</h1> <a download=export.txt href="data:text/plain,exported">Export</a>"#;
    project.write_page("site/index.html", page).write_file("data/avatar.txt", "Uploaded");
    project.write_file("tdscript.toml", "web_server = { dir = 'site' }");
    let script = r#"open("/");
        find("Name field").fill("Zoë");
        press("cmdorctrl+a"); press("cmdorctrl+c");
        find("Copy field").click(); press("cmdorctrl+v");
        assert_eq(find("Copy field").value(), "Zoë");
        find("Avatar field").upload("data/avatar.txt");
        assert("the heading says 'Uploaded'");
        print("Saved to " + download(|| find("Export link").click()));"#;
    let output = project.run_script(script).assert_passed().get_output();
    let path = output.lines().find_map(|line| line.split_once("Saved to ")).unwrap().1;
    assert_eq!(project.read_file(path), "exported");
}

#[test]
fn failure_has_a_screenshot_in_the_html_report() {
    let project = Project::default();
    let script = r#"options(#{ web_server: #{ dir: "." } });
        test "a: <b> | c?" { open("/"); find("Missing button", #{ timeout: 100 }).click(); }"#;
    project.write_page("index.html", "<h1>Hello</h1>").write_file("test.rhai", script);
    project.run(&["--html", "report"]).assert_failed_with("ElementNotFoundError", "Missing");
    let report = project.read_file("report/index.html");
    let is_screenshot = |text: &&str| text.starts_with("tdscript-files/") && text.ends_with(".png");
    let screenshot = report.split('"').find(is_screenshot).expect("the report has a screenshot");
    assert!(project.get_path("report").join(screenshot).is_file(), "{screenshot}");
}
