//! The fields that identify a cached query. Their JSON form is hashed into the key.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::geometry::Size;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueryKind {
    Find,
    FindAll,
    Assert,
    Extract,
}

/// Every input of an entry's key except the script. Its strings have placeholders for secrets.
#[derive(Debug, Clone, Serialize)]
pub struct CacheKey {
    pub kind: QueryKind,
    /// The locator, assertion or value description.
    pub phrase: String,
    /// The options that affect the model request.
    pub options: Value,
    /// Followed by the browser's name, unless that is Chromium.
    pub os: String,
    pub resolution: Size,
}

impl QueryKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Find => "find",
            Self::FindAll => "find_all",
            Self::Assert => "assert",
            Self::Extract => "extract",
        }
    }
}
