//! Every image output masks a secret wherever it is painted, and nothing else.

use std::process::Command;

use tdscript::internals::secret::MASK_COLOR;

use super::{count_pixels, list_files};
use crate::support::{Project, ScriptedModel, Server};

const SECRET: &str = "Zq7wK9pLm3Xv8RtY";
/// The pages use this color only for the secret.
const MAGENTA: [u8; 3] = [255, 0, 255];
/// The pages use this color only for content that must stay visible.
const GREEN: [u8; 3] = [0, 160, 0];

/// Helpers for the pages, and a canvas with other text.
const PAGE_PREFIX: &str = r#"<style>
  body { font: bold 18px sans-serif } .secret { color: #f0f; font: inherit } p { margin: 4px 0 }
</style>
<canvas id=other width=120 height=24 style="position: fixed; right: 0; bottom: 0"></canvas>
<script>
  const draw = (canvas, text, fillStyle = '#f0f') => {
    Object.assign(canvas.getContext("2d"), { fillStyle, font: "bold 18px sans-serif" }).fillText(text, 0, 18);
    return canvas;
  };
  const append = (tag) => document.body.appendChild(Object.assign(document.createElement(tag), { width: 220, height: 24 }));
  const drawOffscreen = () => draw(new OffscreenCanvas(220, 24), "KEY");
  const drawDetached = () => draw(Object.assign(document.createElement("canvas"), { width: 220, height: 24 }), "KEY");
  draw(other, "Revenue", '#00a000');
</script>"#;

const SVG: &str = "<svg xmlns='http://www.w3.org/2000/svg' width='220' height='24'>\
    <text y='18' font-size='18' font-weight='bold' fill='magenta'>KEY</text></svg>";

const TEXT_PAGE: &str = r#"
<select size=3 class=secret><option style="color: #000">First<option>KEY<option style="color: #000">Last</select>
<p class=secret style="width: 60px; white-space: nowrap">a b c d e f g h i j k l m n o KEY</p>
<p class=secret style="width: 20px; height: 10px; margin-bottom: 70px">a b c KEY</p>
<p class=secret>Zq7wK9pLm3Xv8…</p>
<div class=secret style="display: flex"><div>Zq7wK9pL</div> <div>m3Xv8RtY</div></div>
<p class=secret data-key=KEY id=generated>:</p><style>#generated::after { content: attr(data-key) }</style>
<p><span id=host></span><input type=button class=secret value=KEY></p>
<iframe height=36 srcdoc="<p style='margin: 0; width: 9px; white-space: nowrap; color: #f0f'><b>a b c KEY"></iframe>
<script>host.attachShadow({ mode: "closed" }).innerHTML = "<b style='color: #f0f'>KEY</b>"</script>"#;

const CANVAS_PAGE: &str = r#"<script>
  draw(append("canvas"), "Key: KEY");
  append("canvas").getContext("2d").drawImage(drawDetached(), 0, 0);
  append("canvas").getContext("2d").drawImage(drawOffscreen(), 0, 0);
  draw(append("canvas").transferControlToOffscreen(), "KEY");
  append("canvas").getContext("bitmaprenderer").transferFromImageBitmap(drawOffscreen().transferToImageBitmap());
  append("canvas").getContext("2d").putImageData(drawDetached().getContext("2d").getImageData(0, 0, 220, 24), 0, 0);
  append("img").src = drawDetached().toDataURL();
  const image = append("img"), glyphs = append("canvas");
  window.ready = new Promise((resolve) => drawDetached().toBlob(resolve))
    .then((blob) => Object.assign(image, { src: URL.createObjectURL(blob) }).decode());
  for (const glyph of "KEY") draw(glyphs, glyph).getContext("2d").translate(13, 0);
  draw(append("div").attachShadow({ mode: "closed" }).appendChild(drawDetached()), "KEY");
</script>"#;

const IMAGE_PAGE: &str = r#"<img src=key.svg><img src="data:image/svg+xml,SVG">
<div style="height: 24px; background: url(key.svg?background)"></div>
<img src=other.svg><object data=key.svg></object>
<svg width=220 height=24><defs><text id=key y=18 fill=magenta>KEY</text></defs><use href=#key /></svg>
<script>
  append("img").src = "data:image/svg+xml;base64," + btoa("SVG".replace("wK9", "w<tspan>K</tspan>9"));
  append("img").src = URL.createObjectURL(new Blob(["SVG"], { type: "image/svg+xml" }));
  const copy = append("canvas"), source = Object.assign(new Image(), { src: "key.svg?canvas" });
  window.ready = source.decode().then(() => copy.getContext("2d").drawImage(source, 0, 0));
</script>"#;

const MOVING_PAGE: &str = r#"<p class=secret id=moved>KEY</p><p class=secret id=toggled></p>
<script>
  let frame = 0;
  (function render() {
    moved.style.translate = `${frame++ % 5 * 30}px`;
    toggled.textContent = frame % 2 ? "KEY" : "";
    requestAnimationFrame(render);
  })();
</script>"#;

fn expand_page(page: &str) -> String {
    format!("{PAGE_PREFIX}{page}").replace("SVG", SVG).replace("KEY", SECRET)
}

fn create_project(page: &str) -> Project {
    let project = Project::default().env("TOKEN", SECRET);
    project
        .write_file("tdscript.toml", "resolution = '480x400'\n")
        .write_file("key.svg", SVG.replace("KEY", SECRET))
        .write_file("other.svg", SVG.replace("KEY", "Logo").replace("magenta", "#00a000"))
        .write_page("page.html", &expand_page(page));
    project
}

/// Returns the number of pixels of `color` in each PNG file under the directories of `project`.
fn count_pixels_by_file(project: &Project, color: [u8; 3]) -> Vec<(String, usize)> {
    let paths = list_files(project.root()).into_iter();
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "png"));
    paths
        .map(|path| {
            (path.display().to_string(), count_pixels(color, &std::fs::read(path).unwrap()))
        })
        .collect()
}

/// Asserts that a screenshot, a baseline, `inspect` and the failure screenshot mask the secret in
/// `page`, and show as much other content as a screenshot without secrets.
#[track_caller]
fn check_masked(page: &str) {
    let project = create_project(page);
    let server = Server::serve_directory(project.root());
    let open = format!(r#"open({:?}); js("window.ready");"#, server.get_url("/page.html"));
    project.run_script(&format!(r#"{open} screenshot("a");"#)).assert_passed();
    assert!(count_pixels_by_file(&project, MAGENTA)[0].1 > 100);
    let green_count = count_pixels_by_file(&project, GREEN)[0].1;
    assert!(green_count > 100);

    let steps = r#"screenshot("a"); inspect(); assert(false, "the end");"#;
    let baseline_step = if page == MOVING_PAGE { "" } else { r#"assert_screenshot("b");"# };
    project.write_file("test.rhai", format!(r#"secret("TOKEN"); {open} {baseline_step} {steps}"#));
    project.run(&["--update"]).assert_failed_with("AssertionError", "the end");
    let counts = count_pixels_by_file(&project, MAGENTA);
    assert!(counts.len() >= 3 && counts.iter().all(|(_, count)| *count == 0), "{counts:?}");
    let mut counts = count_pixels_by_file(&project, GREEN);
    counts.retain(|(path, _)| !path.ends_with("numbered.png"));
    assert!(counts.iter().all(|(_, count)| *count == green_count), "{green_count} {counts:?}");
}

#[test]
fn text_is_masked_where_it_is_painted() {
    check_masked(TEXT_PAGE);
}

#[test]
fn canvases_that_show_a_secret_are_masked() {
    check_masked(CANVAS_PAGE);
}

#[test]
fn svg_images_that_show_a_secret_are_masked() {
    check_masked(IMAGE_PAGE);
}

#[test]
fn text_that_moves_in_every_frame_is_masked() {
    check_masked(MOVING_PAGE);
}

#[test]
fn canvas_of_a_worker_is_masked() {
    check_masked(
        r#"<script>
        const canvas = append("canvas").transferControlToOffscreen();
        const source = `onmessage = ({ data }) => { (${draw})(data, "KEY"); requestAnimationFrame(() => requestAnimationFrame(() => postMessage(0))) }`;
        const worker = new Worker(URL.createObjectURL(new Blob([source])));
        window.ready = new Promise((resolve) => worker.onmessage = () => resolve());
        worker.postMessage(canvas, [canvas]);
        </script>"#,
    );
}

#[test]
fn screenshot_fails_while_a_secret_is_animated() {
    let page = "<p class=secret style='animation: slide 600s'>KEY</p>\
        <style>@keyframes slide { to { translate: 0 300px } }</style>";
    let project = create_project(page);
    let script = r#"options(#{ app_profile: #{ settle: #{ max_wait: 200 } } });
        secret("TOKEN"); open("page.html"); screenshot("a");"#;
    project.run_script(script).assert_failed_with("AppError", "secret at an unknown position");
    assert_eq!(count_pixels_by_file(&project, MAGENTA), []);
}

#[test]
fn model_request_and_cache_entry_mask_a_canvas() {
    let page = "<p>Hello</p><input type=password aria-label=Code>\
        <script>draw(append('canvas'), 'KEY')</script>";
    let model =
        ScriptedModel::start(|request| crate::model::build_verdict_response(request, "Hello"));
    let is_magenta = |pixel: &image::Rgb<u8>| pixel[0] > 200 && pixel[1] < 60 && pixel[2] > 200;
    let steps = r#"open("page.html"); assert("it looks nice");"#;
    for (script, is_known_to_model_call) in [
        (format!(r#"secret("TOKEN"); {steps}"#), true),
        (format!(r#"{steps} find("Code field").fill(env("TOKEN"));"#), false),
    ] {
        let project = model.configure_project(create_project(page));
        project.run_script(&script).assert_passed();
        let request_image = &model.take_requests()[0].decode_images()[0];
        assert_eq!(request_image.pixels().any(is_magenta), !is_known_to_model_call);
        let paths = list_files(&project.get_path(".tdscript/cache"));
        let entries =
            paths.iter().flat_map(|path| tdscript::internals::cache::CacheStore::read_entry(path));
        let images: Vec<_> = entries.map(|entry| entry.decode_screenshot().unwrap()).collect();
        assert!(images.len() == 1 && !images[0].pixels().any(is_magenta));
    }
}

#[test]
fn password_of_another_test_is_redacted_from_text_but_not_masked_in_a_baseline() {
    let project = create_project("<p>Try blueberries or plum42</p><input type=password>");
    let script = r#"before_each { open("page.html"); }
        test "types" { css("input").fill("blue" + "berries").fill("plum" + "42"); }
        test "shows" { print(css("p").text()); assert_screenshot("a"); }"#;
    project.write_file("test.rhai", script);
    project.run(&["--update", "--workers", "1"]).assert_output_contains("Try **** or plum42");
    project.run(&["--grep", "shows"]).assert_passed();
    let baseline = std::fs::read(project.get_path("baselines/test/a-linux-480x400.png")).unwrap();
    assert!(count_pixels(MASK_COLOR, &baseline) < 1000);
}

#[test]
fn baseline_with_wider_masks_matches_until_other_content_changes() {
    let build_page = |heading: &str| {
        format!(
            "<h1>{heading}</h1><p style='width: 40px'>KEY<p style='width: 40px; margin-left: 90px'>KEY"
        )
    };
    let project = create_project(&build_page("Keys"));
    project.write_file(
        "test.rhai",
        r#"secret("TOKEN"); open("page.html"); assert_screenshot("a", #{ timeout: 0 });"#,
    );
    project.run(&["--update"]).assert_passed();
    // Version 0.1.0 estimated the overflow of a word, on both sides of its element.
    let path = project.get_path("baselines/test/a-linux-480x400.png");
    let mut baseline = image::open(&path).unwrap().into_rgb8();
    for y in 0..baseline.height() {
        if (96..136).all(|x| baseline[(x, y)].0 == MASK_COLOR) {
            (0..400).for_each(|x| baseline[(x, y)].0 = MASK_COLOR);
        }
    }
    baseline.save(&path).unwrap();
    project.run(&[]).assert_passed();
    project.write_page("page.html", &expand_page(&build_page("Locks")));
    project.run(&[]).assert_failed_with("AssertionError", "differs from its baseline");
}

#[test]
fn password_in_base_url_is_in_no_report() {
    let project = create_project("<p>Hello</p>");
    let server = Server::serve_directory(project.root());
    let base_url = server.get_url("/").replace("://", "://ada:t0p%2Fsecret@");
    project.write_file("tdscript.toml", format!("base_url = '{base_url}'"));
    let run = project.run_script(
        r#"open("page.html"); print("t0p" + "/secret"); find("Nothing", #{ timeout: 0 }).click();"#,
    );
    let output = format!("{}{}", run.assert_exit_code(1).get_output(), run.json);
    assert!(!output.contains("t0p%2Fsecret") && !output.contains("t0p/secret"), "{output}");
}

#[test]
fn secret_in_a_terminal_is_masked_and_other_lines_are_legible() {
    let project = Project::default().env("TOKEN", "Il1O0qg5S8BzZ2rn");
    let script = r#"options(#{ resolution: "640x240" });
        launch("xterm -geometry 50x8 -e sh");
        type(`echo key ${secret("TOKEN")}; echo; expr 6000 + 42` + "\n");
        assert("'6042' is visible", #{ timeout: 30000 }); screenshot("a");
        assert("'6043' is visible", #{ timeout: 0 });"#;
    let run = project.run_script(script);
    assert!(!run.assert_output_contains("OCR read:").get_output().contains("zZ2"));
    for path in [".tdscript/screenshots/test/a.png", ".tdscript/results/test/failure.png"] {
        let image = image::open(project.get_path(path)).unwrap();
        let enlarged = project.get_path("enlarged.png");
        image.resize(1920, 720, image::imageops::FilterType::Triangle).save(&enlarged).unwrap();
        let output = Command::new("tesseract").arg(enlarged).args(["-", "--psm", "6"]).output();
        let text = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(text.contains("6042") && !text.contains("key"), "{path}: {text}");
    }
}
