//! Byte order marks, line endings and encodings do not change a script's result.

use crate::support::Project;

const SCRIPT: &str =
    "import \"lib/a\" as a;\nprint(`${env(\"WHO\")}\n${secret(\"KEY\").len()}`);\na::on();\n";
const MODULE: &str = "import \"b\" as b;\nfn on() { b::fail(); }\n";
const NESTED_MODULE: &str = "// é😀\nfn fail() { let note = \"é😀\"; assert(note == \"\"); }\n";
const FILES: [(&str, &str); 5] = [
    ("t.rhai", SCRIPT),
    ("lib/a.rhai", MODULE),
    ("lib/b.rhai", NESTED_MODULE),
    ("tdscript.toml", "retries = 1\n"),
    (".env", "WHO=Zoë\nKEY='a $b c'\n"),
];

fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn bom_line_endings_and_encodings_do_not_change_the_result() {
    let encoders: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.trim_end().into(),
        |text| encode_utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| encode_utf16(text, u16::to_be_bytes),
    ];
    for encode in encoders {
        let project = Project::default();
        for (name, text) in FILES {
            project.write_file(name, encode(text));
        }
        let run = project.run(&["t.rhai"]);
        let error = run.assert_exit_code(1).get_error();
        assert_eq!(run.stdout, "Zoë\n6\nZoë\n6\n");
        assert_eq!(error["file"], "lib/b.rhai");
        assert_eq!([&error["line"], &error["column"]], [2, 30]);
        run.assert_output_contains("called from lib/a.rhai:2:11")
            .assert_output_contains("called from t.rhai:4:1");
    }
}

#[test]
fn curly_quotes_in_a_phrase_are_quotes() {
    crate::support::check_passes("<h1>Done</h1>", r#"assert("the heading says “Done”");"#);
}

#[test]
fn unsupported_encoding_is_rejected_with_the_file_name() {
    let run = Project::default().write_file("t.rhai", b"print(\"caf\xe9\");").run(&[]);
    run.assert_exit_code(2).assert_output_contains("t.rhai is not UTF-8");
}

#[test]
fn dollar_sign_in_a_password_is_preserved() {
    let project = Project::default();
    project.write_file(".env", "A=pa$$word\nB=\"$1 \\$2\"\nC=${A}!\nD='${A}'\n");
    let run = project.run_script(r#"for name in ["A", "B", "C", "D"] { print(env(name)); }"#);
    assert_eq!(run.assert_passed().stdout, "pa$$word\n$1 $2\npa$$word!\n${A}\n");
}
