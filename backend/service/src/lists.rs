//! Looking at runs, jobs, the queue and the workers.

use tally_model::{JobId, RunId, RunState};
use tally_protocol::api::{
    Job, JobDetail, JobFilter, Page, Paging, Run, RunFilter, RunWait, Starts, StartsQuery, Worker,
};
use tally_store::Scope;
use tokio::time::Instant;

use crate::signals::{Topic, deadline};
use crate::{Action, Caller, Error, Result, Service};

impl Service {
    /// `GET /runs`: the runs that the caller sees, newest first.
    pub async fn runs(
        &self,
        caller: &Caller,
        filter: &RunFilter,
        paging: Paging,
    ) -> Result<Page<Run>> {
        self.authorise(caller, Action::Read)?;
        let scope = self.narrowed(caller, filter.project.as_deref());
        Ok(self.store.runs(&scope, filter.state, paging).await?)
    }

    /// `GET /runs/{id}`: a run, once it has ended or moved on as `wait` asks, or the wait is over.
    pub async fn run(&self, caller: &Caller, id: RunId, wait: RunWait) -> Result<Run> {
        let mut deadline = deadline(wait.wait_secs);
        if wait.attend {
            self.authorise(caller, Action::Submit)?;
            self.visible_run(caller, id).await?;
            self.scheduler.change(move |pool, now| pool.attend(id, now)).await?;
            // The client must get to call again well within the grace period.
            deadline = deadline.min(Instant::now() + self.config.scheduler.grace / 3);
        }
        let topic = if wait.finished.is_some() { Topic::Run(id) } else { Topic::RunEnd(id) };
        loop {
            self.authorise(caller, Action::Read)?;
            let mut news = self.signals.subscribe(topic);
            let run = self.visible_run(caller, id).await?;
            let finished = run.counts.total() - run.counts.unfinished();
            let moved_on = wait.finished.is_some_and(|seen| seen != finished);
            if run.state != RunState::Running || moved_on || !news.arrives_by(deadline).await {
                return Ok(self.with_expected_end(run).await);
            }
        }
    }

    /// `GET /runs/{id}/starts`: the attempts at a run's jobs, once there are any or the wait is over.
    pub async fn starts(&self, caller: &Caller, id: RunId, query: StartsQuery) -> Result<Starts> {
        let (deadline, mut after) = (deadline(query.wait_secs), query.after);
        loop {
            self.authorise(caller, Action::Read)?;
            let mut news = self.signals.subscribe(Topic::Run(id));
            // The end is read first: a run that had ended by then starts nothing afterwards.
            let ended = self.visible_run(caller, id).await?.state != RunState::Running;
            let (items, next) = self.store.starts(id, after).await?;
            if ended || !items.is_empty() || !news.arrives_by(deadline).await {
                let complete = ended && items.len() < Paging::MAX_LIMIT as usize;
                return Ok(Starts { items, next, complete });
            }
            after = Some(next);
        }
    }

    async fn with_expected_end(&self, run: Run) -> Run {
        if run.state != RunState::Running {
            return run;
        }
        let id = run.id;
        // The run is worth showing even while the scheduler is away.
        let expected = self.scheduler.read(move |pool, now| pool.expected_finish(id, now)).await;
        Run { expected_end: expected.ok().flatten(), ..run }
    }

    /// `GET /jobs`: the jobs that the caller sees, by id.
    pub async fn jobs(
        &self,
        caller: &Caller,
        filter: &JobFilter,
        paging: Paging,
    ) -> Result<Page<Job>> {
        self.authorise(caller, Action::Read)?;
        let scope = self.narrowed(caller, filter.project.as_deref());
        let mut page = self.store.jobs(&scope, filter.run, filter.state, paging).await?;
        self.mark_live(&mut page.items).await?;
        Ok(page)
    }

    /// `GET /jobs/{id}`: all of a job.
    pub async fn job(&self, caller: &Caller, id: JobId) -> Result<JobDetail> {
        self.authorise(caller, Action::Read)?;
        let mut detail = self.visible_job_detail(caller, id).await?;
        self.mark_live(std::slice::from_mut(&mut detail.job)).await?;
        Ok(detail)
    }

    /// `GET /workers`: the workers, by id.
    pub async fn workers(&self, caller: &Caller, paging: Paging) -> Result<Page<Worker>> {
        self.authorise(caller, Action::Read)?;
        let scope = caller.scope.clone();
        let workers =
            self.scheduler.read(move |pool, now| pool.workers(|id| scope.contains(id), now));
        let mut page = page_of(workers.await?, paging, |worker| worker.id.0);
        if caller.scope != Scope::All {
            // A worker reports on the programs that any project's jobs have named.
            page.items.iter_mut().for_each(|worker| worker.info.programs.clear());
        }
        Ok(page)
    }

    pub(crate) async fn visible_run(&self, caller: &Caller, id: RunId) -> Result<Run> {
        self.store.run(&caller.scope, id).await?.ok_or_else(|| Error::not_found("run", id))
    }

    pub(crate) async fn visible_job(&self, caller: &Caller, id: JobId) -> Result<Job> {
        self.store.job(&caller.scope, id).await?.ok_or_else(|| Error::not_found("job", id))
    }

    pub(crate) async fn visible_job_detail(&self, caller: &Caller, id: JobId) -> Result<JobDetail> {
        self.store.job_detail(&caller.scope, id).await?.ok_or_else(|| Error::not_found("job", id))
    }

    /// What the caller sees of one project, or of all. An unknown project looks like a foreign one.
    pub(crate) fn narrowed(&self, caller: &Caller, project: Option<&str>) -> Scope {
        let Some(name) = project else { return caller.scope.clone() };
        let id = self.directory.project(name).filter(|id| caller.scope.contains(*id));
        Scope::Only(id.into_iter().collect())
    }

    /// Only the pool knows which jobs are prioritized because others need them, and which wait on
    /// a plan that an upstream's outage has made.
    async fn mark_live(&self, jobs: &mut [Job]) -> Result<()> {
        let live: Vec<_> = jobs.iter_mut().filter(|job| !job.state.is_finished()).collect();
        if live.is_empty() {
            return Ok(());
        }
        let ids: Vec<_> = live.iter().map(|job| job.id).collect();
        let marks = self.scheduler.read(move |pool, _| {
            let mark = |id| (pool.is_prioritized(id), pool.outage(id).map(ToString::to_string));
            ids.into_iter().map(mark).collect::<Vec<_>>()
        });
        for (job, (prioritized, outage)) in live.into_iter().zip(marks.await?) {
            job.prioritized = prioritized;
            job.message = outage.or(job.message.take());
        }
        Ok(())
    }
}

/// One page of a list that is all in memory.
pub(crate) fn page_of<T>(mut items: Vec<T>, paging: Paging, id: impl Fn(&T) -> i64) -> Page<T> {
    items.retain(|item| Some(id(item)) > paging.after);
    items.sort_unstable_by_key(&id);
    tally_store::page(items, paging, id)
}
