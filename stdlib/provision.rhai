//! Launches common desktop applications, configured for testing. In a reconnected sandbox they are
//! already running, so these functions launch nothing.

/// Opens a full Chromium or Chrome window with a new profile. `settings` is a URL, or a map with the keys
/// `url`, `maximized` (default `true`), `guest` (default `false`), `args` and `path` (the executable).
fn chrome(settings) {
    let config = merge_settings("chrome", settings, "url", #{
        url: (), maximized: true, guest: false, args: [], path: (),
    });
    use_desktop();
    if reconnected() { return; }
    launch_chrome(config, if config.guest { ["--guest"] } else { [] });
}

fn chrome() { chrome(#{}); }

/// Opens Chromium with an unpacked extension. `settings` is the extension's directory, or a map with the
/// keys `extension`, `url`, `maximized` (default `true`), `args` and `path` (the executable).
fn chrome_extension(settings) {
    let config = merge_settings("chrome_extension", settings, "extension", #{
        extension: (), url: (), maximized: true, args: [], path: (),
    });
    require_setting("chrome_extension", config, "extension");
    use_desktop();
    if reconnected() { return; }
    let directory = run_shell(
        #"[ -f "$1/manifest.json" ] || { echo "There is no manifest.json in $1." >&2; exit 1; }
        cd -- "$1" && pwd"#,
        [config.extension],
    );
    launch_chrome(config, ["--load-extension=" + directory]);
}

/// Launches an Electron app. `settings` is its directory or main file, or a map with the keys `app`, `args`
/// and `path`. `path` is the Electron executable, or a packaged app's executable, which needs no `app`.
fn electron(settings) {
    let config = merge_settings("electron", settings, "app", #{ app: (), args: [], path: () });
    if config.path == () { require_setting("electron", config, "app"); }
    use_desktop();
    if reconnected() { return; }
    let bundled_executable = `${config.app ?? "."}/node_modules/.bin/electron`;
    let program = find_executable(config.path, [bundled_executable, "node_modules/.bin/electron", "electron"]);
    let app = if config.app == () { [] } else { [config.app] };
    launch_executable(program, app + build_chromium_args(create_temp_directory()) + config.args);
}

/// Opens VS Code with a new profile. `settings` is the directory to open, or a map with the keys `workspace`,
/// `extensions` (marketplace IDs or .vsix files), `args` and `path` (the executable).
fn vscode(settings) {
    let config = merge_settings("vscode", settings, "workspace", #{
        workspace: (), extensions: [], args: [], path: (),
    });
    use_desktop();
    if reconnected() { return; }
    let program = find_executable(config.path, ["code", "codium", "code-oss"]);
    let profile = create_temp_directory();
    let args = build_chromium_args(profile) + ["--extensions-dir=" + profile + "/extensions"];
    for extension in config.extensions {
        run_shell(#""$@""#, [program] + args + ["--install-extension", extension]);
    }
    // With `--wait`, the launcher process runs until the window closes.
    args += ["--new-window", "--wait", "--disable-workspace-trust", "--skip-welcome", "--skip-release-notes"];
    launch_executable(program, args + config.args + if config.workspace == () { [] } else { [config.workspace] });
}

fn vscode() { vscode(#{}); }

/// Downloads `url` (or copies a local file), verifies its `sha256`, installs it into a temporary directory
/// and starts `launch` with `args`. Returns the directory. A .deb, .zip or tar archive is extracted, and
/// `launch` is a path inside it. Any other file is the executable itself. If `install` is set, that shell
/// command runs instead, with the file as `$1` and the directory as `$2`. `launch: false` starts nothing.
fn installer(settings) {
    let config = merge_settings("installer", settings, "url", #{
        url: (), sha256: (), install: (), launch: (), args: [],
    });
    require_setting("installer", config, "url");
    require_setting("installer", config, "sha256");
    use_desktop();
    if reconnected() { return; }
    let directory = create_temp_directory();
    let file = run_shell(
        #"name=${1%%[?#]*}; file=$(mktemp -d)/${name##*/}
        case $1 in
            http://* | https://*) curl --fail --silent --show-error --location --globoff --output "$file" -- "$1" ;;
            *) cp -- "$1" "$file" ;;
        esac || exit
        sum=$(sha256sum < "$file" | cut -d ' ' -f 1)
        [ "$sum" = "$2" ] || { echo "The checksum of $1 is $sum, not $2. Nothing was installed." >&2; exit 1; }
        echo "$file""#,
        [config.url, config.sha256.to_lower()],
    );
    let executable_name = if config.install != () {
        run_shell(config.install, [file, directory]);
        ""
    } else {
        run_shell(
            #"case $1 in
                *.deb) dpkg-deb --extract "$1" "$2" ;;
                *.zip) unzip -q "$1" -d "$2" ;;
                *.tar | *.tar.* | *.tgz) tar -xf "$1" -C "$2" ;;
                *) chmod +x "$1" && mv "$1" "$2" && echo "${1##*/}" ;;
            esac"#,
            [file, directory],
        )
    };
    if type_of(config.launch) == "bool" && !config.launch { return directory; }
    let name = if type_of(config.launch) == "string" { config.launch } else { executable_name };
    if name == "" {
        throw "`installer` needs `launch`: the path of the executable in the package, or false.";
    }
    launch_executable(find_executable((), [`${directory}/${name}`, `${directory}/usr/bin/${name}`] + if config.install == () { [] } else { [name] }), config.args);
    directory
}

private fn launch_chrome(config, args) {
    let url = if config.url == () { "about:blank" } else { resolve_url(config.url) };
    // Prefer Chromium: Chrome does not load an extension from the command line.
    let program = find_executable(config.path, ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]);
    args += build_chromium_args(create_temp_directory()) + [
        "--no-first-run", "--no-default-browser-check", "--password-store=basic", "--test-type",
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        "--disable-quic", "--disable-smooth-scrolling",
    ];
    if config.maximized { args.push("--start-maximized"); }
    launch_executable(program, args + config.args + [url]);
}

/// Returns the arguments that a Chromium-based app needs to run in the sandbox and expose its accessibility tree.
private fn build_chromium_args(profile) {
    let args = ["--user-data-dir=" + profile, "--force-renderer-accessibility", "--ozone-platform=x11", "--disable-gpu"];
    if run_shell("id -u", []) == "0" { args.push("--no-sandbox"); }
    args
}

/// Resolves the executable `path`, or the first installed one of `names` if `path` is `()`.
private fn find_executable(path, names) {
    run_shell(
        #"for name; do command -v -- "$name" && exit; done
        echo "None of these programs is installed: $*" >&2; exit 1"#,
        if path == () { names } else { [path] },
    )
}

private fn launch_executable(program, args) {
    program.replace("'", "'\\''");
    launch(`'${program}'`, #{ args: args });
}

private fn create_temp_directory() { run_shell("mktemp -d", []) }

private fn run_shell(command, args) { exec("sh", command, #{ args: args, silent: true }) }

/// Merges `settings` into `defaults`. A string is shorthand for the setting `default_key`.
private fn merge_settings(function_name, settings, default_key, defaults) {
    if type_of(settings) == "string" {
        defaults[default_key] = settings;
        return defaults;
    }
    for key in settings.keys() {
        if key !in defaults {
            throw "`" + function_name + "` has no setting `" + key + "`. Valid settings: " + defaults.keys() + ".";
        }
    }
    defaults + settings
}

private fn require_setting(function_name, config, key) {
    if config[key] == () { throw "`" + function_name + "` needs `" + key + "`."; }
}
