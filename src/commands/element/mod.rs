//! The result of a locator: a handle to an element, or the reason why there is none.

mod handle;
mod not_found;
mod region;
mod relocate;

pub(super) use handle::LocatorQuery;
pub use handle::{Element, ElementTarget, ResolvedElement, Scope};
pub use not_found::parse_suggestions;
pub(super) use not_found::{
    LocateFailure, NotFoundReport, format_nearest_candidates, format_suggestions,
};
pub(super) use region::RegionTemplate;
