//! Prints a query, as in `button "Delete" in (row of ("Bob"))`.

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};

use super::ast::*;
use super::element_type::ElementType;
use super::name::Name;
use super::vocabulary::{COLORS, ELEMENT_TYPES, INEQUALITIES, NAME_SOURCES, OPERATORS, STATES};

/// Returns the first term of the first entry of `table` for `value`.
fn get_term<T: PartialEq>(table: &[(T, &'static str)], value: &T) -> &'static str {
    let entry = table.iter().find(|(candidate, _)| candidate == value);
    entry.and_then(|(_, terms)| terms.split('|').next()).unwrap_or_default()
}

fn join_alternatives<T: Display>(alternatives: &[T]) -> String {
    alternatives.iter().map(T::to_string).collect::<Vec<_>>().join(" | ")
}

impl Display for Name {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "{:?}", self.raw)
    }
}

impl Display for ElementType {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(get_term(ELEMENT_TYPES, self))
    }
}

impl Display for ElementState {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(match *self {
            Self::Colored(color) => get_term(COLORS, &color),
            state => get_term(STATES, &StateFilter { state, expected: true }),
        })
    }
}

impl Display for Ordinal {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::FromStart(position) => write!(formatter, "#{}", position + 1),
            Self::FromEnd(position) => write!(formatter, "#-{}", position + 1),
            Self::Furthest(side) => write!(formatter, "{side}most"),
        }
    }
}

impl Display for Noun {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        self.ordinal.iter().try_for_each(|ordinal| write!(formatter, "{ordinal} "))?;
        for StateFilter { state, expected } in &self.states {
            write!(formatter, "{}{state} ", if *expected { "" } else { "not " })?;
        }
        match &self.head {
            Head::Name(name) => write!(formatter, "{name}"),
            Head::Type(element_type) => write!(formatter, "{element_type}"),
            Head::NamedType(element_type, name, source) => {
                write!(formatter, "{element_type} {} {name}", get_term(NAME_SOURCES, source))
            }
            Head::Entity(noun, None) => write!(formatter, "<{}>", noun.raw),
            Head::Entity(noun, Some(name)) => write!(formatter, "<{}> named {name}", noun.raw),
            Head::Subject => formatter.write_str("it"),
        }
    }
}

impl Display for Side {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Display for Relation {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::To(RelationOperator::Adjacent(side), anchor) => {
                let operator = get_term(OPERATORS, &RelationOperator::Toward(*side));
                write!(formatter, "directly {operator} ({anchor})")
            }
            Self::To(operator, anchor) => {
                write!(formatter, "{} ({anchor})", get_term(OPERATORS, operator))
            }
            Self::Between(first, second) => write!(formatter, "between ({first}) and ({second})"),
            Self::At(sides, frame) => {
                write!(formatter, "at {}", join_alternatives(sides).replace(" | ", " "))?;
                frame.iter().try_for_each(|frame| write!(formatter, " of ({frame})"))
            }
            Self::Where(attribute, value) => write!(formatter, "where {attribute} is {value}"),
            Self::Qualifier(title) => write!(formatter, "in group {title}"),
        }
    }
}

impl Display for Selector {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "{}", self.noun)?;
        self.relations.iter().try_for_each(|relation| write!(formatter, " {relation}"))
    }
}

/// Prints the interpretation that leaves the fewest words to names.
impl Display for NounPhrase {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let selector = self.selectors.iter().min_by_key(|selector| measure_names(selector));
        selector.map_or(Ok(()), |selector| write!(formatter, "{selector}"))
    }
}

/// Returns the total length of the names of `selector`, with a penalty for each relation.
fn measure_names(selector: &Selector) -> usize {
    const RELATION_PENALTY: usize = 5;
    let measure_anchor = |anchor: &NounPhrase| {
        RELATION_PENALTY + anchor.selectors.iter().map(measure_names).min().unwrap_or_default()
    };
    let anchors = selector.relations.iter().flat_map(Relation::get_anchors);
    let head_length = match &selector.noun.head {
        Head::Entity(noun, name) => {
            noun.raw.len() + name.as_ref().map_or(0, |name| name.raw.len() + 2)
        }
        head => head.get_name().map_or(0, |name| name.raw.len()),
    };
    let penalty = if selector.is_compound { 100 } else { 0 };
    head_length + penalty + anchors.map(|anchor| measure_anchor(anchor)).sum::<usize>()
}

impl Display for CountRange {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match (self.min, self.max) {
            (min, max) if min == max => write!(formatter, "{min}"),
            (min, usize::MAX) => write!(formatter, "at least {min}"),
            (0, max) => write!(formatter, "at most {max}"),
            (min, max) => write!(formatter, "{min} to {max}"),
        }
    }
}

impl Display for Comparison {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::Equals => formatter.write_str("equals"),
            Self::Shows => formatter.write_str("shows"),
            Self::Contains => formatter.write_str("contains"),
            Self::StartsWith => formatter.write_str("starts with"),
            Self::EndsWith => formatter.write_str("ends with"),
            Self::Ordered(_) | Self::NotOrdered(_) => {
                write!(formatter, "is {}", get_term(INEQUALITIES, self))
            }
        }
    }
}

impl Display for Predicate {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::State(StateFilter { state, expected }, _) => {
                write!(formatter, "is {}{state}", if *expected { "" } else { "not " })
            }
            Self::Not(inner) => write!(formatter, "not ({inner})"),
            Self::Alternatives(alternatives) => {
                write!(formatter, "({})", join_alternatives(alternatives))
            }
            Self::And(left, right) => write!(formatter, "{left} and {right}"),
            Self::SelectedIn(container) => write!(formatter, "is selected in ({container})"),
            Self::Value(comparison, value) => write!(formatter, "{comparison} {}", value.text),
            Self::Has(None, object) => write!(formatter, "has ({object})"),
            Self::Has(Some(range), object) => write!(formatter, "has {range} of ({object})"),
            Self::Attribute(name, value) => write!(formatter, "has {name} = {}", value.text),
            Self::Identical(other) => write!(formatter, "is ({other})"),
            Self::Ranked(ordinal) => write!(formatter, "is {ordinal}"),
            Self::Located(relation) => write!(formatter, "is {relation}"),
            Self::SortedBy(column, direction) => {
                formatter.write_str("is sorted")?;
                column.iter().try_for_each(|column| write!(formatter, " by {column}"))?;
                formatter.write_str(match direction {
                    Some(Ordering::Less) => " ascending",
                    Some(Ordering::Greater) => " descending",
                    Some(Ordering::Equal) | None => "",
                })
            }
        }
    }
}

impl Display for Statement {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::Mention(phrase) => write!(formatter, "({phrase}) is visible"),
            Self::And(left, right) => {
                let (left, right) = (join_alternatives(left), join_alternatives(right));
                write!(formatter, "({left}) and ({right})")
            }
            Self::Not(inner) => write!(formatter, "not ({inner})"),
            Self::PageProperty(PageProperty::Title, comparison, value) => {
                write!(formatter, "page title {comparison} {value}")
            }
            Self::PageProperty(PageProperty::Url, comparison, value) => {
                write!(formatter, "URL {comparison} {value}")
            }
            Self::Quantified(quantifier, subject, predicate) => {
                match quantifier {
                    Quantifier::The | Quantifier::Label => {}
                    Quantifier::Any => formatter.write_str("any ")?,
                    Quantifier::Every => formatter.write_str("every ")?,
                    Quantifier::AllOf(count) => write!(formatter, "all {count} of ")?,
                }
                write!(formatter, "({subject}) {predicate}")
            }
            Self::Count(range, subject, predicate) => {
                write!(formatter, "{range} of ({subject}) {predicate}")
            }
        }
    }
}
