//! Scoring a stored decision again.
