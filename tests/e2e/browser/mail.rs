//! `std/mail`.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use axum::Router;
use axum::http::{HeaderMap, Uri};
use axum::response::Html;
use axum::routing::get;

use crate::support::{AppServer, Project, Server, get_component_path};

const MAILPIT_COMMAND: &str = r#"exec "$0" --database "$1/mail.db" --listen "127.0.0.1:$2" \
    --smtp "127.0.0.1:$3" --disable-version-check --smtp-disable-rdns"#;

fn send_mail(smtp_port: u16, recipient: &str, html: &str) {
    let mut stream = TcpStream::connect(("127.0.0.1", smtp_port)).unwrap();
    let mut replies = BufReader::new(stream.try_clone().unwrap()).lines();
    let message = format!(
        "From: shop@example.com\r\nTo: {recipient}\r\nSubject: Confirm your account\r\n\
         Content-Type: text/html\r\n\r\n{html}\r\n."
    );
    let envelope = format!("RCPT TO:<{recipient}>");
    replies.next();
    for command in ["HELO test", "MAIL FROM:<shop@example.com>", &envelope, "DATA", &message] {
        stream.write_all(format!("{command}\r\n").as_bytes()).unwrap();
        let reply = replies.next().unwrap().unwrap();
        assert!(reply.starts_with(['2', '3']), "{reply}");
    }
}

#[test]
#[ignore = "run by scripts/test-mail"]
fn sign_up_is_confirmed_through_mailpit() {
    let smtp_port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut command = Command::new("sh");
    command
        .args(["-c", MAILPIT_COMMAND])
        .arg(get_component_path("corpus-apps/mailpit/bin/mailpit"));
    let mailpit = AppServer::start(&mut command, &[&smtp_port.to_string()]);
    let sign_up = move |headers: HeaderMap, body: String| async move {
        let (_, address) = url::form_urlencoded::parse(body.as_bytes()).next().unwrap();
        let host = headers["host"].to_str().unwrap();
        send_mail(
            smtp_port,
            &address,
            &format!("<a href=\"http://{host}/confirm?user=7&amp;code=42\">Confirm</a>"),
        );
        // A newer message, whose address contains the first one.
        send_mail(smtp_port, &format!("not.{address}"), "<a href='http://localhost/'>Confirm</a>");
        Html("<p>Check your inbox</p>")
    };
    let form = async || {
        Html(
            "<form method=post><label>Email <input name=email></label><button>Sign up</button></form>",
        )
    };
    let confirm = async |uri: Uri| match uri.query() {
        Some("user=7&code=42") => "Account confirmed",
        _ => "Invalid link",
    };
    let server = Server::start(
        Router::new().route("/", get(form).post(sign_up)).route("/confirm", get(confirm)),
    );
    let project = Project::default().env("MAILPIT_URL", &mailpit.get_url(""));
    project.write_file("tdscript.toml", format!("base_url = {:?}", server.get_url("/")));
    let script = r#"import "std/mail" as mail;
        open("/"); find("Email field").fill("user+1@example.com"); find("Sign up button").click();
        let message = mail::wait_for_message("user+1@example.com", #{ subject: "Confirm" });
        assert_eq([message.from, message.to], ["shop@example.com", ["user+1@example.com"]]);
        assert_eq(mail::get_links(message).len(), 1);
        open(mail::get_links(message)[0]); assert("'Account confirmed' is visible");"#;
    project.run_script(script).assert_passed();
    project
        .run_script(r#"import "std/mail" as mail; mail::wait_for_message("user+1@example.com", #{ timeout: 200 });"#)
        .assert_failed_with("AssertionError", r#"to ["user+1@example.com"]: "Confirm your account" (read)"#);
}

#[test]
fn links_come_from_the_html_and_the_text() {
    let script = r#"import "std/mail" as mail;
        let html = `<link href="https://a.test/style.css"><A class=x
            HREF="https://a.test/?a=1&amp;b&#x3D;2">1</A><a href='http://a.test/2'></a><a href=http://a.test/3>3</a><a href="mailto:a@a.test"><a>`;
        let text = "See http://a.test/2 or (https://a.test/4). The http scheme.";
        assert_eq(mail::get_links(#{ html: html, text: text }),
            ["https://a.test/?a=1&b=2", "http://a.test/2", "http://a.test/3", "https://a.test/4"]);"#;
    Project::default().run_script(script).assert_passed();
}

#[test]
fn another_server_is_not_taken_for_mailpit() {
    let server = Server::start(Router::new());
    Project::default()
        .env("MAILPIT_URL", &server.get_url(""))
        .run_script(r#"import "std/mail" as mail; mail::wait_for_message("user@example.com");"#)
        .assert_failed_with("AssertionError", "did not respond as a Mailpit server (status 404)");
}
