//! Soak tests. They take minutes, so they are ignored by default.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::Arc;

use super::{find_processes_in, wait_until};
use crate::support::Project;

const PAGE: &str = r#"<label>Name <input></label><button>Greet</button><p role=status></p>
    <script>document.querySelector("button").onclick = () => setTimeout(() => {
        localStorage.visits = +(localStorage.visits ?? 0) + 1;
        const name = document.querySelector("input").value;
        document.querySelector("p").textContent = `Hello, ${name}: visit ${localStorage.visits}`;
    }, 10)</script>"#;

const SCRIPT: &str = r#"for n in 0..50 { test `greets ${n}` {
    open("/");
    find("Name field").fill(`Guest ${n}`);
    find("Greet button").click();
    assert(`'Hello, Guest ${n}: visit 1' is visible`);
} }"#;

/// Allowed memory growth for each test, since its result is retained for the reports.
const MAX_KIB_PER_TEST: u64 = 4;

#[test]
#[ignore = "run by scripts/endurance"]
fn thousand_tests_pass_with_bounded_memory_and_no_orphan_processes() {
    let project = Project::default();
    project
        .write_file("tdscript.toml", "web_server.dir = 'site'")
        .write_page("site/index.html", PAGE);
    for file in 0..20 {
        project.write_file(&format!("t{file}.rhai"), SCRIPT);
    }
    let mut run = project.build_command(&["run"]).stderr(Stdio::piped()).spawn().unwrap();
    let (mut passed_count, mut samples) = (0, Vec::new());
    for line in BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap) {
        if !line.starts_with(['✓', 't', ' ']) && !line.is_empty() {
            println!("{line}");
        }
        passed_count += u64::from(line.starts_with('✓'));
        if line.starts_with('✓') && [200, 950].contains(&passed_count) {
            let processes = find_processes_in(project.root());
            let total_kib: u64 =
                processes.iter().map(|(id, _)| read_resident_kib(*id as u32)).sum();
            let runner_kib = read_resident_kib(run.id());
            println!(
                "after {passed_count}: tdscript {runner_kib} KiB; {} processes, {total_kib} KiB",
                processes.len()
            );
            samples.push((runner_kib, total_kib));
        }
    }
    assert!(run.wait().unwrap().success() && passed_count == 1000);
    let [(runner_early, total_early), (runner_late, total_late)] = samples[..] else {
        panic!("{samples:?}")
    };
    assert!(runner_late <= runner_early + 750 * MAX_KIB_PER_TEST && runner_late < 40 << 10);
    assert!(total_late < total_early * 2);
    wait_until("every child has exited", || find_processes_in(project.root()).is_empty());
}

#[test]
#[ignore = "run by scripts/endurance"]
fn the_scenarios_pass_200_times_with_every_core_loaded() {
    let project = Project::default();
    let run = std::thread::scope(|scope| {
        let run = Arc::new(
            scope.spawn(|| project.copy_scenarios().run(&["scenarios", "--repeat", "200"])),
        );
        let load_threads: Vec<_> = (0..std::thread::available_parallelism().unwrap().get())
            .map(|_| run.clone())
            .map(|run| scope.spawn(move || while !run.is_finished() {}))
            .collect();
        load_threads.into_iter().for_each(|thread| thread.join().unwrap());
        Arc::into_inner(run).unwrap().join().unwrap()
    });
    let failures = run.stderr.lines().filter(|line| !line.starts_with('✓'));
    println!("{}", failures.collect::<Vec<_>>().join("\n"));
    assert_eq!(run.status, Some(0));
}

fn read_resident_kib(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}
