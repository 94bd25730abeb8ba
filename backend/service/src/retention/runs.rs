//! Which runs expire. The pool's lessons are saved first, since they come from those runs.

use std::collections::HashSet;

use tally_protocol::{RunId, RunState};
use tally_store::EndedRun;

use super::Sweeper;
use crate::Result;

impl Sweeper {
    /// Returns the last run of each task that succeeded, whose closure is to be kept.
    pub(super) async fn expire_runs(&mut self) -> Result<Vec<RunId>> {
        let service = self.service.clone();
        let retrying = service.retrying.lock().await;
        let (mut expired, last_successes) = self.choose().await?;
        // An attempt that is being stopped outlasts its run, and still has something to teach.
        let mut busy = HashSet::new();
        for (_, job) in self.save_lessons().await?.open().filter(|_| !expired.is_empty()) {
            busy.extend(service.store.run_of(job).await?);
        }
        expired.retain(|run| !busy.contains(run));
        service.store.hide_runs(&expired).await?;
        drop(retrying);
        while service.store.purge_slice().await? {}
        if !expired.is_empty() {
            tracing::info!("{} runs have expired", expired.len());
            service.signals.publish_farm();
        }
        Ok(last_successes)
    }

    async fn choose(&self) -> Result<(Vec<RunId>, Vec<RunId>)> {
        let (config, directory) = (&self.service.config, &self.service.directory);
        let tasks = config.tasks.iter();
        let tasks = tasks.filter_map(|it| Some((directory.project(&it.project)?, it.name.clone())));
        let mut without_a_run: HashSet<_> = tasks.collect();
        let mut without_a_success = without_a_run.clone();
        let (cutoff, grace) = (self.cutoff(config.retention.runs), self.grace());
        let max_jobs = config.retention.max_jobs.map_or(u64::MAX, u64::from);
        let (mut expired, mut last_successes, mut jobs) = (Vec::new(), Vec::new(), 0);
        let look = |run: EndedRun| {
            let is_first_of =
                |tasks: &mut HashSet<_>| run.task.as_ref().is_some_and(|it| tasks.remove(it));
            let is_latest = is_first_of(&mut without_a_run);
            let is_last_success =
                run.state == RunState::Succeeded && is_first_of(&mut without_a_success);
            last_successes.extend(is_last_success.then_some(run.id));
            jobs += run.jobs;
            let is_due = run.ended_at < cutoff || (jobs > max_jobs && run.ended_at < grace);
            if is_due && !(run.is_needed || is_latest || is_last_success) {
                expired.push(run.id);
            }
        };
        self.service.store.ended_runs(look).await?;
        Ok((expired, last_successes))
    }

    async fn save_lessons(&mut self) -> Result<tally_pool::Syllabus> {
        let saved = self.saved.clone();
        let news = self
            .service
            .scheduler
            .read(move |pool, _| (Some(pool.syllabus()) != saved).then(|| pool.lessons()));
        if let Some(lessons) = news.await? {
            let syllabus = lessons.syllabus.clone();
            self.service.store.save_lessons(lessons).await?;
            self.saved = Some(syllabus);
        }
        Ok(self.saved.clone().unwrap_or_default())
    }
}
