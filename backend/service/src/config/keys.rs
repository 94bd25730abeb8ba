//! Every key, once, for the file, the environment and the manual alike.

use std::time::Duration;

use tally_model::record::Terms;
use tally_model::units::Span;
use tally_nix::flake::Pattern;
use tally_nix::upstream::{Upstream, check_url};

use super::live::Show;
use super::values::*;
use super::{Config, ProjectConfig, TaskConfig};

/// A key that sets part of a `T`.
pub(crate) struct Key<T> {
    /// With its section, such as `scheduler.lease`.
    pub(super) name: &'static str,
    pub(super) is_list: bool,
    pub(super) set: fn(&mut T, Value) -> Result<(), String>,
    /// Present for the live keys, which are those that can change while the service runs.
    pub(super) show: Option<fn(&T) -> String>,
    /// What the key has set, only to compare: it leaves secrets out.
    pub(super) state: fn(&T) -> String,
    #[cfg(test)]
    pub(super) manual: Manual,
}

/// What the tests write the manual's tables from.
#[cfg(test)]
pub(super) struct Manual {
    pub(super) default: &'static str,
    pub(super) meaning: &'static str,
}

macro_rules! show {
    (live; $($field:ident).+) => { Some(|settings| settings.$($field).+.show()) };
    ($($other:tt)*) => { None };
}

macro_rules! keys {
    ($($(#[doc = $doc:literal])* $name:literal $(as $kind:ident)? $(or $default:literal)? => $($field:ident).+ = $read:expr,)*) => {
        &[$(Key {
            name: $name,
            is_list: matches!(stringify!($($kind)?).as_bytes(), b"list"),
            show: show!($($kind)?; $($field).+),
            state: |settings| format!("{:?}", settings.$($field).+),
            #[cfg(test)]
            manual: Manual {
                default: concat!($($default)?),
                meaning: concat!($($doc),*),
            },
            set: |settings, value| {
                let read: fn(Value) -> Result<_, String> = $read;
                settings.$($field).+ = read(value)?;
                Ok(())
            },
        }),*]
    };
}

pub(super) const KEYS: &[Key<Config>] = keys! {
    /// See [The data directory](#the-data-directory)
    "data_dir" or "`$XDG_DATA_HOME/tally`, else `~/.local/share/tally`" =>
        data_dir = path,
    /// The address of the API and the board. Port 0 picks a free one
    "listen" or "`127.0.0.1:7878`" =>
        listen = address,
    /// The most connections that are open at once. Each waiting worker and each open board holds
    /// one
    "max_connections" or "`16384`" =>
        max_connections = |value| count(value, 1),
    /// A file that holds that URL
    "database.url_file" =>
        database_url = url_in_file,
    /// A PostgreSQL URL
    "database.url" or "SQLite" =>
        database_url = |value| value.text.parse().map(Some),
    /// Whether [other services](../guides/operations.md#failover) share the database
    "failover.enabled" or "`false`" =>
        failover.enabled = flag,
    /// The `HOST:PORT` at which those reach this one
    "failover.address" or "`listen`, unless that is every interface" =>
        failover.address = host_and_port,
    /// `s3://BUCKET` or `s3://BUCKET/FOLDER`, to keep [artifacts and logs](../guides/operations.md#s3) in
    "storage.url" or "the data directory" =>
        storage.url = bucket_url,
    /// The URL of the S3 server
    "storage.endpoint" or "Amazon's" =>
        storage.endpoint = |value| server_url(value).map(Some),
    /// Its region
    "storage.region" or "us-east-1" =>
        storage.region = |value| word(value).map(Some),
    /// The id of the key that signs requests
    "storage.access_key_id" =>
        storage.access_key_id = word,
    /// A file that holds its secret
    "storage.secret_key_file" =>
        storage.secret_key = secret_in_file,
    /// How long a run [is kept](../guides/operations.md#retention) after its end, or `forever`
    "retention.runs" or "`90d`" =>
        retention.runs = age,
    /// The most jobs in all runs that have ended, or `unlimited`
    "retention.max_jobs" or "`10000000`" =>
        retention.max_jobs = most,
    /// How long the record of an assignment is kept
    "retention.decisions" or "`30d`" =>
        retention.decisions = age,
    /// How long a log is kept after its last line
    "retention.logs" or "`90d`" =>
        retention.logs = age,
    /// The most that all logs take together
    "retention.max_log_size" or "`unlimited`" =>
        retention.max_log_bytes = |value| unless("unlimited", value, size),
    /// How long a file or store path is kept after its last use
    "retention.artifacts" or "`90d`" =>
        retention.artifacts = age,
    /// The most that those take together
    "retention.max_artifact_size" or "`unlimited`" =>
        retention.max_artifact_bytes = |value| unless("unlimited", value, size),
    /// How long an entry in the audit log is kept
    "retention.audit" or "`365d`" =>
        retention.audit = age,
    /// Nothing younger than this expires, whatever the other keys say
    "retention.grace" or "`1h`" =>
        retention.grace = |value| span(value, SECOND),
    /// The pause between two sweeps
    "retention.interval" or "`10m`" =>
        retention.interval = |value| span(value, SECOND / 10),
    /// A [built-in policy](rules.md) or [one of your own](#policies). An unknown name selects the
    /// default, with a warning in the log and on the board
    "scheduler.scoring_policy" as live or "`resource-aware`" =>
        policy = |value| Ok(Some(value.text.into())),
    /// The length of a round, the unit in which a job waits for workers to report on its inputs
    "scheduler.round" as live or "`1s`" =>
        scheduler.round = |value| span(value, Duration::from_millis(1)),
    /// How long a worker may be silent before its attempts are lost
    "scheduler.lease" or "`60s`" =>
        scheduler.lease = |value| span(value, SECOND),
    /// How long a transfer may make no progress before it is cut and its job is retried
    "scheduler.stall_timeout" or "`5m`" =>
        scheduler.stall_timeout = |value| span(value, SECOND),
    /// How long a run goes on without the client that waits for it, or that is still sending its
    /// targets
    "scheduler.grace" or "`60s`" =>
        scheduler.grace = |value| span(value, SECOND),
    /// How many of a job's attempts may be lost, stall, be killed for memory or meet a [worker's
    /// fault](worker.md#faults) before it fails
    "scheduler.max_attempts" as live or "`5`" =>
        scheduler.max_attempts = |value| count(value, 1),
    /// The most attempts at once in the whole farm. At 0 nothing starts
    "scheduler.max_running" as live or "`unlimited`" =>
        scheduler.max_running = most,
    /// The time after which a project's usage counts half towards fair share
    "scheduler.usage_half_life" as live or "`1d`" =>
        scheduler.usage_half_life = |value| span(value, SECOND),
    /// `true` or `false`, whatever the policy. `auto` is on in `priority-fifo` and `critical-path`
    "scheduler.backfill" as live or "`auto`" =>
        scheduler.backfill = |value| unless("auto", value, flag),
    /// Whether a new worker gets no work until a superuser [approves it](../guides/workers.md)
    "workers.require_approval" as live or "`false`" =>
        scheduler.requires_approval = flag,
    /// How long an attempt whose fate is unknown counts against limits and resources
    "workers.abandon_after" as live or "`never`" =>
        scheduler.abandon_after = |value| unless("never", value, |value| span(value, SECOND)),
    /// The longest job that a borrowed worker takes while its owner is using it
    "workers.short_job" as live or "`5m`" =>
        scheduler.short_job = |value| span(value, Duration::ZERO),
    /// A scheduling pass that takes longer is followed by a rest
    "effort.threshold" as live or "`100ms`" =>
        scheduler.effort.threshold = |value| span(value, Duration::from_millis(1)),
    /// The part of the time that such passes may take, from 0.01 to 1
    "effort.budget" as live or "`0.2`" =>
        scheduler.effort.budget = |value| number(value, 0.01..=1.0),
    /// The most assignments in one pass
    "effort.max_assignments" as live or "`256`" =>
        scheduler.effort.max_assignments = |value| count(value, 1),
    /// The most from one bucket, which is then passed over for the rest of the pass
    "effort.max_per_bucket" as live or "`1024`" =>
        scheduler.effort.max_per_bucket = |value| count(value, 1),
    /// A pass ends once this many buckets are being passed over
    "effort.max_skipped_buckets" as live or "`64`" =>
        scheduler.effort.max_skipped_buckets = |value| count(value, 1),
    /// The farm's download slots, or 0 for no limit. See [Transfers](#transfers)
    "nar.max_concurrent_downloads" or "`32`" =>
        scheduler.download_slots = |value| count(value, 0),
    /// Its upload slots, likewise
    "upload.concurrency" or "`16`" =>
        scheduler.upload_slots = |value| count(value, 0),
    /// The largest input or output file, and the largest NAR before compression
    "cache.max_file_size" or "`16GiB`" =>
        max_blob_bytes = size,
    /// The most log that is kept of one attempt
    "cache.max_log_size" or "`64MiB`" =>
        max_log_bytes = size,
    /// How long a browser stays logged in
    "board.session_lifetime" or "`7d`" =>
        session_lifetime = |value| span(value, SECOND),
    /// Whether anyone may [read the board](../guides/board.md#a-public-board) without logging in
    "board.public" or "`false`" =>
        public_board = flag,
    /// The key that signs the [binary cache](../guides/cache.md), as `nix-store
    /// --generate-binary-cache-key` writes it
    "nix.signing_key_file" or "`cache.secret` in the data directory, made at first start" =>
        nix.signing_key_file = |value| path(value).map(Some),
    /// Whether narinfos and NARs can be read without a token
    "nix.public_cache" or "`false`" =>
        nix.public_cache = flag,
    /// Keys whose signature admits a path to the cache
    "nix.trusted_public_keys" as list or "none" =>
        nix.trusted_public_keys = |value| each(value, str::parse),
    /// The directories on workers within which a flake's `path:` and `file:` sources may lie
    "nix.allowed_paths" as list or "none" =>
        nix.allowed_paths = |value| each(value, absolute_path),
    /// How long a build may last, unless its `meta`, its derivation or its run says. 0 for no limit
    "nix.timeout" or "`10h`" =>
        nix.timeout = limit,
    /// How long a build may write nothing to its log, likewise
    "nix.max_silence" or "`2h`" =>
        nix.max_silence = limit,
    /// How long one attempt at a fetch or an evaluation may last. 0 for no limit
    "nix.evaluation_timeout" or "`1h`" =>
        nix.evaluation_timeout = limit,
    /// How long one attribute of a task's flake may take to evaluate. 0 for no limit
    "nix.attribute_timeout" or "`10m`" =>
        nix.attribute_timeout = limit,
    /// The size beyond which an [evaluator](evaluation.md#evaluators) is replaced by a new one
    "nix.evaluator_memory" or "`4GiB`" =>
        nix.evaluator_bytes = size,
    /// How long a task's job waits while [no registered worker could run it](../guides/tasks.md#systems)
    "nix.unsupported_timeout" or "`1h`" =>
        scheduler.unsupported_timeout = |value| unless("never", value, |value| span(value, SECOND)),
    /// How often an evaluation may stop to have an import built
    "nix.max_deferrals" or "`500`" =>
        nix.max_deferrals = |value| count(value, 0),
    /// A file that holds that URL
    "notify.webhook_file" =>
        notify.webhook = url_in_file,
    /// A URL that is [told the result](../guides/tasks.md#results) of every run
    "notify.webhook" =>
        notify.webhook = |value| value.text.parse().map(Some),
    /// A program that is told the same, or a list of it and its arguments. Without a slash it is
    /// looked up in `PATH`
    "notify.program" as list =>
        notify.program = program,
    /// How long one try at telling a result may take
    "notify.timeout" or "`30s`" =>
        notify_timeout = |value| span(value, SECOND),
    /// How many tries there are. The default spans about four hours
    "notify.max_attempts" or "`12`" =>
        notify_attempts = |value| count(value, 1),
    /// A [program](../guides/programs.md) that sees each run before it is queued or modified. Only the file
    /// can set it
    "filters.submission" as list =>
        programs.submission.command = program,
    /// How long it may take
    "filters.submission_timeout" or "`10s`" =>
        programs.submission.timeout = |value| span(value, SECOND / 10),
    /// A program that is asked before a job starts. Only the file can set it
    "filters.activation" as list =>
        programs.activation.command = program,
    /// How long it may take
    "filters.activation_timeout" or "`10s`" =>
        programs.activation.timeout = |value| span(value, SECOND / 10),
    /// How long its answer about a job holds
    "filters.activation_interval" or "`30s`" =>
        programs.activation_interval = |value| span(value, SECOND),
    /// A program that proposes the order of waiting jobs. Only the file can set it
    "provider.program" as list =>
        programs.provider.command = program,
    /// How long it may take over each reply
    "provider.timeout" or "`5s`" =>
        programs.provider.timeout = |value| span(value, SECOND / 10),
};

pub(super) const PROJECT_KEYS: &[Key<ProjectConfig>] = keys! {
    "weight" as live => share.weight = |value| number(value, 0.001..=1e6),
    "max_running" as live => share.max_running = most,
    "max_priority" as live => max_priority = |value| number(value, Terms::PRIORITIES),
};

pub(super) const UPSTREAM_KEYS: &[Key<Upstream>] = keys! {
    "url" => url = |value| check_url(value.text).map(|_| value.text.into()),
    "public_keys" as list => public_keys = |value| each(value, str::parse),
    "netrc_file" => netrc_file = |value| path(value).map(Some),
    "access_key_id" => access_key_id = |value| word(value).map(Some),
    "secret_key_file" => secret_key = secret_in_file,
    "max_outage" => max_outage = age,
};

pub(super) const TASK_KEYS: &[Key<TaskConfig>] = keys! {
    "project" => project = name,
    "name" => name = name,
    "flake" => flake = |value| Ok(value.text.into()),
    "attributes" as list => patterns = |value| each(value, |text| text.parse().map(|_: Pattern| text.into())),
    "systems" as list => systems = |value| each(value, system),
    "interval" => interval = |value| span(value, SECOND).map(|interval| Some(Span(interval))),
    "webhook_file" => notify.webhook = url_in_file,
    "webhook" => notify.webhook = |value| value.text.parse().map(Some),
    "program" as list => notify.program = program,
};

impl Key<Config> {
    /// The environment variable that sets it.
    pub(super) fn variable(&self) -> String {
        format!("TALLY_{}", self.name.replace('.', "_").to_uppercase())
    }
}
