//! What jobs read, and which of them read only what another has left on its worker.

use rustc_hash::FxHashSet;
use tally_model::record::Work;
use tally_model::{File, JobId};

use super::Graph;

impl Graph {
    /// The files that a command finds in its directory: its own inputs, then its needs' outputs.
    pub(crate) fn files(&self, id: JobId) -> impl Iterator<Item = &File> {
        let job = &self[id];
        let (own, needs) = match &job.definition.work {
            Work::Command(command) => (command.inputs.as_slice(), job.needs.as_slice()),
            _ => Default::default(),
        };
        own.iter().chain(needs.iter().flat_map(|need| &self[*need].status.progress.outputs))
    }

    /// Those of the jobs that have inputs, all of which a job that has succeeded read or made.
    pub(crate) fn supplied_by(&self, done: JobId, jobs: &[JobId]) -> Vec<JobId> {
        let (job, jobs) = (&self[done], jobs.iter().copied());
        match &job.definition.work {
            _ if jobs.len() == 0 => Vec::new(),
            Work::Command(_) => {
                let files = self.files(done).chain(&job.status.progress.outputs);
                let there = FxHashSet::from_iter(files.map(|file| file.digest));
                let is_supplied = |id: &JobId| {
                    self.files(*id).next().is_some()
                        && self.files(*id).all(|file| there.contains(&file.digest))
                };
                jobs.filter(is_supplied).collect()
            }
            Work::Derivation(build) => {
                let there = FxHashSet::from_iter(build.inputs.iter().chain(build.outputs.values()));
                let is_supplied = |id: &JobId| match &self[*id].definition.work {
                    Work::Derivation(next) => {
                        !next.inputs.is_empty()
                            && next.inputs.iter().all(|path| there.contains(path))
                    }
                    _ => false,
                };
                jobs.filter(is_supplied).collect()
            }
            _ => Vec::new(),
        }
    }
}
