//! The worker's call, up to where the scheduler's task takes over.

use tally_protocol::Outcome;
use tally_protocol::poll::{Poll, PollReply};

use crate::{Action, Caller, Error, Result, Service};

impl Service {
    /// `POST /poll`: takes a worker's actual state, and waits for news of its desired one.
    ///
    /// Dropping the call tells the pool that the worker has hung up.
    pub async fn poll(&self, caller: &Caller, mut poll: Poll) -> Result<PollReply> {
        self.authorise(caller, Action::Work)?;
        poll.check().map_err(Error::invalid)?;
        let results = poll.attempts.iter_mut().filter_map(|attempt| attempt.result.as_mut());
        for result in results.filter(|result| result.outcome == Outcome::Succeeded) {
            // Accepting it would strand every job that needs these outputs.
            if let Some(problem) = self.first_missing(&result.outputs).await? {
                result.outcome = Outcome::Lost;
                result.message = format!("its output {problem}");
                result.outputs.clear();
            }
        }
        let reply = self.scheduler.poll(poll).await?;
        // The token may have been revoked while the call was parked.
        self.authorise(caller, Action::Work)?;
        Ok(reply)
    }
}
