//! Reading the farm: lists, history, explanations, metrics and live updates. The past comes from
//! the store and the present from the pool, both limited to the projects that the caller sees.

pub(crate) mod bodies;
mod changes;
mod explanation;
mod forecasts;
mod history;
mod insight;
mod lists;
mod live;
mod metrics;
mod rescore;
mod search;
mod tasks;
mod timeline;

use std::sync::Arc;

use tally_store::Store;

use crate::scheduler::Scheduler;
use crate::settings::CurrentSettings;
use crate::{Access, Artifacts, Config, Forges, Logs, Shared};

pub use live::{Feed, MAX_FEEDS};

/// Answers every question about runs, jobs and workers.
pub struct Queries {
    store: Store,
    scheduler: Scheduler,
    access: Arc<Access>,
    artifacts: Arc<Artifacts>,
    logs: Arc<Logs>,
    forges: Arc<Forges>,
    current: Arc<CurrentSettings>,
    config: Arc<Config>,
    feed_limiter: live::FeedLimiter,
    forecasts: Arc<forecasts::Forecasts>,
    known_kinds: metrics::KnownKinds,
}

impl Queries {
    pub(crate) fn new(
        shared: &Shared,
        access: Arc<Access>,
        artifacts: Arc<Artifacts>,
        logs: Arc<Logs>,
        forges: Arc<Forges>,
    ) -> Self {
        Self {
            store: shared.store.clone(),
            scheduler: shared.scheduler.clone(),
            access,
            artifacts,
            logs,
            forges,
            current: shared.current.clone(),
            config: shared.config.clone(),
            feed_limiter: live::FeedLimiter::new(),
            forecasts: forecasts::Forecasts::new(shared.scheduler.clone()),
            known_kinds: Default::default(),
        }
    }
}
