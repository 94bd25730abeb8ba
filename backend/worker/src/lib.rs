//! The Tally worker, which polls for jobs, runs and measures them.
