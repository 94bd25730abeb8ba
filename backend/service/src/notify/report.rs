//! What a webhook or program is told about a run.

use serde::Serialize;
use tally_model::nix::GitRef;
use tally_model::record::JobCounts;
use tally_model::{JobId, JobState, RunId, RunState, Timestamp};
use tally_protocol::api::Paging;
use tally_protocol::nix::Target;
use tally_store::{Cursor, JobRow, RunRow, Scope, Store};

use crate::queries::bodies;
use crate::{Config, Error, Result};

const MAX_TARGETS: usize = 10_000;
const MAX_FAILURES: u32 = 10;

#[derive(Serialize)]
struct Report {
    run: RunId,
    project: String,
    task: Option<String>,
    #[serde(rename = "ref")]
    git_ref: Option<GitRef>,
    revision: Option<String>,
    url: Option<String>,
    state: RunState,
    ended_at: Option<Timestamp>,
    counts: JobCounts,
    targets: Vec<Target>,
    more_targets: bool,
    failures: Vec<Failure>,
}

#[derive(Serialize)]
struct Failure {
    job: JobId,
    name: String,
    message: Option<String>,
}

pub(super) async fn json(store: &Store, config: &Config, run: RunRow) -> Result<Vec<u8>> {
    let RunRow { id: run, project, task, state, ended_at, counts, origin, revision, .. } = run;
    let (mut targets, mut after) = (Vec::new(), Some(0));
    while after.is_some() && targets.len() < MAX_TARGETS {
        let page = store.targets(run, Cursor { after, limit: Paging::MAX_LIMIT }).await?;
        targets.extend(page.items.into_iter().map(bodies::target));
        after = page.next;
    }
    let jobs = |state, limit| store.jobs(&Scope::All, Some(run), state, Cursor::first(limit));
    let failed = jobs(Some(JobState::Failed), MAX_FAILURES).await?.items.into_iter();
    let failures =
        failed.map(|JobRow { id, name, message, .. }| Failure { job: id, name, message });
    let report = Report {
        run,
        project,
        task,
        git_ref: origin.git_ref,
        revision,
        url: config.link(&format!("/runs/{run}")),
        state,
        ended_at,
        counts,
        targets,
        more_targets: after.is_some(),
        failures: failures.collect(),
    };
    serde_json::to_vec(&report).map_err(Error::internal)
}
