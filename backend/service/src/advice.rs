//! Advice from the farm's own history. Replays run on a thread of their own, one at a time.

mod drafts;
mod history;
mod snippets;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tally_model::Timestamp;
use tally_protocol::api::Advice;
use tally_rules::Policy;
use tally_simulator::{Question, advise};
use tally_store::Store;

use crate::scheduler::Scheduler;
use crate::settings::CurrentSettings;
use crate::{Authorised, Error, Result, Shared, can, uninterrupted};
use history::Selection;

/// After advice has been worked out, new runs are ignored for this many times as long as that took.
const REST_FACTOR: u32 = 9;
const LONGEST_REPLAY: Duration = Duration::from_secs(60);
/// How long a page waits for replays. It is told when slower ones have ended.
const PAGE_PATIENCE: Duration = Duration::from_millis(250);

/// Replays recent runs, and exports them.
pub struct Advisor {
    store: Store,
    scheduler: Scheduler,
    current: Arc<CurrentSettings>,
    latest: Mutex<Option<Arc<Latest>>>,
    /// Held while replays run.
    replaying: tokio::sync::Mutex<()>,
}

struct Latest {
    advice: Advice,
    /// The version of the settings, and the runs and workers, that it was worked out from.
    settings: u64,
    selection: Selection,
    rest_until: Instant,
}

impl Advisor {
    pub(crate) fn new(shared: &Shared) -> Self {
        Self {
            store: shared.store.clone(),
            scheduler: shared.scheduler.clone(),
            current: shared.current.clone(),
            latest: Mutex::default(),
            replaying: tokio::sync::Mutex::default(),
        }
    }

    /// `GET /advice`: how recent runs would have gone under each policy, and with other workers.
    /// It is about the whole farm, and names no project or job.
    pub async fn advice(self: &Arc<Self>, _: &Authorised<can::Read>) -> Result<Advice> {
        uninterrupted(self, |advisor| async move { advisor.refresh().await }).await
    }

    /// Advice for a page, which gets older advice or none while the replays take long.
    pub async fn advice_so_far(
        self: &Arc<Self>,
        caller: &Authorised<can::Read>,
    ) -> Result<Option<Advice>> {
        let is_busy = self.replaying.try_lock().is_err();
        if !is_busy
            && let Ok(advice) = tokio::time::timeout(PAGE_PATIENCE, self.advice(caller)).await
        {
            return advice.map(Some);
        }
        Ok(self.latest().map(|latest| latest.advice.clone()))
    }

    /// The latest advice, unless the settings have changed since.
    fn latest(&self) -> Option<Arc<Latest>> {
        let latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone();
        latest.filter(|latest| latest.settings == self.current.version())
    }

    async fn refresh(&self) -> Result<Advice> {
        let _replaying = self.replaying.lock().await;
        let (began, settings, latest) = (Instant::now(), self.current.version(), self.latest());
        if let Some(latest) = latest.as_ref().filter(|latest| began < latest.rest_until) {
            return Ok(latest.advice.clone());
        }
        let selection = self.select_recent().await?;
        if let Some(latest) = latest.filter(|latest| latest.selection.is_like(&selection)) {
            return Ok(latest.advice.clone());
        }
        let others = self.current.layers().choice.others();
        let advice = self.replay(&selection, others, true).await?;
        let rest_until = Instant::now() + began.elapsed() * REST_FACTOR;
        let latest = Latest { advice: advice.clone(), settings, selection, rest_until };
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(latest.into());
        self.scheduler.events().publish_farm();
        Ok(advice)
    }

    /// Compares some policies with the one in force. The caller holds `replaying`.
    async fn replay(
        &self,
        selection: &Selection,
        others: Vec<Policy>,
        tries_fleets: bool,
    ) -> Result<Advice> {
        let in_force = self.current.layers().choice.policy.clone();
        let history = self.load(selection).await?;
        let decided_by = self.first_policy(&history).await?;
        let stopping = self.scheduler.stopping().clone();
        let replays = tokio::task::spawn_blocking(move || {
            let mut began = Instant::now();
            let is_overdue = |begins| {
                began = if begins { Instant::now() } else { began };
                stopping.is_cancelled() || began.elapsed() > LONGEST_REPLAY
            };
            let decided_by = decided_by.as_deref();
            let question =
                Question { in_force: &in_force, others: &others, tries_fleets, decided_by };
            advise(history.recording(), question, Timestamp::now(), is_overdue)
        });
        replays.await.map_err(Error::internal)
    }
}
