//! The scheduling core of Tally, free of I/O and clocks.
