//! Looking at runs, jobs, targets and workers.

use tally_model::text::check_name;
use tally_model::{JobId, RunId, RunState};
use tally_protocol::api::{
    Job, JobDetail, JobFilter, Page, Paging, Run, RunFilter, RunWait, Starts, StartsQuery, Worker,
};
use tally_protocol::nix::Target;
use tally_store::Scope;
use tokio::time::Instant;

use super::bodies;
use super::forecasts::Patience;
use crate::paging::{cursor, page_from, page_of};
use crate::scheduler::{Topic, deadline};
use crate::{Action, Authorised, Error, Queries, Result, can};

impl Queries {
    /// `GET /runs`: the runs that the caller sees, newest first.
    pub async fn runs(
        &self,
        caller: &Authorised<can::Read>,
        filter: &RunFilter,
        paging: Paging,
    ) -> Result<Page<Run>> {
        let scope = caller.narrowed(filter.project.as_deref());
        let task = filter.task.as_deref();
        task.map_or(Ok(()), check_name)
            .map_err(|problem| Error::invalid(format!("`task` {problem}")))?;
        Ok(page_from(
            self.store.runs(&scope, filter.state, task, cursor(paging)).await?,
            bodies::run,
        ))
    }

    /// `GET /runs/{id}`: a run, once it has ended or moved on as `wait` asks, or the wait is over.
    pub async fn run(
        &self,
        caller: &Authorised<can::Read>,
        id: RunId,
        wait: RunWait,
    ) -> Result<Run> {
        let mut deadline = deadline(wait.wait_secs);
        if wait.attend {
            caller.check_also(Action::Submit)?;
            caller.visible_run(id).await?;
            self.scheduler.change(move |pool, now| pool.attend(id, now)).await?;
            // The client must get to call again well within the grace period.
            deadline = deadline.min(Instant::now() + self.config.scheduler.grace / 3);
        }
        let topic = if wait.finished.is_some() { Topic::Run(id) } else { Topic::RunEnd(id) };
        loop {
            caller.recheck()?;
            let mut news = self.scheduler.events().subscribe(topic);
            let run = caller.visible_run(id).await?;
            let finished = run.counts.total() - run.counts.unfinished();
            let moved_on = wait.finished.is_some_and(|seen| seen != finished);
            if run.state != RunState::Running || moved_on || !news.wait_until(deadline).await {
                let patience = match wait.wait_secs {
                    Some(_) if moved_on => Patience::None,
                    Some(_) => Patience::Brief,
                    None => Patience::Full,
                };
                return Ok(self.forecasts.add_end(bodies::run(run), patience).await);
            }
        }
    }

    /// `GET /runs/{id}/starts`: the attempts at a run's jobs, once there are any or the wait is over.
    pub async fn starts(
        &self,
        caller: &Authorised<can::Read>,
        id: RunId,
        query: StartsQuery,
    ) -> Result<Starts> {
        let (deadline, mut after) = (deadline(query.wait_secs), query.after);
        loop {
            caller.recheck()?;
            let mut news = self.scheduler.events().subscribe(Topic::Run(id));
            // The end is read first: a run that had ended by then starts nothing afterwards.
            let ended = caller.visible_run(id).await?.state != RunState::Running;
            let (items, next) = self.store.starts(id, after, Paging::MAX_LIMIT).await?;
            if ended || !items.is_empty() || !news.wait_until(deadline).await {
                let complete = ended && items.len() < Paging::MAX_LIMIT as usize;
                return Ok(Starts { items: bodies::all(items, bodies::start), next, complete });
            }
            after = Some(next);
        }
    }

    /// `GET /jobs`: the jobs that the caller sees, by id.
    pub async fn jobs(
        &self,
        caller: &Authorised<can::Read>,
        filter: &JobFilter,
        paging: Paging,
    ) -> Result<Page<Job>> {
        let scope = caller.narrowed(filter.project.as_deref());
        let rows = self.store.jobs(&scope, filter.run, filter.state, cursor(paging)).await?;
        let mut page = page_from(rows, bodies::job);
        self.mark_live(&mut page.items).await?;
        Ok(page)
    }

    /// `GET /jobs/{id}`: all of a job.
    pub async fn job(&self, caller: &Authorised<can::Read>, id: JobId) -> Result<JobDetail> {
        let mut detail = bodies::job_detail(caller.visible_job_detail(id).await?);
        self.current.hide_labels(caller, &mut detail.definition.labels);
        self.mark_live(std::slice::from_mut(&mut detail.job)).await?;
        Ok(detail)
    }

    /// `GET /runs/{id}/targets`: what a run was asked to build, in the order in which it came.
    pub async fn targets(
        &self,
        caller: &Authorised<can::Read>,
        run: RunId,
        paging: Paging,
    ) -> Result<Page<Target>> {
        caller.visible_run(run).await?;
        Ok(page_from(self.store.targets(run, cursor(paging)).await?, bodies::target))
    }

    /// A run's targets, those that did not succeed first.
    pub async fn targets_failed_first(
        &self,
        caller: &Authorised<can::Read>,
        run: RunId,
        paging: Paging,
    ) -> Result<Page<Target>> {
        let (counts, cursor) = (caller.visible_run(run).await?.counts, cursor(paging));
        let page = match counts.failed + counts.cancelled {
            0 => self.store.targets(run, cursor).await?,
            _ => self.store.targets_failed_first(run, cursor).await?,
        };
        Ok(page_from(page, bodies::target))
    }

    /// The attributes of a run that some of its jobs build, or that were skipped for them.
    pub async fn attributes_of(
        &self,
        caller: &Authorised<can::Read>,
        run: RunId,
        jobs: &[JobId],
    ) -> Result<Vec<(JobId, String)>> {
        caller.visible_run(run).await?;
        let mut attributes = self.store.attributes_of(run, jobs).await?;
        let needed =
            Vec::from_iter(jobs.iter().filter(|job| attributes.iter().all(|it| it.0 != **job)));
        if !needed.is_empty() {
            for target in self
                .store
                .broken_targets(run, Paging::MAX_LIMIT)
                .await?
                .into_iter()
                .map(bodies::target)
            {
                let cause = needed.iter().find(|job| target.was_skipped_for(***job));
                attributes.extend(cause.map(|job| (**job, target.attribute)));
            }
        }
        Ok(attributes)
    }

    /// `GET /workers`: the workers, by id.
    pub async fn workers(
        &self,
        caller: &Authorised<can::Read>,
        paging: Paging,
    ) -> Result<Page<Worker>> {
        let scope = caller.scope().clone();
        let workers = self.scheduler.read(move |pool, _| pool.workers(|id| scope.contains(id)));
        let mut page = page_of(workers.await?, paging, |worker| worker.id.0);
        if *caller.scope() != Scope::All {
            // A worker reports on the programs that any project's jobs have named.
            page.items.iter_mut().for_each(|worker| worker.info.programs.clear());
        }
        Ok(page)
    }

    /// Only the pool knows which jobs are prioritized because others need them, and which wait on
    /// a plan that an upstream's outage has made.
    pub(super) async fn mark_live(&self, jobs: &mut [Job]) -> Result<()> {
        let live: Vec<_> = jobs.iter_mut().filter(|job| !job.state.is_finished()).collect();
        if live.is_empty() {
            return Ok(());
        }
        let ids: Vec<_> = live.iter().map(|job| job.id).collect();
        let marks = self.scheduler.read(move |pool, _| {
            let mark = |id| {
                (
                    pool.is_prioritized(id),
                    pool.possible(id),
                    pool.outage(id).map(ToString::to_string),
                )
            };
            ids.into_iter().map(mark).collect::<Vec<_>>()
        });
        for (job, (prioritized, possible, outage)) in live.into_iter().zip(marks.await?) {
            (job.prioritized, job.possible) = (prioritized, possible);
            job.message = outage.or(job.message.take());
        }
        Ok(())
    }
}
