//! The facts that the browser driver reports for widgets.

use std::sync::Arc;

use tdscript::driver::Wait;
use tdscript::tree::{Facts, Identifiers, Role, RoleSource, SortDirection, State, Tree};

use super::Site;
use super::page_driver::PageDriver;

fn read_tree(body: &str) -> Arc<Tree> {
    let site = Site::new(&[("page.html", body)]);
    let mut page = PageDriver::launch();
    page.open(&site.server.get_url("/page.html"));
    page.read_tree(Wait::Settled)
}

fn find_by_id<'a>(tree: &'a Tree, id: &str) -> &'a Facts {
    tree.nodes().iter().find(|node| node.identifiers.id == id).expect(id)
}

/// Returns the text of each node that has some, and all flags of `state`.
fn get_texts_with_state(tree: &Tree, state: State) -> Vec<&str> {
    let nodes = tree.nodes().iter().filter(|node| node.state.contains(state));
    nodes.map(|node| node.text.trim()).filter(|text| !text.is_empty()).collect()
}

#[test]
fn custom_dropdowns_have_label_value_and_placeholder() {
    let tree = read_tree(
        "<style>.frame { border: 1px solid; width: 200px; position: relative } .chip { background: gray }
         .frame input { border: 0; background: none } .menu { display: none; position: absolute }</style>
         <div><label id=label>Age</label><div id=self role=combobox aria-labelledby='label self' tabindex=0>Ten</div></div>
         <div><label for=native>Tree</label><select id=native hidden></select>
           <span><span id=replaced role=combobox aria-labelledby=choice><span id=choice>Elm</span><b>▾</b></span></span></div>
         <div><label>City</label><div class=frame><div class=select-placeholder>Choose</div><input id=empty role=combobox></div></div>
         <div class=frame><b class=chip>Red <i>×</i></b> <b class=chip>Blue <i>×</i></b><input id=chips role=combobox aria-label=Colors></div>
         <label><div class=frame><div>Owner</div><span>Ada</span><input id=wrapped role=combobox aria-label=Owner readonly style='opacity: 0'></div></label>
         <div><label>Size</label><div id=unmarked class=frame tabindex=0><input type=hidden><div>Large</div><div class=menu><div>Small</div></div></div></div>
         <div class=frame><input type=hidden name=token><input id=search></div>",
    );
    let dropdowns = tree.nodes().iter().filter(|node| node.role == Role::Combobox);
    let actual: Vec<_> = dropdowns
        .map(|node| [&*node.name, node.value.as_deref().unwrap(), &node.placeholder])
        .collect();
    let expected = [
        ["Age", "Ten", ""],
        ["Tree", "Elm", ""],
        ["City", "", "Choose"],
        ["Colors", "Red, Blue", ""],
        ["Owner", "Ada", ""],
        ["Size", "Large", ""],
    ];
    assert_eq!(actual, expected);
    let sources = ["self", "unmarked", "search"].map(|id| find_by_id(&tree, id).role_source);
    assert_eq!(sources, [RoleSource::Explicit, RoleSource::Inferred, RoleSource::Implicit]);
}

#[test]
fn attributes_override_element_internals() {
    let tree = read_tree(
        "<script>customElements.define('x-tab', class extends HTMLElement { constructor() { super();
           Object.assign(this.attachInternals(), { role: 'tab', ariaSelected: 'true' }) } })</script>
         <x-tab id=first>All</x-tab> <x-tab id=second role=option aria-selected=false>Done</x-tab>",
    );
    let actual = ["first", "second"].map(|id| {
        let facts = find_by_id(&tree, id);
        (facts.role, &*facts.name, facts.state & (State::SELECTED | State::UNSELECTED))
    });
    let expected = [(Role::Tab, "All", State::SELECTED), (Role::Option, "Done", State::UNSELECTED)];
    assert_eq!(actual, expected);
}

#[test]
fn attributes_fill_typed_fields() {
    let tree = read_tree(
        "<button id=menu class='a b' name=more data-testid=kebab data-icon=dots aria-haspopup=menu>More</button>
         <div id=header role=columnheader aria-sort=descending aria-colindex=4 aria-colspan=2>Total</div>
         <s>Milk <b>2</b><span style='display: inline-block'>Undo</span></s>",
    );
    let (button, header) = (find_by_id(&tree, "menu"), find_by_id(&tree, "header"));
    let [id, classes, name, test_id, icon, ligature] =
        ["menu", "a b", "more", "kebab", "dots", ""].map(String::from);
    assert_eq!(button.identifiers, Identifiers { id, classes, name, test_id, icon, ligature });
    assert_eq!(get_texts_with_state(&tree, State::HAS_POPUP), ["More"]);
    assert_eq!(
        (header.sort, header.column_index, header.column_span),
        (Some(SortDirection::Descending), 4, 2)
    );
    assert_eq!(get_texts_with_state(&tree, State::STRUCK), ["Milk", "2"]);
}

#[test]
fn ligature_is_an_icon_only_if_it_is_drawn_as_one_glyph() {
    // Negative spacing stands in for the ligatures of a loaded font.
    let tree = read_tree(
        "<style>i { font: 20px 'Material Icons', monospace } #loaded { letter-spacing: -0.55em }</style>
         <p><i id=loaded>delete</i> Remove <i>settings</i> <b>ill</b></p>",
    );
    let icon = find_by_id(&tree, "loaded");
    assert_eq!(icon.identifiers.ligature, "delete");
    assert!(icon.state.contains(State::GRAPHIC));
    assert_eq!(tree.get_text(0), "Remove settings ill");
    assert_eq!(tree.to_markup_view().get_text(0), "delete Remove settings ill");
}

#[test]
fn only_text_painted_under_an_opaque_cover_is_covered() {
    let tree = read_tree(
        "<h1>Under</h1><iframe srcdoc=Framed></iframe><p style='margin-top: 2000px'>Far</p>
         <p style='position: fixed; top: 0; z-index: 9; pointer-events: none'>Above</p>
         <div style='position: relative; z-index: 1'><b style='position: fixed; top: 50px; z-index: 99'>Nested</b></div>
         <div style='position: fixed; inset: 0; z-index: 2'><div style='height: 100%; background: white'>Crash</div></div>",
    );
    assert_eq!(get_texts_with_state(&tree, State::COVERED), ["Under", "Framed", "Far", "Nested"]);

    let tree = read_tree(
        "<h1>Dimmed</h1><div style='position: fixed; inset: 0; background: #0008'></div>
         <div style='position: fixed; inset: 0; background: white; z-index: -1'></div>
         <div style='position: fixed; inset: 0 20% 0 0; background: white'></div>",
    );
    assert_eq!(get_texts_with_state(&tree, State::COVERED), [""; 0]);
}
