//! The job board of the Tally scheduler.
