//! Times each command, and one scenario through `run`, `watch` and the library, on a small project and
//! a large one: `cargo bench --bench commands`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tdscript::Runner;
use tempfile::TempDir;

const ROUND_COUNT: usize = 5;

const SCENARIO: &str = r#"open("page.html");
    find("Note field").fill("Fragile");
    find("Pick button in the row for Item 7").click();
    assert("'Picked Item 7' is visible");"#;

fn main() {
    let projects = [create_project(20, 10), create_project(1000, 1000)];
    let print_row = |label: &str, measure: &dyn Fn(&Path) -> Duration| {
        let [small, large] =
            projects.each_ref().map(|project| measure(project.path()).as_secs_f64() * 1000.0);
        println!("| {label} | {small:.0} ms | {large:.0} ms |");
    };
    let measure_command = |line: &str| {
        print_row(&format!("`{line}`"), &|directory| {
            measure_median(|_| run_command(directory, line))
        });
    };
    println!("| Work | Small | Large |\n|---|---|---|");
    measure_command("run page.rhai");
    print_row("`watch page.rhai`, save to result", &measure_watch);
    let create_runner = |directory: &Path| Runner::new(directory, std::env::vars());
    let run_scenario = |runner: &mut Runner| assert!(runner.run(&["page.rhai"]).unwrap().passed());
    print_row("The library, a new `Runner`", &|directory| {
        measure_median(|_| run_scenario(&mut create_runner(directory)))
    });
    print_row("The library, the same `Runner` again", &|directory| {
        let mut runner = create_runner(directory);
        measure_median(|_| run_scenario(&mut runner))
    });
    measure_command("inspect page.html");
    measure_command("check suite");
    measure_command(
        "run suite --grep plain --shard 1/1 --json shard.json --junit junit.xml --html html",
    );
    measure_command("report merge shard.json --html merged");
    ["stats", "cache list", "sandbox list", "doctor", "completions bash", "--version"]
        .into_iter()
        .for_each(measure_command);
}

/// Creates a page with `row_count` rows of ten elements, and `file_count` scripts with two tests each.
fn create_project(row_count: usize, file_count: usize) -> TempDir {
    let directory = TempDir::new().unwrap();
    let write_file = |name: &str, text: &str| {
        tdscript::internals::files::write_atomically(&directory.path().join(name), text.as_bytes())
            .unwrap();
    };
    let build_row = |index| {
        format!(
            "<tr><td>{index}<td><b>Item {index}</b><td><a href=#{index}>Details</a><td><i>In stock</i>\
             <td><button onclick=\"out.textContent = 'Picked Item {index}'\">Pick</button>"
        )
    };
    let rows: String = (0..row_count).map(build_row).collect();
    write_file(
        "page.html",
        &format!("<!doctype html><input aria-label=Note><p id=out><table>{rows}"),
    );
    write_file("page.rhai", SCENARIO);
    let tests = format!("test \"page\" {{ {SCENARIO} }} test \"plain\" {{ assert(true); }}");
    (0..file_count).for_each(|index| write_file(&format!("suite/t{index}.rhai"), &tests));
    directory
}

/// Excludes one warm-up round.
fn measure_median(mut operation: impl FnMut(usize)) -> Duration {
    compute_median((0..=ROUND_COUNT).map(|round| measure_duration(|| operation(round))))
}

fn compute_median(durations: impl Iterator<Item = Duration>) -> Duration {
    let mut durations = durations.collect::<Vec<_>>().split_off(1);
    durations.sort();
    durations[durations.len() / 2]
}

fn measure_duration(operation: impl FnOnce()) -> Duration {
    let start_time = Instant::now();
    operation();
    start_time.elapsed()
}

fn build_command(directory: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tdscript"));
    command.args(line.split(' ')).current_dir(directory).stdin(Stdio::null());
    command
}

fn run_command(directory: &Path, line: &str) {
    let output = build_command(directory, line).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

fn measure_watch(directory: &Path) -> Duration {
    let mut watch =
        build_command(directory, "watch page.rhai").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut await_result = || lines.find(|line| line.contains("1 passed")).unwrap();
    await_result();
    let time = compute_median((0..=ROUND_COUNT).map(|round| {
        // Simulates the user's idle time, in which the runner prepares the next page.
        std::thread::sleep(Duration::from_millis(500));
        measure_duration(|| {
            std::fs::write(directory.join("page.rhai"), format!("{SCENARIO} // {round}")).unwrap();
            await_result();
        })
    }));
    watch.kill().and_then(|()| watch.wait()).unwrap();
    time
}
