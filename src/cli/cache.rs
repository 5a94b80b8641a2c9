//! `tdscript cache`.

use super::cache_page::{self, CacheFile};
use super::invocation::{CommandResult, Invocation, OptionFlags};
use super::output::{print_output, print_status};
use crate::cache::CacheStore;
use crate::event::escape_control_characters;
use crate::files;
use crate::files::DATA_DIRECTORY;

#[derive(clap::Args)]
pub struct Arguments {
    action: Action,
    /// Select only the entries whose locator or assertion contains this text
    text: Option<String>,
    #[command(flatten)]
    option_flags: OptionFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Print one line for each entry
    List,
    /// Write an HTML page with each entry's screenshot, and print its path
    Show,
    /// Remove entries
    Clear,
}

pub fn execute_command(arguments: &Arguments, invocation: &Invocation) -> CommandResult {
    let options = invocation.load_project(&arguments.option_flags)?.options;
    let data_directory = invocation.find_project_root().join(DATA_DIRECTORY);
    let directory = options.cache.get_directory(&data_directory);
    let cache_files = read_entries(&CacheStore::new(directory.clone()), arguments.text.as_deref());
    let count_text = format!(
        "{} {}",
        cache_files.len(),
        if cache_files.len() == 1 { "entry" } else { "entries" }
    );
    match (arguments.action, &arguments.text) {
        (_, None) if cache_files.is_empty() => {
            print_status(&format!("The cache in {} is empty.", directory.display()))
        }
        (_, Some(text)) if cache_files.is_empty() => {
            print_status(&format!("No entry contains {text:?}."))
        }
        (Action::List, _) => {
            cache_files
                .iter()
                .for_each(|file| print_output(&escape_control_characters(&format_entry(file))));
            print_status(&format!("{count_text} in {}.", directory.display()));
        }
        (Action::Show, _) => {
            let page = data_directory.join("cache.html");
            files::write_atomically(
                &page,
                cache_page::render_page(&cache_files, &count_text).as_bytes(),
            )?;
            print_output(&page.display().to_string());
        }
        (Action::Clear, _) => {
            CacheStore::remove_entries(
                &cache_files.into_iter().map(|(file, _)| file).collect::<Vec<_>>(),
            )?;
            print_status(&format!("Removed {count_text}."));
        }
    }
    Ok(0)
}

fn read_entries(store: &CacheStore, text: Option<&str>) -> Vec<CacheFile> {
    let query = text.map(str::to_lowercase);
    let is_selected = |(_, entry): &CacheFile| {
        let contains_query = |query: &String| {
            entry.as_ref().is_ok_and(|entry| entry.phrase.to_lowercase().contains(query))
        };
        query.as_ref().is_none_or(contains_query)
    };
    let all_files = store.list_entries().into_iter().map(|file| {
        let entry = CacheStore::read_entry(&file);
        (file, entry)
    });
    let mut cache_files: Vec<_> = all_files.filter(is_selected).collect();
    cache_files.sort_by_cached_key(|(_, entry)| {
        entry.as_ref().ok().map(|entry| (entry.phrase.clone(), entry.created))
    });
    cache_files
}

fn format_entry((file, entry): &CacheFile) -> String {
    match entry {
        Ok(entry) => format!(
            "{}  {:8}  {:?}: {}",
            cache_page::format_date(entry),
            entry.kind.as_str(),
            entry.phrase,
            entry.summarize_response()
        ),
        Err(error) => format!("{}: {error}", file.display()),
    }
}
