//! How jobs come into runs and leave them.

use std::mem::take;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tally_model::record::{JobDefinition, JobRecord, RunRecord, Work};
use tally_model::{JobId, JobState, RunId, Timestamp};

use super::Graph;
use super::definition::Definition;
use super::job::{Job, Run};

impl Graph {
    pub(super) fn add_run(&mut self, mut record: RunRecord) {
        record.status.counts = Default::default();
        self.runs.insert(
            record.id,
            Run {
                record,
                jobs: Vec::new(),
                borrowed: Vec::new(),
                left: Default::default(),
                open: false,
                started: false,
                barred: false,
                cancelled: false,
            },
        );
    }

    /// Adds jobs that are not held yet, as they are. A need that is neither among them nor held
    /// has succeeded in a run that has ended.
    pub(super) fn add_jobs<'a>(
        &mut self,
        run: RunId,
        records: impl Iterator<Item = &'a JobRecord> + Clone,
        packed: &mut FxHashMap<JobId, Definition>,
    ) {
        let run = self.runs.get_mut(&run).expect("a run is added before its jobs");
        for record in records.clone() {
            run.jobs.push(record.id);
            run.started |= record.status.attempts > 0;
            if record.project != run.record.project {
                run.borrowed.push(record.id);
                self.regrouped.push(record.id);
            }
            *run.record.status.counts.get_mut(record.status.state) += 1;
            *self.counts.entry(record.project).or_default().get_mut(record.status.state) += 1;
            let job = Job {
                runs: smallvec![run.record.id],
                project: record.project,
                definition: (packed.remove(&record.id))
                    .unwrap_or_else(|| self.packer.pack(JobDefinition::clone(&record.definition))),
                status: record.status.clone(),
                needs: Vec::new(),
                dependents: Vec::new(),
                unmet: 0,
                urgency: Default::default(),
                inheritance: Default::default(),
            };
            self.jobs.insert(record.id, job);
        }
        for record in records {
            self.link(record.id, &record.needs);
            self.index(record.id);
        }
    }

    /// Gives a job that passes no urgency on its needs.
    fn link(&mut self, id: JobId, needs: &[JobId]) {
        let (mut held, mut unmet) = (Vec::with_capacity(needs.len()), 0);
        for need_id in needs {
            let Some(need) = self.jobs.get_mut(need_id) else { continue };
            need.dependents.push(id);
            unmet += u32::from(need.status.state != JobState::Succeeded);
            held.push(*need_id);
        }
        let job = self.job_mut(id);
        (job.needs, job.unmet) = (held, unmet);
    }

    /// Lets a run's jobs be scheduled.
    pub(crate) fn open(&mut self, id: RunId) {
        let run = self.run_mut(id);
        run.open = true;
        let RunRecord { status, options, .. } = run.record;
        let urgent = status.prioritized
            || options.build_request
            || status.terms.priority != 0
            || status.terms.cohort
            || status.terms.by_superuser;
        for id in run.jobs.clone() {
            self.touched.push(id);
            let job = &self[id];
            let is_individual = job.status.prioritized || job.is_importing();
            if job.status.state == JobState::Queued || job.wants_plan() {
                self.moved.push(id);
            }
            if urgent || is_individual {
                self.spread_urgency(id);
            }
        }
    }

    /// Makes held jobs part of a run, with every unfinished job that they need.
    pub(super) fn share(&mut self, run_id: RunId, mut pending: Vec<JobId>) {
        while let Some(id) = pending.pop() {
            if self[id].runs.contains(&run_id) {
                continue;
            }
            self.stop_leaving_behind(run_id, id);
            let (state, project) = (self[id].status.state, self[id].project);
            let run = self.run_mut(run_id);
            run.jobs.push(id);
            run.borrowed.extend((project != run.record.project).then_some(id));
            *run.record.status.counts.get_mut(state) += 1;
            self.job_mut(id).runs.push(run_id);
            self.shared_jobs.insert((run_id, id));
            self.regrouped.push(id);
            self.touched.push(id);
            self.spread_urgency(id);
            pending.extend(self.unmet_needs(id));
        }
    }

    /// Makes held jobs part of a run, where the store has recorded that already.
    pub(super) fn rejoin(&mut self, run: RunId, jobs: Vec<JobId>) {
        self.share(run, jobs.clone());
        jobs.into_iter().for_each(|job| _ = self.shared_jobs.remove(&(run, job)));
    }

    /// Has each of a job's runs take in what the job needs.
    pub(super) fn share_needs(&mut self, id: JobId) {
        for run in self[id].runs.clone() {
            self.share(run, self.unmet_needs(id).collect());
        }
    }

    pub(super) fn unmet_needs(&self, id: JobId) -> impl Iterator<Item = JobId> {
        self[id]
            .needs
            .iter()
            .copied()
            .filter(|need| self[*need].status.state != JobState::Succeeded)
    }

    /// Takes a run's unfinished jobs that other runs have too out of it. It counts them as cancelled.
    pub(super) fn leave_shared_jobs(&mut self, run_id: RunId, now: Timestamp) {
        let jobs = take(&mut self.run_mut(run_id).jobs);
        let goes_on =
            |id: &JobId| self[*id].runs.len() > 1 && !self[*id].status.state.is_finished();
        let (left, kept): (Vec<_>, Vec<_>) = jobs.into_iter().partition(goes_on);
        let project = self.runs[&run_id].record.project;
        let borrowed = kept.iter().copied().filter(|id| self[*id].project != project).collect();
        let run = self.run_mut(run_id);
        (run.jobs, run.borrowed) = (kept, borrowed);
        for id in left {
            let state = self[id].status.state;
            let counts = &mut self.run_mut(run_id).record.status.counts;
            *counts.get_mut(state) -= 1;
            counts.cancelled += 1;
            self.keep_as_cancelled(run_id, id, now);
            self.job_mut(id).runs.retain(|run| *run != run_id);
            self.regrouped.push(id);
            self.touched.push(id);
            self.spread_urgency(id);
        }
    }

    /// Gives a job that has not started another definition and other needs, and blocks it.
    pub(super) fn redefine(&mut self, id: JobId, definition: JobDefinition, needs: &[JobId]) {
        let status = self.status_mut(id);
        let progress = &mut *status.progress;
        (progress.unplanned, progress.must_build, progress.interruptions) = (false, false, 0);
        (progress.produced, progress.stale_plan, status.ready_at) = (None, false, None);
        self.set_state(id, JobState::Blocked);
        self.withhold_urgency(id);
        for need in take(&mut self.job_mut(id).needs) {
            self.job_mut(need).dependents.retain(|dependent| *dependent != id);
            self.spread_urgency(need);
            // The chain behind it has changed.
            self.redefined.push(need);
        }
        self.job_mut(id).definition = self.packer.pack(definition);
        self.link(id, needs);
        self.replanned_jobs.insert(id);
        self.redefined.push(id);
        self.regrouped.push(id);
        self.share_needs(id);
        self.spread_urgency(id);
    }

    /// Lets go of a run that has ended, and of the jobs that no other run has.
    pub(super) fn forget(&mut self, run_id: RunId, now: Timestamp) {
        let mut neighbours = Vec::new();
        for id in self.runs.remove(&run_id).into_iter().flat_map(|run| run.jobs) {
            let runs = &mut self.job_mut(id).runs;
            runs.retain(|run| *run != run_id);
            let Some(job) = runs.is_empty().then(|| self.jobs.remove(&id)).flatten() else {
                continue;
            };
            *self.counts.entry(job.project).or_default().get_mut(job.status.state) -= 1;
            self.unindex(id, &job, now);
            // Commands are never shared, so all their neighbours go with them.
            if !matches!(job.definition.work, Work::Command(_)) {
                neighbours.extend(job.needs.into_iter().chain(job.dependents));
            }
        }
        neighbours.sort_unstable();
        neighbours.dedup();
        for id in neighbours {
            let Some(mut job) = self.jobs.remove(&id) else { continue };
            job.needs.retain(|need| self.jobs.contains_key(need));
            job.dependents.retain(|dependent| self.jobs.contains_key(dependent));
            self.jobs.insert(id, job);
            self.job_mut(id).unmet = self.unmet_needs(id).count() as u32;
        }
    }
}
