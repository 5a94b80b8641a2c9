//! Runs the project in the current directory through the library, and writes `steps.json`.
//! `scripts/bench interfaces` compares its step durations with those of `run` and `watch`.

use tdscript::Runner;
use tdscript::report::JsonReporter;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = std::env::current_dir()?;
    let reporter = JsonReporter::new(directory.join("steps.json"));
    let result = Runner::new(&directory, std::env::vars()).reporter(reporter).run(&["."])?;
    assert!(result.passed(), "the project's tests failed: see steps.json");
    Ok(())
}
