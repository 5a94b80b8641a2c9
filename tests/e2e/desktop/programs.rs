//! One scenario per toolkit, without a model. Each ends with a false assertion, which must fail.

use super::support::{TK_LIST, check_scenario};
use crate::support::Project;

const UNICODE_TEXT: &str =
    "maçã 中文 Привет 😀 yz@{}^ 的一是不了人我在有他这为之大来以个中上们到说国和";

#[test]
fn gtk_calculator_multiplies() {
    let steps = r#"
        launch("galculator");
        for key in ["7", "*", "6", "="] { find(`"${key}" button`).click(); }
        assert("'42' is visible");
        assert("the MR button is disabled");
        find("View menu").click();
        assert("Basic Mode is checked");
        find("Scientific Mode").click();
        assert("the sin button is visible");"#;
    check_scenario(&Project::default(), steps, "'43' is visible");
}

#[test]
fn editor_saves_unicode_text_typed_on_a_german_layout_with_caps_lock() {
    let project = Project::default();
    let steps = format!(
        r#"
        launch("mousepad");
        exec("setxkbmap de");
        press("CapsLock");
        find("text area").type({UNICODE_TEXT:?});
        press("ctrl+s");
        find("Name field").fill({file:?});
        find("Save button").click();
        assert("the Cancel button is not visible");
        assert(title().contains("nöte.txt"));"#,
        file = project.get_path("nöte.txt"),
    );
    check_scenario(&project, &steps, "the text area is empty");
    assert_eq!(project.read_file("nöte.txt").trim_end(), UNICODE_TEXT);
}

#[test]
fn editor_receives_held_keys_modifiers_and_positions() {
    let steps = r#"
        launch("mousepad");
        let area = find("text area").type("hello world");
        key_down("shift"); press("shift+Left"); press("Left"); key_up("shift");
        press("Numpad7"); type("ab", #{ delay: 10 });
        area.assert("it matches /^hello wor7ab$/");
        area.click(#{ position: #{ x: 3, y: 5 }, modifiers: "shift" });
        type("x");
        area.assert("it matches /^x$/");
        press("cmdorctrl+a"); type("y");
        area.assert("it matches /^y$/");
        for action in [|| area.tap(), || set_clock("2031-01-01"), || read_clipboard(), || area.assert("it has the attribute id")] {
            let message = "";
            try { action.call(); } catch (error) { message = error.message; }
            assert(message.contains("only in a browser"), message);
        }"#;
    check_scenario(&Project::default(), steps, "the text area is empty");
}

#[test]
fn qt_dialog_supports_scrolling_checkboxes_and_combo_boxes() {
    let steps = r#"
        launch("featherpad");
        find("text area").fill("Привет, 世界");
        assert_eq(find("text area").value(), "Привет, 世界");
        find("Options menu").click();
        find("Preferences").click();
        let position = find("Tab position dropdown");
        position.select("West");
        assert_eq(position.value(), "West");
        find("Native file dialog checkbox").uncheck();"#;
    let false_assertion = "the Native file dialog checkbox is checked";
    check_scenario(&Project::default(), steps, false_assertion);
}

#[test]
fn qt_table_row_out_of_view_is_not_absent() {
    let steps = r#"
        launch("featherpad");
        find("Options menu").click();
        find("Preferences").click();
        find("Shortcuts tab").click();
        find("Detach Tab cell");
        let error_name = "";
        try { assert("'Zoom' is not visible", #{ timeout: 0 }); } catch (error) { error_name = error.name; }
        assert_eq(error_name, "ModelRequiredError");"#;
    Project::default().run_script(steps).assert_passed();
}

#[test]
fn terminal_is_read_by_ocr() {
    let steps = r#"
        launch("xterm -geometry 50x6 -e sh");
        type("expr 6000 + 42\n");
        assert("'6042' is visible", #{ timeout: 30000 });
        // OCR cannot prove that text is absent.
        try { print(holds("'Error' is visible")); throw "expected ModelRequiredError"; } catch (e) { assert_eq(e.name, "ModelRequiredError"); }"#;
    check_scenario(&Project::default(), steps, "'6043' is visible")
        .assert_output_contains("OCR read:");
}

#[test]
fn identical_ocr_buttons_are_distinguished_by_row() {
    let project = Project::default();
    project.write_file("list.tcl", TK_LIST);
    let steps = r#"
        launch("wish list.tcl Alice Robert Carol");
        find("Delete button in the row for Robert").click();
        assert("'Deleted Robert' is visible", #{ timeout: 30000 });"#;
    check_scenario(&project, steps, "'Deleted Alice' is visible");
}

#[test]
fn window_behind_a_modal_dialog_is_not_clicked() {
    let script = r#"
        launch("mousepad");
        press("ctrl+o");
        find("Cancel button");
        options(#{ find_timeout: 200 });
        find("text area").click();"#;
    Project::default()
        .run_script(script)
        .assert_failed_with("ActionError", "covered by dialog \"Open File\"");
}

#[test]
fn test_switches_between_two_applications_and_the_browser() {
    let project = Project::default();
    project.write_page("page.html", "<h1>1357</h1><input aria-label=Answer>");
    let script = r#"
        open("page.html");
        let number = find("heading").text();
        launch("galculator");
        launch("mousepad");
        focus_application("galculator");
        type(number + "*2\n");
        assert("'2714' is visible");
        focus_application("Mousepad");
        type("note");
        assert_eq(find("text area").value(), "note");
        use_browser();
        find("Answer field").fill("2714");
        use_desktop();
        assert(title().contains("Mousepad"));"#;
    project.run_script(script).assert_passed();
}

#[test]
fn status_bar_text_is_never_absent_and_other_text_is() {
    let steps = r#"
        launch("mousepad");
        find("View menu").click();
        find("Statusbar").click();
        assert("there is no dialog");
        assert("'Column' is visible");
        assert("'Error' is not visible");
        let error_name = "";
        try { assert("'Colunn' is not visible", #{ timeout: 0 }); } catch (error) { error_name = error.name; }
        assert_eq(error_name, "ModelRequiredError");"#;
    let run = Project::default()
        .run_script(&format!(r#"{steps} assert("'Column' is not visible", #{{ timeout: 0 }});"#));
    run.assert_failed_with("AssertionError", "AI Assertion failed: 'Column' is not visible");
}

#[test]
fn click_reaches_a_button_under_a_tooltip() {
    // Like a toolkit's tooltip, it closes shortly after the pointer enters it.
    let tooltip = "wm withdraw .; wm overrideredirect . 1; wm attributes . -type tooltip
        wm geometry . 1366x768+0+0; wm deiconify .; update; close [open shown w]
        bind . <Motion> { after 30 exit }";
    let steps = r#"
        launch("galculator");
        let seven = find("'7' button");
        exec("wish tooltip.tcl >/dev/null 2>&1 & until [ -e shown ]; do sleep 0.02; done");
        seven.click().click();
        assert("'77' is visible");"#;
    Project::default().write_file("tooltip.tcl", tooltip).run_script(steps).assert_passed();
}

#[test]
fn negative_assertion_sees_a_window_that_opens_within_the_horizon() {
    let steps = r#"
        options(#{ app_profile: #{ settle: #{ horizon: 6000, max_wait: 7000 } } });
        launch("galculator");
        exec("(sleep 1; mousepad error.txt) >/dev/null 2>&1 &");
        find("'7' button").click();
        assert("'Payment failed' is not visible", #{ timeout: 6000 });"#;
    let run = Project::default().write_file("error.txt", "Payment failed").run_script(steps);
    run.assert_failed_with("AssertionError", "'Payment failed' is not visible");
}
