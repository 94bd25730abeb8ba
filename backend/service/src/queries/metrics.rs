//! `/metrics`: the farm in Prometheus's text format.

mod cache;
mod fleet;
mod page;
mod queue;

use std::collections::BTreeMap;

use tally_model::{RunState, Timestamp};
use tally_protocol::api::{Effort, Estimates, Influence, PredictedBuild, RuleInfluence};

use super::tasks::DECIDED;
use crate::forges::{Forges, HookOutcome, lock};
use crate::{Authorised, Error, Queries, Result, can};
use page::Page;

pub(super) use queue::KnownKinds;

impl Queries {
    /// `GET /metrics`. Jobs and predictions are those of the caller's projects.
    pub async fn metrics(&self, caller: &Authorised<can::Read>) -> Result<String> {
        let projects = self.visible_projects(caller).await?;
        let audience = Vec::from_iter(projects.keys().copied());
        let figures = self.scheduler.read(move |pool, now| {
            let is_visible = |id| projects.contains_key(&id);
            let share = |(id, name): (&_, &String)| {
                let share = pool.shares(&[(*id, name.clone())].into(), now).pop()?;
                Some((*id, share, pool.own_counts(*id)))
            };
            (
                pool.overview(is_visible, now),
                pool.workers(|_| false),
                Vec::from_iter(projects.iter().filter_map(share)),
                pool.effort(&projects, now),
                pool.influence(),
                pool.estimates(&projects, now),
            )
        });
        let (overview, workers, shares, effort, influence, estimates) = figures.await?;
        let meters = self.scheduler.meters();
        let (mut page, usage) = (Page(meters.collect()), meters.usage());
        page.queue(&overview);
        let known = self.known_kinds.update(audience, &overview.demand, &workers);
        page.demand(&overview.demand, known, &workers, Timestamp::now());
        page.workers(&workers, &usage.workers);
        page.projects(&shares, &usage.projects);
        page.upstreams(&self.artifacts.upstreams);
        page.cache(&self.artifacts);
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
        page.into_text().map_err(Error::internal)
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

impl Page {
    fn forges(&mut self, forges: &Forges) {
        let hosts = || forges.hosts.iter().map(|(name, host)| (name.as_str(), host));
        let up = hosts().map(|(name, host)| ([name], host.trouble().is_none().into()));
        self.gauges("tally_forge_up", "Whether statuses are reaching a forge.", ["forge"], up);
        let hooks = hosts().flat_map(|(name, host)| {
            HookOutcome::LABELS.map(|(it, label)| ([name, label], host.hooks(it) as f64))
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
        self.counters("tally_evaluations_total", help, [], [([""; 0], effort.evaluations as f64)]);
    }

    fn rules(&mut self, Influence { rules, .. }: &Influence) {
        let shares = rules.iter().filter_map(|it| Some(([&it.rule], it.mean_share?)));
        let help = "A rule's mean share in the winners' totals.";
        self.gauges("tally_rule_mean_share_points", help, ["rule"], shares);
        let mut each = |name, help, figure: fn(&RuleInfluence) -> u64| {
            self.counters(
                name,
                help,
                ["rule"],
                rules.iter().map(|it| ([&it.rule], figure(it) as f64)),
            );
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
