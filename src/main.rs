fn main() -> std::process::ExitCode {
    tdscript::internals::run_cli()
}
