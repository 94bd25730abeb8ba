//! Fetching and evaluating flakes in local repositories, with every Nix to test with.

mod bench;
mod evaluation;
mod evaluators;
mod fetching;
mod imports;
mod references;
mod requests;
mod restrictions;
