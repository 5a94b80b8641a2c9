//! `trace`, opened in Playwright's trace viewer.

use axum::Router;
use tower_http::services::{ServeDir, ServeFile};

use super::{check_page, create_project};
use crate::support::{Server, get_component_path};

#[test]
fn playwrights_viewer_shows_actions_snapshots_frames_console_network_and_source() {
    let project = create_project();
    let page = r#"<link rel=stylesheet href=style.css><h1>Greeter</h1><input aria-label=Name>
        <button onclick="console.warn('Greeting'); fetch('data.json').then(() => this.after('Hello there'))">Greet</button>
        <iframe srcdoc="<p>Inner text</p>"></iframe>"#;
    project
        .write_page("site/index.html", page)
        .write_file("site/style.css", "h1 { color: rgb(1, 2, 3) }");
    let script = r#"options(#{ trace: "retain-on-failure", web_server: #{ dir: "site" } });
        before_each { open("/"); }
        test "passes" { assert(true); }
        test "fails" {
            step("greets", || { find("Name field").fill("Ada"); find("Greet button").click(); });
            assert("'Hello there' is visible");
            assert("'Goodbye' is visible", #{ timeout: 0 }); // the last line
        }"#;
    project.write_file("site/data.json", "{}").run_script(script).assert_exit_code(1);
    assert!(!project.get_path(".tdscript/results/test-passes").exists());

    let trace = ServeFile::new(project.get_path(".tdscript/results/test-fails/trace.zip"));
    let viewer =
        ServeDir::new(get_component_path("node_modules/playwright-core/lib/vite/traceViewer"));
    let server =
        Server::start(Router::new().route_service("/trace.zip", trace).fallback_service(viewer));
    let steps = r#"
        options(#{ assert_timeout: 20000 });
        assert("'step greets' is visible");
        find("the text \"assert 'Goodbye' is visible\"").click();
        for text in ["Hello there", "Inner text"] { assert(`'${text}' is visible`); }
        assert_eq(find("Name field").value(), "Ada");
        assert_eq(find("Greeter heading").js("heading => getComputedStyle(heading).color"), "rgb(1, 2, 3)");
        assert(js("document.querySelectorAll('.film-strip-frame').length") > 0);
        for pair in [["Console", "Greeting"], ["Network", "data.json"], ["Source", "// the last line"]] {
            css(`[role=tab][title=${pair[0]}]`).click();
            assert(`'${pair[1]}' is visible`);
        }"#;
    check_page(
        &server.get_url(&format!("/index.html?trace={}", server.get_url("/trace.zip"))),
        steps,
    );
}
