//! Writes to the standard streams. Write errors, such as a closed pipe, are ignored.

use std::io::Write;

/// Writes `line` to standard error.
pub fn print_status(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Writes `line` to standard output.
pub fn print_output(line: &str) {
    let _ = writeln!(anstream::stdout(), "{line}");
}
