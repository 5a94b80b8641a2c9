//! Compares the page's title and URL with an expected value.

use super::compare::compare_text;
use super::context::Context;
use super::truth::Truth;
use crate::phrase::grammar::{Comparison, Name, PageProperty};
use crate::tree::structure::folding::fold_text;

pub fn evaluate_page_property(
    context: &Context,
    property: PageProperty,
    comparison: Comparison,
    expected: &Name,
) -> Truth {
    let tree = context.tree();
    match property {
        PageProperty::Title => {
            let value = compare_text(&fold_text(&tree.title), comparison, expected);
            Truth::from_option(value, |_| format!("The page title is \"{}\".", tree.title))
        }
        PageProperty::Url => {
            let decoded = percent_encoding::percent_decode_str(&tree.url).decode_utf8_lossy();
            let compare = |url: &str| {
                let url = url.to_lowercase();
                let path = url.splitn(4, '/').nth(3).map(|path| format!("/{path}"));
                let is_prefix_of = |text: &str| text.starts_with(&expected.folded);
                match comparison {
                    Comparison::Equals => Some(
                        url == expected.folded
                            || path.is_some_and(|text| text == expected.folded)
                            || url.strip_suffix('/') == Some(&expected.folded),
                    ),
                    Comparison::Shows | Comparison::Contains => {
                        Some(url.contains(&expected.folded))
                    }
                    Comparison::StartsWith => {
                        Some(is_prefix_of(&url) || path.is_some_and(|text| is_prefix_of(&text)))
                    }
                    Comparison::EndsWith => Some(url.ends_with(&expected.folded)),
                    Comparison::Ordered(_) | Comparison::NotOrdered(_) => None,
                }
            };
            let is_literal = expected.is_quoted || !expected.raw.contains(' ');
            let value = compare(&tree.url)
                .max(compare(&decoded))
                .filter(|_| !tree.url.is_empty() && is_literal);
            Truth::from_option(value, |_| format!("The URL is {}.", tree.url))
        }
    }
}
