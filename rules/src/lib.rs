//! The scoring rules and policies of the Tally scheduler.
