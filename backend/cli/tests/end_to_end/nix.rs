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
mod keys;
mod losses;
mod main_flow;
mod own_rules;
mod refs;
mod relay;
mod runs;
mod server;
mod stock;
mod tasks;
mod tls;
mod transfers;
mod upstream;
mod upstreams;
