//! Looking at the past: activity, usage, finished jobs and a worker's attempts.

use std::time::Duration;

use tally_model::text::check_name;
use tally_model::{Timestamp, WorkerId};
use tally_protocol::api::{
    ActivityPoint, ActivitySpan, Job, JobSearch, Page, Paging, UsageBy, UsageQuery, UsageReport,
    WorkerHistory,
};
use tally_store::{Grouping, JobQuery};

use super::bodies;
use crate::paging::{cursor, page_from};
use crate::{Authorised, Error, Queries, Result, can};

const DEFAULT_RANGE: Duration = Duration::from_hours(30 * 24);

impl Queries {
    /// `GET /activity`: what the caller's projects did in each step of a span that ends now.
    pub async fn activity(
        &self,
        caller: &Authorised<can::Read>,
        span: ActivitySpan,
    ) -> Result<Vec<ActivityPoint>> {
        let rows = self.store.activity(caller.scope(), span.step(), span.steps(), Timestamp::now());
        Ok(bodies::all(rows.await?, bodies::activity))
    }

    /// `GET /usage`: what the caller's projects used in a range of time.
    pub async fn usage(
        &self,
        caller: &Authorised<can::Read>,
        query: &UsageQuery,
    ) -> Result<UsageReport> {
        let to = query.to.unwrap_or_else(Timestamp::now);
        let from = query.from.unwrap_or(to - DEFAULT_RANGE);
        if from > to {
            return Err(Error::invalid(format!("`from` ({from}) must not be after `to` ({to})")));
        }
        let worker = query.worker.as_deref();
        let by = match (query.by, worker) {
            (None | Some(UsageBy::Project), None) => Grouping::Project,
            (Some(UsageBy::Worker), None) => Grouping::Worker,
            (Some(UsageBy::Task), None) => Grouping::Task,
            (None | Some(UsageBy::Worker), Some(name)) => {
                check_name(name)
                    .map_err(|problem| Error::invalid(format!("`worker` {problem}")))?;
                Grouping::Worker
            }
            (Some(by), Some(_)) => {
                return Err(Error::invalid(format!("usage by {by} is not kept for each worker")));
            }
        };
        let scope = caller.narrowed(query.project.as_deref());
        Ok(bodies::usage(self.store.usage(&scope, from..to, by, worker).await?))
    }

    /// `GET /finished-jobs`: those that the caller's projects submitted, the latest first. A search
    /// by name or system looks at 10,000 jobs for each page, which may thus be short or empty.
    pub async fn finished_jobs(
        &self,
        caller: &Authorised<can::Read>,
        search: &JobSearch,
        paging: Paging,
    ) -> Result<Page<Job>> {
        if let Some(state) = search.state.filter(|state| !state.is_finished()) {
            return Err(Error::invalid(format!("a job that is {state} has not finished")));
        }
        let scope = caller.narrowed(search.project.as_deref());
        let JobSearch { state, system, name, .. } = search.clone();
        let query = JobQuery { state, system, name };
        Ok(page_from(self.store.finished_jobs(&scope, &query, cursor(paging)).await?, bodies::job))
    }

    /// A worker's attempts, newest first.
    pub async fn worker_history(
        &self,
        caller: &Authorised<can::Read>,
        worker: WorkerId,
        paging: Paging,
    ) -> Result<WorkerHistory> {
        let rows = self.store.worker_history(caller.scope(), worker, cursor(paging)).await?;
        Ok(bodies::worker_history(rows))
    }
}
