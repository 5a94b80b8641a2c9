//! Behavior under memory and time limits, on a full disk and in a read-only directory. These tests
//! need permission to create a mount namespace.

use std::os::unix::fs::PermissionsExt;
use std::time::Instant;

use serde_json::json;

use crate::support::{Project, ScriptedModel};

/// Applies only to tdscript: the browser's wrapper script removes the memory limit.
const RESOURCE_LIMITS: &str = "ulimit -S -d 1048576; exec timeout 60";

/// Runs `script` with the shell command prefix `shell_prefix`. Returns the exit code and stderr.
fn run_with_prefix(shell_prefix: &str, project: &Project, script: &str) -> (Option<i32>, String) {
    let wrapper =
        "#!/bin/sh\nulimit -S -d unlimited; exec chromium-headless-shell --no-sandbox \"$@\"";
    project.write_file("t.rhai", script).write_file("browser", wrapper);
    std::fs::set_permissions(project.get_path("browser"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let base_command = project.build_command(&[]);
    let mut command = std::process::Command::new("unshare");
    command.args([
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        &format!("{shell_prefix} \"$@\""),
        "sh",
    ]);
    command.arg(base_command.get_program()).args([
        "run",
        "t.rhai",
        "--set",
        "browser_path=browser",
    ]);
    command.envs(base_command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = command.current_dir(project.root()).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

#[test]
#[ignore = "run by scripts/endurance"]
fn each_limit_is_enforced_within_a_gibibyte_and_a_minute() {
    let model =
        ScriptedModel::start(|_| json!({ "holds": true, "reasoning": "x".repeat(5 << 20) }));
    let project = model.configure_project(Project::default());
    let wide_image =
        tdscript::internals::vision::encode_png(&image::RgbImage::new(8193, 1)).unwrap();
    project
        .write_page("big.html", &"<p>x".repeat(200_001))
        .write_page("small.html", "Hi")
        .write_file("wide.png", wide_image);
    for depth in 0..66 {
        project.write_file(&format!("m{depth}.rhai"), format!("import \"m{}\" as m;", depth + 1));
    }
    for (limit, script) in [
        ("2 MiB", &*" ".repeat(50 << 20)),
        ("65,535 lines", &"\n".repeat(70_000)),
        ("limit of 64", r#"import "m0" as m; print(1);"#),
        ("limit of 64", "fn f() { f() } f();"),
        ("64 MiB", r#"exec("yes");"#),
        ("64 MiB", r#"let text = "ab"; loop { text += text; }"#),
        ("64 MiB", "let list = [1]; loop { list += list; }"),
        ("200,000 elements", r#"open("big.html");"#),
        ("4 MiB", r#"open("small.html"); assert("it looks cheerful");"#),
        ("8192 per side", r#"options(#{ resolution: "8193x100" }); open("small.html");"#),
        ("8,192", r#"open("small.html"); find_image("wide.png");"#),
    ] {
        let start_instant = Instant::now();
        let (status, output) = run_with_prefix(RESOURCE_LIMITS, &project, script);
        println!("{limit}: {:.1?}", start_instant.elapsed());
        assert!(matches!(status, Some(1..=3)) && output.contains(limit), "{limit}: {output}");
    }
}

#[test]
#[ignore = "run by scripts/endurance"]
fn unwritable_directory_does_not_change_the_result() {
    let read_only = r#"mount --bind . "$PWD" && mount -o remount,bind,ro "$PWD" && cd "$PWD" &&"#;
    let full_disk = "mkdir -p .tdscript && mount -t tmpfs -o size=4k none .tdscript &&
        head -c 4096 /dev/zero >.tdscript/filler &&";
    for (shell_prefix, cause) in
        [(read_only, "Read-only file system"), (full_disk, "No space left")]
    {
        let project = Project::default();
        project
            .write_page("page.html", "<h1>Hello</h1>")
            .write_file("tdscript.toml", "assert_timeout = 0");
        let run = |step: &str| {
            run_with_prefix(shell_prefix, &project, &format!("open(\"page.html\"); {step};"))
        };
        for (step, status, text) in [
            (r#"assert("'Hello' is visible")"#, 0, "1 passed"),
            (r#"assert("'Bye' is visible")"#, 1, "AI Assertion failed"),
            (r#"screenshot("page")"#, 3, cause),
        ] {
            let (exit_code, output) = run(step);
            assert!(exit_code == Some(status) && output.contains(text), "{step}: {output}");
        }
    }
}
