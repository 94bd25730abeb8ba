//! Nix work, with real Nix and a separate store for the client and for each worker.

mod bad_input;
mod blame;
mod building;
mod cache;
mod copies;
mod derivations;
mod eval_jobs;
mod evaluation;
mod farm;
mod gitea;
mod losses;
mod main_flow;
mod own_rules;
mod refs;
mod runs;
mod server;
mod stock;
mod tasks;
mod transfers;
mod upstream;
mod upstreams;
