//! Real workers, as processes of their own, against a mock of the service.

mod commands;
mod files;
mod lifecycle;
mod measurement;
mod mock;
mod process;
