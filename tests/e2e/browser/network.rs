//! Mocks, HTTP calls, downloads, emulation, saved state and isolation.

use std::os::unix::fs::PermissionsExt;

use super::Site;
use crate::support::{Project, is_firefox};

#[test]
fn mock_intercepts_page_requests_but_not_http_calls() {
    let page = "<p id=out></p><script>fetch('{other}/api/items?page=1', { headers: { token: 1 } })
        .then(async (r) => out.textContent = `${r.status} ${(await r.json()).name}`)</script>";
    let script = r#"mock("/api/items", #{ status: 201, json: #{ name: "Lamp" } }); open("page.html"); assert("'201 Lamp' is visible");
        let response = http("POST", "/slow?ms=0&body=[7]", #{ json: #{} }); assert_eq(response.status, 200); assert_eq(response.json, [7]);
        assert_eq(http("GET", "/api/items").status, 404);"#;
    Site::new(&[("page.html", page)]).run(script).assert_passed();
}

#[test]
fn download_saves_file_and_keeps_page_usable() {
    let site = Site::new(&[(
        "page.html",
        "<a href=report.csv download>Export</a><a href=data.zip>Archive</a>",
    )]);
    site.project.write_file("report.csv", "a,b").write_file("data.zip", "PK");
    let script = r#"open("page.html"); let path = download(|| find("Export link").click());
        assert(path.ends_with("report.csv")); assert_eq(read_text(path), "a,b");
        assert_eq(read_text(download(|| find("Archive link").click())), "PK"); assert("the Export link is visible");"#;
    let run = site.run(script);
    assert!(!run.assert_passed().get_output().contains("Stopped waiting"), "{}", run.get_output());
}

#[test]
fn locale_timezone_and_color_scheme_are_emulated() {
    let script = r#"options(#{ locale: "de-DE", timezone: "Asia/Tokyo", color_scheme: "dark", resolution: "800x600" }); open("page.html");
        assert_eq(js("[navigator.language, (1.5).toLocaleString(), new Date(0).getHours(), matchMedia('(prefers-color-scheme: dark)').matches, innerWidth]"),
                  ["de-DE", "1,5", 9, true, 800]);
        assert(js("navigator.userAgent").contains(env("PRODUCT")));"#;
    let project =
        Project::default().env("PRODUCT", if is_firefox() { "Firefox" } else { "Chrome" });
    project.write_page("page.html", "").run_script(script).assert_passed();
    project
        .run_script(r#"options(#{ timezone: "Mars/Base" }); open("page.html");"#)
        .assert_exit_code(2)
        .assert_output_contains("`timezone`");
}

const READ_STORAGE: &str =
    r#"js("[document.cookie, localStorage.value ?? '', sessionStorage.value ?? '']")"#;

#[test]
fn saved_state_restores_cookies_and_storage() {
    let site = Site::new(&[("page.html", "")]);
    let other = format!("http://localhost:{}/page.html", site.server.port);
    site.run(&format!(
        r#"open("{other}"); js("localStorage.value = 'there'"); open("page.html");
           js("document.cookie = 'id=1'; localStorage.value = 'here'; sessionStorage.value = 'tab'"); save_state("admin");"#
    ))
    .assert_passed();
    site.run(&format!(
        r#"options(#{{ state: "admin" }}); open("page.html"); assert_eq({READ_STORAGE}, ["id=1", "here", "tab"]);
           open("{other}"); assert_eq({READ_STORAGE}, ["", "there", ""]);"#
    ))
    .assert_passed();
    let mode = site
        .project
        .get_path(".tdscript/state/admin.json")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    site.run(r#"options(#{ state: "guest" }); open("page.html");"#)
        .assert_exit_code(2)
        .assert_output_contains("No state is saved as \"guest\"");
}

#[test]
fn storage_and_tabs_do_not_leak_between_tests() {
    let site = Site::new(&[("page.html", "")]);
    site.project.write_file("worker.js", "").write_file(
        "test.rhai",
        r#"for iteration in 1..=3 { test `iteration ${iteration}` {
            open("page.html");
            assert_eq(tabs().len(), 1);
            assert_eq(js(`async () => [
                document.cookie, localStorage.length, sessionStorage.length, window.name, history.length,
                (await indexedDB.databases()).length, (await caches.keys()).length,
                (await navigator.serviceWorker.getRegistrations()).length,
                (await (await navigator.storage.getDirectory()).keys().next()).done,
                (await navigator.permissions.query({ name: 'geolocation' })).state != 'granted',
            ]`), ["", 0, 0, "", 2, 0, 0, 0, true, true]);
            js(`async () => {
                document.cookie = 'a=1'; localStorage.a = sessionStorage.a = window.name = 'a'; history.pushState(0, '', '#a');
                await new Promise((resolve) => indexedDB.open('a').onsuccess = resolve); await caches.open('a');
                await navigator.serviceWorker.register('worker.js');
                await (await navigator.storage.getDirectory()).getFileHandle('a', { create: true });
                open('page.html');
            }`);
            assert_eq(tabs().len(), 2);
        } }"#,
    );
    site.project.run(&["--workers", "1", "test.rhai"]).assert_passed();
}

#[test]
fn all_worker_types_run() {
    let page = "<script>const report = (word) => document.body.append(`${word} `);
        new Worker('outer.js').onmessage = ({ data }) => report(data);
        new SharedWorker('shared.js').port.onmessage = () => report('shared');
        navigator.serviceWorker.register('empty.js').then(() => report('service'));
        new OfflineAudioContext(1, 1, 8000).audioWorklet.addModule('empty.js').then(() => report('audio'));
        CSS.paintWorklet.addModule('empty.js').then(() => report('paint'))</script><body>";
    let site = Site::new(&[("page.html", page)]);
    for (name, code) in [
        ("outer.js", "new Worker('inner.js').onmessage = () => postMessage('nested')"),
        ("inner.js", "postMessage(0)"),
        ("shared.js", "onconnect = ({ ports }) => ports[0].postMessage(0)"),
        ("empty.js", ""),
    ] {
        site.project.write_file(name, code);
    }
    let script = r#"open("page.html");
        for word in ["nested", "shared", "service", "audio", "paint"] { assert(`'${word}' is visible`); }"#;
    site.run(script).assert_passed();
}

#[test]
fn saved_state_restores_indexed_db() {
    let page = r#"<script>
        const wait = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
        async function write() {
            const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"]);
            const request = indexedDB.open("app", 3);
            request.onupgradeneeded = () => {
                const users = request.result.createObjectStore("users", { keyPath: "id", autoIncrement: true });
                users.createIndex("byTag", "tags", { multiEntry: true });
                users.add({ tags: ["a", "b"], since: new Date(5), bytes: new Uint16Array([300]), limits: new Map([[1n, NaN]]), unset: undefined });
                const files = request.result.createObjectStore("files");
                files.add(new File(["é"], "a.txt"), [1, "x"]);
                files.add(key, "key");
            };
            await wait(request);
        }
        async function read() {
            const database = await wait(indexedDB.open("app"));
            const getStore = (name) => database.transaction(name, "readwrite").objectStore(name);
            const user = await wait(getStore("users").index("byTag").get("b"));
            const file = await wait(getStore("files").get([1, "x"]));
            return [database.version, user.since.getTime(), user.bytes[0], String(user.limits.get(1n)), "unset" in user,
                file.name, await file.text(), await wait(getStore("users").add({}))];
        }</script>"#;
    let site = Site::new(&[("page.html", page)]);
    site.run(r#"open("page.html"); js("write()"); save_state("user");"#)
        .assert_passed()
        .assert_output_contains("store \"files\", which contains a CryptoKey");
    let script = r#"options(#{ state: "user" }); open("page.html");
        assert_eq(js("read()"), [3, 5, 300, "NaN", true, "a.txt", "é", 2]);"#;
    site.run(script).assert_passed();
}
