//! EC2, against moto. Moto starts no machine, so the instance's keys are installed on a loopback machine.

use std::net::TcpStream;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};
use tdscript::internals::process::Child;

use super::remote::TestMachine;
use super::support::{GREETER_STEPS, assert_unavailable, find_free_port, get_stdout, wait_until};
use super::windows;
use crate::support::{Project, Run, get_component_path};

const SECRET: &str = "moto-secret-access-key";

struct Moto {
    variables: Vec<(&'static str, String)>,
    _server: Child,
}

impl Moto {
    fn start(settings: &[(&str, &str)]) -> Self {
        let port = find_free_port();
        let mut server = Command::new(get_component_path("cloud/bin/moto_server"));
        server.args(["-H", "127.0.0.1", "-p", &port.to_string()]).envs(settings.iter().copied());
        server.env("AWS_EC2_METADATA_DISABLED", "true").stdout(Stdio::null()).stderr(Stdio::null());
        let _server = Child::spawn(&mut server).unwrap();
        wait_until("moto started", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        let variables = vec![
            ("PATH", format!("{}:/usr/bin:/bin", get_component_path("cloud/bin").display())),
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}")),
            ("AWS_ENDPOINT_URL_EC2", format!("http://127.0.0.1:{port}")),
            ("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "false".into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
            ("AWS_CONFIG_FILE", "/dev/null".into()),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null".into()),
            ("AWS_ACCESS_KEY_ID", "testing".into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET.into()),
            ("AWS_DEFAULT_REGION", "eu-west-1".into()),
            ("AWS_REGION", "eu-west-1".into()),
            ("AWS_MAX_ATTEMPTS", "1".into()),
            ("NO_PROXY", "*".into()),
        ];
        Self { variables, _server }
    }

    fn run_aws(&self, arguments: &str) -> Value {
        let mut aws = Command::new(get_component_path("cloud/bin/aws"));
        aws.env_clear().envs(self.variables.clone()).arg("ec2").args(arguments.split(' '));
        serde_json::from_str(&get_stdout(&mut aws)).unwrap()
    }

    fn get_last_instance(&self) -> Value {
        self.run_aws("describe-instances --query Reservations[-1].Instances[0]")
    }

    fn get_attribute(&self, id: &str, name: &str) -> String {
        let arguments = format!(
            "describe-instance-attribute --instance-id {id} --attribute {name} --query *.Value|[0]"
        );
        self.run_aws(&arguments).as_str().unwrap().into()
    }

    fn create_base_project(&self) -> Project {
        self.variables
            .iter()
            .fold(Project::default(), |project, (name, value)| project.env(name, value))
    }

    /// Creates a project whose instances get loopback addresses.
    fn create_project(&self, remote: &TestMachine) -> Project {
        let network = self.run_aws("create-vpc --cidr-block 127.0.0.0/16 --query Vpc.VpcId");
        let subnet = format!(
            "create-subnet --vpc-id {} --cidr-block 127.0.0.0/24 --query Subnet.SubnetId",
            network.as_str().unwrap()
        );
        let project = self.create_base_project();
        let ec2_settings = format!(
            "sandbox_ami = 'ami-12c6146b'\nec2 = {{ subnet = {}, private_ip = true }}",
            self.run_aws(&subnet)
        );
        project
            .write_file("tdscript.toml", remote.write_settings(&project) + ec2_settings.as_str());
        project
    }

    /// Runs `script`, and concurrently passes the new instance's user data to `boot`.
    fn run_with_boot(&self, project: &Project, script: &str, boot: impl FnOnce(&str)) -> Run {
        std::thread::scope(|scope| {
            let run = scope.spawn(|| project.run_script(script));
            wait_until("an instance is created", || {
                run.is_finished() || project.get_path(".tdscript/sandboxes").exists()
            });
            if !run.is_finished() {
                boot(&decode_base64(&self.get_attribute(
                    self.get_last_instance()["InstanceId"].as_str().unwrap(),
                    "userData",
                )));
            }
            run.join().unwrap()
        })
    }
}

fn decode_base64(text: &str) -> String {
    String::from_utf8(base64::engine::general_purpose::STANDARD.decode(text).unwrap()).unwrap()
}

fn install_keys(remote: &TestMachine, host: &str, user: &str) {
    std::fs::remove_file(remote.path("host_key.pub")).unwrap();
    std::fs::write(remote.path("host_key"), host).unwrap();
    std::fs::write(remote.path("user_key.pub"), user).unwrap();
}

#[test]
#[ignore = "run by scripts/machines"]
fn instance_is_created_persisted_reconnected_and_stopped() {
    let (moto, remote) = (Moto::start(&[]), TestMachine::start(""));
    let project = moto.create_project(&remote);
    let script = r#"options(#{ sandbox_instance: "c5.large", sandbox_tags: #{ team: "a, b=c" }, keep_alive: 300000 });
        launch("wish greeter.tcl");"#;
    let run = moto.run_with_boot(&project, script, |user_data| {
        let config: Value =
            serde_json::from_str(user_data.strip_prefix("#cloud-config\n").unwrap()).unwrap();
        let (host, user) =
            (&config["ssh_keys"]["ed25519_private"], &config["users"][1]["ssh_authorized_keys"][0]);
        install_keys(&remote, host.as_str().unwrap(), user.as_str().unwrap());
    });
    assert!(!run.assert_passed().get_output().contains("PRIVATE KEY"));
    let instance = moto.get_last_instance();
    let id = instance["InstanceId"].as_str().unwrap();
    assert_eq!([&instance["InstanceType"], &instance["State"]["Name"]], ["c5.large", "running"]);
    for (key, value) in [("created-by", "tdscript"), ("team", "a, b=c")] {
        assert!(
            instance["Tags"].as_array().unwrap().contains(&json!({ "Key": key, "Value": value }))
        );
    }
    assert_eq!(moto.get_attribute(id, "instanceInitiatedShutdownBehavior"), "terminate");
    let expires_at: i64 = std::fs::read_to_string(remote.path("home/.tdscript-deadline"))
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    assert!((200..=300).contains(&(expires_at - jiff::Timestamp::now().as_second())));

    let reconnect_script = format!(
        r#"options(#{{ sandbox_id: "{id}" }}); use_desktop(); assert(reconnected()); {GREETER_STEPS}"#
    );
    project.run_script(&reconnect_script).assert_passed();
    project.run_cli(&["sandbox", "list"]).assert_output_contains(id).assert_output_contains("ec2");
    project.run_cli(&["sandbox", "stop", id]).assert_passed();
    assert_eq!(moto.get_last_instance()["State"]["Name"], "terminated");
}

#[test]
#[ignore = "run by scripts/machines"]
fn windows_instance_receives_its_keys_in_powershell() {
    let (moto, remote) = (Moto::start(&[]), windows::start_machine());
    let project = moto.create_project(&remote);
    let script =
        r#"options(#{ os: "windows", keep_alive: 0 }); assert_eq(exec("pwsh", "6 * 7"), "42");"#;
    let run = moto.run_with_boot(&project, script, |user_data| {
        let code = user_data
            .strip_prefix("<powershell>")
            .unwrap()
            .strip_suffix("</powershell>\n")
            .unwrap();
        let mut parser = Command::new(get_component_path("powershell/bin/pwsh"));
        get_stdout(
            parser
                .args(["-NoProfile", "-Command", "$null = [scriptblock]::Create($env:CODE)"])
                .env("CODE", code),
        );
        let quoted: Vec<_> = code.split('\'').collect();
        install_keys(&remote, &decode_base64(quoted[3]), quoted[1]);
    });
    run.assert_passed();
    assert!(remote.path("tdscript-deadline").exists());
    assert_eq!(moto.get_last_instance()["State"]["Name"], "terminated");
}

#[test]
#[ignore = "run by scripts/machines"]
fn instance_with_a_different_host_key_is_rejected_and_terminated() {
    let (moto, remote) = (Moto::start(&[]), TestMachine::start(""));
    let run = moto
        .create_project(&remote)
        .run_script(r#"options(#{ boot_timeout: 2000 }); exec("true");"#);
    assert_unavailable(&run, "Host key verification failed");
    assert_eq!(moto.get_last_instance()["State"]["Name"], "terminated");
}

#[test]
#[ignore = "run by scripts/machines"]
fn unavailable_cloud_error_names_the_cause() {
    let moto = Moto::start(&[("INITIAL_NO_AUTH_ACTION_COUNT", "0")]);
    let check_error = |project: Project, reason: &str| {
        let script = r#"options(#{ sandbox_ami: "ami-12c6146b", ssh: #{ config: "ssh_config" } }); exec("true");"#;
        let run = project.write_file("ssh_config", "ProxyCommand false").run_script(script);
        assert_unavailable(&run, reason);
        assert!(!run.get_output().contains(SECRET));
    };
    check_error(moto.create_base_project(), "AuthFailure");
    check_error(
        moto.create_base_project()
            .env("AWS_ENDPOINT_URL_EC2", &format!("http://127.0.0.1:{}", find_free_port())),
        "Could not connect",
    );
    check_error(moto.create_base_project().env("PATH", "/nowhere"), "requires `aws`");
}

/// `PATH` contains only harmless executables and a `poweroff` stub that creates a file.
#[test]
fn watchdog_powers_off_at_the_current_deadline() {
    let home = Project::default();
    for (name, script) in [
        ("poweroff", "echo >\"$HOME/off\""),
        ("getent", "echo \"qa:x:1:1::$HOME:\""),
        ("sleep", "echo >>\"$HOME/sleeps\"; /bin/sleep 0.01"),
    ] {
        home.write_file(name, format!("#!/bin/sh\n{script}"));
        std::fs::set_permissions(home.get_path(name), std::fs::Permissions::from_mode(0o755))
            .unwrap();
    }
    for name in ["cat", "cut", "date"] {
        symlink(which::which(name).unwrap(), home.get_path(name)).unwrap();
    }
    home.write_file(".tdscript-deadline", "99999999999\n");
    let mut watchdog = Command::new("/bin/sh");
    watchdog.args([
        "-c",
        include_str!("../../../../src/sandbox/cloud/watchdog.sh"),
        "watchdog",
        "qa",
        "1",
    ]);
    let _watchdog =
        Child::spawn(watchdog.env_clear().env("PATH", home.root()).env("HOME", home.root()))
            .unwrap();
    wait_until("the watchdog has polled several times", || {
        std::fs::read(home.get_path("sleeps")).is_ok_and(|sleeps| sleeps.len() > 3)
    });
    assert!(!home.get_path("off").exists());
    std::fs::remove_file(home.get_path(".tdscript-deadline")).unwrap();
    wait_until("the watchdog has powered off", || home.get_path("off").exists());
}
