//! Visibility rules, and snapshot updates after the page changes.

use crate::support::{check_fails, check_passes};

#[test]
fn visibility_accounts_for_styles_and_clipping() {
    let hidden = [
        "<p style='opacity: 0'>{}</p>",
        "<div style='display: none'><p>{}</p></div>",
        "<p style='visibility: hidden'>{}</p>",
        "<details><summary>More</summary>{}</details>",
        "<details><summary>More</summary><p>{}</p></details>",
        "<div style='height: 0; overflow: hidden'><p>{}</p></div>",
        "<div style='height: 20px; overflow: hidden'><p style='margin-top: 40px'>{}</p></div>",
        "<p style='position: absolute; left: -9999px'>{}</p>",
        "<p style='position: absolute; width: 1px; height: 1px; overflow: hidden'>{}</p>",
        "<p style='clip-path: inset(50%)'>{}</p>",
        "<p style='position: fixed; left: 100%'>{}</p>",
        "<p style='color: transparent'>{}</p>",
        "<p style='font-size: 0'>{}</p>",
        "<p style='transform: scale(0)'>{}</p>",
        "<div hidden=until-found>{}</div>",
    ];
    let visible = [
        "<p style='margin-top: 3000px'>{}</p>",
        "<div style='visibility: hidden'><p style='visibility: visible'>{}</p></div>",
        "<div style='height: 20px; overflow: auto'><p style='margin-top: 400px'>{}</p></div>",
        "<div style='height: 0; overflow: hidden'><p style='position: absolute'>{}</p></div>",
        "<p style='display: contents'>{}</p>",
        "<p style='height: 0'>{}</p>",
        "<p aria-hidden=true>{}</p>",
        "<svg><text y=20>{}</text></svg>",
    ];
    let (mut page, mut steps) = (String::new(), String::new());
    let cases =
        hidden.map(|html| (html, "is not")).into_iter().chain(visible.map(|html| (html, "is")));
    for (index, (html, predicate)) in cases.enumerate() {
        page += &html.replace("{}", &format!("Case {index}"));
        steps += &format!(
            "assert(\"'Case {index}' {predicate} visible\", #{{ soft: true, timeout: 0 }});\n"
        );
    }
    check_passes(&page, &steps);
}

#[test]
fn text_whitespace_matches_rendering() {
    check_passes(
        "<p id=a><b>12</b> <b>$</b>5<br>next<span style='margin-left: 4px'>3</span></p><div id=b>one<p>two</p>three</div>",
        r##"assert_eq(css("#a").text(), "12 $5 next 3"); assert_eq(css("#b").text(), "one two three");"##,
    );
}

#[test]
fn snapshot_reflects_changes_without_mutations() {
    check_passes(
        "<style>.tip { display: none } h1:hover + .tip, :checked ~ button .tip { display: inline }</style>
         <h1>Title</h1><p class=tip>Hint</p><input id=box type=checkbox><input id=field aria-label=Name><button style='width: 200px'>Pay <b class=tip>now</b></button>",
        r#"assert(!holds("'Hint' is visible")); find("Title heading").hover(); assert(holds("'Hint' is visible"));
           js("field.value = 'set'; box.checked = true"); assert_eq(find("Name field").value(), "set");
           assert(find("'Pay now' button", #{ timeout: 0 }).found());
           js("document.styleSheets[0].insertRule('h1 { opacity: 0 }')"); assert(!holds("'Title' is visible"));"#,
    );
}

#[test]
fn name_updates_when_label_changes() {
    check_passes(
        "<label id=a for=f>Old</label><input id=f><span id=b>Before</span><button aria-labelledby=b></button>",
        r#"find("Old field").click(); js("a.firstChild.data = 'New'; b.textContent = 'After'");
           assert(find("New field", #{ timeout: 0 }).found()); assert(!find("Old field", #{ timeout: 0 }).found());
           assert(find("After button", #{ timeout: 0 }).found());"#,
    );
}

#[test]
fn locate_failure_lists_near_matches_and_duplicates() {
    let page = "<button>Sign up</button><button>Edit</button><button>Edit</button>";
    check_fails(
        page,
        r#"find("Sign in button").click();"#,
        "ElementNotFoundError",
        "button \"Sign up\"",
    );
    check_fails(
        page,
        r#"print(find("Edit button").found());"#,
        "ElementNotFoundError",
        "2 elements match",
    );
    check_fails(
        page,
        r#"find("Sign in button");"#,
        "ElementNotFoundError",
        "Element \"Sign in button\" not found.",
    );
}

#[test]
fn js_accepts_expressions_functions_and_statements() {
    check_passes(
        "<meta http-equiv=Content-Security-Policy content=\"script-src 'none'\"><p id=p>é\u{1F600}</p>",
        r#"assert_eq(js("1 + 1"), 2); assert_eq(js("{ a: [1, null] }"), #{ a: [1, ()] }); assert_eq(js("n => n * 2", 4), 8);
           assert_eq(js("const n = 2; n * 3"), 6); assert_eq(js("const n = await Promise.resolve(2); return n;"), 2);
           js("window.onclick = () => { window.wasCalled = true }"); assert_eq(js("window.wasCalled"), ());
           assert_eq(css("p").js("(el, end) => el.id + end", "!"), "p!");
           js("p.firstChild.data = p.firstChild.data.slice(0, 2)"); assert_eq(css("p").text(), "é\uFFFD");"#,
    );
    check_fails(
        "",
        r#"js("missing.call()");"#,
        "AppError",
        "ReferenceError: missing is not defined",
    );
}

#[test]
fn generated_content_is_visible() {
    check_passes(
        "<style>.bad::after { content: attr(data-error) } .tip::after { content: 'Hint'; opacity: 0 }</style>
         <p class=bad data-error='Invalid code'>Code</p><p id=later class=tip data-error='Too late'><b>Date</b></p>",
        r#"assert(holds("'Invalid code' is visible")); assert("'Hint' is not visible");
           js("later.className = 'bad'"); assert(holds("'Too late' is visible"));"#,
    );
}

#[test]
fn click_is_dispatched_once_after_document_open() {
    check_passes(
        "<script>const rewrite = () => { document.open(); document.write(`<button onclick=\"setTimeout(() => document.title += 1, 200)\">Again</button>`); document.close() }</script>
         <button onclick=rewrite()>Rewrite</button><form><input name=parentNode></form>",
        r#"css("input").click(); find("Rewrite button").click(); find("Again button").click(); assert_eq(title(), "1");"#,
    );
}

#[test]
fn snapshot_of_large_page_reflects_changes() {
    let rows: String =
        (1..=400).map(|row| format!("<li id=r{row}>Item {row} <button>Pick</button>")).collect();
    check_passes(
        &format!(
            "<p id=out>None</p><ul onclick='out.textContent = event.target.parentNode.id'>{rows}</ul><div><input id=f aria-label=Note></div>"
        ),
        r#"js("r300.firstChild.data = 'Lamp '"); find("Pick button in the row for Lamp").click(); assert("'r300' is visible");
           js("r1.remove()"); find("first Pick button").click(); assert("'r2' is visible");
           js("out.textContent = 'x'"); find("Note field");
           js("f.value = 'set'"); assert_eq(find("Note field").value(), "set");
           js("const s = new CSSStyleSheet; s.replaceSync('#r9 { opacity: 0 }'); document.adoptedStyleSheets = [s]");
           find("Note field"); assert(!holds("'Item 9' is visible"));"#,
    );
}

#[test]
fn unpainted_text_is_not_visible() {
    let hidden = [
        "position: absolute; left: 110vw",
        "backface-visibility: hidden; transform: rotateY(180deg)",
        "filter: opacity(0)",
        "-webkit-text-fill-color: transparent",
        "clip-path: polygon(0 0, 0 0, 0 0)",
        "height: 0; contain: paint",
    ];
    let page = hidden.map(|style| format!("<div style='{style}'><b>Saved</b></div>")).concat()
        + "<body style='overflow: hidden'><p style='backface-visibility: hidden'>Front</p>
           <h1 style='background: red text; color: transparent'><b>Gradient</b></h1>";
    check_passes(
        &page,
        r#"assert("'Front' is visible"); assert("'Gradient' is visible"); assert("'Saved' is not visible");"#,
    );
}

#[test]
fn negative_assertion_fails_before_page_is_open() {
    let run = crate::support::Project::default().run_script(r#"assert("'Error' is not visible");"#);
    run.assert_exit_code(2).assert_output_contains("No page is open");
}
