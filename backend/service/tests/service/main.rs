//! The service with its real pool, store and cache, driven through its public methods.

mod access;
mod audit;
mod binary_cache;
mod builds;
mod control;
mod durability;
mod farm;
mod fleet;
mod programs;

mod live;
mod logs;
mod nix;
mod notifications;
mod polls;
mod server;
mod starting;
mod submitting;
mod tasks;
mod transfers;
mod users;
mod worker;
