//! A script at a limit runs, and a script over the limit is rejected.

use crate::support::Project;

#[test]
fn a_script_may_have_65535_lines() {
    let build_script = |count: usize| format!("{}assert(false);\n", "\n".repeat(count - 1));
    let project = Project::default();
    assert_eq!(
        project.run_script(&build_script(65_535)).assert_exit_code(1).get_error()["line"],
        65_535
    );
    project
        .run_script(&build_script(65_536))
        .assert_exit_code(2)
        .assert_output_contains("limit of 65,535 lines");
}

#[test]
fn a_script_may_have_2_mib() {
    let build_script = |bytes: usize| format!("assert(false); //{}", "x".repeat(bytes - 17));
    let project = Project::default();
    assert!(project.run_script(&build_script(2 << 20)).assert_exit_code(1).stderr.len() < 2000);
    project
        .run_script(&build_script((2 << 20) + 1))
        .assert_exit_code(2)
        .assert_output_contains("limit of 2 MiB");
}

#[test]
fn imports_may_nest_64_deep() {
    let project = Project::default();
    for depth in 0..65 {
        project.write_file(
            &format!("m{depth}.rhai"),
            format!("import \"m{}\" as m; print(1);", depth + 1),
        );
    }
    project.write_file("m65.rhai", "print(1);").run(&["m1.rhai"]).assert_passed();
    project
        .run(&["m0.rhai"])
        .assert_exit_code(2)
        .assert_output_contains("import depth exceeds the limit of 64");
}

#[test]
fn deeply_nested_code_and_data_are_rejected_without_a_crash() {
    let project = Project::default();
    let build_nested_call = |depth: usize| format!("{}f(){}", "[".repeat(depth), "]".repeat(depth));
    project
        .run_script(&format!("fn f() {{ 1 }} print({});", build_nested_call(100_000)))
        .assert_exit_code(2)
        .assert_output_contains("maximum expression depth");
    project
        .run_script(&format!("fn f() {{ {} }} f();", build_nested_call(30)))
        .assert_exit_code(2)
        .assert_output_contains("limit of 64");
    project
        .run_script("let a = []; loop { a = [a]; }")
        .assert_exit_code(2)
        .assert_output_contains("nesting depth exceeds the limit");
    let doubling = r#"let text = "ab"; try { loop { text += text; } } catch { }"#;
    project.run_script(doubling).assert_exit_code(2).assert_output_contains("limit of 64 MiB");
    project
        .run_script("let a = [\"\".pad(9999, 'x')]; loop { a += a; }")
        .assert_exit_code(2)
        .assert_output_contains("limit of 64 MiB");
}
