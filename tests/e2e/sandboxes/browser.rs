//! The browser of a persistent sandbox.

use std::os::unix::fs::PermissionsExt;

use super::{SandboxProject, find_marked_processes};
use crate::runner::wait_until;
use crate::support::{Project, Server};

const STORAGE_PAGE: &str = r#"<script>
const countStoredItems = async () => [
  document.cookie, localStorage.length, sessionStorage.length, window.name,
  (await indexedDB.databases()).length, (await caches.keys()).length,
  (await navigator.serviceWorker.getRegistrations()).length,
].filter(Boolean).length;
const storeItems = async () => {
  document.cookie = "a=1; max-age=999"; localStorage.a = sessionStorage.a = window.name = "1";
  await new Promise(done => indexedDB.open("a").onsuccess = done);
  await caches.open("a");
  await navigator.serviceWorker.register("worker.js");
};
</script><a href=page.html target=_blank>Another</a>"#;

/// Creates a project, and a server that outlives its runs so that the origin is constant.
fn create_site_project(body: &str) -> (SandboxProject, Server) {
    let project = SandboxProject::default();
    let server = Server::serve_directory(
        project.write_page("page.html", body).write_file("worker.js", "").root(),
    );
    project.write_file("tdscript.toml", format!("base_url = '{}'", server.get_url("/")));
    (project, server)
}

/// Sends one CDP command to the persistent browser, and returns the response.
fn send_browser_command(
    project: &SandboxProject,
    method: &str,
    params: serde_json::Value,
) -> serde_json::Value {
    use std::io::{BufRead, BufReader, Write};
    let mut socket = std::os::unix::net::UnixStream::connect(read_socket_path(project)).unwrap();
    let mut reader = BufReader::new(socket.try_clone().unwrap());
    writeln!(socket, r#"{{"Browser":null}}"#).unwrap();
    reader.read_line(&mut String::new()).unwrap();
    write!(socket, "{}\0", serde_json::json!({ "id": 1, "method": method, "params": params }))
        .unwrap();
    serde_json::from_slice(&reader.split(0).next().unwrap().unwrap()).unwrap()
}

fn read_socket_path(project: &SandboxProject) -> std::path::PathBuf {
    let record = project.read_file(&format!(".tdscript/sandboxes/{}.json", project.read_last_id()));
    let record: serde_json::Value = serde_json::from_str(&record).unwrap();
    record["place"]["socket"].as_str().unwrap().into()
}

#[test]
fn new_run_in_a_persistent_browser_has_no_stored_state() {
    let (project, _server) = create_site_project(STORAGE_PAGE);
    let write_steps = r#"open("page.html"); js("storeItems()"); assert_eq(js("countStoredItems()"), 7);
        find("Another link").click(); assert_eq(tabs().len(), 2);"#;
    project
        .run_with_options("keep_alive: 60000", write_steps)
        .assert_passed()
        .assert_output_contains(&project.read_last_id());
    let id = project.read_last_id();
    let list_contexts = || {
        send_browser_command(&project, "Target.getBrowserContexts", serde_json::json!({}))["result"]
            ["browserContextIds"]
            .clone()
    };
    let before = list_contexts();

    let check_steps = r#"assert_eq(tabs().len(), 1); open("page.html"); assert_eq(js("countStoredItems()"), 0);
        assert_eq(js("history.length"), 2);
        assert(js("navigator.permissions.query({ name: 'geolocation' }).then(status => status.state)") != "granted");"#;
    project.run_with_options("new_sandbox: false", check_steps).assert_passed();
    assert_eq!((project.read_last_id(), project.list_sandboxes().len()), (id, 1));
    // A script cannot grant a permission, so this checks that their owner, the context, is new.
    let after = list_contexts();
    assert!(after.as_array().unwrap().len() == 1 && after != before, "{before} {after}");
}

#[test]
fn reconnecting_to_a_failed_test_resumes_its_page() {
    let body = r#"<label>Name <input></label><a href=page.html#2 target=_blank>Another</a>
        <iframe srcdoc="<button onclick='this.textContent=&quot;Pressed&quot;'>Inner</button>"></iframe>"#;
    let (project, _server) = create_site_project(body);
    let tests = r#"before_each { open("page.html"); }
        test "first" { find("Name field").fill("first"); }
        test "broken" {
            find("Another link").click(); switch_tab(0);
            find("Name field").fill("Ada"); js("window.inMemory = 7; onresize = () => inMemory = 0; 0"); assert(false);
        }
        test "last" { find("Name field").fill("last"); }"#;
    project
        .run_with_options("debug_on_failure: true, retries: 1", tests)
        .assert_exit_code(1)
        .assert_output_contains(&project.read_last_id());
    let sandboxes = project.list_sandboxes();
    assert!(
        sandboxes.len() == 1 && ["9 min", "10 min"].iter().any(|ttl| sandboxes[0].contains(ttl)),
        "{sandboxes:?}"
    );
    assert!(sandboxes[0].contains("failed: \"broken\""), "{sandboxes:?}");
    let id = project.read_last_id();

    project.run_with_options("new_sandbox: false", r#"open("page.html");"#).assert_passed();
    assert_ne!(project.read_last_id(), id, "a failed test's sandbox must not be reused");

    let reconnect_steps = r#"assert_eq(find("Name field").value(), "Ada"); assert_eq(js("inMemory"), 7);
        assert_eq(tabs().map(|tab| tab.current), [true, false]);
        find("Inner button").click(); find("Pressed button");"#;
    project.write_file("setup.rhai", "throw \"provisioned again\";");
    let options = format!(r#"sandbox_id: "{id}", setup: "setup.rhai", state: "never saved""#);
    project.run_with_options(&options, reconnect_steps).assert_passed();
    project
        .run_with_options("reconnect: true, keep_alive: 0", r#"find("Pressed button");"#)
        .assert_passed();
    project
        .run_with_options("reconnect: true", "url();")
        .assert_exit_code(3)
        .assert_output_contains(&format!("Sandbox {id} is not running"));
}

#[test]
fn shared_session_continues_in_a_persistent_browser() {
    let (project, _server) = create_site_project(STORAGE_PAGE);
    let tests = r#"before_each { open("page.html"); }
        test "writes" { js("localStorage.a = '1'"); }
        test "fails" { js("document.title = 'Here'"); assert(false); }
        test "reads" { assert_eq(js("localStorage.a"), "1"); assert_eq(tabs().len(), 1); }"#;
    let run = project
        .run_with_options(r#"debug_on_failure: true, browser_session: "shared:suite""#, tests);
    assert_eq!(
        run.assert_exit_code(1).json["tests"][2]["status"],
        "passed",
        "{}",
        run.get_output()
    );
    project.run_with_options("reconnect: true", r#"assert_eq(title(), "Here");"#).assert_passed();
}

#[test]
fn sandbox_socket_is_private_and_sandbox_expires() {
    let marker = format!("expiry-{}", std::process::id());
    let project = SandboxProject(Project::default().env("MARK", &marker));
    let steps = r#"open("about:blank"); exec("sleep 600 &");"#;
    project.run_with_options("debug_on_failure: true", steps).assert_passed();
    assert_eq!(project.list_sandboxes(), [""; 0]);

    project.run_with_options("keep_alive: 2000", steps).assert_passed();
    let socket_directory = read_socket_path(&project).parent().unwrap().to_owned();
    assert_eq!(socket_directory.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(find_marked_processes(&marker).contains(&"sleep".into()));
    wait_until("all sandbox processes have exited", || find_marked_processes(&marker).is_empty());
    assert!(project.list_sandboxes().is_empty() && !socket_directory.exists());
}

#[test]
fn killed_run_leaves_no_process_without_keep_alive() {
    let marker = format!("killed-run-{}", std::process::id());
    let project = SandboxProject(Project::default().env("MARK", &marker));
    let script = r#"options(#{ debug_on_failure: true }); open("about:blank"); exec("touch started"); wait(60000);"#;
    let mut command = project.write_file("test.rhai", script).build_command(&["run"]);
    let mut run = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until("the test has started", || project.get_path("started").exists());
    assert!(project.list_sandboxes()[0].contains("in use"));
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_until("all sandbox processes have exited", || find_marked_processes(&marker).is_empty());
}

#[test]
fn error_names_an_invalid_or_unknown_sandbox_id() {
    let project = SandboxProject::default();
    project
        .run_with_options("reconnect: true", "url();")
        .assert_exit_code(3)
        .assert_output_contains("no sandbox to reconnect to");
    project
        .run_with_options(r#"sandbox_id: "../x""#, "url();")
        .assert_exit_code(2)
        .assert_output_contains("is not a sandbox's id");
    project
        .run_cli(&["sandbox", "stop", "local-0"])
        .assert_exit_code(2)
        .assert_output_contains("local-0 is not running");
    project
        .run_cli(&["repl", "local-0"])
        .assert_exit_code(3)
        .assert_output_contains("local-0 is not running");
}

#[test]
fn library_caller_sets_the_daemon_executable() {
    let project = SandboxProject::default();
    let script = r#"options(#{ keep_alive: 60000 }); open("about:blank");"#;
    let run = tdscript::Runner::new(project.root(), []).run_text("a.rhai", script).unwrap();
    assert!(
        run.tests[0].attempts[0].failures[0].message.contains("requires the `tdscript` executable")
    );
    let runner = tdscript::Runner::new(project.root(), std::env::vars());
    assert!(
        runner.keeper(env!("CARGO_BIN_EXE_tdscript")).run_text("a.rhai", script).unwrap().passed()
    );
    assert_eq!(project.list_sandboxes().len(), 1);
}

#[test]
fn environment_reaches_the_browser_and_commands() {
    let steps = r#"assert_eq(js("Intl.DateTimeFormat().resolvedOptions().timeZone"), "Asia/Tokyo");
        assert_eq(exec("echo $TZ"), "Asia/Tokyo");"#;
    for keep_alive in [0, 1] {
        let options = format!(r#"environment: #{{ TZ: "Asia/Tokyo" }}, keep_alive: {keep_alive}"#);
        SandboxProject::default().run_with_options(&options, steps).assert_passed();
    }
}
