//! Builds a locator that resolves to a given element.

use std::panic::resume_unwind;

use super::evaluate::{Context, choose_targets, get_icon_name, select};
use super::grammar::parse_locator;
use crate::tree::structure::folding::fold_text;
use crate::tree::structure::index::Support;
use crate::tree::structure::items::find_item;
use crate::tree::structure::labels::find_labels;
use crate::tree::structure::panels::{find_container_title, find_panel};
use crate::tree::structure::regions::{
    classify_dialog, classify_footer, classify_header, classify_sidebar,
};
use crate::tree::{Role, Tree};

const MAX_LABEL_LENGTH: usize = 120;
/// Each thread builds its own memo tables, which cost as much as several locators.
const MIN_NODES_PER_THREAD: usize = 32;

/// Returns for each of `nodes` a locator that finds exactly that node, if there is one.
pub fn describe_nodes(tree: &Tree, nodes: &[usize]) -> Vec<Option<String>> {
    let describe_chunk = |chunk: &[usize]| -> Vec<_> {
        let context = Context::new(tree, None, &[]);
        chunk.iter().map(|&node| describe_node(&context, node)).collect()
    };
    let thread_count = std::thread::available_parallelism().map_or(1, usize::from);
    let mut chunks = nodes.chunks(nodes.len().div_ceil(thread_count).max(MIN_NODES_PER_THREAD));
    std::thread::scope(|scope| {
        let first_chunk = chunks.next().unwrap_or_default();
        let threads: Vec<_> =
            chunks.map(|chunk| scope.spawn(move || describe_chunk(chunk))).collect();
        let other_locators = threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        describe_chunk(first_chunk).into_iter().chain(other_locators).collect()
    })
}

/// Tries the element's name, then its row or section, and last its position in the order.
pub fn describe_node(context: &Context, node: usize) -> Option<String> {
    let resolves_to_node = |text: &String| resolves_to_node(context, text, node);
    let add_ordinal = |text: &String| {
        context.clear_selections();
        let phrase = parse_locator(text);
        let position = select(context, &phrase)
            .resolve()
            .get_members()
            .iter()
            .position(|candidate| candidate.node == node)?;
        Some(format!("{} {text}", format_ordinal(position + 1)))
    };
    let (names, relations) = (build_names(context, node), build_relations(context, node));
    let types = [get_type_word(context, node).to_owned()];
    let description = [&names[..], &types].into_iter().find_map(|heads| {
        let related = relations
            .iter()
            .flat_map(|relation| heads.iter().map(move |head| format!("{head} {relation}")));
        let locators: Vec<String> = heads.iter().cloned().chain(related).collect();
        let by_order = || locators.iter().rev().filter_map(add_ordinal).find(resolves_to_node);
        locators.iter().find(|text| resolves_to_node(text)).cloned().or_else(by_order)
    });
    context.clear_selections();
    description
}

/// Whether `node` is the only match of the locator `text`.
pub fn resolves_to_node(context: &Context, text: &str, node: usize) -> bool {
    context.clear_selections();
    let phrase = parse_locator(text);
    matches!(&choose_targets(context, &phrase, &select(context, &phrase))[..], [only] if only.node == node)
}

/// Returns the ways to name the element by itself, best first.
pub fn build_names(context: &Context, node: usize) -> Vec<String> {
    let (tree, facts) = (context.tree(), &context[node]);
    let type_word = get_type_word(context, node);
    let nearby_labels =
        context.is_field(node).then(|| find_labels(context, node)).into_iter().flatten();
    let first_run =
        context.get_runs(context.get_subtree(node)).first().filter(|_| facts.value.is_none());
    let is_icon_only = context.get_text(node).is_empty();
    let own_label = Some(tree.get_label(node))
        .filter(|label| !is_icon_only || *label != get_ligature(context, node));
    let labels = (own_label.into_iter())
        .chain(nearby_labels.map(|label| tree.get_text(label)))
        .chain(first_run.map(|run| context[run.node].text.clone()))
        .chain([facts.placeholder.clone(), facts.tooltip.clone()]);
    let mut names: Vec<String> = labels
        .filter_map(|label| format_label(&label))
        .map(|label| format!("{label} {type_word}"))
        .collect();
    names.dedup();
    if let Some(icon) = get_icon_name(context, node) {
        // The count on an icon changes, and the icon does not.
        let has_only_count = !is_icon_only && !context.get_text(node).contains(char::is_alphabetic);
        names.insert(if has_only_count { 0 } else { names.len() }, format!("{icon} icon"));
    }
    names
}

fn get_ligature<'a>(context: &'a Context, node: usize) -> &'a str {
    let mut ligatures =
        context.get_subtree(node).take(8).map(|inner| context[inner].identifiers.ligature.as_str());
    ligatures.find(|ligature| !ligature.is_empty()).unwrap_or_default()
}

/// Returns the relations that say where the element is, closest first.
fn build_relations(context: &Context, node: usize) -> Vec<String> {
    let get_texts = |container: usize| {
        let runs = context.get_runs(context.get_subtree(container)).iter();
        let others = runs.filter(|run| {
            !context.contains(node, run.node)
                && context.get_text(run.node).contains(char::is_alphanumeric)
        });
        others.filter_map(|run| format_label(&context[run.node].text)).take(3)
    };
    let rows = find_item(context, node)
        .into_iter()
        .flat_map(get_texts)
        .map(|text| format!("in the row for {text}"));
    let heading = context.get_headings(0..node).last().copied();
    let panel_title =
        find_panel(context, node).and_then(|panel| find_container_title(context, panel));
    let titles =
        panel_title.into_iter().chain(heading).filter(|&title| !context.is_nested(title, node));
    let sections = titles
        .filter_map(|title| format_label(&context.tree().get_text(title)))
        .map(|title| format!("in the {title} section"));
    let regions = [
        (classify_dialog as fn(&_, _) -> _, "dialog"),
        (classify_sidebar, "sidebar"),
        (classify_header, "header"),
        (classify_footer, "footer"),
    ];
    let region = regions.into_iter().find(|(classify, _)| {
        context.walk_up(node).any(|outer| {
            classify(context, outer).is_some_and(|support| support != Support::Guessed)
        })
    });
    region
        .map(|(_, word)| format!("in the {word}"))
        .into_iter()
        .chain(rows)
        .chain(sections)
        .collect()
}

/// Returns `label` in quotes, unless it is a few plain words that start with a capital.
fn format_label(label: &str) -> Option<String> {
    let label = label.split_whitespace().collect::<Vec<_>>().join(" ");
    let label = label.trim_matches([':', '*', ' ']);
    let is_plain = label.starts_with(char::is_uppercase)
        && label.chars().all(|c| c.is_alphabetic() || c == ' ')
        && label.split(' ').count() <= 3;
    let folded = fold_text(label);
    let mark = ["'", "\"", "`"].into_iter().find(|mark| !folded.contains(mark))?;
    let mark = if is_plain { "" } else { mark };
    (1..=MAX_LABEL_LENGTH).contains(&folded.len()).then(|| format!("{mark}{label}{mark}"))
}

fn format_ordinal(number: usize) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) | (_, 0 | 4..) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        _ => "rd",
    };
    format!("{number}{suffix}")
}

pub fn get_type_word(context: &Context, node: usize) -> &'static str {
    use Role::*;
    match context[node].role {
        Button => "button",
        Link => "link",
        Textbox | Searchbox | SpinButton => "field",
        Combobox | Listbox => "dropdown",
        Checkbox | MenuItemCheckbox => "checkbox",
        Radio | MenuItemRadio => "radio button",
        Switch => "switch",
        Slider => "slider",
        Tab => "tab",
        MenuItem | TreeItem => "menu item",
        Option => "option",
        Heading => "heading",
        Image => "image",
        Cell | GridCell | RowHeader => "cell",
        ColumnHeader => "column header",
        Row => "row",
        ListItem => "item",
        Table | Grid | TreeGrid => "table",
        Dialog | AlertDialog => "dialog",
        Alert | Status => "alert",
        Region | Group | TabPanel => "section",
        Complementary => "sidebar",
        ProgressBar | Meter => "progress bar",
        _ if context.is_pressable(node) => "button",
        _ if context.count_lines(node) == 1 => "text",
        _ => "element",
    }
}
