//! `std/provision`. Electron and VS Code are replaced by scripts that only record their arguments.

use sha2::{Digest, Sha256};

use super::support::{check_scenario, install_executable};
use crate::support::{Project, Server};

const IMPORT: &str = r#"import "std/provision" as provision;"#;

#[test]
fn chromium_runs_an_extension_and_has_an_address_bar() {
    let project = Project::default();
    let manifest = r#"{
        "manifest_version": 3, "name": "Greeter", "version": "1",
        "action": { "default_popup": "popup.html" },
        "content_scripts": [{ "matches": ["<all_urls>"], "js": ["page.js"] }]
    }"#;
    project.write_file("my extension/manifest.json", manifest);
    project.write_file(
        "my extension/page.js",
        "document.querySelector('h1').append(' with a greeting')",
    );
    project.write_page(
        "my extension/popup.html",
        "<input aria-label=Name><button>Greet</button><p></p><script src=popup.js></script>",
    );
    project.write_file(
        "my extension/popup.js",
        "const [name, greet, out] = document.body.children; greet.onclick = () => out.textContent = 'Hello, ' + name.value",
    );
    project.write_page("site/index.html", "<h1>A page</h1>");
    let server = Server::serve_directory(&project.get_path("site"));
    let steps = format!(
        r#"{IMPORT}
        provision::chrome_extension("my extension");
        find("Address and search bar").fill({url:?}).press("Enter");
        assert("the heading says 'A page with a greeting'", #{{ timeout: 30000 }});
        find("Extensions button").click();
        find("Greeter button").click();
        find("Name field").fill("Zoë");
        find("Greet button").click();
        assert("'Hello, Zoë' is visible");"#,
        url = server.get_url("/"),
    );
    check_scenario(&project, &steps, "'Hello, Ada' is visible");
}

#[test]
fn installer_runs_only_with_a_matching_checksum() {
    let project = Project::default();
    install_executable(&project, "calc", "#!/bin/sh\ntouch ran; exec galculator");
    project.write_file(
        "package/DEBIAN/control",
        "Package: calc\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: calc\n",
    );
    let build = "mkdir package/usr && mv bin package/usr && chmod -R 755 package && dpkg-deb -b package calc.deb";
    assert!(
        std::process::Command::new("sh")
            .args(["-c", build])
            .current_dir(project.root())
            .output()
            .unwrap()
            .status
            .success()
    );
    let server = Server::serve_directory(project.root());
    let run_installer = |checksum: &str| {
        let url = server.get_url("/calc.deb?version=1");
        project.run_script(&format!(
            r#"{IMPORT} provision::installer(#{{ url: {url:?}, sha256: {checksum:?}, launch: "calc" }}); find("7 button").click();"#
        ))
    };

    run_installer(&"0".repeat(64)).assert_failed_with("ExecError", "Nothing was installed");
    assert!(!project.get_path("ran").exists());
    run_installer(&hex::encode_upper(Sha256::digest(
        std::fs::read(project.get_path("calc.deb")).unwrap(),
    )))
    .assert_passed();
    assert!(project.get_path("ran").exists());
}

#[test]
fn electron_and_vscode_get_a_new_profile_and_enable_accessibility() {
    let project = Project::default();
    let recorder = "#!/bin/sh\necho \"${0##*/} $*\" >> calls\ncase $* in *--install-extension*) ;; *) exec galculator ;; esac";
    install_executable(&project, "electron", recorder);
    let path = install_executable(&project, "code", recorder);
    let project = project.env("PATH", &path);
    let script = format!(
        r#"{IMPORT}
        test "electron" {{ provision::electron(#{{ app: "my app", args: ["--flag"] }}); }}
        test "vscode" {{ provision::vscode(#{{ workspace: "work", extensions: ["a.vsix"] }}); }}"#
    );
    project.write_file("test.rhai", script).run(&["--workers", "1", "test.rhai"]).assert_passed();
    let calls = project.read_file("calls");
    let [electron, install, code] = calls.lines().collect::<Vec<_>>()[..] else {
        panic!("{calls}")
    };
    assert!(
        electron.starts_with("electron my app --user-data-dir=") && electron.ends_with(" --flag"),
        "{calls}"
    );
    assert!(
        install.contains("--extensions-dir=") && install.ends_with("--install-extension a.vsix"),
        "{calls}"
    );
    assert!(code.contains("--force-renderer-accessibility") && code.ends_with(" work"), "{calls}");
}

#[test]
fn unknown_setting_is_rejected() {
    let run = Project::default()
        .run_script(&format!("{IMPORT} provision::chrome(#{{ maximised: true }});"));
    run.assert_output_contains("`chrome` has no setting `maximised`");
    assert_ne!(run.status, Some(0));
}
