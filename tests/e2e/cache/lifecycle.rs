//! Cache keys, commits, retries and entry files.

use serde_json::json;

use super::list_entries;
use crate::model::{
    build_locate_response, build_page_script, build_verdict_response, create_model_project,
};
use crate::support::{Project, ScriptedModel, Server};

const PAGE: &str = "<style>h1 { background: url(dot.svg) }</style><h1>Editor</h1><img src=dot.svg alt=Logo>\
    <button onclick=\"this.after('Stored')\">Save</button> <button>Send</button>";

const DOT_SVG: &str = "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><circle r='9' fill='teal'/></svg>";

const STEPS: &str =
    r#"find("the nicest thing").click(); assert("it seems to have worked", #{ timeout: 0 });"#;

fn start_editor_model() -> ScriptedModel {
    ScriptedModel::start(|request| match &*request.schema {
        "locate" => build_locate_response(request, "Save"),
        _ => build_verdict_response(request, "Stored"),
    })
}

fn create_editor_project(model: &ScriptedModel) -> Project {
    let project = create_model_project(model, PAGE);
    project.write_file("dot.svg", DOT_SVG).write_file("test.rhai", build_page_script(STEPS));
    project
}

/// Asserts that a run with `flags` passes, and returns its number of model calls.
#[track_caller]
fn count_model_calls(project: &Project, flags: &[&str]) -> u64 {
    project.run(&[&["test.rhai"], flags].concat()).assert_passed().json["model_calls"]
        .as_u64()
        .unwrap()
}

fn copy_cache(source: &Project, destination: &Project) {
    for file in list_entries(source) {
        destination.write_file(
            file.strip_prefix(source.root()).unwrap().to_str().unwrap(),
            std::fs::read(&file).unwrap(),
        );
    }
}

#[test]
fn cache_is_portable_across_directories_and_ports() {
    let model = start_editor_model();
    let (original, copy) = (create_editor_project(&model), create_editor_project(&model));
    assert_eq!(count_model_calls(&original, &[]), 2);
    copy_cache(&original, &copy);
    copy.write_file(
        "test.rhai",
        format!("\u{feff}{}", build_page_script(STEPS).replace('\n', "\r\n")),
    );
    assert_eq!(count_model_calls(&copy, &["--offline"]), 0);
    let servers = [(); 2].map(|()| Server::serve_directory(copy.root()));
    let [first, second] =
        servers.each_ref().map(|server| format!("base_url={}", server.get_url("/")));
    count_model_calls(&copy, &["--set", &first]);
    assert_eq!(count_model_calls(&copy, &["--offline", "--set", &second]), 0);
}

#[test]
fn script_edit_invalidates_entries_unless_cache_key_is_set() {
    let model = start_editor_model();
    let project = create_editor_project(&model);
    project.write_file(
        "test.rhai",
        format!("import \"steps\" as steps; {}", build_page_script(STEPS)),
    );
    let keyed = ["--set", "cache_key=editor"];
    for (module, flags, expected) in
        [("// 1", &[][..], 2), ("// 2", &[], 2), ("// 2", &keyed, 2), ("// 3", &keyed, 0)]
    {
        assert_eq!(
            count_model_calls(project.write_file("steps.rhai", module), flags),
            expected,
            "{module} {flags:?}"
        );
    }
    assert_eq!(
        count_model_calls(&project, &[&keyed[..], &["--set", "resolution=600x400"]].concat()),
        2
    );
}

#[test]
fn cache_can_be_disabled_per_call_or_per_run() {
    let model = start_editor_model();
    let project = create_editor_project(&model);
    let steps = STEPS
        .replace("thing\")", "thing\", #{ cache: true })")
        .replace("timeout: 0", "cache: false");
    project.write_file("test.rhai", build_page_script(&steps));
    assert_eq!(
        (count_model_calls(&project, &["--no-cache"]), list_entries(&project).len()),
        (2, 0)
    );
    assert_eq!((count_model_calls(&project, &[]), count_model_calls(&project, &[])), (2, 1));
    assert_eq!(count_model_calls(&project.env("TD_NO_CACHE", "true"), &[]), 2);
}

#[test]
fn failed_test_writes_no_entries() {
    let model = ScriptedModel::start(|request| match &*request.schema {
        "locate" => build_locate_response(request, "Send"),
        _ => build_verdict_response(request, "Stored"),
    });
    let project = create_editor_project(&model);
    project.run(&[]).assert_failed_with("AssertionError", "seems to have worked");
    project
        .run_script(&build_page_script(&STEPS.replace("timeout: 0", "timeout: 0, soft: true")))
        .assert_exit_code(1);
    project
        .run_script(&format!(
            "after_each {{ assert(false); }} test \"t\" {{ {} }}",
            build_page_script("find(\"the nicest thing\");")
        ))
        .assert_exit_code(1);
    assert_eq!(list_entries(&project), [] as [std::path::PathBuf; 0]);
}

#[test]
fn retry_skips_and_replaces_the_failed_attempts_entries() {
    let mut targets = ["Send", "Save"].into_iter();
    let model = ScriptedModel::start(move |request| {
        build_locate_response(request, targets.next().unwrap())
    });
    let project = create_editor_project(&model).env("EXPECTED", "Send");
    project.write_file(
        "test.rhai",
        build_page_script(r#"assert_eq(find("the nicest thing").text(), env("EXPECTED"));"#),
    );
    assert_eq!(count_model_calls(&project, &[]), 1);
    let project = project.env("EXPECTED", "Save");
    assert_eq!(
        project.run(&["--retries", "1"]).assert_passed().json["tests"][0]["status"],
        "flaky"
    );
    assert_eq!((count_model_calls(&project, &[]), list_entries(&project).len()), (0, 1));
}

#[test]
fn corrupt_entry_is_a_miss_and_is_replaced() {
    let model = ScriptedModel::start(|_| json!({ "holds": false }));
    let project = create_editor_project(&model);
    project.write_file("test.rhai", build_page_script(r#"assert(!holds("it looks awful"));"#));
    count_model_calls(&project, &[]);
    let corruptions: [fn(String) -> String; 2] = [
        |text| text[..text.len() / 2].into(),
        |text| text.replace("\"value\":false", "\"value\":true"),
    ];
    for corrupt in corruptions {
        let file = &list_entries(&project)[0];
        std::fs::write(file, corrupt(std::fs::read_to_string(file).unwrap())).unwrap();
        project
            .run(&[])
            .assert_passed()
            .assert_output_contains("The cache missed because its entry is corrupt.");
        assert_eq!(list_entries(&project).len(), 1);
    }
    assert_eq!(count_model_calls(&project, &[]), 0);
}

#[test]
fn shared_directory_stays_valid_when_a_writer_is_killed() {
    let model = start_editor_model();
    let project = create_editor_project(&model);
    project.write_file(
        "busy.rhai",
        r#"for n in 0..200 { test `${n}` { open("page.html"); print(holds(`it looks nice ${n}`)); } }"#,
    );
    let mut command = project.build_command(&["run", "busy.rhai", "--workers", "1"]);
    let mut writer = command
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    assert_eq!(count_model_calls(&project, &[]), 2);
    while list_entries(&project).len() < 4 {
        assert!(writer.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    writer.kill().unwrap();
    writer.wait().unwrap();
    // Simulate the temporary file of an interrupted write.
    for file in list_entries(&project) {
        std::fs::write(file.with_file_name(".tmpAb12Cd"), "{\"version\":1,\"sha").unwrap();
    }
    assert!(
        list_entries(&project)
            .iter()
            .all(|file| tdscript::internals::cache::CacheStore::read_entry(file).is_ok())
    );
    assert_eq!(count_model_calls(&project, &["--offline"]), 0);
}
