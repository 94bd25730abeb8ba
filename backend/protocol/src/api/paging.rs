//! Lists come a page at a time.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// Part of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass this as `after` to get the next page. Absent on the last one.
    pub next: Option<i64>,
}

/// Which part of a list to get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    pub after: Option<i64>,
    /// The most items: 100 unless given, and never more than 1,000.
    pub limit: Option<u32>,
}

impl Paging {
    /// The most items on any page.
    pub const MAX_LIMIT: u32 = 1000;

    /// The most items on this page.
    pub fn limit(self) -> u32 {
        self.limit.unwrap_or(100).clamp(1, Self::MAX_LIMIT)
    }
}
