//! The service with its real pool, store and cache, driven through its public methods.

mod access;
mod audit;
mod binary_cache;
mod builds;
mod control;
mod dispatch;
mod durability;
mod farm;
mod fleet;
mod programs;

mod live;
mod logs;
mod modify;
mod nix;
mod notifications;
mod polls;
mod resolved;
mod resources;
mod server;
mod settings;
mod sponsors;
mod starting;
mod starts;
mod submitting;
mod tasks;
mod transfers;
mod users;
mod waits;
mod worker;
