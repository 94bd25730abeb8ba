//! Decisions.

/// The routes that every reader may get, for the table in `access`.
pub(crate) const READS: &[&str] = &[];
