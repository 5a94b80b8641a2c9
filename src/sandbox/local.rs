//! A desktop on the local machine: either a private X server with a window manager, a D-Bus session
//! and a temporary home directory, or the user's own display.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::TempDir;

use super::display_lock::DisplayLock;
use super::service::{BUS, PendingService, WINDOW_MANAGER, X_SERVER, find_executables};
use crate::config::{DisplayMode, Environment, Options};
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::files::{create_private_directory, write_private};
use crate::process::Child;

/// The files of a new home directory: settings that disable animations and improve OCR.
const HOME_FILES: [(&str, &str); 4] = [
    (".config/openbox/rc.xml", include_str!("home/openbox.xml")),
    (".config/gtk-3.0/settings.ini", include_str!("home/gtk.ini")),
    (".config/gtk-4.0/settings.ini", include_str!("home/gtk.ini")),
    (".Xdefaults", include_str!("home/Xdefaults")),
];

/// Make each toolkit use X11 without scaling and publish its accessibility tree.
const TOOLKIT_VARIABLES: [(&str, &str); 7] = [
    ("GDK_BACKEND", "x11"),
    ("GDK_SCALE", "1"),
    ("QT_QPA_PLATFORM", "xcb"),
    ("QT_ENABLE_HIGHDPI_SCALING", "0"),
    ("XDG_SESSION_TYPE", "x11"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("ACCESSIBILITY_ENABLED", "1"),
];

/// Variables that would make an application invisible to the driver.
const REMOVED_VARIABLES: [&str; 3] = ["NO_AT_BRIDGE", "GTK_A11Y", "WAYLAND_DISPLAY"];

/// Prefixes of the variables that connect an application to the user's own session.
const SESSION_PREFIXES: [&str; 13] = [
    "AT_SPI_",
    "DBUS_S",
    "DESKTOP_",
    "GDK_",
    "GTK_",
    "LANG",
    "LC_",
    "QT_",
    "SESSION_MANAGER",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_",
    "XENVIRONMENT",
    "XMODIFIERS",
];

type Variables = BTreeMap<String, String>;

/// Dropping it terminates its services and deletes its home directory.
pub struct LocalDesktop {
    environment: Environment,
    /// In shutdown order.
    services: Vec<Child>,
    /// For the user's display: its lock, because it has only one pointer, and a directory for `TMPDIR`.
    _host_resources: Option<(DisplayLock, TempDir)>,
}

impl LocalDesktop {
    pub fn start(
        options: &Options,
        host_environment: &Environment,
        deadline: &Deadline,
    ) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Error::infrastructure("A local desktop requires Linux.").with_help(
                "Run this test on Linux or in WSL. On macOS, `ip` can name another machine instead.",
            ));
        }
        let mut variables: Variables =
            host_environment.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let is_private = options.desktop.display == DisplayMode::Private;
        variables.retain(|name, _| {
            let is_session_variable =
                SESSION_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            !(REMOVED_VARIABLES.contains(&name.as_str()) || is_private && is_session_variable)
        });
        variables.extend(TOOLKIT_VARIABLES.map(|(name, value)| (name.into(), value.into())));
        variables.extend(options.browser.timezone.clone().map(|zone| ("TZ".into(), zone)));
        variables.extend(options.browser.iter_environment());
        let temp_directory = create_private_directory("tdscript-desktop-").map_err(|cause| {
            Error::infrastructure(format!("Cannot create a temporary directory: {cause}."))
        })?;
        variables.insert("TMPDIR".into(), temp_directory.path().display().to_string());
        let (services, host_resources) = match is_private {
            true => (
                start_services(
                    options,
                    host_environment,
                    temp_directory,
                    &mut variables,
                    deadline,
                )?,
                None,
            ),
            false => {
                (Vec::new(), Some((lock_host_display(host_environment, deadline)?, temp_directory)))
            }
        };
        Ok(Self {
            environment: variables.into_iter().collect(),
            services,
            _host_resources: host_resources,
        })
    }

    /// Refers to a desktop that an earlier run started. Dropping the result does not terminate it.
    pub fn from_environment(environment: Environment) -> Self {
        Self { environment, services: Vec::new(), _host_resources: None }
    }

    /// The desktop runs until the returned processes are dropped.
    pub fn into_services(self) -> Vec<Child> {
        self.services
    }

    /// The environment of its applications, including the display and bus addresses.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Configures `command` to run on this desktop. Variables that it already sets take precedence.
    pub fn configure_command(&self, command: &mut Command) {
        let overrides: Vec<_> = command
            .get_envs()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())))
            .collect();
        command.env_clear().envs(self.environment.iter()).envs(overrides);
    }
}

fn start_services(
    options: &Options,
    host_environment: &Environment,
    temp_directory: TempDir,
    variables: &mut Variables,
    deadline: &Deadline,
) -> Result<Vec<Child>> {
    let [server, manager, bus] = find_executables(host_environment)?;
    let directory = temp_directory.path().to_owned();
    variables
        .extend(create_home(&directory)?.into_iter().chain(options.browser.iter_environment()));
    let create_command = |program: &Path, variables: &Variables| {
        let mut command = Command::new(program);
        command.env_clear().envs(variables);
        command
    };

    let size = options.browser.resolution;
    let mut server = create_command(&server, variables);
    server.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-dpi", "96", "-s", "0"]);
    // `-r` disables auto-repeat, which a key held too long by a busy server would trigger.
    server.args(["-r", "-auth", &variables["XAUTHORITY"]]);
    server.args(["-screen", "0", &format!("{}x{}x24", size.width, size.height)]);
    let (server, number) =
        PendingService::spawn(X_SERVER, &mut server, &directory, Some(temp_directory))?
            .wait_until_ready(deadline)?;
    variables.insert("DISPLAY".into(), format!(":{number}"));

    let mut manager = create_command(&manager, variables);
    manager.args(["--sm-disable", "--startup", "echo ready"]);
    // Otherwise it parses the compose table again whenever typing remaps a keycode.
    manager.env("XCOMPOSEFILE", "/dev/null");
    let manager = PendingService::spawn(WINDOW_MANAGER, &mut manager, &directory, None)?;
    let socket = directory.join("bus").display().to_string();
    let socket = utf8_percent_encode(&socket, NON_ALPHANUMERIC);
    let mut bus = create_command(&bus, variables);
    bus.args([
        "--session",
        "--nofork",
        "--print-address",
        &format!("--address=unix:path={socket}"),
    ]);
    let (bus, address) =
        PendingService::spawn(BUS, &mut bus, &directory, None)?.wait_until_ready(deadline)?;
    variables.insert("DBUS_SESSION_BUS_ADDRESS".into(), address);
    Ok(vec![bus, manager.wait_until_ready(deadline)?.0, server])
}

/// Creates the home directory in `directory`, and returns the variables that refer to it.
fn create_home(directory: &Path) -> Result<Variables> {
    for (path, text) in HOME_FILES {
        write_private(&directory.join("home").join(path), text.as_bytes())?;
    }
    write_private(&directory.join("Xauthority"), &generate_xauthority()?)?;
    let paths = [
        ("XAUTHORITY", "Xauthority"),
        ("HOME", "home"),
        ("XDG_CACHE_HOME", "home/.cache"),
        ("XDG_CONFIG_HOME", "home/.config"),
        ("XDG_DATA_HOME", "home/.local/share"),
        ("XDG_STATE_HOME", "home/.local/state"),
    ];
    let paths = paths.map(|(name, path)| (name, directory.join(path).display().to_string()));
    let other_variables = [
        ("XDG_RUNTIME_DIR", directory.display().to_string()),
        ("LANG", "C.UTF-8".into()),
        // Without a GPU, GTK 4's default renderer is slow and redraws the whole window on any change.
        ("GSK_RENDERER", "cairo".into()),
        // Each remote file system backend would start a daemon, and one would create a FUSE mount.
        ("GIO_USE_VFS", "local".into()),
    ];
    Ok(paths.into_iter().chain(other_variables).map(|(name, value)| (name.into(), value)).collect())
}

/// Returns an Xauthority file with one random cookie. It applies to any display, because the server
/// has not chosen its display number yet.
fn generate_xauthority() -> Result<Vec<u8>> {
    const ANY_HOST: [u8; 2] = [0xff, 0xff];
    let mut cookie = [0; 16];
    getrandom::fill(&mut cookie).map_err(|cause| {
        Error::infrastructure(format!("Cannot generate a random cookie: {cause}."))
    })?;
    let fields: [&[u8]; 4] = [b"", b"", b"MIT-MAGIC-COOKIE-1", &cookie];
    let length_prefixed = fields.map(|field| [&(field.len() as u16).to_be_bytes(), field].concat());
    Ok([ANY_HOST.to_vec(), length_prefixed.concat()].concat())
}

fn lock_host_display(host_environment: &Environment, deadline: &Deadline) -> Result<DisplayLock> {
    let display =
        host_environment.get("DISPLAY").filter(|display| !display.is_empty()).ok_or_else(|| {
            Error::infrastructure("`display` is \"host\", but DISPLAY is not set.")
                .with_help("Run in an X11 session, or remove the option to get a private desktop.")
        })?;
    DisplayLock::acquire(&format!("display-{display}"), deadline)
}
