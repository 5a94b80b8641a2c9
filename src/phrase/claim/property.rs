//! Evaluates a clause about one exact property of one subject.

use std::collections::HashMap;

use regex::Regex;

use crate::phrase::assertion::{AssertionResult, AssertionScope};
use crate::phrase::locator::{LocateResult, Locator};
use crate::phrase::unresolved::UnresolvedReason;
use crate::tree::{NodeId, Role, State, Tree, truncate_text};

const MAX_DISPLAYED_LENGTH: usize = 200;

/// A value that is not in the tree.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PropertyQuery {
    Attribute(String),
    /// Only a browser can tell whether `expected` is another form of the computed value.
    Style {
        name: String,
        expected: Option<String>,
    },
}

#[derive(Debug, Clone)]
pub enum PropertyValue {
    /// `None` if the element does not have it.
    Attribute(Option<String>),
    /// `is_expected` is `None` if the two values cannot be compared.
    Style { value: String, is_expected: Option<bool> },
}

pub type PropertyValues = HashMap<(NodeId, PropertyQuery), PropertyValue>;

#[derive(Debug)]
pub struct PropertyClause {
    pub subject_text: String,
    pub subject: Subject,
    pub property: Property,
    pub test: ValueTest,
    pub is_negated: bool,
    /// Whether the clause and its negation are both false without the attribute, as in "its href
    /// attribute is not '/'".
    pub requires_property: bool,
}

#[derive(Debug)]
pub enum Subject {
    It,
    Url,
    Title,
    Element(Locator),
}

#[derive(Debug, PartialEq)]
pub enum Property {
    /// The displayed text, or a field's value.
    Text,
    Class,
    Attribute(String),
    Style(String),
}

#[derive(Debug)]
pub enum ValueTest {
    Exists,
    Equals(String),
    Contains(String),
    /// Each of these space-separated words is one of the value's.
    HasWords(String),
    Matches(Regex),
}

/// The result of a clause that ends before its test.
type EarlyResult<T> = Result<T, AssertionResult>;

impl PropertyClause {
    /// Returns `None` if the tree has the value.
    pub fn to_query(&self) -> Option<PropertyQuery> {
        match &self.property {
            Property::Text | Property::Class => None,
            Property::Attribute(name) => Some(PropertyQuery::Attribute(name.clone())),
            Property::Style(name) => {
                let expected = if let ValueTest::Equals(value) = &self.test {
                    Some(value.clone())
                } else {
                    None
                };
                Some(PropertyQuery::Style { name: name.clone(), expected })
            }
        }
    }

    /// Returns the index of the one element that is definitely the subject.
    pub fn locate_subject(&self, tree: &Tree, within: Option<usize>) -> EarlyResult<usize> {
        let Subject::Element(locator) = &self.subject else {
            return within.ok_or_else(|| {
                self.build_undetermined("Name an element, or call `assert` on one.")
            });
        };
        let result = match self.property {
            Property::Text => locator.locate_value(tree, within),
            Property::Class | Property::Attribute(_) | Property::Style(_) => {
                locator.locate(tree, within)
            }
        };
        match result {
            LocateResult::Matches(nodes) => match nodes[..] {
                [node] => Ok(node),
                _ => Err(self.build_undetermined(
                    "Several elements match these words. Say which one: by its row, its section or its order.",
                )),
            },
            LocateResult::Absent => Err(AssertionResult::False {
                actual: format!("No element matches \"{}\".", self.subject_text),
            }),
            LocateResult::Unmatched(reason) => Err(AssertionResult::Undetermined(reason)),
            LocateResult::Unparsable(reason) => Err(AssertionResult::Unparsable(reason)),
        }
    }

    pub fn evaluate(
        &self,
        tree: &Tree,
        scope: AssertionScope,
        values: &PropertyValues,
    ) -> AssertionResult {
        let (is_match, actual) = match self.run_test(tree, scope, values) {
            Ok(outcome) => outcome,
            Err(result) => return result,
        };
        if is_match == self.is_negated {
            return AssertionResult::False { actual };
        }
        let is_ordered = matches!(&self.subject, Subject::Element(locator) if locator.depends_on_order(tree, scope.within));
        AssertionResult::True { depends_on_absence: self.is_negated || is_ordered }
    }

    /// Returns whether the value passes the test, and a sentence that states the value.
    fn run_test(
        &self,
        tree: &Tree,
        scope: AssertionScope,
        values: &PropertyValues,
    ) -> EarlyResult<(bool, String)> {
        let test_value = |name: &str, value: &str| {
            let displayed = truncate_text(value, MAX_DISPLAYED_LENGTH);
            (self.test.accepts(value), format!("The {name} is \"{displayed}\"."))
        };
        let node = match self.subject {
            Subject::Url if tree.url.is_empty() => {
                return Err(self.build_undetermined("There is no URL."));
            }
            Subject::Url => return Ok(test_value("URL", &tree.url)),
            Subject::Title => return Ok(test_value("page title", &tree.title)),
            Subject::It | Subject::Element(_) => self.locate_subject(tree, scope.within)?,
        };
        if scope.ignored_nodes.iter().any(|&ignored| tree.subtree(ignored).contains(&node)) {
            return Err(self.build_undetermined("Its match is in an `ignore` element."));
        }
        let (Property::Attribute(name) | Property::Style(name)) = &self.property else {
            if self.property == Property::Text {
                return Ok(test_value("text", &self.read_text(tree, node, scope)?));
            }
            let element =
                tree.self_and_ancestors(node).find(|&index| tree[index].role != Role::Text);
            return Ok(test_value(
                "class attribute",
                &tree[element.unwrap_or(node)].identifiers.classes,
            ));
        };
        match self.to_query().and_then(|query| values.get(&(tree[node].id, query))) {
            None => Err(self.build_undetermined("The element or its value keeps changing.")),
            Some(PropertyValue::Attribute(Some(value))) => {
                Ok(test_value(&format!("attribute {name}"), value))
            }
            Some(PropertyValue::Attribute(None)) => {
                let actual = format!("The {} has no attribute {name}.", tree.format_node(node));
                if self.requires_property {
                    Err(AssertionResult::False { actual })
                } else {
                    Ok((false, actual))
                }
            }
            Some(PropertyValue::Style { value, is_expected }) => {
                let (is_match, actual) = test_value(&format!("computed {name}"), value);
                match self.test {
                    ValueTest::Exists => Ok((!value.is_empty(), actual)),
                    ValueTest::Equals(_) => match is_expected {
                        Some(is_expected) => Ok((*is_expected, actual)),
                        None => Err(self.build_undetermined(&format!(
                            "{actual} Write the expected value in that form, or test a longhand property."
                        ))),
                    },
                    _ => Ok((is_match, actual)),
                }
            }
        }
    }

    /// Returns the text of `node`, if the tree has all of it.
    fn read_text(&self, tree: &Tree, node: usize, scope: AssertionScope) -> EarlyResult<String> {
        let unreadable = State::OPAQUE | State::UNCERTAIN | State::COVERED | State::PASSWORD;
        let is_unknown = |index: usize| {
            tree[index].state.intersects(unreadable)
                || tree[index].editor.is_some() && tree[index].value.is_none()
                || scope.ignored_nodes.contains(&index)
        };
        if tree.subtree(node).any(is_unknown) {
            return Err(self.build_undetermined(
                "A part of its text is unknown: it is a canvas or a password, or is covered or ignored.",
            ));
        }
        let text = tree.get_displayed_text(node);
        let mut inner_values =
            tree.subtree(node).skip(1).filter_map(|index| tree[index].value.as_ref());
        if !self.test.accepts(&text) && inner_values.any(|value| self.test.accepts(value)) {
            return Err(self.build_undetermined("Only the value of a field inside it matches."));
        }
        Ok(match &self.subject {
            Subject::Element(locator) => locator.strip_label(&text).into(),
            Subject::It | Subject::Url | Subject::Title => text,
        })
    }

    fn build_undetermined(&self, explanation: &str) -> AssertionResult {
        AssertionResult::Undetermined(UnresolvedReason::new(&self.subject_text, explanation))
    }
}

impl ValueTest {
    fn accepts(&self, value: &str) -> bool {
        match self {
            Self::Exists => true,
            Self::Equals(expected) => value == expected,
            Self::Contains(expected) => value.contains(expected),
            Self::HasWords(words) => {
                let has_word = |word| value.split_whitespace().any(|actual| actual == word);
                // A class may be written as in a selector.
                words.split(' ').map(|word| word.trim_start_matches('.')).all(has_word)
            }
            Self::Matches(regex) => regex.is_match(value),
        }
    }
}
