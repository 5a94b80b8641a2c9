//! Auto-waiting: steps wait for the work that the last action started, and for nothing else.

use tokio_tungstenite::tungstenite;

use super::Site;
use crate::support::{check_fails, check_passes};

/// Clicks Save, which runs `handler`, and expects a negative assertion to detect the error that `fail()` displays.
#[track_caller]
fn assert_delayed_error_is_detected(handler: &str) {
    let page = format!(
        "<button>Save</button><p id=out></p><script>const fail = () => out.textContent = 'Error';
         document.querySelector('button').onclick = async () => {{ {handler} }}</script>"
    );
    let script = r#"open("page.html"); find("Save button").click(); assert("'Error' is not visible", #{ timeout: 100 });"#;
    Site::new(&[("page.html", &page)])
        .run(script)
        .assert_failed_with("AssertionError", "'Error' is not visible");
}

#[test]
fn negative_assertion_waits_for_requests() {
    assert_delayed_error_is_detected("await (await fetch('/slow?ms=300')).text(); fail()");
    assert_delayed_error_is_detected(
        "const x = new XMLHttpRequest; x.open('GET', '/slow?ms=300'); x.onload = fail; x.send()",
    );
}

#[test]
fn negative_assertion_waits_for_chained_timers_and_requests() {
    assert_delayed_error_is_detected(
        "setTimeout(async () => { await fetch('/slow?ms=100'); await fetch('/slow?ms=100'); setTimeout(fail, 300) }, 300)",
    );
}

#[test]
fn negative_assertion_waits_for_animations_and_busy_markers() {
    assert_delayed_error_is_detected(
        "await document.body.animate({ opacity: [1, 0.9] }, 700).finished; fail()",
    );
    assert_delayed_error_is_detected(
        "out.textContent = '...'; out.ariaBusy = 'true'; setTimeout(() => { out.ariaBusy = 'false'; fail() }, 700)",
    );
}

#[test]
fn negative_assertion_waits_for_worker_and_socket_responses() {
    assert_delayed_error_is_detected(
        "const code = 'onmessage = () => setTimeout(postMessage, 100, 0)';
         const worker = new Worker(URL.createObjectURL(new Blob([code]))); worker.onmessage = fail; worker.postMessage(0)",
    );
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        socket.send("Online".into()).unwrap();
        socket.read().unwrap();
        socket.send("Accepted".into()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(150));
        socket.send("Error".into()).unwrap();
        socket.read().ok()
    });
    let page = format!(
        "<button onclick=socket.send(1)>Save</button><p id=out></p><script>const socket = new WebSocket('ws://{address}');
         socket.onmessage = ({{ data }}) => setTimeout(() => out.textContent = data, 50)</script>"
    );
    let script = r#"open("page.html"); assert("'Online' is visible"); find("Save button").click();
        assert("'Error' is not visible", #{ timeout: 100 });"#;
    Site::new(&[("page.html", &page)])
        .run(script)
        .assert_failed_with("AssertionError", "'Error' is not");
}

#[test]
fn negative_assertion_waits_for_a_socket_that_opens_during_the_load() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(400));
        socket.send("Error".into()).unwrap();
        socket.read().ok()
    });
    let page = format!(
        "<h1>Status</h1><p id=out></p><script>
         new WebSocket('ws://{address}').onmessage = ({{ data }}) => out.textContent = data</script>"
    );
    let script = r#"open("page.html"); assert("'Error' is not visible", #{ timeout: 100 });"#;
    Site::new(&[("page.html", &page)])
        .run(script)
        .assert_failed_with("AssertionError", "'Error' is not");
}

#[test]
fn negative_assertion_waits_for_modules_streams_and_async_apis() {
    for handler in [
        "await import('/slow?ms=200').catch(fail)",
        "const stream = new ReadableStream({ start: (controller) => source = controller });
         new Worker(URL.createObjectURL(new Blob(['setTimeout(postMessage, 100, 0)']))).onmessage = () => source.close();
         for await (const chunk of stream); fail()",
        "const opening = indexedDB.open('db'); opening.onupgradeneeded = () => opening.result.createObjectStore('s');
         opening.onsuccess = () => opening.result.transaction('s', 'readwrite').oncomplete = fail",
        "await crypto.subtle.digest('SHA-256', new Uint8Array(2e7)); fail()",
        "const reader = new FileReader; reader.onload = fail; reader.readAsText(new Blob([new Uint8Array(2e6)]))",
        "scheduler.postTask(fail, { delay: 100 })",
        "new EventSource('/slow?ms=100').onerror = fail",
    ] {
        assert_delayed_error_is_detected(handler);
    }
}

#[test]
fn negative_assertion_waits_for_cross_site_frame_requests() {
    let outer = "<button onclick=\"frames[0].postMessage(0, '*')\">Pay</button><iframe src='{other}/card.html'></iframe>";
    let card = "<p>Card</p><script>onmessage = () => fetch('/slow?ms=300').then(() => document.body.append('Error'))</script>";
    let script = r#"open("outer.html"); assert("'Card' is visible"); find("Pay button").click();
        assert(!holds("'Error' is not visible"));"#;
    Site::new(&[("outer.html", outer), ("card.html", card)]).run(script).assert_passed();
}

#[test]
fn tracking_works_when_page_overwrites_globals() {
    assert_delayed_error_is_detected(
        "Response = WebSocket = 1; await fetch('/slow?ms=100'); setTimeout(fail, 100)",
    );
}

#[test]
fn click_waits_for_history_traversal() {
    check_passes(
        "<p id=out></p><a href=#next>Next</a><button onclick=history.back()>Back</button>
         <script>onpopstate = () => out.textContent = location.hash || 'Start'</script>",
        r#"for iteration in 0..10 {
               find("Next link").click(); find("Back button").click(); assert(holds("'Start' is visible"));
           }"#,
    );
}

#[test]
fn input_completes_when_page_suppresses_last_event() {
    check_passes(
        "<button onpointerdown=\"this.remove(); out.showModal()\">Go</button><dialog id=out>Done</dialog>
         <input aria-label=Name onkeydown=\"document.open(); document.write('Gone'); document.close()\">",
        r#"find("Go button").click(); assert("'Done' is visible"); press("Escape");
           find("Name field").press("a"); assert("'Gone' is visible");"#,
    );
}

#[test]
fn debounce_timer_stays_tracked_after_next_action() {
    check_fails(
        "<input aria-label=Name oninput=\"setTimeout(() => out.textContent = 'Error', 400)\"><p id=out></p>",
        r#"find("Name field").fill("x"); press("Tab"); assert("'Error' is not visible");"#,
        "AssertionError",
        "Error",
    );
}

#[test]
fn negative_assertion_fails_while_request_is_pending() {
    let site =
        Site::new(&[("page.html", "<button onclick=\"fetch('/slow?ms=60000')\">Save</button>")]);
    let run_after_save = |check: &str| {
        site.run(&format!(
            r#"options(#{{ app_profile: #{{ settle: #{{ max_wait: 300 }} }} }});
               open("page.html"); find("Save button").click(); {check};"#
        ))
    };
    run_after_save(r#"assert("'Error' is not visible", #{ timeout: 300 })"#)
        .assert_failed_with("AssertionError", "still pending")
        .assert_output_contains("Stopped waiting for the request to /slow?ms=60000 after 300 ms");
    run_after_save(r#"print(holds("'Error' is visible"))"#)
        .assert_failed_with("AssertionError", "still pending");
    for check in [
        r#"css_all("p")"#,
        r#"print(css("p", #{ timeout: 0 }).found())"#,
        r#"find_all("Undo button")"#,
    ] {
        run_after_save(check).assert_failed_with("ElementNotFoundError", "still pending");
    }
}

#[test]
fn initially_true_assertion_is_reevaluated_after_settling() {
    check_fails(
        "<p id=out>Saved</p><button onclick=\"setTimeout(() => out.textContent = 'Lost', 300)\">Edit</button>",
        r#"find("Edit button").click(); assert("'Saved' is visible");"#,
        "AssertionError",
        "Saved",
    );
}

#[test]
fn transient_text_can_be_asserted() {
    let page = "<p id=out></p><button onclick=\"out.textContent = 'Saving';
        fetch('/slow?ms=800').then(() => { out.textContent = 'Saved'; setTimeout(() => out.textContent = '', 1000) })\">Save</button>";
    let script = r#"open("page.html"); find("Save button").click();
        assert("'Saving' is visible"); assert("'Saved' is visible"); assert("'Saved' is not visible");"#;
    Site::new(&[("page.html", page)]).run(script).assert_passed();
}

#[test]
fn click_waits_for_pending_navigation() {
    let first = "<script>sessionStorage.clicks = 0</script><button onclick=\"sessionStorage.clicks++;
        location = '/slow?ms=800&body=' + encodeURIComponent('<button onclick=document.title=2>Next</button>')\">Next</button>";
    let script = r#"open("first.html"); find("Next button").click(); find("Next button").click();
        assert_eq(title(), "2"); assert_eq(js("sessionStorage.clicks"), "1");"#;
    Site::new(&[("first.html", first)]).run(script).assert_passed();
}

#[test]
fn background_activity_does_not_block_steps() {
    let page = "<style>@keyframes spin { to { rotate: 1turn } }</style>
        <p aria-busy=true style='width: 20px; animation: spin 1s infinite'>|</p><p id=clock></p>
        <button onclick=\"this.textContent = 'Done'\">Go</button><script>
        new EventSource('/slow?ms=60000'); new WebSocket(`ws://${location.host}/slow?ms=60000`);
        setInterval(() => fetch('/slow?ms=150').then(() => clock.textContent = Date.now()), 200);
        (async () => { for (;;) { await new Promise((r) => setTimeout(r, 50)); await (await fetch('/slow?ms=100')).text() } })();
        (function draw() { requestAnimationFrame(draw) })();</script>";
    let script = r#"open("page.html"); assert("'Error' is not visible");
        find("Go button").click(); assert("'Go' is not visible"); find("Done button").click(); assert("'Error' is not visible");"#;
    let run = Site::new(&[("page.html", page)]).run(script);
    assert!(!run.assert_passed().get_output().contains("Stopped waiting"), "{}", run.get_output());
}

#[test]
fn steps_wait_for_the_readiness_beacon() {
    let page = "<button>Go</button><script>setTimeout(() => {
        document.querySelector('button').onclick = () => document.title = 'went'; document.body.dataset.ready = '' }, 700)</script>";
    check_passes(
        page,
        r#"options(#{ app_profile: #{ readiness_beacon: "[data-ready]" } }); reload();
           find("Go button").click(); assert_eq(title(), "went");"#,
    );
}

#[test]
fn navigation_to_unreachable_server_is_app_error() {
    check_fails(
        "<a href='http://127.0.0.1:1/next'>Next</a>",
        r#"find("Next link").click(); assert("'Problem' is not visible");"#,
        "AppError",
        "http://127.0.0.1:1/next",
    );
}
