//! Retrying by hand.

use tally_model::record::{JobRecord, JobStatus, RunRecord, Work};
use tally_model::{JobId, JobState, ProjectId, Timestamp};

use super::Graph;
use super::control::Target;
use super::job::is_dead;
use crate::refusal::Refusal;

impl Graph {
    pub(crate) fn retry(
        &mut self,
        target: Target,
        visible: impl Fn(ProjectId) -> bool,
        stored: Option<(RunRecord, Vec<JobRecord>)>,
        now: Timestamp,
    ) -> Result<u64, Refusal> {
        let runs = match target {
            Target::Job(id) => self.live(id).map_or(&[][..], |job| &job.runs),
            Target::Run(ref id) => std::slice::from_ref(id),
        };
        let whole = runs.iter().filter_map(|id| self.run(*id));
        let whole =
            whole.filter(|run| run.open && run.left.is_empty() && visible(run.record.project));
        let whole = Vec::from_iter(whole);
        let Some(first) = whole.first() else {
            let (run, jobs) = stored.ok_or(Refusal::NotLive)?;
            return self.retry_stored(target, run, jobs, now);
        };
        let jobs = first.jobs.iter().map(|id| (*id, &self[*id]));
        let jobs = jobs.filter(|(_, job)| can_run(&job.definition.work, &job.status));
        let jobs = retriable(target, jobs.map(|(id, job)| (id, job.status.state)))?;
        let runs = Vec::from_iter(whole.iter().map(|run| run.record.id));
        Ok(self.revive_in_slices(&runs, jobs, now))
    }

    fn retry_stored(
        &mut self,
        target: Target,
        mut run: RunRecord,
        jobs: Vec<JobRecord>,
        now: Timestamp,
    ) -> Result<u64, Refusal> {
        let id = run.id;
        let status =
            |job: &'_ JobRecord| self.get(job.id).map_or(&job.status, |held| &held.status).clone();
        // The pool holds every unfinished job, so such a record is out of date.
        if jobs.iter().any(|job| !job.status.state.is_finished() && self.get(job.id).is_none()) {
            return Err(Refusal::NotLive);
        }
        let as_it_counts = Vec::from_iter(jobs.iter().map(|job| {
            let status = status(job);
            let left = status.progress.left_behind.iter().find(|(other, _)| *other == id);
            let state = left.map_or(status.state, |(_, state)| *state);
            (job.id, state, can_run(&job.definition.work, &status))
        }));
        // Shared jobs that went on without this run, or that another run has retried since it ended.
        let counts = run.status.counts;
        let dead = as_it_counts.iter().filter(|(_, state, _)| is_dead(*state)).count() as u64;
        let rejoined = (counts.failed + counts.skipped + counts.cancelled).saturating_sub(dead);
        let runnable = as_it_counts.iter().filter(|(.., can_run)| *can_run);
        let (retried, rejoined) = match retriable(target, runnable.map(|it| (it.0, it.1))) {
            Err(_) if target == Target::Run(id) && rejoined > 0 => (Vec::new(), rejoined),
            retried => (retried?, 0),
        };

        if self.run(id).is_none() {
            run.status.retried = true;
            self.add_run(run);
        }
        self.admit(id, &jobs);
        self.drop_past_of_run(id);
        for job in &jobs {
            self.stop_leaving_behind(id, job.id);
            self.relink(job);
        }
        Ok(rejoined + self.revive_in_slices(&[id], retried, now))
    }
}

fn can_run(work: &Work, status: &JobStatus) -> bool {
    !matches!(work, Work::Invalid { .. }) && !status.progress.unneeded
}

/// Those of a run's jobs that a retry starts from.
fn retriable(
    target: Target,
    mut jobs: impl Iterator<Item = (JobId, JobState)>,
) -> Result<Vec<JobId>, Refusal> {
    const ONLY: &str = "only failed, skipped or cancelled jobs can be retried";
    match target {
        Target::Job(id) => match jobs.find(|(job, _)| *job == id) {
            None => Err(Refusal::Conflict(format!(
                "job {id} could not be evaluated or is not needed, which a retry cannot mend; start a new run"
            ))),
            Some((_, state)) if is_dead(state) => Ok(vec![id]),
            Some((_, state)) => {
                Err(Refusal::Conflict(format!("job {id} is in the state {state}; {ONLY}")))
            }
        },
        Target::Run(id) => {
            let dead: Vec<_> =
                jobs.filter(|(_, state)| is_dead(*state)).map(|(job, _)| job).collect();
            if dead.is_empty() {
                Err(Refusal::Conflict(format!(
                    "run {id} has nothing to retry; {ONLY}, and no attribute that could not be evaluated"
                )))
            } else {
                Ok(dead)
            }
        }
    }
}
