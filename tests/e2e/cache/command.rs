//! `tdscript cache`.

use super::list_entries;
use crate::model::{
    build_locate_response, build_page_script, build_verdict_response, create_model_project,
};
use crate::support::ScriptedModel;

#[test]
fn entries_are_listed_shown_and_cleared() {
    let model = ScriptedModel::start(|request| match &*request.schema {
        "locate" => build_locate_response(request, "Save"),
        _ => build_verdict_response(request, "Save"),
    });
    let project = create_model_project(&model, "<button>Save</button>");
    project.run_cli(&["cache", "list"]).assert_passed().assert_output_contains("is empty");
    project
        .run_script(&build_page_script(r#"find("the nicest <b>thing"); assert("it looks tidy");"#))
        .assert_passed();
    project
        .run_cli(&["cache", "list"])
        .assert_passed()
        .assert_output_contains("the nicest <b>thing")
        .assert_output_contains("2 entries");

    project.run_cli(&["cache", "show"]).assert_passed().assert_output_contains("cache.html");
    let verify_page_script = r#"open(".tdscript/cache.html"); assert("'the nicest <b>thing' is visible");
        assert_eq(js("[...document.images].map(image => image.naturalWidth)"), [640, 640]);"#;
    project.run_script(verify_page_script).assert_passed();

    project.write_file(".tdscript/cache/notes.json", "mine");
    project
        .run_cli(&["cache", "clear", "tidy"])
        .assert_passed()
        .assert_output_contains("Removed 1 entry");
    assert_eq!(list_entries(&project).len(), 1);
    project.run_cli(&["cache", "clear"]).assert_passed();
    assert_eq!(
        (list_entries(&project).len(), &*project.read_file(".tdscript/cache/notes.json")),
        (0, "mine")
    );
}
