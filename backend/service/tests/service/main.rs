//! The service with its real pool, store and cache, driven through its public methods.

mod access;
mod control;
mod durability;
mod farm;
mod logs;
mod polls;
mod starting;
mod submitting;
mod worker;
