//! Runs a browser scenario. It needs none of the crate's default features.
//!
//! `cargo run --no-default-features --example browser`

use tdscript::{Diagnostic, Runner};

fn main() -> Result<(), Box<Diagnostic>> {
    let script = r#"
        open("data:text/html,<button onclick='this.textContent = `Saved`'>Save</button>");
        find("Save button").click();
        assert("'Saved' is visible");
    "#;
    let run = Runner::new(".", std::env::vars()).run_text("save.rhai", script)?;
    println!("{:?}", run.tests[0].status);
    assert!(run.passed());
    Ok(())
}

#[test]
fn scenario_passes() {
    main().unwrap();
}
