//! The HTTP API of the Tally scheduler.
