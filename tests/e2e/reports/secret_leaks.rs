//! With every recorder enabled, no artifact contains a secret, as text or as pixels.

use std::process::Command;

use axum::Router;
use axum::extract::RawQuery;
use axum::response::Html;
use axum::routing::{any, get};

use super::{count_pixels, create_project, list_files, read_zip_entries};
use crate::support::{Project, Server};

/// The middle is unchanged by every encoding except Base64, whose three alignments are listed too.
const CANARY: &str = "a&b <canary8f3a1c77> é";
const CANARY_FRAGMENTS: [&str; 4] = ["canary8f3a", "YW5hcnk4ZjNh", "bmFyeThmM2Ex", "YXJ5OGYzYTFj"];
/// The page uses this color only for the secret.
const MAGENTA: [u8; 3] = [255, 0, 255];

const PAGE: &str = r#"<!doctype html><meta charset=utf-8>
<style>
  .secret { color: #f0f; font: bold 22px sans-serif; width: 380px; height: 30px }
  .slides { animation: slide .3s infinite alternate } @keyframes slide { to { translate: 0 60px } }
</style>
<input aria-label=Key class=secret><button>Send</button><button>Flicker</button><button>Slide</button>
<div id=echo class=secret></div><div id=extra class=secret></div>
<canvas width=380 height=30></canvas><iframe height=50 width=380 srcdoc="<meta charset=utf-8>"></iframe>
<script>
  const [field, send, flicker, slide] = document.querySelectorAll("input, button");
  let timer;
  send.onclick = () => {
    const key = field.value, bytes = String.fromCharCode(...new TextEncoder().encode("ada:" + key));
    echo.append(key.slice(0, 8), document.createElement("b"), key.slice(8));
    echo.title = document.title = key;
    frames[0].document.body.append(Object.assign(document.createElement("b"), { textContent: key, style: "color: #f0f" }));
    Object.assign(document.querySelector("canvas").getContext("2d"), { fillStyle: '#f0f', font: "bold 22px sans-serif" }).fillText(key, 0, 22);
    console.error("sent", key);
    console.warn(escape(key));
    document.cookie = "key=" + btoa(bytes);
    history.pushState(0, "", "?key=" + encodeURIComponent(key));
    const headers = { Authorization: "Basic " + btoa(bytes), "X-Key": btoa(bytes), "X-Plain": escape(key) };
    fetch("/echo?" + new URLSearchParams({ key }), { method: "POST", headers, body: JSON.stringify({ key }) });
    fetch("/gone/" + key);
  };
  flicker.onclick = () => { timer = setInterval(() => extra.textContent = extra.textContent ? "" : field.value, 23) };
  slide.onclick = () => { clearInterval(timer); extra.textContent = field.value; extra.classList.toggle("slides") };
</script>"#;

const ALL_RECORDERS_OPTIONS: &str =
    r#"options(#{ dashcam: true, auto_screenshots: true, trace: "on", preview: "ide" });"#;

/// Runs a failing `script`, and returns the name and content of every artifact and ZIP entry.
fn collect_artifacts(project: &Project, script: &str) -> Vec<(String, Vec<u8>)> {
    let echo = |RawQuery(query): RawQuery| async move {
        let query = query.unwrap_or_default();
        let (_, key) = url::form_urlencoded::parse(query.as_bytes()).next().unwrap();
        ([("x-query", query.clone())], Html(key.replace('&', "&amp;").replace('<', "&lt;")))
    };
    let server = Server::start(Router::new().route("/", get(Html(PAGE))).route("/echo", any(echo)));
    project.write_file("a.rhai", format!("{ALL_RECORDERS_OPTIONS}\n{script}"));
    let base_url_option = format!("base_url={}", server.get_url("/"));
    let run = project.run(&[
        "--html",
        "out",
        "--junit",
        "out/a.xml",
        "--shard",
        "1/1",
        "--set",
        &base_url_option,
    ]);
    run.assert_failed_with("AssertionError", "the end");
    let mut artifacts = vec![
        ("output".into(), run.get_output().into()),
        ("json".into(), run.json.to_string().into()),
    ];
    let frames = project.get_path("out/frame-%04d.png");
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .arg("-i")
        .arg(project.get_path(".tdscript/results/a/dashcam.webm"))
        .args(["-vsync", "vfr"]);
    assert!(ffmpeg.arg(frames).output().unwrap().status.success());
    for path in
        [".tdscript", "out"].iter().flat_map(|directory| list_files(&project.get_path(directory)))
    {
        if path.extension().is_some_and(|extension| extension == "zip") {
            artifacts.extend(read_zip_entries(&path));
        }
        artifacts.push((path.display().to_string(), std::fs::read(path).unwrap()));
    }
    artifacts.sort_by(|left, right| left.1.cmp(&right.1));
    artifacts
}

/// Returns the artifacts that contain the canary as text, and those that contain it as pixels.
fn find_leaks(artifacts: &[(String, Vec<u8>)]) -> (Vec<&str>, Vec<&str>) {
    let text_leaks = artifacts.iter().filter(|(name, bytes)| {
        let text = format!("{name}{}", String::from_utf8_lossy(bytes));
        CANARY_FRAGMENTS.iter().any(|fragment| text.contains(fragment))
    });
    let distinct =
        artifacts.chunk_by(|left, right| left.1 == right.1).map(|duplicates| &duplicates[0]);
    let pixel_leaks = distinct.filter(|(_, bytes)| {
        image::guess_format(bytes).is_ok() && count_pixels(MAGENTA, bytes) > 0
    });
    (text_leaks.map(|(name, _)| &**name).collect(), pixel_leaks.map(|(name, _)| &**name).collect())
}

#[test]
fn secret_is_in_no_artifact_when_echoed_sent_drawn_animated_and_toggled() {
    let script = r#"let key = secret("KEY");
        open("/"); find("Key field").fill(key); find("Send button").click(); step(key, || print(key));
        for name in ["Flicker", "Slide"] { find(`${name} button`).click(); wait(100); wait(100); }
        find("Slide button").click(); assert(false, `the end of ${key}`);"#;
    let artifacts = collect_artifacts(
        &create_project().env("KEY", CANARY).env("GITHUB_ACTIONS", "true"),
        script,
    );
    assert_eq!(find_leaks(&artifacts), (vec![], vec![]));
    let has_artifact = |suffix: &str| artifacts.iter().any(|(name, _)| name.ends_with(suffix));
    assert!(
        has_artifact("failure.png")
            && has_artifact("send-button.png")
            && has_artifact("trace.network")
            && has_artifact("0002.png")
    );
}

/// Also a positive control for `find_leaks`.
#[test]
fn text_is_redacted_once_typed_into_a_password_field() {
    let display_steps =
        r#"open("/"); find("Key field").fill(env("KEY")); find("Send button").click(); wait(200);"#;
    let password_steps = r#"js("document.body.innerHTML = '<input type=password>'"); css("input").fill(env("KEY"));"#;
    let project = create_project().env("KEY", CANARY);
    let unredacted =
        collect_artifacts(&project, &format!(r#"{display_steps} assert(false, "the end");"#));
    let (text_leaks, pixel_leaks) = find_leaks(&unredacted);
    assert!(
        text_leaks.contains(&"trace.network")
            && pixel_leaks.iter().any(|name| name.ends_with(".jpeg"))
    );

    let project = super::create_project().env("KEY", CANARY);
    let mut redacted = collect_artifacts(
        &project,
        &format!(r#"{display_steps} {password_steps} assert(false, "the end");"#),
    );
    // Terminal output that preceded the password's registration cannot be redacted.
    redacted.retain(|(name, _)| name != "output");
    assert_eq!(find_leaks(&redacted), (vec![], vec![]));
}
