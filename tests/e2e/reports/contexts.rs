//! The artifacts and reports of a test with several browser contexts.

use tdscript::internals::secret::MASK_COLOR;

use super::{check_page, count_pixels, create_project, list_files, read_zip_entries};
use crate::support::Project;

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const MAGENTA: [u8; 3] = [255, 0, 255];

/// Creates a project whose pages `/red.html` and `/blue.html` have that background and show `text`.
fn create_colored_site(text: &str) -> Project {
    let project = create_project();
    for color in ["red", "blue"] {
        let body = format!("<body style='background: {color}'><h1 style='color: #f0f'>{text}</h1>");
        project.write_page(&format!("{color}.html"), &body);
    }
    project
}

/// Returns the images in `.tdscript/results/<path>`.
fn read_images(project: &Project, path: &str) -> Vec<Vec<u8>> {
    let paths = list_files(&project.get_path(".tdscript/results").join(path));
    paths.into_iter().map(|path| std::fs::read(path).unwrap()).collect()
}

#[test]
fn video_and_trace_follow_the_current_context() {
    let project = create_colored_site("Shop");
    let run = project.run_script(
        r#"options(#{ dashcam: true, trace: "on", web_server: #{ dir: "." } });
        open("/red.html"); wait(500);
        use_context("bob"); open("/blue.html"); wait(500);
        use_context("default"); reload();"#,
    );
    let steps = run.assert_passed().json["tests"][0]["steps"].as_array().unwrap();
    let contexts: Vec<_> =
        steps.iter().map(|step| step["context"].as_str().unwrap_or("")).collect();
    assert_eq!(contexts, ["", "", "", "bob", "bob", "bob", "default"]);

    let frames = read_images(&project, "test/dashcam");
    let find_color =
        |frame: &Vec<u8>| [RED, BLUE].into_iter().find(|color| count_pixels(*color, frame) > 9999);
    let mut colors: Vec<_> = frames.iter().filter_map(find_color).collect();
    colors.dedup();
    assert_eq!(colors, [RED, BLUE, RED]);

    let entries = read_zip_entries(&project.get_path(".tdscript/results/test/trace.zip"));
    let (_, network) = entries.iter().find(|(name, _)| name.ends_with(".network")).unwrap();
    let to_file_name = |line: &str| {
        let entry: serde_json::Value = serde_json::from_str(line).unwrap();
        entry["snapshot"]["request"]["url"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()
    };
    let mut file_names: Vec<_> =
        String::from_utf8_lossy(network).lines().map(to_file_name).collect();
    file_names.retain(|name| name.ends_with(".html"));
    assert_eq!(file_names, ["red.html", "blue.html", "red.html"]);
}

#[test]
fn secret_is_masked_in_a_second_context() {
    let project = create_colored_site("Zq7wK9pLm3Xv8RtY").env("KEY", "Zq7wK9pLm3Xv8RtY");
    let run = project.run_script(
        r#"options(#{ dashcam: true }); secret("KEY");
        open("red.html"); title();
        use_context("bob"); open("blue.html"); title();
        assert("the heading says 'Shop'", #{ timeout: 0 });"#,
    );
    assert!(!run.assert_exit_code(1).get_output().contains("Zq7wK9"));
    let screenshot = read_images(&project, "test/failure.png").remove(0);
    assert!(count_pixels(BLUE, &screenshot) > 9999 && count_pixels(MASK_COLOR, &screenshot) > 999);
    for image in read_images(&project, "test/dashcam").iter().chain([&screenshot]) {
        assert_eq!(count_pixels(MAGENTA, image), 0);
    }
}

#[test]
fn html_report_shows_projects_groups_hooks_and_contexts() {
    let project = create_colored_site("Shop");
    let script = r#"describe "<b>cart</b>" {
        before_all { print("seeded"); }
        test "shares" { expect_failure("known bug"); use_context("bob"); open("red.html"); assert(false); }
    }"#;
    project.write_file("tdscript.toml", "[projects.phone]").write_file("a.rhai", script);
    project.run(&["--html", "report"]).assert_passed();
    let steps = r#"
        assert_eq(title(), "1 passed · tdscript");
        assert_eq(css_all("nav h2, nav h3, nav .name").map(|item| item.text()), ["[phone] a.rhai", "<b>cart</b>", "before_all", "shares"]);
        assert_eq(css_all("main .project, main .context").map(|item| item.text()), ["phone", "bob", "bob"]);
        assert(css("[aria-label='Expected failure']").text().contains("known bug"));
        css("nav a.hook").click();
        assert("'seeded' is visible");"#;
    check_page(&format!("file://{}", project.get_path("report/index.html").display()), steps);
}
