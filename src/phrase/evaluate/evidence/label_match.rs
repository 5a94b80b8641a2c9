//! How well a name matches one label.

use super::quality::{MatchQuality, NameRank};
use crate::phrase::grammar::Name;
use crate::phrase::grammar::synonyms::{COMMAND_VERBS, NEGATIONS};
use crate::phrase::words::{
    CURRENCIES, contains_words, count_words, drop_words, find_words, has_digit, is_listed,
    starts_with_digit, starts_with_words, to_singular, to_words,
};

/// What a label belongs to, which decides what part of it is enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum LabelKind {
    Field,
    Checkable,
    Placeholder,
    /// The name of a control that displays no text.
    Hidden,
    Button,
    /// A link, tab, option or menu item.
    Link,
    Text,
}

const STOP_WORDS: &str = "the a an your my";

/// How a field asks for its content: "Please enter your name here".
const PROMPT_WORDS: &str = "please enter type select choose pick input here required optional";

/// Words before a field's noun that do not change which field it is.
const NEUTRAL_MODIFIERS: &str = "full work business primary contact account";

/// Words that make a field another field: "Password confirmation" is not "Password".
const CONTRAST_WORDS: &str = "confirm confirmation repeat retype again verify verification hint \
    first last middle old current new previous other second alternate alternative secondary type format prefix \
    suffix backup recovery emergency";

/// Words that invert a checkbox: "Unsubscribe from the newsletter" is not "newsletter".
const INVERTING_WORDS: &str = "unsubscribe unfollow out off disable stop hide mute block exclude \
    remove skip ignore suppress pause decline";

/// Compares `name` with the folded `label`.
pub fn match_label(name: &Name, label: &str, kind: LabelKind) -> Option<MatchQuality> {
    if name.words.is_empty() {
        return match label.trim() == name.folded {
            true => Some(MatchQuality::DEFINITE),
            false => label.contains(&name.folded).then_some(MatchQuality::RELATED),
        };
    }
    let words = to_words(label);
    if words == name.words {
        return Some(MatchQuality::DEFINITE);
    }
    let definite = |rank| Some(MatchQuality::DEFINITE.demote_name(rank));
    let variants = || name.get_variants().take(if name.is_quoted { 1 } else { usize::MAX });
    let is_number_sign = name.words.strip_suffix(" number").is_some_and(|noun| {
        label.split_once('#').is_some_and(|(before, _)| to_words(before) == noun)
    });
    if is_number_sign || variants().any(|variant| is_same_without_spaces(variant, &words)) {
        return definite(NameRank::Normalized);
    }
    if !variants().any(|variant| is_covered(variant, &words)) {
        let has_substring = name.is_quoted && label.contains(&name.folded);
        return (has_substring && !has_digit(&name.words)).then_some(MatchQuality::RELATED);
    }
    let forms = get_plain_forms(label, kind);
    let is_plain_form = |variant: &str| {
        let variant = drop_stop_words(variant);
        !variant.is_empty() && forms.contains(&variant)
    };
    if variants().any(is_plain_form) {
        definite(NameRank::Normalized)
    } else if (kind == LabelKind::Text || kind == LabelKind::Button && label.contains(": "))
        && variants().any(|text| is_label_of_value(text, label, &words))
    {
        definite(NameRank::Title)
    } else if variants().any(|variant| is_sufficient_part(name, variant, label, kind)) {
        Some(MatchQuality::PARTIAL.demote_name(NameRank::Part))
    } else {
        // "New password" is a different field, and not another candidate for "Password".
        let is_other_field = matches!(kind, LabelKind::Field | LabelKind::Placeholder)
            && words.split(' ').any(|word| {
                is_listed(word, "new confirm repeat retype verify")
                    && !contains_words(&name.words, word)
            });
        let quality = if is_other_field { MatchQuality::REMOTE } else { MatchQuality::RELATED };
        (!name.is_quoted || words.contains(&name.words)).then_some(quality)
    }
}

/// Matches `name` with words of the title of a container: "share" for "Share this file".
pub(super) fn match_title_part(name: &Name, title: &str) -> Option<MatchQuality> {
    let words = to_words(title);
    let is_part = |variant: &str| {
        contains_unnegated(&words, variant) || contains_unnegated(&words, &format!("{variant}s"))
    };
    (count_words(&words) <= 8 && name.get_variants().any(is_part))
        .then_some(MatchQuality::PARTIAL.demote_name(NameRank::Part))
}

/// Whether `label` is the first words of `name`, which is at most two words longer.
pub(super) fn is_name_prefix(name: &Name, label: &str) -> bool {
    let words = to_words(label);
    !name.is_quoted
        && starts_with_words(&name.words, &words)
        && count_words(&name.words) <= count_words(&words) + 2
}

/// Returns substrings of which every label that matches `name` has at least one.
pub(super) fn get_search_keys(name: &Name) -> Vec<&str> {
    let mut keys: Vec<&str> = (name.get_variants())
        .filter_map(|variant| {
            let words = variant.strip_suffix(" number").unwrap_or(variant).split(' ');
            let words = words.filter(|word| *word != "and" || variant == "and");
            // The rows of a table often differ only in a number.
            let key = words
                .max_by_key(|word| (is_integer(word), !is_listed(word, STOP_WORDS), word.len()))?;
            Some(key.strip_prefix('-').unwrap_or(key))
        })
        .map(|word| match is_integer(word) {
            true => word,
            false => &word[..word.floor_char_boundary(word.len().saturating_sub(3).max(4))],
        })
        .map(|key| if key.is_empty() { &name.folded } else { key })
        .collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn is_integer(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// "check out" is "checkout", but "1 2" is not "12".
fn is_same_without_spaces(left: &str, right: &str) -> bool {
    let is_letter = |&byte: &u8| byte != b' ';
    left == right
        || !has_digit(left) && left.bytes().filter(is_letter).eq(right.bytes().filter(is_letter))
}

/// Whether each word of `variant` is in `words`, also as part of a word. A number matches whole.
fn is_covered(variant: &str, words: &str) -> bool {
    variant.split(' ').all(|word| {
        if is_listed(word, STOP_WORDS) && variant != word {
            true
        } else if has_digit(word) && !word.contains(char::is_alphabetic) || word.len() < 3 {
            contains_words(words, word)
        } else {
            words.contains(word) || word.len() > 4 && words.contains(&*to_singular(word))
        }
    })
}

pub fn drop_stop_words(words: &str) -> String {
    drop_words(words, |word| is_listed(word, STOP_WORDS) || is_symbol(word))
}

/// Returns the ways in which a user says `label`, without its decoration.
fn get_plain_forms(label: &str, kind: LabelKind) -> Vec<String> {
    let to_plain = |text: &str| drop_stop_words(&to_words(text));
    let core = to_plain(&drop_parentheticals(label, |inner| is_decoration(inner, kind)));
    let mut forms: Vec<String> = core.strip_prefix("go to ").map(Into::into).into_iter().collect();
    if matches!(kind, LabelKind::Field | LabelKind::Placeholder) {
        forms.push(drop_words(&core, |word| is_listed(word, PROMPT_WORDS)));
    }
    // "Earnings (Monthly)" is "monthly earnings".
    forms.extend(label.split_once('(').map(|(head, inner)| to_plain(&format!("{inner} {head}"))));
    forms.extend([core, to_plain(label)]);
    forms
}

/// Whether the text in parentheses is a count, a keyboard shortcut or "optional".
fn is_decoration(inner: &str, kind: LabelKind) -> bool {
    const KEYS: &str = "ctrl control shift alt cmd command meta option esc escape enter ⌘ ⇧ ⌥";
    let words = to_words(inner);
    let max_word_count = if kind == LabelKind::Button { 1 } else { 2 };
    let is_count =
        starts_with_digit(&words) && count_words(&drop_stop_words(&words)) <= max_word_count;
    is_count
        || is_listed(&words, "optional required")
        || words.split(' ').next().is_some_and(|word| is_listed(word, KEYS))
}

fn drop_parentheticals(text: &str, is_dropped: impl Fn(&str) -> bool) -> String {
    let mut parts = text.split(['(', '[']);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.split_once([')', ']']).filter(|(inner, _)| is_dropped(inner));
        kept.extend([" ", rest.map_or(part, |(_, rest)| rest)]);
    }
    kept
}

fn is_symbol(word: &str) -> bool {
    !word.chars().any(|c| c.is_alphanumeric() || c == '%' || CURRENCIES.contains(&c))
}

fn is_numeric(word: &str) -> bool {
    has_digit(word) || !word.contains(char::is_alphabetic)
}

/// Whether `label` is `variant` with a value: "Total: $5", "Qty 3", "3 items left".
fn is_label_of_value(variant: &str, label: &str, words: &str) -> bool {
    let is_before_colon = label
        .split_once(':')
        .is_some_and(|(before, _)| drop_stop_words(&to_words(before)) == drop_stop_words(variant));
    let rest = words.strip_prefix(variant).filter(|rest| rest.starts_with(' '));
    let rest = rest.or(words.strip_suffix(variant).filter(|rest| rest.ends_with(' ')));
    let is_beside_number = rest.is_some_and(|rest| {
        !has_digit(variant)
            && rest.split_whitespace().filter(|word| has_digit(word)).count() == 1
            && rest.split_whitespace().all(|word| !word.contains(char::is_alphabetic))
    });
    is_before_colon || is_beside_number
}

/// Whether `variant` is a part of `label` whose rest cannot change the meaning.
fn is_sufficient_part(name: &Name, variant: &str, label: &str, kind: LabelKind) -> bool {
    let (words, variant) = (drop_stop_words(&to_words(label)), &drop_stop_words(variant));
    let is_contrast = |word| is_listed(word, CONTRAST_WORDS) && !contains_words(variant, word);
    let has_negation = |word| is_listed(word, NEGATIONS) && !contains_words(variant, word);
    let is_contained = contains_unnegated(&words, variant);
    match kind {
        LabelKind::Field => {
            let prompted = drop_words(&words, |word| is_listed(word, PROMPT_WORDS));
            let core = drop_words(&prompted, |word| is_listed(word, NEUTRAL_MODIFIERS));
            let mut alternatives = label.split(" or ").flat_map(|part| part.split('/'));
            // In lower case, the last words of a label describe the field: "telephone number".
            let is_description = name.is_lowercase()
                && count_words(variant) > 1
                && is_contained
                && words.ends_with(variant.as_str());
            (is_description
                || [&words, &prompted, &core].iter().any(|form| starts_with_words(form, variant))
                || alternatives.any(|part| starts_with_words(&to_words(part), variant)))
                && !words.split(' ').any(is_contrast)
        }
        LabelKind::Placeholder => {
            (is_contained || contains_unnegated(&words, &format!("{variant}s")))
                && !words.split(' ').any(is_contrast)
        }
        LabelKind::Checkable => {
            let is_inverting =
                |word| is_listed(word, INVERTING_WORDS) && !contains_words(variant, word);
            // "accept terms" is "I accept the rental terms".
            let mut remaining = words.split(' ');
            let is_subsequence = name.is_lowercase()
                && variant.split(' ').all(|word| remaining.any(|other| other == word));
            (is_contained || is_subsequence)
                && !words.split(' ').any(|word| has_negation(word) || is_inverting(word))
        }
        LabelKind::Hidden => {
            (is_contained || name.is_lowercase() && contains_unnegated(&words, &format!("{variant}s")))
                && !words.split(' ').any(has_negation)
                && !is_object_of_action(name, variant, &words)
                // "Save and close" is not "Save".
                && !(is_listed(variant, COMMAND_VERBS) && words.starts_with(&format!("{variant} and ")))
        }
        // "Yes, delete" is both "Yes" and "Delete".
        LabelKind::Button if label.starts_with("yes, ") => {
            variant == "yes" || words.strip_prefix("yes ") == Some(variant)
        }
        // "Pay $279" is "Pay".
        LabelKind::Button => words.strip_prefix(variant.as_str()).is_some_and(|rest| {
            rest.contains(CURRENCIES) && rest.split_whitespace().all(is_numeric)
        }),
        LabelKind::Link | LabelKind::Text if is_part_of_identifier(&name.folded, label) => false,
        LabelKind::Link => name.is_quoted && is_contained,
        LabelKind::Text => is_contained && (name.is_quoted || is_delimited(variant, label)),
    }
}

/// Whether the name `words` of a control has `variant` only as what its action applies to. The
/// button "Delete Summer camp" is not a Summer camp link.
fn is_object_of_action(name: &Name, variant: &str, words: &str) -> bool {
    let action = find_words(words, variant).next().map_or("", |offset| &words[..offset]);
    action.split(' ').any(|word| {
        is_listed(word, "delete remove")
            || name.is_proper()
                && (word == "for"
                    || is_listed(word, COMMAND_VERBS) && !is_listed(word, "show view"))
    })
}

/// Whether `needle` occurs in `label` joined to more characters, as "final.pdf" is in "v2-final.pdf".
fn is_part_of_identifier(needle: &str, label: &str) -> bool {
    label.split_once(needle).is_some_and(|(before, after)| {
        before.strip_suffix(['-', '_']).is_some_and(|rest| rest.ends_with(char::is_alphanumeric))
            || after
                .strip_prefix(['-', '_'])
                .is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
    })
}

/// Whether punctuation or numbers delimit `variant` in `label`, as in "TSK-29 · Ravi".
fn is_delimited(variant: &str, label: &str) -> bool {
    let label = label.replace(" - ", ",").replace(" / ", ",");
    // The commas of a sentence do not delimit labels.
    let is_sentence = count_words(&label) > 8 && label.ends_with(['.', '?']);
    let is_delimiter = |c: char| ",:;()[]|·•—×!\n".contains(c) && (c != ',' || !is_sentence);
    (has_digit(variant) || variant.contains(['.', '@'])) && variant.contains(char::is_alphabetic)
        || label.split(is_delimiter).any(|part| {
            let part = drop_stop_words(&to_words(part));
            part == variant || !has_digit(variant) && drop_words(&part, is_numeric) == variant
        })
        || has_digit(variant) && count_words(&label) <= 4
}

/// Whether `words` contains `needle` with no negation directly before it.
pub fn contains_unnegated(words: &str, needle: &str) -> bool {
    find_words(words, needle).any(|offset| !ends_with_negation(&words[..offset]))
}

/// Looks back past auxiliary verbs, for "could not be saved".
pub fn ends_with_negation(words: &str) -> bool {
    let mut last_words =
        words.split_whitespace().rev().take(3).map(|word| word.trim_end_matches('-'));
    let is_auxiliary = |word: &&str| is_listed(word, "be been yet to longer being");
    last_words.find(|word| !is_auxiliary(word)).is_some_and(|word| is_listed(word, NEGATIONS))
}
