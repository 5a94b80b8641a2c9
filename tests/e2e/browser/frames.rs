//! Frames and shadow roots are part of the page.

use super::Site;
use crate::support::check_passes;

#[test]
fn actions_work_in_scrolled_cross_site_frame() {
    let outer = "<div style='height: 1200px'></div>
        <iframe src='{other}/card.html' style='border: 23px solid; padding: 9px; margin-left: 300px'></iframe>
        <script>onmessage = ({ data }) => document.title = data</script>";
    let card = "<div style='height: 700px'></div><label>Card number <input id=number></label><div style='height: 400px'></div>
        <button onclick=\"parent.postMessage(number.value, '*'); this.textContent = 'Paid'\">Pay</button>";
    let script = r#"open("outer.html"); find("Card number field").fill("4242").type(" 1"); find("Pay button").click();
        assert("the Paid button is visible"); assert("the title is '4242 1'"); assert_eq(find("Paid button").js("el => location.hostname"), "localhost");"#;
    Site::new(&[("outer.html", outer), ("card.html", card)]).run(script).assert_passed();
}

#[test]
fn nested_frames_navigate_and_hidden_frames_are_excluded() {
    let pages = [
        (
            "outer.html",
            "<iframe width=600 height=400 src='{other}/middle.html'></iframe><iframe hidden srcdoc='<a href=#>Next</a>'></iframe>",
        ),
        (
            "middle.html",
            "<iframe srcdoc=\"<a href='/slow?ms=300&body=Arrived'>Next</a>\"></iframe>",
        ),
    ];
    let script =
        r#"open("outer.html"); find("Next link").click(); assert(holds("'Arrived' is visible"));"#;
    Site::new(&pages).run(script).assert_passed();
}

#[test]
fn offscreen_lazy_frame_does_not_block() {
    let page = "<h1>Top</h1><div style='height: 30000px'></div><iframe loading=lazy src='{other}/slow?ms=60000'></iframe>";
    let run = Site::new(&[("page.html", page)])
        .run(r#"open("page.html"); assert(holds("'Top' is visible"));"#);
    assert!(!run.assert_passed().get_output().contains("Stopped waiting"), "{}", run.get_output());
}

#[test]
fn tree_includes_open_closed_and_nested_shadow_roots() {
    check_passes(
        "<div id=a></div><div id=b>Slotted</div><div id=c></div><script>
         const add = (host, mode, html) => Object.assign(host.attachShadow({ mode }), { innerHTML: html });
         const button = (text) => `<button onclick='document.title += 1'>${text}</button>`;
         add(a, 'open', button('Open')); add(b, 'closed', button('Closed') + button('<slot></slot>'));
         add(add(c, 'closed', '<p></p>').firstChild, 'open', button('Nested') + '<input aria-label=Deep>')</script>",
        r#"for name in ["Open", "Closed", "Slotted", "Nested"] { find(`${name} button`).click(); } assert_eq(title(), "1111");
           assert_eq(find("Deep field").fill("x").value(), "x"); assert_eq(css("input").attr("aria-label"), "Deep");"#,
    );
}

#[test]
fn tree_includes_declarative_closed_shadow_root() {
    check_passes(
        "<div><template shadowrootmode=closed><button onclick=\"document.title = 'hit'\">Declared</button></template></div>",
        r#"find("Declared button").click(); assert_eq(title(), "hit");"#,
    );
}

#[test]
fn object_element_document_is_treated_as_frame() {
    let inner = "<button onclick=\"this.after('Done')\">Go</button>";
    let site =
        Site::new(&[("page.html", "<object data=inner.html></object>"), ("inner.html", inner)]);
    site.run(r#"open("page.html"); find("Go button").click(); assert("'Done' is visible");"#)
        .assert_passed();
}
