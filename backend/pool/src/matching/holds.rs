//! The one hold that is shown for a job on a worker, of all that the filters and rules have against
//! it.

use tally_model::JobId;
use tally_model::explain::Hold;
use tally_rules::{Job, Reason};

use super::request::{BucketView, Request};
use crate::queue::Costs;

impl Request<'_> {
    /// What holds a job back on a worker that takes work and could run it.
    pub(crate) fn hold(&self, bucket: &BucketView, job: &Job, costs: &Costs) -> Hold {
        match (self.rules_hold(bucket, job), self.control_hold(bucket, job, costs)) {
            (Some(hold), _) if hold.is_permanent() => hold,
            // The rules count learned peaks and measured load as well.
            (Some(hold @ Hold::ShortOfMemory { .. }), Some(Hold::ShortOfMemory { .. })) => hold,
            (_, Some(hold)) | (Some(hold), _) => hold,
            (None, None) => self.delay().unwrap_or(Hold::Entering),
        }
    }

    /// Why the worker is not taking a job that it may.
    fn delay(&self) -> Option<Hold> {
        let (pool, worker) = (self.pool, self.worker);
        let from = worker.matching.awaiting.map(|from| pool.fleet[from].info.name.clone());

        (pool.matcher.budget.hold(self.now))
            .or(from.map(|from| Hold::AwaitingReport { from }))
            .or_else(|| pool.controls.delay(worker))
    }

    fn rules_hold(&self, bucket: &BucketView, job: &Job) -> Option<Hold> {
        let total = self.total(bucket, job);
        if total.is_eligible() {
            return None;
        }
        // A veto comes first, and of two the one that also costs points: it is the one that lasts.
        let (rule, score) =
            self.scores(bucket, job).min_by_key(|(_, score)| (!score.veto, score.points))?;
        let why = rule.reason(score);
        Some(match (score.reason, self.worker.alternative(JobId(job.id))) {
            (Some(Reason::ShortOfMemory), _) => self.memory_hold(bucket, job),
            (Some(Reason::SoonerElsewhere), Some(alternative)) => Hold::SoonerElsewhere {
                worker: self.pool.fleet[alternative.worker].info.name.clone(),
                finish_secs: alternative.secs,
                remaining_secs: alternative.deadline.since(self.now).as_secs_f64(),
            },
            _ if score.veto => Hold::Vetoed {
                rule: rule.name().into(),
                why: why.unwrap_or_else(|| "may not take it".into()),
            },
            _ => Hold::NegativeTotal { total: total.points.get(), rule: rule.name().into(), why },
        })
    }

    fn memory_hold(&self, bucket: &BucketView, job: &Job) -> Hold {
        let need_bytes = job.need_bytes(&bucket.instance);
        let kept = self.worker.matching.kept.filter(|kept| kept.job.0 != job.id && !job.backfills);
        match self.worker.idle_free_bytes {
            Some(idle_free_bytes) if need_bytes > idle_free_bytes => {
                Hold::NeverEnoughMemory { need_bytes, idle_free_bytes }
            }
            _ => Hold::ShortOfMemory {
                need_bytes,
                free_bytes: self.worker.load.view.free_bytes(job).unwrap_or(0),
                kept_bytes: kept.map_or(0, |kept| kept.withheld.bytes),
                kept_for: kept.map(|kept| kept.job),
            },
        }
    }
}
