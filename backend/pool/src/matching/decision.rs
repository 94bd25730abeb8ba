//! The record of an assignment, made from the very views that decided it.

use serde_json::value::{RawValue, to_raw_value};
use tally_model::AttemptId;
use tally_model::explain::{self, Decision, Gaps, RunnerUp, Shares};
use tally_rules::{Estimate, Job, Snapshot};

use super::offer::Offer;
use super::request::{BucketView, Request};

impl Request<'_> {
    pub(crate) fn shares(&self, bucket: &BucketView, job: &Job) -> Shares {
        self.policy.shares(job, &self.view, &bucket.instance)
    }

    pub(crate) fn gaps(&self, bucket: &BucketView, job: &Job) -> Gaps {
        self.policy.gaps(job, &self.view, &bucket.instance)
    }

    pub(super) fn decision(
        &self,
        attempt: AttemptId,
        offer: &Offer,
        bucket: &BucketView,
        job: &Job,
    ) -> Decision {
        let (worker, instance) = (self.view, bucket.instance);
        let policy = &self.pool.settings.policy;
        let mut snapshot = Snapshot::new(policy, &worker, instance);
        snapshot.add_job(job, self.pool.graph.names(offer.job));
        let mut runners_up = Vec::new();
        for &id in &offer.runners_up {
            let Some((bucket, job)) = self.look_up(id) else { continue };
            let total = self.total(&bucket, &job).points.get();
            let vetoes = policy.vetoes(&job, &worker, &bucket.instance);
            runners_up.push(RunnerUp {
                job: id,
                total,
                shares: self.shares(&bucket, &job),
                vetoes,
            });
            snapshot.add_job(&job, self.pool.graph.names(id));
        }
        let estimate = Estimate::new(job, &worker, &instance);
        let parts = estimate.parts().into_iter().filter(|(_, secs)| *secs > 0.0);
        Decision {
            attempt,
            at: self.now,
            worker: self.worker.info.name.clone(),
            policy: policy.name().into(),
            total: offer.total.get(),
            shares: self.shares(bucket, job),
            gaps: self.gaps(bucket, job),
            estimate: explain::Estimate {
                secs: estimate.secs(),
                parts: parts.map(|(part, secs)| (part.into(), secs)).collect(),
                fallbacks: Estimate::fallbacks(job, &worker, &instance)
                    .into_iter()
                    .map(Into::into)
                    .collect(),
            },
            reserved_bytes: job.need_bytes(&instance),
            kept: offer.kept,
            backfilled: job.backfills && !offer.kept,
            ahead: self.worker.matching.looks_ahead,
            by_hand: offer.by_hand.clone(),
            runners_up,
            hidden_runners_up: 0,
            snapshot: to_raw_value(&snapshot).unwrap_or_else(|_| RawValue::NULL.to_owned()),
        }
    }
}
