//! One search for jobs, runs, targets and workers.

use std::time::Duration;

use tally_protocol::api::{Found, FoundTarget, Job, Paging, SearchQuery};
use tally_store::{Cursor, Needle};

use super::bodies;
use crate::paging::page_from;
use crate::{Authorised, Error, Queries, Result, can};

/// The most of each kind in one answer.
const LIMIT: u32 = 25;
const PATIENCE: Duration = Duration::from_secs(2);
const BRIEF_PATIENCE: Duration = Duration::from_millis(10);
const MAX_SEARCH_BYTES: usize = 1024;

impl Queries {
    /// The jobs that a brief search finds, from the newest backwards.
    pub async fn search_latest_jobs(
        &self,
        caller: &Authorised<can::Read>,
        text: &str,
    ) -> Result<Vec<Job>> {
        let needle = Needle::new(text);
        let found =
            self.store.find_jobs(caller.scope(), &needle, Cursor::first(LIMIT), BRIEF_PATIENCE);
        Ok(bodies::all(found.await?.items, bodies::job))
    }

    /// `GET /search`: what the caller may see that has an id, a name or a store path.
    pub async fn search(
        &self,
        caller: &Authorised<can::Read>,
        query: &SearchQuery,
    ) -> Result<Found> {
        let (needle, scope) = (&Needle::new(&query.search), caller.scope());
        if needle.as_str().is_empty() || query.search.len() > MAX_SEARCH_BYTES {
            let message =
                format!("`search` takes a name or an id, of at most {MAX_SEARCH_BYTES} bytes");
            return Err(Error::invalid(message));
        }
        let cursor = |after| Cursor { after, limit: LIMIT };
        let (jobs, runs, targets) = tokio::try_join!(
            self.store.find_jobs(scope, needle, cursor(query.jobs), PATIENCE),
            self.store.find_runs(scope, needle, cursor(query.runs), PATIENCE),
            self.store.find_targets(scope, needle, cursor(query.targets), PATIENCE),
        )?;
        let mut jobs = page_from(jobs, bodies::job);
        self.mark_live(&mut jobs.items).await?;
        let workers = self.scheduler.read(|pool, _| pool.workers(|_| false)).await?.into_iter();
        let workers = workers
            .filter(|it| needle.is_in(&it.info.name) || needle.id_of("worker") == Some(it.id.0));
        Ok(Found {
            jobs,
            runs: page_from(runs, bodies::run),
            targets: page_from(targets, |(run, row)| FoundTarget {
                run,
                target: bodies::target(row),
            }),
            workers: workers.map(|it| it.info.name).take(Paging::MAX_LIMIT as usize).collect(),
        })
    }
}
