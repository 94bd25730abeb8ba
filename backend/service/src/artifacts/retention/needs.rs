//! What running runs and kept closures need, however old it is.

use tally_model::record::{JobRecord, Work};
use tally_protocol::api::Paging;
use tally_store::{CacheItem, Cursor};

use super::{LastUse, Sweeper};
use crate::Result;

impl Sweeper {
    pub(super) async fn note_growing_logs(&self) -> Result<()> {
        for (attempt, _) in self.saved.clone().unwrap_or_default().open() {
            let bytes = self.artifacts.cache.log_bytes(attempt).await?;
            self.artifacts.last_use.note((bytes > 0).then_some((CacheItem::Log(attempt), bytes)));
        }
        Ok(())
    }

    pub(super) async fn note_needs(&self) -> Result<()> {
        let (store, last_use) = (&self.artifacts.store, &self.artifacts.last_use);
        let running = store.running_runs().await?;
        for run in &running {
            store.jobs_of(*run).await?.iter().for_each(|job| note_job(job, last_use));
        }
        // Second, so that a run which ends meanwhile is in one list or the other.
        let kept_closures = self.find_expired_runs().await?.releases;
        for run in running.iter().chain(&kept_closures) {
            let mut cursor = Cursor::first(Paging::MAX_LIMIT);
            loop {
                let page = store.targets(*run, cursor).await?;
                for target in &page.items {
                    last_use.note_paths(target.outputs.values().chain(&target.derivation));
                }
                cursor.after = page.next;
                if page.next.is_none() {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// A job that has finished counts too: others need its outputs, and it may be retried.
fn note_job(JobRecord { definition, status, .. }: &JobRecord, last_use: &LastUse) {
    let blob = |file: &tally_model::File| (CacheItem::Blob(file.digest), file.bytes);
    last_use.note(status.progress.outputs.iter().map(blob));
    if let Some(produced) = &status.progress.produced {
        last_use.note_paths(produced.outputs.keys().chain(&produced.imports));
        last_use.note_paths(produced.source.iter().flat_map(|source| &source.paths));
    }
    if let Some((derivation, outputs)) = definition.work.derivation() {
        last_use.note_paths(outputs.values().chain([derivation]));
    }
    match &definition.work {
        Work::Command(command) => last_use.note(command.inputs.iter().map(blob)),
        Work::Derivation(build) => last_use.note_paths(build.inputs.iter().chain(&build.resolved)),
        Work::Evaluation(evaluation) => {
            let sources = evaluation.source.iter().flat_map(|source| &source.paths);
            last_use.note_paths(sources.chain(&evaluation.imports));
        }
        Work::Substitution(_) | Work::Fetch(_) | Work::Invalid { .. } => {}
    }
}
