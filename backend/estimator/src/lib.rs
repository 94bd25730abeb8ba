//! Predicts build times, memory and transfer rates for the Tally scheduler.
