//! Against llama-server with a very small model: the wire format works, and failures are clean.

use crate::support::{Project, Run};

/// Waits for the server to load its model, opens a small shop, and runs `steps`.
fn run_steps(steps: &str) -> Run {
    let api_root = std::env::var("REAL_MODEL_ROOT").expect("scripts/real-model sets it");
    let health_url = api_root.replace("/v1", "/health");
    let project = Project::default().env("TD_MODEL", "smolvlm").env("TD_API_ROOT", &api_root);
    let button = "<button onclick=\"this.outerHTML = 'Paid'\">Pay now</button>";
    project.write_page("page.html", &format!("<h1>Shop</h1><p>Total: $12.50</p>{button}"));
    let run = project.run_script(&format!(
        r#"
        options(#{{ local: false, cache: false, ai: #{{ temperature: 0, top: #{{ k: 20 }} }} }});
        for attempt in 0..120 {{
            try {{ if http("GET", "{health_url}").status == 200 {{ break; }} }} catch {{}}
            wait(500);
        }}
        open("page.html");
        {steps}"#
    ));
    println!("{}", run.get_output());
    run
}

#[test]
#[ignore = "run by scripts/real-model"]
fn task_ends_in_success_or_a_clean_error_within_its_limits() {
    let run = run_steps(
        r#"
        options(#{ model_timeout: 240000, resolution: "512x384" });
        let limits = #{ max_steps: 3, tries: 2, max_execution_time: 240000 };
        try { print(`success ${ai("Pay the total", limits).tier}`); } catch (e) {
            assert(e.name == "AIError" && e.tries <= 2 && e.duration < 245000, e.message);
            print(`failure ${e.cause.message}`);
        }"#,
    );
    // Each of the three plans and two verdicts may be requested twice.
    assert!(matches!(run.assert_passed().json["model_calls"].as_u64(), Some(1..=10)));
    assert!(run.json["output_tokens"].as_u64() > Some(0) && !run.stdout.contains("HTTP"));
}

#[test]
#[ignore = "run by scripts/real-model"]
fn find_assert_and_extract_get_usable_responses() {
    let run = run_steps(
        r#"
        for query in [
            || find("the button for paying", #{ timeout: 0 }).found(),
            || holds("this is a shop"),
            || extract("the total", #{ timeout: 0, schema: "number" }),
        ] {
            try { print(`result ${query.call()}`); } catch (e) { print(`${e.name} ${e.message}`); }
        }"#,
    );
    run.assert_passed();
    assert!(
        run.json["model_calls"].as_u64() >= Some(3) && run.json["input_tokens"].as_u64() > Some(0)
    );
    // The model may be wrong, or name an element that is not there. The server must never reject a request.
    assert!(run.stdout.contains("result ") && !run.stdout.contains("HTTP"), "{}", run.get_output());
}
