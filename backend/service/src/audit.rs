//! Recording who did what.
