//! `assert_accessible`, with the axe-core that `scripts/setup` installs.

use super::Site;
use crate::support::get_component_path;

const VALID_PAGE: &str = "<html lang=en><title>Shop</title><main><h1>Shop</h1>";

fn create_site(pages: &[(&str, &str)]) -> Site {
    let site = Site::new(pages);
    let source = std::fs::read(get_component_path("node_modules/axe-core/axe.min.js")).unwrap();
    site.project.write_file("node_modules/axe-core/axe.min.js", source);
    site
}

#[test]
fn violations_are_found_in_cross_origin_frames_and_can_be_excluded() {
    let policy = r#"<meta http-equiv=Content-Security-Policy content="script-src 'none'">"#;
    let page = format!(
        "{policy}{VALID_PAGE}<p id=intro>Welcome</p><h3>Offers</h3>\
         <iframe title=Search src='{{other}}/frame.html'></iframe></main>"
    );
    let site = create_site(&[("page.html", &page), ("frame.html", "<input id=query>")]);
    let run = site.run(
        r##"open("/page.html");
        assert_accessible(#{ within: css("#intro") });
        assert_accessible(#{ ignore: [css("#query"), css("h3")] });
        assert_accessible(#{ disabled_rules: "label", min_impact: "serious" });
        assert_accessible(#{ tags: ["wcag2a"], disabled_rules: "label" });
        assert_accessible(#{ rules: ["image-alt"] });
        assert_eq(js("typeof axe"), "undefined");
        assert_accessible();"##,
    );
    run.assert_failed_with("AssertionError", "2 rules are violated");
    for text in ["label (critical)", "iframe >> #query", "heading-order (moderate)"] {
        run.assert_output_contains(text);
    }
}

#[test]
fn check_waits_for_the_work_of_an_action() {
    let page = format!(
        "{VALID_PAGE}<button onclick=\"setTimeout(() => this.after(document.createElement('input')), 800)\">Add</button></main>"
    );
    let script = r#"open("/page.html"); assert_accessible(); find("Add button").click(); assert_accessible();"#;
    create_site(&[("page.html", &page)])
        .run(script)
        .assert_failed_with("AssertionError", "1 rule is violated");
}

#[test]
fn check_that_would_test_nothing_fails() {
    let site = create_site(&[("page.html", VALID_PAGE), ("blank.html", "")]);
    site.run(r#"open("/page.html"); assert_accessible(#{ tags: "wcag2AA" });"#)
        .assert_exit_code(2)
        .assert_output_contains(r#"no rule with the tag "wcag2AA""#);
    site.run(r#"open("/blank.html"); assert_accessible(#{ rules: "label" });"#)
        .assert_failed_with("AssertionError", "proves nothing");
}

#[test]
fn missing_axe_core_names_the_package() {
    Site::new(&[("page.html", VALID_PAGE)])
        .run(r#"open("/page.html"); assert_accessible();"#)
        .assert_exit_code(2)
        .assert_output_contains("needs axe-core")
        .assert_output_contains("npm install --save-dev axe-core");
}
