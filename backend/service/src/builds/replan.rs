//! Planning how failed substitutions and deferred evaluations go on.
//!
//! Nothing here needs to be stored: a pool that is loaded lists its unplanned jobs again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tally_nix::plan::{Limits, Plan, Planned, Rebuild, Root};
use tally_pool::{Addition, Unplanned};
use tally_protocol::nix::{EvaluationWork, SubstitutionWork};
use tally_protocol::record::{JobDefinition, Work};
use tally_protocol::{JobId, Outcome};
use tally_store::Scope;
use tokio::sync::Notify;

use crate::{Result, Service};

const PLANS_AT_ONCE: usize = 16;
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// A job's next definition and needs, or why it fails.
type NextPlan = std::result::Result<(JobDefinition, Addition), String>;

/// The jobs that wait for a plan, each once.
#[derive(Default)]
pub(crate) struct Backlog {
    jobs: Mutex<BTreeMap<JobId, Unplanned>>,
    added: Notify,
}

impl Backlog {
    pub(crate) fn add(&self, jobs: impl IntoIterator<Item = Unplanned>) {
        for unplanned in jobs {
            self.jobs().insert(unplanned.job, unplanned);
            self.added.notify_one();
        }
    }

    async fn next(&self) -> Unplanned {
        loop {
            if let Some((_, unplanned)) = self.jobs().pop_first() {
                return unplanned;
            }
            self.added.notified().await;
        }
    }

    fn jobs(&self) -> MutexGuard<'_, BTreeMap<JobId, Unplanned>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Service {
    /// Works through the backlog for ever.
    pub(crate) async fn replan_all(self, backlog: &Backlog) {
        let jobs = stream::repeat(()).then(|()| backlog.next());
        jobs.for_each_concurrent(PLANS_AT_ONCE, async |unplanned| {
            if self.replan(&unplanned).await.is_err() {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                backlog.add([unplanned]);
            }
        })
        .await;
    }

    async fn replan(&self, unplanned: &Unplanned) -> Result<()> {
        let plan = match &unplanned.definition.work {
            Work::Substitution(failed) => self.build_instead(unplanned, failed).await?,
            Work::Evaluation(deferred) => self.build_imports(unplanned, deferred).await?,
            _ => Err("only a substitution or an evaluation can be planned again".into()),
        };
        let job = unplanned.job;
        // The pool refuses if the job has been cancelled or planned meanwhile, which is as good.
        self.scheduler.change(move |pool, now| drop(pool.replan(job, plan, now))).await
    }

    async fn build_instead(&self, job: &Unplanned, failed: &SubstitutionWork) -> Result<NextPlan> {
        let limits =
            Limits { timeout: failed.build_timeout, max_silence: failed.build_max_silence };
        let root = Root { limits, ..failed.derivation.clone().into() };
        Ok(match self.planner(job.options).rebuild(root).await? {
            Ok(Rebuild { definition, jobs, needs }) => {
                Ok((definition, Addition { jobs, roots: needs }))
            }
            Err(why) => Err(format!("its substitution failed, and it cannot be built: {why}")),
        })
    }

    async fn build_imports(&self, job: &Unplanned, deferred: &EvaluationWork) -> Result<NextPlan> {
        let history = self.store.job_detail(&Scope::All, job.job).await?.into_iter();
        let ends = history.flat_map(|detail| detail.history).filter_map(|attempt| attempt.end);
        let most = self.config.nix.max_deferrals;
        if ends.filter(|end| end.outcome == Outcome::Deferred).count() > most as usize {
            return Ok(Err(format!(
                "it stopped more than {most} times to import from a derivation; \
                 if that is as it should be, raise nix.max_deferrals"
            )));
        }
        let asked: Vec<_> = job.imports.iter().cloned().map(Root::from).collect();
        let Plan { jobs, roots: planned } = self.planner(job.options).plan(&asked).await?;
        let mut imports = BTreeSet::from_iter(deferred.imports.iter().cloned());
        let mut failed_imports = deferred.failed_imports.clone();
        let (before, mut roots) = (imports.len() + failed_imports.len(), Vec::new());
        for (derivation, planned) in job.imports.iter().zip(planned) {
            match planned {
                _ if failed_imports.contains_key(derivation) => {}
                Ok(planned) if planned.outputs.values().all(|path| imports.contains(path)) => {}
                Ok(Planned { job: Some(job), .. }) => roots.push(job),
                Ok(cached) => imports.extend(cached.outputs.into_values()),
                Err(why) => _ = failed_imports.insert(derivation.clone(), why.to_string()),
            }
        }
        if imports.len() + failed_imports.len() > before {
            // Some attributes can go on at once, and must not wait for the imports of others.
            roots.clear();
        } else if roots.is_empty() {
            let again = job.imports.first().map_or("a derivation", |path| path.as_str());
            return Ok(Err(format!("it asked again for {again}, whose result it had been given")));
        }
        let imports = imports.into_iter().collect();
        let work = EvaluationWork { imports, failed_imports, ..deferred.clone() };
        let work = Work::Evaluation(Box::new(work));
        Ok(Ok((JobDefinition { work, ..job.definition.clone() }, Addition { jobs, roots })))
    }
}
