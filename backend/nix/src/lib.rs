//! Nix's formats, protocols and tools, as Tally needs them. It knows nothing of the pool.

pub mod bundle;
pub mod ca;
pub mod compression;
pub mod copy;
pub mod daemon;
pub mod derivation;
pub mod eval_jobs;
pub mod flake;
pub mod hash;
mod limits;
pub mod local;
pub mod machines;
mod message;
pub mod nar;
pub mod narinfo;
pub mod plan;
mod scratch;
pub mod signing;
#[cfg(feature = "testing")]
pub mod testing;
pub mod tools;
pub mod untrusted;
pub mod upstream;
