//! The definite and possible referents of a noun phrase.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::quality::{MatchQuality, NameRank};
use crate::tree::structure::index::TreeIndex;
use crate::tree::structure::panels::Section;

#[derive(Debug, Clone)]
pub struct Candidate {
    pub node: usize,
    /// The subtree of `node`, or the section that it is the title of.
    pub nodes: Range<usize>,
    pub quality: MatchQuality,
    /// Partial matches are promoted only if all have the same `group`.
    pub group: u64,
    /// Whether the end of `nodes` is known, so that a node outside it is known not to be in it.
    pub is_bounded: bool,
    /// Whether only a bare name matched, so that the element may be a label or a title.
    pub is_bare_name: bool,
}

impl Candidate {
    pub fn new(index: &TreeIndex, node: usize, quality: MatchQuality) -> Self {
        Self::from_section(Section::from_container(index, node), quality)
    }

    pub fn from_section(section: Section, quality: MatchQuality) -> Self {
        let Section { node, nodes, is_bounded } = section;
        Self { node, nodes, quality, group: node as u64, is_bounded, is_bare_name: false }
    }

    #[must_use]
    pub fn with_group(self, key: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        Self { group: hasher.finish(), ..self }
    }

    /// Returns a copy whose certainty is at most that of `limit`.
    #[must_use]
    pub fn limit_to(&self, limit: MatchQuality) -> Self {
        Self { quality: self.quality.limit_to(limit), ..self.clone() }
    }

    pub fn is_definite(&self) -> bool {
        self.quality.is_definite()
    }

    fn is_nested_with(&self, other: &Self) -> bool {
        self.nodes.contains(&other.node) || other.nodes.contains(&self.node)
    }
}

/// Candidates in document order, one per node.
#[derive(Debug, Clone, Default)]
pub struct CandidateSet {
    candidates: Vec<Candidate>,
    /// Whether every element that the phrase can refer to is among the candidates.
    pub is_complete: bool,
}

impl CandidateSet {
    /// Keeps the best of the candidates for each node.
    pub fn new(mut candidates: Vec<Candidate>, is_complete: bool) -> Self {
        candidates.sort_by_key(|candidate| (candidate.node, candidate.quality.get_sort_key()));
        candidates.dedup_by_key(|candidate| candidate.node);
        Self { candidates, is_complete }
    }

    pub fn as_slice(&self) -> &[Candidate] {
        &self.candidates
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Candidate> {
        self.candidates.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.candidates.is_empty()
    }

    pub fn has_definite(&self) -> bool {
        self.iter().any(Candidate::is_definite)
    }

    pub fn is_absent(&self) -> bool {
        self.is_complete && self.is_empty()
    }

    pub fn get(&self, node: usize) -> Option<&Candidate> {
        self.get_in(&(node..node + 1)).first()
    }

    pub fn get_in(&self, nodes: &Range<usize>) -> &[Candidate] {
        let count_before = |limit| self.candidates.partition_point(|other| other.node < limit);
        &self.candidates[count_before(nodes.start)..count_before(nodes.end.max(nodes.start))]
    }

    /// Returns the candidates inside `container`, which is not one of them.
    pub fn restrict_to(&self, container: &Candidate) -> Self {
        let inside = self.get_in(&(container.nodes.start + 1..container.nodes.end));
        Self { candidates: inside.to_vec(), is_complete: self.is_complete && container.is_bounded }
    }

    /// Promotes the partial matches if nothing is definite and nothing else is possible.
    #[must_use]
    pub fn resolve(&self) -> Self {
        let mut resolved = self.clone();
        let get_tier = |candidate: &Candidate| {
            let rank = candidate.quality.rank();
            (rank.element_type, rank.syntax)
        };
        let partial = || self.iter().filter(|candidate| candidate.quality.is_partial());
        let Some(tier) = partial().map(get_tier).min().filter(|_| !self.has_definite()) else {
            return resolved;
        };
        let best = keep_innermost(partial().filter(|other| get_tier(other) == tier).collect());
        let is_alternative = |candidate: &Candidate| {
            let position = best.partition_point(|other| other.node < candidate.node);
            let neighbors = &best[position.saturating_sub(1)..best.len().min(position + 1)];
            !candidate.quality.is_supported()
                && !candidate.quality.is_remote()
                && get_tier(candidate) <= tier
                && !neighbors.iter().any(|other| other.is_nested_with(candidate))
        };
        if best.iter().all(|other| other.group == best[0].group) && !self.iter().any(is_alternative)
        {
            for candidate in &mut resolved.candidates {
                if best.binary_search_by_key(&candidate.node, |other| other.node).is_ok() {
                    candidate.quality = candidate.quality.promote();
                }
            }
        }
        resolved
    }

    /// Returns the definite candidates of the best rank.
    pub fn get_best(&self) -> Vec<&Candidate> {
        self.get_definite_by(|candidate| candidate.quality.rank())
    }

    /// As [`CandidateSet::get_best`], with exact and normalized names ranked equally.
    pub fn get_members(&self) -> Vec<&Candidate> {
        self.get_definite_by(|candidate| candidate.quality.demote_name(NameRank::Normalized).rank())
    }

    /// As [`CandidateSet::get_members`], but a bare name matches text as well as it does a control.
    pub fn get_referents(&self) -> Vec<&Candidate> {
        if !self.get_best().iter().all(|candidate| candidate.is_bare_name) {
            return self.get_best();
        }
        self.get_definite_by(|candidate| {
            let rank = candidate.quality.demote_name(NameRank::Title).rank();
            (!candidate.is_bare_name, rank.syntax, rank.name)
        })
    }

    fn get_definite_by<K: Ord>(&self, get_key: impl Fn(&Candidate) -> K) -> Vec<&Candidate> {
        let definite = || self.iter().filter(|candidate| candidate.is_definite());
        let best_key = definite().map(&get_key).min();
        keep_innermost(definite().filter(|other| Some(get_key(other)) == best_key).collect())
    }
}

/// The elements that a relation refers to.
#[derive(Clone)]
pub struct Anchors {
    pub definite: Vec<Candidate>,
    pub possible: Vec<Candidate>,
    pub is_absent: bool,
}

impl Anchors {
    /// More possible anchors than this are not examined, and make the result incomplete.
    const MAX_POSSIBLE_COUNT: usize = 64;

    pub fn new(set: &CandidateSet) -> Self {
        let set = set.resolve();
        let definite: Vec<Candidate> = set.get_referents().into_iter().cloned().collect();
        let limit = if definite.is_empty() { MatchQuality::RELATED } else { MatchQuality::REMOTE };
        let is_separate = |candidate: &&Candidate| {
            let position = definite.partition_point(|other| other.node < candidate.node);
            let mut neighbors = definite[position.saturating_sub(1)..].iter().take(2);
            !neighbors.any(|other| {
                other.nodes.contains(&candidate.node) || candidate.nodes.contains(&other.node)
            })
        };
        let possible =
            set.iter().filter(is_separate).map(|candidate| candidate.limit_to(limit)).collect();
        Self { is_absent: set.is_absent(), definite, possible }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Candidate> {
        self.definite.iter().chain(self.possible.iter().take(Self::MAX_POSSIBLE_COUNT))
    }

    pub fn is_exhaustive(&self) -> bool {
        self.possible.len() <= Self::MAX_POSSIBLE_COUNT
            && (self.is_absent || !self.definite.is_empty())
    }
}

/// Drops each of the sorted `candidates` that contains the next one.
fn keep_innermost(mut candidates: Vec<&Candidate>) -> Vec<&Candidate> {
    candidates.reverse();
    candidates.dedup_by(|outer, inner| outer.nodes.contains(&inner.node));
    candidates.reverse();
    candidates
}
