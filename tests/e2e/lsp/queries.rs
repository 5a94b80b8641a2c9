use serde_json::{Value, json};

use super::client::{LspClient, format_range, list_fields};
use crate::support::Project;

const MODULE: &str = "//! The shop's pages.\r\nimport \"std/forms\" as forms;\r\n\
    /// Signs in.\r\nfn sign_in(user) { }\r\n/* 😀 */ fn sign_in(user, password) { }\r\n\
    private fn helper() { }\r\nexport const HOME = \"/\";\r\n";
const IMPORT: &str = "import \"lib/pages\" as pages;\n";

fn create_project() -> Project {
    let project = Project::default();
    project.write_file("lib/pages.rhai", format!("\u{feff}{MODULE}"));
    project
}

#[test]
fn completion_depends_on_the_context() {
    let project = create_project();
    let mut client = LspClient::start(&project);
    // The source, some expected labels, and some unexpected ones. `*` is every other label.
    for (text, expected, unexpected) in [
        ("fi$0", "find find_all test let parse_int pages", "fill sign_in"),
        ("fn own(a) { }\ntest \"t\" { let b = 1; $0", "own b", "a"),
        ("let outer = 1; fn own(a) { $0 }", "a", "outer"),
        ("test \"t\" { $0 } test \"u\" { let a = 1; } before_each { let b = 1; }", "b", "a"),
        ("for (row, index) in [] { [1].map(|a, b| $0) }", "row index a b", ""),
        ("find(\"Save\").$0", "click text width", "open to_upper"),
        ("let button = find(\"a\").click();\nbutton.cl$0", "click", "to_upper"),
        ("for row in find_all(\"rows\") { row.$0 }", "click", "to_upper"),
        ("find_all(\"rows\")[0].$0", "click", "filter"),
        ("find_all(\"rows\").$0", "len filter", "click"),
        ("find(\"a\").text().$0", "to_upper contains", "click"),
        ("fn own(a) { a.$0 }", "click to_upper", "open"),
        ("print(\"never closed);\nprint(`a ${find(\"b\").$0}`);", "text", "open"),
        ("pages::$0", "sign_in HOME forms", "*"),
        ("pages::forms::f$0", "fill fill_in", "*"),
        ("missing::$0", "", "*"),
        ("find(\"a\", #{ $0", "timeout within", "find"),
        ("find(\"a\").click(#{ timeout: 1, $0 })", "modifiers position", "timeout within"),
        ("options(#{ app_profile: #{ settle: #{ $0 } } });", "horizon", "settle retries"),
        ("ai(\"a\", #{ oracles: [#{ $0 }] });", "type advisory", "oracles"),
        ("options(#{ preview: $0 });", "\"none\" \"browser\" \"ide\"", "*"),
        ("options(#{ preview: \"i$0\" });", "none browser ide", "*"),
        ("options(#{ headless: $0", "true false", "*"),
        ("assert_eq(1, #{ $0 });", "", "*"),
        ("import \"$0", "std/forms std/wait lib/", "test"),
        ("import \"lib/$0\" as a;", "lib/pages", "*"),
        ("find(\"fi$0\");", "", "*"),
        ("// fi$0", "", "*"),
        ("let fi$0", "", "*"),
        ("let map = #{ a:$0", "", "*"),
        ("print(\"a\"$0", "", "*"),
    ] {
        let items = client.query_at_cursor("completion", &format!("{IMPORT}{text}"));
        let (labels, expected) =
            (list_fields(&items, "label"), Vec::from_iter(expected.split_whitespace()));
        let is_unexpected = |label: &&str| match unexpected {
            "*" => !expected.contains(label),
            _ => unexpected.split(' ').any(|word| word == *label),
        };
        assert!(expected.iter().all(|label| labels.contains(label)), "{text}: {labels:?}");
        assert!(!labels.iter().any(is_unexpected), "{text}: {labels:?}");
    }
}

#[test]
fn completion_replaces_the_typed_prefix() {
    let project = create_project();
    let mut client = LspClient::start(&project);
    let items = client.query_at_cursor("completion", "print(1);\r\nfind(\"😀\").fi$0");
    let item = items.as_array().unwrap().iter().find(|item| item["label"] == "fill").unwrap();
    assert_eq!(format_range(&item["textEdit"]["range"]), "1:11-1:13");
    assert_eq!(item["detail"], "element.fill(text: String | Number, options?: Map) -> Element");
    assert_eq!(item["documentation"]["value"], "Replaces a field's value.");
}

#[test]
fn hover_shows_the_signature_and_the_documentation() {
    let project = create_project();
    let mut client = LspClient::start(&project);
    for (text, expected) in [
        (
            "print(\"😀\"); fi$0nd(\"a\");",
            "find(description: String, options?: Map) -> Element\n```\n\nWaits",
        ),
        ("find(\"a\").click$0();", "element.click("),
        ("$0click(1, 2);", "\nclick(x: Number"),
        ("find(\"a\").wid$0th", "element.width -> Number"),
        ("\"a\".to_up$0per()", "string.to_upper() -> String"),
        ("pages::sign$0_in(1);", "fn sign_in(user)\n```\n\nSigns in."),
        ("pages::sign$0_in(1, 2);", "fn sign_in(user, password)"),
        ("fn defer(a) { } def$0er(1);", "fn defer(a)"),
        ("let rows = find_all(\"a\"); ro$0ws", "rows: [Element]"),
        ("let same = url() == title(); sa$0me", "same\n"),
        ("options(#{ retr$0ies: 1 });", "Default: `0`"),
        ("import \"lib/pa$0ges\" as other;", "The shop's pages."),
        ("before_$0each { }", "Runs before each test"),
    ] {
        let hover = client.query_at_cursor("hover", &format!("{IMPORT}{text}"));
        let actual = hover["contents"]["value"].as_str().unwrap_or_default();
        assert!(actual.contains(expected), "{text}: {hover}");
    }
    for text in
        ["print(\"fi$0nd\");", "// fi$0nd", "unkn$0own();", "let a = #{ fi$0nd: 1 };", "a; $0 find"]
    {
        assert_eq!(client.query_at_cursor("hover", text), Value::Null, "{text}");
    }
}

#[test]
fn signature_help_marks_the_active_parameter() {
    let project = create_project();
    let mut client = LspClient::start(&project);
    for (text, expected) in [
        ("find($0)", Some("description: String")),
        ("find(\"a, b$0", Some("description: String")),
        ("http(\"GET\", [1, 2].len() + $0", Some("url: String")),
        ("find(\"a\").fill(title(), #{ timeout: 1, $0 })", Some("options?: Map")),
        ("assert(\"a\", #{ $0 })", Some("options?: Map")),
        ("assert_eq(|a, b| 1, $0", Some("right: Dynamic")),
        ("pages::sign_in(1, $0)", Some("password")),
        ("fn use_a(a) { } use_a($0", Some("a")),
        ("step(\"a\", || { $0 })", None),
        ("find(\"a\")$0", None),
        ("find(\"a\"; $0", None),
    ] {
        let help = client.query_at_cursor("signatureHelp", &format!("{IMPORT}{text}"));
        let get_index = |value: &Value| value.as_u64().unwrap() as usize;
        let actual = help.is_object().then(|| {
            let signature = &help["signatures"][get_index(&help["activeSignature"])];
            let offsets = &signature["parameters"][get_index(&help["activeParameter"])]["label"];
            &signature["label"].as_str().unwrap()[get_index(&offsets[0])..get_index(&offsets[1])]
        });
        assert_eq!(actual, expected, "{text}");
    }
}

#[test]
fn definition_is_found_across_imports() {
    let project = create_project();
    let mut client = LspClient::start(&project);
    for (text, expected_file, expected_position) in [
        ("pages::sign$0_in(1);", "lib/pages.rhai", "3:3"),
        ("pages::sign$0_in(1, 2);", "lib/pages.rhai", "4:12"),
        ("open(pages::HO$0ME);", "lib/pages.rhai", "6:13"),
        ("import \"lib/pa$0ges\" as other;", "lib/pages.rhai", "0:0"),
        ("pa$0ges::sign_in(1);", "test.rhai", "0:22"),
        ("ow$0n();\nfn own() { }", "test.rhai", "2:3"),
        ("let a = 1;\nlet a = $0a;", "test.rhai", "1:4"),
        ("let a = 1;\n{ let a = 2; }\nprint($0a);", "test.rhai", "1:4"),
        ("test \"t\" { print($0a); }\nbefore_all { let a = 1; }", "test.rhai", "2:17"),
    ] {
        let location = client.query_at_cursor("definition", &format!("{IMPORT}{text}"));
        assert_eq!(location["uri"], client.get_uri(expected_file), "{text}");
        assert_eq!(
            format_range(&location["range"]),
            format!("{expected_position}-{expected_position}")
        );
    }
    assert_eq!(
        client.query_at_cursor("definition", &format!("{IMPORT}pages::hel$0per();")),
        Value::Null
    );

    let location =
        client.query_at_cursor("definition", &format!("{IMPORT}pages::forms::fill$0_in(1, 2);"));
    let path = url::Url::parse(location["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    let line_index = location["range"]["start"]["line"].as_u64().unwrap() as usize;
    let module = std::fs::read_to_string(path).unwrap();
    assert!(module.lines().nth(line_index).unwrap().starts_with("fn fill_in("));
}

#[test]
fn outline_and_lenses_survive_a_syntax_error() {
    let project = Project::default();
    let mut client = LspClient::start(&project);
    let text = "describe \"cart 😀\" {\n  before_each { find(\"never closed);\n  }\n  \
        for n in [1] { test `adds ${n}` { } }\n}\nfn own() { let test = 1; }\n// test \"no\" { }\ntest \"last\" {";
    client.open_document("test.rhai", text);
    let symbols = client.query_document("documentSymbol", "test.rhai", json!({}));
    assert_eq!(list_fields(&symbols, "name"), ["cart 😀", "own", "last"]);
    assert_eq!(list_fields(&symbols[0]["children"], "name"), ["before_each", "`adds ${n}`"]);
    assert_eq!(format_range(&symbols[0]["range"]), "0:0-4:1");
    assert_eq!(format_range(&symbols[0]["selectionRange"]), "0:9-0:18");

    let list_lenses = |client: &mut LspClient, text| {
        client.open_document("test.rhai", text);
        let lenses = client.query_document("codeLens", "test.rhai", json!({}));
        let format_lens = |lens: &Value| {
            format!(
                "{} {}",
                lens["range"]["start"]["line"],
                lens["command"]["title"].as_str().unwrap()
            )
        };
        lenses.as_array().unwrap().iter().map(format_lens).collect::<Vec<_>>()
    };
    assert_eq!(list_lenses(&mut client, text), ["0 Run group", "3 Run test", "7 Run test"]);
    assert_eq!(list_lenses(&mut client, "fn own() { }\nopen(\"/\");"), ["0 Run file"]);
    assert!(list_lenses(&mut client, MODULE).is_empty());
}

/// The server turns a panic into an error response, which fails the request.
#[test]
fn queries_accept_any_text_and_position() {
    #[rustfmt::skip]
    const FRAGMENTS: [&str; 40] = [
        "find", "options", "a", "pages", "test ", "describe ", "before_each ", "fn ", "let ", "for ",
        " in ", "import ", " as ", "catch ", "(", ")", "[", "]", "{", "}", "#{", "${", "`", "\"", "\"a\"",
        "#\"", "'", "\\", ".", "::", ":", ",", ";", " = ", "|", "😀", "é", "\r\n", "//", "/*",
    ];
    let (project, mut random) = (create_project(), fastrand::Rng::with_seed(1));
    let mut client = LspClient::start(&project);
    for _ in 0..60 {
        let text: String = (0..random.usize(..16)).map(|_| FRAGMENTS[random.usize(..40)]).collect();
        client.check_text("test.rhai", &text);
        let position =
            json!({ "line": random.u8(..8) / 7, "character": random.usize(..=text.len() + 1) });
        for method in
            ["completion", "hover", "signatureHelp", "definition", "documentSymbol", "codeLens"]
        {
            let result =
                client.query_document(method, "test.rhai", json!({ "position": position }));
            assert_eq!(
                result.is_array(),
                ["completion", "documentSymbol", "codeLens"].contains(&method),
                "{text:?}"
            );
        }
    }
}
