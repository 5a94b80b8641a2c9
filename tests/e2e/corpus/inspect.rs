//! `tdscript inspect`.

use crate::support::{Project, check_passes};

const PAGE: &str = "<title>Team</title><h1>Team</h1>
    <label>Name <input value=Ada></label> <input type=password value=hunter2 aria-label=Key>
    <table><tr><td>Bob<td><button>Remove</button><tr><td>Eve<td><button disabled>Remove</button></table>
    <button>Say \"hi\" \\ wave</button> <button></button><button></button>";

#[test]
fn every_printed_call_finds_an_element_of_its_own() {
    let project = Project::default();
    let run = project.write_page("team.html", PAGE).run_cli(&["inspect", "team.html"]);
    run.assert_passed()
        .assert_output_contains("find(\"Name field\")  // value \"Ada\"")
        .assert_output_contains("find(\"Remove button in the row for Eve\")  // disabled");
    assert!(!run.get_output().contains("hunter2"));

    let calls: Vec<&str> = (run.stdout.lines())
        .filter_map(|line| line[line.find("find(")?..].split("  //").next())
        .collect();
    assert_eq!(calls.len(), 8, "{}", run.stdout);
    let script = format!(
        "let positions = #{{}};
         for it in [{}] {{ positions[`${{it.x}},${{it.y}}`] = true; }}
         assert_eq(positions.len(), 8);",
        calls.join(", ")
    );
    check_passes(PAGE, &script);

    let screenshot = run.stderr.trim_end().rsplit(": ").next().unwrap();
    let screenshot = image::open(project.get_path(screenshot)).unwrap().to_rgb8();
    assert!(screenshot.pixels().any(|pixel| pixel.0 == [0, 90, 200]), "nothing is numbered");
}

#[test]
fn long_table_is_listed_only_in_the_viewport() {
    let rows: String = (0..400)
        .map(|index| format!("<tr height=100><td>Item {index}<td><button>Buy</button>"))
        .collect();
    let project = Project::default();
    project.write_page("items.html", &format!("<table>{rows}</table><a href=#>Next page</a>"));
    project
        .run_cli(&["inspect", "items.html"])
        .assert_passed()
        .assert_output_contains("Buy button in the row for 'Item 7'")
        .assert_output_contains("Next page link")
        .assert_output_contains("392 more are in off-screen rows");
}

#[test]
fn a_missing_page_is_named() {
    Project::default()
        .run_cli(&["inspect", "gone.html"])
        .assert_exit_code(2)
        .assert_output_contains("\"gone.html\" is not a file");
}

#[test]
fn extract_leaves_out_the_label() {
    check_passes(
        "<p>Total: $24.00</p><p>3 items left</p><a href=#>Basket (4)</a><h1>Stock: low</h1>",
        r#"assert_eq(extract("the total"), "$24.00");
           assert_eq(extract("items left"), "3");
           assert_eq(extract("Basket"), "4");
           assert_eq(extract("the heading"), "Stock: low");"#,
    );
}
