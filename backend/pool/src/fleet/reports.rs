//! What a worker has been asked about jobs' inputs, and what it has answered.

use std::collections::BTreeMap;
use std::mem::{replace, take};

use tally_model::{JobId, Timestamp};
use tally_protocol::poll::{Answer, MAX_QUESTIONS};

/// How many of its best jobs a worker is asked about ahead of need.
pub(crate) const QUESTIONS_AHEAD: usize = 16;

/// What one worker has been asked, and has answered.
#[derive(Default)]
pub(crate) struct Reports {
    by_job: BTreeMap<JobId, Report>,
    /// How many questions it has had.
    asked: usize,
    /// Jobs to ask about whatever their rank, such as the dependents of what it has just built.
    suggested: Vec<JobId>,
    /// Recent questions. Each change of the queue forgives some, and at `MAX_QUESTIONS` asking
    /// stops. Otherwise a queue whose jobs all turn out worse than they look would be gone through.
    recent: usize,
    queue_version: u64,
    /// Since when its free slots have been waiting for its answers about better jobs.
    pub(crate) waiting_since: Option<Timestamp>,
}

impl Reports {
    pub(crate) fn answer(&self, job: JobId) -> Option<&Answer> {
        self.by_job.get(&job)?.answer.as_ref()
    }

    pub(super) fn answered(&self) -> impl Iterator<Item = JobId> {
        self.by_job.iter().filter(|(_, report)| report.answer.is_some()).map(|(job, _)| *job)
    }

    pub(crate) fn unanswered(&self) -> impl Iterator<Item = JobId> {
        self.by_job.iter().filter(|(_, report)| report.answer.is_none()).map(|(job, _)| *job)
    }

    /// Takes an answer, unless nobody asked.
    pub(super) fn accept(&mut self, answer: Answer) {
        if let Some(report) = self.by_job.get_mut(&answer.job) {
            report.answer = Some(answer);
        }
    }

    pub(crate) fn suggest(&mut self, jobs: impl IntoIterator<Item = JobId>) {
        let room = QUESTIONS_AHEAD.saturating_sub(self.suggested.len());
        self.suggested.extend(jobs.into_iter().take(room));
    }

    /// Takes the worker to have all of a job's inputs, without asking.
    pub(crate) fn assume_present(&mut self, job: JobId, now: Timestamp) {
        let answer =
            Some(Answer { job, missing_bytes: 0, missing_paths: 0, outputs_present: false });
        self.by_job.insert(job, Report { serial: self.asked, asked_at: now, answer });
    }

    pub(super) fn step_clock(&mut self, step: impl Fn(&mut Timestamp)) {
        let asked = self.by_job.values_mut().map(|report| &mut report.asked_at);
        asked.chain(&mut self.waiting_since).for_each(step);
    }

    pub(crate) fn was_asked(&self, job: JobId) -> bool {
        self.by_job.contains_key(&job)
    }

    pub(crate) fn asked_jobs(&self) -> impl Iterator<Item = JobId> {
        self.by_job.keys().copied()
    }

    /// When a question that has no answer yet was asked.
    pub(crate) fn open_since(&self, job: JobId) -> Option<Timestamp> {
        self.by_job.get(&job).filter(|report| report.answer.is_none()).map(|report| report.asked_at)
    }

    /// How many more questions the worker may get for now.
    pub(crate) fn allowance(&self) -> usize {
        MAX_QUESTIONS.saturating_sub(self.recent)
    }

    /// Forgets the jobs that have left the queue, and hands over the suggested ones.
    pub(crate) fn follow_queue(
        &mut self,
        version: u64,
        is_queued: impl Fn(JobId) -> bool,
    ) -> Vec<JobId> {
        self.by_job.retain(|job, _| is_queued(*job));
        if replace(&mut self.queue_version, version) != version {
            self.recent = self.recent.saturating_sub(QUESTIONS_AHEAD);
        }
        take(&mut self.suggested)
    }

    pub(crate) fn ask(&mut self, jobs: &[JobId], now: Timestamp) {
        for job in jobs {
            self.asked += 1;
            self.by_job.insert(*job, Report { serial: self.asked, asked_at: now, answer: None });
        }
        self.recent += jobs.len();
        // The worker stops correcting its older answers.
        self.by_job.retain(|_, report| report.serial + MAX_QUESTIONS > self.asked);
    }
}

struct Report {
    serial: usize,
    asked_at: Timestamp,
    answer: Option<Answer>,
}
