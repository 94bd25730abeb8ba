//! Evaluations that wait for derivations which they import from.
//!
//! Each import holds up only some attributes. So unlike any other job, such an evaluation is ready
//! as soon as one of its needs has ended, and even if that has failed.

use std::collections::BTreeSet;

use tally_model::record::Work;
use tally_model::{JobId, JobState};

use super::Graph;
use super::job::{Job, is_dead};

impl Job {
    /// Whether it is an evaluation whose needs are derivations that it imports from.
    pub(crate) fn is_importing(&self) -> bool {
        let Work::Evaluation(evaluation) = &self.definition.work else { return false };
        evaluation.remainder.is_some() || !evaluation.imports.is_empty()
    }
}

impl Graph {
    /// Whether a job's needs let it start.
    pub(crate) fn has_enough(&self, job: &Job) -> bool {
        let has_ended = |need: &JobId| self[*need].status.state.is_finished();
        job.unmet == 0 || (job.is_importing() && job.needs.iter().any(has_ended))
    }

    /// Gives an evaluation that starts the imports which are built by now, and the reasons of those
    /// which have failed. It will ask for the others again.
    pub(super) fn hand_over_imports(&mut self, id: JobId) {
        if !self[id].is_importing() {
            return;
        }
        let mut definition = self[id].definition.whole();
        let Work::Evaluation(evaluation) = &mut definition.work else { return };
        let mut imports = BTreeSet::from_iter(evaluation.imports.drain(..));
        for Job { definition, status, .. } in self[id].needs.iter().map(|need| &self[*need]) {
            let Some((derivation, outputs)) = definition.work.derivation() else { continue };
            evaluation.failed_imports.remove(derivation);
            if status.state == JobState::Succeeded {
                imports.extend(outputs.values().cloned());
                continue;
            }
            outputs.values().for_each(|output| _ = imports.remove(output));
            if is_dead(status.state) {
                let why = status.progress.message.as_deref().unwrap_or(status.state.as_str());
                evaluation.failed_imports.insert(derivation.clone(), why.into());
            }
        }
        evaluation.imports.extend(imports);
        evaluation.remainder.get_or_insert_default();
        self.job_mut(id).definition = self.packer.pack(definition);
        self.replanned_jobs.insert(id);
    }
}
