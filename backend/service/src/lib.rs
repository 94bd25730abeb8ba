//! The running Tally scheduler.
