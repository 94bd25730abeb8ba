//! The simulator, driven through its public interface.

mod costs;
mod fixture;
mod formats;
mod properties;
mod report;
mod world;
