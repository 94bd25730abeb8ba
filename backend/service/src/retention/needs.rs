//! What running runs and kept closures need, however old it is.

use tally_model::record::{JobRecord, Work};
use tally_protocol::api::Paging;
use tally_store::Holding;

use super::{Sweeper, Uses};
use crate::Result;

impl Sweeper {
    pub(super) async fn note_growing_logs(&self) -> Result<()> {
        for (attempt, _) in self.saved.clone().unwrap_or_default().open() {
            let bytes = self.service.cache.log_bytes(attempt).await?;
            self.service.uses.note((bytes > 0).then_some((Holding::Log(attempt), bytes)));
        }
        Ok(())
    }

    pub(super) async fn note_needs(&self) -> Result<()> {
        let (store, uses) = (&self.service.store, &self.service.uses);
        let running = store.running_runs().await?;
        for run in &running {
            store.jobs_of(*run).await?.iter().for_each(|job| note_job(job, uses));
        }
        // Second, so that a run which ends meanwhile is in one list or the other.
        let kept_closures = self.judge_runs().await?.last_successes;
        for run in running.iter().chain(&kept_closures) {
            let mut paging = Paging { after: None, limit: Some(Paging::MAX_LIMIT) };
            loop {
                let page = store.targets(*run, paging).await?;
                for target in &page.items {
                    uses.note_paths(target.outputs.values().chain(&target.derivation));
                }
                paging.after = page.next;
                if page.next.is_none() {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// A job that has finished counts too: others need its outputs, and it may be retried.
fn note_job(JobRecord { definition, status, .. }: &JobRecord, uses: &Uses) {
    let blob = |file: &tally_model::File| (Holding::Blob(file.digest), file.bytes);
    uses.note(status.progress.outputs.iter().map(blob));
    if let Some(produced) = &status.progress.produced {
        uses.note_paths(produced.outputs.keys().chain(&produced.imports));
        uses.note_paths(produced.source.iter().flat_map(|source| &source.paths));
    }
    if let Some((derivation, outputs)) = definition.work.derivation() {
        uses.note_paths(outputs.values().chain([derivation]));
    }
    match &definition.work {
        Work::Command(command) => uses.note(command.inputs.iter().map(blob)),
        Work::Derivation(build) => uses.note_paths(build.inputs.iter().chain(&build.resolved)),
        Work::Evaluation(evaluation) => {
            let sources = evaluation.source.iter().flat_map(|source| &source.paths);
            uses.note_paths(sources.chain(&evaluation.imports));
        }
        Work::Substitution(_) | Work::Fetch(_) | Work::Invalid { .. } => {}
    }
}
