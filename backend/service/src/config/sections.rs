//! The larger sections of the settings that are read only at the start.

use std::path::PathBuf;
use std::time::Duration;

use tally_model::units::Span;
use tally_nix::signing::PublicKey;

use super::key::{key, settings};
use super::values::*;

settings! {
    /// Whether other services share the database, so that one leads and the others stand by.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Failover {
        /// Whether [other services](../guides/operations.md#failover) share the database
        pub enabled: bool => key("failover.enabled", flag).default("false"),
        /// The `HOST:PORT` at which the other services reach this one
        pub address: Option<String> => key("failover.address", host_and_port)
            .otherwise("`listen`, unless that is every interface"),
    }
}

settings! {
    /// What is kept, and for how long. A limit that is absent does not apply.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Retention {
        /// How long a run [is kept](../guides/operations.md#retention) after its end, or `forever`
        pub runs: Option<Duration> => key("retention.runs", age).default("90d"),
        /// The most jobs in all runs that have ended, or `unlimited`
        pub max_jobs: Option<u32> => key("retention.max_jobs", max_count).default("10000000"),
        /// How long the record of an assignment is kept
        pub decisions: Option<Duration> => key("retention.decisions", age).default("30d"),
        /// How long a log is kept after its last line
        pub logs: Option<Duration> => key("retention.logs", age).default("90d"),
        /// The most that all logs take together
        pub max_log_bytes: Option<u64> =>
            key("retention.max_log_size", max_size).default("unlimited"),
        /// How long a file or store path is kept after its last use
        pub artifacts: Option<Duration> => key("retention.artifacts", age).default("90d"),
        /// The most that all files and store paths take together
        pub max_artifact_bytes: Option<u64> =>
            key("retention.max_artifact_size", max_size).default("unlimited"),
        /// How long an entry in the audit log is kept
        pub audit: Option<Duration> => key("retention.audit", age).default("365d"),
        /// Nothing younger than this expires, whatever the other keys say
        pub grace: Duration => key("retention.grace", seconds).default("1h"),
        /// The pause between two sweeps for what has expired
        pub interval: Duration => key("retention.interval", tenths).default("10m"),
    }
}

settings! {
    /// The scheduler's settings that leases and transfers in progress rely on.
    #[derive(Clone, Copy, Debug)]
    pub struct SchedulerConfig {
        /// How long a worker may be silent before its attempts are lost
        pub lease: Duration => key("scheduler.lease", seconds).default("60s"),
        /// How long a transfer may make no progress before it is cut and its job is retried
        pub stall_timeout: Duration => key("scheduler.stall_timeout", seconds).default("5m"),
        /// How long a run goes on without the client that waits for it, or that is still sending
        /// its targets
        pub grace: Duration => key("scheduler.grace", seconds).default("60s"),
        /// The farm's download slots, or 0 for no limit. See [Transfers](#transfers)
        pub download_slots: u32 => key("nar.max_concurrent_downloads", count).default("32"),
        /// The farm's upload slots, or 0 for no limit
        pub upload_slots: u32 => key("upload.concurrency", count).default("16"),
    }
}

settings! {
    /// The binary cache's keys, and the limits of Nix work.
    #[derive(Clone, Debug)]
    pub struct NixConfig {
        /// The key that signs the [binary cache](../guides/cache.md), as `nix-store
        /// --generate-binary-cache-key` writes it
        pub signing_key_file: Option<PathBuf> =>
            key("nix.signing_key_file", |value| path(value).map(Some))
                .otherwise("`cache.secret` in the data directory, made at first start"),
        /// More keys that sign it, while one is [rotated](../guides/cache.md#change-its-key)
        pub extra_signing_key_files: Vec<PathBuf> =>
            key("nix.extra_signing_key_files", paths).list().otherwise("none"),
        /// Keys whose signature admits a path to the cache
        pub trusted_public_keys: Vec<PublicKey> =>
            key("nix.trusted_public_keys", |keys| each(keys, str::parse)).list().otherwise("none"),
        /// The directories on workers within which a flake's `path:` and `file:` sources may lie
        pub allowed_paths: Vec<String> =>
            key("nix.allowed_paths", |paths| each(paths, absolute_path)).list().otherwise("none"),
        /// How long a build may last, unless its `meta`, its derivation or its run says. 0 for no
        /// limit
        pub timeout: Option<Span> => key("nix.timeout", limit).default("10h"),
        /// How long a build may write nothing to its log, unless its `meta`, its derivation or its
        /// run says. 0 for no limit
        pub max_silence: Option<Span> => key("nix.max_silence", limit).default("2h"),
        /// How long one attempt at a fetch or an evaluation may last. 0 for no limit
        pub evaluation_timeout: Option<Span> => key("nix.evaluation_timeout", limit).default("1h"),
        /// How long one attribute of a task's flake may take to evaluate. 0 for no limit
        pub attribute_timeout: Option<Span> => key("nix.attribute_timeout", limit).default("10m"),
        /// The size beyond which an [evaluator](evaluation.md#evaluators) is replaced by a new one
        pub evaluator_bytes: u64 => key("nix.evaluator_memory", size).default("4GiB"),
        /// How long a task's job waits while
        /// [no registered worker could run it](../guides/tasks.md#systems)
        pub unsupported_timeout: Option<Duration> =>
            key("nix.unsupported_timeout", deadline).default("1h"),
        /// How often an evaluation may stop to have an import built
        pub max_deferrals: u32 => key("nix.max_deferrals", count).default("500"),
    }
}
