//! Looks up a topic in the embedded manual.

use crate::error::{Error, Result};
use crate::text::find_similar_name;

/// The instructions that `tdscript init --agents` installs for coding agents.
pub const SKILL: &str = include_str!("skill.md");

const FUNCTIONS: &str = include_str!("../../../grammar-docs/functions.md");
const OPTIONS: &str = include_str!("../../../grammar-docs/options.md");
const PAGES: [(&str, &str); 5] = [
    ("guide", SKILL),
    ("phrases", include_str!("../../../grammar-docs/phrases.md")),
    ("language", include_str!("../../../grammar-docs/language.md")),
    ("functions", FUNCTIONS),
    ("options", OPTIONS),
];
const MAX_MATCHED_ROWS: usize = 20;

/// `topic` is a page, a function, an option, a heading, or else a word in a description.
pub fn find_topic(topic: &str) -> Result<String> {
    let topic = topic.trim().trim_end_matches("()").to_lowercase();
    let text = match &*topic {
        "" => String::new(),
        "functions" => list_names(FUNCTIONS),
        "options" => list_names(OPTIONS),
        topic => match PAGES.iter().find(|(name, _)| *name == topic) {
            Some((_, page)) => (*page).into(),
            None => [find_entries, find_sections, search_rows]
                .into_iter()
                .map(|find| find(topic))
                .find(|text| !text.is_empty())
                .unwrap_or_default(),
        },
    };
    if !text.is_empty() {
        return Ok(text);
    }
    let names = list_rows(FUNCTIONS).chain(list_rows(OPTIONS)).map(get_entry_name);
    let suggestion =
        find_similar_name(&topic, names).map(|name| format!("Did you mean `{name}`? "));
    Err(Error::script(format!("The manual has no topic {topic:?}.")).with_help(format!(
        "{}Use the name of a function or an option, or one of: {}.",
        suggestion.unwrap_or_default(),
        PAGES.map(|(name, _)| name).join(", ")
    )))
}

/// Returns the rows of the functions or options in `page`, without those of per-call options.
fn list_rows(page: &'static str) -> impl Iterator<Item = &'static str> {
    let tables = page.split("\n\n").filter(move |block| {
        block.starts_with("| Function") || page == OPTIONS && block.starts_with("| Option")
    });
    tables.flat_map(|table| table.lines().skip(2))
}

/// Returns the code in the first cell of `row`, such as `element.fill(text, options?)`.
fn get_signature(row: &str) -> &str {
    row.split('`').nth(1).unwrap_or_default()
}

fn get_entry_name(row: &str) -> &str {
    let name = get_signature(row).split('(').next().unwrap_or_default();
    name.trim_start_matches("element.")
}

/// Returns each heading of `page`, with the signatures under it.
fn list_names(page: &'static str) -> String {
    let rows: Vec<_> = list_rows(page).collect();
    let format_line = |line: &str| match line.strip_prefix("## ") {
        Some(heading) => Some(format!("\n{heading}: ")),
        None => rows.contains(&line).then(|| format!("{}; ", get_signature(line))),
    };
    page.lines().filter_map(format_line).collect::<String>().trim().into()
}

/// Returns the rows of the functions and options called `name`, and the options of those functions.
fn find_entries(name: &str) -> String {
    let name = name.trim_start_matches("element.");
    let rows = list_rows(FUNCTIONS).chain(list_rows(OPTIONS)).filter(|row| {
        let suffix = get_entry_name(row).strip_prefix(name);
        suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(['.', '[']))
    });
    let blocks: Vec<_> = FUNCTIONS.split("\n\n").collect();
    let option_table = blocks.array_windows().find(|[caption, _]| {
        caption.starts_with("Options of ")
            && caption.split('`').any(|part| part.trim_start_matches("element.") == name)
    });
    // A nested option has an entry of its own.
    let option_rows = option_table.into_iter().flat_map(|[_, table]| table.lines());
    rows.chain(option_rows.filter(|row| !get_signature(row).contains('.')))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Returns the sections whose heading is `heading`, ignoring case.
fn find_sections(heading: &str) -> String {
    let sections = PAGES[1..].iter().flat_map(|(_, page)| page.split("\n#"));
    let sections = sections.map(|section| section.trim_start_matches(['#', ' ']));
    let has_heading = |section: &&str| {
        section.lines().next().is_some_and(|line| line.eq_ignore_ascii_case(heading))
    };
    sections.filter(has_heading).collect::<Vec<_>>().join("\n")
}

fn search_rows(word: &str) -> String {
    let rows = list_rows(FUNCTIONS).chain(list_rows(OPTIONS));
    let matches = rows.filter(|row| row.to_lowercase().contains(word));
    matches.take(MAX_MATCHED_ROWS).collect::<Vec<_>>().join("\n")
}
