//! Actionability: an action reaches its element, or reports the check that failed.

use crate::support::{Project, check_fails, check_passes};

#[test]
fn click_scrolls_target_clear_of_sticky_header() {
    let rows: String =
        (1..=80).map(|row| format!("<p onclick='document.title = {row}'>Row {row}</p>")).collect();
    check_passes(
        &format!(
            "<style>html {{ scroll-behavior: smooth }}</style><h1 style='position: sticky; top: 0; height: 420px; background: grey'>Top</h1>{rows}"
        ),
        r#"find("'Row 70'").click(); assert_eq(title(), "70"); find("'Row 55'").click(); assert_eq(title(), "55");"#,
    );
}

#[test]
fn click_fails_on_button_behind_modal() {
    let button = "<button onclick=\"document.title = 'clicked'\">Delete</button>";
    let native = "<dialog aria-label='Cookie settings'>Choose</dialog><script>document.querySelector('dialog').showModal()</script>";
    let styled = "<div style='position: fixed; inset: 0; background: #0008'></div>
        <div role=dialog aria-label='Cookie settings' style='position: fixed; left: 500px; top: 300px'>Choose</div>";
    for modal in [native, styled] {
        check_fails(
            &format!("<title>untouched</title>{button}{modal}"),
            r#"try { find("Delete button").click(); } catch (e) { assert_eq(title(), "untouched"); throw e; }"#,
            "ActionError",
            "covered by dialog \"Cookie settings\"",
        );
    }
}

#[test]
fn click_is_intercepted_when_overlay_appears_on_hover() {
    check_fails(
        "<title>untouched</title><button onpointerover='trap.hidden = false'>Save</button>
         <button id=trap hidden style='position: fixed; left: 0; top: 0; width: 300px; height: 99px' onclick=\"document.title = 'clicked'\">Erase</button>",
        r#"try { find("Save button").click(); } catch (e) { assert_eq(title(), "untouched"); throw e; }"#,
        "ActionError",
        "covered by button \"Erase\"",
    );
}

#[test]
fn click_waits_for_disabled_button_until_timeout() {
    check_passes(
        "<button id=go disabled onclick=\"document.title = 'went'\">Go</button><script>setTimeout(() => go.disabled = false, 600)</script>",
        r#"find("Go button").click(); assert_eq(title(), "went");"#,
    );
    check_fails(
        "<fieldset disabled><button>Go</button></fieldset>",
        r#"find("Go button").click();"#,
        "ActionError",
        "it is disabled",
    );
}

#[test]
fn click_waits_for_animation_to_finish() {
    check_passes(
        "<button onclick=\"go.hidden = false; go.animate({ translate: ['600px', '0'] }, 400)\">Show</button>
         <button id=go hidden onclick='document.title = this.getAnimations().length'>Go</button>",
        r#"find("Show button").click(); find("Go button").click(); assert_eq(title(), "0");"#,
    );
}

#[test]
fn click_hits_viewport_corners_at_every_scale() {
    let build_corner_button = |name: &str| {
        let (vertical, horizontal) = name.split_once('-').unwrap();
        format!(
            "<button aria-label={vertical}{horizontal} style='position: fixed; {vertical}: 0; {horizontal}: 0; width: 6px; height: 6px; padding: 0' onclick='document.title += 1'></button>"
        )
    };
    let page =
        ["top-left", "top-right", "bottom-left", "bottom-right"].map(build_corner_button).concat();
    let script = r#"for scale in [1, 1.5, 2] { test `scale ${scale}` {
        options(#{ scale: scale }); open("page.html");
        for name in ["topleft", "topright", "bottomleft", "bottomright"] { find(`'${name}' button`).click(); }
        assert_eq(title(), "1111"); assert(js("devicePixelRatio") == scale);
    } }"#;
    Project::default().write_page("page.html", &page).run_script(script).assert_passed();
}

/// A list that reuses its nodes and rewrites their text, like a list keyed by index.
const RECYCLING_LIST: &str = "<ul><li><span></span> <button>Delete</button><li><span></span> <button>Delete</button><li><span></span> <button>Delete</button></ul>
    <script>const names = ['Apples', 'Beans', 'Corn'];
    const render = () => document.querySelectorAll('li').forEach((row, index) => {
      if (!names[index]) return row.remove();
      row.firstChild.textContent = names[index]; row.lastChild.onclick = () => { names.splice(index, 1); render() };
    }); render()</script>";

#[test]
fn element_re_resolves_by_row_when_nodes_are_recycled() {
    check_passes(
        RECYCLING_LIST,
        r#"let beans = find("Delete button in the row for Beans"); find("Delete button in the row for Apples").click();
           beans.click(); assert_eq(js("names"), ["Corn"]);"#,
    );
    check_fails(
        RECYCLING_LIST,
        r#"let apples = find("Delete button in the row for Apples"); apples.click();
           try { apples.click(); } catch (e) { assert_eq(js("names"), ["Beans", "Corn"]); throw e; }"#,
        "ElementNotFoundError",
        "no longer attached",
    );
}

#[test]
fn element_stays_valid_after_its_own_text_changes() {
    check_passes(
        "<ul><li>Apples <b>1</b> <button onclick='this.previousElementSibling.textContent++'>More</button><li>Beans <b>1</b> <button>More</button></ul>
         <button onclick='this.textContent += 1'>Count</button>",
        r#"let more = find("More button in the row for Apples"); more.click().click(); assert_eq(css("li:first-child b").text(), "3");
           assert_eq(find("Count button").click().click().text(), "Count11");"#,
    );
}

#[test]
fn click_on_container_avoids_nested_button() {
    check_passes(
        "<div id=card style='display: grid; place-items: center; height: 90px' onclick=\"document.title = event.target.localName\">Lamp<button style='margin-top: -40px'>Delete</button></div>",
        r##"css("#card").click(); assert_eq(title(), "div");"##,
    );
}

#[test]
fn pointer_actions_dispatch_trusted_events() {
    check_passes(
        "<button>Pad</button><script>const events = []; for (const type of ['mouseover', 'mousedown', 'mouseup', 'dblclick', 'contextmenu'])
         document.querySelector('button').addEventListener(type, (e) => { e.preventDefault(); e.isTrusted && events.push(type) })</script>",
        r#"let pad = find("Pad button"); let take_events = || js("events.splice(0).join(' ')");
           pad.hover(); assert_eq(take_events.call(), "mouseover");
           pad.mouse_down(); assert_eq(take_events.call(), "mousedown");
           pad.mouse_up(); assert_eq(take_events.call(), "mouseup");
           pad.double_click(); assert_eq(take_events.call(), "mousedown mouseup mousedown mouseup dblclick");
           pad.right_click(); assert_eq(take_events.call(), "mousedown contextmenu mouseup");
           click(pad.center_x, pad.center_y); assert_eq(take_events.call(), "mousedown mouseup");"#,
    );
}

#[test]
fn drag_to_supports_native_and_scripted_drags() {
    check_passes(
        "<p draggable=true ondragstart=\"event.dataTransfer.setData('text', 'card')\">Card</p>
         <p style='height: 60px' ondragover='event.preventDefault()' ondrop=\"document.title = event.dataTransfer.getData('text')\">Done</p>
         <p style='user-select: none' onpointerdown='held = true'>Knob</p><div style='height: 1500px'></div>
         <p onpointerup=\"if (held) document.title = 'knob'\">Slot</p>",
        r#"find("'Card'").drag_to(find("'Done'")); assert_eq(title(), "card");
           find("'Knob'").drag_to(find("'Slot'")); assert_eq(title(), "knob");"#,
    );
}

#[test]
fn scroll_moves_page_in_four_directions() {
    check_passes(
        "<div style='width: 4000px; height: 4000px'><div style='position: fixed; inset: 30%; overflow: auto'><p style='height: 900px'>Panel</p></div><p style='position: absolute; top: 3000px'>Far</p></div>",
        r#"scroll("down"); scroll("right", #{ amount: 500 }); assert_eq(js("[scrollX, scrollY]"), [500, 300]);
           scroll("up", #{ amount: 100 }); scroll("left"); assert_eq(js("[scrollX, scrollY]"), [200, 200]);
           find("'Far'").scroll_into_view(); assert(js("scrollY") > 1000);"#,
    );
}

#[test]
fn row_identity_ignores_row_number_and_shared_status() {
    for prefix in ["${index + 1}", "Active"] {
        let page = format!(
            "<button onclick=\"show(['Bob', 'Alice'])\">Sort</button><table id=rows>
             <tr><td><td><td><button>Delete</button><tr><td><td><td><button>Delete</button></table><script>
             rows.onclick = (event) => document.title = event.target.closest('tr').cells[1].textContent;
             const show = (names) => names.forEach((name, index) => {{
                 const [prefix, name_cell] = document.querySelectorAll('tr')[index].cells;
                 prefix.textContent = `{prefix} `; name_cell.textContent = `${{name}} (${{index}})`;
             }});
             show(['Alice', 'Bob'])</script>"
        );
        let steps = r#"let delete = find("Delete button in the row for Alice");
            find("Sort button").click(); delete.click(); assert_eq(title(), "Alice (1)");"#;
        check_passes(&page, steps);
        let steps = r#"let delete = find("first Delete button");
            find("Sort button").click(); delete.click();"#;
        check_fails(&page, steps, "ElementNotFoundError", "no longer attached");
    }
}

#[test]
fn action_fails_on_node_reused_for_different_content() {
    let build_table = |cell: &str| {
        format!(
            "<table>{}</table>",
            ["1002", "1003"]
                .map(|id| {
                    format!("<tr><td>{}<td><button>Delete</button>", cell.replace("ID", id))
                })
                .concat()
        )
    };
    for (page, locator, mutation) in [
        (
            "<button id=target>Save draft</button>".into(),
            "Save draft button",
            "target.textContent = 'Delete account'",
        ),
        (
            "<dialog open><h2 id=target>Delete draft?</h2><button>OK</button></dialog>".into(),
            "OK button",
            "target.textContent = 'Delete everything?'",
        ),
        (
            "<table><tr><td id=target>1002<td><button>Delete</button></table>".into(),
            "Delete button",
            "target.textContent = 1003",
        ),
        (
            build_table("<input value=ID>"),
            "first Delete button",
            "document.querySelectorAll('input').forEach((input, index) => input.value = 1003 - index)",
        ),
    ] {
        let steps = format!(r#"let target = find("{locator}"); js("{mutation}"); target.click();"#);
        check_fails(&page, &steps, "ElementNotFoundError", "It was found as");
    }
    check_passes(
        "<button onclick=\"this.textContent = this.textContent == 'Play' ? 'Pause' : 'Stopped'\">Play</button>",
        r#"find("Play button").click().click(); assert("'Stopped' is visible");"#,
    );
}
