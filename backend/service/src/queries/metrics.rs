//! `/metrics`: the farm in Prometheus's text format.

use std::collections::BTreeMap;

use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{GaugeVec, IntCounterVec, Opts, TextEncoder};
use tally_model::explain::HoldKind;
use tally_model::{JobState, RunState, Timestamp};
use tally_protocol::api::{
    Effort, Estimates, Influence, Overview, PredictedBuild, QueuedSlots, RuleInfluence,
};

use super::tasks::DECIDED;
use crate::forges::{Forges, HookOutcome, lock};
use crate::scheduler::WELL_FORMED;
use crate::{Authorised, Error, Queries, Result, can};

impl Queries {
    /// `GET /metrics`. Jobs and predictions are those of the caller's projects.
    pub async fn metrics(&self, caller: &Authorised<can::Read>) -> Result<String> {
        let projects = self.visible_projects(caller).await?;
        let figures = self.scheduler.read(move |pool, now| {
            let overview = pool.overview(|id| projects.contains_key(&id), now);
            (
                overview,
                pool.effort(&projects, now),
                pool.influence(),
                pool.estimates(&projects, now),
            )
        });
        let (overview, effort, influence, estimates) = figures.await?;
        let mut page = Page(self.scheduler.meters().collect());
        page.queue(&overview);
        page.demand(&overview.demand, Timestamp::now());
        let upstreams = self
            .artifacts
            .upstream_health()
            .into_iter()
            .map(|(name, is_well)| ([name], is_well.into()));
        let help = "Whether an upstream answered its latest requests.";
        page.gauges("tally_upstream_up", help, ["upstream"], upstreams);
        page.forges(&self.forges);
        let help =
            "Whether the last run of a long-lived branch that succeeded or failed has failed.";
        page.gauges(
            "tally_branch_failing",
            help,
            ["project", "task", "branch"],
            self.branches(caller).await?,
        );
        let followed =
            self.visible_tasks(caller).into_iter().filter(|(task, _)| task.forge.is_some());
        let followed = followed.map(|(task, _)| {
            let is_read = lock(&self.forges.watch(&task).problem).is_none();
            ([task.project, task.name], is_read.into())
        });
        let help = "Whether a task's repository could be read when it was last tried.";
        page.gauges("tally_repository_up", help, ["project", "task"], followed);
        page.effort(&effort);
        page.rules(&influence);
        page.estimator(&estimates);
        page.0.retain(|family| !family.get_metric().is_empty());
        TextEncoder::new().encode_to_string(&page.0).map_err(Error::internal)
    }

    async fn branches(&self, caller: &Authorised<can::Read>) -> Result<Vec<([String; 3], f64)>> {
        let mut samples = BTreeMap::new();
        for (task, key) in self.visible_tasks(caller) {
            let lines = self
                .store
                .long_lived_lines(&key, task.forge.is_some(), |it| task.is_long_lived(it));
            for line in lines.await? {
                let Some(run) = self.last_run(&key, &line, DECIDED).await? else { continue };
                let branch = run.origin.git_ref.map(String::from).unwrap_or_default();
                let labels = [task.project.clone(), task.name.clone(), branch];
                samples.entry(labels).or_insert((run.state == RunState::Failed).into());
            }
        }
        Ok(samples.into_iter().collect())
    }
}

/// The metrics of one scrape.
struct Page(Vec<MetricFamily>);

impl Page {
    fn queue(&mut self, Overview { counts, capacity, holds, demand, .. }: &Overview) {
        let states = JobState::ALL.iter().filter(|state| !state.is_finished());
        let states = states.map(|state| ([state.as_str()], counts.get(*state) as f64));
        self.gauges("tally_jobs", "Unfinished jobs.", ["state"], states);

        let mut systems = BTreeMap::new();
        for QueuedSlots { system, jobs, .. } in demand {
            *systems.entry([system.as_deref().unwrap_or("")]).or_default() += *jobs as f64;
        }
        self.gauges("tally_queued_jobs", "Queued jobs by their system.", ["system"], systems);

        let held = |kind| holds.iter().find(|it| it.hold == kind).map_or(0.0, |it| it.jobs as f64);
        let holds = HoldKind::ALL.iter().map(|kind| ([kind.as_str()], held(*kind)));
        self.gauges("tally_held_jobs", "Queued jobs by what holds them.", ["hold"], holds);

        self.gauge("tally_workers", "Workers that take work.", Some(capacity.workers as f64));
        self.gauge("tally_slots", "Their slots.", Some(capacity.slots as f64));
        self.gauge("tally_free_slots", "Their free slots.", Some(capacity.free_slots as f64));
    }

    fn demand(&mut self, demand: &[QueuedSlots], now: Timestamp) {
        let mut each = |name, help, figure: &dyn Fn(&QueuedSlots) -> f64| {
            let samples = demand.iter().map(|demand| {
                let system = demand.system.clone().unwrap_or_default();
                ([demand.ability.to_string(), system, demand.features.join(",")], figure(demand))
            });
            self.gauges(name, help, ["ability", "system", "features"], samples);
        };
        each("tally_demand_slots", "Slots that the queued jobs would take.", &|it| it.slots as f64);
        each("tally_demand_missing_slots", "Those beyond the free slots that suit them.", &|it| {
            it.slots.saturating_sub(it.capacity.free_slots) as f64
        });
        each("tally_demand_workers", "Workers that suit them.", &|it| it.capacity.workers as f64);
        each("tally_demand_wait_seconds", "The longest wait among them.", &|it| {
            now.since(it.since).as_secs_f64()
        });
    }

    fn forges(&mut self, forges: &Forges) {
        let hosts = || forges.hosts.iter().map(|(name, host)| (name.as_str(), host));
        let up = hosts().map(|(name, host)| ([name], host.is_well().into()));
        self.gauges("tally_forge_up", "Whether statuses are reaching a forge.", ["forge"], up);
        let hooks = hosts().flat_map(|(name, host)| {
            HookOutcome::LABELS.map(|(it, label)| ([name, label], host.hooks(it)))
        });
        self.counters(
            "tally_hooks_total",
            "Hooks by what became of them.",
            ["forge", "outcome"],
            hooks,
        );
    }

    fn effort(&mut self, effort: &Effort) {
        let help = "The part of the last minute that scheduling took.";
        self.gauge("tally_scheduler_busy_ratio", help, Some(effort.busy_part));
        let help = "Times that the policy scored a job or bounded a group.";
        self.counters("tally_evaluations_total", help, [], [([""; 0], effort.evaluations)]);
    }

    fn rules(&mut self, Influence { rules, .. }: &Influence) {
        let shares = rules.iter().filter_map(|it| Some(([&it.rule], it.mean_share?)));
        let help = "A rule's mean share in the winners' totals.";
        self.gauges("tally_rule_mean_share_points", help, ["rule"], shares);
        let mut each = |name, help, figure: fn(&RuleInfluence) -> u64| {
            self.counters(name, help, ["rule"], rules.iter().map(|it| ([&it.rule], figure(it))));
        };
        each("tally_rule_examined_total", "Requests searched again without it.", |it| it.examined);
        each("tally_rule_changed_winner_total", "Those that it decided.", |it| it.changed_winner);
        each("tally_rule_vetoed_total", "Those whose winner it vetoed.", |it| it.vetoed);
    }

    fn estimator(&mut self, Estimates { builds, .. }: &Estimates) {
        let help = "The median of |predicted - actual| / actual, over the latest builds.";
        self.gauge("tally_estimator_time_error_ratio", help, median_time_error(builds));
        let help = "The part of the latest builds that used more memory than predicted.";
        self.gauge("tally_estimator_over_memory_ratio", help, over_memory(builds));
    }

    /// What is unknown is left out, and not shown as 0.
    fn gauge(&mut self, name: &str, help: &str, value: Option<f64>) {
        self.gauges(name, help, [], value.map(|value| ([""; 0], value)));
    }

    fn gauges<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&str; N],
        samples: impl IntoIterator<Item = ([impl AsRef<str> + std::fmt::Debug; N], f64)>,
    ) {
        let family = GaugeVec::new(Opts::new(name, help), &labels).expect(WELL_FORMED);
        samples
            .into_iter()
            .for_each(|(labels, value)| family.with_label_values(&labels).set(value));
        self.0.extend(family.collect());
    }

    fn counters<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&str; N],
        samples: impl IntoIterator<Item = ([impl AsRef<str> + std::fmt::Debug; N], u64)>,
    ) {
        let family = IntCounterVec::new(Opts::new(name, help), &labels).expect(WELL_FORMED);
        samples.into_iter().for_each(|(labels, n)| family.with_label_values(&labels).inc_by(n));
        self.0.extend(family.collect());
    }
}

fn median_time_error(builds: &[PredictedBuild]) -> Option<f64> {
    let timed = builds.iter().filter(|build| build.secs > 0.0);
    let mut errors = Vec::from_iter(timed.map(|it| (it.predicted_secs - it.secs).abs() / it.secs));
    errors.sort_unstable_by(f64::total_cmp);
    errors.get(errors.len() / 2).copied()
}

fn over_memory(builds: &[PredictedBuild]) -> Option<f64> {
    let over = builds.iter().filter_map(|it| Some(it.peak_bytes? > it.predicted_bytes));
    let measured = over.clone().count();
    (measured > 0).then(|| over.filter(|over| *over).count() as f64 / measured as f64)
}
