//! One of the parts of a claim that "and" joins.

use super::property::PropertyClause;
use crate::phrase::assertion::Assertion;

#[derive(Debug)]
pub enum Clause {
    Phrase(Assertion),
    Property(PropertyClause),
}

impl Clause {
    pub fn as_property(&self) -> Option<&PropertyClause> {
        match self {
            Self::Property(clause) => Some(clause),
            Self::Phrase(_) => None,
        }
    }
}
