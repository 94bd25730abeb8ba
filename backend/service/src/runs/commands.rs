//! Runs of commands, as a job file describes them.

use std::sync::Arc;

use bytes::Bytes;
use tally_model::record::RunOptions;
use tally_model::spec::RunSpec;
use tally_protocol::api::Submitted;
use tokio::task::spawn_blocking;

use super::entry::{NewJobs, NewRun};
use super::terms::choose_project;
use crate::programs::{Kind, Submission};
use crate::{Authorised, Error, IdempotencyKey, Result, Runs, can};

impl Runs {
    /// `POST /runs`: accepts a [`RunSpec`] in JSON, whole or not at all.
    pub async fn submit(
        self: &Arc<Self>,
        caller: &Authorised<can::Submit>,
        json: Bytes,
        key: Option<IdempotencyKey>,
    ) -> Result<Submitted> {
        let check = async {
            let spec = spawn_blocking(move || RunSpec::from_json(&json));
            let spec = spec.await.map_err(Error::internal)??;
            let project = &choose_project(caller, spec.project.clone()).unwrap_or_default();
            let asked = Submission { kind: Kind::Jobs, caller: Some(caller), project, run: None };
            let check = |spec| self.check_commands(caller, spec);
            let (run, note) = self.programs.filter_submission(asked, spec, check).await?;
            Ok(NewRun { note, ..run })
        };
        self.enter(Some(caller), key, check).await
    }

    async fn check_commands(
        &self,
        caller: &Authorised<can::Submit>,
        spec: RunSpec,
    ) -> Result<NewRun> {
        let planning = spawn_blocking(move || {
            spec.plan().map(|plan| (plan, RunSpec { jobs: Vec::new(), ..spec }))
        });
        let (plan, RunSpec { project, task, priority, cohort, files, .. }) =
            planning.await.map_err(Error::internal)??;
        let project = choose_project(caller, project)?;
        let terms = self.terms(Some(caller), &project, priority, cohort)?;
        let visibility = self.artifacts.blob_visibility(caller);
        if let Some(problem) = self.artifacts.first_missing(&visibility, &files).await? {
            return Err(Error::invalid(format!("field \"files\": {problem}; upload it first")));
        }
        let files = files.iter().map(|file| file.digest).collect();
        let jobs = NewJobs::Own { jobs: plan.jobs.into_iter(), files };
        let options = RunOptions::default();
        Ok(NewRun { project, task, terms, options, jobs, trigger: None, note: None })
    }
}
