//! The `app_profile` option: auth redirect recovery with a fake identity provider, volatile URL
//! parameters and readiness signals.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::{get, post};

use super::*;
use crate::support::{Server, check_fails};

const PROVIDER_FORM: &str =
    "<h1>Provider</h1><form action=APP/callback><label>Email <input></label>
    <label>Password <input type=password></label><button>Continue</button></form>";

const APP_PAGE: &str =
    "<a href=/orders>Orders</a> <a href=/reports>Reports</a> <a href=/logout>Sign out</a>
    <button onclick=\"this.textContent = 'Continued'\">Continue</button>";

const AUTH_FUNCTIONS: &str = r#"fn sign_in() {
    find("Email field").fill("ada@example.com");
    find("Password field").fill("open sesame");
    find("Continue button").click();
}
fn expire() { url(); http("POST", "/expire"); }"#;

/// An app whose pages require a session. `/expire` invalidates all sessions, and `/closed` always
/// redirects to the identity provider.
struct AuthFixture {
    project: Project,
    sign_in_count: Arc<AtomicU32>,
    _servers: [Server; 2],
}

impl AuthFixture {
    fn new(project: Project) -> Self {
        let provider = Server::start(Router::new().fallback(|uri: Uri| async move {
            Html(PROVIDER_FORM.replace("APP", uri.query().unwrap_or_default()))
        }));
        let (session_epoch, sign_in_count) =
            (Arc::new(AtomicU32::new(0)), Arc::new(AtomicU32::new(0)));
        let (form_url, current_epoch, count) =
            (provider.get_url("/Authorize"), session_epoch.clone(), sign_in_count.clone());
        let callback = move || async move {
            count.fetch_add(1, SeqCst);
            (
                [(header::SET_COOKIE, format!("epoch={}", current_epoch.load(SeqCst)))],
                Redirect::to("/home"),
            )
        };
        let current_epoch = session_epoch.clone();
        let page = move |uri: Uri, headers: HeaderMap| async move {
            let has_session = headers
                .get(header::COOKIE)
                .is_some_and(|cookie| *cookie == format!("epoch={}", current_epoch.load(SeqCst)));
            match &uri.path()[1..] {
                name if has_session && !["closed", "logout"].contains(&name) => {
                    Html(format!("<h1>The {name}</h1>{APP_PAGE}")).into_response()
                }
                _ => {
                    let host = headers[header::HOST].to_str().unwrap();
                    Redirect::to(&format!("{form_url}?http://{host}")).into_response()
                }
            }
        };
        let expire = move || async move {
            session_epoch.fetch_add(1, SeqCst);
            StatusCode::OK
        };
        let app = Router::new().route("/callback", get(callback)).route("/expire", post(expire));
        let app = Server::start(app.fallback(page));
        let auth = "[app_profile.auth]\nidentity_provider_patterns = ['/authorize']";
        project.write_file(
            "tdscript.toml",
            format!("{SETTINGS}base_url = {:?}\n{auth}", app.get_url("/")),
        );
        Self { project, sign_in_count, _servers: [provider, app] }
    }

    /// Signs in, and then runs `steps`.
    fn run(&self, auth: &str, steps: &str) -> Run {
        let options = format!("options(#{{ app_profile: #{{ auth: #{{ {auth} }} }} }});");
        self.project.run_script(&format!(
            "{AUTH_FUNCTIONS}\n{options}\nopen(\"/home\"); sign_in();\n{steps}"
        ))
    }

    fn take_sign_in_count(&self) -> u32 {
        self.sign_in_count.swap(0, SeqCst)
    }
}

#[track_caller]
fn assert_auth_redirect_error(run: &Run, text: &str) {
    let error = run.assert_exit_code(3).get_error();
    assert!(
        error["name"] == "AuthDetour" && error["message"].as_str().unwrap().contains(text),
        "{error}"
    );
    assert_eq!(run.json["tests"][0]["failure_class"], "auth-detour");
}

#[test]
fn scripted_step_resumes_on_the_original_page_after_recovery() {
    let fixture = AuthFixture::new(Project::default());
    let steps = r#"open("/orders"); expire(); reload();
        find("Continue button").click(); assert("'Continued' is visible"); assert("'The orders' is visible");
        expire(); open("/reports"); assert("'Provider' is not visible"); assert("'The reports' is visible");"#;
    for recover in ["|| sign_in()", "\"sign_in\""] {
        fixture
            .run(&format!("recover: {recover}"), steps)
            .assert_passed()
            .assert_output_contains("redirected to the identity provider");
        assert_eq!(fixture.take_sign_in_count(), 3);
    }
}

#[test]
fn explicit_sign_in_is_not_an_auth_redirect() {
    let fixture = AuthFixture::new(Project::default());
    let steps = r#"find("Sign out link").click(); assert("'The home' is not visible"); sign_in();
        expire(); reload(); assert("the heading says 'Provider'"); sign_in(); assert("'The home' is visible");"#;
    let run = fixture.run("max_detours: 0", steps);
    assert!(!run.assert_passed().get_output().contains("was redirected"));
}

#[test]
fn exceeding_max_detours_is_fatal_even_inside_try() {
    let fixture = AuthFixture::new(Project::default());
    let steps = r#"open("/closed"); try { assert("'Error' is not visible"); } catch { }"#;
    assert_auth_redirect_error(
        &fixture.run("recover: || sign_in()", steps),
        "exceeds `max_detours`, which is 2",
    );
    assert_eq!(fixture.take_sign_in_count(), 3);
    assert_auth_redirect_error(
        &fixture.run("recover: || find(\"Nope button\").click()", steps),
        "Signing in again failed",
    );
    fixture.run("identity_provider_patterns: []", steps).assert_passed();
}

#[test]
fn saved_state_is_restored_without_a_recover_function() {
    let fixture = AuthFixture::new(Project::default());
    fixture.run("", r#"save_state("ada");"#).assert_passed();
    let script = r#"options(#{ state: "ada" }); open("/orders");
        js("document.cookie = 'epoch=lost'"); reload(); assert("'The orders' is visible");"#;
    fixture.project.run_script(script).assert_passed().assert_output_contains("was redirected");
    assert_eq!(fixture.take_sign_in_count(), 1);
}

#[test]
fn recovery_uses_no_agent_step_and_also_works_in_replay() {
    let model = ScriptedModel::start(|request| match request.schema.as_str() {
        "plan" => {
            json!({ "actions": [resolve_action(request, build_action("click", "\"Orders"))], "done": true })
        }
        _ => build_verdict(request, "The orders"),
    });
    let fixture = AuthFixture::new(model.configure_project(Project::default()));
    let steps = r#"expire(); ai("Show the orders", #{ max_steps: 1, tries: 1 });"#;
    fixture
        .run("recover: || sign_in()", steps)
        .assert_passed()
        .assert_output_contains("was redirected");
    assert!(model.take_requests().iter().all(|request| !request.text.contains("Provider")));
    assert_eq!(fixture.project.read_file("replays/test.json").matches("\"do\"").count(), 1);
    assert_replayed(
        fixture.run("recover: || sign_in()", steps).assert_output_contains("was redirected"),
    );
    assert_auth_redirect_error(&fixture.run("max_detours: 0", steps), "which is 0");
}

#[test]
fn task_can_sign_in_at_the_identity_provider() {
    let model = start_model(
        [build_text_action("fill", "textbox \"Email", "ada"), build_action("click", "Continue")],
        "The home",
    );
    let fixture = AuthFixture::new(model.configure_project(Project::default()));
    let script = r#"open("/home"); ai("Sign in as ada");"#;
    fixture.project.run_script(script).assert_passed();
    assert_replayed(&fixture.project.run_script(script));
}

#[test]
fn replay_ignores_volatile_parameters() {
    let model = start_model([build_add_blue_action()], "Cart: Blue");
    let project = create_project(&model, SHOP_PAGE);
    let build_script = |visit: u32, options: &str| {
        format!(
            "options(#{{ {options} }}); open(\"page.html?visit={visit}&nonce={visit}\"); ai(\"Add\");"
        )
    };
    let volatile = r#"app_profile: #{ volatile_params: ["visit", "nonce"] }"#;
    project.run_script(&build_script(1, volatile)).assert_passed();
    assert_replayed(&project.run_script(&build_script(2, volatile)));
    let strict = build_script(2, r#"replay_heal: "off", allow_llm_fallback: false"#);
    project
        .run_script(&strict)
        .assert_failed_with("AIError", "Expected the URL page.html, but it is page.html?visit=2.");
}

#[test]
fn busy_markers_and_settle_times_delay_a_step() {
    let page = "<p id=out></p><button onclick=\"out.innerHTML = '<i class=spin>...</i>';
        setTimeout(() => out.textContent = 'Error', 800)\">Save</button>";
    let build_steps = |profile: &str| {
        format!(
            r#"options(#{{ app_profile: #{{ {profile} }} }});
               find("Save button").click(); assert("'Error' is not visible");"#
        )
    };
    check_fails(page, &build_steps(r#"busy_markers: [".spin"]"#), "AssertionError", "Error");
    check_fails(page, &build_steps("settle: #{ min_wait: 1000 }"), "AssertionError", "Error");
    let short_wait_steps = build_steps(r#"busy_markers: [".spin"], settle: #{ max_wait: 100 }"#);
    check_fails(
        &page.replace("800", "60000"),
        &short_wait_steps,
        "AssertionError",
        "a busy marker",
    )
    .assert_output_contains("Stopped waiting for");
}

#[test]
fn agent_and_replay_wait_for_the_readiness_beacon() {
    let delayed_init = "<script>const add = actions.add; actions.add = null;
        setTimeout(() => { actions.add = add; document.body.id = 'ready' }, 700)</script>";
    let model = start_model([build_add_blue_action()], "Cart: Blue");
    let project = create_project(&model, &format!("{SHOP_PAGE}{delayed_init}"));
    let script = r##"options(#{ app_profile: #{ readiness_beacon: "#ready" } }); ai("Add");"##;
    run_on_page(&project, script).assert_passed();
    assert_replayed(&run_on_page(&project, script));
}
