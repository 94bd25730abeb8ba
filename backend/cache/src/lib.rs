//! Tally's content-addressed artifacts and attempt logs.
