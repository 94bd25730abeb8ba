//! Real workers, as processes of their own, against a mock of the service.

mod ahead;
mod commands;
mod disk;
mod files;
mod lifecycle;
mod measurement;
mod mock;
mod nix;
mod process;
