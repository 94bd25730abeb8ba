//! Jobs that are planned again: an evaluation needs an import, a path could not be had, or an
//! upstream that was failing may answer by now. The service makes the plan.

use std::collections::BTreeSet;

use tally_model::nix::{Limits, Outage, StorePath, SubstitutionWork};
use tally_model::record::{JobDefinition, Work};
use tally_model::{JobId, JobState, RunId, Timestamp};

use super::Graph;
use super::growth::Addition;
use super::job::Stopped;

/// A job for which the pool wants a new plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Unplanned {
    pub job: JobId,
    /// One of its runs.
    pub run: RunId,
    /// What it is at present. An evaluation has its source.
    pub definition: JobDefinition,
    /// The derivations that an evaluation asked for, each with the outputs that it reads, or none
    /// for all.
    pub imports: Vec<(StorePath, BTreeSet<String>)>,
    /// Whether it is to be built unless the cache has it, whatever the upstreams offer.
    pub must_build: bool,
}

/// New plans for jobs of one run.
#[derive(Clone, Debug, Default)]
pub struct Replan {
    /// What those jobs become, and all that they then need, as in an [`Addition`].
    pub jobs: Vec<(JobDefinition, Vec<usize>)>,
    /// For each of them the position of what it becomes, none if the cache has its outputs, or why
    /// it fails.
    pub outcomes: Vec<(Unplanned, Result<Option<usize>, String>)>,
    /// When the planning began.
    pub planned_at: Timestamp,
}

impl Graph {
    pub(crate) fn unplanned(&self, id: JobId) -> Option<Unplanned> {
        let job = self.live(id).filter(|job| job.wants_plan())?;
        let progress = &job.status.progress;
        let is_settled_build = progress.stale_plan && job.definition.work.outage().is_none();
        Some(Unplanned {
            job: id,
            run: job.runs[0],
            definition: JobDefinition { work: self.work(id), ..job.definition.whole() },
            imports: progress.produced.iter().flat_map(|it| it.wanted_imports()).collect(),
            must_build: progress.must_build || is_settled_build,
        })
    }

    pub(crate) fn replan(
        &mut self,
        Replan { jobs, mut outcomes, planned_at }: Replan,
        of_farm: Limits,
        now: Timestamp,
    ) -> Stopped {
        outcomes.retain(|(asked, _)| self.unplanned(asked.job).as_ref() == Some(asked));
        let (mut ids, mut changed) = (vec![None; jobs.len()], Vec::new());
        let (mut confirmed, mut followers) = (Vec::new(), Vec::new());
        let former_needs = outcomes.iter().flat_map(|(it, _)| self[it.job].needs.clone());
        let former_needs = Vec::from_iter(former_needs);
        for (Unplanned { job: id, definition: old, .. }, outcome) in &outcomes {
            let Ok(Some(position)) = *outcome else { continue };
            let (new, needs) = &jobs[position];
            // A derivation is built once, so this job may have to follow another job's build.
            let leader =
                *ids[position].get_or_insert_with(|| self.builder(&new.work).unwrap_or(*id));
            let is_stale = self[*id].status.progress.stale_plan;
            let has_failed_before =
                matches!(&old.work, Work::Derivation(it) if it.failed_in.is_some());
            match (&old.work, &new.work) {
                (Work::Substitution(work), Work::Derivation(_)) if leader != *id => {
                    let work = SubstitutionWork { after_needs: true, outage: None, ..work.clone() };
                    let work = Work::Substitution(work);
                    changed.push((*id, JobDefinition { work, ..old.clone() }, vec![position]));
                }
                (Work::Derivation(build), Work::Derivation(_)) if is_stale && leader != *id => {
                    let mut build = build.clone();
                    (build.outage, build.failed_in) = (None, None);
                    let work = Work::Derivation(build);
                    changed.push((*id, JobDefinition { work, ..old.clone() }, vec![position]));
                    followers.push(*id);
                }
                _ if is_stale && needs.is_empty() && is_alike(old, new) && !has_failed_before => {
                    confirmed.push(*id)
                }
                (_, work @ Work::Derivation(_)) if is_stale => {
                    let definition = JobDefinition { work: work.clone(), ..old.clone() };
                    changed.push((*id, definition, needs.clone()));
                }
                _ if !self[*id].status.progress.unplanned && is_alike(old, new) => {}
                _ => changed.push((*id, new.clone(), needs.clone())),
            }
        }

        if let Some((first, ..)) = changed.first() {
            let runs = self[*first].runs.clone();
            let roots = changed.iter().flat_map(|(.., needs)| needs.iter().copied()).collect();
            let addition = &mut Addition { jobs, roots, planned_at, ..Addition::default() };
            self.add(&runs, addition, &mut ids, of_farm, now);
            for (id, definition, needs) in &changed {
                let mut needs = Vec::from_iter(needs.iter().filter_map(|need| ids[*need]));
                needs.sort_unstable();
                needs.dedup();
                // An evaluation reads its imports in later attempts too, so they go in the cache.
                if let Work::Evaluation(_) = definition.work {
                    needs.iter().for_each(|import| self.want_for_itself(*import));
                }
                self.redefine(*id, definition.clone(), &needs);
            }
            followers.iter().for_each(|id| self.status_mut(*id).progress.stale_plan = true);
            changed.iter().for_each(|(id, ..)| self.go_on(*id, now));
        }
        for id in confirmed {
            let progress = &mut *self.status_mut(id).progress;
            (progress.unplanned, progress.stale_plan) = (false, false);
            self.start(id, now);
        }
        for (Unplanned { job: id, definition, .. }, outcome) in outcomes {
            match outcome {
                _ if self[id].status.state.is_finished() => {}
                Ok(Some(_)) => {}
                Ok(None) => {
                    self.redefine(id, definition, &[]);
                    self.succeed_unattempted(id, "the cache has its outputs", now);
                }
                Err(why) => {
                    self.redefine(id, definition, &[]);
                    self.abandon(id, JobState::Failed, &why, now);
                }
            }
        }
        self.spare(former_needs, now)
    }

    /// The unfinished job that builds the derivation of this work.
    fn builder(&self, work: &Work) -> Option<JobId> {
        self.jobs_of(work).find(|id| {
            let job = &self[*id];
            !job.status.state.is_finished()
                && !job.status.progress.stale_plan
                && matches!(job.definition.work, Work::Derivation(_))
        })
    }

    /// Starts a job on its new plan. An input that upstreams supply needs no attempt.
    fn go_on(&mut self, id: JobId, now: Timestamp) {
        let job = &self[id];
        let is_supplied = matches!(
            &job.definition.work,
            Work::Substitution(SubstitutionWork { outage: None, after_needs: false, .. })
        );
        if is_supplied && job.status.progress.indirect && job.status.state == JobState::Blocked {
            self.succeed_unattempted(id, "workers take it from its upstream", now);
        } else {
            self.start(id, now);
        }
    }

    pub(crate) fn outage(&self, job: JobId) -> Option<&Outage> {
        self.get(job)?.definition.work.outage()
    }
}

/// Whether a plan that rests on an outage would change in nothing that is worth storing.
fn is_alike(old: &JobDefinition, new: &JobDefinition) -> bool {
    let essence = |it: &'_ JobDefinition| {
        let outage = it.work.outage().map(|it| (it.upstream.clone(), it.why.clone(), it.given_up));
        (it.work.kind(), outage, it.work.wanted().cloned().collect::<Vec<_>>())
    };
    essence(old) == essence(new)
}
