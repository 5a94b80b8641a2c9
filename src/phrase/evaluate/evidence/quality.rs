//! How certain a match is. The constructors of a definite match are private to `evidence`.

use crate::tree::structure::index::Support;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// Nothing rules it out. It prevents absence and widens a count.
    Remote,
    /// It matches in part. It also prevents the promotion of a `Partial` match.
    Related,
    /// Definite if nothing else is possible.
    Partial,
    Definite,
}

/// How a name matches a label, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameRank {
    Exact,
    /// A synonym, or the same words without decoration.
    Normalized,
    /// The title of an element that has more text, or a label followed by its value.
    Title,
    Icon,
    Part,
}

/// Orders definite matches; lower is better. The fields are in order of significance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// 0 if the element has the role of the requested type, and more if it substitutes for one.
    pub element_type: u8,
    /// How many words that could be part of a name were read as grammar.
    pub syntax: u8,
    pub name: NameRank,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MatchQuality {
    certainty: Certainty,
    rank: Rank,
}

impl MatchQuality {
    pub const REMOTE: Self = Self::new(Certainty::Remote);
    pub const RELATED: Self = Self::new(Certainty::Related);
    pub(super) const PARTIAL: Self = Self::new(Certainty::Partial);
    pub(super) const DEFINITE: Self = Self::new(Certainty::Definite);

    const fn new(certainty: Certainty) -> Self {
        Self { certainty, rank: Rank { element_type: 0, syntax: 0, name: NameRank::Exact } }
    }

    pub(super) fn from_support(support: Support) -> Self {
        match support {
            Support::Declared => Self::DEFINITE,
            Support::Inferred => Self::DEFINITE.demote_type(1),
            Support::Guessed => Self::RELATED.demote_type(2),
        }
    }

    pub(super) fn promote(self) -> Self {
        Self { certainty: Certainty::Definite, ..self }
    }

    pub fn rank(self) -> Rank {
        self.rank
    }

    pub fn is_definite(self) -> bool {
        self.certainty == Certainty::Definite
    }

    pub fn is_partial(self) -> bool {
        self.certainty == Certainty::Partial
    }

    /// Whether it is definite, or becomes so if nothing else is possible.
    pub fn is_supported(self) -> bool {
        self.certainty >= Certainty::Partial
    }

    pub fn is_remote(self) -> bool {
        self.certainty == Certainty::Remote
    }

    /// Returns the quality of a match that needs both `self` and `other`.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let rank = Rank {
            element_type: self.rank.element_type.saturating_add(other.rank.element_type),
            syntax: self.rank.syntax.saturating_add(other.rank.syntax),
            name: self.rank.name.max(other.rank.name),
        };
        Self { certainty: self.certainty.min(other.certainty), rank }
    }

    /// Returns `self` with a certainty of at most that of `limit`.
    #[must_use]
    pub fn limit_to(self, limit: Self) -> Self {
        Self { certainty: self.certainty.min(limit.certainty), ..self }
    }

    #[must_use]
    pub fn demote_type(mut self, steps: u8) -> Self {
        self.rank.element_type = self.rank.element_type.saturating_add(steps);
        self
    }

    #[must_use]
    pub fn demote_syntax(mut self) -> Self {
        self.rank.syntax = self.rank.syntax.saturating_add(1);
        self
    }

    #[must_use]
    pub fn demote_name(mut self, name: NameRank) -> Self {
        self.rank.name = self.rank.name.max(name);
        self
    }

    /// Returns `self` with the best rank, for an element that is derived from the matched one.
    #[must_use]
    pub fn clear_rank(self) -> Self {
        Self::new(self.certainty)
    }

    /// Returns a key that sorts the best match first.
    pub fn get_sort_key(self) -> impl Ord + use<> {
        (std::cmp::Reverse(self.certainty), self.rank)
    }
}
