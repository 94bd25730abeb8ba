//! What people do to work that is under way: cancel and prioritize.

use tally_model::{JobId, JobState, ProjectId, RunId, Timestamp, WorkerId};

use crate::graph::{Job, Run};
use crate::{Pool, Refusal};

/// What a command is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// One job.
    Job(JobId),
    /// All jobs of a run.
    Run(RunId),
}

impl Pool {
    /// Cancels a job, skipping its dependents, or a whole run, whose jobs go on if other runs have
    /// them too. A job must be wanted by a visible project. Returns how many jobs finish by it.
    pub fn cancel(
        &mut self,
        target: Target,
        visible: impl Fn(ProjectId) -> bool,
        now: Timestamp,
    ) -> Result<u64, Refusal> {
        match target {
            Target::Job(id) => {
                let job = self.unfinished_job(id)?;
                if self.graph.visible_run(id, visible).is_none() {
                    return Err(Refusal::Conflict(format!(
                        "job {id} is no longer needed by a run of your projects"
                    )));
                } else if job.runs.len() > 1 {
                    let runs = job.runs.len();
                    return Err(Refusal::Conflict(format!(
                        "{runs} runs need job {id}, so cancel those instead; its page on the board lists them"
                    )));
                }
                self.stop_attempt(id, job.running_on());
                Ok(self.graph.abandon(id, JobState::Cancelled, "it was cancelled", now))
            }
            Target::Run(id) => {
                self.unfinished_run(id)?;
                Ok(self.stop_run(id, true, "its run was cancelled", now))
            }
        }
    }

    pub(crate) fn stop_run(
        &mut self,
        id: RunId,
        cancelled: bool,
        why: &str,
        now: Timestamp,
    ) -> u64 {
        let jobs = self.graph.stop_run(id, cancelled, why, now);
        jobs.iter().for_each(|(job, worker)| self.stop_attempt(*job, *worker));
        jobs.len() as u64
    }

    /// Prioritizes a job with its unfinished dependencies, or a run, or undoes that. Returns how
    /// many jobs change priority.
    pub fn prioritize(&mut self, target: Target, on: bool) -> Result<u64, Refusal> {
        match target {
            Target::Job(id) => {
                let job = self.unfinished_job(id)?;
                if !on && job.urgency.prioritized && !job.status.prioritized {
                    let source = self.source_of_priority(id);
                    return Err(Refusal::Conflict(format!(
                        "job {id} is prioritized through {source}; undo it there"
                    )));
                }
                Ok(self.graph.prioritize_job(id, on))
            }
            Target::Run(id) => {
                self.unfinished_run(id)?;
                Ok(self.graph.prioritize_run(id, on))
            }
        }
    }

    /// Whether a job is unfinished and prioritized: itself, by its run, or for a job that needs it.
    pub fn is_prioritized(&self, job: JobId) -> bool {
        self.graph.live(job).is_some_and(|job| job.urgency.prioritized)
    }

    /// The run or job whose mark makes a job prioritized.
    fn source_of_priority(&self, mut id: JobId) -> String {
        loop {
            let job = &self.graph[id];
            let is_marked =
                |run: &&RunId| self.graph.run(**run).is_some_and(|it| it.record.status.prioritized);
            if let Some(run) = job.runs.iter().find(is_marked) {
                return format!("run {run}");
            }
            match job.dependents.iter().find(|it| self.graph[**it].urgency.prioritized) {
                Some(dependent) if !job.status.prioritized => id = *dependent,
                _ => return format!("job {id}, which needs it"),
            }
        }
    }

    pub(crate) fn stop_attempt(&mut self, id: JobId, worker: Option<WorkerId>) {
        if let Some(worker) = worker {
            self.fleet.edit(worker, |worker| {
                let attempts = worker.attempts.values_mut();
                attempts
                    .filter(|attempt| attempt.record.job == id)
                    .for_each(|attempt| attempt.stopping = true);
            });
            self.outbox.woken.insert(worker);
        }
    }

    fn unfinished_job(&self, id: JobId) -> Result<&Job, Refusal> {
        let job = self.graph.live(id).ok_or(Refusal::NotLive)?;
        match job.status.state {
            state if state.is_finished() => {
                Err(Refusal::Conflict(format!("job {id} has finished already ({state})")))
            }
            _ => Ok(job),
        }
    }

    pub(crate) fn unfinished_run(&self, id: RunId) -> Result<&Run, Refusal> {
        let run = self.live_run(id)?;
        if run.is_over() {
            Err(Refusal::Conflict(format!("run {id} has ended already")))
        } else {
            Ok(run)
        }
    }

    fn live_run(&self, id: RunId) -> Result<&Run, Refusal> {
        self.graph.run(id).filter(|run| run.open).ok_or(Refusal::NotLive)
    }
}
