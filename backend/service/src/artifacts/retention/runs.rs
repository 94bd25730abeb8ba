//! Which runs expire. The estimator's checkpoint is saved first, since it is learned from them.

use std::collections::HashSet;
use std::time::Instant;

use tally_model::{RunId, RunState};
use tally_store::{EndedRun, Line, TaskKey};

use super::{MAX_LOCK_TIME, Sweeper};
use crate::Result;

/// About how many jobs are hidden in one transaction.
const JOBS_AT_ONCE: u64 = 10_000;

/// What is to become of the runs that have ended.
#[derive(Default)]
pub(super) struct Expiry {
    /// Oldest last.
    expired: Vec<EndedRun>,
    /// The runs whose closures are kept: those that are pinned, and long-lived branches' last successes.
    pub(super) releases: Vec<RunId>,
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
        let config = &self.config;
        let mut without_a_success = self.kept_lines().await?;
        let mut without_a_run = without_a_success.clone();
        let mut without_a_turn =
            HashSet::<_>::from_iter(without_a_run.iter().map(|it| it.0.clone()));
        let (cutoff, grace) = (self.cutoff(config.retention.runs), self.grace());
        let max_jobs = config.retention.max_jobs.map_or(u64::MAX, u64::from);
        let (mut expiry, mut jobs) = (Expiry::default(), 0);
        let look = |run: EndedRun| {
            let line = run.task.clone().map(|task| (task, run.line.clone()));
            let is_first_of =
                |lines: &mut HashSet<_>| line.as_ref().is_some_and(|it| lines.remove(it));
            // An interval counts from its latest turn, even if that found nothing new.
            let is_turn = matches!(run.line, None | Some(Line::Default));
            let is_last_turn =
                is_turn && run.task.as_ref().is_some_and(|it| without_a_turn.remove(it));
            let is_latest = !run.unchanged && is_first_of(&mut without_a_run);
            let is_last_success =
                run.state == RunState::Succeeded && is_first_of(&mut without_a_success);
            let is_release = is_last_success || run.pinned;
            expiry.releases.extend(is_release.then_some(run.id));
            jobs += run.jobs;
            let is_due =
                run.unchanged || run.ended_at < cutoff || (jobs > max_jobs && run.ended_at < grace);
            if is_due && !(run.is_needed || is_latest || is_last_turn || is_release) {
                expiry.expired.push(run);
            }
        };
        self.artifacts.store.ended_runs(look).await?;
        Ok(expiry)
    }

    /// The lines whose latest run and last success never expire. A task's runs of bare commits count as one.
    async fn kept_lines(&self) -> Result<HashSet<(TaskKey, Option<Line>)>> {
        let (store, mut kept) = (&self.artifacts.store, HashSet::new());
        for task in self.current.tasks() {
            let key = self.directory.task_key(&task)?;
            let lines = store
                .long_lived_lines(&key, task.forge.is_some(), |name| task.is_long_lived(name))
                .await?;
            kept.extend(lines.into_iter().map(Some).chain([None]).map(|line| (key.clone(), line)));
        }
        Ok(kept)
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
