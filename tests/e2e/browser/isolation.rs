//! No state leaks from one test to the next, whether the tab is reset or replaced.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Html;
use axum::routing::{any, get};

use crate::support::{AppServer, Project, Server, get_repository_path};

/// A page that reads, during and after load, all state that an earlier page could have left.
const PAGE: &str = r#"<!doctype html><body style="height:3000px"><button style="width:90%;height:300px">Go</button>
    <input name=q aria-label=Query><script src=/counted.js></script><script>
    const initialState = [name, history.length, document.referrer, navigator.userActivation.hasBeenActive, scrollY];
    const listNames = async (directory) => Array.fromAsync(directory.keys());
    window.readState = async () => JSON.stringify([initialState, document.cookie, localStorage.length, sessionStorage.length,
        await indexedDB.databases(), await caches.keys(), await listNames(await navigator.storage.getDirectory()),
        await navigator.storageBuckets.keys(), await navigator.locks.query(), navigation.entries().length,
        (await navigator.serviceWorker.getRegistrations()).length, Notification.permission,
        await navigator.clipboard.readText(), innerWidth, outerWidth, outerHeight, screenX, screenY,
        document.querySelectorAll(":hover").length, await (await fetch("/headers")).text()]);
    </script>"#;

/// Scripts that modify browser state. Each is followed by a test that checks for leaked state.
const STATE_MUTATIONS: [&str; 18] = [
    "await navigator.clipboard.writeText('copied')",
    "resizeTo(500, 400); moveTo(30, 40)",
    "setTimeout(() => location = '/hints')",
    "document.cookie = 'a=1; max-age=99'; localStorage.a = sessionStorage.a = name = 'a'",
    "await fetch('/cookie'); await fetch('http://localhost:' + location.port + '/cookie', { mode: 'no-cors' })",
    "history.pushState(1, '', '/a'); history.pushState(2, '', '/'); scrollTo(0, 900)",
    "onpagehide = () => { localStorage.b = sessionStorage.b = name = 'b'; document.cookie = 'b=1' }",
    "setInterval(() => localStorage.c = 1); onbeforeunload = (event) => event.preventDefault()",
    "await new Promise((resolve) => indexedDB.open('db').onsuccess = resolve); await caches.open('c')",
    "await (await navigator.storage.getDirectory()).getFileHandle('f', { create: true })",
    "await navigator.storageBuckets.open('b'); navigator.locks.request('l', () => new Promise(() => {}))",
    "await navigator.serviceWorker.register('/counted.js'); await Notification.requestPermission()",
    "navigator.serviceWorker.register('/counted.js')",
    "onpagehide = () => navigator.sendBeacon('/cookie')",
    "window.unread = await fetch('/cookie'); await fetch('/counted.js', { keepalive: true })",
    "fetchLater('/cookie')",
    "const x = new XMLHttpRequest; x.open('GET', '/private', false, 'ada', 'pw'); x.send()",
    "open('/').sessionStorage.d = 1; navigation.onnavigate = (event) => event.preventDefault()",
];

fn start_server() -> Server {
    let count = Arc::new(AtomicU32::new(0));
    let counted = async move || {
        let script = format!("self.served = {}", count.fetch_add(1, Ordering::Relaxed));
        (
            [(header::CACHE_CONTROL, "max-age=999"), (header::CONTENT_TYPE, "text/javascript")],
            script,
        )
    };
    let cookie = async || {
        tokio::time::sleep(Duration::from_millis(60)).await;
        [(header::SET_COOKIE, "server=1; HttpOnly; Max-Age=99")]
    };
    let private = async |headers: HeaderMap| match headers.contains_key(header::AUTHORIZATION) {
        true => (StatusCode::OK, [(header::WWW_AUTHENTICATE, "")]),
        false => (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Basic realm=r")]),
    };
    let headers = async |headers: HeaderMap| {
        format!(
            "{:?}",
            ["cookie", "authorization", "sec-ch-ua-arch"].map(|name| headers.get(name).cloned())
        )
    };
    let router = Router::new()
        .route("/", get(Html(PAGE)))
        .route("/hints", get(async || ([("accept-ch", "Sec-CH-UA-Arch")], Html("Hints"))))
        .route("/counted.js", get(counted))
        .route("/cookie", any(cookie))
        .route("/private", get(private))
        .route("/headers", get(headers));
    Server::start(router)
}

#[test]
fn every_test_starts_with_identical_browser_state() {
    let (project, server) = (Project::default(), start_server());
    project
        .write_file("tdscript.toml", format!("workers = 1\nbase_url = '{}'", server.get_url("/")));
    project.write_file("mutations.json", serde_json::to_string(&STATE_MUTATIONS).unwrap());
    let script = r#"for (mutation, n) in read_json("mutations.json") + [""] { test `${n}` {
        let blank = js("[origin, history.length]");
        open("/");
        wait(100);
        print(`${js("served")} ${blank} ${js("readState()")} ${tabs().len()}`);
        find("Query field").fill("typed");
        find("Go button").click();
        js(`async () => { ${mutation} }`);
        if mutation.contains("/hints") { assert("'Hints' is visible"); }
    } }"#;
    let run = project.run_script(script);
    let lines: Vec<_> =
        run.assert_passed().stdout.lines().filter_map(|line| line.split_once(' ')).collect();
    assert_eq!(lines.len(), STATE_MUTATIONS.len() + 1);
    for (pair, mutation) in lines.windows(2).zip(STATE_MUTATIONS) {
        assert_ne!(pair[0].0, pair[1].0, "the HTTP cache leaked after: {mutation}");
        assert_eq!(pair[1].1, lines[0].1, "state leaked after: {mutation}");
    }
}

/// Runs `script` on one worker, and returns each logged reason for not reusing a tab.
fn list_reuse_blockers(base_url: &str, script: &str) -> Vec<String> {
    let project = Project::default().env("TD_LOG", "debug");
    let config = format!("workers = 1\nignore_https_errors = true\nbase_url = '{base_url}'");
    let output =
        project.write_file("tdscript.toml", config).run_script(script).assert_passed().get_output();
    // On a slow machine, the reset of a reusable tab may time out.
    let is_blocker = |line: &&str| line.contains("tab not reused") && !line.contains("timeout");
    output.lines().filter(is_blocker).map(Into::into).collect()
}

#[test]
fn tab_is_reused_after_a_response_body_that_was_never_read() {
    let server = start_server();
    let reasons = list_reuse_blockers(
        &server.get_url("/"),
        r#"test "unread" { open("/"); js("fetch('/headers', { cache: 'no-store' }).then((response) => response.ok)"); }
           test "hints" { open("/hints"); }"#,
    );
    assert!(matches!(&reasons[..], [only] if only.contains("client hints")), "{reasons:?}");
}

#[test]
fn https_tab_is_reused_until_its_host_sets_a_policy() {
    let script = get_repository_path("tests/e2e/browser/tls_server.mjs");
    let server = AppServer::start(Command::new("node").arg(script), &[]);
    let reasons = list_reuse_blockers(
        &server.get_url("/").replace("http:", "https:"),
        r#"for path in ["/public", "/public?hsts"] { test `${path}` {
            open(path); assert("'Cookie: none' is visible");
            reload(); assert("'Cookie: visited=1' is visible");
        } }"#,
    );
    assert!(matches!(&reasons[..], [only] if only.contains("set a policy")), "{reasons:?}");
}
