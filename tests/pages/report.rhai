import "helpers" as page;

options(#{ web_server: #{ dir: "suite" }, resolution: "1280x720" });

fn open_test(report, name) {
    open(`/${report}/index.html`);
    find("Search tests field").fill(name);
    css("nav a").click();
}

test "each step shows the screen that it ran on" {
    open_test("full", "fails late");
    page::assert_screen("blue", "Screen at the failure");
    for step in [
        [1, "red", "The end of step 1: open"],
        [3, "red", "The start of step 3: click Lime button"],
        [4, "lime", "step 4: assert"],
        [6, "lime", "Screen before this step"],
        [7, "blue", "Screen at the failure"],
    ] {
        page::select_step(step[0]);
        page::assert_screen(step[1], step[2]);
    }
    open_test("full", "passes");
    page::assert_screen("lime", "Screen at the end of the test");
    page::select_step(3);
    page::assert_screen("red", "step 3: click");
}

test "each soft failure shows its own screen, and fails its step group" {
    open_test("full", "fails softly");
    page::assert_screen("lime", "Screen at the failure");
    find("'Step 8' button").click();
    page::assert_screen("blue", "Screen at the failure");
    assert_eq(page::list_steps(), [
        "open: passed", "step: failed", "find: passed", "click: passed", "assert: failed", "find: passed",
        "click: passed", "assert_eq: failed", "find: passed", "click: passed",
    ]);
}

test "a locator without an element fails unless the script checks it" {
    open_test("full", "misses an element");
    assert_eq(page::list_steps(), ["open: passed", "find: not found", "find: failed", "click: failed"]);
    open_test("full", "never checks");
    assert_eq(page::list_steps(), ["open: passed", "find: failed", "find: passed", "click: passed"]);
    page::assert_screen("red", "Screen at the failure");
}

test "a throw has a row, and an app error fails the action that caused it" {
    open_test("full", "throws");
    assert_eq(page::list_steps(), ["open: passed", "assert: failed", "find: passed", "click: passed", "error: failed"]);
    page::assert_screen("blue", "Screen at the failure");
    open_test("full", "crashes the app");
    assert_eq(page::list_steps(), ["open: passed", "find: passed", "click: failed", "find: passed", "click: passed"]);
    page::assert_screen("red", "Screen before this step");
}

test "a link opens the same test in another run, or a notice" {
    let open_link = |name| {
        open_test("full", name);
        open("/plain/index.html" + css("nav a").attr("href"));
    };
    open_link.call("fails softly");
    assert_eq(css("main h2").text(), "fails softly");
    open_link.call("throws");
    page::assert_contains("#notices", "The linked test is not in this run: suite/steps.rhai › throws");
    assert_eq(css_all("main h2").len(), 0);
    open("/full/index.html#2");
    page::assert_contains("#notices", "The linked test is not in this run");
}

test "a failing call on a long line is in view" {
    open_test("full", "long line");
    assert_eq(css("mark").text(), `assert_eq("left", "right")`);
    assert(page::is_in_view("mark"));
}

test "a visual failure shows its three images side by side" {
    open_test("full", "looks different");
    assert_eq(css_all("section.failed figcaption").map(|label| label.text()), ["expected", "actual", "diff"]);
    let images = css_all("section.failed img");
    assert_eq([page::get_color("section.failed [alt*=expected]"), page::get_color("section.failed [alt*=actual]")], ["red", "blue"]);
    assert(images[0].y == images[2].y && images[0].x < images[1].x && images[1].x < images[2].x);
    page::assert_contains("section.failed", "Baseline: baselines/");
    assert(!css("section.failed").text().contains(".tdscript"));
}

test "the search matches an error's name, and a reload keeps the view" {
    open("/full/index.html");
    find("'8 failed' button").click();
    find("Search tests field").fill("ElementNotFoundError");
    let expected = ["misses an element: failed", "never checks an element: failed"];
    assert_eq(page::list_tests(), expected);
    css_all("nav a")[1].click();
    page::select_step(4);
    reload();
    assert_eq(page::list_tests(), expected);
    assert_eq(find("Search tests field").value(), "ElementNotFoundError");
    assert_eq(css("#filters [aria-pressed=true]").text(), "8 failed");
    page::assert_screen("red", "step 4: click");
    find("Search tests field").fill("AssertionError");
    assert_eq(page::list_tests().len(), 4);
}

test "a narrow window keeps the screen in view" {
    set_viewport(400, 700);
    open_test("full", "fails softly");
    assert(page::is_in_view("img.screen") && page::is_in_view("#play"));
    page::select_step(10);
    page::assert_screen("blue", "step 10: click");
    assert(page::is_in_view("img.screen") && page::is_in_view("li.current summary"));
    assert_eq(js("document.documentElement.scrollWidth"), 400);
}

test "a signed-in test has a video, also of a wait" {
    for name in ["times out", "signed_in waits"] {
        open_test("plain", name);
        css("input[type=range]").fill(0);
        page::assert_screen("red", "Video frame 1 of");
    }
    page::select_step(4);
    page::assert_screen("red", "Screen during this step");
}

test "without step screenshots, a failure has its screen and any other is named" {
    open_test("plain", "fails softly");
    page::assert_screen("lime", "Screen at the failure");
    page::select_step(1);
    assert("'No screen was captured for step 1' is visible");
    page::assert_contains("#caption", "This is a later one");
    open_test("plain", "has a long line");
    page::assert_contains("#no-video", "No frame was captured before the failure");
}

test "the merged shards of version 1 open" {
    open("/v1/index.html");
    assert_eq(page::list_tests(), ["fails: failed", "passes: passed", "is skipped: skipped"]);
    assert_eq(page::list_steps(), ["open: passed", "assert: failed"]);
    assert("'before the failure' is visible");
}
