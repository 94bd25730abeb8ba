//! Insight.

/// The routes that every reader may get, for the table in `access`.
pub(crate) const READS: &[&str] =
    &["GET /api/v1/overview", "GET /api/v1/policy/influence", "GET /api/v1/estimates"];
