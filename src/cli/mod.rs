//! The command line. Only this layer reads the process's environment, prints or exits.

mod cache;
mod cache_page;
mod check;
mod doctor;
mod eval;
mod init;
mod inspect;
mod install_browser;
mod invocation;
mod keyboard;
mod line_editor;
mod logging;
mod lsp;
mod mcp;
mod output;
mod pause;
mod record;
mod repl;
mod replay;
mod report;
mod run;
mod sandbox;
mod signals;
mod stats;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::invocation::{CommandResult, Invocation, OptionFlags};
use self::output::{print_output, print_status};

const AFTER_HELP: &str = "Exit codes: 0 passed, 1 a test failed, 2 invalid script, option or flag, \
    3 browser, sandbox or model unavailable, 4 no tests found, 130 interrupted.\n\n\
    Set TD_LOG to `debug`, or to a filter such as `tdscript::driver=trace`, to log to stderr.";

/// End-to-end tests for browsers and desktops, written in Rhai and plain phrases
#[derive(Parser)]
#[command(name = "tdscript", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run scenarios
    Run(run::RunArguments),
    /// Rerun the affected scenarios on each save
    Watch(run::Arguments),
    /// Report script errors, and phrases that need a model, without a browser
    Check(check::Arguments),
    /// List the elements of a page, with a locator for each
    Inspect(inspect::Arguments),
    /// Create a project with an example test
    Init(init::Arguments),
    /// List, show or clear the cached model responses
    Cache(cache::Arguments),
    /// Read the recordings of `ai()`
    #[command(subcommand)]
    Replay(replay::Command),
    /// Check the browser and the optional dependencies
    Doctor(OptionFlags),
    /// Download Chrome for Testing's headless shell
    InstallBrowser(install_browser::Arguments),
    /// Run steps interactively, in a new or a persistent sandbox
    Repl(repl::Arguments),
    /// Write a test from what you do in a browser
    Record(record::Arguments),
    /// Run steps in a background session, and print what changed on the page
    Eval(eval::Arguments),
    /// Serve a coding agent over the Model Context Protocol, on stdio
    Mcp(mcp::Arguments),
    /// Serve an editor over the Language Server Protocol, on stdio
    Lsp(lsp::Arguments),
    /// List or stop persistent sandboxes
    #[command(subcommand)]
    Sandbox(sandbox::Command),
    /// Open an HTML report, or merge the results of shards
    #[command(subcommand)]
    Report(report::Command),
    /// List the slow, flaky and expensive tests of previous runs
    Stats(stats::Arguments),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs the subcommand in the process's arguments.
pub fn main() -> ExitCode {
    let exit_code = execute_command(Arguments::parse().command).unwrap_or_else(|diagnostic| {
        print_status(diagnostic.render(true).trim_end());
        diagnostic.exit_status()
    });
    exit_code.into()
}

fn execute_command(command: Command) -> CommandResult {
    let invocation = &Invocation::from_process()?;
    match command {
        Command::Run(arguments) => run::run_scripts(&arguments, invocation),
        Command::Watch(arguments) => watch::watch_scripts(&arguments, invocation),
        Command::Check(arguments) => check::check_scripts(&arguments, invocation),
        Command::Inspect(arguments) => inspect::inspect_page(&arguments, invocation),
        Command::Init(arguments) => init::init_project(&arguments, invocation),
        Command::Cache(arguments) => cache::execute_command(&arguments, invocation),
        Command::Replay(command) => replay::execute_command(&command, invocation),
        Command::Doctor(flags) => doctor::check_dependencies(&flags, invocation),
        Command::InstallBrowser(arguments) => {
            install_browser::install_browser(&arguments, invocation)
        }
        Command::Repl(arguments) => repl::start_repl(&arguments, invocation),
        Command::Record(arguments) => record::record_test(arguments, invocation),
        Command::Eval(arguments) => eval::execute_command(arguments, invocation),
        Command::Mcp(arguments) => mcp::start_server(&arguments, invocation),
        Command::Lsp(arguments) => lsp::start_server(&arguments, invocation),
        Command::Sandbox(command) => sandbox::execute_command(&command, invocation),
        Command::Report(command) => report::execute_command(&command, invocation),
        Command::Stats(arguments) => stats::print_stats(&arguments, invocation),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "tdscript", &mut script);
            print_output(String::from_utf8_lossy(&script).trim_end());
            Ok(0)
        }
    }
}
