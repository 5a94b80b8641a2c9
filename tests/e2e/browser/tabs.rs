//! Tabs, history and dialogs.

use super::Site;
use crate::support::check_passes;

#[test]
fn new_tab_becomes_current_until_it_closes() {
    let home = "<title>Home</title><a target=_blank href='{other}/help.html'>Help</a>
        <button onclick=\"open('popup.html', '', 'width=400')\">Connect</button>";
    let popup =
        "<button onclick=\"opener.document.title = 'Connected'; window.close()\">Allow</button>";
    let script = r#"open("home.html"); find("Help link").click(); assert_eq(title(), "Manual"); assert_eq(tabs().len(), 2);
        switch_tab(0); assert_eq(title(), "Home"); switch_tab("Manual"); close_tab(); assert_eq(title(), "Home");
        find("Connect button").click(); find("Allow button").click(); find("Help link").hover(); assert_eq(title(), "Connected");"#;
    Site::new(&[
        ("home.html", home),
        ("help.html", "<title>Manual</title>"),
        ("popup.html", popup),
    ])
    .run(script)
    .assert_passed();
}

#[test]
fn back_forward_and_reload_navigate() {
    let pages = [
        ("a.html", "<title>A</title><a href=b.html>On</a>"),
        ("b.html", "<title>B</title><a href=#part>Part</a>"),
    ];
    let script = r##"open("a.html"); find("On link").click(); find("Part link").click(); assert(url().ends_with("b.html#part"));
        back(); assert(url().ends_with("b.html")); back(); assert_eq(title(), "A"); forward(); assert_eq(title(), "B");
        js("document.title = 'edited'"); reload(); assert_eq(title(), "B");"##;
    Site::new(&pages).run(script).assert_passed();
}

#[test]
fn dialogs_are_handled_without_blocking() {
    check_passes(
        "<script>alert('Loading'); onbeforeunload = (event) => event.preventDefault()</script>
         <button onclick=\"document.title = confirm('Sure?')\">Erase</button><button onclick=\"document.title = prompt('Name?')\">Rename</button>",
        r#"assert_eq(last_dialog().message, "Loading"); find("Erase button").click(); assert_eq(title(), "false");
           reload(); assert_eq(title(), "");
           on_dialog("accept"); find("Erase button").click(); assert_eq(title(), "true"); assert_eq(last_dialog().message, "Sure?");
           on_dialog("accept", "Lamp"); find("Rename button").click(); assert_eq(title(), "Lamp");"#,
    )
    .assert_output_contains("Dismissed an unexpected confirm dialog: \"Sure?\"");
}

#[test]
fn download_only_tab_is_closed() {
    let site = Site::new(&[("page.html", "<a href=data.bin target=_blank>Export</a>")]);
    site.project.write_file("data.bin", "1,2");
    let script = r#"open("page.html"); assert_eq(read_text(download(|| find("Export link").click())), "1,2");
        find("Export link"); assert_eq(tabs().len(), 1);"#;
    site.run(script).assert_passed();
}
