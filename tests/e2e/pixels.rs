//! `find_image` and `assert_screenshot`.

use tdscript::geometry::Rect;
use tdscript::internals::vision;

use crate::support::Project;

fn create_small_project() -> Project {
    let project = Project::default();
    project.write_file(
        "tdscript.toml",
        "resolution = '320x200'\nfind_timeout = 0\nassert_timeout = 0",
    );
    project
}

/// Buttons of 100x40, 50 pixels apart from the top down. A click sets the title to the button's index.
fn build_buttons(buttons: &[(&str, &str)]) -> String {
    let build_button = |(index, (label, color)): (usize, &(&str, &str))| {
        let position = format!(
            "position:absolute;left:20px;top:{}px;width:100px;height:40px",
            10 + 50 * index
        );
        format!(
            "<button style='{position};border:0;color:white;background:{color}' onclick='document.title={index}'>{label}</button>"
        )
    };
    buttons.iter().enumerate().map(build_button).collect()
}

#[test]
fn find_image_accepts_an_exact_match_and_rejects_similar_regions() {
    let project = create_small_project();
    let cart = ("Cart (2)", "blue");
    project
        .write_page("page.html", &build_buttons(&[cart]))
        .run_script(r#"open("page.html"); screenshot("all");"#)
        .assert_passed();
    let screenshot =
        vision::read_image(&project.get_path(".tdscript/screenshots/test/all.png")).unwrap();
    let template = vision::crop_image(&screenshot, Rect::new(16.0, 6.0, 108.0, 48.0)).unwrap();
    project.write_file("cart.jpg", vision::encode_jpeg(&template, 90).unwrap());
    let click_cart = |buttons: &[(&str, &str)]| {
        project.write_page("page.html", &build_buttons(buttons)).run_script(
            r#"open("page.html"); find_image("cart.jpg").click(); print(`clicked ${title()}`);"#,
        )
    };
    click_cart(&[("Cart (3)", "blue"), ("Cart (2)", "#55f"), cart])
        .assert_passed()
        .assert_output_contains("clicked 2");
    click_cart(&[("Cart (3)", "blue")])
        .assert_failed_with("ElementNotFoundError", "differ in color or detail");
    click_cart(&[cart, cart]).assert_failed_with("ElementNotFoundError", "ambiguous: 2 regions");
    click_cart(&[]).assert_failed_with("ElementNotFoundError", "No screen region");
    project
        .run_script(r#"find_image("gone.png");"#)
        .assert_exit_code(2)
        .assert_output_contains("Cannot read");
}

#[test]
fn baseline_is_written_only_with_update_and_detects_one_changed_digit() {
    let project = create_small_project();
    let build_page =
        |count: u32, offer: &str| format!("<p>Cart: {count}</p><span id=offer>{offer}</span>");
    project.write_page("page.html", &build_page(2, "A long offer"));
    project.write_file(
        "test.rhai",
        r##"open("page.html"); assert_screenshot("cart", #{ ignore: css("#offer") });"##,
    );
    project.run(&[]).assert_failed_with("AssertionError", "has no baseline");
    assert!(!project.get_path("baselines").exists());
    project.run(&["--update"]).assert_passed().assert_output_contains("Wrote the baseline");

    project.write_page("page.html", &build_page(2, "Short")).run(&[]).assert_passed();
    project
        .write_page("page.html", &build_page(3, "Short"))
        .run(&[])
        .assert_failed_with("AssertionError", "differs from its baseline");
    let diff =
        vision::read_image(&project.get_path(".tdscript/screenshots/test/cart-diff.png")).unwrap();
    assert!(diff.pixels().any(|pixel| pixel.0 == [230, 0, 0]));
    project.run(&["--update"]).assert_passed();
    project.run(&[]).assert_passed();
}

#[test]
fn masked_text_next_to_a_secret_is_compared() {
    let project = create_small_project().env("WHO", "ada-1815");
    project
        .write_file("test.rhai", r#"secret("WHO"); open("page.html"); assert_screenshot("home");"#);
    project.write_page("page.html", "<p>Welcome, ada-1815</p>").run(&["--update"]).assert_passed();
    project.run(&[]).assert_passed();
    let masked_text = project.read_file("baselines/test/home-linux-320x200.json");
    assert!(masked_text.contains("Welcome, ****"), "{masked_text}");
    project.write_page("page.html", "<p>Locked out, ada-1815</p>");
    project.run(&[]).assert_failed_with("AssertionError", "Locked out, ****");
}

#[test]
fn region_that_has_scrolled_is_not_clicked_at_its_old_position() {
    let project = create_small_project();
    let page =
        build_buttons(&[("Keep", "blue"), ("Erase all", "blue")]) + "<p style='height:900px'>";
    project
        .write_page("page.html", &page)
        .run_script(r#"open("page.html"); screenshot("all");"#)
        .assert_passed();
    let screenshot =
        vision::read_image(&project.get_path(".tdscript/screenshots/test/all.png")).unwrap();
    let template = vision::crop_image(&screenshot, Rect::new(40.0, 18.0, 60.0, 24.0)).unwrap();
    project.write_file("keep.png", vision::encode_png(&template).unwrap());
    let click_after = |step: &str| {
        project.run_script(&format!(
            r#"open("page.html"); let keep = find_image("keep.png"); {step}; keep.click();"#
        ))
    };
    click_after("js(`scrollBy(0, 0)`)").assert_passed();
    click_after("js(`scrollBy(0, 50)`)")
        .assert_failed_with("ActionError", "has changed since it was found");
}
