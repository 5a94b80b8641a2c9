//! The errors for features that an operating system does not have.

#![cfg(not(target_os = "linux"))]

use crate::support::Project;

#[test]
fn local_desktop_requires_linux() {
    let run = Project::default().run_script(r#"launch("notepad");"#);
    run.assert_exit_code(3).assert_output_contains("A local desktop requires Linux.");
}

#[test]
#[cfg(windows)]
fn remote_machine_is_rejected_on_windows() {
    let run = Project::default().run_script(r#"options(#{ ip: "127.0.0.1" }); exec("true");"#);
    run.assert_exit_code(3).assert_output_contains("cannot be driven from Windows");
}

#[test]
#[cfg(windows)]
fn cmd_rejects_arguments_and_several_lines() {
    for (script, expected) in [
        (r#"exec("echo", #{ args: ["a & b"] });"#, "does not support `args`"),
        (r#"exec("echo a\necho b");"#, "only the first line"),
    ] {
        Project::default().run_script(script).assert_exit_code(2).assert_output_contains(expected);
    }
}
