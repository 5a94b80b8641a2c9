use serde_json::Value;

use super::servers::{Remote, fetch_json};
use super::{assert_scenarios_pass, assert_transfers_work, create_connected_project};
use crate::runner::wait_until;

fn list_page_titles(browser: &Remote) -> Vec<String> {
    let targets = fetch_json("GET", &browser.build_http_url("/json/list"), Value::Null);
    let pages = targets.as_array().unwrap().iter().filter(|target| target["type"] == "page");
    let mut page_titles: Vec<String> =
        pages.map(|target| target["title"].as_str().unwrap().into()).collect();
    page_titles.sort();
    page_titles
}

/// Asserts that a device, a position, the clock and touch work.
#[track_caller]
fn assert_emulation_works(endpoint: &str) {
    let body = r#"<meta name=viewport content="width=device-width"><p id=out>Ready</p>
        <button oncontextmenu="setTimeout(() => out.textContent = `${flag} ${innerWidth} ${new Date().getFullYear()}`, 60000); return false"
            onclick="navigator.geolocation.getCurrentPosition(({ coords }) => out.textContent = coords.latitude)">Go</button>"#;
    let (project, _site) = create_connected_project(endpoint, body);
    let script = r#"options(#{ device: "Pixel 7", geolocation: #{ latitude: 48, longitude: 11 } });
        set_clock("2031-03-14"); add_init_script("window.flag = 'on'"); open("/");
        find("Go button").tap(); assert("'48' is visible");
        find("Go button").long_press(); set_viewport(500, 400); advance_clock(60000);
        assert("'on 500 2031' is visible");"#;
    project.run_script(script).assert_passed();
}

#[test]
fn scenarios_pass_on_a_remote_chromium_and_leave_no_tabs_open() {
    let browser = Remote::start_chromium("chromium-headless-shell");
    assert_scenarios_pass(&browser.build_http_url(""), &[]);
    assert_transfers_work(&browser.url);
    assert_emulation_works(&browser.url);
    wait_until("only the initial page is open", || list_page_titles(&browser) == ["about:blank"]);
}

#[test]
fn scenarios_pass_through_a_playwright_server() {
    let server = Remote::start_playwright();
    assert_scenarios_pass(&server.url, &[]);
    assert_transfers_work(&server.url);
    assert_emulation_works(&server.url);
    let (project, _site) = create_connected_project(&server.url, "");
    let run = project.run_script(r#"options(#{ connect_type: "cdp" }); open("/");"#);
    run.assert_exit_code(3).assert_output_contains("does not match `connect_type` \"cdp\"");
}

#[test]
fn network_functions_work_on_a_remote_browser() {
    let body = "<p id=out></p><script>new EventSource('/feed').onmessage = ({ data }) =>
        fetch('/echo', { method: 'POST', body: data }).then(async (echo) => out.append(await echo.text()))</script>";
    let script = r#"options(#{ extra_headers: #{ "X-Run": 1 } }); set_cookie(#{ name: "id", value: 1 });
        mock("/feed", #{ events: ["a", "b"] }); mock("/echo", |request| #{ body: request.body.to_upper() });
        open("/"); assert("'AB' is visible"); assert_eq(wait_for_request("/echo").response.body, "A");
        assert_eq(get_cookies().len(), 1); set_offline(true); assert(!js("navigator.onLine"));"#;
    for remote in [Remote::start_chromium("chromium-headless-shell"), Remote::start_playwright()] {
        let (project, _site) = create_connected_project(&remote.url, body);
        project.run_script(script).assert_passed();
    }
}

#[test]
fn existing_context_is_opt_in_and_existing_tabs_are_never_used() {
    let browser = Remote::start_chromium("chromium");
    let body = "<a href=/ target=_blank>Another</a><a href=index.html download>Save</a><script>
        if (location.hash) { document.cookie = 'who=Ada'; document.title = 'Unrelated' }</script>";
    let (project, site) = create_connected_project(&browser.build_http_url(""), body);
    fetch_json(
        "PUT",
        &browser.build_http_url(&format!("/json/new?{}", site.get_url("/%23theirs"))),
        Value::Null,
    );
    wait_until("the user's page has loaded", || {
        list_page_titles(&browser) == ["Unrelated", "about:blank"]
    });

    project.run_script(r#"open("/"); assert_eq(js("document.cookie"), "");"#).assert_passed();
    let reuse_script = r#"options(#{ reuse_existing_context: true });
        open("/"); assert_eq(js("document.cookie"), "who=Ada"); assert_eq(tabs().len(), 1);
        save_state("existing"); download(|| find("Save link").click());
        find("Another link").click(); assert_eq(tabs().len(), 2);"#;
    project.run_script(reuse_script).assert_passed();
    assert!(project.read_file(".tdscript/state/existing.json").contains("Ada"));
    wait_until("only the user's pages are open", || {
        list_page_titles(&browser) == ["Unrelated", "about:blank"]
    });
}

#[test]
#[ignore = "run by scripts/remote"]
fn files_transfer_to_a_browser_with_a_separate_file_system() {
    let script = "mount -t tmpfs none /tmp && exec chromium-headless-shell --no-sandbox --disable-gpu \
        --remote-debugging-port=0 --user-data-dir=/tmp/profile";
    let command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script];
    let mut browser = Remote::start("DevTools listening on ", &command);
    assert_transfers_work(&browser.url);
    let entries =
        std::fs::read_dir(format!("/proc/{}/root/tmp", browser.child.process().id())).unwrap();
    let files = entries
        .map(|entry| entry.unwrap().metadata().unwrap())
        .filter(|metadata| metadata.is_file());
    assert_eq!(
        files.map(|file| file.len()).collect::<Vec<_>>(),
        [0, 0],
        "the downloads are truncated"
    );
}
