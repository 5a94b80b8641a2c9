//! Icons, identified by the names that icon sets give them.

use std::ops::Range;
use std::rc::Rc;

use super::candidates::Candidate;
use super::quality::{MatchQuality, NameRank};
use crate::phrase::evaluate::context::Context;
use crate::phrase::grammar::Name;
use crate::phrase::words::{
    contains_ignoring_case, count_words, drop_words, has_digit, is_alternative, is_listed,
    split_identifiers, to_words,
};
use crate::tree::structure::regions::{PAGINATION_WORDS, classify_by_name};
use crate::tree::{Role, State};

const MAX_ICON_SIZE: f64 = 64.0;

/// The names of one glyph, and the actions that it stands for.
const ICONS: &[(&str, &str)] = &[
    (
        "trash|trash can|trashcan|trash bin|bin|garbage|garbage can|wastebasket|🗑",
        "delete|remove|destroy|delete forever",
    ),
    (
        "x|×|✕|✖|✗|times|xmark|x mark|cross|x circle|times circle|close circle|circle xmark",
        "close|dismiss|clear|cancel",
    ),
    ("magnifying glass|magnifier|magnify|loupe|🔍", "search"),
    ("pencil|pen|pencil square|pen to square|square pen|mode edit|✎|✏", "edit"),
    ("gear|cog|cogwheel|cogs|gears|⚙", "settings|setting|preferences"),
    ("hamburger|burger|bars|three lines|three horizontal lines|three bars|navicon|☰|≡", "menu"),
    (
        "three dot|three dots|3 dot|3 dots|dots|kebab|meatball|meatballs|ellipsis|ellipses|ellipsis v|\
         ellipsis h|ellipsis vertical|ellipsis horizontal|more vert|more horiz|more vertical|\
         more horizontal|dots vertical|dots horizontal|three dots vertical|kebab horizontal|\
         overflow menu vertical|overflow menu horizontal|⋯|⋮|...",
        "more|more actions|more options|overflow|actions menu",
    ),
    ("bell|notification bell|🔔", "notification|notifications|notice"),
    ("envelope|✉", "mail|email"),
    ("chain|chain link", "link"),
    ("power|power off|off", ""),
    ("plus|+|plus sign", "add|increase|increment"),
    ("minus|-|minus sign|dash", "minimize|minimise|decrease|decrement"),
    ("user|person", "account|profile"),
    ("cart|shopping cart|trolley", ""),
    ("basket|shopping basket", ""),
    ("printer", "print"),
    ("stop|player stop|stop circle", ""),
    ("smiley|smile|emoji|face smile|emoticon", ""),
    ("arrow up from bracket|share nodes", "share"),
    ("circular arrow|arrow clockwise|arrows rotate|rotate cw|refresh cw", "refresh|reload|sync"),
    ("house", "home"),
    ("check|tick|checkmark|check mark|✓|✔", "done"),
    ("paperclip|paper clip|attach file", "attachment|attach"),
    ("funnel|filter list", "filter"),
    ("star|star border|★|☆", "favorite|favourite"),
    ("heart|♥|♡", "like|favorite|favourite"),
    (
        "eye|visibility|eye off|eye slash|visibility off|eye invisible",
        "show password|hide password",
    ),
    (
        "calendar|calendar today|calendar month|calendar days|date range|event",
        "choose date|select date|open calendar|toggle calendar",
    ),
    ("clock|stopwatch|timer|schedule", ""),
    ("floppy|floppy disk|disk", "save"),
    ("clipboard|content copy|clone", "copy"),
    ("question mark|question|question circle|help circle|circle help|?", "help"),
    ("info|info circle|circle info|information", ""),
    ("warning|warning triangle|exclamation triangle|triangle exclamation|alert triangle", ""),
    ("padlock|lock", ""),
    ("moon|sun|brightness|weather night|weather sunny", "theme|dark mode|light mode"),
    ("globe|earth|translate", "language"),
    ("thumbs up|thumb up|hand thumbs up|👍", "like"),
    ("thumbs down|thumb down|hand thumbs down|👎", "dislike"),
    ("microphone|mic", ""),
    ("external link|open in new|box arrow up right", ""),
    ("fullscreen|full screen|arrows fullscreen", ""),
    ("play|play arrow|▶", "run"),
    ("paper plane|paper airplane", "send"),
    ("download|file download|cloud download", ""),
    ("upload|file upload|cloud upload", ""),
    (
        "left arrow|left chevron|arrow left|chevron left|angle left|caret left|arrow back|left|‹|←|<",
        "back|previous|previous page",
    ),
    (
        "right arrow|right chevron|arrow right|chevron right|angle right|caret right|arrow forward|right|›|→|>",
        "next|next page",
    ),
    (
        "down arrow|dropdown arrow|down chevron|arrow down|chevron down|angle down|caret down|triangle down|expand more|arrow drop down|down|▼|▾",
        "expand",
    ),
    (
        "up arrow|up chevron|arrow up|chevron up|angle up|caret up|triangle up|expand less|arrow drop up|up|▲|▴",
        "collapse",
    ),
];

/// Actions that a glyph often stands for, although other glyphs do too.
const LOOSE_ACTIONS: &[(&str, &str)] =
    &[("x", "remove"), ("kebab", "options actions"), ("hamburger", "navigation sidebar")];

/// Words in an icon's identifier that name its set or its style.
const STYLE_WORDS: &str = "fa fas far fab fal bi mdi ti ri la pi el i ion ios md icon icons \
    glyphicon uk lucide feather octicon anticon codicon tabler material symbols ui components svg png \
    gif o alt outline outlined fill filled solid regular round rounded sharp line lg sm btn button \
    keyboard";

/// Whether `node` is a small glyph with no text.
pub(super) fn is_icon(context: &Context, node: usize) -> bool {
    let facts = &context[node];
    (facts.role == Role::Image
        || facts.state.contains(State::GRAPHIC)
        || facts.text.starts_with(|c| matches!(c, '\u{e000}'..='\u{f8ff}')))
        && context.get_text(node).is_empty()
        && {
            let bounds = context.get_bounds(node);
            bounds.width.max(bounds.height) <= MAX_ICON_SIZE
        }
}

/// Whether `node` is a control that displays at most a symbol or a count.
pub fn is_icon_control(context: &Context, node: usize) -> bool {
    let text = context.get_text(node);
    (text == "x" || text.len() < 8 && !text.contains(char::is_alphabetic))
        && context.is_pressable(node)
}

/// Whether `node` is a control that displays only a glyph, and nothing tells which glyph.
pub fn is_unknown_icon(context: &Context, node: usize) -> bool {
    is_icon_control(context, node)
        && !context.get_text(node).contains(char::is_numeric)
        && !is_known_icon(context.get_text(node))
        && !get_icon_name(context, node).is_some_and(|icon| is_known_icon(&icon))
}

fn find_pagination(context: &Context, node: usize) -> Option<usize> {
    let is_pagination =
        |&outer: &usize| classify_by_name(context, outer, PAGINATION_WORDS).is_some();
    context.walk_up(node).skip(1).take(5).find(is_pagination)
}

/// Returns the action of an unlabeled icon control that is directly before or after the page
/// numbers of a pagination.
fn infer_paging_action(context: &Context, node: usize) -> Option<&'static str> {
    if !context[node].name.is_empty() || !is_unknown_icon(context, node) {
        return None;
    }
    let pagination = find_pagination(context, node)?;
    let numbers = context.get_runs(context.get_subtree(pagination)).iter();
    let mut numbers =
        numbers.map(|run| run.node).filter(|&run| context.get_text(run).parse::<u32>().is_ok());
    let (first, last) = (numbers.next()?, numbers.next_back()?);
    let is_adjacent = |between: Range<usize>| {
        context.get_runs(between.clone()).is_empty()
            && !between.into_iter().any(|other| is_icon(context, other))
    };
    match node < first {
        true => is_adjacent(context.get_end(node).min(first)..first).then_some("previous"),
        false => (node > last && is_adjacent(last + 1..node)).then_some("next"),
    }
}

/// Returns the name of the glyph in "notifications bell" and "kebab menu".
fn extract_glyph_name(term: &str) -> &str {
    let splits = term.match_indices(' ').map(|(offset, _)| (&term[..offset], &term[offset + 1..]));
    let is_redundant = |(action, glyph): &(&str, &str)| {
        ICONS.iter().any(|(glyphs, actions)| {
            is_alternative(action, actions) && is_alternative(glyph, glyphs)
        })
    };
    let without_menu = term
        .strip_suffix(" menu")
        .filter(|glyph| is_glyph_name(glyph) || is_listed(glyph, "more overflow"));
    without_menu.or(splits.into_iter().find(is_redundant).map(|(_, glyph)| glyph)).unwrap_or(term)
}

/// Returns the words of the accessible name of an icon that may be its action: all of them, the
/// first, and those after a generic verb.
fn get_action_words(accessible_name: &str) -> impl Iterator<Item = &str> {
    let (first, rest) = accessible_name.split_once(' ').unwrap_or((accessible_name, ""));
    let is_generic = is_listed(first, "open show toggle view main application");
    let object =
        [rest, rest.rsplit(' ').next().unwrap_or_default()].into_iter().filter(move |_| is_generic);
    [accessible_name].into_iter().chain((first.len() > 2).then_some(first)).chain(object)
}

/// Returns the icons called `name`. An icon that is all of a control stands for that control.
/// If `is_explicit`, the phrase has the word "icon", so `name` describes the glyph.
pub(super) fn find_icons(context: &Context, name: &Name, is_explicit: bool) -> Vec<Candidate> {
    let term = if name.words.is_empty() { &name.folded } else { &name.words };
    let term = extract_glyph_name(term);
    if count_words(term) > 3 || name.is_quoted && !is_explicit && term.len() > 3 {
        return Vec::new();
    }
    let is_any_arrow = is_listed(term, "arrow chevron caret");
    let term = term.strip_suffix(" arrow").filter(|text| is_action_name(text)).unwrap_or(term);
    // An x may be named "cancel", but a Cancel button is never just any x.
    let is_only_icon_name = !is_explicit && is_listed(term, "cancel clear done account profile");
    let groups: Vec<_> = (ICONS.iter())
        .filter(|_| !is_only_icon_name)
        .filter(|(glyphs, actions)| match is_any_arrow {
            true => glyphs.contains("chevron"),
            false => is_alternative(term, glyphs) || is_alternative(term, actions),
        })
        .collect();
    let aliases: Vec<&str> = (groups.iter())
        .flat_map(|(glyphs, actions)| glyphs.split('|').chain(actions.split('|')))
        .chain([term])
        .collect();
    let is_match = |icon_name: &str| !icon_name.is_empty() && aliases.contains(&icon_name);
    let is_paging = is_match("next") || is_match("previous");
    let is_dismissal = is_listed(term, "close remove delete dismiss clear");
    let describes_glyph = is_explicit || is_glyph_name(term) || is_any_arrow;
    let first_word = term.split(' ').next().unwrap_or_default();
    let match_icon = |&node: &usize| {
        let facts = &context[node];
        if groups.is_empty()
            && (facts.text.is_empty() || context.get_text(node) != term)
            && !get_identifiers(context, node)
                .chain([&facts.url])
                .any(|text| contains_ignoring_case(text, first_word))
        {
            return None;
        }
        let owner = find_icon_owner(context, node);
        // The gear in the link "Components" is not a Settings link.
        let is_decoration = !is_icon_control(context, owner) && !is_dismissal;
        if is_decoration && !describes_glyph {
            return None;
        }
        let is_glyph = !context[node].text.is_empty() && is_match(context.get_text(node));
        let is_identified = is_glyph
            || has_identifier_name(context, node, term, is_match)
            || is_paging && infer_paging_action(context, node).is_some_and(is_match);
        let has_word = !is_identified
            && !is_decoration
            && has_identifier_word(context, node, |word| {
                word == term || !is_paging && is_match(word)
            });
        if !is_identified && !has_word && !describes_glyph {
            return None;
        }
        let accessible_name = get_name_without_ligatures(context, owner);
        let quality = if is_identified || has_word {
            // The x of "Remove item" is not a Close button.
            let is_named_otherwise = accessible_name.contains(char::is_alphabetic)
                && !is_match(&accessible_name)
                && !accessible_name.split(' ').any(is_match);
            match describes_glyph || !is_named_otherwise {
                true if has_word && is_named_otherwise => MatchQuality::REMOTE,
                true if has_word => MatchQuality::PARTIAL,
                true => MatchQuality::DEFINITE,
                false => MatchQuality::REMOTE,
            }
        } else if describes_glyph && node == owner && !groups.is_empty() {
            let has_known_glyph =
                get_icon_name(context, node).is_some_and(|text| is_known_icon(&text));
            let accessible_name = if !accessible_name.contains(char::is_alphabetic) {
                to_words(&context[owner].tooltip)
            } else {
                accessible_name.clone()
            };
            let is_loose_action = |word: &str| {
                LOOSE_ACTIONS
                    .iter()
                    .any(|(glyph, actions)| is_match(glyph) && is_listed(word, actions))
            };
            let is_named = get_action_words(&accessible_name)
                .any(|word| is_match(word) || is_loose_action(word));
            (is_named && !has_known_glyph).then_some(MatchQuality::PARTIAL)?
        } else {
            return None;
        };
        // An arrow has many meanings, so it stands for a label that the tester saw only in a pagination.
        let is_other_arrow = is_paging
            && !describes_glyph
            && !name.is_lowercase()
            && find_pagination(context, node).is_none()
            && !get_identifiers(context, node).any(|text| contains_ignoring_case(text, first_word));
        let quality = if is_other_arrow { MatchQuality::REMOTE } else { quality };
        let candidate = Candidate::new(context, owner, quality.demote_name(NameRank::Icon));
        context.is_in_scope(owner).then(|| candidate.with_group(&accessible_name))
    };
    get_icon_nodes(context).iter().filter_map(match_icon).collect()
}

fn get_icon_nodes<'a>(context: &'a Context) -> &'a [usize] {
    context.icon_nodes.get_or_init(|| {
        let is_glyph = |node: usize| {
            let text = context.get_text(node);
            !context[node].text.is_empty()
                && (text.chars().count() == 1 || text == "...")
                && !has_digit(text)
                && context.walk_up(node).take(3).any(|outer| context.is_pressable(outer))
        };
        let is_icon_node = |&node: &usize| {
            context.get_text(node).len() < 8
                && (context[node].role == Role::Image
                    || is_icon(context, node)
                    || is_icon_control(context, node)
                    || is_glyph(node))
        };
        context.walk_scope().filter(is_icon_node).collect()
    })
}

/// Whether `is_match` accepts a name from the identifiers or the file of the icon `node`.
fn has_identifier_name(
    context: &Context,
    node: usize,
    term: &str,
    is_match: impl Fn(&str) -> bool + Copy,
) -> bool {
    // "undraw_rocket.svg" ends in the name.
    let is_file_match = |name: String| is_match(&name) || name.rsplit(' ').next() == Some(term);
    get_identifier_names(context, node).any(|names| names.iter().any(|name| is_match(name)))
        || get_file_name(context, node).is_some_and(is_file_match)
}

/// Whether `is_match` accepts the first or the last word of a longer name of the icon `node`, as
/// in "account_circle" and "table-button-delete".
fn has_identifier_word(context: &Context, node: usize, is_match: impl Fn(&str) -> bool) -> bool {
    const LAYOUT_WORDS: &str = "left right down link menu user check clear";
    let has_word = |name: &String| {
        let mut words = name.split(' ');
        let is_inverted = name.split(' ').any(|word| is_listed(word, "no not un off"));
        let mut ends = [words.next(), words.next_back()].into_iter().flatten();
        ends.any(|word| word.len() > 3 && is_match(word) && !is_listed(word, LAYOUT_WORDS))
            && !is_inverted
    };
    get_identifier_names(context, node).any(|names| names.iter().any(has_word))
}

/// Returns the words of the accessible name of `control`, in which a ligature is only text.
fn get_name_without_ligatures(context: &Context, control: usize) -> String {
    let is_ligature = |word: &str| {
        context
            .get_subtree(control)
            .take(8)
            .any(|inner| context[inner].identifiers.ligature == word)
    };
    drop_words(&to_words(&context[control].name), is_ligature)
}

fn get_file_name(context: &Context, node: usize) -> Option<String> {
    let file = context[node].url.rsplit('/').next().filter(|_| context[node].role == Role::Image);
    file.filter(|file| !file.is_empty()).map(parse_icon_name)
}

/// Returns the identifiers of the icon `node`, and of a wrapper that contains nothing else.
fn get_identifiers<'a>(context: &'a Context, node: usize) -> impl Iterator<Item = &'a String> {
    let is_wrapper = |&parent: &usize| {
        context.get_subtree(parent).len() == context.get_subtree(node).len() + 1
            && context.get_bounds(parent).width <= MAX_ICON_SIZE
            && context[node].role == Role::Image
    };
    let nodes = std::iter::once(node).chain(context.get_parent(node).filter(is_wrapper));
    let sources = nodes.flat_map(|node| {
        let facts = &context[node];
        [&facts.hints, &facts.identifiers.icon, &facts.identifiers.ligature]
    });
    sources.filter(|source| !source.is_empty())
}

/// Returns the names that each source of identifiers gives the icon `node`.
fn get_identifier_names(context: &Context, node: usize) -> impl Iterator<Item = Rc<Vec<String>>> {
    get_identifiers(context, node).map(|source| {
        context.icon_names.get_or_compute(source.clone(), || parse_icon_names(source))
    })
}

fn parse_icon_names(identifiers: &str) -> Vec<String> {
    let mut names = Vec::new();
    for identifier in identifiers.split_ascii_whitespace().filter(|text| !is_utility_class(text)) {
        let name = parse_icon_name(identifier);
        // "MuiChip-deleteIcon" ends in the name, but the "menu-icon" of a dropdown is its arrow.
        let ends_in_name = identifier.ends_with("Icon") || identifier.ends_with("-icon");
        let last_word = name.rsplit(' ').next().filter(|word| ends_in_name && *word != "menu");
        names.extend(last_word.map(str::to_owned));
        names.push(name);
        // A design system puts its own name first: "arco-icon-search".
        let unprefixed = identifier.split_once("-icon-").map(|(_, name)| name);
        names.extend(unprefixed.filter(|name| !is_utility_class(name)).map(parse_icon_name));
        // A BEM element, such as "page-header__back", ends in the name too.
        let element = identifier.rsplit_once("__").map(|(_, element)| element);
        let element = element.filter(|element| !is_utility_class(element)).map(parse_icon_name);
        names.extend(element.filter(|name| name != "menu"));
    }
    names
}

/// Whether `identifier` is a layout class that happens to be the name of an arrow.
fn is_utility_class(identifier: &str) -> bool {
    is_listed(identifier, "left right up down link off") || identifier.starts_with("text-")
}

/// "fa-trash-o" and "TrashIcon" give "trash".
fn parse_icon_name(identifier: &str) -> String {
    let words = split_identifiers(identifier);
    drop_words(&words, |word| is_listed(word, STYLE_WORDS) || word.parse::<u8>().is_ok())
}

/// Returns what to call the first icon in `node`, preferring a known name.
pub fn get_icon_name(context: &Context, node: usize) -> Option<String> {
    let icon = context.get_subtree(node).take(8).find(|&inner| is_icon(context, inner))?;
    let names = get_identifier_names(context, icon).flat_map(Rc::unwrap_or_clone);
    let names =
        names.chain(get_file_name(context, icon)).filter(|text| text.len() > 2 && !has_digit(text));
    names.min_by_key(|name| !is_known_icon(name))
}

/// Returns the control that displays only the icon `node`, or else `node`.
pub(super) fn find_icon_owner(context: &Context, node: usize) -> usize {
    let wrappers = || context.walk_up(node).take(5);
    let control = wrappers().find(|&outer| context[outer].role.is_control());
    let owner = control.or_else(|| wrappers().find(|&outer| context.is_custom_control(outer)));
    let has_other_icon = |owner: usize| {
        context
            .get_subtree(owner)
            .any(|inner| !context.is_nested(inner, node) && is_icon(context, inner))
            && context.get_bounds(owner).width > MAX_ICON_SIZE
    };
    owner.filter(|&owner| is_icon_control(context, owner) && !has_other_icon(owner)).unwrap_or(node)
}

fn is_glyph_name(words: &str) -> bool {
    ICONS.iter().any(|(glyphs, _)| is_alternative(words, glyphs))
}

fn is_action_name(words: &str) -> bool {
    !words.is_empty() && ICONS.iter().any(|(_, actions)| is_alternative(words, actions))
}

/// Whether `words` is a well-known glyph, or what one stands for.
pub fn is_known_icon(words: &str) -> bool {
    is_glyph_name(words) || is_action_name(words)
}
