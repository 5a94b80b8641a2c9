//! The system shell, and the termination of child processes.

use std::io::ErrorKind;
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::support::Project;

const TIMEOUT: Duration = Duration::from_secs(60);

#[test]
fn system_shell_receives_the_directory_and_variables() {
    let project = Project::default();
    project.write_file("my data/my file.txt", "contents");
    let (print_file, variable) = if cfg!(windows) { ("type", "%NAME%") } else { ("cat", "$NAME") };
    let script = format!(
        r##"assert_eq(exec(#"{print_file} "my file.txt""#, #{{ cwd: "my data" }}), "contents");
        assert_eq(exec("echo {variable}", #{{ env: #{{ NAME: "Ada" }} }}), "Ada");
        exec("echo broken>&2 && exit 4");"##
    );
    project.run_script(&script).assert_failed_with("ExecError", "exit code 4: broken");
}

#[test]
fn web_server_command_runs_in_the_system_shell() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let server = format!(r#"command: "echo port is busy&& exit 3", url: "http://{address}""#);
    let script = format!(r#"options(#{{ web_server: #{{ {server} }} }}); http("GET", "/");"#);
    Project::default().run_script(&script).assert_failed_with("AppError", "\nport is busy");
}

#[test]
fn background_process_ends_with_its_test() {
    let command = if cfg!(windows) { r#"start "" /b CHILD"# } else { "CHILD &" };
    check_descendant_exits(command, false);
}

#[test]
fn descendant_ends_when_the_run_is_killed() {
    check_descendant_exits("CHILD && echo unreachable", true);
}

/// Runs `command`, in which `CHILD` is a process that holds a connection open until it is
/// terminated. Then kills the run or lets it pass, and asserts that the connection closes.
fn check_descendant_exits(command: &str, should_kill_run: bool) {
    let project = Project::default();
    let [child_listener, run_listener] =
        [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let build_request = |listener: &TcpListener| {
        let address = listener.local_addr().unwrap();
        format!(r#"try {{ http("GET", "http://{address}/", #{{ timeout: 600000 }}); }} catch {{}}"#)
    };
    let program = std::path::absolute(env!("CARGO_BIN_EXE_tdscript")).unwrap();
    let command = command.replace("CHILD", &format!("\"{}\" run child.rhai", program.display()));
    project.write_file("child.rhai", build_request(&child_listener));
    project.write_file("test.rhai", format!("exec({command:?}); {}", build_request(&run_listener)));
    let mut run =
        project.build_command(&["run", "test.rhai"]).stderr(Stdio::null()).spawn().unwrap();

    let mut child_connection = accept_connection(child_listener);
    match should_kill_run {
        true => run.kill().unwrap(),
        false => drop(accept_connection(run_listener)),
    }
    assert_eq!(run.wait().unwrap().success(), !should_kill_run);
    let result = std::io::copy(&mut child_connection, &mut std::io::sink());
    let error_kind = result.err().map(|error| error.kind());
    assert!(matches!(error_kind, None | Some(ErrorKind::ConnectionReset)), "{error_kind:?}");
}

fn accept_connection(listener: TcpListener) -> TcpStream {
    let (sender, receiver) = channel();
    std::thread::spawn(move || sender.send(listener.accept().unwrap().0));
    let connection = receiver.recv_timeout(TIMEOUT).unwrap();
    connection.set_read_timeout(Some(TIMEOUT)).unwrap();
    connection
}
