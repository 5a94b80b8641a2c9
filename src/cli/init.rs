//! `tdscript init`: creates a project with a passing example test.

use std::path::{Path, PathBuf};

use serde_json::json;
use url::Url;

use super::invocation::{CommandResult, Invocation};
use super::output::print_status;
use crate::config::CONFIG_FILE;
use crate::error::{Error, Result};
use crate::event::escape_control_characters;
use crate::files::write_atomically;
use crate::runner::SKILL;

const CONFIG_TEMPLATE: (&str, &str) = (CONFIG_FILE, include_str!("templates/config.toml"));
const TEMPLATES: [(&str, &str); 3] = [
    CONFIG_TEMPLATE,
    ("scenarios/example.rhai", include_str!("templates/example.rhai.txt")),
    ("scenarios/example.html", include_str!("templates/example.html")),
];
const WORKFLOW_PATH: &str = ".github/workflows/tdscript.yml";
const EMPTY_GIT_URL_ENTRY: &str = r#"TDSCRIPT_GIT_URL: """#;
const DEFINITIONS_PATH: &str = "scenarios/tdscript.d.rhai";
const SKILL_PATHS: [&str; 2] =
    [".agents/skills/tdscript/SKILL.md", ".claude/skills/tdscript/SKILL.md"];
/// The project file of each MCP client, and the key under which it lists servers.
const CLIENT_CONFIGS: [(&str, &str); 3] = [
    (".mcp.json", "mcpServers"),
    (".cursor/mcp.json", "mcpServers"),
    (".vscode/mcp.json", "servers"),
];
const IGNORE_RULES: [&str; 2] = [".tdscript/", ".env"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The project directory
    #[arg(default_value = ".")]
    directory: PathBuf,
    /// Write a skill and the MCP configuration for coding agents, instead of the example
    #[arg(long)]
    agents: bool,
    /// The git repository that the GitHub workflow builds tdscript from
    #[arg(long, value_name = "URL", value_parser = parse_git_url, conflicts_with = "agents")]
    git: Option<Url>,
}

fn parse_git_url(text: &str) -> Result<Url, &'static str> {
    let url = (Url::parse(text).ok())
        .filter(|url| !url.cannot_be_a_base())
        .ok_or("expected a URL, such as https://example.com/tdscript.git")?;
    if url.password().is_some() || (url.scheme() != "ssh" && !url.username().is_empty()) {
        return Err("it contains credentials, which would be committed with the workflow");
    }
    // GitHub would evaluate a `${{` in the workflow.
    if url.as_str().contains('{') {
        return Err("it must contain no brace");
    }
    Ok(url)
}

/// Overwrites no file, since the user may have edited it.
pub fn init_project(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let root = invocation.directory.join(&arguments.directory);
    if arguments.agents {
        init_agent_files(&root)?;
        return Ok(0);
    }
    let definitions = crate::script::build_editor_definitions();
    let workflow = build_workflow(arguments.git.as_ref());
    let generated_files = [(WORKFLOW_PATH, &*workflow), (DEFINITIONS_PATH, &*definitions)];
    for (name, text) in TEMPLATES.into_iter().chain(generated_files) {
        create_file(&root, name, text)?;
    }
    if std::fs::read(root.join(DEFINITIONS_PATH)).is_ok_and(|bytes| bytes != definitions.as_bytes())
    {
        print_status(&format!(
            "  To update {DEFINITIONS_PATH}, delete it and run `tdscript init` again."
        ));
    }
    add_ignore_rules(&root.join(".gitignore"))?;
    if std::fs::read_to_string(root.join(WORKFLOW_PATH))
        .is_ok_and(|text| text.contains(EMPTY_GIT_URL_ENTRY))
    {
        print_status(&format!(
            "\nBefore you push {WORKFLOW_PATH}, set TDSCRIPT_GIT_URL in it to a git repository of tdscript."
        ));
    }
    let cd_prefix = match arguments.directory.to_string_lossy() {
        directory if directory == "." => String::new(),
        directory => {
            format!("cd {} && ", shell_words::quote(&escape_control_characters(&directory)))
        }
    };
    print_status(&format!("\nRun the example with `{cd_prefix}tdscript run`."));
    Ok(0)
}

fn build_workflow(git_url: Option<&Url>) -> String {
    // A JSON string is also a YAML string.
    let entry = format!("TDSCRIPT_GIT_URL: {}", json!(git_url.map_or("", Url::as_str)));
    include_str!("templates/workflow.yml").replace(EMPTY_GIT_URL_ENTRY, &entry)
}

fn init_agent_files(root: &Path) -> Result<()> {
    for (name, text) in [CONFIG_TEMPLATE].into_iter().chain(SKILL_PATHS.map(|name| (name, SKILL))) {
        create_file(root, name, text)?;
    }
    let server = json!({ "type": "stdio", "command": "tdscript", "args": ["mcp"] });
    for (name, key) in CLIENT_CONFIGS {
        create_file(root, name, &format!("{:#}\n", json!({ key: { "tdscript": server } })))?;
        if !std::fs::read_to_string(root.join(name)).is_ok_and(|text| text.contains("tdscript")) {
            print_status(&format!("           Add to its \"{key}\": \"tdscript\": {server}"));
        }
    }
    add_ignore_rules(&root.join(".gitignore"))?;
    print_status(&format!(
        "\nSet `base_url` or `web_server` in {CONFIG_FILE}, and start the agent."
    ));
    Ok(())
}

/// Writes the file `name` unless it exists, and prints which was the case.
fn create_file(root: &Path, name: &str, text: &str) -> Result<()> {
    if root.join(name).symlink_metadata().is_ok() {
        print_status(&format!("  exists   {name}"));
    } else {
        write_atomically(&root.join(name), text.as_bytes())?;
        print_status(&format!("  created  {name}"));
    }
    Ok(())
}

fn add_ignore_rules(path: &Path) -> Result<()> {
    let append = || {
        let file = std::fs::OpenOptions::new().append(true).create(true).open(path);
        let (mut file, content) = (file?, std::fs::read(path)?);
        let content = String::from_utf8_lossy(&content);
        let is_missing = |rule: &&str| content.lines().all(|line| line.trim() != *rule);
        let missing_rules: Vec<_> = IGNORE_RULES.into_iter().filter(is_missing).collect();
        let separator = if content.is_empty() || content.ends_with('\n') { "" } else { "\n" };
        if !missing_rules.is_empty() {
            std::io::Write::write_all(
                &mut file,
                format!("{separator}{}\n", missing_rules.join("\n")).as_bytes(),
            )?;
            print_status("  added to .gitignore");
        }
        Ok(())
    };
    append().map_err(|cause: std::io::Error| {
        Error::infrastructure(format!("Cannot write {}: {cause}.", path.display()))
    })
}
