//! Times the cache and the pixel routines, each against a baseline. Requires `scripts/setup`.

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use image::RgbImage;
use image::imageops::grayscale;
use imageproc::template_matching::{MatchTemplateMethod, match_template};
use tdscript::Deadline;
use tdscript::Runner;
use tdscript::error::Result;
use tdscript::event::{ResolutionSource, RunResult};
use tdscript::geometry::{Rect, Size};
use tdscript::internals::cache::{
    CacheKey, CacheStore, CacheTransaction, QueryKind, QueryResponse, QueryScreenshot, Thresholds,
    TreeFingerprint,
};
use tdscript::internals::secret::Secrets;
use tdscript::internals::vision::{self, ImageComparison};
use tdscript::model::{Completion, Model, Part, Request};
use tdscript::tree::Tree;

const PAGES: [(&str, &str); 2] =
    [("login", "Login with Google"), ("cards", "Collapsable Card Example")];

/// Selects the line with the page's target, and accepts every assertion.
struct ScriptedModel;

impl Model for ScriptedModel {
    fn complete(&self, request: &Request, _: &Deadline) -> Result<Completion> {
        let Part::Text(list) = &request.parts[0] else { unreachable!("the list comes first") };
        let line = list.lines().find(|line| PAGES.iter().any(|(_, target)| line.contains(target)));
        let number = &line.expect("the target is listed").split(']').next().unwrap()[1..];
        let text = format!(r#"{{"elements": [{number}], "evidence": [{number}], "holds": true}}"#);
        Ok(Completion { text, ..Completion::default() })
    }
}

fn main() {
    let directory = tempfile::tempdir().unwrap();
    for (page, target) in PAGES {
        bench_steps(directory.path(), page, target);
    }
    let [login, cards] = PAGES.map(|(page, _)| {
        vision::read_image(
            &directory.path().join(format!(".tdscript/screenshots/{page}/screen.png")),
        )
        .unwrap()
    });
    bench_pixels(&login, &cards);
    bench_lookup(directory.path());
}

fn bench_steps(directory: &Path, page: &str, target: &str) {
    let app = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("target/components/node_modules/startbootstrap-sb-admin-2");
    // A key press before each step invalidates the previous step's snapshot.
    let script = format!(
        r#"options(#{{ web_server: #{{ dir: {app:?} }}, browser_args: "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" }});
        open("/{page}.html"); screenshot("screen");
        for round in 0..parse_int(env("ROUNDS")) {{
            press("shift"); find("{target}");
            press("shift"); find("the nicest thing");
            press("shift"); assert("it looks nice");
        }}"#
    );
    let run = |rounds: &str| {
        let variables = std::env::vars().chain([("ROUNDS".into(), rounds.into())]);
        let mut runner = Runner::new(directory, variables).model("scripted", ScriptedModel);
        let result = runner.run_text(&format!("{page}.rhai"), &script).unwrap();
        assert!(result.passed(), "{:?}", result.tests[0].failure());
        result
    };
    run("2");
    let result = run("31");
    assert_eq!(result.model_calls(), 0);
    let (local, cached) = (
        get_median_step_ms(&result, "find", ResolutionSource::Local),
        get_median_step_ms(&result, "find", ResolutionSource::Cache),
    );
    println!("{page}: find {local:.2} ms locally, {cached:.2} ms by tree ({:+.2})", cached - local);
    let (screenshot, verdict) = (
        measure_screenshot_ms(&app, page),
        get_median_step_ms(&result, "assert", ResolutionSource::Cache),
    );
    println!(
        "{page}: a screenshot {screenshot:.1} ms, a cached verdict {verdict:.1} ms ({:+.1})",
        verdict - screenshot
    );
}

fn get_median_step_ms(result: &RunResult, action: &str, source: ResolutionSource) -> f64 {
    let steps = result.tests[0].attempts[0].steps.iter();
    compute_median(
        steps
            .filter(|step| step.action == action && step.resolution_source == source)
            .map(|step| step.duration_ms),
    )
}

/// Times the driver's screenshot alone, without step overhead.
fn measure_screenshot_ms(app: &Path, page: &str) -> f64 {
    use tdscript::internals::browser::{Browser, LaunchOptions};
    let mut options = tdscript::Options::default();
    options.browser.browser_args.push("--host-resolver-rules=MAP * ~NOTFOUND".into());
    let deadline = Deadline::new(std::time::Duration::from_secs(60), Default::default());
    let limits = tdscript::driver::Limits { deadline: &deadline, wait: &options.wait };
    let browser = Browser::launch(
        &LaunchOptions::new(&options.browser, &std::env::vars().collect()).unwrap(),
    )
    .unwrap();
    let blank = browser.new_page(&options.browser, None, &deadline).unwrap();
    let mut driver = blank.into_driver(tdscript::event::Emitter::new(Secrets::default(), drop));
    let url = url::Url::from_file_path(app.join(format!("{page}.html"))).unwrap();
    driver.page().unwrap().navigate(&url, limits).unwrap();
    measure_median_ms(31, || driver.screenshot(limits).unwrap())
}

fn bench_pixels(image: &RgbImage, other_page: &RgbImage) {
    let mut changed_digit = image.clone();
    vision::fill_rect(&mut changed_digit, Rect::new(600.0, 300.0, 8.0, 12.0), [0; 3]);
    for (name, compared) in [
        ("the same", &image.clone()),
        ("one digit apart", &changed_digit),
        ("another page", other_page),
    ] {
        let duration_ms = measure_median_ms(101, || {
            ImageComparison::new(image, compared).unwrap().measure_difference()
        });
        println!("comparing two frames, {name}: {duration_ms:.2} ms");
    }
    let template = vision::crop_image(image, Rect::new(860.0, 400.0, 100.0, 40.0)).unwrap();
    let search_ms = measure_median_ms(11, || vision::match_template(image, &template, 0.9));
    let (frame, template) = (grayscale(image), grayscale(&template));
    let imageproc_ms = measure_median_ms(1, || {
        match_template(&frame, &template, MatchTemplateMethod::CrossCorrelationNormalized)
    });
    println!(
        "searching for 100x40: {search_ms:.0} ms, imageproc {imageproc_ms:.0} ms ({:.0}x)",
        imageproc_ms / search_ms
    );
}

fn bench_lookup(directory: &Path) {
    let (secrets, resolution) = (Secrets::default(), Size { width: 64, height: 64 });
    let fingerprint = TreeFingerprint::new(
        Arc::new(Tree::new(Vec::new(), resolution).unwrap()),
        None,
        &[],
        "",
        &secrets,
    );
    let screenshot = QueryScreenshot::new(&fingerprint, &RgbImage::new(64, 64), &[]);
    for count in [100, 10_000] {
        let mut transaction = CacheTransaction::default();
        let open_bucket = |transaction: &CacheTransaction, number: usize| {
            let (phrase, options, os) = (number.to_string(), ().into(), String::new());
            let key = CacheKey { kind: QueryKind::Assert, phrase, options, os, resolution };
            transaction.open_bucket(
                CacheStore::new(directory.join(count.to_string())),
                None,
                key,
                Thresholds::default(),
                false,
            )
        };
        for number in 0..count {
            transaction
                .queue_response(
                    &open_bucket(&transaction, number),
                    &QueryResponse::default(),
                    &fingerprint,
                    &screenshot,
                )
                .unwrap();
        }
        transaction.commit(&secrets).unwrap();
        let mut numbers = (0..).map(|round| round * 37 % count);
        let duration_ms = measure_median_ms(1001, || {
            assert!(
                open_bucket(&transaction, numbers.next().unwrap())
                    .lookup(&fingerprint, &screenshot)
                    .is_ok()
            )
        });
        println!("looking up among {count} entries: {duration_ms:.3} ms");
    }
}

fn measure_median_ms<T>(rounds: usize, mut operation: impl FnMut() -> T) -> f64 {
    compute_median((0..rounds).map(|_| {
        let start_time = Instant::now();
        black_box(operation());
        start_time.elapsed().as_secs_f64() * 1000.0
    }))
}

fn compute_median(durations: impl Iterator<Item = f64>) -> f64 {
    let mut durations: Vec<_> = durations.collect();
    durations.sort_by(f64::total_cmp);
    durations[durations.len() / 2]
}
