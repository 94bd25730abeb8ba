//! Planning again the jobs that the pool asks for: deferred evaluations, jobs that lack a path,
//! and those whose plan rests on an upstream's outage, for as long as it does.
//!
//! Nothing here needs to be stored: a pool that is loaded lists such jobs again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tally_model::nix::EvaluationWork;
use tally_model::record::{JobDefinition, Work};
use tally_model::{JobId, Outcome, Timestamp};
use tally_nix::plan::{Plan, Planned, Refusal, Root};
use tally_pool::{Replan, Unplanned};
use tally_store::Scope;

use crate::artifacts::ProvenDerivations;
use crate::scheduler::Backlog;
use crate::{Result, Runs};

const BATCHES_AT_ONCE: usize = 16;
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);
/// The pauses between two plans during an outage, which grow with its age.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

impl Runs {
    /// Works through the backlog for ever.
    pub(crate) async fn replan_all(self: Arc<Self>) {
        let backlog = self.scheduler.backlog();
        let batches = stream::repeat(()).then(|()| backlog.next());
        let replan = async |jobs: Vec<JobId>| {
            if self.replan(jobs.clone(), backlog).await.is_err() {
                backlog.add_after(PAUSE_AFTER_ERROR, jobs);
            }
        };
        batches.for_each_concurrent(BATCHES_AT_ONCE, replan).await;
    }

    /// A run's derivations share one plan, since they mostly share what they need.
    async fn replan(&self, ids: Vec<JobId>, backlog: &Backlog) -> Result<()> {
        let asked = self.scheduler.read(move |pool, _| {
            Vec::from_iter(ids.into_iter().filter_map(|id| pool.unplanned(id)))
        });
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        for job in asked.await? {
            match job.definition.work.clone() {
                Work::Evaluation(work) => self.apply(self.plan_imports(job, &work).await?).await?,
                _ => by_run.entry(job.run).or_default().push(job),
            }
        }
        for jobs in by_run.into_values() {
            let replan = self.plan_derivations(jobs).await?;
            // The pool says so itself if a plan changes, but not if it stays as it is.
            let outages = replan.jobs.iter().filter_map(|(job, _)| job.work.outage());
            let latest = outages.map(|outage| outage.since).max().unwrap_or(replan.planned_at);
            let pause = (replan.planned_at.since(latest) / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            let ids = Vec::from_iter(replan.outcomes.iter().map(|(asked, _)| asked.job));
            self.apply(replan).await?;
            backlog.add_after(pause, ids);
        }
        Ok(())
    }

    async fn apply(&self, replan: Replan) -> Result<()> {
        self.scheduler.change(move |pool, now| pool.replan(replan, now)).await
    }

    /// `asked` is not empty, and holds only builds and substitutions.
    async fn plan_derivations(&self, asked: Vec<Unplanned>) -> Result<Replan> {
        let (planned_at, roots) = (Timestamp::now(), Vec::from_iter(asked.iter().filter_map(root)));
        let Plan { jobs, roots, .. } = self.artifacts.plan(&roots).await?;
        let outcome = |planned: Result<Planned, Refusal>| {
            let why = |why| format!("the upstreams do not supply it or its inputs, and {why}");
            planned.map(|planned| planned.job).map_err(why)
        };
        let outcomes = asked.into_iter().zip(roots.into_iter().map(outcome)).collect();
        Ok(Replan { jobs, outcomes, planned_at })
    }

    async fn plan_imports(&self, job: Unplanned, deferred: &EvaluationWork) -> Result<Replan> {
        let mut replan = Replan { planned_at: Timestamp::now(), ..Replan::default() };
        let history = self.store.job_detail(&Scope::All, job.job).await?.into_iter();
        let ends = history.flat_map(|detail| detail.history).filter_map(|attempt| attempt.end);
        let most = self.config.nix.max_deferrals;
        let outcome = if ends.filter(|end| end.outcome == Outcome::Deferred).count() > most as usize
        {
            Err(format!(
                "it stopped more than {most} times to import from a derivation; \
                 if that is as it should be, raise nix.max_deferrals"
            ))
        } else {
            let root = |(derivation, outputs)| Root { outputs, ..Root::from(derivation) };
            let named = Vec::from_iter(job.imports.iter().map(|(path, _)| path.clone()));
            let closed = self.closed_to(job.run, &named).await?;
            let open = job.imports.iter().filter(|(path, _)| !closed.contains_key(path));
            let asked: Vec<_> = open.cloned().map(root).collect();
            let Plan { jobs, roots, .. } = self.artifacts.plan(&asked).await?;
            let mut roots = roots.into_iter().map(|it| it.map_err(|why| why.to_string()));
            let outcome = |path| closed.get(path).cloned().map(Err).or_else(|| roots.next());
            let roots = named.iter().filter_map(outcome).collect();
            if let Some(run) = self.store.run_record(job.run).await? {
                let files = asked.into_iter().map(|root| root.derivation).collect();
                let proven = ProvenDerivations { files, ..ProvenDerivations::default() };
                self.artifacts.share_closures(run.project, &proven).await?;
            }
            replan.jobs = jobs;
            with_imports(&job, deferred, roots).map(|evaluation| {
                replan.jobs.push(evaluation);
                Some(replan.jobs.len() - 1)
            })
        };
        replan.outcomes.push((job, outcome));
        Ok(replan)
    }
}

/// What a build or a substitution stands for.
fn root(job: &Unplanned) -> Option<Root> {
    let work = &job.definition.work;
    let (derivation, outputs) = (work.derivation()?.0.clone(), work.wanted().cloned().collect());
    Some(Root { derivation, outputs, stand_in: None, must_build: job.must_build })
}

/// An evaluation that has these imports too, with the positions of their jobs.
fn with_imports(
    job: &Unplanned,
    deferred: &EvaluationWork,
    planned: Vec<Result<Planned, String>>,
) -> Result<(JobDefinition, Vec<usize>), String> {
    let mut imports = BTreeSet::from_iter(deferred.imports.iter().cloned());
    let mut failed_imports = deferred.failed_imports.clone();
    let (before, mut needs) = (imports.len() + failed_imports.len(), BTreeSet::new());
    for ((derivation, _), planned) in job.imports.iter().zip(planned) {
        match planned {
            _ if failed_imports.contains_key(derivation) => {}
            Ok(Planned { job: Some(job), .. }) => _ = needs.insert(job),
            Ok(cached) => imports.extend(cached.outputs.into_values()),
            Err(why) => _ = failed_imports.insert(derivation.clone(), why),
        }
    }
    if imports.len() + failed_imports.len() > before {
        // Some attributes can go on at once, and must not wait for the imports of others.
        needs.clear();
    } else if needs.is_empty() {
        let again = job.imports.first().map_or("a derivation", |(path, _)| path.as_str());
        return Err(format!("it asked again for {again}, whose result it had been given"));
    }
    let imports = imports.into_iter().collect();
    let work = EvaluationWork { imports, failed_imports, ..deferred.clone() };
    let work = Work::Evaluation(Box::new(work));
    Ok((JobDefinition { work, ..job.definition.clone() }, needs.into_iter().collect()))
}
