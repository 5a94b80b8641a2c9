//! The `std/...` modules, and the example scenarios that use them.

use crate::support::{Project, check_fails, check_passes, get_repository_path};

/// 10,000 rows on 20 recycled nodes.
const VIRTUAL_LIST: &str = "<div id=scrollport style='height: 570px; overflow: auto'><div style='position: relative; height: calc(30px * {rows})'></div></div><script>
    const nodes = Array.from({ length: 20 }, () => scrollport.firstChild.appendChild(document.createElement('div')));
    (scrollport.onscroll = () => nodes.forEach((node, index) => {
      const row = Math.min(Math.floor(scrollport.scrollTop / 30) + index, {rows} - 1);
      node.style = `position: absolute; top: ${row * 30}px`; node.textContent = `Row ${row + 1}`; node.onclick = () => document.title = row + 1;
    }))()</script>";

#[test]
fn scroll_until_found_reaches_distant_row_of_virtual_list() {
    check_passes(
        &VIRTUAL_LIST.replace("{rows}", "10000"),
        r#"import "std/wait" as wait; wait::scroll_until_found("'Row 5000'").click(); assert_eq(title(), "5000");"#,
    );
}

#[test]
fn scroll_until_found_fails_on_missing_row() {
    check_fails(
        &VIRTUAL_LIST.replace("{rows}", "100"),
        r#"import "std/wait" as wait; wait::scroll_until_found("'Row 5000'");"#,
        "ElementNotFoundError",
        "Row 5000",
    );
}

#[test]
fn poll_and_retry_repeat_until_success_or_limit() {
    check_passes(
        "<script>let calls = 0</script>",
        r#"import "std/wait" as wait;
           wait::poll(|| js("++calls") == 3, #{ interval: 1 }); assert_eq(js("calls"), 3);
           assert_eq(wait::retry(|| { assert(js("++calls") == 5); "done" }, #{ interval: 1 }), "done");"#,
    );
    check_fails(
        "",
        r#"import "std/wait" as wait; wait::poll(|| false, #{ timeout: 50 });"#,
        "AssertionError",
        "50 ms",
    );
    check_fails(
        "",
        r#"import "std/wait" as wait; wait::retry(|| assert(false, "never"), #{ interval: 1 });"#,
        "AssertionError",
        "never",
    );
}

#[test]
fn data_generates_unique_values_and_dates() {
    let script = r#"import "std/data" as data;
        assert(data::email() != data::email()); assert(data::email().ends_with("@example.com")); assert(data::unique("Lamp").starts_with("Lamp-"));
        assert_eq(data::today(), exec("date +%F")); assert_eq(data::days_from_now(-40, "%d.%m.%Y"), exec("date -d '40 days ago' +%d.%m.%Y"));"#;
    Project::default().run_script(script).assert_passed();
}

#[test]
fn example_scenarios_pass() {
    let run = Project::default().run(&[get_repository_path("scenarios").to_str().unwrap()]);
    assert_eq!(run.assert_passed().json["model_calls"], 0);
}
