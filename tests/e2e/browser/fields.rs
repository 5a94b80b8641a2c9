//! Form controls: `type`, `fill`, `check`, `select` and `upload`.

use crate::support::{Project, check_fails, check_passes};

#[test]
fn select_matches_options_by_label() {
    check_passes(
        "<label>Level <select oninput='events.push(1)' onchange='events.push(2)'><option>低<option value=mid>中<option>高</select></label>
         <label>Tags <select multiple id=tags><option>Red<option selected>Green<option>Blue</select></label>
         <button role=combobox aria-label=Size onclick='list.hidden = false'>Choose</button><p>Large</p>
         <ul id=list role=listbox hidden onclick='document.title = event.target.textContent'><li role=option>Small<li role=option>Large</ul>
         <script>const events = []</script>",
        r#"assert_eq(find("Level dropdown").select("中").value(), "中"); assert_eq(js("events"), [1, 2]);
           assert_eq(find("Tags").select(["red", "Blue"]).value(), "Red, Blue");
           find("Size dropdown").select("Large"); assert_eq(title(), "Large");"#,
    );
}

#[test]
fn select_fails_on_missing_or_disabled_option() {
    let page = "<select aria-label=Size><option>Small<option disabled>Large</select>";
    check_fails(
        page,
        r#"find("Size dropdown").select("Huge");"#,
        "ActionError",
        r#"only "Small", "Large""#,
    );
    check_fails(page, r#"find("Size dropdown").select("Large");"#, "ActionError", "is disabled");
}

#[test]
fn fill_takes_iso_dates_in_every_locale() {
    let script = r#"for locale in ["en-US", "de-DE"] { test locale {
        options(#{ locale: locale }); open("page.html");
        assert_eq(find("Due field").fill("2025-09-04").value(), "2025-09-04"); assert_eq(title(), "2025-09-04");
    } }"#;
    let page = "<input type=date aria-label=Due onchange='document.title = value'>";
    Project::default().write_page("page.html", page).run_script(script).assert_passed();
    check_fails(page, r#"find("Due field").fill("04.09.2025");"#, "ActionError", "like 2025-09-04");
    check_fails(
        "<input readonly aria-label=Due>",
        r#"find("Due field").fill("2025-09-04");"#,
        "ActionError",
        "read-only",
    );
}

#[test]
fn fill_replaces_contenteditable_text() {
    check_passes(
        "<div contenteditable aria-label=Notes onfocus='getSelection().collapse(this, 0)'>old</div><input aria-label=Other>",
        r#"let notes = find("Notes field").fill("first"); find("Other field").click();
           assert_eq(notes.fill("second").text(), "second"); assert_eq(notes.clear().text(), "");"#,
    );
}

#[test]
fn fill_fails_when_focus_moves_to_another_field() {
    check_fails(
        "<input aria-label=Secret onfocus='other.focus()'><input id=other aria-label=Name>",
        r#"try { find("Secret field").fill("abc"); } catch (e) { assert_eq(js("other.value"), ""); throw e; }"#,
        "ActionError",
        "did not reach it",
    );
}

#[test]
fn type_sends_key_events_for_any_unicode_text() {
    check_passes(
        "<input aria-label=Keys onkeydown='value += event.key; event.preventDefault()'><input type=email aria-label=Mail value=a@b>",
        r#"assert_eq(find("Keys field").type("maçã 中文 Привет 😀").value(), "maçã 中文 Привет 😀");
           let mail = find("Mail field").type(".c"); assert_eq(mail.value(), "a@b.c");
           press_keys(["ctrl", "a"]); type("Né!"); press("Backspace"); assert_eq(mail.value(), "Né");"#,
    );
}

#[test]
fn controls_are_found_by_visible_text() {
    check_passes(
        "<input id=a type=checkbox hidden><label for=a>Gift wrap</label>
         <label><input id=b type=checkbox style='position: absolute; width: 1px; height: 1px; clip: rect(0 0 0 0)'>Newsletter</label>
         <p><span style='position: relative'><input id=c type=checkbox aria-label=Terms style='opacity: 0'><i style='position: absolute; inset: 0' onclick='c.click()'></i></span></p>
         <div onclick=\"document.title = 'opened'\">Open menu</div><p><label>City</label> <input id=city></p>",
        r#"for name in ["Gift wrap", "Newsletter", "Terms"] { find(`${name} checkbox`).check().check(); }
           assert_eq(js("[a.checked, b.checked, c.checked]"), [true, true, true]);
           find("Gift wrap checkbox").uncheck(); assert(!js("a.checked"));
           find("Open menu").click(); assert_eq(title(), "opened");
           find("City field").fill("Oslo"); assert_eq(js("city.value"), "Oslo");"#,
    );
}

#[test]
fn check_fails_when_checkbox_state_does_not_change() {
    check_fails(
        "<label><input type=checkbox onclick='return false'>Terms</label>",
        r#"find("Terms checkbox").check();"#,
        "ActionError",
        "did not change",
    );
}

#[test]
fn upload_accepts_any_element_that_opens_file_chooser() {
    let page = "<script>const read = async ({ target }) => document.title = await target.files[0].text()</script>
        <label>Photo <input type=file onchange='read(event)'></label>
        <input id=hiddenInput type=file hidden onchange='read(event)'><button onclick='hiddenInput.click()'>Attach</button>
        <button onclick=\"Object.assign(document.createElement('input'), { type: 'file', onchange: read }).click()\">Import</button>";
    let script = r#"open("page.html");
        for pair in [["Photo", "a"], ["Attach button", "b"], ["Import button", "c"]] {
            find(pair[0]).upload(`${pair[1]}.txt`); assert(`the title is '${pair[1]}'`);
        }"#;
    let project = Project::default();
    project
        .write_page("page.html", page)
        .write_file("a.txt", "a")
        .write_file("b.txt", "b")
        .write_file("c.txt", "c")
        .run_script(script)
        .assert_passed();
}

#[test]
fn typed_password_is_redacted_from_later_output() {
    let run = check_fails(
        "<input aria-label=User><input type=password aria-label=Password oninput='echo.textContent = value'><p id=echo></p>",
        r##"find("User field").click(); type("ada\thunter-42"); assert_eq(css("#echo").text(), "other");"##,
        "AssertionError",
        "****",
    );
    assert!(
        !format!("{}{}", run.get_output(), run.json).contains("hunter-42"),
        "{}",
        run.get_output()
    );
}

#[test]
fn select_excludes_tabs_from_listbox_options() {
    check_fails(
        "<button role=tab>Settings</button><input role=combobox aria-label=Topic aria-expanded=true>
         <ul role=listbox><li role=option>News</ul>",
        r#"find("Topic dropdown").select("Settings");"#,
        "ActionError",
        "only \"News\"",
    );
}
