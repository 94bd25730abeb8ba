//! Which runs expire. The estimator's checkpoint is saved first, since it is learned from them.

use std::collections::HashSet;
use std::time::Instant;

use tally_model::{RunId, RunState};
use tally_store::EndedRun;

use super::{MAX_LOCK_TIME, Sweeper};
use crate::Result;

/// About how many jobs are hidden in one transaction.
const JOBS_AT_ONCE: u64 = 10_000;

/// What is to become of the runs that have ended.
#[derive(Default)]
pub(super) struct Expiry {
    /// Oldest last.
    expired: Vec<EndedRun>,
    /// The last run of each task that succeeded, whose closure is kept.
    pub(super) last_successes: Vec<RunId>,
}

impl Sweeper {
    pub(super) async fn expire_runs(&mut self) -> Result<()> {
        let artifacts = self.artifacts.clone();
        loop {
            let (hidden, is_all) = self.hide_runs().await?;
            while artifacts.store.purge_slice().await? {}
            if hidden > 0 {
                tracing::info!("{hidden} runs have expired");
                artifacts.scheduler.events().publish_farm();
            }
            if is_all {
                return Ok(());
            }
        }
    }

    /// Hides expired runs for up to [`MAX_LOCK_TIME`]. Returns how many, and whether none is left.
    async fn hide_runs(&mut self) -> Result<(usize, bool)> {
        let artifacts = self.artifacts.clone();
        let _retrying = artifacts.pause_retention().await;
        let mut expired = self.find_expired_runs().await?.expired;
        // An attempt that is being stopped outlasts its run, and the estimator has yet to learn
        // from it.
        let mut busy = HashSet::new();
        for (_, job) in self.save_checkpoint().await?.open().filter(|_| !expired.is_empty()) {
            busy.extend(artifacts.store.run_of(job).await?);
        }
        expired.retain(|run| !busy.contains(&run.id));
        let (due, began) = (expired.len(), Instant::now());
        while !expired.is_empty() && began.elapsed() < MAX_LOCK_TIME {
            let (mut batch, mut jobs) = (Vec::new(), 0);
            while let Some(run) = expired.pop_if(|_| jobs < JOBS_AT_ONCE) {
                batch.push(run.id);
                jobs += run.jobs;
            }
            artifacts.store.hide_runs(&batch).await?;
        }
        Ok((due - expired.len(), expired.is_empty()))
    }

    pub(super) async fn find_expired_runs(&self) -> Result<Expiry> {
        let (config, directory) = (&self.config, &self.directory);
        let tasks = config.tasks.iter();
        let tasks = tasks.filter_map(|it| Some((directory.project(&it.project)?, it.name.clone())));
        let mut without_a_run: HashSet<_> = tasks.collect();
        let mut without_a_success = without_a_run.clone();
        let (cutoff, grace) = (self.cutoff(config.retention.runs), self.grace());
        let max_jobs = config.retention.max_jobs.map_or(u64::MAX, u64::from);
        let (mut expiry, mut jobs) = (Expiry::default(), 0);
        let look = |run: EndedRun| {
            let is_first_of =
                |tasks: &mut HashSet<_>| run.task.as_ref().is_some_and(|it| tasks.remove(it));
            let is_latest = is_first_of(&mut without_a_run);
            let is_last_success =
                run.state == RunState::Succeeded && is_first_of(&mut without_a_success);
            expiry.last_successes.extend(is_last_success.then_some(run.id));
            jobs += run.jobs;
            let is_due = run.ended_at < cutoff || (jobs > max_jobs && run.ended_at < grace);
            if is_due && !(run.is_needed || is_latest || is_last_success) {
                expiry.expired.push(run);
            }
        };
        self.artifacts.store.ended_runs(look).await?;
        Ok(expiry)
    }

    async fn save_checkpoint(&mut self) -> Result<tally_pool::Coverage> {
        let saved = self.saved.clone();
        let news = self
            .artifacts
            .scheduler
            .read(move |pool, _| (Some(pool.coverage()) != saved).then(|| pool.checkpoint()));
        if let Some(checkpoint) = news.await? {
            let coverage = checkpoint.coverage.clone();
            self.artifacts.store.save_checkpoint(checkpoint).await?;
            self.saved = Some(coverage);
        }
        Ok(self.saved.clone().unwrap_or_default())
    }
}
