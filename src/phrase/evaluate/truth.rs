//! Three-valued logic, with the evidence for each result.

#[derive(Debug, Clone, PartialEq)]
pub enum Truth {
    Known {
        value: bool,
        /// Whether it depends on something not being on the page.
        depends_on_absence: bool,
        /// A sentence on what the page shows.
        actual: String,
    },
    /// The subject is absent, so both the statement and its negation are false.
    MissingSubject(String),
    Unknown(Uncertainty),
}

/// Why a statement has no result, from the least to the most specific.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uncertainty {
    /// This interpretation says nothing about the page. Another one may decide.
    Inapplicable,
    /// Something on the page may match, or the tree does not state the property.
    Undetermined,
    /// Several elements match the subject, and their results differ.
    Ambiguous,
}

impl Truth {
    pub const INAPPLICABLE: Self = Self::Unknown(Uncertainty::Inapplicable);
    pub const UNDETERMINED: Self = Self::Unknown(Uncertainty::Undetermined);

    pub fn new(value: bool, actual: String) -> Self {
        Self::Known { value, depends_on_absence: false, actual }
    }

    /// Returns a result that is valid only if the page is complete.
    pub fn from_absence(value: bool, actual: String) -> Self {
        Self::Known { value, depends_on_absence: true, actual }
    }

    pub fn from_option(value: Option<bool>, describe: impl FnOnce(bool) -> String) -> Self {
        value.map_or(Self::UNDETERMINED, |value| Self::new(value, describe(value)))
    }

    pub fn get_value(&self) -> Option<bool> {
        match self {
            Self::Known { value, .. } => Some(*value),
            Self::MissingSubject(_) => Some(false),
            Self::Unknown(_) => None,
        }
    }

    pub fn is_true(&self) -> bool {
        self.get_value() == Some(true)
    }

    pub fn is_inapplicable(&self) -> bool {
        *self == Self::INAPPLICABLE
    }

    #[must_use]
    pub fn negate(self) -> Self {
        match self {
            Self::Known { value, depends_on_absence, actual } => {
                Self::Known { value: !value, depends_on_absence, actual }
            }
            Self::MissingSubject(_) | Self::Unknown(_) => self,
        }
    }

    #[must_use]
    pub fn with_absence(self) -> Self {
        match self {
            Self::Known { value, actual, .. } => Self::from_absence(value, actual),
            Self::MissingSubject(_) | Self::Unknown(_) => self,
        }
    }

    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self.get_value(), other.get_value()) {
            (Some(false), _) => self,
            (_, Some(false)) => other,
            (None, _) => self,
            (Some(true), None) => other,
            (Some(true), Some(true)) => self.merge(other),
        }
    }

    /// Returns the result that all applicable `results` have, or else `Unknown`.
    pub fn require_agreement(results: impl IntoIterator<Item = Self>) -> Self {
        let applicable = results.into_iter().filter(|result| !result.is_inapplicable());
        let combine = |left: Self, right: Self| match (left.get_value(), right.get_value()) {
            (Some(first), Some(second)) if first == second => left.merge(right),
            (Some(_), Some(_)) => Self::Unknown(Uncertainty::Ambiguous),
            (None, _) => left,
            (_, None) => right,
        };
        applicable.reduce(combine).unwrap_or(Self::INAPPLICABLE)
    }

    /// Combines two results that have the same value.
    fn merge(self, other: Self) -> Self {
        let depends_on_absence = matches!(other, Self::Known { depends_on_absence: true, .. });
        if depends_on_absence { self.with_absence() } else { self }
    }
}
