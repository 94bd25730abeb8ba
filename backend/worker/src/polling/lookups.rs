//! Looking into the Nix store for answers, beside the poll loop and one batch at a time.

use std::sync::Arc;
use std::time::Duration;

use tally_protocol::poll::{Answer, Question};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::questions::Questions;
use crate::nix::Nix;

/// The least time between two checks of earlier answers, while the worker changes its store.
const BUSY_INTERVAL: Duration = Duration::from_secs(1);
/// The most time between two such checks, since others may change the store too.
const IDLE_INTERVAL: Duration = Duration::from_secs(30);
/// How long a store that could not answer is left alone.
const FAILURE_PAUSE: Duration = Duration::from_secs(5);

type Found = Vec<(Arc<Question>, Answer)>;

pub(super) struct Lookups {
    nix: Option<Arc<Nix>>,
    under_way: JoinSet<Result<Found, String>>,
    /// When all answers were last checked, and the store's generation then.
    checked: (Instant, u64),
    failed_at: Option<Instant>,
}

impl Lookups {
    pub(super) fn new(nix: Option<Arc<Nix>>) -> Self {
        Self { nix, under_way: JoinSet::new(), checked: (Instant::now(), 0), failed_at: None }
    }

    /// Starts a lookup if one is due, or else says when the next one is.
    pub(super) fn start(&mut self, questions: &Questions, now: Instant) -> Option<Instant> {
        let nix = self.nix.clone().filter(|_| self.under_way.is_empty())?;
        questions.about_store().next()?;
        if let Some(until) = self.failed_at.map(|at| at + FAILURE_PAUSE).filter(|at| *at > now) {
            return Some(until);
        }
        let (checked_at, generation) = self.checked;
        let changed = generation != nix.generation();
        let check_at = checked_at + if changed { BUSY_INTERVAL } else { IDLE_INTERVAL };
        let checks_all = check_at <= now;
        let wanted = questions.about_store().filter(|(_, answered)| checks_all || !answered);
        let batch: Vec<_> = wanted.map(|(question, _)| question.clone()).collect();
        if batch.is_empty() {
            return Some(check_at);
        }
        if checks_all {
            self.checked = (now, nix.generation());
        }
        self.under_way.spawn(async move {
            let answers = nix.answer(&batch).await?;
            Ok(batch.into_iter().zip(answers).collect())
        });
        None
    }

    /// Waits for the lookup that is under way, if there is one.
    pub(super) async fn next(&mut self) -> Option<Found> {
        let ended = self.under_way.join_next().await?;
        let found = ended.unwrap_or_else(|panic| Err(panic.to_string()));
        if let (Err(error), None) = (&found, self.failed_at) {
            tracing::warn!("cannot look into the Nix store: {error}");
        }
        self.failed_at = found.is_err().then(Instant::now);
        Some(found.unwrap_or_default())
    }
}
