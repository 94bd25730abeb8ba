//! The settings that a running service takes on when it reads its config again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tally_pool::Settings;
use tally_protocol::api::Source;
use tally_rules::{ExpressionRule, Policy};

use super::entries::ProjectConfig;
use super::key::{Key, key, keys, settings};
use super::values::*;
use super::{GroupConfig, TaskConfig};

pub(crate) const POLICY_KEY: &str = "scheduler.scoring_policy";

pub(super) static LIVE_KEYS: LazyLock<Vec<Key<LiveConfig>>> = LazyLock::new(LiveConfig::keys);

settings! {
    /// The settings that a reload applies. `tally config set` can change the `settable` ones too.
    #[derive(Clone)]
    pub struct LiveConfig {
        /// A [built-in policy](rules.md) or [one of your own](#policies). An unknown name selects
        /// the default, with a warning in the log and on the board
        pub policy: Option<String> => key(POLICY_KEY, |value| Ok(Some(value.text.into())))
            .otherwise("`resource-aware`")
            .settable(),
        /// The operator's own rules.
        pub rules: Vec<Arc<ExpressionRule>>,
        /// The operator's own policies, which `policy` may name too.
        pub policies: Vec<Policy>,
        /// The pool's settings. Only `resources`, `jobs` and the fields with a key here are used.
        pub scheduler: Settings => keys!(Settings {
            /// The length of a round, the unit in which a job waits for workers to report on its
            /// inputs
            round => key("scheduler.round", millis).default("1s").settable(),
            /// How many of a job's attempts may be lost, stall, be killed for memory or meet a
            /// [worker's fault](worker.md#faults) before it fails
            max_attempts => key("scheduler.max_attempts", positive).default("5").settable(),
            /// The most attempts at once in the whole farm. At 0 nothing starts
            max_running => key("scheduler.max_running", max_count).default("unlimited").settable(),
            /// The time after which a project's usage counts half towards fair share
            usage_half_life => key("scheduler.usage_half_life", seconds).default("1d").settable(),
            /// `true` or `false`, whatever the policy. `auto` is on in `priority-fifo` and
            /// `critical-path`
            backfill => key("scheduler.backfill", |value| unless("auto", value, flag))
                .default("auto")
                .settable(),
            /// Whether a new worker gets no work until a superuser
            /// [approves it](../guides/workers.md)
            requires_approval => key("workers.require_approval", flag).default("false").settable(),
            /// How long an attempt whose fate is unknown counts against limits and resources
            abandon_after => key("workers.abandon_after", deadline).default("never").settable(),
            /// The longest job that a borrowed worker takes while its owner is using it
            short_job => key("workers.short_job", |value| span(value, Duration::ZERO))
                .default("5m")
                .settable(),
            /// A scheduling pass that takes longer than this is followed by a rest
            effort.threshold => key("effort.threshold", millis).default("100ms").settable(),
            /// The part of the time that passes over the threshold may take, from 0.01 to 1
            effort.budget =>
                key("effort.budget", |value| number(value, 0.01..=1.0)).default("0.2").settable(),
            /// The most assignments in one pass
            effort.max_assignments =>
                key("effort.max_assignments", positive).default("256").settable(),
            /// The most assignments from one bucket, which is then passed over for the rest of the
            /// pass
            effort.max_per_bucket =>
                key("effort.max_per_bucket", positive).default("1024").settable(),
            /// A pass ends once this many buckets are being passed over
            effort.max_skipped_buckets =>
                key("effort.max_skipped_buckets", positive).default("64").settable(),
        }),
        /// The projects that differ from the default, by name.
        pub projects: BTreeMap<String, ProjectConfig>,
        /// The flakes that can be started by name.
        pub tasks: Vec<TaskConfig>,
        /// The groups that may log in by single sign-on.
        pub groups: Vec<GroupConfig>,
        /// Whether anyone may [read the board](../guides/board.md#a-public-board) without logging
        /// in
        pub public_board: bool => key("board.public", flag).default("false"),
        /// Whether narinfos and NARs can be read without a token
        pub public_cache: bool => key("nix.public_cache", flag).default("false"),
        pub programs: Programs => Programs::keys(),
        /// Where each key that is not at its default got its value.
        pub(super) sources: BTreeMap<String, Source>,
    }
}

impl LiveConfig {
    pub(crate) fn project(&self, name: &str) -> ProjectConfig {
        self.projects.get(name).cloned().unwrap_or_default()
    }

    pub(crate) fn task(&self, project: &str, name: &str) -> Option<&TaskConfig> {
        self.tasks.iter().find(|task| task.is(project, name))
    }

    /// The projects that it names, and that so must exist.
    pub(crate) fn named_projects(&self) -> impl Iterator<Item = &String> {
        let of_groups = self.groups.iter().flat_map(|group| &group.projects);
        self.tasks.iter().map(|task| &task.project).chain(self.projects.keys()).chain(of_groups)
    }

    /// The policy that `policy` names. The error lists the policies that there are.
    pub(crate) fn chosen_policy(&self) -> Result<Policy, String> {
        self.policy.as_ref().map_or_else(|| Ok(Policy::default()), |name| self.policy_named(name))
    }

    /// A built-in or configured policy. The error lists those that there are.
    pub(crate) fn policy_named(&self, name: &str) -> Result<Policy, String> {
        let known = [Policy::built_in(), self.policies.clone()].concat();
        let names: Vec<_> = known.iter().map(Policy::name).collect();
        let unknown = || format!("unknown policy {name:?} (choose from {})", names.join(", "));
        known.iter().find(|policy| policy.name() == name).cloned().ok_or_else(unknown)
    }
}

settings! {
    /// The operator's programs that have a say in scheduling.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Programs {
        pub submission: Program => keys!(Program {
            /// A [program](../guides/programs.md) that sees each run before it is queued or
            /// modified. Only the file can set it
            command => key("filters.submission", program).list().file_only(),
            /// How long the submission filter may take
            timeout => key("filters.submission_timeout", tenths).default("10s"),
        }),
        pub activation: Program => keys!(Program {
            /// A program that is asked before a job starts. Only the file can set it
            command => key("filters.activation", program).list().file_only(),
            /// How long the activation filter may take
            timeout => key("filters.activation_timeout", tenths).default("10s"),
        }),
        /// How long the activation filter's answer about a job holds
        pub activation_interval: Duration =>
            key("filters.activation_interval", seconds).default("30s"),
        pub provider: Program => keys!(Program {
            /// A program that proposes the order of waiting jobs. Only the file can set it
            command => key("provider.program", program).list().file_only(),
            /// How long the provider may take over each reply
            timeout => key("provider.timeout", tenths).default("5s"),
        }),
    }
}

impl Programs {
    /// Tells the pool's settings whose answers to wait for.
    pub(crate) fn apply(&self, settings: &mut Settings) {
        settings.activation_interval = self.activation.is_set().then_some(self.activation_interval);
        settings.has_provider = self.provider.is_set();
    }
}

/// A filter or an ordering provider.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// The program and its arguments. Empty for none.
    pub command: Vec<OsString>,
    /// How long it may take over one answer.
    pub timeout: Duration,
}

impl Program {
    pub(crate) fn is_set(&self) -> bool {
        !self.command.is_empty()
    }
}
