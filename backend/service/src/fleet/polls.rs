//! The worker's call, up to where the scheduler's task takes over.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tally_model::Identity;
use tally_protocol::poll::{Poll, PollReply};
use tokio::time::timeout;

use crate::{Authorised, Error, Fleet, Result, can};

const LONGEST_ENCLOSING: Duration = Duration::from_millis(250);

impl Fleet {
    /// `POST /poll`: takes a worker's actual state, and waits for news of its desired one.
    ///
    /// Dropping the call tells the pool that the worker has hung up. It ends at once if its token is
    /// revoked or its worker removed.
    pub async fn poll(
        self: &Arc<Self>,
        caller: &Authorised<can::Work>,
        mut poll: Poll,
    ) -> Result<PollReply> {
        poll.check().map_err(Error::invalid)?;
        let (name, ledger) = (poll.worker.name.clone(), poll.worker.ledger.clone());
        let mut revocations = self.directory.revocations();
        let check = || {
            caller.recheck()?;
            self.directory.check_speaks_for(caller, &name, &ledger)
        };
        check()?;
        let takes_enclosures = poll.takes_enclosures;
        self.check_results(caller, &ledger, &mut poll.attempts).await;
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
}
