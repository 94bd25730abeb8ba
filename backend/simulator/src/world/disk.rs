//! The outputs that a worker has, and its answers about those that it lacks.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use tally_protocol::poll::{Answer, MAX_QUESTIONS};

use crate::Scenario;
use crate::scenario::{job_id, job_position};

/// It never fills, and survives a crash.
pub(super) struct Disk<'a> {
    scenario: &'a Scenario,
    /// The jobs whose outputs are here.
    outputs: HashSet<usize>,
    /// Questions, and when each will be answered.
    asked: VecDeque<(Duration, usize)>,
    /// The latest answers, to be corrected as outputs arrive.
    answered: VecDeque<Answer>,
}

impl<'a> Disk<'a> {
    pub(super) fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            outputs: HashSet::new(),
            asked: VecDeque::new(),
            answered: VecDeque::new(),
        }
    }

    /// What is missing here of a job's inputs.
    pub(super) fn lack(&self, job: usize) -> Answer {
        let jobs = &self.scenario.jobs;
        let missing = jobs[job].needs.iter().filter(|need| !self.outputs.contains(need));
        let sizes = missing.filter_map(|need| jobs[*need].recorded.output_bytes);
        let (missing_bytes, missing_paths) =
            sizes.fold((0_u64, 0), |(bytes, paths), size| (bytes.saturating_add(size), paths + 1));
        Answer { job: job_id(job), missing_bytes, missing_paths, outputs_present: false }
    }

    /// Keeps the outputs of these jobs, and corrects the answers that this makes wrong.
    pub(super) fn keep(&mut self, jobs: &[usize], corrections: &mut Vec<Answer>) {
        let before = self.outputs.len();
        self.outputs.extend(jobs);
        if self.outputs.len() == before {
            return;
        }
        for position in 0..self.answered.len() {
            let old = self.answered[position];
            if old.missing_paths > 0 {
                let new = self.lack(job_position(old.job));
                self.answered[position] = new;
                corrections.extend(Some(new).filter(|new| *new != old));
            }
        }
    }

    /// Takes a question, unless it is a repeat of one that is still open.
    pub(super) fn ask(&mut self, job: usize, due: Duration) {
        if self.asked.iter().all(|(_, open)| *open != job) {
            self.asked.push_back((due, job));
        }
    }

    pub(super) fn next_answer(&self) -> Option<Duration> {
        self.asked.front().map(|(due, _)| *due)
    }

    pub(super) fn answer_due(&mut self, now: Duration, answers: &mut Vec<Answer>) {
        while let Some((_, job)) = self.asked.pop_front_if(|(due, _)| *due <= now) {
            let answer = self.lack(job);
            answers.push(answer);
            if self.answered.len() == MAX_QUESTIONS {
                self.answered.pop_front();
            }
            self.answered.push_back(answer);
        }
    }

    pub(super) fn forget_questions(&mut self) {
        self.asked.clear();
        self.answered.clear();
    }
}
