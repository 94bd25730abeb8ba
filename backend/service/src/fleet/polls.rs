//! The worker's call, up to where the scheduler's task takes over.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt, stream};
use tally_model::nix::Produced;
use tally_model::{Identity, Outcome};
use tally_protocol::poll::{AttemptReport, AttemptResult, Poll, PollReply};
use tokio::time::{Instant, timeout, timeout_at};

use crate::artifacts::Visibility;
use crate::{Authorised, Error, Fleet, Result, can};

/// How long a poll waits for the cache: a third of the default lease.
const LONGEST_CHECK: Duration = Duration::from_secs(20);
const CHECKS_AT_ONCE: usize = 32;
const LONGEST_ENCLOSING: Duration = Duration::from_millis(250);

impl Fleet {
    /// `POST /poll`: takes a worker's actual state, and waits for news of its desired one.
    ///
    /// Dropping the call tells the pool that the worker has hung up. It ends at once if its token is
    /// revoked or its worker removed.
    pub async fn poll(&self, caller: &Authorised<can::Work>, mut poll: Poll) -> Result<PollReply> {
        poll.check().map_err(Error::invalid)?;
        let (name, ledger) = (poll.worker.name.clone(), poll.worker.ledger.clone());
        let mut revocations = self.directory.revocations();
        let check = || {
            caller.recheck()?;
            self.directory.check_speaks_for(caller, &name, &ledger)
        };
        check()?;
        let (takes_enclosures, deadline) = (poll.takes_enclosures, Instant::now() + LONGEST_CHECK);
        let results = poll.attempts.iter_mut().filter(|report| report.result.is_some());
        let checks = stream::iter(results).for_each_concurrent(CHECKS_AT_ONCE, async |report| {
            // While the cache is away, results stay with their worker, whose lease must not lapse.
            let checked = timeout_at(deadline, self.check_result(caller, &ledger, report)).await;
            report.result.take_if(|_| !matches!(checked, Ok(Ok(()))));
        });
        checks.boxed().await;
        let mut long_poll = pin!(self.scheduler.poll(poll));
        let mut reply = loop {
            tokio::select! {
                reply = &mut long_poll => break check().and(reply)?,
                Ok(()) = revocations.changed() => check()?,
            }
            // Removing a worker that never enrolled revokes nothing, so only the pool knows.
            if !matches!(caller.identity(), Some(Identity::Worker(_))) {
                self.check_ledger(&name, &ledger).await?;
            }
        };
        let epoch = Some(self.artifacts.epoch());
        reply.assignments.iter_mut().for_each(|assignment| assignment.cache_epoch = epoch);
        let assignments = reply.assignments.iter_mut().filter(|_| takes_enclosures);
        // An assignment does not wait long for a cache that is slow or away.
        _ = timeout(LONGEST_ENCLOSING, join_all(assignments.map(|it| self.enclose(caller, it))))
            .await;
        Ok(reply)
    }

    /// Sees to it that all of a result, if there is one, is stored before it is accepted.
    async fn check_result(
        &self,
        caller: &Authorised<can::Work>,
        ledger: &str,
        report: &mut AttemptReport,
    ) -> Result<()> {
        let Some(result) = &mut report.result else { return Ok(()) };
        self.store_enclosed(caller, ledger, report.id, result).await?;
        self.logs.save(report.id).await?;
        // Accepting it would strand every job that needs these outputs.
        if let Some(problem) = self.first_missing_output(result).await? {
            (result.outcome, result.message, result.produced) = (Outcome::Lost, problem, None);
            result.outputs.clear();
        }
        Ok(())
    }

    /// The first thing that a result says is in the cache and that is not.
    async fn first_missing_output(&self, result: &AttemptResult) -> Result<Option<String>> {
        if !matches!(result.outcome, Outcome::Succeeded | Outcome::Deferred) {
            return Ok(None);
        }
        if let Some(problem) =
            self.artifacts.first_missing(&Visibility::All, &result.outputs).await?
        {
            return Ok(Some(format!("its output {problem}")));
        }
        let Some(Produced { outputs, source, imports, .. }) = result.produced.as_deref() else {
            return Ok(None);
        };
        let sources = source.iter().flat_map(|source| &source.paths);
        let paths: Vec<_> = outputs.keys().chain(sources).chain(imports).cloned().collect();
        let missing = self.artifacts.absent_paths(&paths).await?;
        Ok(missing.first().map(|path| format!("it reported {path}, which is not in the cache")))
    }
}
