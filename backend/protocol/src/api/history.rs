//! What the farm has done: activity over time, usage and timelines.
