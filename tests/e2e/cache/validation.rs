//! The page changes that invalidate an entry. `mutations` covers many more, on third-party pages.

use serde_json::json;

use super::list_entries;
use crate::model::{
    build_locate_response, build_page_script, build_verdict_response, create_model_project,
};
use crate::support::{ScriptedModel, Server};

fn build_dashboard(time: &str) -> String {
    format!(
        "<header>Updated {time} <button>Log out</button></header><h1>Servers</h1><p>Cart: 2</p>
        <style>@keyframes spin {{ to {{ rotate: 1turn; opacity: .2 }} }}</style>
        <div style='width:20px;height:9px;background:teal;animation:spin 1s linear infinite'></div>
        <ul><li><i style='display:inline-block;width:9px;height:9px;background:red'></i> web <button>Restart</button>
        <li><i style='display:inline-block;width:9px;height:9px;background:green'></i> db <button>Restart</button></ul>
        <canvas id=c width=100 height=40></canvas><script>c.getContext('2d').fillRect(10, 10, 20, 20)</script>"
    )
}

fn start_dashboard_model() -> ScriptedModel {
    ScriptedModel::start(|request| match &*request.schema {
        "extract" => json!({ "value": 2, "evidence": request.find_element_numbers("Cart") }),
        "verdict" if request.text.contains("uncited") => json!({ "holds": true, "evidence": [] }),
        "verdict" if request.text.contains("header") => build_verdict_response(request, "Updated"),
        "verdict" => build_verdict_response(request, "Cart"),
        _ if request.text.contains("square") => {
            let line =
                request.list_elements().find(|(_, line)| line.starts_with("canvas")).unwrap().1;
            let top: u32 = line.split(',').nth(1).unwrap().parse().unwrap();
            json!({ "elements": [], "box": [18, top + 10, 38, top + 30] })
        }
        _ if request.text.contains("rarest") => build_locate_response(request, "unicorn"),
        _ if request.text.contains("all the") => build_locate_response(request, "Restart"),
        _ => json!({ "elements": [request.find_element_number("Restart")], "confidence": 0.9 }),
    })
}

const VISUAL_STEPS: &str = r#"
    let restart = find("the button that revives the sickest server"); restart.hover();
    print(`${restart.to_json().by} ${restart.to_json().cache.strategy}`);
    find("the nicest square").hover();
    assert_eq(find_all("all the nicest buttons").len(), 2);
    assert("the shop looks busy");
    assert_eq(extract("how full the trolley is", #{ schema: "integer" }), 2);"#;

#[test]
fn second_run_calls_no_model() {
    let model = start_dashboard_model();
    let project = create_model_project(&model, &build_dashboard("10:00:00"));
    let script = build_page_script(&format!(
        r#"{VISUAL_STEPS} assert(!find("the rarest thing", #{{ timeout: 0 }}).found());"#
    ));
    assert_eq!(project.run_script(&script).assert_passed().json["model_calls"], 6);
    let second_run = project.run_script(&script);
    assert_eq!(
        second_run.assert_passed().assert_output_contains("cache tree").json["model_calls"],
        0
    );
    assert_eq!(second_run.json["tests"][0]["steps"][1]["by"], "cache");
}

#[test]
fn third_run_calls_no_model_with_a_volatile_timestamp() {
    let model = start_dashboard_model();
    let project = create_model_project(&model, "");
    let runs = ["10:00:00", "10:00:07", "23:41:59"].map(|time| {
        project
            .write_page("page.html", &build_dashboard(time))
            .run_script(&build_page_script(VISUAL_STEPS))
    });
    let calls =
        runs.each_ref().map(|run| run.assert_passed().json["model_calls"].as_u64().unwrap());
    assert_eq!(calls, [5, 3, 0], "{}", runs[2].get_output());
    runs[2].assert_output_contains("cache pixels");
}

#[test]
fn relevant_timestamp_is_not_marked_volatile() {
    let model = start_dashboard_model();
    let project = create_model_project(&model, "");
    let steps = build_page_script(
        r#"assert("the header looks nice"); assert("it looks recent"); assert("it looks nice, uncited");"#,
    );
    for time in ["10:00:00", "10:00:07", "23:41:59"] {
        assert_eq!(
            project
                .write_page("page.html", &build_dashboard(time))
                .run_script(&steps)
                .assert_passed()
                .json["model_calls"],
            3
        );
    }
}

#[test]
fn explicit_thresholds_make_find_compare_pixels() {
    let model = start_dashboard_model();
    let project = create_model_project(&model, &build_dashboard("10:00:00"));
    let script = build_page_script(
        r#"let found = find("the nicest thing", #{ cache: #{ thresholds: #{ screen: parse_float(env("SCREEN")) } } });
        print(found.to_json().cache);"#,
    );
    let project = project.env("SCREEN", "0.05");
    project.run_script(&script).assert_passed().assert_output_contains("no passing run");
    project.write_page("page.html", &build_dashboard("10:11:11"));
    project.run_script(&script).assert_passed().assert_output_contains("\"strategy\": \"pixels\"");
    project
        .env("SCREEN", "0.0")
        .run_script(&script)
        .assert_passed()
        .assert_output_contains("of the pixels differ, above the threshold of 0.000%");
}

#[test]
fn within_and_ignore_exclude_other_changes() {
    let model = ScriptedModel::start(|request| build_verdict_response(request, "Ada"));
    let build_page = |offer: &str, name: &str| {
        format!("<p><span id=offer>{offer}</span></p><div id=card>{name}</div>")
    };
    let project = create_model_project(&model, &build_page("A very long offer", "Ada"));
    let script = build_page_script(
        r##"assert("it looks nice", #{ within: css("#card") }); assert("it looks tidy", #{ ignore: css("#offer") });"##,
    );
    project.run_script(&script).assert_passed();
    assert_eq!(
        project
            .write_page("page.html", &build_page("Short", "Ada"))
            .run_script(&script)
            .assert_passed()
            .json["model_calls"],
        0
    );
    assert_eq!(
        project
            .write_page("page.html", &build_page("Short", "Ada L."))
            .run_script(&script)
            .assert_passed()
            .json["model_calls"],
        2
    );
}

#[test]
fn swapped_fields_and_a_masked_color_change_are_misses() {
    let model = ScriptedModel::start(|request| match &*request.schema {
        "locate" => build_locate_response(request, "textbox \"User\""),
        _ => build_verdict_response(request, "Hello"),
    });
    let (user, password) = ("<input aria-label=User>", "<input aria-label=Password type=password>");
    let build_page = |fields: [&str; 2], color: &str| {
        format!("{}<p style='color:{color}'>Hello swordfish42</p>", fields.concat())
    };
    let project = create_model_project(&model, &build_page([user, password], "green"))
        .env("CODE", "swordfish42");
    project.write_file("test.rhai", r#"options(#{ find_timeout: 0, assert_timeout: 0 }); before_each { secret("CODE"); open("page.html"); }
        test "field" { find("the nicest thing").fill("ada"); }
        test "color" { assert("the greeting looks calm"); }"#);
    project.run(&[]).assert_passed();
    let run = project.write_page("page.html", &build_page([password, user], "green")).run(&[
        "--offline",
        "--grep",
        "field",
    ]);
    run.assert_failed_with(
        "ModelRequiredError",
        "the element, another element with its role, or the row or card of either changed",
    );
    let run = project.write_page("page.html", &build_page([user, password], "red")).run(&[
        "--offline",
        "--grep",
        "color",
    ]);
    run.assert_failed_with("ModelRequiredError", "color, size or image differs");
}

#[test]
fn password_registered_later_is_masked_in_earlier_entries() {
    let model = ScriptedModel::start(|request| build_verdict_response(request, "tomato99"));
    let project = create_model_project(
        &model,
        "<p style='color:red'>Demo login: tomato99</p><input type=password aria-label=Password>",
    );
    let script =
        build_page_script(r#"assert("it looks nice"); find("Password").fill("tomato99");"#);
    project.run_script(&script).assert_passed();
    let entry =
        tdscript::internals::cache::CacheStore::read_entry(&list_entries(&project)[0]).unwrap();
    assert_eq!(entry.response.reasoning, "Looked for {{secret:password}}.");
    assert!(
        !entry.decode_screenshot().unwrap().pixels().any(|pixel| pixel[0] > 200 && pixel[1] < 100)
    );
    assert_eq!(project.run_script(&script).assert_passed().json["model_calls"], 0);
}

#[test]
fn other_candidates_price_invalidates_a_location_in_any_layout() {
    let filler = "<p>More</p>".repeat(25);
    let layouts = [
        "<h2>Basic</h2><p>@1</p><button>Take Basic</button><h2>Pro</h2><p>@2</p><button>Take Pro</button>".into(),
        "<table><tr><td>Price<td>@1<td>@2<tr><td>Order<td><button>Take</button><td><button>Take</button></table>".into(),
        "<div><header>A <button>?</button></header><p>@1</p><footer>or <button>Take A</button></footer></div>\
         <div><header>B <button>?</button></header><p>@2</p><footer>or <button>Take B</button></footer></div>".into(),
        format!(
            "<div style='display:flex'><div><p>Price<p>@1<p>@2</p>{filler}</div>\
             <section><p>Order<p><button>Take</button><p><button>Take</button></section></div>"
        ),
    ];
    let model = ScriptedModel::start(
        |request| json!({ "elements": [request.find_element_number("button \"Take")] }),
    );
    let project = create_model_project(&model, "");
    project.write_file(
        "test.rhai",
        r#"for n in 0..4 { open(`${n}.html`); find(`the way to pay least, ${n}`); }"#,
    );
    for (other_price, calls) in [("$9", 4), ("$9", 0), ("$3", 4)] {
        for (number, layout) in layouts.iter().enumerate() {
            project.write_page(
                &format!("{number}.html"),
                &layout.replace("@1", "$5").replace("@2", other_price),
            );
        }
        assert_eq!(project.run(&[]).assert_passed().json["model_calls"], calls);
    }
}

#[test]
fn verdict_covers_canvases_and_images_outside_the_viewport() {
    let model = start_dashboard_model();
    let project = create_model_project(&model, "");
    let server = Server::serve_directory(project.root());
    let count_model_calls = |url: &str, [canvas, image, background]: [&str; 3]| {
        let build_image = |color| {
            format!(
                "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><rect width='9' height='9' fill='{color}'/></svg>"
            )
        };
        let page = format!(
            "<p style='margin-bottom: 3000px'>Cart: 2</p><img src=image.svg alt=Status><canvas id=chart></canvas>
            <div style='height: 9px; background: url(background.svg)'></div>
            <script>Object.assign(chart.getContext('2d'), {{ fillStyle: '{canvas}' }}).fillRect(0, 0, 1, 1)</script>"
        );
        project.write_page("page.html", &page).write_file("image.svg", build_image(image));
        project.write_file("background.svg", build_image(background));
        let run = project.run_script(&format!(r#"open("{url}"); assert("the shop looks busy");"#));
        run.assert_passed().json["model_calls"].as_u64().unwrap()
    };
    let url = server.get_url("/page.html");
    let variants = [
        ["red"; 3],
        ["red"; 3],
        ["blue", "red", "red"],
        ["red", "blue", "red"],
        ["red", "red", "blue"],
    ];
    assert_eq!(variants.map(|colors| count_model_calls(&url, colors)), [1, 0, 1, 1, 1]);
    // A `file:` image is cross-origin, so its pixels are unknown and the verdict is never reused.
    assert_eq!([(); 2].map(|()| count_model_calls("page.html", ["red"; 3])), [1, 1]);
}
