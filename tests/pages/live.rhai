import "helpers" as page;

// The tests share one `tdscript watch`, and each starts from the previous one's files.
options(#{ serial: true, web_server: #{ dir: "." }, resolution: "1280x720", assert_timeout: 15000, find_timeout: 15000 });

fn save_file(name, text) {
    exec(`printf %s "$2" > "watched/$1"`, #{ args: [name, text] });
}

fn count_runs() {
    parse_int(exec("wc -l < watched/runs.log"))
}

fn wait_for_tests(expected) {
    page::wait_for_value(|| page::list_tests(), expected);
}

before_each {
    open(env("LIVE_URL"));
    assert("'Watching for changes' is visible");
}

test "every test has its true state, and the failure is first" {
    assert_eq(title(), "1 failed, 6 passed, 1 skipped · tdscript");
    assert_eq(css("#filters .all").text(), "All 8");
    assert_eq(page::list_tests(), [
        "one: failed", "two: passed", "three: skipped", "four: passed", "five: passed", "six: passed",
        "seven: passed", "eight: passed",
    ]);
    page::assert_contains("nav .message", "the values differ");
    assert_eq(css("nav .location").text(), "eight.rhai:4");
}

test "a failed assert_eq has its own step and line" {
    page::assert_contains("li.current", "L4");
    assert_eq(page::list_steps(), ["exec: passed", "wait: passed", "assert_eq: failed"]);
    assert_eq(css("mark").text(), `assert_eq("<b>left</b>", "right")`);
}

test "a button runs one test again, also in a frame, and another site cannot" {
    options(#{ ignore_app_errors: ["*/run/all*"] });
    let initial_count = count_runs();
    open("/colors.html");
    let url = env("LIVE_URL");
    let results = js(`url => Promise.allSettled([
        fetch(url, { method: "POST", mode: "no-cors" }),
        fetch(url, { method: "POST", headers: { "X-Requested-With": "tdscript" } }),
    ]).then(results => results.map(result => result.status))`, url + "run/all");
    assert_eq(results, ["fulfilled", "rejected"]);
    for headers in [#{}, #{ "X-Requested-With": "tdscript", "Sec-Fetch-Site": "cross-site" }] {
        assert_eq(http("POST", url + "run/all", #{ headers: headers }).status, 403);
    }

    js(`src => document.body.replaceChildren(Object.assign(document.createElement("iframe"),
        { src, width: 1200, height: 650, sandbox: "allow-scripts allow-same-origin" }))`, url);
    find("'Run failed' button").click();
    page::wait_for_value(|| count_runs(), initial_count + 1);
    find("'Run five' button").click();
    page::wait_for_value(|| count_runs(), initial_count + 2);
    assert("'Watching for changes' is visible");
    assert("the 'All 8' button is visible");
    assert("the '1 failed' button is visible");
    assert_eq(count_runs(), initial_count + 2);
}

test "a syntax error replaces the file's results" {
    save_file("eight.rhai", "test \"one\" {\n    let = 1;\n}");
    wait_for_tests(["eight: failed"]);
    page::assert_contains("section.failed", "Syntax error");
    assert_eq(css("nav .location").text(), "eight.rhai:2");
}

test "a renamed test and a deleted file leave no entry" {
    save_file("eight.rhai", `test "kept" { print(1); } test "old" { print(2); }`);
    wait_for_tests(["kept: passed", "old: passed"]);
    save_file("eight.rhai", `test "kept" { print(1); } test "new" { print(2); }`);
    save_file("other.rhai", `test "other" { print(3); }`);
    wait_for_tests(["kept: passed", "new: passed", "other: passed"]);
    exec("rm watched/eight.rhai");
    wait_for_tests(["other: passed"]);
}

test "invalid settings leave no test passed" {
    save_file("tdscript.toml", "retrys = 1");
    page::assert_contains("section.failed", "retrys");
    assert_eq(page::list_tests(), ["other: not run"]);
    save_file("tdscript.toml", "resolution = '400x300'");
    wait_for_tests(["other: passed"]);
    assert_eq(css_all("section.failed").len(), 0);
}

test "a signed-in test shows the current screen during a wait, and the screen of any step" {
    let build_script = |ending| `test "other" {
        open("../colors.html");
        find("Password field").fill("correct horse");
        find("Lime button").click();
        js("void setTimeout(() => paint('blue'), 1000)");
        ${ending}
    }`;
    save_file("other.rhai", build_script.call("wait(600000);"));
    page::assert_screen("blue", "during step 7: wait");
    assert_eq(page::list_steps()[6], "wait: running");
    page::select_step(5);
    page::assert_screen("red", "The start of step 5: click");
    find("'Follow the test' button").click();
    page::assert_screen("blue", "Latest screen");

    save_file("other.rhai", build_script.call(""));
    wait_for_tests(["other: passed"]);
    page::select_step(6);
    page::assert_screen("lime", "The start of step 6: js");
}
