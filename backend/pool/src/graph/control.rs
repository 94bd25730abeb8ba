//! What people do to work that is under way: cancel and prioritize.

use tally_model::{JobId, JobState, ProjectId, RunId, Timestamp};
use tally_protocol::api::Possible;

use super::Graph;
use super::job::Stopped;
use crate::refusal::Refusal;

/// What a command is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// One job.
    Job(JobId),
    /// All jobs of a run.
    Run(RunId),
}

impl Graph {
    /// Returns how many jobs finish by the cancellation, and those that may be running.
    pub(crate) fn cancel(
        &mut self,
        target: Target,
        visible: impl Fn(ProjectId) -> bool,
        now: Timestamp,
    ) -> Result<(u64, Stopped), Refusal> {
        match target {
            Target::Job(id) => {
                let job = self.unfinished_job(id)?;
                if self.visible_run(id, visible).is_none() {
                    return Err(Refusal::Conflict(format!(
                        "job {id} is no longer needed by a run of your projects"
                    )));
                } else if job.runs.len() > 1 {
                    let runs = job.runs.len();
                    return Err(Refusal::Conflict(format!(
                        "{runs} runs need job {id}, so cancel those instead; its page on the board lists them"
                    )));
                }
                let stopped = vec![(id, job.running_on())];
                Ok((self.abandon(id, JobState::Cancelled, "it was cancelled", now), stopped))
            }
            Target::Run(id) => {
                self.unfinished_run(id)?;
                Ok(self.stop_run(id, true, "its run was cancelled", now))
            }
        }
    }

    pub(crate) fn prioritize(&mut self, target: Target, on: bool) -> Result<u64, Refusal> {
        match target {
            Target::Job(id) => {
                let job = self.unfinished_job(id)?;
                if !on && job.urgency.prioritized && !job.status.prioritized {
                    let source = self.source_of_priority(id);
                    return Err(Refusal::Conflict(format!(
                        "job {id} is prioritized through {source}; undo it there"
                    )));
                }
                Ok(self.prioritize_job(id, on))
            }
            Target::Run(id) => {
                self.unfinished_run(id)?;
                Ok(self.prioritize_run(id, on))
            }
        }
    }

    /// What [`Self::cancel`] and [`Self::prioritize`] would do and not refuse.
    pub(crate) fn possible(&self, id: JobId) -> Possible {
        self.unfinished_job(id).map_or(Possible::default(), |job| Possible {
            cancel: job.runs.len() == 1,
            prioritize: !job.urgency.prioritized,
            undo_priority: job.status.prioritized,
            retry: false,
        })
    }

    /// The run or job whose mark makes a job prioritized.
    fn source_of_priority(&self, mut id: JobId) -> String {
        loop {
            let job = &self[id];
            let is_marked =
                |run: &&RunId| self.run(**run).is_some_and(|it| it.record.status.prioritized);
            if let Some(run) = job.runs.iter().find(is_marked) {
                return format!("run {run}");
            }
            match job.dependents.iter().find(|it| self[**it].urgency.prioritized) {
                Some(dependent) if !job.status.prioritized => id = *dependent,
                _ => return format!("job {id}, which needs it"),
            }
        }
    }
}
