//! The items that a noun of the application's domain denotes: "orders", "the Drafts folder".

use std::rc::Rc;

use super::candidates::{Candidate, CandidateSet};
use super::names::find_name_hits;
use super::quality::MatchQuality;
use super::regions::find_named_container;
use crate::phrase::evaluate::context::{Context, HitSource};
use crate::phrase::grammar::synonyms::{COMMAND_VERBS, ENTITY_NOUNS};
use crate::phrase::grammar::{ElementType, Name};
use crate::phrase::words::{is_listed, split_identifiers, to_singular, to_words};
use crate::tree::Role;
use crate::tree::structure::collections::{Collection, find_collection_titles, find_collections};
use crate::tree::structure::items::find_item;
use crate::tree::structure::panels::{find_section, find_title, is_leading_text};
use crate::tree::structure::tables::{get_headers, is_table};
use crate::tree::structure::text_buffer::BLOCK_SEPARATOR;

/// The rank of a collection with no noun of its own, on a page whose title, headings, placeholders
/// or navigation use the noun.
const MENTIONED_RANK: u8 = 3;

/// Returns the items of the collections that the page calls `noun`, which is singular. If it calls
/// none that, but its title or headings use the noun, they are those of each collection of content
/// that it calls nothing else.
pub(super) fn find_entities(context: &Context, noun: &str) -> Rc<CandidateSet> {
    context.entities.get_or_compute(noun.to_owned(), || {
        let mut candidates = Vec::new();
        let is_stated_empty = context.text().as_str().contains(&format!("no {noun}"));
        for collection in find_collections(context, context.get_scope()) {
            let Some(rank) = rank_collection(context, &collection, noun) else { continue };
            let is_declared =
                matches!(context[collection.items[0]].role, Role::Row | Role::ListItem);
            let quality = if is_stated_empty && rank > 0 {
                MatchQuality::REMOTE
            } else {
                MatchQuality::PARTIAL
            };
            let quality =
                quality.demote_type(2 + 2 * rank + u8::from(!is_declared && rank < MENTIONED_RANK));
            let first = &context[collection.items[0]];
            let key = (
                &first.tag,
                first.hints.split(' ').next(),
                context.walk_up(collection.node).count(),
            );
            // Two tables are never one collection, but the columns of a board are.
            let table =
                (first.role == Role::Row || first.hints.is_empty()).then_some(collection.node);
            // A timeline mixes comments with events, and ends with the form for the next one.
            let is_editor = |&field: &usize| context[field].tag == "textarea";
            let items = collection.items.iter().filter(|&&item| {
                context.is_in_scope(item)
                    && !context.get_text(item).is_empty()
                    && (rank > 0
                        || has_noun_identifier(context, item, noun)
                            && !context.get_fields(context.get_subtree(item)).iter().any(is_editor))
            });
            candidates.extend(
                items.map(|&item| Candidate::new(context, item, quality).with_group((key, table))),
            );
        }
        candidates.extend(find_group_options(context, noun));
        CandidateSet::new(candidates, false)
    })
}

/// Returns the checkboxes or radio buttons under the label that is the plural of `noun`: "Hobbies".
fn find_group_options(context: &Context, noun: &str) -> Vec<Candidate> {
    let plural = noun.strip_suffix('y').map_or(format!("{noun}s"), |stem| format!("{stem}ies"));
    let hits = find_name_hits(context, &Name::new(&plural, false));
    let labels = hits.iter().filter(|hit| {
        hit.quality.is_definite() && matches!(context[hit.node].role, Role::Label | Role::Caption)
    });
    let mut options = Vec::new();
    for section in labels.filter_map(|label| find_section(context, label.node)) {
        let fields = context
            .get_fields(section.nodes)
            .iter()
            .take_while(|&&field| context[field].role.is_checkable());
        let quality = MatchQuality::PARTIAL.demote_type(5);
        options.extend(
            fields.map(|&field| Candidate::new(context, field, quality).with_group(section.node)),
        );
    }
    options
}

/// Whether the page itself uses the noun, or one of its group, for the item `entity`.
pub fn is_attested(entity: &Candidate) -> bool {
    entity.quality.rank().element_type < 2 + 2 * MENTIONED_RANK
}

fn is_mentioned(context: &Context, noun: &str, group: &str) -> bool {
    let scope = context.get_scope();
    let headings =
        context.get_headings(scope.clone()).iter().map(|&heading| context.get_text(heading));
    let placeholders =
        context.get_fields(scope).iter().map(|&field| context[field].placeholder.as_str());
    let is_noun = |word: &str| {
        let word = to_singular(word);
        word == noun
            || (noun == "person" || !group.starts_with("person")) && is_listed(&word, group)
    };
    // The entry of the navigation for this list is a line of one word: "Inbox".
    let lines = context.text().get_text(context.get_scope()).split(BLOCK_SEPARATOR);
    let mut labels = lines.filter(|line| line.len() < 24 && line.split(' ').count() == 1);
    let mut texts = headings.chain(placeholders).chain([context.tree().title.as_str()]);
    texts.any(|text| to_words(text).split(' ').any(is_noun)) || labels.any(is_noun)
}

/// Whether an identifier of `node`, or of its only child, ends in `noun`.
fn has_noun_identifier(context: &Context, node: usize, noun: &str) -> bool {
    let wrappers = context
        .get_subtree(node)
        .take(2)
        .filter(|&inner| context.get_text(inner) == context.get_text(node));
    wrappers.flat_map(|wrapper| context[wrapper].hints.split_ascii_whitespace()).any(|identifier| {
        let words = split_identifiers(identifier.split("---").next().unwrap_or(identifier));
        let mut words = words.rsplit(' ').filter(|word| !is_listed(word, STRUCTURE_WORDS));
        // `order-first` and `order-2` are layout classes.
        words.next().is_some_and(|word| to_singular(word) == noun)
            && !identifier.starts_with("order-")
    })
}

/// Returns how directly the page calls the items of `collection` `noun`; lower is better.
fn rank_collection(context: &Context, collection: &Collection, noun: &str) -> Option<u8> {
    let group = ENTITY_NOUNS.iter().find(|group| is_listed(noun, group));
    let has_identifier = |node: usize| has_noun_identifier(context, node, noun);
    let named_count =
        collection.items.iter().take(12).filter(|&&item| has_identifier(item)).count();
    if named_count >= collection.items.len().min(2) {
        return Some(0);
    }
    let nouns = get_collection_nouns(context, collection);
    let mut containers = context.walk_up(collection.node).take(3);
    let is_navigation = !collection.is_content;
    if nouns.iter().any(|word| word == noun) && (!is_navigation || collection.is_titled)
        || !is_navigation && containers.any(has_identifier)
        || has_identifier(collection.node)
    {
        return Some(1);
    }
    let group = group.filter(|_| collection.is_content)?;
    let is_known = |word: &&String| ENTITY_NOUNS.iter().any(|other| is_listed(word, other));
    let mut known_nouns = nouns.iter().filter(is_known).peekable();
    if known_nouns.peek().is_none() {
        let names_noun = |outer: usize| {
            to_words(&context[outer].name).split(' ').any(|word| {
                to_singular(word) == noun
                    || is_listed(&to_singular(word), group) && !group.starts_with("person")
            })
        };
        if context.walk_up(collection.node).take(5).any(names_noun) {
            return Some(2);
        }
        return (collection.items.len() > 1 && is_mentioned(context, noun, group))
            .then_some(MENTIONED_RANK);
    }
    // Users are people, but they need not be customers.
    let is_synonym = |word: &String| {
        is_listed(word, group)
            && (!group.starts_with("person") || noun == "person" || word == "person")
    };
    known_nouns.any(is_synonym).then_some(2)
}

/// Words in an identifier that say nothing about what the items are.
const STRUCTURE_WORDS: &str = "list item items row rows card cards table grid container wrapper \
    component entry view root";

/// Returns the singular nouns that the name, the title and the first headers of `collection` use.
fn get_collection_nouns(context: &Context, collection: &Collection) -> Vec<String> {
    let names = context.walk_up(collection.node).take(3).map(|node| context[node].name.as_str());
    let title = find_collection_titles(context, collection.node)
        .into_iter()
        .map(|node| context.get_text(node));
    let mut nouns = Vec::new();
    for words in names.chain(title).map(to_words).filter(|words| words.len() < 50) {
        let is_list_of =
            words.ends_with(" list") || words.ends_with(" table") || words.contains(" management");
        let plurals = words.split(' ').filter(|word| {
            is_list_of || to_singular(word) != *word || is_listed(word, "mail inbox")
        });
        nouns.extend(plurals.map(|word| to_singular(word).into_owned()));
    }
    if is_table(context[collection.node].role) {
        let headers =
            get_headers(context, collection.node).map(|node| to_words(context.get_text(node)));
        for header in headers.filter(|header| !header.is_empty()).take(2) {
            let suffixes = [" id", " name", "name", " number", " no", " title"];
            let noun = suffixes
                .iter()
                .find_map(|suffix| header.strip_suffix(suffix).filter(|noun| !noun.is_empty()))
                .unwrap_or(&header);
            nouns.extend((nouns.is_empty() || noun != "email").then(|| noun.to_owned()));
        }
    }
    nouns
}

/// Returns the items that `name` identifies, if `noun` can denote them.
pub(super) fn find_named_entities(context: &Context, noun: &Name, name: &Name) -> Vec<Candidate> {
    let hits = find_name_hits(context, name);
    if hits.is_empty() {
        return Vec::new();
    }
    let entities = find_entities(context, &noun.words);
    let has_definite_hit = hits.iter().any(|hit| hit.quality.is_definite());
    let is_known = ENTITY_NOUNS.iter().any(|group| is_listed(&noun.words, group));
    let is_command = !name.is_quoted
        && name.words.split(' ').next().is_some_and(|text| is_listed(text, COMMAND_VERBS));
    let mut candidates = Vec::new();
    for hit in hits.iter().filter(|hit| hit.source != HitSource::Prefix) {
        let node = hit.node;
        if context.count_lines(node) > 2 || context.is_field(node) {
            continue;
        }
        let item = find_item(context, node);
        let entity = context.walk_up(node).find_map(|outer| entities.get(outer));
        let is_attested = entity.is_some_and(is_attested);
        let is_button = context
            .find_control(node)
            .is_some_and(|control| matches!(&*context[control].tag, "button" | "input"));

        let container =
            entity.map(|entity| entity.node).filter(|_| is_attested).or(item).or_else(|| {
                let card = find_named_container(context, hit, name, ElementType::Card);
                let is_title = find_title(context, node).is_some();
                let link = context
                    .walk_up(node)
                    .take(4)
                    .find(|&outer| context.is_pressable(outer) && !is_button);
                link.or(card.filter(|_| is_title).map(|card| card.node))
            });
        let limit = match container {
            // "Edit user" is a command, and "archive folder" is not.
            Some(item)
                if is_command
                    && (is_button || entity.is_none() || !is_leading_text(context, item, node)) =>
            {
                MatchQuality::REMOTE
            }
            _ if has_definite_hit && !hit.quality.is_supported() => MatchQuality::REMOTE,
            Some(_) if is_attested => MatchQuality::DEFINITE,
            Some(_) if is_known || name.is_identifier() || name.is_quoted => MatchQuality::PARTIAL,
            _ => MatchQuality::REMOTE,
        };
        // The noun is not evidence, so only the name decides between the items.
        let quality = hit.quality.limit_to(limit).demote_type(2).demote_syntax();
        let container = container.unwrap_or(node);
        let is_whole_item =
            |control: &usize| context.get_text(*control) == context.get_text(container);
        let candidate = Candidate::new(
            context,
            context.find_control(node).filter(is_whole_item).unwrap_or(container),
            quality,
        );
        candidates.push(candidate.with_group(context.get_text(node)));
    }
    candidates
}
