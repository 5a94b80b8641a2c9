//! Runs with several tests: workers, sessions, setup, retries and selection.

use super::list_outcomes;
use crate::support::Project;

const FOUR_TESTS: &str = r#"
    test "a @smoke" { assert(true); }
    test "b" { assert(env("FIXED") != ()); }
    test "c @smoke-eu" { assert(true); }
    test "d @smoke" { assert(true); }"#;

fn create_site_project() -> Project {
    let project = Project::default();
    project
        .write_file("tdscript.toml", "web_server.dir = 'site'")
        .write_page("site/index.html", "<h1>Site</h1>");
    project
}

#[test]
fn workers_run_in_parallel_and_their_output_never_interleaves() {
    // Each test waits for the other, so this requires two workers.
    let script = r#"for (name, index) in ["a", "b"] { test name {
        print(`${name}1`);
        exec(`touch ${index}; until [ -e ${1 - index} ]; do sleep 0.01; done`, #{ timeout: 20000 });
        print(`${name}2`);
    } }"#;
    let run = Project::default().write_file("pair.rhai", script).run(&["--workers", "2"]);
    assert!(
        ["a1\na2\nb1\nb2\n", "b1\nb2\na1\na2\n"].contains(&&*run.assert_passed().stdout),
        "{}",
        run.stdout
    );
    assert_eq!(list_outcomes(&run), ["a: passed", "b: passed"]);
}

#[test]
fn session_sharing_is_independent_of_the_worker_count() {
    let build_counter_script = |session: &str| {
        format!(
            r#"options(#{{ browser_session: "{session}" }});
            for n in 1..=2 {{ test `t${{n}}` {{
                open("/");
                print("{session} " + js("localStorage.n = +(localStorage.n ?? 0) + 1"));
            }} }}"#
        )
    };
    let project = create_site_project();
    for (name, session) in [("a", "new"), ("b", "shared:suite"), ("c", "shared:suite")] {
        project.write_file(&format!("{name}.rhai"), build_counter_script(session));
    }
    project
        .write_file("d.rhai", build_counter_script("shared:global"))
        .write_file("e.rhai", build_counter_script("shared:global"));
    for workers in ["1", "3"] {
        let run = project.run(&["--workers", workers]);
        let mut counts: Vec<_> = run.assert_passed().stdout.lines().collect();
        counts.sort_unstable();
        let expected = "new 1,new 1,shared:global 1,shared:global 2,shared:global 3,shared:global 4,\
            shared:suite 1,shared:suite 1,shared:suite 2,shared:suite 2";
        assert_eq!(counts.join(","), expected);
    }
}

#[test]
fn a_setup_runs_once_before_the_tests_that_start_from_its_state() {
    let project = create_site_project();
    project.write_file(
        "tdscript.toml",
        "web_server.dir = 'site'\nsetup = 'sign_in.rhai'\nstate = 'ada'",
    );
    project.write_file(
        "sign_in.rhai",
        r#"open("/"); js("document.cookie = 'who=ada'"); save_state("ada");"#,
    );
    let test = r#"open("/"); assert_eq(js("document.cookie"), "who=ada");"#;
    let run = project.write_file("a.rhai", test).write_file("b.rhai", test).run(&[]);
    assert_eq!(list_outcomes(run.assert_passed()), ["sign_in: passed", "a: passed", "b: passed"]);
}

#[test]
fn failed_setup_skips_only_its_dependent_tests() {
    let project = Project::default();
    project
        .write_file("seed.rhai", "assert(false);")
        .write_file("independent.rhai", "assert(true);");
    let run = project
        .write_file("requires.rhai", r#"options(#{ setup: "seed.rhai" }); print("ran");"#)
        .run(&[]);
    assert_eq!(
        list_outcomes(run.assert_exit_code(1)),
        ["seed: failed", "independent: passed", "requires: skipped"]
    );
    assert_eq!(run.stdout, "");
}

#[test]
fn a_pass_on_a_retry_is_flaky() {
    let script = r#"
        test "flaky" { exec("[ -e tried ] || { touch tried; exit 1; }"); }
        test "broken" { assert(false); }
        test "hides" { exec("[ -e hid ] || { touch hid; exit 1; }"); skip("now"); }"#;
    let run = Project::default().write_file("t.rhai", script).run(&["--retries", "2"]);
    assert_eq!(
        list_outcomes(run.assert_exit_code(1)),
        ["flaky: flaky", "broken: failed", "hides: failed"]
    );
    assert_eq!([0, 1].map(|test| run.json["tests"][test]["attempts"].clone()), [2, 3]);
    run.assert_output_contains("2 failed, 1 flaky");
}

#[test]
fn grep_and_repeat_select_the_tests() {
    let project = Project::default();
    let run = project.write_file("t.rhai", FOUR_TESTS).run(&["--grep", "@smoke", "--repeat", "2"]);
    let expected = ["a @smoke: passed", "a @smoke: passed", "d @smoke: passed", "d @smoke: passed"];
    assert_eq!(list_outcomes(run.assert_passed()), expected);
    project
        .run(&["--grep", "nothing"])
        .assert_exit_code(4)
        .assert_output_contains("No tests found");
}

#[test]
fn last_failed_selects_a_test_until_it_passes() {
    let project = Project::default();
    project.write_file("t.rhai", FOUR_TESTS).run(&[]).assert_exit_code(1);
    project.run(&["--grep", "@smoke"]).assert_passed();
    assert_eq!(list_outcomes(&project.run(&["--last-failed"])), ["b: failed"]);
    assert_eq!(
        list_outcomes(&project.write_file(".env", "FIXED=1").run(&["--last-failed"])),
        ["b: passed"]
    );
    project.run(&["--last-failed"]).assert_exit_code(4);
}

#[test]
fn fail_fast_starts_nothing_after_a_failure() {
    let run =
        Project::default().write_file("t.rhai", FOUR_TESTS).run(&["--fail-fast", "--workers", "1"]);
    let expected = ["a @smoke: passed", "b: failed", "c @smoke-eu: skipped", "d @smoke: skipped"];
    assert_eq!(list_outcomes(run.assert_exit_code(1)), expected);
}

#[test]
fn shards_are_balanced_complete_and_do_not_split_a_session() {
    let project = Project::default();
    project.write_file("a.rhai", "for n in 0..9 { test `alone ${n}` { assert(true); } }");
    let shared = r#"options(#{ browser_session: "shared:suite" }); for n in 0..3 { test `shared ${n}` { assert(true); } }"#;
    project.write_file("b.rhai", shared);
    let shards =
        ["1/3", "2/3", "3/3"].map(|shard| list_outcomes(&project.run(&["--shard", shard])));
    assert_eq!(shards.each_ref().map(Vec::len), [4, 4, 4]);
    assert_eq!(shards.concat().into_iter().collect::<std::collections::BTreeSet<_>>().len(), 12);
    assert_eq!(shards[0].iter().filter(|outcome| outcome.starts_with("shared")).count(), 3);
    assert_eq!(list_outcomes(&project.run(&["--shard", "2/3", "--workers", "1"])), shards[1]);
}

#[test]
fn directory_run_excludes_modules_and_fails_on_an_invalid_file() {
    let project = Project::default();
    project
        .write_file("lib/pure.rhai", "const A = 1; fn a() { A }")
        .write_file("lib/loud.rhai", "print(1);");
    project.write_file("node_modules/x.rhai", "oops(").write_file("broken.rhai", "oops(");
    let run = project.write_file("t.rhai", r#"import "lib/loud" as loud; assert(true);"#).run(&[]);
    assert_eq!(list_outcomes(run.assert_exit_code(2)), ["broken: failed", "t: passed"]);
    assert_eq!(run.json["tests"][0]["failure_class"], "script");
}

#[test]
fn each_script_uses_its_nearest_options_and_flags_override_them() {
    let project = Project::default();
    project
        .write_file("a/tdscript.toml", "retries = 1")
        .write_file("b/tdscript.toml", "retries = 2");
    project
        .write_file("a/t.rhai", "assert(false);")
        .write_file("b/t.rhai", "options(#{ retries: 3 }); assert(false);");
    let count_attempts = |args: &[&str]| {
        let run = project.run(args);
        [0, 1].map(|test| run.json["tests"][test]["attempts"].clone())
    };
    assert_eq!(count_attempts(&[]), [2, 4]);
    assert_eq!(count_attempts(&["--set", "retries=0"]), [1, 1]);
}

#[test]
fn a_soft_failure_fails_the_status_the_summary_and_the_report() {
    let script = r#"test "soft" { assert(false, #{ soft: true }); assert(true); } test "fine" { assert(true); }"#;
    let run = Project::default().run_script(script);
    assert_eq!(
        list_outcomes(run.assert_exit_code(1).assert_output_contains("1 failed, 1 passed")),
        ["soft: failed", "fine: passed"]
    );
}

#[test]
fn control_characters_in_names_and_page_text_are_escaped() {
    let project = Project::default();
    project.write_page(
        "p.html",
        "<h1></h1><script>document.querySelector('h1').append('\\x1b[2J]]>')</script>",
    );
    let run = project.run_script(
        r#"test "<script>\x1b[31m" { open("p.html"); print(js("document.body.innerText"));
            assert("the heading says 'Other'", #{ timeout: 0 }); }"#,
    );
    assert_eq!(list_outcomes(run.assert_exit_code(1)), ["<script>\x1b[31m: failed"]);
    assert!(!run.assert_output_contains("␛[2J]]>").get_output().contains('\x1b'));
}

#[test]
fn setup_option_after_any_command_is_rejected() {
    let project = Project::default();
    project.write_file("first.rhai", "print(1);");
    let run = project.run_script(r#"exec("true"); options(#{ setup: "first.rhai" });"#);
    run.assert_exit_code(2)
        .assert_output_contains("`setup` and `browser_session` can no longer change");
}
