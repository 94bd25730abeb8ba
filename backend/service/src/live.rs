//! Telling open boards when something that they show has changed.
