//! Credentials, extra headers, certificates and proxies, for the page and for `http`.

use std::collections::HashMap;
use std::process::Command;

use axum::Router;
use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, Html, IntoResponse, Redirect, Response};
use axum::routing::any;

use crate::support::{AppServer, Project, Server, get_repository_path};

const CREDENTIALS: &str = r#"http_credentials: #{ username: "stage", password: "open sesame" }"#;
const BASIC_HEADER: &str = "Basic c3RhZ2U6b3BlbiBzZXNhbWU=";

fn get_header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).map_or("none", |value| value.to_str().unwrap())
}

async fn echo_request(method: Method, uri: Uri, headers: HeaderMap, body: String) -> Html<String> {
    let [key, cookie, auth] =
        ["x-api-key", "cookie", "authorization"].map(|name| get_header(&headers, name));
    let (key, auth) = (key.len(), if auth == BASIC_HEADER { "stage" } else { auth });
    Html(format!("{method} {uri} key:{key} cookie:{cookie} auth:{auth} body:{body}"))
}

/// Returns a project whose `base_url` is the server, and an origin of that server on another site.
fn start_echo_site() -> (Project, Server, String) {
    let redirect = async |Query(query): Query<HashMap<String, String>>| {
        let cookies = query.get("cookie").map(|cookie| ("set-cookie", cookie.clone()));
        (AppendHeaders(cookies), Redirect::to(&query["to"]))
    };
    let require_auth = async |headers: HeaderMap| match get_header(&headers, "authorization") {
        BASIC_HEADER => "Private data".into_response(),
        _ => (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")], "Denied").into_response(),
    };
    let router =
        Router::new().route("/redirect", any(redirect)).route("/private", any(require_auth));
    let (project, server) = (Project::default(), Server::start(router.fallback(echo_request)));
    project.write_file("tdscript.toml", format!("base_url = {:?}", server.get_url("/")));
    let other_origin = format!("http://localhost:{}", server.port);
    (project, server, other_origin)
}

#[test]
fn self_signed_server_with_basic_auth_works_for_the_page_and_http() {
    let script = get_repository_path("tests/e2e/browser/tls_server.mjs");
    let server = AppServer::start(Command::new("node").arg(script), &[]);
    let project = Project::default();
    let base_url = server.get_url("/").replace("http:", "https:");
    project.write_file("tdscript.toml", format!("base_url = {base_url:?}"));
    let script = format!(
        r#"options(#{{ ignore_https_errors: true }});
        test "accepted" {{
            options(#{{ {CREDENTIALS} }}); open("/"); assert("'Staging data' is visible");
            assert_eq(http("GET", "/api").body, "Staging data"); print("open" + " sesame");
        }}
        test "wrong password" {{
            options(#{{ http_credentials: #{{ username: "stage", password: "incorrect" }} }});
            open("/"); assert("'Unauthorized' is visible"); assert_eq(http("GET", "/api").status, 401);
        }}"#
    );
    assert_eq!(project.run_script(&script).assert_passed().stdout, "****\n");
    let run = project.run_script(r#"test "page" { open("/"); } test "http" { http("GET", "/"); }"#);
    for test in run.assert_exit_code(1).json["tests"].as_array().unwrap() {
        assert!(test["error"].to_string().contains("`ignore_https_errors`"), "{test}");
    }
}

#[test]
fn credentials_and_headers_stay_on_the_base_site_across_redirects() {
    let (project, server, other) = start_echo_site();
    let base = server.get_url("");
    let script = format!(
        r#"options(#{{ {CREDENTIALS}, extra_headers: #{{ "X-Api-Key": "0123456789" }} }});
        for route in [
            ["/private", "Private data"], ["/redirect?to={other}/private", "Denied"],
            ["/", "key:10"], ["/redirect?to={other}/", "key:4 cookie:none auth:none"], ["{other}/redirect?to={base}/", "key:10"],
        ] {{
            open(route[0]); assert(`'${{route[1]}}' is visible`);
            assert(http("GET", route[0]).body.contains(route[1]), route[0]);
        }}
        options(#{{ extra_headers: #{{ "{other}": #{{ "X-Api-Key": "123456" }} }} }});
        open("{other}/"); assert("'key:6' is visible"); open("/"); assert("'key:4' is visible");
        print("01234" + "56789");"#
    );
    assert_eq!(project.run_script(&script).assert_passed().stdout, "****\n");
    let script = format!(
        r#"options(#{{ http_credentials: #{{ username: "stage", password: "open sesame", origin: "{other}" }} }});
        open("{other}/private"); assert("'Private data' is visible"); open("/private"); assert("'Denied' is visible");"#
    );
    project.run_script(&script).assert_passed();
}

#[test]
fn invalid_staging_options_name_the_cause_without_the_value() {
    for (option, expected) in [
        (
            "extra_headers={ Key = 'top-secret' }",
            "Option `extra_headers` needs `base_url`, or an origin.",
        ),
        (r#"extra_headers={ "Key": "top-secret\n" }"#, "a control character in the header \"Key\""),
        ("http_credentials=stage:top-secret", "must be a map with `username` and `password`"),
        ("proxy=socks5://stage:top-secret@localhost:1", "must be an http or https URL"),
    ] {
        let project = Project::default();
        let run =
            project.write_file("test.rhai", r#"open("about:blank");"#).run(&["--set", option]);
        run.assert_exit_code(2).assert_output_contains(expected);
        assert!(!run.get_output().contains("top-secret"), "{}", run.get_output());
    }
}

#[test]
fn http_sends_auth_forms_and_the_browsers_cookies() {
    let (project, _server, other) = start_echo_site();
    let script = format!(
        r#"let basic = #{{ username: "stage", password: "open sesame" }};
        assert_eq(http("POST", "/?a=1", #{{ auth: basic, query: #{{ b: "x&y" }}, form: #{{ name: "A b" }} }}).body,
            "POST /?a=1&b=x%26y key:4 cookie:none auth:stage body:name=A+b");
        assert(http("GET", "/", #{{ auth: #{{ bearer: "t0ken" }} }}).body.contains("auth:Bearer t0ken"));
        assert(http("GET", "/redirect?to={other}/", #{{ auth: basic }}).body.contains("auth:none"));
        assert_eq(http("GET", "/redirect?to=/", #{{ follow_redirects: false }}).status, 303);

        let sign_in = #{{ to: "/home", cookie: "session=7; Path=/; HttpOnly; Max-Age=600" }};
        assert_eq(http("POST", "/redirect", #{{ query: sign_in, body: "x", cookies: true }}).body,
            "GET /home key:4 cookie:session=7 auth:none body:");
        open("/"); assert("'cookie:session=7' is visible");
        assert(http("GET", "/").body.contains("cookie:none"));
        assert(http("GET", "/redirect?to={other}/", #{{ cookies: true }}).body.contains("cookie:none"));
        http("GET", "/redirect", #{{ query: #{{ to: "/", cookie: "session=; Expires=Thu, 01 Jan 1970 00:00:00 GMT" }}, cookies: true }});
        assert_eq(get_cookies(), []);"#
    );
    project.run_script(&script).assert_passed();
}

/// microsoft/playwright, tests/page/page-request-fallback.spec.ts: the server receives the headers
/// and the body that a handler has changed.
#[test]
fn passthrough_mock_changes_the_request() {
    let (project, _server, _) = start_echo_site();
    let script = r#"set_cookie(#{ name: "id", value: 1 });
        mock("/form", #{ body: "<form method=post action=/save><button name=size value=S>Save</button></form>" });
        mock("/save", |request| #{ passthrough: true, headers: #{ "X-Api-Key": "12" }, body: `${request.body}M` });
        open("/form"); find("Save button").click();
        assert("'POST /save key:2 cookie:id=1 auth:none body:size=SM' is visible");"#;
    project.run_script(script).assert_passed();
}

#[test]
fn proxy_receives_the_requests_of_the_page_and_http() {
    let respond = async |uri: Uri, headers: HeaderMap| -> Response {
        match get_header(&headers, "proxy-authorization") {
            BASIC_HEADER => format!("Proxied {}", uri.host().unwrap()).into_response(),
            _ => (StatusCode::PROXY_AUTHENTICATION_REQUIRED, [("proxy-authenticate", "Basic")])
                .into_response(),
        }
    };
    let proxy = Server::start(Router::new().fallback(respond));
    let (project, _server, other) = start_echo_site();
    let server = proxy.get_url("").replace("://", "://stage:open%20sesame@");
    let script = format!(
        r#"test "proxied" {{
            options(#{{ proxy: #{{ server: "{server}", bypass: ["localhost"] }} }});
            open("/"); assert("'Proxied 127.0.0.1' is visible"); assert_eq(http("GET", "/").body, "Proxied 127.0.0.1");
            open("{other}"); assert("'auth:none' is visible"); assert(http("GET", "{other}").body.contains("auth:none"));
        }}
        test "direct" {{ open("/"); assert("'auth:none' is visible"); }}"#
    );
    project.write_file("test.rhai", script).run(&["--workers", "1"]).assert_passed();
    let proxy_origin = proxy.get_url("");
    drop(proxy);
    project
        .run_script(&format!(r#"options(#{{ proxy: "{server}" }}); http("GET", "/");"#))
        .assert_failed_with("AppError", &format!("through the proxy {proxy_origin} failed"));
}

#[test]
fn reused_tab_has_no_network_state_of_the_previous_test() {
    let (project, _server, _) = start_echo_site();
    let script = r#"for iteration in 1..=3 { test `iteration ${iteration}` {
        open("/"); assert("'GET / key:4 cookie:none' is visible");
        assert_eq(get_requests("/").len(), 1); assert(js("navigator.onLine"));
        set_cookie(#{ name: "id", value: 1 });
        mock("/", #{ body: "<link rel=icon href=data:,>Mocked" }); mock("/", |request| ());
        options(#{ extra_headers: #{ "X-Api-Key": "1" } });
        reload(); assert("'Mocked' is visible"); set_offline(true);
    } }"#;
    let project = project.env("TD_LOG", "debug");
    let run = project.write_file("test.rhai", script).run(&["--workers", "1"]);
    assert!(!run.assert_passed().stderr.contains("tab not reused"), "{}", run.stderr);
}
