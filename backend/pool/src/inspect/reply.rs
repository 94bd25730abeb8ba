//! The desired state that answers a worker's call.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use tally_model::record::{Admission, Work};
use tally_model::{File, JobId, WorkerId};
use tally_protocol::poll::{
    Assignment, Intent, MAX_PROGRAMS, NewTimeout, PollReply, Question, Ticket,
};

use super::Inspector;
use crate::fleet::{Attempt, Worker};

impl Inspector<'_> {
    pub(crate) fn reply(&self, worker: WorkerId, sequence: u64) -> PollReply {
        let Some(worker) = self.fleet.get(worker) else {
            return PollReply { sequence, ..PollReply::default() };
        };
        let attempts = worker.attempts.values();
        let unsent = attempts.clone().filter(|attempt| attempt.is_unsent());
        let timeouts = attempts.clone().filter_map(|attempt| self.new_timeout(attempt)).collect();
        let recalled = attempts.clone().filter(|it| it.recall.is_some() && !it.stopping);
        let stopping = attempts.filter(|attempt| attempt.stopping).map(|attempt| attempt.record.id);
        let unanswered =
            worker.matching.reports.unanswered().filter(|job| self.queue.contains(*job));
        PollReply {
            sequence,
            assignments: unsent.map(|attempt| self.assignment(attempt)).collect(),
            cancellations: stopping.chain(worker.orphans.iter().map(|(id, ..)| *id)).collect(),
            recalls: recalled.map(|attempt| attempt.record.id).collect(),
            timeouts,
            acknowledged: worker.acknowledged.clone(),
            questions: unanswered.map(|job| self.question(job)).collect(),
            programs: self.unreported_programs(worker),
            drain: worker.admin_state.admission == Admission::Draining
                && worker.intent == Intent::Working,
            resume: worker.may_resume && worker.admin_state.admission != Admission::Draining,
            latest_attempt: Some(self.fleet.last_attempt()).filter(|id| id.0 > 0),
        }
    }

    fn new_timeout(&self, attempt: &Attempt) -> Option<NewTimeout> {
        let is_open = attempt.takes_timeouts && attempt.reported && !attempt.stopping;
        let timeout = is_open.then(|| self.graph[attempt.record.job].definition.timeout)?;
        (timeout != attempt.limits.timeout)
            .then_some(NewTimeout { attempt: attempt.record.id, timeout })
    }

    /// It gets no more than it remembers, or its answers would push each other out for ever.
    fn unreported_programs(&self, worker: &Worker) -> Vec<String> {
        let wanted =
            self.queue.programs().take(if worker.takes_work() { MAX_PROGRAMS / 2 } else { 0 });
        wanted.filter(|name| !worker.info.programs.contains_key(*name)).cloned().collect()
    }

    fn assignment(&self, attempt: &Attempt) -> Assignment {
        let job = &self.graph[attempt.record.job];
        Assignment {
            attempt: attempt.record.id,
            job: attempt.record.job,
            run: job.runs[0],
            project: Some(attempt.project()),
            name: job.definition.name().to_owned(),
            cores: attempt.record.context.cores,
            max_build_cores: job.status.progress.max_build_cores,
            indices: attempt.record.context.indices.clone(),
            timeout: job.definition.timeout,
            start_within: attempt.record.context.start_within,
            cache_epoch: None,
            missing_bytes: attempt.record.context.missing_bytes,
            enclosed: None,
            work: self.assigned_work(attempt.record.job),
            ticket: job.status.ready_at.map(|ready_at| Ticket {
                job: attempt.record.job,
                ready_at,
                number: attempt.record.number,
                indices: attempt.record.context.indices.clone(),
            }),
        }
    }

    /// A job's work as its worker gets it.
    fn assigned_work(&self, id: JobId) -> Work {
        let mut work = self.graph.work(id);
        if let Work::Evaluation(evaluation) = &mut work
            && evaluation.systems.is_empty()
        {
            evaluation.systems = self.nix_systems();
        }
        work
    }

    /// The systems of the registered workers that have Nix, online or not.
    fn nix_systems(&self) -> Vec<String> {
        let workers = self.fleet.iter().filter(|worker| worker.info.nix.is_some());
        let systems: BTreeSet<_> = workers.flat_map(|worker| &worker.info.systems).collect();
        systems.into_iter().cloned().collect()
    }

    fn question(&self, job: JobId) -> Question {
        let mut seen = FxHashSet::default();
        let blobs =
            self.graph.files(job).map(File::blob).filter(|blob| seen.insert(*blob)).collect();
        let (inputs, outputs) = match &self.graph[job].definition.work {
            Work::Derivation(build) => {
                (build.inputs.clone(), build.outputs.values().cloned().collect())
            }
            _ => Default::default(),
        };
        Question { job, blobs, inputs, outputs }
    }
}
