//! The typed queries that locators and assertions parse into.

use std::cmp::Ordering;
use std::sync::Arc;

use super::element_type::ElementType;
use super::name::Name;

/// Every interpretation of some words as a reference to elements.
#[derive(Debug, Default)]
pub struct NounPhrase {
    /// The words as written.
    pub text: String,
    pub selectors: Vec<Selector>,
}

/// One interpretation: "the second | Delete button | in the Users table".
#[derive(Debug, Clone)]
pub struct Selector {
    pub noun: Noun,
    pub relations: Vec<Relation>,
    /// Whether a relation is only implied by word order, as in "dialog title".
    pub is_compound: bool,
}

#[derive(Debug, Clone)]
pub struct Noun {
    pub ordinal: Option<Ordinal>,
    pub states: Vec<StateFilter>,
    pub head: Head,
    pub is_plural: bool,
    /// Whether the name can only be a label, so that a page without it lacks the element.
    pub is_literal: bool,
}

#[derive(Debug, Clone)]
pub enum Head {
    /// "Save changes".
    Name(Name),
    /// "button".
    Type(ElementType),
    /// "Save button", "field with placeholder 'Search'".
    NamedType(ElementType, Name, NameSource),
    /// A noun of the application's domain: "orders", "order #1042", "Drafts folder".
    Entity(Name, Option<Name>),
    /// "it".
    Subject,
}

/// The property that a name is compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameSource {
    Any,
    Placeholder,
    Tooltip,
    Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ordinal {
    /// Zero-based.
    FromStart(usize),
    FromEnd(usize),
    Furthest(Side),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Top,
    Bottom,
    Left,
    Right,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StateFilter {
    pub state: ElementState,
    pub expected: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ElementState {
    Checked,
    Colored(Color),
    Disabled,
    Empty,
    Focused,
    Indeterminate,
    InView,
    Invalid,
    Masked,
    Open,
    ReadOnly,
    Required,
    Selected,
    StruckThrough,
    Visible,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Color {
    Black,
    Blue,
    Gray,
    Green,
    Orange,
    Pink,
    Purple,
    Red,
    Teal,
    White,
    Yellow,
}

#[derive(Debug, Clone)]
pub enum Relation {
    To(RelationOperator, Arc<NounPhrase>),
    Between(Arc<NounPhrase>, Arc<NounPhrase>),
    /// "in the top right corner", "at the bottom of the card".
    At(&'static [Side], Option<Arc<NounPhrase>>),
    /// "where Status is Paid": an attribute and its value.
    Where(Name, Name),
    /// "Billing" in "Billing City field": words of the title of a container.
    Qualifier(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RelationOperator {
    In,
    /// "for", "of", "on", "from" and the possessive.
    Of,
    With,
    Beside,
    /// In the section of a title, or below anything else.
    Under,
    /// Anywhere in that direction.
    Toward(Side),
    /// The nearest element in that direction.
    Adjacent(Side),
    After,
    Before,
}

/// One interpretation of an assertion. A `Vec` holds the interpretations of one clause.
#[derive(Debug, Clone)]
pub enum Statement {
    /// The whole assertion is a locator or a text, and it is on the page.
    Mention(Arc<NounPhrase>),
    And(Vec<Statement>, Vec<Statement>),
    Not(Box<Statement>),
    PageProperty(PageProperty, Comparison, Name),
    Quantified(Quantifier, Arc<NounPhrase>, Predicate),
    Count(CountRange, Arc<NounPhrase>, Predicate),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PageProperty {
    Title,
    Url,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantifier {
    The,
    /// As `The`, but only if the page has that label: "No thanks" may not be a negation.
    Label,
    Any,
    Every,
    /// As `Every`, of exactly this many: "both", "all three".
    AllOf(usize),
}

#[derive(Debug, Clone)]
pub enum Predicate {
    /// The state, and the words for it, which a page may display as a status.
    State(StateFilter, Option<Name>),
    Not(Box<Predicate>),
    /// Interpretations of the same words.
    Alternatives(Vec<Predicate>),
    And(Box<Predicate>, Box<Predicate>),
    /// "is selected in the sidebar".
    SelectedIn(Arc<NounPhrase>),
    Value(Comparison, ExpectedValue),
    Has(Option<CountRange>, Arc<NounPhrase>),
    /// "has a salary of $5", "works in Tokyo".
    Attribute(Name, ExpectedValue),
    Located(Relation),
    /// "is the first row".
    Identical(Arc<NounPhrase>),
    /// "is listed first".
    Ranked(Ordinal),
    /// The column, and the direction if one is stated: `Less` is ascending.
    SortedBy(Option<Name>, Option<Ordering>),
}

#[derive(Debug, Clone)]
pub struct ExpectedValue {
    pub text: Name,
    /// Whether the words can only be a value, so that a different value refutes them.
    pub is_literal: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equals,
    Shows,
    /// As `Shows`, and also true of a dropdown's other options.
    Contains,
    StartsWith,
    EndsWith,
    /// "more than", "less than".
    Ordered(Ordering),
    /// "at most", "at least".
    NotOrdered(Ordering),
}

/// An inclusive range of counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CountRange {
    pub min: usize,
    pub max: usize,
}

impl StateFilter {
    pub const fn require(state: ElementState) -> Self {
        Self { state, expected: true }
    }

    pub const fn exclude(state: ElementState) -> Self {
        Self { state, expected: false }
    }
}

impl CountRange {
    pub const fn exactly(count: usize) -> Self {
        Self { min: count, max: count }
    }

    pub fn contains(self, count: usize) -> bool {
        (self.min..=self.max).contains(&count)
    }
}

impl Predicate {
    pub const VISIBLE: Self = Self::State(StateFilter::require(ElementState::Visible), None);

    /// Returns the predicate of "there are", which is also true of items on a list's other pages.
    pub fn build_existence() -> Self {
        Self::State(StateFilter::require(ElementState::Visible), Some(Name::new("there", false)))
    }

    pub fn is_existence(&self) -> bool {
        self.is_visible() && matches!(self, Self::State(_, Some(_)))
    }

    pub fn is_visible(&self) -> bool {
        matches!(self, Self::State(StateFilter { state: ElementState::Visible, expected: true }, _))
    }

    #[must_use]
    pub fn negate(self) -> Self {
        if let Self::Not(inner) = self { *inner } else { Self::Not(self.into()) }
    }
}

impl Noun {
    pub fn new(head: Head) -> Self {
        Self { ordinal: None, states: Vec::new(), head, is_plural: false, is_literal: false }
    }
}

impl Head {
    pub fn get_name(&self) -> Option<&Name> {
        match self {
            Self::Name(name) | Self::NamedType(_, name, _) => Some(name),
            Self::Entity(_, name) => name.as_ref(),
            Self::Type(_) | Self::Subject => None,
        }
    }

    pub fn get_type(&self) -> Option<ElementType> {
        match self {
            Self::Type(element_type) | Self::NamedType(element_type, ..) => Some(*element_type),
            Self::Name(_) | Self::Entity(..) | Self::Subject => None,
        }
    }
}

impl Relation {
    /// Returns the noun phrases that it refers to.
    pub fn get_anchors(&self) -> Vec<&Arc<NounPhrase>> {
        match self {
            Self::To(_, anchor) => vec![anchor],
            Self::Between(first, second) => vec![first, second],
            Self::At(_, frame) => frame.iter().collect(),
            Self::Where(..) | Self::Qualifier(_) => Vec::new(),
        }
    }
}

impl NounPhrase {
    /// Returns the heads of the selectors that have no modifier and no relation.
    pub fn get_plain_heads(&self) -> impl DoubleEndedIterator<Item = &Head> {
        let is_plain = |selector: &&Selector| {
            selector.relations.is_empty()
                && selector.noun.ordinal.is_none()
                && selector.noun.states.is_empty()
        };
        self.selectors.iter().filter(is_plain).map(|selector| &selector.noun.head)
    }

    /// Returns all of its words as one name, without an article.
    pub fn as_name(&self) -> Option<&Name> {
        let mut heads = self.get_plain_heads().rev();
        heads.find_map(|head| if let Head::Name(name) = head { Some(name) } else { None })
    }

    /// Returns the noun that the page would use to state their count.
    pub fn to_counted_noun(&self) -> Name {
        self.as_name().cloned().unwrap_or_else(|| Name::new(&self.text, false))
    }

    /// Returns its text if it is only quoted text: `'Saved'` or `the text 'Saved'`.
    pub fn as_quoted_text(&self) -> Option<&Name> {
        let is_text = |head: &&Head| {
            matches!(head, Head::Name(_) | Head::NamedType(ElementType::Text, _, NameSource::Any))
        };
        self.get_plain_heads()
            .filter(is_text)
            .filter_map(Head::get_name)
            .find(|name| name.is_quoted)
    }

    /// Returns the type of each selector that has no name.
    pub fn get_unnamed_types(&self) -> impl Iterator<Item = ElementType> {
        let heads = self.selectors.iter().map(|selector| &selector.noun.head);
        heads.filter(|head| head.get_name().is_none()).filter_map(Head::get_type)
    }

    pub fn get_types(&self) -> impl Iterator<Item = ElementType> {
        self.selectors.iter().filter_map(|selector| selector.noun.head.get_type())
    }
}
